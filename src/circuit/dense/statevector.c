#include "circuit/dense/statevector.h"

#include <math.h>
#include <string.h>

#include "circuit/dense/distributed/distributed.h"
#include "circuit/dense/mixing.h"
#include "circuit/dense/paulis/paulis.h"
#include "circuit/dense/probabilities.h"
#include "circuit/dense/sampling.h"
#include "circuit/dense/shelf.h"

/* From this many, running them on a state that has shrunk pays for a pass to shrink it. */
#define OPERATIONS_WORTH_A_PASS 24
/* Up to this many, planning a gate takes longer than the reference takes to apply it. */
#define MOST_UNPLANNED_QUBITS 5

typedef struct vector {
    ud_carrier carrier;
    ud_queue queue;
    ud_shelf shelf;
    ud_state_engine unplanned; /* the state's, if it is tiny */
} vector;

ud_queue *ud_vector_queue(ud_carrier *carrier)
{
    return &((vector *)carrier)->queue;
}

static const ud_queue *queue_of(const ud_carrier *carrier)
{
    return &((const vector *)carrier)->queue;
}

static ud_shelf *shelf_of(ud_carrier *carrier)
{
    return &((vector *)carrier)->shelf;
}

static undula_status flush(ud_carrier *carrier, ud_flush how)
{
    return ud_shelf_flush(shelf_of(carrier), ud_vector_queue(carrier), how);
}

/* The state is then whole in memory, with every qubit on its own bit. */
static undula_status complete(ud_carrier *carrier)
{
    UD_TRY(ud_shelf_restore(shelf_of(carrier), ud_vector_queue(carrier)));
    return flush(carrier, UD_FLUSH_WHOLE);
}

/* ---- Memory ---- */

/* On the host, beside the state. */
static double answer_bytes(const ud_circuit_task *task, const ud_state *state)
{
    if (task->question == UD_ASK_DENSITY_MATRIX)
        return ldexp(sizeof(ud_complex), 2 * state->qubits);
    if (task->question > UD_ASK_PROBABILITIES) return 0;
    double wanted = task->question == UD_ASK_COUNTS ? (double)task->shots
                                                    : 2 * (double)task->settings->max_outcomes;
    int measured = (int)task->wiring->circuit->qubits - task->wiring->hidden; /* on all ranks */
    double outcomes = fmin(wanted, ldexp(1, measured));
    double blocks = (double)ud_state_blocks(state);
    double drawn = task->question == UD_ASK_COUNTS ? fmin(wanted, blocks) : blocks;
    double weights = blocks * sizeof(double) + drawn * 2 * sizeof(ud_outcome);
    return weights + outcomes * 2 * sizeof(ud_outcome);
}

/* `state` is the whole, or a rank's slice of it. */
static undula_status reserve_state(const ud_circuit_task *task, const ud_state *state,
                                   const char *what, double *bytes)
{
    const ud_job *job = state->job;
    double least = (double)ud_state_bytes(state);
    *bytes = (double)ud_state_most_bytes(state);
    const char *remedy = state->precision == UD_DOUBLE && job->engine != UD_REFERENCE
                             ? "each qubit fewer halves that, as does single precision"
                             : "each qubit fewer halves that";
    double host_bytes = job->device && task->question != UD_ASK_STATEVECTOR ? 0 : least;
    undula_status status = ud_job_reserve(job, host_bytes, least, what, remedy);
    if (status == UNDULA_ELIMIT) ud_suggest_ranks(task, job);
    UD_TRY(status);
    int qubits = (int)task->wiring->circuit->qubits;
    if (task->question == UD_ASK_STATEVECTOR && state->qubits < qubits)
        return ud_job_reserve(job, least + ldexp(least, qubits - state->qubits), least,
                              "the whole state vector, which every rank is given,",
                              "ask for some amplitudes, counts or expectation values");
    if (task->question == UD_ASK_DENSITY_MATRIX)
        return ud_job_reserve(job, host_bytes + answer_bytes(task, state), least,
                              "the density matrix", "each qubit fewer quarters that");
    return ud_job_reserve(job, host_bytes + answer_bytes(task, state), least,
                          "the state vector with its outcomes",
                          "use fewer qubits, or ask for fewer shots or outcomes");
}

static undula_status reserve(const ud_carrier_setup *setup, double *bytes)
{
    const ud_circuit_task *task = setup->task;
    int qubits = (int)task->wiring->circuit->qubits;
    int held =
        task->method == UD_METHOD_DISTRIBUTED ? ud_local_qubits(task, task->ranks->count) : qubits;
    ud_queue queue;
    ud_queue_prepare(&queue, setup, held);
    const ud_state *state = &queue.state;
    char what[120], part[48] = "";
    if (held < qubits) ud_format(part, sizeof part, "on each of %d ranks, ", task->ranks->count);
    ud_format(what, sizeof what, "%sa state vector of %d qubits in %s precision", part, qubits,
              ud_precision_name(state->precision));
    if (qubits > UD_MOST_DENSE_QUBITS)
        return ud_fail(UNDULA_ELIMIT,
                       "%s needs 2^%d bytes, more than any machine has; use fewer qubits", what,
                       held + ud_lowest_bit(ud_amplitude_bytes(state)));
    return reserve_state(task, state, what, bytes);
}

/* ---- Starting and copying ---- */

static void fill_initial(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    for (size_t i = 0; i < count; i++) to[i] = ud_wiring_initial(context, first + i);
}

static undula_status load_initial(ud_queue *queue)
{
    const ud_wiring *wiring = queue->setup->task->wiring;
    return wiring->circuit->initial ? ud_state_load(&queue->state, fill_initial, wiring)
                                    : UNDULA_OK;
}

static undula_status apply_unplanned(ud_state *state, const ud_plan_request *request, ud_span span)
{
    size_t written = (state->filled + 1) * ud_amplitude_bytes(state);
    memset((char *)state->amplitudes + written, 0, ud_state_bytes(state) - written);
    state->filled = ud_low_bits(state->plan.tiling.width);
    return ud_reference_state.apply(state, request, span);
}

/* That only matters where there are branches, each with plans of its own. */
static void skip_planning_if_tiny(vector *v)
{
    ud_state *state = &v->queue.state;
    const ud_wiring *wiring = v->queue.setup->task->wiring;
    if (state->qubits > MOST_UNPLANNED_QUBITS || !(wiring->is_dynamic || wiring->has_channels) ||
        state->job->engine != UD_CPU || state->precision != UD_DOUBLE ||
        (state->rule && state->rule->may_mix))
        return;
    v->unplanned = *state->engine;
    v->unplanned.apply = apply_unplanned;
    state->engine = &v->unplanned;
}

static void close_vector(ud_carrier *carrier)
{
    if (carrier) ud_queue_close(ud_vector_queue(carrier));
    ud_free(carrier);
}

static undula_status open_vector(const ud_carrier_setup *setup, ud_carrier **out)
{
    *out = NULL;
    vector *v = ud_alloc(1, sizeof *v);
    if (!v) return UNDULA_ENOMEM;
    v->carrier = (ud_carrier){&ud_vector_carrier, {0, 1}};
    ud_queue_prepare(&v->queue, setup, (int)setup->task->wiring->circuit->qubits);
    v->queue.span = &v->carrier.span;
    if (setup->task->method == UD_METHOD_DISTRIBUTED)
        ud_state_distribute(&v->queue.state, setup->task, setup->task->ranks->count);
    else
        skip_planning_if_tiny(v);
    ud_shelf_open(&v->shelf, &v->queue.state);
    undula_status status = v->queue.state.engine->open(&v->queue.state);
    if (!status) status = load_initial(&v->queue);
    if (status)
        close_vector(&v->carrier);
    else
        *out = &v->carrier;
    return status;
}

static undula_status restart(ud_carrier *carrier)
{
    ud_queue *queue = ud_vector_queue(carrier);
    ud_queue_discard(queue);
    ud_shelf_clear(shelf_of(carrier), &queue->state);
    UD_TRY(ud_state_restart(&queue->state));
    return load_initial(queue);
}

static undula_status copy(ud_carrier *to, ud_carrier *from)
{
    UD_TRY(flush(from, UD_FLUSH_GATES));
    ud_queue_discard(ud_vector_queue(to));
    ud_shelf_copy(shelf_of(to), &ud_vector_queue(to)->state, shelf_of(from),
                  &queue_of(from)->state);
    return ud_state_copy(&ud_vector_queue(to)->state, &queue_of(from)->state);
}

/* ---- Evolving ---- */

static undula_status evolve(ud_carrier *carrier, size_t begin, size_t end, const ud_values *values)
{
    ud_queue *queue = ud_vector_queue(carrier);
    ud_shelf *shelf = shelf_of(carrier);
    if (end - begin >= OPERATIONS_WORTH_A_PASS && ud_shelf_can_shrink(shelf, &queue->state))
        UD_TRY(flush(carrier, UD_FLUSH_GATES));
    const undula_circuit *circuit = queue->setup->task->wiring->circuit;
    for (size_t i = begin; i < end; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        for (uint32_t k = 0; shelf->is_used && k < operation->qubit_count; k++)
            UD_TRY(ud_shelf_fetch(shelf, queue, (int)ud_operation_qubits(circuit, operation)[k]));
        queue->to_come = end - i;
        UD_TRY(ud_queue_operation(queue, operation, values, (ud_placing){.bits = shelf->bits}));
    }
    queue->to_come = 0;
    return UNDULA_OK;
}

static undula_status act(ud_carrier *carrier, const ud_operator *gate)
{
    return ud_shelf_act(shelf_of(carrier), ud_vector_queue(carrier), gate);
}

static undula_status collapse(ud_carrier *to, ud_carrier *from, const ud_collapse *found)
{
    if (ud_shelf_should_pick(shelf_of(from), &queue_of(from)->state, found))
        return ud_shelf_pick(shelf_of(to), ud_vector_queue(to), shelf_of(from),
                             ud_vector_queue(from), found);
    if (to != from) UD_TRY(copy(to, from));
    return ud_shelf_collapse(shelf_of(to), ud_vector_queue(to), found);
}

/* A collapse of these qubits follows, which would fetch them in the same order. */
static undula_status marginal(ud_carrier *carrier, const int *qubits, int count, double *chances)
{
    int bits[UD_MAX_OBSERVED];
    for (int i = 0; i < count; i++) {
        UD_TRY(ud_shelf_fetch(shelf_of(carrier), ud_vector_queue(carrier), qubits[i]));
        bits[i] = shelf_of(carrier)->bits[qubits[i]];
    }
    UD_TRY(flush(carrier, UD_FLUSH_WHOLE));
    return ud_state_marginal(&queue_of(carrier)->state, bits, count, chances);
}

static undula_status reduce(ud_carrier *carrier, const int *qubits, int count, ud_complex *matrix)
{
    UD_TRY(flush(carrier, UD_FLUSH_WHOLE));
    return ud_shelf_reduce(shelf_of(carrier), &queue_of(carrier)->state, qubits, count, matrix);
}

static undula_status merge(ud_carrier *to, ud_carrier *from, double share, double *distance)
{
    (void)share;
    UD_TRY(complete(to));
    UD_TRY(complete(from));
    return ud_state_distance(&queue_of(to)->state, &queue_of(from)->state, distance);
}

/* ---- Answers ---- */

/* Draws `amount` shots with a seed, or without one lists that many outcomes. */
static undula_status read_outcomes(ud_carrier *carrier, uint64_t amount, const uint64_t *seed,
                                   ud_tally *outcomes)
{
    ud_queue *queue = ud_vector_queue(carrier);
    int hidden = queue->setup->task->wiring->hidden, bits = hidden;
    UD_TRY(ud_shelf_hide(shelf_of(carrier), queue, &bits));
    UD_TRY(flush(carrier, UD_FLUSH_MODULI));
    const ud_state *state = &queue->state;
    if (seed)
        UD_TRY((state->slice ? ud_distributed_sample : ud_sample)(state, bits, amount, *seed,
                                                                  carrier->span, outcomes));
    else
        UD_TRY((state->slice ? ud_distributed_list : ud_list_probabilities)(
            state, bits, amount, carrier->span, outcomes));
    ud_shelf_translate(shelf_of(carrier), hidden, bits, outcomes);
    return UNDULA_OK;
}

static undula_status sample(ud_carrier *carrier, uint64_t shots, uint64_t seed, ud_tally *counts)
{
    return read_outcomes(carrier, shots, &seed, counts);
}

static undula_status list(ud_carrier *carrier, size_t most, ud_tally *probabilities)
{
    return read_outcomes(carrier, most, NULL, probabilities);
}

static undula_status expect(ud_carrier *carrier, const ud_pauli_sums *sums, double *values)
{
    UD_TRY(complete(carrier));
    const ud_state *state = &queue_of(carrier)->state;
    return (state->slice ? ud_distributed_expect : ud_vector_expect)(state, sums, values);
}

static void put_entry(undula_array *array, ud_precision precision, size_t at, ud_complex value)
{
    ud_real_put(array->data, precision, 2 * at, creal(value));
    ud_real_put(array->data, precision, 2 * at + 1, cimag(value));
}

/* Returns false if the basis state has a 1 on a qubit that stays 0. */
static bool index_of(const ud_circuit_task *task, const char *bits, uint64_t *index)
{
    *index = 0;
    for (uint32_t qubit = task->circuit->qubits; qubit-- > 0;) {
        if (*bits++ == '0') continue;
        if (task->wiring->end[qubit] == UD_NOWHERE) return false;
        *index |= ud_bit(task->wiring->end[qubit]);
    }
    return true;
}

static undula_status write_amplitudes(const ud_queue *queue, size_t count, uint64_t *indices,
                                      ud_complex *found)
{
    const ud_circuit_task *task = queue->setup->task;
    ud_precision precision = queue->setup->job->precision;
    undula_array *array = &task->result->amplitudes;
    for (size_t i = 0; i < count; i++) index_of(task, task->states[i], &indices[i]);
    if (count) UD_TRY(ud_state_gather(&queue->state, indices, count, found));
    *array = (undula_array){.data = ud_alloc(count + 1, 2 * ud_real_bytes(precision)),
                            .dtype = ud_complex_dtype(precision),
                            .rank = 1,
                            .shape = {(int64_t)count}};
    if (!array->data) return UNDULA_ENOMEM;
    for (size_t i = 0; i < count; i++)
        put_entry(array, precision, i, index_of(task, task->states[i], &indices[i]) ? found[i] : 0);
    return UNDULA_OK;
}

static undula_status add_density(ud_carrier *carrier, double trace, ud_complex *matrix)
{
    UD_TRY(complete(carrier));
    return ud_state_add_density(&queue_of(carrier)->state, trace, matrix);
}

static undula_status hand_over(ud_carrier *carrier)
{
    ud_queue *queue = ud_vector_queue(carrier);
    const ud_circuit_task *task = queue->setup->task;
    UD_TRY(complete(carrier));
    if (task->question == UD_ASK_STATEVECTOR)
        return (queue->state.slice ? ud_distributed_take
                                   : ud_state_take)(&queue->state, &task->result->amplitudes);

    size_t count = task->count;
    uint64_t *indices = ud_alloc(count + 1, sizeof *indices);
    ud_complex *found = ud_alloc(count + 1, sizeof *found);
    undula_status status = indices && found ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = write_amplitudes(queue, count, indices, found);
    ud_free(indices);
    ud_free(found);
    return status;
}

static double error(const ud_carrier *carrier)
{
    return queue_of(carrier)->state.error;
}

static void explain(const ud_carrier *carrier)
{
    const vector *v = (const vector *)carrier;
    uint32_t qubits = v->queue.setup->task->circuit->qubits;
    double bytes = ldexp((double)ud_amplitude_bytes(&v->queue.state), v->queue.state.room.width);
    ud_job_explain(v->queue.state.job, "state: %d of %u qubits (%u idle), %s", v->shelf.qubits,
                   qubits, qubits - (uint32_t)v->shelf.qubits, ud_bytes_label(bytes).text);
    if (v->queue.state.slice)
        ud_distributed_explain(&v->queue.state);
    else
        ud_queue_explain(&v->queue);
}

const ud_carrier_kind ud_vector_carrier = {.reserve = reserve,
                                           .open = open_vector,
                                           .close = close_vector,
                                           .restart = restart,
                                           .copy = copy,
                                           .evolve = evolve,
                                           .act = act,
                                           .collapse = collapse,
                                           .marginal = marginal,
                                           .reduce = reduce,
                                           .merge = merge,
                                           .sample = sample,
                                           .list = list,
                                           .expect = expect,
                                           .add_density = add_density,
                                           .hand_over = hand_over,
                                           .error = error,
                                           .explain = explain};
