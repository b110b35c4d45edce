#include "period/box/durations.h"

#include <math.h>

static const ud_option option_table[] = {
    UD_OPTION(ud_duration_settings, duration_min_frac, REAL, .initial = "0.01", .range = "(0, 1)",
              .help = "The shortest transit to try, as a share of the period."),
    UD_OPTION(ud_duration_settings, duration_max_frac, REAL, .range = "(0, 1)",
              .help = "The longest transit to try, as a share of the period. Default: 0.12 for "
                      "BLS, 0.1 for TLS."),
    UD_OPTION(ud_duration_settings, n_durations, INTEGER, .range = "[1, 1024]",
              .help = "The durations to try, in geometric steps. Default: 8 for BLS, 5 for TLS."),
    UD_OPTION(ud_duration_settings, grid_duration_frac, REAL, .initial = "0.05", .range = "(0, 1]",
              .help = "The transit that sets the step between trials, as a share of the period. "
                      "TLS takes twice duration_min_frac if that is less."),
    UD_OPTION(ud_duration_settings, grid_oversample, REAL, .initial = "2", .range = "(0, inf)",
              .aliases = "oversample",
              .help = "The trials over which that transit drifts by its own length in the "
                      "baseline."),
};

const ud_option_group ud_duration_options =
    UD_OPTION_GROUP("BLS and binned TLS", ud_duration_settings, option_table);

ud_duration_settings ud_durations_of(const ud_job *job, double max_frac, int64_t count)
{
    const ud_duration_settings *given = ud_options_values(job->options, &ud_duration_options);
    ud_duration_settings settings = *given;
    if (isnan(settings.duration_max_frac)) settings.duration_max_frac = max_frac;
    if (!settings.n_durations) settings.n_durations = count;
    return settings;
}

undula_status ud_durations_check(const ud_duration_settings *settings)
{
    if (settings->duration_min_frac <= settings->duration_max_frac) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "duration_min_frac",
                           "duration_min_frac is %g, above duration_max_frac, which is %g; give "
                           "both, the smaller first",
                           settings->duration_min_frac, settings->duration_max_frac);
}

double ud_geometric_term(double first, double last, size_t index, size_t count)
{
    if (index == 0) return first;
    if (index == count - 1) return last;
    return first * pow(last / first, (double)index / (double)(count - 1));
}

double ud_steps_below(double low, double high, double step)
{
    double count = ceil((high - low) / step);
    if (low + (count - 1) * step >= high) count--;
    return count > 1 ? count : 1;
}
