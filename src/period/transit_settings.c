#include "period/transit_settings.h"

#include <math.h>

static const ud_option transit_table[] = {
    UD_OPTION(ud_transit_settings, min_transits, INTEGER, .initial = "2", .range = "[1, inf)",
              .aliases = "n_transits_min",
              .help = "Search no period longer than the baseline divided by this."),
};

static const ud_option kind_table[] = {
    UD_OPTION(ud_tls_kind_settings, algorithm, CHOICE, .initial = "binned",
              .range = "binned|hippke",
              .help = "binned matches templates to bins of phase; hippke is Hippke and Heller's "
                      "search of the points themselves, with its grid and stellar priors."),
};

const ud_option_group ud_transit_options =
    UD_OPTION_GROUP("BLS and TLS", ud_transit_settings, transit_table);
const ud_option_group ud_tls_kind_options =
    UD_OPTION_GROUP("TLS", ud_tls_kind_settings, kind_table);

undula_status ud_transit_range(ud_job *job, const undula_light_curve *curve, double *shortest,
                               double *longest)
{
    const ud_search_settings *search = ud_options_values(job->options, &ud_search_options);
    const ud_transit_settings *settings = ud_options_values(job->options, &ud_transit_options);
    double low, high;
    UD_TRY(ud_grid_given_limits(job, &low, &high));
    /* A period is taken as given, since the reciprocal of its reciprocal may differ. */
    if (!isnan(high)) *shortest = isnan(search->min_period) ? 1 / high : search->min_period;
    if (!isnan(low)) *longest = isnan(search->max_period) ? 1 / low : search->max_period;
    if (!(*shortest < *longest))
        return ud_fail_because(
            UNDULA_EINVAL, "min_period",
            "%sthe shortest period, %.9g d, is no shorter than the longest, %.9g d; %s",
            curve->source.text, *shortest, *longest,
            isnan(low) || isnan(high) ? "give both min_period and max_period" : "widen the range");

    double limit = curve->info.baseline / (double)settings->min_transits;
    if (limit <= *shortest)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%s%.6g d of data cannot show %lld transit(s) at periods above %.6g "
                               "d; lower min_period or min_transits",
                               curve->source.text, curve->info.baseline,
                               (long long)settings->min_transits, *shortest);
    if (limit < *longest && !isnan(low))
        ud_notice(&job->monitor,
                  "%sthe search stops at %.6g d, not at %.6g d, so that %lld transit(s) fit into "
                  "the data (min_transits)",
                  curve->source.text, limit, *longest, (long long)settings->min_transits);
    *longest = UD_MIN(*longest, limit);
    return UNDULA_OK;
}
