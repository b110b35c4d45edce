#include "circuit/dense/distributed/slice.h"

#include <math.h>
#include <string.h>

/* Large enough to hide a network's latency, and small enough to stay in the last cache. */
#define BUFFER_BYTES ((size_t)4 << 20)

undula_status ud_slice_open(ud_state *whole, ud_ranks *ranks)
{
    ud_slice *slice = whole->slice = ud_alloc_zeroed(1, sizeof *slice);
    if (!slice) return UNDULA_ENOMEM;
    slice->whole = whole;
    slice->ranks = ranks;
    slice->layout = (ud_layout){.qubits = whole->qubits, .local = whole->local_qubits};
    slice->layout =
        ud_layout_with_outside(whole->qubits, whole->local_qubits, ud_layout_home(&slice->layout));
    slice->setup = (ud_carrier_setup){whole->task, whole->job, whole->job->threads,
                                      &whole->task->wiring->schedules};
    ud_queue_prepare(&slice->queue, &slice->setup, whole->local_qubits);
    slice->queue.span = &slice->span;
    ud_state *part = &slice->queue.state;
    part->rule = NULL; /* the whole answers to it */
    if (!ranks) return UNDULA_OK;
    slice->buffers = ud_alloc(2, UD_MIN(BUFFER_BYTES, ud_state_bytes(part)));
    return slice->buffers ? part->engine->open(part) : UNDULA_ENOMEM;
}

void ud_slice_close(ud_state *whole)
{
    if (!whole->slice) return;
    ud_queue_close(&whole->slice->queue);
    ud_free(whole->slice->buffers);
    ud_free(whole->slice);
}

undula_status ud_slice_add(ud_slice *slice, const ud_operator *gate)
{
    return slice->ranks ? ud_queue_add(&slice->queue, gate) : UNDULA_OK;
}

/* An amplitude may meet the worst rank's roundings between each two exchanges. */
static undula_status account(ud_slice *slice)
{
    ud_state *part = &slice->queue.state, *whole = slice->whole;
    double added = fmax(part->error * part->error - slice->errors, 0);
    slice->errors += added;
    uint64_t bits; /* which are ordered as numbers that are not negative are */
    memcpy(&bits, &added, sizeof bits);
    UD_TRY(ud_ranks_largest(slice->ranks, &bits, 1));
    memcpy(&added, &bits, sizeof bits);
    whole->progress.rounding.scatter += added;
    whole->error = ud_rounding_error(&whole->progress.rounding);
    return UNDULA_OK;
}

undula_status ud_slice_flush(ud_slice *slice, ud_flush how)
{
    if (!slice->ranks) return UNDULA_OK;
    UD_TRY(ud_queue_flush(&slice->queue, how));
    return account(slice);
}

static undula_status swap_inside(ud_slice *slice, int place, int other_place)
{
    if (place == other_place) return UNDULA_OK;
    ud_layout_swap(&slice->layout, place, other_place);
    const ud_operator swap = ud_swap_operator(place, other_place);
    return ud_slice_add(slice, &swap);
}

/* A device's failure is kept for the end, since the partner waits for every piece. */
static undula_status make_trade(ud_slice *slice, ud_trade trade, undula_status *own)
{
    const ud_state *part = &slice->queue.state;
    size_t piece = UD_MIN(BUFFER_BYTES, trade.count * ud_amplitude_bytes(part));
    size_t end = (trade.first + trade.count) * ud_amplitude_bytes(part);
    char *in = slice->buffers;
    for (size_t at = trade.first * ud_amplitude_bytes(part); at < end; at += piece) {
        char *out = part->buffer ? in + piece : (char *)part->amplitudes + at;
        if (part->buffer && !*own) *own = ud_buffer_read(part->buffer, at, out, piece);
        UD_TRY(ud_ranks_trade(slice->ranks, (int)trade.partner, out, in, piece));
        if (!part->buffer)
            memcpy(out, in, piece);
        else if (!*own)
            *own = ud_buffer_write(part->buffer, at, in, piece);
    }
    return UNDULA_OK;
}

static undula_status make_trades(ud_slice *slice, uint64_t bits)
{
    UD_TRY(ud_slice_flush(slice, UD_FLUSH_WHOLE));
    UD_TRY(ud_ranks_agree(slice->ranks, UNDULA_OK));
    const ud_state *part = &slice->queue.state;
    double start = ud_job_clock(part->job);
    undula_status own = UNDULA_OK;
    uint64_t rank = (uint64_t)slice->ranks->rank, parts = ud_bit(ud_bit_count(bits));
    for (uint64_t step = 1; step < parts; step++)
        UD_TRY(make_trade(slice, ud_layout_trade(&slice->layout, bits, rank, step), &own));
    ud_state_note(part, "exchange", start, 2 * (1 - 1 / (double)parts), 0);
    return own;
}

/* Those that leave first go to the highest places, within the last pass, so that what each partner
 * gets is one stretch of memory. */
undula_status ud_slice_exchange(ud_slice *slice, uint64_t outside)
{
    ud_layout *layout = &slice->layout;
    uint64_t before = ud_layout_outside(layout), leaving = outside & ~before;
    int count = ud_bit_count(leaving), lowest = layout->local - count;
    if (!count) return UNDULA_OK;
    for (int top = lowest; leaving;) {
        int qubit = ud_pop_bit(&leaving);
        if (layout->place[qubit] >= lowest) continue;
        while (outside >> layout->qubit_at[top] & 1) top++;
        UD_TRY(swap_inside(slice, layout->place[qubit], top));
    }
    uint64_t entering = ud_layout_placed(layout, before & ~outside);
    if (slice->ranks) UD_TRY(make_trades(slice, entering >> layout->local));
    for (int top = lowest; entering; top++) ud_layout_swap(layout, top, ud_pop_bit(&entering));
    slice->traffic.exchanges++;
    slice->traffic.slices += 1 - ldexp(1, -count);
    return UNDULA_OK;
}

undula_status ud_slice_bring(ud_slice *slice, uint64_t qubits)
{
    const ud_layout *layout = &slice->layout;
    uint64_t outside = ud_layout_outside(layout) & ~qubits;
    for (int place = layout->local - 1; ud_bit_count(outside) < layout->qubits - layout->local;
         place--)
        outside |= ud_bit(layout->qubit_at[place]) & ~qubits;
    UD_TRY(ud_slice_exchange(slice, outside));
    return ud_slice_flush(slice, UD_FLUSH_WHOLE);
}

undula_status ud_slice_align(ud_slice *slice, const ud_layout *like)
{
    const ud_layout *layout = &slice->layout;
    for (int place = layout->qubits; place-- > layout->local;) {
        uint64_t wanted = ud_bit(like->qubit_at[place]), found = ud_bit(layout->qubit_at[place]);
        if (wanted == found) continue;
        UD_TRY(ud_slice_bring(slice, wanted));
        UD_TRY(ud_slice_exchange(slice, ud_layout_outside(layout) ^ found ^ wanted));
    }
    for (int place = 0; place < layout->local; place++)
        UD_TRY(swap_inside(slice, place, layout->place[like->qubit_at[place]]));
    return ud_slice_flush(slice, UD_FLUSH_WHOLE);
}

undula_status ud_slice_go_home(ud_slice *slice, ud_flush how)
{
    const ud_layout *layout = &slice->layout;
    UD_TRY(ud_slice_exchange(slice, ud_layout_home(layout)));
    for (int place = 0; place < layout->local; place++)
        UD_TRY(swap_inside(slice, place, layout->place[place]));
    return ud_slice_flush(slice, how);
}

undula_status ud_slice_sum(ud_slice *slice, double *values, size_t count)
{
    if (slice->ranks->rank >= ud_slice_count(slice)) memset(values, 0, count * sizeof *values);
    return ud_ranks_sum(slice->ranks, values, count);
}
