/* The binned TLS: its options, grid and templates, and what is made of the scores. */
#include "period/box/tls.h"

#include <math.h>

#include "base/memory.h"
#include "period/transit_settings.h"
#include "period/trials.h"

UD_SCREEN_TABLE(ud_tls_loops, ud_tls_cpu);

#define DEFAULT_SHORTEST 0.5
#define DEFAULT_LONGEST 100.0
#define DEFAULT_MAX_FRAC 0.1
#define DEFAULT_DURATIONS 5
#define DEFAULT_BINS 256
#define MOST_PRODUCTS 4e8 /* at one period, so that a search can be stopped */
/* Scores that scatter by less than this share of their mean differ by rounding alone, which must
 * not be blown up into peaks. */
#define LEAST_SCATTER 1e-9
#define LEAST_SCATTER_SINGLE 1e-5

typedef struct limb_settings {
    double limb_dark_u1, limb_dark_u2;
} limb_settings;

static const ud_option option_table[] = {
    UD_OPTION(limb_settings, limb_dark_u1, REAL, .initial = "0.4", .range = "[-2, 2]",
              .help = "The linear coefficient of the template's quadratic limb darkening."),
    UD_OPTION(limb_settings, limb_dark_u2, REAL, .initial = "0.3", .range = "[-2, 2]",
              .help = "Its quadratic coefficient."),
};

static const ud_option_group limb_options =
    UD_OPTION_GROUP("Binned TLS", limb_settings, option_table);

enum { RESIDUE, DEPTH, DURATION, EPOCH };
static const char *const extra_names[] = {"sr", "depth", "duration", "t0"};

static ud_duration_settings durations_of(const ud_job *job)
{
    return ud_durations_of(job, DEFAULT_MAX_FRAC, DEFAULT_DURATIONS);
}

static undula_status lay_grid(ud_job *job, const undula_light_curve *curve, ud_grid *grid)
{
    double shortest = DEFAULT_SHORTEST, longest = DEFAULT_LONGEST;
    UD_TRY(ud_transit_range(job, curve, &shortest, &longest));
    ud_duration_settings durations = durations_of(job);
    double share = UD_MIN(durations.grid_duration_frac, 2 * durations.duration_min_frac);
    double low = 1 / longest, high = 1 / shortest;
    double step = UD_MIN(share / (durations.grid_oversample * curve->info.baseline), high);
    double count = ud_steps_below(low, high, step);
    UD_TRY(ud_grid_check_count(curve, count, low, high, "lower oversample"));
    *grid = (ud_grid){.count = (size_t)count, .is_even = true, .first = low, .step = step};
    return UNDULA_OK;
}

static void choose_widths(const ud_job *job, ud_tls_templates *out)
{
    const ud_phase_bin_settings *phase = ud_options_values(job->options, &ud_phase_bin_options);
    ud_duration_settings shares = durations_of(job);
    out->bins = phase->n_phase_bins ? (u32)phase->n_phase_bins : DEFAULT_BINS;
    out->count = out->total_width = 0;
    size_t count = (size_t)shares.n_durations;
    for (size_t i = 0; i < count; i++) {
        double share =
            ud_geometric_term(shares.duration_min_frac, shares.duration_max_frac, i, count);
        u32 width = (u32)rint(share * out->bins);
        width = UD_MIN(UD_MAX(width, 1), out->bins - 1);
        if (out->count && width <= out->widths[out->count - 1]) continue;
        out->total_width += out->widths[out->count++] = width;
    }
}

/* `shade` is 1 - mu: 0 at the star's centre, and 1 at its limb. */
static double brightness(const limb_settings *limb, double shade)
{
    return 1 - limb->limb_dark_u1 * shade - limb->limb_dark_u2 * shade * shade;
}

static void shape_template(const limb_settings *limb, u32 width, double *taps)
{
    double peak = 0;
    for (u32 k = 0; k < width; k++) {
        double across = (2.0 * k + 1 - width) / width;
        taps[k] = brightness(limb, 1 - sqrt(1 - across * across));
        peak = UD_MAX(peak, taps[k]);
    }
    for (u32 k = 0; k < width; k++) taps[k] /= peak;
}

/* Release it with ud_free(out->taps). */
static undula_status make_templates(const ud_job *job, ud_tls_templates *out)
{
    choose_widths(job, out);
    double *taps = out->taps = ud_alloc(out->total_width, sizeof *taps);
    if (!taps) return UNDULA_ENOMEM;
    for (u32 i = 0; i < out->count; taps += out->widths[i++])
        shape_template(ud_options_values(job->options, &limb_options), out->widths[i], taps);
    return UNDULA_OK;
}

static undula_status check_limb(const limb_settings *limb)
{
    double turn = limb->limb_dark_u2 < 0 ? -limb->limb_dark_u1 / (2 * limb->limb_dark_u2) : 0;
    if (brightness(limb, 1) > -1e-12 && (turn <= 0 || turn >= 1 || brightness(limb, turn) > 0))
        return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "limb_dark_u1",
                           "limb_dark_u1 = %g and limb_dark_u2 = %g give part of the star a "
                           "negative brightness; lower them",
                           limb->limb_dark_u1, limb->limb_dark_u2);
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    ud_duration_settings durations = durations_of(job);
    UD_TRY(ud_durations_check(&durations));
    UD_TRY(check_limb(ud_options_values(job->options, &limb_options)));
    ud_tls_templates templates;
    choose_widths(job, &templates);
    double products = (double)templates.bins * templates.total_width;
    if (products > MOST_PRODUCTS)
        return ud_fail(UNDULA_ELIMIT,
                       "%u templates over %u bins need %.3g products at each period, and the limit "
                       "is %.3g; lower n_phase_bins or n_durations",
                       templates.count, templates.bins, products, MOST_PRODUCTS);
    if (durations.duration_min_frac * templates.bins <= 0.5)
        ud_notice(
            &job->monitor,
            "the shortest template is one bin, %.3g of the period, not %g; raise n_phase_bins",
            1.0 / templates.bins, durations.duration_min_frac);
    return ud_bins_check(curve, 2);
}

static undula_status reserve(const ud_job *job, const ud_tls_templates *templates,
                             undula_periodogram *result, double work_bytes)
{
    size_t bytes = sizeof(ud_tls_state) + result->grid.count * sizeof(ud_dip);
    UD_TRY(ud_periodogram_reserve(job, result, work_bytes + (double)bytes));
    ud_tls_state *state = result->state = ud_alloc(1, bytes);
    if (!state) return UNDULA_ENOMEM;
    *state = (ud_tls_state){.found.dips = (ud_dip *)(state + 1), .bins = templates->bins};
    return UNDULA_OK;
}

static void scores_to_powers(const ud_job *job, undula_periodogram *result)
{
    ud_tls_state *state = result->state;
    ud_spread spread = ud_spread_of(result->power, result->grid.count);
    bool in_single = job->engine == UD_DEVICE && job->precision == UD_SINGLE;
    if (spread.deviation <= (in_single ? LEAST_SCATTER_SINGLE : LEAST_SCATTER) * spread.mean)
        spread.deviation = 0;
    state->found.spread = spread;
    for (size_t i = 0; i < result->grid.count; i++)
        result->power[i] = ud_standard_score(spread, result->power[i]);
    result->info.extra_names = extra_names;
    result->info.extra_count = UD_COUNT(extra_names);
}

static undula_status score_on_host(ud_job *job, const ud_tls_templates *templates,
                                   undula_periodogram *result)
{
    double points = (double)result->curve->info.count;
    UD_TRY(reserve(job, templates, result, points * UD_BINNED_BYTES_PER_POINT));
    ud_tls_state *state = result->state;
    ud_binned_curve curve;
    undula_status status = ud_binned_curve_create(result->curve, &curve, &state->found.scale);

    const ud_tls_loops *loops =
        job->engine == UD_REFERENCE ? &ud_tls_reference : ud_tls_cpu[job->isa];
    ud_tls_problem problem = {templates, &curve, &result->grid, result->power, state->found.dips};
    double matching = (double)templates->bins * templates->total_width / 8;
    ud_trial_blocks blocks = {loops->work, &problem, result->grid.count,
                              ud_bins_trials_per_block(&curve, templates->bins, matching),
                              loops->scratch_bytes(&problem)};
    if (!status) status = ud_trial_blocks_run(job, &blocks);
    ud_free(curve.points);
    return status;
}

static undula_status score_on_device(ud_job *job, const ud_tls_templates *templates,
                                     undula_periodogram *const *results, size_t count)
{
    for (size_t i = 0; i < count; i++) UD_TRY(reserve(job, templates, results[i], 0));
    return ud_tls_on_device(job, templates, results, count);
}

static undula_status run(ud_job *job, undula_periodogram *const *results, size_t count)
{
    ud_tls_templates templates;
    UD_TRY(make_templates(job, &templates));
    undula_status status = job->engine == UD_DEVICE
                               ? score_on_device(job, &templates, results, count)
                               : score_on_host(job, &templates, results[0]);
    ud_free(templates.taps);
    for (size_t i = 0; i < count && !status; i++) scores_to_powers(job, results[i]);
    return status;
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    return run(job, &result, 1);
}

static double extra_at(const undula_periodogram *result, size_t extra, size_t trial)
{
    const ud_tls_state *state = result->state;
    ud_dip dip = state->found.dips[trial];
    if (!dip.width) return extra == EPOCH ? result->curve->first_time : 0;
    if (extra == DEPTH) return dip.depth * state->found.scale.depth;
    if (extra == RESIDUE) {
        double score =
            state->found.spread.mean + result->power[trial] * state->found.spread.deviation;
        return UD_MAX(score, 0) * state->found.scale.snr * state->found.scale.snr;
    }
    double period = ud_grid_period(&result->grid, trial);
    if (extra == DURATION) return dip.width * period / state->bins;
    double phase = (dip.start + 0.5 * dip.width) / state->bins;
    return result->curve->first_time + period * (phase < 1 ? phase : phase - 1);
}

const ud_method ud_tls_method = {.name = "TLS",
                                 .summary = "transit least squares, for shallow planetary transits",
                                 .statistic = "signal detection efficiency",
                                 .finds_transits = true,
                                 .min_detections = 20,
                                 .options = {&ud_transit_options, &ud_tls_kind_options,
                                             &ud_phase_bin_options, &ud_duration_options,
                                             &limb_options},
                                 .default_grid = lay_grid,
                                 .check = check,
                                 .run_on_host = run_on_host,
                                 .run_on_device = run,
                                 .extra = extra_at};
