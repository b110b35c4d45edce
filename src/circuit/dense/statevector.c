#include "circuit/dense/statevector.h"

#include <float.h>
#include <math.h>

#include "circuit/dense/probabilities.h"
#include "circuit/dense/sampling.h"

/* Operations are planned this many at a time, so a plan stays small however long the circuit. */
#define SEGMENT_OPERATIONS 16384
/* Beyond this, a count of bytes overflows. */
#define MAX_QUBITS 58
/* The most that one gate or step adds to the error, in roundings. */
#define ROUNDINGS_PER_STEP 16

static const ud_span evolving = {0, 0.95}, measuring = {0.95, 1};

static undula_status reserve(const ud_circuit_task *task, const ud_wiring *wiring,
                             const ud_state *state)
{
    const ud_job *job = state->job;
    int qubits = state->qubits;
    char what[80];
    ud_format(what, sizeof what, "a state vector of %d qubits in %s precision", qubits,
              ud_precision_name(state->precision));
    if (qubits > MAX_QUBITS)
        return ud_fail(UNDULA_ELIMIT,
                       "%s needs 2^%d bytes, more than any machine has; use fewer qubits", what,
                       qubits + ud_lowest_bit(ud_amplitude_bytes(state)));

    double bytes = (double)ud_state_bytes(state), host_bytes = job->device ? 0 : bytes;
    const char *remedy = state->precision == UD_DOUBLE && job->engine != UD_REFERENCE
                             ? "each qubit fewer halves that, as does single precision"
                             : "each qubit fewer halves that";
    bool on_host = task->question == UD_ASK_AMPLITUDES;
    UD_TRY(ud_job_reserve(job, on_host ? bytes : host_bytes, bytes, what, remedy));
    if (on_host) return UNDULA_OK;

    double wanted = task->question == UD_ASK_COUNTS ? (double)task->result->shots
                                                    : 2 * (double)task->settings->max_outcomes;
    double outcomes = fmin(wanted, ldexp(1, qubits - wiring->hidden));
    double weights = (double)ud_state_blocks(state) * (sizeof(double) + 2 * sizeof(ud_outcome));
    return ud_job_reserve(job, host_bytes + weights + outcomes * 2 * sizeof(ud_outcome), bytes,
                          "the state vector with its outcomes",
                          "use fewer qubits, or ask for fewer shots or outcomes");
}

static undula_status evolve(const ud_circuit_task *task, ud_wiring *wiring, ud_state *state)
{
    ud_operator_list gates = {0};
    size_t count = task->circuit->operation_count, begin = 0;
    undula_status status;
    do {
        size_t end = UD_MIN(begin + SEGMENT_OPERATIONS, count);
        const ud_plan_request request = {.gates = &gates,
                                         .fuse = task->settings->fusion,
                                         .last = end == count,
                                         .moduli_only =
                                             end == count && task->question != UD_ASK_AMPLITUDES};
        status = ud_wiring_translate(wiring, task->circuit, begin, end, &gates);
        if (!status)
            status =
                state->engine->apply(state, &request, ud_span_part(evolving, begin, end, count));
        begin = end;
    } while (!status && begin < count);
    ud_free(gates.items);
    return status;
}

static undula_status answer(const ud_circuit_task *task, const ud_wiring *wiring, ud_state *state)
{
    undula_circuit_result *result = task->result;
    if (task->question == UD_ASK_AMPLITUDES) return ud_state_take(state, &result->amplitudes);
    ud_tally tally = {0};
    undula_status status =
        task->question == UD_ASK_COUNTS
            ? ud_sample(state, wiring->hidden, (uint64_t)result->shots, (uint64_t)result->seed,
                        measuring, &tally)
            : ud_list_probabilities(state, wiring->hidden, (size_t)task->settings->max_outcomes,
                                    measuring, &tally);
    if (!status) status = ud_result_set_outcomes(task, state->job, wiring, &tally);
    ud_free(tally.items);
    return status;
}

/* Matrices are built and merged in double, and applied in the job's precision. Errors add at
 * worst; as a rule they add in quadrature, and stay far below this. */
static double error_bound(const ud_circuit_task *task, const ud_state *state)
{
    double applied = state->job->precision == UD_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    return ROUNDINGS_PER_STEP * 0.5 *
           (DBL_EPSILON * (double)task->circuit->operation_count +
            applied * (double)(state->steps + state->passes));
}

static void explain(const ud_circuit_task *task, const ud_state *state)
{
    ud_job *job = state->job;
    const undula_circuit *circuit = task->circuit;
    ud_job_explain(job, "method: statevector, %s",
                   task->settings->method == UD_METHOD_AUTO ? "which is exact and fits in memory"
                                                            : "as asked");
    ud_job_explain(job, "state: %d of %u qubits (%u idle), %s", state->qubits, circuit->qubits,
                   circuit->qubits - (uint32_t)state->qubits,
                   ud_bytes_label((double)ud_state_bytes(state)).text);
    if (job->engine == UD_REFERENCE)
        ud_job_explain(job, "plan: %zu operations, one at a time", circuit->operation_count);
    else
        ud_job_explain(
            job, "plan: %zu operations as %zu steps in %zu passes, on tiles of %d qubits",
            circuit->operation_count, state->steps, state->passes, state->plan.tiling.tile_bits);
    ud_job_explain(job, "error: rounding alone, at most %.1e", task->result->error_bound);
    if (task->question == UD_ASK_COUNTS)
        ud_job_explain(job, "samples: %lld shots with seed %lld", (long long)task->result->shots,
                       (long long)task->result->seed);
}

static undula_status run(const ud_circuit_task *task, ud_wiring *wiring, ud_state *state)
{
    UD_TRY(reserve(task, wiring, state));
    UD_TRY(state->engine->open(state));
    UD_TRY(evolve(task, wiring, state));
    UD_TRY(answer(task, wiring, state));
    task->result->method = "statevector";
    task->result->error_bound = error_bound(task, state);
    explain(task, state);
    if (wiring->measures_all && task->question != UD_ASK_AMPLITUDES)
        ud_notice(&state->job->monitor,
                  "the circuit measures nothing, so every qubit was measured, qubit 0 rightmost");
    return UNDULA_OK;
}

undula_status ud_statevector_attempt(ud_job *job, void *context)
{
    const ud_circuit_task *task = context;
    ud_wiring wiring;
    undula_status status = task->question == UD_ASK_AMPLITUDES
                               ? ud_wiring_for_amplitudes(task->circuit, &wiring)
                               : ud_wiring_for_outcomes(task->circuit, &wiring);
    if (!status) {
        ud_state state;
        ud_state_prepare(&state, job, wiring.qubits, (int)task->settings->tile_qubits);
        status = run(task, &wiring, &state);
        ud_state_close(&state);
    }
    ud_wiring_free(&wiring);
    return status;
}
