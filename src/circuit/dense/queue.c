#include "circuit/dense/queue.h"

#include <string.h>

#include "circuit/dense/pass/hybrid.h"
#include "circuit/dense/sweep/sweeps.h"

/* Gates are planned this many at a time, so a plan stays small however long the circuit. */
#define MOST_WAITING 16384
#define MOST_WIDE 1024
/* On more, its dense matrix takes a pass longer than a sweep of its own. */
#define MOST_TARGETS_OF_DIFFUSION 2
/* Of a span, what is left for reading the state. */
#define READING_SHARE 0.05

void ud_queue_prepare(ud_queue *queue, const ud_carrier_setup *setup, int qubits)
{
    *queue = (ud_queue){.setup = setup};
    ud_state_prepare(&queue->state, setup->job, qubits, (int)setup->task->settings->tile_qubits,
                     setup->threads);
    ud_state_obey(&queue->state, setup->task->precision);
}

void ud_queue_discard(ud_queue *queue)
{
    for (size_t i = 0; i < queue->matrices.count; i++) ud_free(queue->matrices.items[i]);
    queue->matrices.count = queue->waiting.count = 0;
}

void ud_queue_close(ud_queue *queue)
{
    ud_queue_discard(queue);
    ud_free(queue->waiting.items);
    ud_free(queue->matrices.items);
    ud_state_close(&queue->state);
}

void ud_queue_explain(const ud_queue *queue)
{
    const ud_state *state = &queue->state;
    const ud_circuit_task *task = queue->setup->task;
    size_t operations = task->wiring->circuit->operations.count;
    if (state->job->engine == UD_REFERENCE || (state->steps && !state->passes)) {
        ud_job_explain(state->job, "plan: %zu operations, one at a time", operations);
        return;
    }
    ud_job_explain(state->job,
                   "plan: %zu operations as %zu steps in %zu passes, on tiles of %d qubits%s",
                   operations, state->steps, state->passes, state->plan.tiling.tile_bits,
                   task->wiring->was_kept ? ", kept from the last run" : "");
    ud_job_explain(state->job, "work: %.3g multiply-adds, and %.3g amplitudes read or written",
                   state->plan.multiply_adds, state->plan.amplitudes_moved);
    ud_hybrid_explain(state);
}

/* The share of the span that is left for what follows the last flush. */
static ud_span span_left(const ud_queue *queue)
{
    return queue->span ? *queue->span : (ud_span){0, 0};
}

undula_status ud_queue_flush(ud_queue *queue, ud_flush how)
{
    size_t count = queue->waiting.count;
    bool is_whole = queue->state.filled == ud_low_bits(queue->state.plan.tiling.width);
    if (!count && (how == UD_FLUSH_GATES || is_whole)) return UNDULA_OK;
    ud_span span = span_left(queue);
    span.to = ud_span_at(span, queue->to_come ? (double)count / (double)(count + queue->to_come)
                                              : 1 - READING_SHARE);
    if (queue->span) queue->span->from = span.to;
    const ud_plan_request request = {.gates = &queue->waiting,
                                     .schedules = queue->setup->schedules,
                                     .fuse = queue->setup->task->settings->fusion,
                                     .is_first = !queue->state.progress.has_begun,
                                     .last = how != UD_FLUSH_GATES,
                                     .moduli_only = how == UD_FLUSH_MODULI};
    undula_status status = ud_state_apply(&queue->state, &request, span);
    ud_queue_discard(queue);
    return status;
}

/* Makes room for `count` more, and gives the first. */
static undula_status next_places(ud_queue *queue, size_t count, ud_operator **first)
{
    ud_operator_list *waiting = &queue->waiting;
    if (waiting->count >= MOST_WAITING || queue->matrices.count >= MOST_WIDE)
        UD_TRY(ud_queue_flush(queue, UD_FLUSH_GATES));
    UD_TRY(ud_grow(&waiting->items, &waiting->capacity, waiting->count + count, sizeof **first));
    *first = waiting->items + waiting->count;
    return UNDULA_OK;
}

/* Gives room for the matrix of an operator that is about to wait. */
static undula_status matrix_room(ud_queue *queue, ud_operator *gate, ud_complex **matrix)
{
    *matrix = gate->matrix;
    if (gate->target_count <= 2) return UNDULA_OK;
    gate->wide = *matrix = ud_alloc(ud_bit(2 * gate->target_count), sizeof **matrix);
    undula_status status = *matrix ? UD_LIST_ADD(queue->matrices, matrix, 1) : UNDULA_ENOMEM;
    if (status) ud_free(*matrix);
    return status;
}

/* Under a policy, what the walk puts between a vector's gates keeps the precision that it finds. A
 * density matrix's gates come that way too, and have their own flags. */
static bool follows_double(const ud_queue *queue)
{
    const ud_precision_rule *rule = queue->state.rule;
    if (!rule || !rule->may_mix || queue->setup->task->method == UD_METHOD_DENSITY_MATRIX)
        return false;
    size_t count = queue->waiting.count;
    return count ? queue->waiting.items[count - 1].wants_double
                 : queue->state.precision == UD_DOUBLE;
}

undula_status ud_queue_add(ud_queue *queue, const ud_operator *gate)
{
    ud_operator *place;
    ud_complex *matrix;
    UD_TRY(next_places(queue, 1, &place));
    *place = *gate;
    place->wants_double |= follows_double(queue);
    UD_TRY(matrix_room(queue, place, &matrix));
    if (gate->target_count > 2)
        memcpy(matrix, gate->wide, ud_bit(2 * gate->target_count) * sizeof *matrix);
    queue->waiting.count++;
    return UNDULA_OK;
}

/* ---- Operations ---- */

static int bit_of(uint32_t qubit, ud_placing placing)
{
    return placing.bits ? placing.bits[qubit] : (int)qubit * placing.stride + placing.offset;
}

static uint64_t controls_of(const ud_operation *operation, const uint32_t *qubits,
                            ud_placing placing)
{
    uint64_t controls = 0;
    for (uint32_t i = 0; i < operation->controls; i++)
        controls |= ud_bit(bit_of(qubits[i], placing));
    return controls;
}

static void reflect(ud_complex *matrix, int rows, bool conjugate, bool transpose)
{
    for (int i = 0; conjugate && i < rows * rows; i++) matrix[i] = conj(matrix[i]);
    for (int row = 0; transpose && row < rows; row++) {
        for (int column = 0; column < row; column++) {
            ud_complex below = matrix[row * rows + column];
            matrix[row * rows + column] = matrix[column * rows + row];
            matrix[column * rows + row] = below;
        }
    }
}

int ud_operation_operators(const undula_circuit *circuit, const ud_operation *operation,
                           const double *angles, ud_placing placing,
                           ud_operator parts[UD_GATE_MAX_PARTS])
{
    const uint32_t *qubits = ud_operation_qubits(circuit, operation);
    int bits[UD_GATE_MAX_QUBITS];
    for (uint32_t i = operation->controls; i < operation->qubit_count; i++)
        bits[i - operation->controls] = bit_of(qubits[i], placing);
    int count = ud_gate_operators(&ud_gates[operation->gate.index], angles, bits, parts);
    bool transpose = placing.transpose != operation->is_inverse;
    for (int i = 0; i < count; i++) {
        parts[i].controls |= controls_of(operation, qubits, placing);
        parts[i].wants_double = operation->wants_double;
        reflect(parts[i].matrix, ud_operator_rows(&parts[i]),
                placing.conjugate != operation->is_inverse, transpose);
    }
    for (int i = 0; transpose && i < count / 2; i++) {
        ud_operator earlier = parts[i];
        parts[i] = parts[count - 1 - i];
        parts[count - 1 - i] = earlier;
    }
    return count;
}

static undula_status add_gate(ud_queue *queue, const undula_circuit *circuit,
                              const ud_operation *operation, const ud_values *values,
                              ud_placing placing)
{
    double angles[UD_GATE_MAX_ANGLES];
    ud_operator *parts;
    UD_TRY(ud_operation_angles(circuit, operation, values, angles));
    UD_TRY(next_places(queue, UD_GATE_MAX_PARTS, &parts));
    queue->waiting.count +=
        (size_t)ud_operation_operators(circuit, operation, angles, placing, parts);
    return UNDULA_OK;
}

/* Of the matrix of an operation that is no library gate. */
static void write_matrix(const undula_circuit *circuit, const ud_operation *operation, int rows,
                         ud_complex *matrix)
{
    size_t count = (size_t)rows * (size_t)rows;
    if (operation->kind == UD_OPERATION_MATRIX) {
        memcpy(matrix, circuit->entries.items + operation->entries, count * sizeof *matrix);
        return;
    }
    bool is_diffusion = operation->kind == UD_OPERATION_DIFFUSION;
    for (size_t i = 0; i < count; i++) matrix[i] = is_diffusion ? 2.0 / rows : 0;
    for (int row = 0; row < rows; row++) {
        if (operation->kind == UD_OPERATION_DIAGONAL)
            matrix[row * rows + row] = circuit->entries.items[operation->entries + (size_t)row];
        else
            matrix[row * rows + row] += is_diffusion ? -1 : 1;
    }
    for (size_t i = 0; operation->kind == UD_OPERATION_ORACLE && i < operation->oracle.count; i++)
        matrix[circuit->marks.items[operation->oracle.first + i] * (size_t)(rows + 1)] = -1;
}

static undula_status add_table(ud_queue *queue, const undula_circuit *circuit,
                               const ud_operation *operation, const ud_sweep_site *site)
{
    ud_operator *gate;
    ud_complex *matrix;
    UD_TRY(next_places(queue, 1, &gate));
    *gate = (ud_operator){.controls = site->controls,
                          .target_count = site->target_count,
                          .wants_double = operation->wants_double};
    for (int i = 0; i < site->target_count; i++) gate->targets[i] = site->targets[i];
    UD_TRY(matrix_room(queue, gate, &matrix));
    int rows = ud_operator_rows(gate);
    write_matrix(circuit, operation, rows, matrix);
    reflect(matrix, rows, site->conjugate, site->transpose);
    queue->waiting.count++;
    return UNDULA_OK;
}

undula_status ud_queue_operation(ud_queue *queue, const ud_operation *operation,
                                 const ud_values *values, ud_placing placing)
{
    const undula_circuit *circuit = queue->setup->task->wiring->circuit;
    if (operation->kind == UD_OPERATION_GATE)
        return add_gate(queue, circuit, operation, values, placing);
    queue->state.progress.rounding.bias += ud_operation_slack(operation);

    const uint32_t *qubits = ud_operation_qubits(circuit, operation);
    ud_sweep_site site = {.controls = controls_of(operation, qubits, placing),
                          .conjugate = placing.conjugate,
                          .transpose = placing.transpose,
                          .wants_double = operation->wants_double};
    for (uint32_t i = operation->controls; i < operation->qubit_count; i++)
        site.targets[site.target_count++] = bit_of(qubits[i], placing);
    bool is_diffusion = operation->kind == UD_OPERATION_DIFFUSION;
    if (site.target_count <= (is_diffusion ? MOST_TARGETS_OF_DIFFUSION : UD_OPERATOR_MAX_TARGETS))
        return add_table(queue, circuit, operation, &site);

    UD_TRY(ud_queue_flush(queue, UD_FLUSH_WHOLE));
    ud_state *state = &queue->state;
    UD_TRY(ud_progress(&state->job->monitor, span_left(queue).from));
    switch (operation->kind) {
    case UD_OPERATION_MATRIX:
        return ud_state_multiply(state, &site, circuit->entries.items + operation->entries);
    case UD_OPERATION_DIAGONAL:
        return ud_state_diagonal(state, &site, circuit->entries.items + operation->entries);
    case UD_OPERATION_DIFFUSION: return ud_state_diffuse(state, &site);
    default:
        if (!operation->oracle.count) return UNDULA_OK;
        return ud_state_oracle(state, &site, circuit->marks.items + operation->oracle.first,
                               operation->oracle.count);
    }
}
