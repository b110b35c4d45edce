#include "period/settings.h"

#include "period/method.h"

static const ud_option search_table[] = {
    UD_OPTION(ud_search_settings, method, TEXT, .initial = "gls",
              .help = "The statistic: gls, bls, pdm, ce, string-length, mhaov or tls. The command "
                      "line and batches take several, between commas."),
    UD_OPTION(ud_search_settings, min_period, REAL, .range = "(0, inf)",
              .aliases = "min_period_days|period_min",
              .help = "The shortest period in days. Default: 0.2 for BLS, 0.5 for binned TLS, an "
                      "orbit of three stellar radii for hippke (0.6 for the Sun), and otherwise "
                      "set by nyquist_factor."),
    UD_OPTION(ud_search_settings, max_period, REAL, .range = "(0, inf)",
              .aliases = "max_period_days|period_max",
              .help = "The longest period in days. Default: 100 for BLS and binned TLS, baseline / "
                      "min_transits for hippke, and otherwise the baseline."),
    UD_OPTION(ud_search_settings, minimum_frequency, REAL, .range = "[0, inf)",
              .help = "The lowest frequency in cycles per day, in place of max_period."),
    UD_OPTION(ud_search_settings, maximum_frequency, REAL, .range = "(0, inf)",
              .help = "The highest frequency in cycles per day, in place of min_period."),
    UD_OPTION(ud_search_settings, frequency, ARRAY, .range = "[0, inf)",
              .help = "Trial frequencies in any order, in place of the default grid."),
    UD_OPTION(ud_search_settings, period, ARRAY, .range = "(0, inf)",
              .help = "Trial periods in any order, in place of the default grid."),
    UD_OPTION(ud_search_settings, min_detections, INTEGER, .range = "[3, inf)",
              .help = "The fewest points to accept. Default: 10 for GLS, and otherwise 20."),
};

static const ud_option spacing_table[] = {
    UD_OPTION(ud_spacing_settings, samples_per_peak, REAL, .initial = "5", .range = "(0, inf)",
              .help = "Trials across a peak's width, which is 1 / baseline."),
    UD_OPTION(ud_spacing_settings, nyquist_factor, REAL, .initial = "5", .range = "(0, inf)",
              .help =
                  "The highest frequency, in units of the Nyquist frequency of the mean gap for "
                  "GLS, and of the median gap for the others. Unless this is given, GLS stops "
                  "at 0.5 / cadence on evenly sampled data, and the others at 100,000 cycles "
                  "in the baseline on data that come in bursts."),
};

static const ud_option phase_bin_table[] = {
    UD_OPTION(ud_phase_bin_settings, n_phase_bins, INTEGER, .range = "[2, 65536]",
              .help = "The bins in one cycle. Default: 10 for CE, 256 for TLS."),
};

const ud_option_group ud_search_options =
    UD_OPTION_GROUP("Search", ud_search_settings, search_table);
const ud_option_group ud_spacing_options =
    UD_OPTION_GROUP("Grid of all but BLS and TLS", ud_spacing_settings, spacing_table);
const ud_option_group ud_phase_bin_options =
    UD_OPTION_GROUP("CE and TLS", ud_phase_bin_settings, phase_bin_table);

undula_status undula_period_options_create(undula_options **out)
{
    static const ud_option_group *const shared[] = {
        &ud_search_options, &ud_curve_options, &ud_preparation_options, &ud_peak_options, NULL};
    UD_TRY(ud_options_create("period", shared, out));
    undula_status status = ud_methods_attach_options(*out);
    if (!status) status = ud_options_attach(*out, &ud_run_options);
    if (!status) return UNDULA_OK;
    undula_options_destroy(*out);
    *out = NULL;
    return status;
}
