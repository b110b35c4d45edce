/* Hippke and Heller's search as a method: running it, its SDE, and its extras. */
#include "period/sorted/hippke.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "period/order.h"
#include "period/scaling.h"
#include "period/transit_settings.h"
#include "period/trials.h"

UD_VARIANT_TABLE(ud_hippke_loops, ud_hippke_cpu);

#define POINTS_PER_BLOCK 16384
#define MEDIAN_TRIALS 30 /* for each unit of oversampling_factor */
#define MEDIANS_PER_BLOCK 4096

enum { T0, DURATION, DEPTH, DEPTH_SNR, CHI2, SR };
static const char *const extra_names[] = {"t0", "duration", "depth", "depth_snr", "chi2", "sr"};

typedef struct host_search {
    const ud_hippke_loops *loops;
    const ud_hippke_model *model;
    undula_periodogram *result;
    ud_monitor *monitor;
} host_search;

static void fit_block(const void *context, size_t first, size_t count, void *scratch)
{
    const host_search *search = context;
    const ud_hippke_model *model = search->model;
    ud_hippke_state *state = search->result->state;
    ud_phase_sorter sorter = ud_phase_sorter_in(scratch, model->time, model->points);
    char *own = (char *)scratch + ud_phase_sorter_bytes(model->points);
    for (size_t trial = first; trial < first + count; trial++) {
        double period = ud_grid_period(&search->result->grid, trial);
        ud_hippke_trial now = {period, search->monitor,
                               (double)trial / (double)search->result->grid.count};
        ud_hippke_window best = {0};
        if (isfinite(period)) best = search->loops->search(model, &sorter, &now, own);
        state->fits[trial] = ud_hippke_place(model, sorter.order, period, best);
    }
}

static undula_status fit_on_host(ud_job *job, undula_periodogram *result,
                                 const ud_hippke_model *model)
{
    bool is_reference = job->engine == UD_REFERENCE;
    host_search search = {is_reference ? &ud_hippke_reference : ud_hippke_cpu[job->isa][UD_SINGLE],
                          model, result, &job->monitor};
    ud_trial_blocks blocks = {fit_block, &search, result->grid.count,
                              is_reference ? 1 : POINTS_PER_BLOCK / model->points + 1,
                              ud_phase_sorter_bytes(model->points) +
                                  search.loops->scratch_bytes(model)};
    return ud_trial_blocks_run(job, &blocks);
}

/* Rounding can take a perfect fit's below zero. */
static double misfit_at(const undula_periodogram *result, size_t trial)
{
    const ud_hippke_state *state = result->state;
    double flat = (double)result->curve->info.count;
    return UD_MAX(flat - state->fits[trial].gain, flat * DBL_EPSILON);
}

static double signal_residue(const undula_periodogram *result, size_t trial)
{
    const ud_hippke_state *state = result->state;
    return state->least_misfit / misfit_at(result, trial);
}

static size_t place_among(const double *sorted, size_t count, double value)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += sorted[low + count / 2 - 1] < value ? count / 2 : 0;
    return low + (sorted[low] < value);
}

static void replace_among(double *sorted, size_t count, double leaving, double coming)
{
    size_t from = place_among(sorted, count, leaving), to = place_among(sorted, count, coming);
    if (to > from) {
        to--;
        memmove(sorted + from, sorted + from + 1, (to - from) * sizeof *sorted);
    } else {
        memmove(sorted + to + 1, sorted + to, (from - to) * sizeof *sorted);
    }
    sorted[to] = coming;
}

typedef struct trend {
    undula_periodogram *result;
    size_t window;
} trend;

/* Sets the power to the signal residue less its running median, which holds its ends' values. */
static void detrend_block(const void *context, size_t first, size_t count, void *scratch)
{
    const trend *t = context;
    const undula_periodogram *result = t->result;
    size_t half = t->window / 2, last_start = result->grid.count - t->window;
    size_t start = UD_MIN(first - UD_MIN(first, half), last_start);
    double *sorted = scratch;
    for (size_t i = 0; i < t->window; i++) sorted[i] = signal_residue(result, start + i);
    ud_sort_rising(NULL, sorted, t->window);
    for (size_t trial = first; trial < first + count; trial++) {
        if (start + half < trial && start < last_start) {
            replace_among(sorted, t->window, signal_residue(result, start),
                          signal_residue(result, start + t->window));
            start++;
        }
        result->power[trial] = signal_residue(result, trial) - sorted[half];
    }
}

static undula_status set_power(ud_job *job, undula_periodogram *result, double oversampling)
{
    size_t count = result->grid.count;
    trend t = {result, (size_t)rint(MEDIAN_TRIALS * oversampling) | 1};
    if (count > 2 * t.window) {
        ud_trial_blocks blocks = {detrend_block, &t, count, MEDIANS_PER_BLOCK,
                                  t.window * sizeof(double)};
        ud_progress_range outer = job->monitor.range;
        job->monitor.range = (ud_progress_range){outer.start + outer.width, 0};
        undula_status status = ud_trial_blocks_run(job, &blocks);
        ud_progress_restore(&job->monitor, outer);
        UD_TRY(status);
    } else {
        for (size_t i = 0; i < count; i++) result->power[i] = signal_residue(result, i);
    }
    ud_spread spread = ud_spread_of(result->power, count);
    for (size_t i = 0; i < count; i++)
        result->power[i] = ud_standard_score(spread, result->power[i]);
    return UNDULA_OK;
}

static undula_status conclude(ud_job *job, undula_periodogram *result, const ud_hippke_model *model)
{
    ud_hippke_state *state = result->state;
    size_t best = 0;
    for (size_t i = 1; i < result->grid.count; i++)
        if (state->fits[i].gain > state->fits[best].gain) best = i;
    state->dip_unit = model->dip_unit;
    state->chi2_unit = model->chi2_unit;
    state->least_misfit = misfit_at(result, best);
    result->info.extra_names = extra_names;
    result->info.extra_count = UD_COUNT(extra_names);
    result->is_flat = state->fits[best].gain == 0;
    if (result->is_flat && !result->curve->is_constant)
        ud_notice(&job->monitor,
                  "%sno transit fits at any period; if the dips may be shallower than %g of the "
                  "flux, lower transit_depth_min",
                  result->curve->source.text, model->settings.transit_depth_min);
    return set_power(job, result, model->settings.oversampling_factor);
}

static undula_status prepare(ud_job *job, undula_periodogram *const *results,
                             ud_hippke_model *models, size_t count)
{
    ud_hippke_settings settings = ud_hippke_settings_of(job);
    ud_transit_template transit;
    ud_template_compute(&settings, &transit);
    double held = 0;
    for (size_t i = 0; i < count; i++) {
        undula_periodogram *result = results[i];
        size_t bytes = sizeof(ud_hippke_state) + result->grid.count * sizeof(ud_hippke_fit);
        UD_TRY(ud_periodogram_reserve(job, result, held += (double)bytes));
        result->state = ud_alloc(bytes, 1);
        if (!result->state) return UNDULA_ENOMEM;
        UD_TRY(ud_hippke_model_create(job, result, &transit, &held, &models[i]));
    }
    ud_job_explain(job, "Hippke and Heller's search, with %zu width(s) from %u to %u points",
                   models->width_count, models->widths[0].points,
                   models->widths[models->width_count - 1].points);
    return UNDULA_OK;
}

static undula_status run(ud_job *job, undula_periodogram *const *results, size_t count)
{
    ud_hippke_model *models = ud_alloc_zeroed(count, sizeof *models);
    if (!models) return UNDULA_ENOMEM;
    undula_status status = prepare(job, results, models, count);
    if (!status)
        status = job->engine == UD_DEVICE ? ud_hippke_on_device(job, results, models, count)
                                          : fit_on_host(job, results[0], models);
    for (size_t i = 0; i < count; i++) {
        if (!status) status = conclude(job, results[i], &models[i]);
        ud_hippke_model_free(&models[i]);
    }
    ud_free(models);
    return status;
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    return run(job, &result, 1);
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    ud_hippke_settings settings = ud_hippke_settings_of(job);
    UD_TRY(ud_hippke_check_star(&settings));
    UD_TRY(ud_template_check(&settings));
    return ud_hippke_check_flux(curve);
}

static double extra(const undula_periodogram *result, size_t which, size_t trial)
{
    const ud_hippke_state *state = result->state;
    const ud_hippke_fit *fit = &state->fits[trial];
    double period = fit->gain > 0 ? ud_grid_period(&result->grid, trial) : 0;
    switch (which) {
    case T0: return result->curve->first_time + (fit->middle - floor(fit->middle)) * period;
    case DURATION: return fit->duty * period;
    case DEPTH: return fit->depth * state->dip_unit;
    case DEPTH_SNR: return sqrt(fit->gain * state->chi2_unit);
    case CHI2: return misfit_at(result, trial) * state->chi2_unit;
    default: return signal_residue(result, trial);
    }
}

const ud_method ud_hippke_method = {
    .name = "TLS",
    .summary = "Hippke and Heller's transit least squares",
    .statistic = "SDE",
    .finds_transits = true,
    .min_detections = 20,
    .options = {&ud_transit_options, &ud_tls_kind_options, &ud_hippke_options},
    .default_grid = ud_hippke_grid,
    .check = check,
    .run_on_host = run_on_host,
    .run_on_device = run,
    .extra = extra};
