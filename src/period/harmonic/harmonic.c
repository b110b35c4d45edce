/* Setting up harmonic fits, choosing their loops, and redoing doubtful trials. */
#include "period/harmonic/harmonic.h"

#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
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

static void release(ud_harmonic_problem *problem)
{
    ud_harmonic_curve_free(&problem->curve);
    ud_free(problem->sums.terms);
    ud_free(problem->table);
    *problem = (ud_harmonic_problem){.model = problem->model, .result = problem->result};
}

/* Starts afresh from the model and the result. Release the problem after a failure too. */
static undula_status set_up(ud_job *job, ud_harmonic_problem *problem)
{
    const ud_harmonic_model *model = problem->model;
    ud_harmonic_curve *curve = &problem->curve;
    ud_sums_request *sums = &problem->sums;
    release(problem);
    UD_TRY(ud_harmonic_curve_create(problem->result->curve, model->is_weighted, curve));
    problem->grid = sums->grid = &problem->result->grid;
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
    return model->keep ? model->keep(problem) : UNDULA_OK;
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

static undula_status plan_and_reserve(const ud_job *job, ud_harmonic_problem *problem,
                                      ud_sums_plan *plan)
{
    problem->by_transform = choose_transform(job, problem, plan);
    double bytes = ud_harmonic_curve_bytes(problem->result->curve);
    if (problem->by_transform && job->engine == UD_CPU) bytes += ud_sums_bytes(job, plan);
    UD_TRY(ud_periodogram_reserve(job, problem->result, bytes));
    problem->power = problem->result->power;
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

/* Replaces what the fast loops could not give. */
static undula_status settle(ud_job *job, ud_harmonic_problem *problem)
{
    if (problem->result->curve->is_constant) {
        memset(problem->power, 0, problem->grid->count * sizeof *problem->power);
        return UNDULA_OK;
    }
    if (job->engine == UD_DEVICE && !problem->has_doubts) return UNDULA_OK;
    if (job->engine == UD_DEVICE) UD_TRY(ud_harmonic_audit(job, problem));
    ud_trials trials = trials_of(problem, problem->model->loops[UD_DOUBLE]->careful);
    return ud_trials_mend(job, &trials, &problem->mended);
}

typedef struct problem_set {
    ud_job *job;
    ud_harmonic_problem *problems;
    size_t count;
    undula_status (*step)(ud_job *job, ud_harmonic_problem *problem);
} problem_set;

static void take_step(void *context, size_t index, int worker)
{
    (void)worker;
    const problem_set *set = context;
    set->problems[index].status = set->step(set->job, &set->problems[index]);
}

/* The host's share of many curves would otherwise keep a device waiting. Messages are per thread,
 * so a step that fails on another is taken again on this one. */
static undula_status for_each(problem_set set,
                              undula_status (*step)(ud_job *job, ud_harmonic_problem *problem))
{
    set.step = step;
    bool in_parallel = set.count > 1 && set.count >= (size_t)set.job->threads;
    if (in_parallel) ud_parallel_for(set.job->threads, set.count, take_step, &set);
    for (size_t i = 0; i < set.count; i++)
        if (!in_parallel || set.problems[i].status) UD_TRY(step(set.job, &set.problems[i]));
    return UNDULA_OK;
}

static undula_status solve(problem_set set)
{
    ud_job *job = set.job;
    double bytes = 0;
    for (size_t i = 0; i < set.count; i++)
        bytes += ud_harmonic_curve_bytes(set.problems[i].result->curve);
    UD_TRY(ud_job_reserve(job, bytes, 0, "the periodogram", "bin the curve"));
    UD_TRY(for_each(set, set_up));
    for (ud_harmonic_problem *problem = set.problems; problem < set.problems + set.count;
         problem++) {
        ud_sums_plan plan = {0};
        UD_TRY(plan_and_reserve(job, problem, &plan));
        if (!problem->by_transform && problem == set.problems) explain_direct_sums(job, problem);
        if (job->engine != UD_DEVICE && !problem->result->curve->is_constant)
            UD_TRY(solve_on_host(job, problem, &plan));
    }
    if (job->engine == UD_DEVICE) UD_TRY(ud_harmonic_on_device(job, set.problems, set.count));
    ud_progress_range outer = ud_progress_between(&job->monitor, 1, 1); /* or it would restart */
    undula_status status = for_each(set, settle);
    ud_progress_restore(&job->monitor, outer);
    return status;
}

undula_status ud_harmonic_run(ud_job *job, const ud_harmonic_model *model,
                              undula_periodogram *const *results, size_t count)
{
    ud_harmonic_problem *problems = ud_alloc(count, sizeof *problems);
    if (!problems) return UNDULA_ENOMEM;
    for (size_t i = 0; i < count; i++)
        problems[i] = (ud_harmonic_problem){.model = model, .result = results[i]};
    undula_status status = solve((problem_set){.job = job, .problems = problems, .count = count});
    size_t mended = 0;
    for (size_t i = 0; i < count; i++) {
        mended += problems[i].mended;
        release(&problems[i]);
    }
    ud_free(problems);
    if (!status && mended)
        ud_job_explain(job, "%zu nearly singular fit(s) redone on the CPU in double precision",
                       mended);
    return status;
}
