/* A run of gates, as stages between exchanges. The gates are simplified and fused first, so that
 * what only looks as if it mixed a qubit, as the CX around a phase do, needs none. */
#include "circuit/dense/distributed/itinerary.h"
#include "circuit/dense/distributed/restriction.h"
#include "circuit/dense/plan/fusion.h"
#include "circuit/dense/plan/simplify.h"

/* The gates that act on one qubit of |0...0> before any other does. They leave a product, which
 * each rank can write down wherever the qubits are. */
typedef struct opening {
    uint64_t turned;
    ud_complex matrices[UD_MASK_BITS][4];
    ud_operator_list rest;
} opening;

static undula_status split_opening(const ud_operator_list *gates, opening *o)
{
    uint64_t entangled = 0;
    for (const ud_operator *gate = gates->items; gate < gates->items + gates->count; gate++) {
        uint64_t qubits = ud_operator_targets(gate) | gate->controls;
        if (gate->target_count != 1 || gate->controls || gate->is_general || qubits & entangled) {
            entangled |= qubits;
            UD_TRY(ud_operator_append(&o->rest, gate));
            continue;
        }
        ud_complex *matrix = o->matrices[gate->targets[0]];
        if (!(o->turned & qubits)) matrix[0] = matrix[3] = 1;
        o->turned |= qubits;
        ud_matrix_follow(matrix, gate->matrix, 2);
    }
    return UNDULA_OK;
}

static undula_status write_first_amplitude(ud_state *part, ud_complex value)
{
    double pair[2];
    void *to = part->buffer ? pair : part->amplitudes;
    ud_real_put(to, part->precision, 0, creal(value));
    ud_real_put(to, part->precision, 1, cimag(value));
    if (part->precision == UD_SINGLE)
        ud_rounding_add(&part->progress.rounding, UD_SINGLE_ROUNDING, 0, 0);
    return part->buffer ? ud_buffer_write(part->buffer, 0, pair, ud_amplitude_bytes(part))
                        : UNDULA_OK;
}

static undula_status play_opening(ud_slice *slice, const opening *o, uint64_t outside)
{
    ud_layout *layout = &slice->layout;
    *layout = ud_layout_with_outside(layout->qubits, layout->local, outside);
    if (!slice->ranks) return UNDULA_OK;
    uint64_t ones = ud_slice_ones(slice);
    ud_complex factor = ones & ~o->turned ? 0 : 1;
    for (uint64_t left = o->turned; left;) {
        int qubit = ud_pop_bit(&left);
        const ud_complex *m = o->matrices[qubit];
        const ud_operator gate = {0, 1, {layout->place[qubit]}, .matrix = {m[0], m[1], m[2], m[3]}};
        if (outside >> qubit & 1)
            factor = ud_times(factor, m[2 * (ones >> qubit & 1)]);
        else
            UD_TRY(ud_slice_add(slice, &gate));
    }
    return write_first_amplitude(&slice->queue.state, factor);
}

/* `room` holds twice the pieces. */
static undula_status run_stages(ud_slice *slice, const ud_plan_request *request,
                                const ud_pieces *pieces, const opening *first, ud_waiter *room,
                                ud_span span)
{
    const ud_layout *layout = &slice->layout;
    size_t count = pieces->count;
    for (size_t i = 0; i < count; i++) room[i] = ud_waiter_of(pieces, i);
    ud_waiters waiting = {room, room + count};
    bool wants_home = request->moduli_only;
    if (first) UD_TRY(play_opening(slice, first, ud_choose_outside(waiting, layout, wants_home)));
    for (size_t done = 0;;) {
        uint64_t inside = ud_low_bits(layout->qubits) & ~ud_layout_outside(layout);
        const ud_waiter *taken = room + count, *end = ud_take_ready(&waiting, inside, room + count);
        slice->span = count ? ud_span_part(span, done, done + (size_t)(end - taken), count) : span;
        for (; taken < end; taken++, done++) {
            const ud_piece *piece = &pieces->items[taken->gate];
            if (slice->ranks)
                UD_TRY(ud_slice_add_piece(slice, piece, pieces->entries + piece->first_entry));
        }
        if (done == count) break;
        UD_TRY(ud_state_poll(slice->whole));
        UD_TRY(ud_slice_exchange(slice, ud_choose_outside(waiting, layout, wants_home)));
    }
    if (wants_home) return ud_slice_go_home(slice, UD_FLUSH_MODULI);
    return ud_slice_flush(slice, request->last ? UD_FLUSH_WHOLE : UD_FLUSH_GATES);
}

static undula_status run_gates(ud_state *whole, const ud_plan_request *request, opening *first,
                               ud_span span)
{
    if (first) UD_TRY(split_opening(request->gates, first));
    const ud_operator_list *gates = first ? &first->rest : request->gates;
    ud_pieces *given = &whole->plan.given, *pieces = request->fuse ? &whole->plan.fused : given;
    UD_TRY(request->fuse ? ud_simplify(gates, first ? ~first->turned : 0, given)
                         : ud_transcribe(gates, given));
    if (request->fuse) UD_TRY(ud_fuse(given, pieces));
    ud_waiter *room = ud_alloc(2 * pieces->count + 1, sizeof *room);
    if (!room) return UNDULA_ENOMEM;
    undula_status status = run_stages(whole->slice, request, pieces, first, room, span);
    ud_free(room);
    return status;
}

undula_status ud_distributed_apply(ud_state *whole, const ud_plan_request *request, ud_span span)
{
    opening *first = request->is_first ? ud_alloc_zeroed(1, sizeof *first) : NULL;
    if (request->is_first && !first) return UNDULA_ENOMEM;
    undula_status status = run_gates(whole, request, first, span);
    whole->filled = request->last ? ud_low_bits(whole->plan.tiling.width) : 0;
    if (first) ud_free(first->rest.items);
    ud_free(first);
    return status;
}
