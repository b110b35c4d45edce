#include "circuit/shots/sharing.h"

#include <float.h>
#include <math.h>

#include "base/failure.h"
#include "circuit/joining.h"
#include "circuit/shots/checkpoint.h"
#include "circuit/simulator.h"

/* What ranks spend on one drawing, and on each byte that goes to rank 0 and back. */
#define SHARING_SECONDS 0.01
#define SECONDS_PER_BYTE 2e-9

static bool has_chance(const ud_circuit_task *task)
{
    return task->wiring->has_channels || task->wiring->is_dynamic;
}

static bool may_come_in_instalments(const ud_circuit_task *task)
{
    if (!task->shots || ud_task_asks_amplitudes(task) || task->question == UD_ASK_DENSITY_MATRIX)
        return false;
    if (task->method == UD_METHOD_DISTRIBUTED) return false;
    if (task->method == UD_METHOD_DENSITY_MATRIX) return task->wiring->is_dynamic;
    return has_chance(task) || task->method == UD_METHOD_STABILIZER ||
           task->method == UD_METHOD_NEAR_CLIFFORD;
}

static undula_status meet(ud_circuit_task *task, ud_job *job, double seconds)
{
    const bool draws = task->question == UD_ASK_COUNTS || ud_options_given(job->options, "shots");
    if (!draws || task->settings->analyze || task->has_met) return UNDULA_OK;
    const undula_status status = ud_task_join(task, job, seconds, false);
    task->has_met = task->ranks->count > 1;
    return ud_ranks_leave(task->ranks, status);
}

undula_status ud_sharing_meet(ud_circuit_task *task, ud_job *job, double seconds)
{
    return meet(task, job, has_chance(task) ? seconds : 0);
}

undula_status ud_sharing_meet_before_parts(ud_circuit_task *task, ud_job *job, double seconds)
{
    return ud_options_given(job->options, "seed") ? UNDULA_OK : meet(task, job, seconds);
}

undula_status ud_sharing_allow(ud_circuit_task *task, ud_job *job, double seconds)
{
    /* Rows that the CPU and a device share are walked in no fixed order. */
    const bool has_helpers = job->helper_count && job->work.sharing == UD_SHARES_ITEMS;
    if (!may_come_in_instalments(task) || has_helpers) return UNDULA_OK;
    ud_checkpoint_rewind(task->checkpoint);
    seconds = fmin(seconds, task->effort->allowed);
    task->instalment_seconds = fmax(seconds / ud_walk_passes(task), DBL_MIN);
    if (task->instalment_seconds < SHARING_SECONDS) seconds = 0;
    return ud_task_join(task, job, task->has_met ? INFINITY : seconds, false);
}

bool ud_sharing_pays(const ud_circuit_task *task, const ud_job *job, double bytes)
{
    const double saved = task->instalment_seconds * (1 - 1.0 / task->ranks->count);
    return saved > SHARING_SECONDS + SECONDS_PER_BYTE * bytes ||
           ud_run_ranks(job->options) == UD_RANKS_ALL;
}

undula_status ud_sharing_agree_on_effort(ud_circuit_task *task, ud_job *job, undula_status status)
{
    ud_first_failure own = {0};
    ud_failure_note(&own, status);
    ud_effort *effort = task->effort;
    uint64_t words[] = {effort->spent, effort->foreseen, effort->peak_bytes};
    status = ud_task_join(task, job, INFINITY, false);
    if (!status) status = ud_ranks_largest(task->ranks, words, UD_COUNT(words));
    UD_TRY(ud_ranks_leave(task->ranks, status));
    effort->spent = words[0];
    effort->foreseen = words[1];
    effort->peak_bytes = words[2];
    return ud_failure_raise(&own);
}
