/* The engine, its size, and its plan. */
#include <math.h>

#include "base/launch.h"
#include "circuit/dense/distributed/slice.h"

/* Of a rank's budget, beside its slice: the weights of its blocks, buffers and plans. */
#define SLICE_MARGIN 1.01
#define MOST_SUGGESTED_RANKS (1 << 24)

int ud_local_qubits(const ud_circuit_task *task, int64_t ranks)
{
    const undula_circuit *circuit = task->wiring->circuit;
    int qubits = (int)circuit->qubits;
    int local = UD_MAX(qubits - ud_lowest_bit((uint64_t)ranks), UD_BLOCK_BITS);
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_MATRIX)
            local = UD_MAX(local, (int)(operation->qubit_count - operation->controls));
    }
    return UD_MIN(local, qubits);
}

static undula_status open_whole(ud_state *state)
{
    return ud_slice_open(state, state->task->ranks);
}

void ud_state_distribute(ud_state *state, const ud_circuit_task *task, int64_t ranks)
{
    static const ud_state_engine engine = {.open = open_whole,
                                           .apply = ud_distributed_apply,
                                           .sweeps = &ud_distributed_sweeps,
                                           .release = ud_slice_close};
    state->engine = &engine;
    state->task = task;
    state->local_qubits = ud_local_qubits(task, ranks);
    state->room = state->plan.tiling = (ud_tiling){.width = UD_MAX(state->qubits, UD_BLOCK_BITS)};
    state->filled = 0;
}

void ud_distributed_explain(const ud_state *state)
{
    const ud_slice *slice = state->slice;
    int count = slice->ranks->count, used = ud_slice_count(slice);
    double bytes = ldexp((double)ud_amplitude_bytes(state), state->local_qubits);
    char idle[64] = "";
    if (used < count) ud_format(idle, sizeof idle, "; %d of them hold it all", used);
    ud_job_explain(state->job, "ranks: %d, each with %d qubits, %s%s", count, state->local_qubits,
                   ud_bytes_label(bytes).text, idle);
    ud_job_explain(state->job, "exchanges: %zu, in which each rank sent %s",
                   slice->traffic.exchanges, ud_bytes_label(slice->traffic.slices * bytes).text);
    ud_queue_explain(&slice->queue);
}

static undula_status rehearse(ud_queue *queue, const ud_circuit_task *task)
{
    const undula_circuit *circuit = task->wiring->circuit;
    const ud_values values = {task->inputs, NULL};
    UD_TRY(ud_slice_open(&queue->state, NULL));
    queue->state.progress.has_begun = circuit->initial;
    for (size_t i = 0; task->bindings && i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (ud_operation_is_unitary(operation) && !ud_angles_read_bits(circuit, operation))
            UD_TRY(ud_queue_operation(queue, operation, &values, UD_AS_WRITTEN));
    }
    queue->state.filled = 0;
    bool ends_at_home = task->question <= UD_ASK_STATEVECTOR;
    return ud_queue_flush(queue, ends_at_home ? UD_FLUSH_MODULI : UD_FLUSH_WHOLE);
}

undula_status ud_distributed_foresee(const ud_circuit_task *task, const ud_job *job, int64_t ranks,
                                     ud_traffic *traffic)
{
    ud_job planning = {.options = job->options,
                       .monitor.parent = &job->monitor,
                       .threads = 1,
                       .engine = UD_REFERENCE,
                       .precision = UD_DOUBLE};
    const ud_carrier_setup setup = {task, &planning, .threads = 1};
    ud_queue queue;
    ud_queue_prepare(&queue, &setup, (int)task->wiring->circuit->qubits);
    ud_state_distribute(&queue.state, task, ranks);
    undula_status status = rehearse(&queue, task);
    if (!status) *traffic = queue.state.slice->traffic;
    ud_queue_close(&queue);
    return status;
}

void ud_suggest_ranks(const ud_circuit_task *task, const ud_job *job)
{
    if (task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_DENSITY_MATRIX) return;
    const char *cause = undula_last_error_cause();
    char refusal[UD_MESSAGE_BYTES];
    ud_format(refusal, sizeof refusal, "%s", undula_last_error());
    double bytes = ldexp(2 * (double)ud_real_bytes(ud_run_precision(job->options, UD_DOUBLE)),
                         (int)task->wiring->circuit->qubits);
    int ranks = 2;
    while (ranks <= MOST_SUGGESTED_RANKS &&
           ud_job_reserve_more(job, 0, SLICE_MARGIN * bytes / ranks, "", ""))
        ranks *= 2;
    int method = task->settings->method;
    bool would_take_them = method == UD_METHOD_AUTO || method == UD_METHOD_DISTRIBUTED;
    if (ranks > MOST_SUGGESTED_RANKS)
        ud_error_set(cause, "%s", refusal);
    else
        ud_error_set(cause,
                     "%s; %d ranks, each with this much memory, would hold it (mpirun -n %d)%s",
                     refusal, ranks, ranks, would_take_them ? "" : " by the method distributed");
    int started = ud_launch_place_of_process().count;
    if (started & (started - 1))
        ud_error_set(cause, "%s; these %d cannot share it, as that is no power of two",
                     undula_last_error(), started);
}
