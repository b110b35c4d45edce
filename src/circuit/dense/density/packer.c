#include "circuit/dense/density/packer.h"

#include <string.h>

#include "circuit/dense/sweep/sweeps.h"

struct ud_held_gate {
    ud_operator gate;
    ud_complex wide[256];
};

void ud_packer_start(ud_packer *packer, int bits, int packed)
{
    packer->bits = bits;
    for (int bit = 0; bit < bits; bit++) packer->places[bit] = bit;
    packer->places[bits - 1] = packed;
    packer->places[packed] = UD_PACKED;
    packer->blocked = ud_bit(packed);
}

void ud_packer_discard(ud_packer *packer)
{
    while (packer->held_count) ud_free(packer->held[--packer->held_count]);
    packer->bits = 0;
    packer->blocked = 0;
}

uint64_t ud_packer_places(const ud_packer *packer, uint64_t bits)
{
    if (!packer->bits) return bits;
    uint64_t places = 0;
    while (bits) places |= ud_bit(packer->places[ud_pop_bit(&bits)]);
    return places;
}

static int bit_at(const ud_packer *packer, int place)
{
    int bit = 0;
    while (packer->places[bit] != place) bit++;
    return bit;
}

static undula_status pass_on(const ud_packer *packer, ud_operator gate)
{
    for (int i = 0; i < gate.target_count; i++) gate.targets[i] = packer->places[gate.targets[i]];
    return ud_queue_add(packer->queue, &gate);
}

/* Whether the gate must wait, in which case so must any later one on its bits. */
static bool blocks(const ud_operator *gate, uint64_t *blocked)
{
    uint64_t targets = ud_operator_targets(gate);
    if (!(targets & *blocked)) return false;
    *blocked |= targets;
    return true;
}

/* Of the places in memory, the one whose bit would hold back the fewest gates. */
static int least_needed(const ud_packer *packer)
{
    int best = UD_PACKED;
    size_t fewest = packer->held_count;
    for (uint64_t left = packer->queue->state.filled & ud_low_bits(packer->bits - 1); left;) {
        int place = ud_pop_bit(&left);
        uint64_t blocked = ud_bit(bit_at(packer, place));
        size_t waiting = 0;
        for (size_t i = 0; i < packer->held_count; i++)
            waiting += blocks(&packer->held[i]->gate, &blocked);
        if (waiting >= fewest) continue;
        fewest = waiting;
        best = place;
    }
    return best;
}

static undula_status trade(ud_packer *packer)
{
    UD_TRY(ud_queue_flush(packer->queue, UD_FLUSH_GATES));
    if (least_needed(packer) == UD_PACKED) UD_TRY(ud_queue_flush(packer->queue, UD_FLUSH_WHOLE));
    int place = least_needed(packer), packed = bit_at(packer, place);
    UD_TRY(ud_state_trade(&packer->queue->state, place));
    packer->places[bit_at(packer, UD_PACKED)] = place;
    packer->places[packed] = UD_PACKED;
    packer->blocked = ud_bit(packed);
    packer->trades++;

    undula_status status = UNDULA_OK;
    size_t kept = 0;
    for (size_t i = 0; i < packer->held_count; i++) {
        ud_held_gate *held = packer->held[i];
        if (status || blocks(&held->gate, &packer->blocked)) {
            packer->held[kept++] = held;
            continue;
        }
        status = pass_on(packer, held->gate);
        ud_free(held);
    }
    packer->held_count = kept;
    return status;
}

undula_status ud_packer_add(ud_packer *packer, const ud_operator *gate)
{
    if (!packer->bits) return ud_queue_add(packer->queue, gate);
    if (!blocks(gate, &packer->blocked)) return pass_on(packer, *gate);
    ud_held_gate *held = ud_alloc(1, sizeof *held);
    if (!held) return UNDULA_ENOMEM;
    held->gate = *gate;
    if (gate->target_count > 2) {
        memcpy(held->wide, gate->wide, ud_bit(2 * gate->target_count) * sizeof *held->wide);
        held->gate.wide = held->wide;
    }
    packer->held[packer->held_count++] = held;
    return packer->held_count == UD_MOST_HELD_GATES ? trade(packer) : UNDULA_OK;
}

undula_status ud_packer_flush(ud_packer *packer, ud_flush how)
{
    while (packer->held_count) UD_TRY(trade(packer));
    return ud_queue_flush(packer->queue, how);
}

undula_status ud_packer_unpack(ud_packer *packer)
{
    if (!packer->bits) return UNDULA_OK;
    UD_TRY(ud_packer_flush(packer, UD_FLUSH_WHOLE));
    UD_TRY(ud_state_trade(&packer->queue->state, packer->bits - 1));
    packer->places[bit_at(packer, UD_PACKED)] = packer->bits - 1;
    for (int bit = 0; bit < packer->bits; bit++) {
        int place = packer->places[bit];
        if (place == bit) continue;
        const ud_operator swap = {.target_count = 2,
                                  .targets = {place, bit},
                                  .matrix = {[0] = 1, [6] = 1, [9] = 1, [15] = 1}};
        UD_TRY(ud_queue_add(packer->queue, &swap));
        packer->places[bit_at(packer, bit)] = place;
        packer->places[bit] = bit;
    }
    ud_packer_discard(packer);
    return UNDULA_OK;
}
