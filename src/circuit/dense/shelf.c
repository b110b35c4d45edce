#include "circuit/dense/shelf.h"

#include "circuit/dense/mixing.h"

/* A smaller state costs less than the planning of its gates, and suits no tiling. */
#define LEAST_BITS 10
/* Picking takes a few times as long for an amplitude as copying, and has a list of its own. */
#define LEAST_SHELVED_TO_PICK 3
#define MOST_BITS_TO_PICK 18

static bool may_resize(const ud_shelf *shelf, const ud_state *state)
{
    return shelf->qubits > LEAST_BITS && state->job->engine != UD_REFERENCE && !state->slice;
}

static void resize(const ud_shelf *shelf, ud_state *state, int bits)
{
    if (may_resize(shelf, state)) ud_state_resize(state, UD_MAX(bits, LEAST_BITS));
}

static void empty(ud_shelf *shelf)
{
    for (int qubit = 0; qubit < shelf->qubits; qubit++) shelf->bits[qubit] = qubit;
    shelf->active = shelf->qubits;
    shelf->is_used = false;
}

void ud_shelf_open(ud_shelf *shelf, const ud_state *state)
{
    *shelf = (ud_shelf){.qubits = state->qubits};
    empty(shelf);
}

void ud_shelf_clear(ud_shelf *shelf, ud_state *state)
{
    if (!shelf->is_used) return;
    empty(shelf);
    resize(shelf, state, shelf->qubits);
}

void ud_shelf_copy(ud_shelf *shelf, ud_state *state, const ud_shelf *from, const ud_state *source)
{
    *shelf = *from;
    resize(shelf, state, source->qubits);
}

bool ud_shelf_can_shrink(const ud_shelf *shelf, const ud_state *state)
{
    return may_resize(shelf, state) && UD_MAX(shelf->active, LEAST_BITS) < state->qubits;
}

undula_status ud_shelf_flush(const ud_shelf *shelf, ud_queue *queue, ud_flush how)
{
    UD_TRY(ud_queue_flush(queue, how));
    if (shelf->is_used) resize(shelf, &queue->state, shelf->active);
    return UNDULA_OK;
}

undula_status ud_shelf_fetch(ud_shelf *shelf, ud_queue *queue, int qubit)
{
    if (shelf->bits[qubit] != UD_NOWHERE) return UNDULA_OK;
    int bit = shelf->bits[qubit] = shelf->active++;
    resize(shelf, &queue->state, UD_MAX(shelf->active, queue->state.qubits));
    const ud_operator flip = ud_flip_operator(bit, 0);
    return shelf->values >> qubit & 1 ? ud_queue_add(queue, &flip) : UNDULA_OK;
}

static void set_value(ud_shelf *shelf, int qubit, bool value)
{
    shelf->values = (shelf->values & ~ud_bit(qubit)) | (uint64_t)value << qubit;
}

static undula_status multiply(ud_queue *queue, ud_complex factor, bool is_general)
{
    if (factor == 1) return UNDULA_OK;
    return ud_queue_add(queue, &(ud_operator){.is_general = is_general, .matrix = {factor}});
}

undula_status ud_shelf_act(ud_shelf *shelf, ud_queue *queue, const ud_operator *gate)
{
    if (!shelf->is_used) return ud_queue_add(queue, gate);
    int first = gate->targets[0];
    if (gate->target_count == 1 && !gate->controls && shelf->bits[first] == UD_NOWHERE) {
        const ud_complex *column = gate->matrix + (shelf->values >> first & 1);
        if (column[0] == 0 || column[2] == 0) {
            set_value(shelf, first, column[0] == 0);
            return multiply(queue, column[0] + column[2], gate->is_general);
        }
    }
    ud_operator placed = *gate;
    placed.controls = 0;
    for (uint64_t left = gate->controls; left;) {
        int control = ud_pop_bit(&left);
        UD_TRY(ud_shelf_fetch(shelf, queue, control));
        placed.controls |= ud_bit(shelf->bits[control]);
    }
    for (int i = 0; i < gate->target_count; i++) {
        UD_TRY(ud_shelf_fetch(shelf, queue, gate->targets[i]));
        placed.targets[i] = shelf->bits[gate->targets[i]];
    }
    return ud_queue_add(queue, &placed);
}

undula_status ud_shelf_reduce(const ud_shelf *shelf, const ud_state *state, const int *qubits,
                              int count, ud_complex *matrix)
{
    int bits[UD_OPERATOR_MAX_TARGETS], active = 0;
    uint64_t places = 0, fixed = 0;
    for (int k = 0; k < count; k++) {
        if (shelf->bits[qubits[k]] == UD_NOWHERE) {
            fixed |= (shelf->values >> qubits[k] & 1) << k;
        } else {
            bits[active++] = shelf->bits[qubits[k]];
            places |= ud_bit(k);
        }
    }
    if (active == count) return ud_state_reduce(state, bits, count, matrix);
    ud_complex part[1 << 2 * (UD_OPERATOR_MAX_TARGETS - 1)] = {0};
    UD_TRY(active ? ud_state_reduce(state, bits, active, part)
                  : ud_state_marginal(state, NULL, 0, (double *)part));
    for (size_t i = 0; i < ud_bit(2 * count); i++) matrix[i] = 0;
    for (size_t i = 0; i < ud_bit(2 * active); i++)
        matrix[fixed << count | fixed | ud_deposit_bits(i, places << count | places)] = part[i];
    return UNDULA_OK;
}

/* ---- Collapsing ---- */

static int qubit_on(const ud_shelf *shelf, int bit)
{
    int qubit = 0;
    while (shelf->bits[qubit] != bit) qubit++;
    return qubit;
}

static void shelve(ud_shelf *shelf, int qubit, bool value)
{
    shelf->bits[qubit_on(shelf, --shelf->active)] = shelf->bits[qubit];
    shelf->bits[qubit] = UD_NOWHERE;
    set_value(shelf, qubit, value);
    shelf->is_used = true;
}

static uint64_t leaving(const ud_shelf *shelf, const ud_collapse *collapse)
{
    if (shelf->qubits <= LEAST_BITS) return 0;
    return collapse->count >= LEAST_SHELVED_TO_PICK ? ud_low_bits(collapse->count)
                                                    : collapse->finished;
}

undula_status ud_shelf_collapse(ud_shelf *shelf, ud_queue *queue, const ud_collapse *collapse)
{
    for (int k = 0; k < collapse->count; k++)
        UD_TRY(ud_shelf_fetch(shelf, queue, collapse->qubits[k]));
    for (int k = 0; k < collapse->count; k++) {
        int qubit = collapse->qubits[k], bit = shelf->bits[qubit], top = shelf->active - 1;
        int value = (int)(collapse->values >> k & 1);
        bool leaves = leaving(shelf, collapse) >> k & 1;
        double scale = k ? 1 : collapse->scale;
        ud_operator gate = {.target_count = 1, .targets = {bit, top}, .is_general = true};
        if (leaves && bit != top) {
            gate.target_count = 2;
            gate.matrix[value] = gate.matrix[4 + 2 + value] = scale;
        } else {
            gate.matrix[leaves ? value : 3 * value] = scale;
        }
        UD_TRY(ud_queue_add(queue, &gate));
        if (leaves) shelve(shelf, qubit, value);
    }
    return UNDULA_OK;
}

bool ud_shelf_should_pick(const ud_shelf *shelf, const ud_state *state, const ud_collapse *collapse)
{
    for (int k = 0; k < collapse->count; k++)
        if (shelf->bits[collapse->qubits[k]] == UD_NOWHERE) return false;
    return may_resize(shelf, state) && collapse->count >= LEAST_SHELVED_TO_PICK &&
           shelf->active > LEAST_BITS && shelf->active - collapse->count <= MOST_BITS_TO_PICK;
}

typedef struct picked {
    size_t count;
    ud_complex *amplitudes;
} picked;

static void fill_picked(const void *context, uint64_t first, size_t count, ud_complex *to)
{
    const picked *p = context;
    for (size_t i = 0; i < count; i++) to[i] = first + i < p->count ? p->amplitudes[first + i] : 0;
}

static undula_status pick(const ud_shelf *before, const ud_shelf *after, const ud_state *state,
                          picked *p)
{
    uint64_t *indices = ud_alloc(p->count, sizeof *indices);
    if (!indices) return UNDULA_ENOMEM;
    indices[0] = 0;
    for (int qubit = 0; qubit < after->qubits; qubit++)
        if (after->bits[qubit] == UD_NOWHERE && before->bits[qubit] != UD_NOWHERE)
            indices[0] |= (after->values >> qubit & 1) << before->bits[qubit];
    for (int bit = 0; bit < after->active; bit++) {
        uint64_t source = ud_bit(before->bits[qubit_on(after, bit)]);
        for (size_t i = 0; i < ud_bit(bit); i++) indices[ud_bit(bit) + i] = indices[i] | source;
    }
    undula_status status = ud_state_gather(state, indices, p->count, p->amplitudes);
    ud_free(indices);
    return status;
}

undula_status ud_shelf_pick(ud_shelf *shelf, ud_queue *queue, const ud_shelf *from,
                            ud_queue *source, const ud_collapse *collapse)
{
    UD_TRY(ud_shelf_flush(from, source, UD_FLUSH_WHOLE));
    ud_queue_discard(queue);
    ud_shelf after = *from;
    for (int k = 0; k < collapse->count; k++)
        shelve(&after, collapse->qubits[k], collapse->values >> k & 1);
    picked p = {ud_bit(after.active), ud_alloc(ud_bit(after.active), sizeof *p.amplitudes)};
    undula_status status = p.amplitudes ? pick(from, &after, &source->state, &p) : UNDULA_ENOMEM;
    if (!status) {
        *shelf = after;
        resize(shelf, &queue->state, shelf->active);
        status = ud_state_refill(&queue->state, &source->state, fill_picked, &p);
    }
    ud_free(p.amplitudes);
    return status ? status : multiply(queue, collapse->scale, true);
}

/* ---- Answers ---- */

static undula_status swap_bits(ud_shelf *shelf, ud_queue *queue, int first, int second)
{
    int qubits[2] = {qubit_on(shelf, first), qubit_on(shelf, second)};
    shelf->bits[qubits[0]] = second;
    shelf->bits[qubits[1]] = first;
    const ud_operator swap = ud_swap_operator(first, second);
    return ud_queue_add(queue, &swap);
}

undula_status ud_shelf_restore(ud_shelf *shelf, ud_queue *queue)
{
    if (!shelf->is_used) return UNDULA_OK;
    UD_TRY(ud_shelf_flush(shelf, queue, UD_FLUSH_GATES));
    for (int qubit = 0; qubit < shelf->qubits; qubit++) UD_TRY(ud_shelf_fetch(shelf, queue, qubit));
    for (int qubit = 0; qubit < shelf->qubits; qubit++)
        if (shelf->bits[qubit] != qubit) UD_TRY(swap_bits(shelf, queue, qubit, shelf->bits[qubit]));
    shelf->is_used = false;
    return UNDULA_OK;
}

undula_status ud_shelf_hide(ud_shelf *shelf, ud_queue *queue, int *hidden)
{
    if (!shelf->is_used) return UNDULA_OK;
    int count = 0, low = 0;
    for (int qubit = 0; qubit < *hidden; qubit++) count += shelf->bits[qubit] != UD_NOWHERE;
    for (int qubit = 0; qubit < *hidden; qubit++) {
        if (shelf->bits[qubit] < count) continue;
        while (qubit_on(shelf, low) < *hidden) low++;
        UD_TRY(swap_bits(shelf, queue, low, shelf->bits[qubit]));
    }
    *hidden = count;
    return UNDULA_OK;
}

void ud_shelf_translate(const ud_shelf *shelf, int hidden, int hidden_bits, ud_tally *outcomes)
{
    for (size_t i = 0; shelf->is_used && i < outcomes->count; i++) {
        uint64_t index = outcomes->items[i].bits << hidden_bits, outcome = 0;
        for (int qubit = shelf->qubits; qubit-- > hidden;) {
            int bit = shelf->bits[qubit];
            outcome =
                outcome << 1 | ((bit == UD_NOWHERE ? shelf->values >> qubit : index >> bit) & 1);
        }
        outcomes->items[i].bits = outcome;
    }
}
