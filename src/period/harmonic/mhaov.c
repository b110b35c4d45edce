/* Multiharmonic analysis of variance: the F statistic of an unweighted Fourier fit. */
#include "period/harmonic/fourier.h"

/* Half of what the power is promised to. */
#define TOLERANCE 5e-8

typedef struct mhaov_settings {
    int64_t n_harmonics;
} mhaov_settings;

static const ud_option option_table[] = {
    UD_OPTION(mhaov_settings, n_harmonics, INTEGER, .initial = "3", .range = "[1, 32]",
              .help = "The harmonics to fit, the fundamental included."),
};

static const ud_option_group mhaov_options = UD_OPTION_GROUP("MHAOV", mhaov_settings, option_table);

static size_t harmonics_of(const ud_job *job)
{
    const mhaov_settings *settings = ud_options_values(job->options, &mhaov_options);
    return (size_t)settings->n_harmonics;
}

/* One more than the fit has coefficients. */
static size_t fewest_points(const ud_job *job)
{
    return 2 * harmonics_of(job) + 2;
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    if (curve->info.count >= fewest_points(job)) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "samples",
                           "%sMHAOV with %zu harmonic(s) needs %zu usable points, and has %zu; "
                           "lower n_harmonics",
                           curve->source.text, harmonics_of(job), fewest_points(job),
                           curve->info.count);
}

static undula_status run(ud_job *job, undula_periodogram *const *results, size_t count)
{
    const ud_fourier_series series = {
        .base_size = 1 + 2 * (u32)harmonics_of(job), .gives_f = true, .tolerance = TOLERANCE};
    return ud_fourier_run(job, &series, results, count);
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    return run(job, &result, 1);
}

/* Each band is scaled to variance 1, so its sum of squares is its number of points. A constant
 * band cannot be, and counts for nothing. */
static undula_status combine_bands(ud_job *job, undula_periodogram *result)
{
    UD_TRY(ud_periodogram_reserve(job, result, 0));
    double waves = 2 * (double)harmonics_of(job);
    for (size_t trial = 0; trial < result->grid.count; trial++) {
        double explained = 0, residual = 0, fitted = 0, freedom = 0;
        for (size_t k = 0; k < result->band_count; k++) {
            const undula_periodogram *band = result->bands[k];
            if (band->curve->is_constant) continue;
            double points = (double)band->curve->info.count, own_freedom = points - waves - 1;
            double odds = band->power[trial] * waves, scale = points / (odds + own_freedom);
            explained += odds * scale;
            residual += own_freedom * scale;
            fitted += waves;
            freedom += own_freedom;
        }
        result->power[trial] = fitted > 0 ? explained * freedom / (residual * fitted) : 0;
    }
    ud_periodogram_drop_bands(result);
    return UNDULA_OK;
}

const ud_method ud_mhaov_method = {
    .name = "MHAOV",
    .summary = "multiharmonic analysis of variance, for pulsators and binaries",
    .statistic = "F statistic",
    .supports_bands = true,
    .min_detections = 20,
    .options = {&ud_spacing_options, &mhaov_options},
    .default_grid = ud_grid_by_median_gap,
    .check = check,
    .run_on_host = run_on_host,
    .run_on_device = run,
    .fewest_in_band = fewest_points,
    .combine_bands = combine_bands};
