#include "circuit/shots/sharing.h"

#include <float.h>
#include <math.h>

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

undula_status ud_sharing_allow(ud_circuit_task *task, ud_job *job, double seconds)
{
    /* Rows that the CPU and a device share are walked in no fixed order. */
    const bool has_helpers = job->helper_count && job->work.sharing == UD_SHARES_ITEMS;
    if (!may_come_in_instalments(task) || has_helpers) return UNDULA_OK;
    ud_checkpoint_rewind(task->checkpoint);
    seconds = fmin(seconds, task->effort->allowed);
    task->instalment_seconds = fmax(seconds / ud_walk_passes(task), DBL_MIN);
    return ud_task_join(task, job, task->instalment_seconds < SHARING_SECONDS ? 0 : seconds, false);
}

undula_status ud_sharing_agree_on_seed(ud_circuit_task *task, ud_job *job, double seconds)
{
    const bool draws = task->question == UD_ASK_COUNTS || ud_options_given(job->options, "shots");
    if (!draws || !task->is_call || task->settings->analyze ||
        ud_options_given(job->options, "seed"))
        return UNDULA_OK;
    const undula_status status = ud_task_join(task, job, has_chance(task) ? seconds : 0, false);
    return ud_ranks_leave(task->ranks, status);
}

bool ud_sharing_pays(const ud_circuit_task *task, const ud_job *job, double bytes)
{
    const double saved = task->instalment_seconds * (1 - 1.0 / task->ranks->count);
    return saved > SECONDS_PER_BYTE * bytes || ud_run_ranks(job->options) == UD_RANKS_ALL;
}
