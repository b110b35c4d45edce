#include "circuit/route/running.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "circuit/checks.h"
#include "circuit/dense/density/density.h"
#include "circuit/dense/statevector.h"
#include "circuit/joining.h"
#include "circuit/result.h"
#include "circuit/shots/sharing.h"
#include "runtime/choice/model.h"

/* Rounding and snapped angles stay below this share of an answer. */
#define LEAST_TRUNCATION 1e-6
/* A shared trial that ends within this share of its time would have ended in one process too. */
#define SHARED_TRIAL_SHARE 0.5

typedef struct run {
    ud_circuit_task *task;
    ud_run_kind kind;
    const char *reason;
    const ud_estimate *estimate;
    bool was_joined;
} run;

const ud_simulator *ud_simulator_of(ud_circuit_method method)
{
    static const ud_simulator *const simulators[UD_METHOD_COUNT] = {
        [UD_METHOD_STABILIZER] = &ud_stabilizer,
        [UD_METHOD_NEAR_CLIFFORD] = &ud_near_clifford,
        [UD_METHOD_STABILIZER_MPS] = &ud_stabilizer_mps,
        [UD_METHOD_MPS] = &ud_mps,
        [UD_METHOD_PAULI_PROPAGATION] = &ud_pauli_propagation,
        [UD_METHOD_SPARSE] = &ud_sparse};
    return simulators[method];
}

void ud_task_take_shots(ud_circuit_task *task, bool needs_shots)
{
    bool is_one = task->settings->collapse;
    bool draws = is_one || task->question == UD_ASK_COUNTS || needs_shots;
    task->shots = !draws ? 0 : is_one ? 1 : (uint64_t)task->settings->shots;
    task->result->shots = (int64_t)task->shots;
    task->result->seed = draws ? (int64_t)task->seed : 0;
}

void ud_narrow_amplitudes(const ud_circuit_task *task, const ud_job *job)
{
    undula_array *array = &task->result->amplitudes;
    if (array->dtype != UNDULA_COMPLEX128 || ud_run_precision(job->options, UD_DOUBLE) == UD_DOUBLE)
        return;
    for (size_t i = 0, count = 2 * ud_array_count(array); i < count; i++) {
        double wide;
        memcpy(&wide, (char *)array->data + i * sizeof wide, sizeof wide);
        memcpy((char *)array->data + i * sizeof(float), &(float){(float)wide}, sizeof(float));
    }
    array->dtype = UNDULA_COMPLEX64;
    task->result->error_bound += FLT_EPSILON / 2;
}

void ud_explain_samples(const ud_circuit_task *task, ud_job *job)
{
    if (task->shots && !task->ruling)
        ud_job_explain(job, "samples: %lld shots with seed %lld", (long long)task->result->shots,
                       (long long)task->result->seed);
}

void ud_mention_truncation(const ud_circuit_task *task, const ud_job *job)
{
    const ud_circuit_settings *settings = task->settings;
    double error = task->result->error_bound;
    bool has_limits = settings->max_bond || settings->max_terms || settings->max_weight ||
                      settings->min_coefficient > 0;
    if (error > settings->tolerance)
        ud_notice(&job->monitor,
                  "the error may be as much as %.1e, which is over the tolerance of %g; %s", error,
                  settings->tolerance,
                  has_limits ? "loosen the limits on the state" : "rounding allows no better");
    else if (isnan(settings->tolerance) && has_limits &&
             error > LEAST_TRUNCATION * ud_task_sensitivity(task))
        ud_notice(&job->monitor,
                  "the limits that were given cut the state, so the error may be as "
                  "much as %.1e",
                  error);
}

static undula_status run_dense(ud_job *job, void *context)
{
    const ud_circuit_task *task = context;
    ud_result_clear(task->result);
    return ud_answer_by_walk(task->method == UD_METHOD_DENSITY_MATRIX ? &ud_density_carrier
                                                                      : &ud_vector_carrier,
                             task, job);
}

static undula_status run_wide(const run *r, ud_job *job)
{
    const ud_circuit_task *task = r->task;
    const ud_simulator *simulator = ud_simulator_of(task->method);
    if (job->device && !simulator->runs_on_devices)
        return ud_fail(UNDULA_EUNSUPPORTED, "the method %s runs on the CPU alone",
                       ud_method_name(task->method));
    if (job->device && !ud_device_traits_of(job->device)->has_double)
        return ud_fail(UNDULA_EUNSUPPORTED, "the device has no double precision");
    job->precision = UD_DOUBLE;
    if (r->kind == UD_RUN_NOTHING) return UNDULA_OK;
    ud_result_clear(task->result);
    task->result->error_bound = 0;
    double start = ud_job_clock(job);
    UD_TRY(simulator->answer(task, job));
    ud_job_note(job, UD_DOUBLE, (ud_stint){ud_method_name(task->method), .start = start});
    ud_narrow_amplitudes(task, job);
    ud_job_explain(job, "error: at most %.1e", task->result->error_bound);
    return UNDULA_OK;
}

static undula_status join_for_one_state(const run *r, ud_job *job)
{
    undula_status status = ud_task_join(r->task, job, INFINITY, r->estimate->needs_ranks);
    if (status == UNDULA_EINVAL && r->estimate->needs_ranks &&
        r->task->settings->method == UD_METHOD_AUTO)
        ud_error_set("ranks",
                     "the state may not fit this rank's memory, so %s; if another rank has more "
                     "memory, name the method distributed; for a job of its own, give ranks=one",
                     undula_last_error());
    UD_TRY(status);
    if (r->estimate->needs_ranks || r->task->ranks->count > 1) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "has no other rank with this circuit");
}

static undula_status run_method(const run *r, ud_job *job)
{
    ud_circuit_task *task = r->task;
    if (task->method == UD_METHOD_DISTRIBUTED && r->kind != UD_RUN_NOTHING)
        UD_TRY(join_for_one_state(r, job));
    ud_job_explain(job, "method: %s, %s", ud_method_name(task->method), r->reason);
    task->instalment_seconds = 0;
    if (r->kind != UD_RUN_NOTHING && !task->settings->analyze)
        UD_TRY(ud_sharing_allow(task, job, r->estimate->seconds));
    if (r->kind == UD_RUN_SAMPLE) task->instalment_seconds = 0;
    if (r->kind == UD_RUN_TRIAL && task->ranks->count > 1)
        task->effort->allowed *= SHARED_TRIAL_SHARE;
    if (ud_method_is_wide(task->method))
        UD_TRY(run_wide(r, job));
    else if (r->kind != UD_RUN_NOTHING)
        UD_TRY(ud_precision_attempt(task, job, run_dense, task));
    if (r->kind != UD_RUN_NOTHING) ud_explain_samples(task, job);
    return UNDULA_OK;
}

static undula_status attempt(ud_job *job, void *context)
{
    run *r = context;
    ud_ranks *ranks = r->task->ranks;
    size_t explained = job->explanation.length;
    undula_status status = run_method(r, job);
    if (ranks->count == 1) return status;
    r->was_joined = job->is_disturbed = true;
    status = ud_ranks_leave(ranks, status);
    /* A rank whose device has failed is coming back on its CPU. */
    if (job->device || job->helper_count ||
        (status != UNDULA_EUNSUPPORTED && status != UNDULA_EBACKEND))
        return status;
    ud_job_retract(job, explained);
    return ud_ranks_leave(ranks, run_method(r, job));
}

/* Ranks repeat some of each other's work, so only a trial that is not shared may give a method up.
 */
static undula_status attempt_trial(ud_job *job, void *context)
{
    run *r = context;
    if (r->kind == UD_RUN_TRIAL) {
        const ud_effort fresh = *r->task->effort;
        size_t explained = job->explanation.length;
        undula_status status = attempt(job, r);
        if (status != UNDULA_ELIMIT || !r->was_joined) return status;
        ud_job_retract(job, explained);
        *r->task->effort = fresh;
        r->kind = UD_RUN_SAMPLE;
    }
    undula_status status = attempt(job, r);
    return r->was_joined ? ud_sharing_agree_on_effort(r->task, job, status) : status;
}

static ud_workload work_of_wide(ud_circuit_method method, const ud_estimate *estimate)
{
    static const ud_job_kind kinds[UD_METHOD_COUNT] = {
        [UD_METHOD_STABILIZER] = {.name = "a tableau"},
        [UD_METHOD_NEAR_CLIFFORD] = {.name = "a Clifford frame and its vector"},
        [UD_METHOD_STABILIZER_MPS] = {.name = "a Clifford frame and its chain"},
        [UD_METHOD_MPS] = {.name = "a matrix product state"},
        [UD_METHOD_PAULI_PROPAGATION] = {.name = "a table of Pauli strings"},
        [UD_METHOD_SPARSE] = {.name = "a map of amplitudes"}};
    return (ud_workload){&kinds[method], estimate->bytes,
                         .flops = ud_flops_in(estimate->seconds, 2)};
}

undula_status ud_run_method(ud_circuit_task *task, ud_job *job, ud_run_kind kind,
                            const ud_estimate *estimate, const char *reason)
{
    bool is_trial = kind == UD_RUN_TRIAL || kind == UD_RUN_SAMPLE;
    ud_job_wish wish = {.checks = &ud_circuit_checks,
                        .work = estimate->work,
                        .purpose = kind == UD_RUN_NOTHING ? UD_TO_ANALYSE : UD_TO_RUN};
    UD_TRY(ud_precision_wish(task, job, &wish));
    if (ud_method_is_wide(task->method)) {
        wish.single_suffices = false;
        if (!is_trial && !estimate->is_loose) wish.work = work_of_wide(task->method, estimate);
        wish.place = is_trial ? UD_ON_HOST : UD_ON_HOST_UNLESS_NAMED;
    }
    return ud_job_run(job, &wish, is_trial ? attempt_trial : attempt,
                      &(run){task, kind, reason, estimate, false});
}
