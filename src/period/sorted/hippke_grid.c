/* The settings of Hippke and Heller's search, and the periods and durations that they imply. */
#include "base/memory.h"
#include "period/sorted/hippke.h"
#include "period/transit_settings.h"

/* In SI units, with the values that transitleastsquares has, so that the grids agree. */
#define GRAVITY 6.673e-11
#define SUN_RADIUS 695508000.0
#define SUN_MASS 1.989e30
#define JUPITER_RADIUS 69911000.0
#define DAY 86400.0
#define PI 3.14159265358979323846

#define LONGEST_DUTY 0.12
#define STEP_ROUNDING 1e-7 /* a limit this near to a trial, in steps, lies on it */
#define FEW_TRIALS 100

#define STAR(field, value, text)                                                              \
    UD_OPTION(ud_hippke_settings, field, REAL, .initial = (value), .range = "[0.001, 10000]", \
              .help = (text))

static const ud_option option_table[] = {
    STAR(R_star, "1", "The star's radius in solar radii. With its mass, it spaces the periods."),
    STAR(M_star, "1", "The star's mass in solar masses."),
    STAR(R_star_min, "0.13", "With M_star_min, the star whose transits are the shortest to try."),
    STAR(M_star_min, "0.1",
         "See R_star_min. Unless given, each limit stretches to the star's value."),
    STAR(R_star_max, "3.5", "With M_star_max, the star whose transits are the longest to try."),
    STAR(M_star_max, "1", "See R_star_max."),
    UD_OPTION(ud_hippke_settings, oversampling_factor, REAL, .initial = "3", .range = "[0.1, 1000]",
              .help = "Trial periods for each that the star's transits can tell apart."),
    UD_OPTION(ud_hippke_settings, duration_grid_step, REAL, .initial = "1.1",
              .range = "[1.01, inf)",
              .help = "The ratio of each trial duration to the one before."),
    UD_OPTION(ud_hippke_settings, transit_depth_min, REAL, .initial = "1e-5", .range = "[0, 1)",
              .help =
                  "Fit only windows whose mean dip, as a share of the median flux, exceeds this."),
    UD_OPTION(ud_hippke_settings, T0_fit_margin, REAL, .initial = "0.01", .range = "[0, 0.1]",
              .help = "The step between trial epochs, as a share of the duration. With 0 a transit "
                      "may start at every point."),
    UD_OPTION(ud_hippke_settings, transit_template, CHOICE, .initial = "default",
              .range = "default|grazing|box", .help = "The shape of the transit."),
    UD_OPTION(ud_hippke_settings, u, ARRAY, .range = "[-2, 2]",
              .help =
                  "The template's limb darkening: one linear coefficient, or two quadratic ones. "
                  "Default: 0.4804 and 0.1867, and none for a box."),
};

const ud_option_group ud_hippke_options =
    UD_OPTION_GROUP("TLS with algorithm hippke", ud_hippke_settings, option_table);

ud_hippke_settings ud_hippke_settings_of(const ud_job *job)
{
    const undula_options *options = job->options;
    const ud_hippke_settings *given = ud_options_values(options, &ud_hippke_options);
    ud_hippke_settings s = *given;
    if (!ud_options_given(options, "R_star_min")) s.R_star_min = UD_MIN(s.R_star_min, s.R_star);
    if (!ud_options_given(options, "R_star_max")) s.R_star_max = UD_MAX(s.R_star_max, s.R_star);
    if (!ud_options_given(options, "M_star_min")) s.M_star_min = UD_MIN(s.M_star_min, s.M_star);
    if (!ud_options_given(options, "M_star_max")) s.M_star_max = UD_MAX(s.M_star_max, s.M_star);
    return s;
}

static undula_status check_limits(const char *name, double value, double least, double most)
{
    if (least <= value && value <= most) return UNDULA_OK;
    bool is_low = value < least;
    return ud_fail(UNDULA_EINVAL, "%s is %g, %s %s_%s, which is %g; set %s too, or widen the limit",
                   name, value, is_low ? "below" : "above", name, is_low ? "min" : "max",
                   is_low ? least : most, name);
}

undula_status ud_hippke_check_star(const ud_hippke_settings *settings)
{
    UD_TRY(check_limits("R_star", settings->R_star, settings->R_star_min, settings->R_star_max));
    return check_limits("M_star", settings->M_star, settings->M_star_min, settings->M_star_max);
}

/* The share of a circular orbit in which a planet crosses twice `reach` metres. */
static double duty_of(double reach, double solar_masses, double period)
{
    double pace = cbrt(4 * DAY / (PI * GRAVITY * SUN_MASS * solar_masses)) / DAY;
    double root = cbrt(period);
    return UD_MIN(reach * pace / (root * root), LONGEST_DUTY);
}

ud_duty_limits ud_hippke_duties(const ud_hippke_settings *settings, double period)
{
    double small = duty_of(settings->R_star_min * SUN_RADIUS, settings->M_star_min, period);
    double large = duty_of(settings->R_star_max * SUN_RADIUS + 2 * JUPITER_RADIUS,
                           settings->M_star_max, period);
    return (ud_duty_limits){UD_MIN(small, large), UD_MAX(small, large)};
}

static undula_status list_periods(ud_job *job, double origin, double step, double first,
                                  size_t count, ud_grid *grid)
{
    UD_TRY(ud_job_reserve(job, 2.0 * sizeof(double) * (double)count, 0, "the periodogram",
                          "search a narrower range of periods"));
    *grid = (ud_grid){count, .listed = ud_alloc(count, sizeof(double)), .lists_periods = true};
    if (!grid->listed) return UNDULA_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        double root = origin + (first + (double)i) * step;
        grid->listed[i] = 1 / (root * root * root);
    }
    grid->first = ud_grid_frequency(grid, 0);
    return UNDULA_OK;
}

/* Ofir's: even steps in the cube root of the frequency, counted from min_transits in the baseline
 * whatever the limits are. */
undula_status ud_hippke_grid(ud_job *job, const undula_light_curve *curve, ud_grid *grid)
{
    const ud_hippke_settings *settings = ud_options_values(job->options, &ud_hippke_options);
    const ud_transit_settings *transits = ud_options_values(job->options, &ud_transit_options);
    double radius = settings->R_star * SUN_RADIUS, baseline = curve->info.baseline;
    double pull = GRAVITY * SUN_MASS * settings->M_star * DAY * DAY;
    double roche_period = 2 * PI * sqrt(pow(3 * radius, 3) / pull);
    double shortest = roche_period, longest = INFINITY;
    UD_TRY(ud_transit_range(job, curve, &shortest, &longest));

    double origin = cbrt((double)transits->min_transits / baseline);
    double step =
        cbrt(4 * PI * PI / pull) * radius / (3 * PI * baseline * settings->oversampling_factor);
    double first = ceil((cbrt(1 / longest) - origin) / step - STEP_ROUNDING);
    double end = ceil((cbrt(1 / shortest) - origin) / step);
    first = UD_MAX(first, 0);
    if (shortest == roche_period) {
        end++;
        ud_job_explain(job, "the search stops at an orbit of three stellar radii");
    }
    UD_TRY(ud_grid_check_count(curve, end - first, 1 / longest, 1 / shortest,
                               "lower oversampling_factor"));
    if (end <= first)
        return ud_fail_because(UNDULA_EINVAL, "min_period",
                               "%sno trial period lies between %.9g and %.9g d; widen the range or "
                               "raise oversampling_factor",
                               curve->source.text, shortest, longest);
    if (end - first < FEW_TRIALS)
        ud_notice(&job->monitor,
                  "%sthe SDE compares only %.0f period(s), and so says little; widen the range",
                  curve->source.text, end - first);
    return list_periods(job, origin, step, first, (size_t)(end - first), grid);
}
