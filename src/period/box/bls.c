/* BLS: its options, the run on the host, and what is made of the scores. */
#include "period/box/bls.h"

#include "base/memory.h"
#include "period/transit_settings.h"
#include "period/trials.h"

UD_SCREEN_TABLE(ud_bls_loops, ud_bls_cpu);

#define FEWEST_IN_BAND 3

static const ud_option option_table[] = {
    UD_OPTION(ud_bls_settings, objective, CHOICE, .initial = "snr", .range = "snr|likelihood",
              .help = "What the power is: the depth over its error, or the gain in log "
                      "likelihood as astropy defines it."),
    UD_OPTION(ud_bls_settings, wrap, CHOICE, .range = "circular|astropy",
              .help = "circular tries boxes all round the cycle; astropy scans as astropy does, "
                      "which cannot fit a long box across phase 0. Default: circular, unless the "
                      "backend is called astropy."),
    UD_OPTION(ud_bls_settings, duration, ARRAY, .range = "(0, inf)",
              .help = "Durations in days to try at every period, in place of shares of it."),
    UD_OPTION(ud_bls_settings, min_duration_days, REAL, .initial = "0.01", .range = "[0, inf)",
              .help = "The least that duration_min_frac may come to, in days."),
    UD_OPTION(ud_bls_settings, segment_factor, REAL, .initial = "2", .range = "[1.01, inf)",
              .help = "Periods within this factor share their durations, which are shares of the "
                      "shortest of them."),
    UD_OPTION(ud_bls_settings, bins_per_duration, INTEGER, .initial = "10", .range = "[1, 10000]",
              .help = "The bins in the shortest duration, which astropy calls oversample."),
};

const ud_option_group ud_bls_options = UD_OPTION_GROUP("BLS", ud_bls_settings, option_table);

enum { DEPTH, DEPTH_SNR, DURATION, EPOCH, SDE };
static const char *const extra_names[] = {"depth", "depth_snr", "duration", "t0", "sde"};

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    UD_TRY(ud_bls_check_settings(job));
    const ud_bls_settings *settings = ud_options_values(job->options, &ud_bls_options);
    if (curve->info.band_count < 2)
        return ud_bins_check(curve, settings->objective == UD_BLS_LIKELIHOOD ? 2 : 1);
    undula_status status = UNDULA_OK;
    for (size_t k = 0; k < curve->info.band_count && !status; k++) {
        undula_light_curve *band;
        UD_TRY(undula_light_curve_band(curve, k, &band));
        status = ud_bins_check(band, 2);
        undula_light_curve_destroy(band);
    }
    return status;
}

/* Multiplies the powers by `unit`, after taking their spread where squares cannot overflow. */
static void publish(undula_periodogram *result, double unit)
{
    ud_bls_state *state = result->state;
    ud_spread spread = ud_spread_of(result->power, result->grid.count);
    state->found.spread = (ud_spread){spread.mean * unit, spread.deviation * unit};
    for (size_t i = 0; i < result->grid.count; i++) result->power[i] *= unit;
    result->info.extra_names = extra_names;
    result->info.extra_count = UD_COUNT(extra_names);
}

static void scores_to_powers(undula_periodogram *result)
{
    const ud_bls_state *state = result->state;
    double snr = state->found.scale.snr;
    if (state->scan.by_likelihood) {
        result->info.statistic = "log likelihood";
        publish(result, snr * snr / 2);
        return;
    }
    for (size_t i = 0; i < result->grid.count; i++) result->power[i] = sqrt(result->power[i]);
    publish(result, snr);
}

static undula_status run_segment(ud_job *job, const ud_bls_problem *problem)
{
    const ud_bls_loops *loops =
        job->engine == UD_REFERENCE ? &ud_bls_reference : ud_bls_cpu[job->isa];
    const ud_bls_segment *segment = problem->segment;
    double boxes = (double)segment->most_bins * (segment->width_count + 1);
    size_t per_block = ud_bins_trials_per_block(problem->curve, segment->most_bins, boxes / 4);
    ud_trial_blocks blocks = {loops->work, problem, segment->count, per_block,
                              loops->scratch_bytes(problem)};
    return ud_trial_blocks_run(job, &blocks);
}

static undula_status run_segments(ud_job *job, undula_periodogram *result,
                                  const ud_binned_curve *curve)
{
    const ud_bls_state *state = result->state;
    ud_bls_problem problem = {state->scan, .curve = curve, .grid = &result->grid,
                              .score = result->power, .dips = state->found.dips};
    ud_progress_range whole = job->monitor.range;
    double per_trial = whole.width / (double)result->grid.count;
    undula_status status = UNDULA_OK;
    for (size_t i = state->segment_count; i-- > 0 && !status;) {
        const ud_bls_segment *segment = problem.segment = &state->segments[i];
        job->monitor.range = (ud_progress_range){whole.start + per_trial * (double)segment->first,
                                                 per_trial * (double)segment->count};
        status = run_segment(job, &problem);
    }
    ud_progress_restore(&job->monitor, whole);
    return status;
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    double points = (double)result->curve->info.count;
    UD_TRY(ud_bls_plan(job, result, points * UD_BINNED_BYTES_PER_POINT));
    ud_bls_state *state = result->state;
    ud_binned_curve curve;
    undula_status status = ud_binned_curve_create(result->curve, &curve, &state->found.scale);
    if (!status) status = run_segments(job, result, &curve);
    ud_free(curve.points);
    if (!status) scores_to_powers(result);
    return status;
}

static undula_status run_on_device(ud_job *job, undula_periodogram *const *results, size_t count)
{
    for (size_t i = 0; i < count; i++) UD_TRY(ud_bls_plan(job, results[i], 0));
    UD_TRY(ud_bls_on_device(job, results, count));
    for (size_t i = 0; i < count; i++) scores_to_powers(results[i]);
    return UNDULA_OK;
}

static double depth_snr(const undula_periodogram *result, size_t trial)
{
    const ud_bls_state *state = result->state;
    double power = result->power[trial];
    if (!state->scan.by_likelihood || power == 0) return power;
    double depth = state->found.dips[trial].depth * state->found.scale.snr;
    double inside = 2 * power / depth / depth;
    return sqrt(2 * power * UD_MAX(1 - inside, 0));
}

static size_t fewest_in_band(const ud_job *job)
{
    (void)job;
    return FEWEST_IN_BAND;
}

static undula_status combine_bands(ud_job *job, undula_periodogram *result)
{
    UD_TRY(ud_periodogram_reserve(job, result, 0));
    result->state = ud_alloc_zeroed(1, sizeof(ud_bls_state));
    if (!result->state) return UNDULA_ENOMEM;
    double largest = 0x1p-500;
    for (size_t k = 0; k < result->band_count; k++)
        largest = UD_MAX(largest, ((const ud_bls_state *)result->bands[k]->state)->found.scale.snr);
    double unit = ldexp(1, ilogb(largest));
    for (size_t i = 0; i < result->grid.count; i++) {
        result->power[i] = 0;
        for (size_t k = 0; k < result->band_count; k++) {
            double snr = depth_snr(result->bands[k], i) / unit;
            result->power[i] += snr * snr;
        }
    }
    result->info.statistic = "sum of the bands' squared signal-to-noise ratios";
    publish(result, unit * unit);
    return UNDULA_OK;
}

static const undula_periodogram *strongest_band(const undula_periodogram *result, size_t trial)
{
    const undula_periodogram *best = result->bands[0];
    for (size_t k = 1; k < result->band_count; k++)
        if (depth_snr(result->bands[k], trial) > depth_snr(best, trial)) best = result->bands[k];
    return best;
}

static double box_extra(const undula_periodogram *result, size_t extra, size_t trial)
{
    const ud_bls_state *state = result->state;
    ud_dip dip = state->found.dips[trial];
    if (!dip.width) return extra == EPOCH ? result->curve->first_time : 0;
    if (extra == DEPTH) return dip.depth * state->found.scale.depth;

    const ud_bls_segment *segment = state->segments;
    while (trial < segment->first) segment++;
    if (extra == DURATION) return dip.width * segment->bin_days;
    double middle = (dip.start + 0.5 * dip.width) * segment->bin_days;
    double period = ud_grid_period(&result->grid, trial);
    return result->curve->first_time + (middle < period ? middle : fmod(middle, period));
}

static double extra_at(const undula_periodogram *result, size_t extra, size_t trial)
{
    const ud_bls_state *state = result->state;
    if (extra == SDE) return ud_standard_score(state->found.spread, result->power[trial]);
    if (extra == DEPTH_SNR)
        return result->bands ? sqrt(result->power[trial]) : depth_snr(result, trial);
    return box_extra(result->bands ? strongest_band(result, trial) : result, extra, trial);
}

const ud_method ud_bls_method = {
    .name = "BLS",
    .summary = "box least squares, for transits and eclipses",
    .statistic = "signal-to-noise ratio",
    .finds_transits = true,
    .supports_bands = true,
    .min_detections = 20,
    .options = {&ud_transit_options, &ud_duration_options, &ud_bls_options},
    .default_grid = ud_bls_grid,
    .check = check,
    .run_on_host = run_on_host,
    .run_on_device = run_on_device,
    .fewest_in_band = fewest_in_band,
    .combine_bands = combine_bands,
    .extra = extra_at};
