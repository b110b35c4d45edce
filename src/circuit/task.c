#include "circuit/task.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "circuit/clifford/script.h"
#include "circuit/observe/terms.h"
#include "circuit/route/router.h"
#include "circuit/shots/checkpoint.h"
#include "circuit/shots/sharing.h"

/* Exporters print as few as ten decimals. */
#define WIDEST_SNAP 1e-9
#define NARROWEST_SNAP (16 * DBL_EPSILON)
/* Of a tolerance, what truncation may use, and what snapping may. The rest is for rounding. */
#define TRUNCATION_SHARE 0.9
#define SNAPPING_SHARE 0.05
/* The most angles that an ordinary gate comes to. */
#define ANGLES_OF_A_GATE 16

static ud_wiring_purpose purpose_of(ud_question question)
{
    if (question <= UD_ASK_PROBABILITIES) return UD_WIRE_OUTCOMES;
    if (question == UD_ASK_EXPECTATION) return UD_WIRE_VALUES;
    return question == UD_ASK_AMPLITUDES ? UD_WIRE_AMPLITUDES : UD_WIRE_EVERY_QUBIT;
}

static void share_tolerance(ud_circuit_task *task)
{
    double tolerance = task->settings->tolerance;
    task->snap = WIDEST_SNAP;
    task->allowed_error = task->allowed_value_error = 0;
    if (isnan(tolerance)) return;
    double of_state = fmin(tolerance / ud_task_sensitivity(task), 1);
    double angles = ANGLES_OF_A_GATE * ((double)task->wiring->circuit->operations.count + 1);
    task->allowed_error = TRUNCATION_SHARE * of_state;
    task->allowed_value_error = TRUNCATION_SHARE * tolerance;
    task->snap = fmin(fmax(2 * SNAPPING_SHARE * of_state / angles, NARROWEST_SNAP), WIDEST_SNAP);
}

double ud_task_sensitivity(const ud_circuit_task *task)
{
    if (task->question != UD_ASK_EXPECTATION) return 1;
    double sensitivity = DBL_MIN;
    for (size_t i = 0; i < task->count; i++)
        sensitivity = fmax(sensitivity, 2 * ud_observable_weight(task->observables[i]));
    return fmin(sensitivity, DBL_MAX);
}

/* The methods know nothing of what was folded. */
static undula_status route_wired(ud_circuit_task *task, ud_job *job)
{
    const ud_wiring *wiring = task->wiring;
    const char *const *given = task->states;
    const char **states = NULL;
    if (task->question == UD_ASK_AMPLITUDES && wiring->ones) {
        UD_TRY(ud_wiring_states(wiring, task->circuit->qubits, given, task->count, &states));
        task->states = states;
    }
    undula_status status = ud_route(task, job);
    if (!status) ud_wiring_explain(wiring, job);
    task->result->error_bound += wiring->rounding * ud_task_sensitivity(task);
    task->states = given;
    ud_free(states);
    return status;
}

undula_status ud_task_answer(ud_circuit_task *task, ud_job *job)
{
    const ud_wiring_request request = {purpose_of(task->question), task->observables, task->count};
    UD_TRY(ud_wiring_take(task->circuit, job, task->settings, &request, &task->wiring));
    ud_terms terms = {0};
    ud_script *script = NULL;
    ud_ranks ranks = UD_ALONE;
    task->ranks = &ranks;
    task->terms = &terms;
    task->script = &script;
    task->monitor = &job->monitor;
    share_tolerance(task);
    undula_status status =
        task->question == UD_ASK_EXPECTATION ? ud_terms_wire(&terms, task) : UNDULA_OK;
    if (!status && task->is_call) status = ud_checkpoint_open(task, job);
    if (!status && task->is_call) status = ud_sharing_meet(task, job, 0);
    if (!status) status = route_wired(task, job);
    if (task->is_call) status = ud_checkpoint_close(task, job, status);
    if (!status && task->wiring->measures_all)
        ud_notice(&job->monitor, "the circuit measures nothing into a register, so every qubit was "
                                 "measured, qubit 0 rightmost");
    ud_script_destroy(script);
    ud_terms_free(&terms);
    ud_wiring_give_back(task->circuit, task->wiring);
    task->wiring = NULL;
    task->ranks = NULL;
    task->terms = NULL;
    task->script = NULL;
    return status;
}
