/* GLS: its options, its models of several bands, and its false alarms. */
#include "period/harmonic/gls.h"

#include <math.h>

#include "base/memory.h"
#include "period/harmonic/bootstrap.h"
#include "period/harmonic/false_alarm.h"
#include "period/harmonic/fourier.h"
#include "period/harmonic/gls_params.h"

UD_VARIANT_TABLE(ud_harmonic_loops, ud_gls_cpu);
extern const char ud_source_harmonic_gls[];

#define DIRECT_COST_PER_POINT 2.5

/* With less weight than this away from one time, rounding there hides all the other points. Errors
 * within SAFE_ERROR_RATIO of each other always leave more. */
#define LEAST_SPREAD 1e-40
#define SAFE_ERROR_RATIO 1e14

typedef enum band_model { OFFSETS, PER_BAND, FLEXIBLE } band_model;

typedef struct gls_settings {
    bool fit_mean;
    int fap_method;
    double nufft_eps;
    int mb_model;
    int64_t mb_nterms_base, mb_nterms_band;
    double mb_reg_base, mb_reg_band;
    bool mb_regularize_by_trace;
    int64_t mb_fap_bootstrap, mb_fap_seed;
} gls_settings;

static const ud_option option_table[] = {
    UD_OPTION(gls_settings, fit_mean, BOOL, .initial = "true",
              .help = "Fit a constant together with each sinusoid."),
    UD_OPTION(gls_settings, fap_method, CHOICE, .initial = "baluev",
              .range = "baluev|davies|naive|none",
              .help = "How to estimate a peak's false-alarm probability."),
    UD_OPTION(gls_settings, nufft_eps, REAL, .initial = "1e-9", .range = "[1e-12, 1)",
              .help = "The transform's accuracy in double precision; the power is good to five "
                      "times this."),
    UD_OPTION(gls_settings, mb_model, CHOICE, .initial = "offsets", .range = "offsets|perband|flex",
              .help = "For several bands: one sinusoid and a constant for each band, a sinusoid "
                      "for each band, or shared harmonics and each band's own."),
    UD_OPTION(gls_settings, mb_nterms_base, INTEGER, .initial = "1", .range = "[0, 16]",
              .help = "The harmonics that all bands share in the flex model."),
    UD_OPTION(gls_settings, mb_nterms_band, INTEGER, .initial = "1", .range = "[0, 16]",
              .help = "The harmonics that each band adds in the flex model."),
    UD_OPTION(gls_settings, mb_reg_base, REAL, .initial = "0", .range = "[0, 1e30]",
              .help = "The ridge on the flex model's shared terms."),
    UD_OPTION(gls_settings, mb_reg_band, REAL, .initial = "1e-6", .range = "[0, 1e30]",
              .help = "The ridge on each band's terms in the flex model."),
    UD_OPTION(gls_settings, mb_regularize_by_trace, BOOL, .initial = "true",
              .help = "Multiply both ridges by the trace of the normal matrix."),
    UD_OPTION(gls_settings, mb_fap_bootstrap, INTEGER, .initial = "0", .range = "[0, 10000000]",
              .help = "Take false-alarm probabilities from so many resampled curves."),
    UD_OPTION(gls_settings, mb_fap_seed, INTEGER, .initial = "0", .range = "[0, inf)",
              .aliases = "seed", .help = "The seed of that resampling."),
};

static const ud_option_group gls_options = UD_OPTION_GROUP("GLS", gls_settings, option_table);

static const gls_settings *settings_of(const ud_job *job)
{
    return ud_options_values(job->options, &gls_options);
}

/* ---- Refusals ---- */

static undula_status check_weights(const undula_light_curve *curve)
{
    const undula_light_curve_info *info = &curve->info;
    double least = info->error ? info->error[0] : 1, most = least;
    for (size_t j = 1; info->error && j < info->count; j++) {
        least = UD_MIN(least, info->error[j]);
        most = UD_MAX(most, info->error[j]);
    }
    bool errors_are_safe = most / least < SAFE_ERROR_RATIO;
    if (errors_are_safe && info->band_count < 2) return UNDULA_OK;

    ud_harmonic_curve scaled;
    undula_status status = ud_harmonic_curve_create(curve, true, &scaled);
    ud_harmonic_curve_free(&scaled);
    if (status || scaled.spread >= LEAST_SPREAD) return status;
    if (errors_are_safe)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%sno band has points at two times; check the column of bands",
                               curve->source.text);
    return ud_fail(UNDULA_EINVAL,
                   "%san error of %g leaves the other points no weight; correct it or drop its row",
                   curve->source.text, least);
}

static undula_status check_weights_by_band(const undula_light_curve *curve)
{
    for (size_t k = 0; k < curve->info.band_count; k++) {
        undula_light_curve *band;
        UD_TRY(undula_light_curve_band(curve, k, &band));
        undula_status status = check_weights(band);
        undula_light_curve_destroy(band);
        UD_TRY(status);
    }
    return UNDULA_OK;
}

static void notice_unused(const ud_job *job, const undula_light_curve *curve)
{
    static const char *const of_flex[] = {"mb_nterms_base", "mb_nterms_band", "mb_reg_base",
                                          "mb_reg_band", "mb_regularize_by_trace"};
    const gls_settings *settings = settings_of(job);
    bool is_flexible = settings->mb_model == FLEXIBLE;
    for (size_t i = 0; i < UD_COUNT(of_flex) && !is_flexible; i++)
        if (ud_options_given(job->options, of_flex[i]))
            ud_notice(&job->monitor, "%s has no effect unless mb_model is flex", of_flex[i]);
    if (is_flexible && !settings->fit_mean)
        ud_notice(&job->monitor, "fit_mean has no effect on the flex model, which has constants");
    if ((is_flexible || curve->info.band_count > 1) && !settings->mb_fap_bootstrap &&
        settings->fap_method != UD_ALARM_NONE && ud_options_given(job->options, "fap_method"))
        ud_notice(&job->monitor, "fap_method holds for one sinusoid in one band; for false alarms "
                                 "here, set mb_fap_bootstrap");
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    const gls_settings *settings = settings_of(job);
    if (settings->mb_model == FLEXIBLE && !settings->mb_nterms_base && !settings->mb_nterms_band)
        return ud_fail_because(UNDULA_EINVAL, "mb_nterms_base",
                               "mb_nterms_base and mb_nterms_band are both 0, which leaves no "
                               "wave to fit; raise one");
    notice_unused(job, curve);
    bool by_band = settings->mb_model == PER_BAND && curve->info.band_count > 1;
    return by_band ? check_weights_by_band(curve) : check_weights(curve);
}

/* ---- The models ---- */

static size_t describe(ud_harmonic_problem *problem, ud_sums_term *terms)
{
    const gls_settings *settings = problem->model->settings;
    const ud_harmonic_curve *curve = &problem->curve;
    const ud_harmonic_band *last = &curve->bands[curve->band_count - 1];
    size_t all = last->first + last->count, means = settings->fit_mean ? curve->band_count : 0;
    problem->table->fit_mean = settings->fit_mean;
    terms[UD_GLS_TWICE] = (ud_sums_term){curve->weight, 2, 0, all};
    terms[UD_GLS_SIGNAL] = (ud_sums_term){curve->signal, 1, 0, all};
    for (size_t k = 0; k < means; k++)
        terms[UD_GLS_WEIGHT + k] =
            (ud_sums_term){curve->weight, 1, curve->bands[k].first, curve->bands[k].count};
    return UD_GLS_WEIGHT + means;
}

/* The formulas for false alarms hold for one sinusoid in one band. */
static undula_status keep_formula(const ud_harmonic_problem *problem)
{
    const gls_settings *settings = problem->model->settings;
    const ud_harmonic_curve *curve = &problem->curve;
    if (curve->band_count > 1 || settings->mb_fap_bootstrap ||
        settings->fap_method == UD_ALARM_NONE)
        return UNDULA_OK;
    double mean = 0, variance = 0;
    for (size_t j = 0; j < curve->points; j++) mean += curve->weight[j] * curve->time[j];
    for (size_t j = 0; j < curve->points; j++)
        variance += curve->weight[j] * (curve->time[j] - mean) * (curve->time[j] - mean);
    ud_false_alarm *alarm = problem->result->state = ud_alloc(1, sizeof *alarm);
    if (!alarm) return UNDULA_ENOMEM;
    *alarm = ud_false_alarm_for(settings->fap_method, curve->points, curve->baseline, variance,
                                problem->result->info.maximum_frequency);
    return UNDULA_OK;
}

static undula_status run_flexible(ud_job *job, undula_periodogram *const *results, size_t count)
{
    const gls_settings *settings = settings_of(job);
    const ud_fourier_series series = {.base_size = 1 + 2 * (u32)settings->mb_nterms_base,
                                      .band_size = 1 + 2 * (u32)settings->mb_nterms_band,
                                      .base_ridge = settings->mb_reg_base,
                                      .band_ridge = settings->mb_reg_band,
                                      .ridge_by_trace = settings->mb_regularize_by_trace,
                                      .tolerance = 5 * settings->nufft_eps};
    return ud_fourier_run(job, &series, results, count);
}

static undula_status run(ud_job *job, undula_periodogram *const *results, size_t count)
{
    const gls_settings *settings = settings_of(job);
    if (settings->mb_model == FLEXIBLE) return run_flexible(job, results, count);
    const ud_harmonic_model model = {.harmonics = 1,
                                     .is_weighted = true,
                                     .accuracy = settings->nufft_eps / 10,
                                     .cost_per_point = DIRECT_COST_PER_POINT,
                                     .settings = settings,
                                     .describe = describe,
                                     .keep = keep_formula,
                                     .reference = ud_gls_reference,
                                     .loops = ud_gls_cpu[job->isa],
                                     .source = ud_source_harmonic_gls,
                                     .ring_kernel = "gls_from_rings",
                                     .direct_kernel = "gls_directly"};
    return ud_harmonic_run(job, &model, results, count);
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    return run(job, &result, 1);
}

static size_t fewest_in_band(const ud_job *job)
{
    return settings_of(job)->mb_model == PER_BAND ? 3 : 0;
}

/* Each band's power counts by its share of the variance. */
static undula_status combine_bands(ud_job *job, undula_periodogram *result)
{
    UD_TRY(ud_periodogram_reserve(job, result, ud_harmonic_curve_bytes(result->curve)));
    ud_harmonic_curve scaled;
    undula_status status = ud_harmonic_curve_create(result->curve, true, &scaled);
    for (size_t trial = 0; !status && trial < result->grid.count; trial++) {
        double power = 0;
        for (size_t k = 0; k < result->band_count; k++)
            power += scaled.bands[k].variance * result->bands[k]->power[trial];
        result->power[trial] = UD_MIN(power, 1);
    }
    ud_harmonic_curve_free(&scaled);
    ud_periodogram_drop_bands(result);
    return status;
}

/* ---- False alarms ---- */

static size_t resampled_curves(const ud_job *job)
{
    return (size_t)settings_of(job)->mb_fap_bootstrap;
}

static undula_status prepare_bootstrap(ud_job *job, undula_periodogram *result)
{
    const gls_settings *settings = settings_of(job);
    size_t count = resampled_curves(job);
    double *maxima = result->state = ud_alloc(count, sizeof *maxima);
    if (!maxima) return UNDULA_ENOMEM;
    UD_TRY(ud_bootstrap_maxima(job, result, (uint64_t)settings->mb_fap_seed, count, maxima));
    result->info.bootstrap_count = count;
    result->info.bootstrap_maxima = maxima;
    return UNDULA_OK;
}

static undula_status offer_false_alarms(ud_job *job, undula_periodogram *result)
{
    static const char *const names[] = {"fap"};
    if (resampled_curves(job)) UD_TRY(prepare_bootstrap(job, result));
    if (!result->state) return UNDULA_OK;
    result->info.extra_names = names;
    result->info.extra_count = UD_COUNT(names);
    return UNDULA_OK;
}

static double false_alarm(const undula_periodogram *result, size_t extra, size_t trial)
{
    (void)extra;
    if (!ud_periodogram_is_peak(result, trial)) return NAN;
    size_t samples = result->info.bootstrap_count;
    return samples ? ud_bootstrap_false_alarm(result->state, samples, result->power[trial])
                   : ud_false_alarm_at(result->state, result->power[trial]);
}

const ud_method ud_gls_method = {.name = "GLS",
                                 .summary = "generalised Lomb-Scargle, for smooth variation",
                                 .statistic = "share of variance",
                                 .supports_bands = true,
                                 .min_detections = 10,
                                 .options = {&ud_spacing_options, &gls_options},
                                 .default_grid = ud_grid_by_mean_nyquist,
                                 .check = check,
                                 .run_on_host = run_on_host,
                                 .run_on_device = run,
                                 .fewest_in_band = fewest_in_band,
                                 .combine_bands = combine_bands,
                                 .finish = offer_false_alarms,
                                 .attempts_to_finish = resampled_curves,
                                 .extra = false_alarm};
