/* Setting up harmonic fits, choosing their loops, and redoing doubtful trials. */
#include "period/harmonic.h"

#include <string.h>

#include "base/memory.h"
#include "period/trials.h"
#include "runtime/kernel.h"

#define DIRECT_COST_PER_TRIAL 40.0 /* in the units of ud_sums_plan's forecast */
#define POINTS_PER_BLOCK 65536

/* A device's shortest transform costs as much as direct sums at so many trials, and so many more
 * points x trials. */
#define DEVICE_TRANSFORM_TRIALS 16
#define DEVICE_TRANSFORM_WORK 8192

static void start_table(ud_harmonic_problem *problem, ud_precision precision)
{
    const ud_harmonic_curve *curve = &problem->curve;
    *problem->table =
        (ud_fit_head){.caution = ud_scalar_of(precision, 1),
                      .sum_error = ud_scalar_of(precision, problem->sums.window.accuracy),
                      .bands = (u32)curve->band_count};
    ud_fit_band *bands = (ud_fit_band *)(problem->table + 1);
    for (size_t k = 0; k < curve->band_count; k++)
        bands[k] = (ud_fit_band){.weight = ud_scalar_of(precision, curve->bands[k].weight),
                                 .points = (u32)curve->bands[k].count};
}

undula_status ud_harmonic_problem_create(const ud_job *job, const ud_harmonic_model *model,
                                         const undula_periodogram *result,
                                         ud_harmonic_problem *problem)
{
    ud_harmonic_curve *curve = &problem->curve;
    ud_sums_request *sums = &problem->sums;
    UD_TRY(ud_harmonic_curve_create(result->curve, model->is_weighted, curve));
    problem->model = model;
    problem->grid = sums->grid = &result->grid;
    sums->time = curve->time;
    sums->points = curve->points;
    sums->baseline = curve->baseline;
    ud_window_design(job->precision, model->accuracy, &sums->window);

    ud_sums_term *terms = ud_alloc(3 * model->harmonics * curve->band_count, sizeof *terms);
    sums->terms = terms;
    problem->table = ud_alloc(ud_fit_table_bytes(curve->band_count), 1);
    if (!terms || !problem->table) return UNDULA_ENOMEM;
    start_table(problem, job->precision);
    sums->term_count = model->describe(problem, terms);
    return UNDULA_OK;
}

void ud_harmonic_problem_free(ud_harmonic_problem *problem)
{
    ud_harmonic_curve_free(&problem->curve);
    ud_free(problem->sums.terms);
    ud_free(problem->table);
}

/* Whether a transform beats direct sums; if so, `plan` is the CPU's way to do it. */
static bool choose_transform(const ud_job *job, const ud_harmonic_problem *problem,
                             ud_sums_plan *plan)
{
    size_t trials = problem->grid->count, points = problem->curve.points;
    if (job->engine == UD_REFERENCE || !problem->grid->is_even || trials < 2) return false;
    if (job->engine == UD_DEVICE)
        return trials > DEVICE_TRANSFORM_TRIALS + DEVICE_TRANSFORM_WORK / points;
    *plan = ud_sums_plan_for(&problem->sums);
    double per_trial = DIRECT_COST_PER_TRIAL + problem->model->cost_per_point * (double)points;
    return plan->nanoseconds < per_trial * (double)trials;
}

static undula_status prepare(const ud_job *job, const ud_harmonic_model *model,
                             undula_periodogram *result, ud_harmonic_problem *problem,
                             ud_sums_plan *plan)
{
    double curve_bytes = ud_harmonic_curve_bytes(result->curve);
    UD_TRY(ud_job_reserve(job, curve_bytes, 0, "the periodogram", "bin the curve"));
    UD_TRY(ud_harmonic_problem_create(job, model, result, problem));
    problem->by_transform = choose_transform(job, problem, plan);
    double work_bytes = problem->by_transform && job->engine == UD_CPU ? ud_sums_bytes(job, plan) : 0;
    UD_TRY(ud_periodogram_reserve(job, result, curve_bytes + work_bytes));
    problem->power = result->power;
    return UNDULA_OK;
}

static void explain_direct_sums(ud_job *job, const ud_harmonic_problem *problem)
{
    ud_job_explain(job, "direct sums, as %s",
                   job->engine == UD_REFERENCE ? "the reference always uses"
                   : problem->grid->is_even    ? "they cost less than a transform here"
                                               : "the frequencies are not evenly spaced");
}

static ud_trials trials_of(const ud_harmonic_problem *problem,
                           double (*power_at)(const void *, double))
{
    size_t work = problem->curve.points * problem->model->harmonics;
    return (ud_trials){power_at, problem, work, problem->grid, problem->power};
}

static undula_status solve_on_host(ud_job *job, const ud_harmonic_problem *problem,
                                   const ud_sums_plan *plan)
{
    const ud_harmonic_loops *fast = problem->model->loops[job->precision];
    if (problem->by_transform)
        return ud_sums_run(job, &problem->sums, plan, fast->from_sums, problem);
    explain_direct_sums(job, problem);
    ud_trials trials = trials_of(problem, problem->model->reference);
    if (job->engine == UD_REFERENCE) return ud_trials_run(job, &trials);
    ud_trial_blocks blocks = {
        .work = fast->direct,
        .problem = problem,
        .count = problem->grid->count,
        .per_block = ud_round_up(POINTS_PER_BLOCK / trials.points + 1, UD_POINT_PADDING),
        .scratch_bytes = 2 * problem->sums.term_count * UD_POINT_PADDING * sizeof(float)};
    return ud_trial_blocks_run(job, &blocks);
}

static undula_status mend(ud_job *job, const ud_harmonic_problem *problem, size_t *total)
{
    size_t mended;
    ud_trials trials = trials_of(problem, problem->model->loops[UD_DOUBLE]->careful);
    UD_TRY(ud_trials_mend(job, &trials, &mended));
    *total += mended;
    return UNDULA_OK;
}

static undula_status run_on_host(ud_job *job, const ud_harmonic_model *model,
                                 undula_periodogram *result, size_t *mended)
{
    ud_harmonic_problem problem = {0};
    ud_sums_plan plan = {0};
    undula_status status = prepare(job, model, result, &problem, &plan);
    if (!status && result->curve->is_constant) {
        memset(result->power, 0, result->grid.count * sizeof *result->power);
    } else if (!status) {
        status = solve_on_host(job, &problem, &plan);
        if (!status) status = mend(job, &problem, mended);
    }
    ud_harmonic_problem_free(&problem);
    return status;
}

static undula_status solve_on_device(ud_job *job, const ud_harmonic_model *model,
                                     undula_periodogram *const *results, size_t count,
                                     ud_harmonic_problem *problems, size_t *mended)
{
    for (size_t i = 0; i < count; i++) UD_TRY(prepare(job, model, results[i], &problems[i], NULL));
    if (!problems[0].by_transform) explain_direct_sums(job, problems);
    UD_TRY(ud_harmonic_on_device(job, problems, results, count));
    for (size_t i = 0; i < count; i++) {
        if (results[i]->curve->is_constant) {
            memset(results[i]->power, 0, results[i]->grid.count * sizeof(double));
        } else if (problems[i].has_doubts) {
            UD_TRY(ud_harmonic_audit(job, &problems[i]));
            UD_TRY(mend(job, &problems[i], mended));
        }
    }
    return UNDULA_OK;
}

static undula_status run_on_device(ud_job *job, const ud_harmonic_model *model,
                                   undula_periodogram *const *results, size_t count, size_t *mended)
{
    ud_harmonic_problem *problems = ud_alloc_zeroed(count, sizeof *problems);
    if (!problems) return UNDULA_ENOMEM;
    undula_status status = solve_on_device(job, model, results, count, problems, mended);
    for (size_t i = 0; i < count; i++) ud_harmonic_problem_free(&problems[i]);
    ud_free(problems);
    return status;
}

undula_status ud_harmonic_run(ud_job *job, const ud_harmonic_model *model,
                              undula_periodogram *const *results, size_t count)
{
    size_t mended = 0;
    if (job->engine == UD_DEVICE)
        UD_TRY(run_on_device(job, model, results, count, &mended));
    else
        for (size_t i = 0; i < count; i++) UD_TRY(run_on_host(job, model, results[i], &mended));
    if (mended)
        ud_job_explain(job, "%zu nearly singular fit(s) redone on the CPU in double precision",
                       mended);
    return UNDULA_OK;
}
