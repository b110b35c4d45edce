#include "circuit/dense/distributed/itinerary.h"

/* Fusion makes matrices that are diagonal in one of their qubits, as a run of controlled gates is.
 */
static uint64_t mixed_by(const ud_piece *piece, const ud_complex *matrix)
{
    if (!ud_piece_mixes(piece)) return 0;
    int rows = ud_piece_rows(piece);
    double noise = ud_matrix_noise(matrix, rows);
    uint64_t differing = 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            if (ud_norm(*matrix++) > noise) differing |= (uint64_t)(row ^ column);
    return ud_deposit_bits(differing, piece->qubits);
}

ud_waiter ud_waiter_of(const ud_pieces *pieces, size_t index)
{
    const ud_piece *piece = &pieces->items[index];
    if (piece->kind == UD_PIECE_NOTHING) return (ud_waiter){.gate = index};
    uint64_t mixed = mixed_by(piece, pieces->entries + piece->first_entry);
    return (ud_waiter){mixed, (piece->qubits | piece->controls.mask) & ~mixed, index,
                       ud_bit_count(mixed) * ud_bit_count(mixed)};
}

typedef struct search {
    ud_waiters waiting;
    uint64_t all, now, home; /* the last is 0 unless it is wanted */
    uint64_t kept;           /* inside, so that the first gate can run */
    int whole_work;
} search;

static int64_t merit(const search *s, uint64_t outside)
{
    int work = ud_work_on(s->waiting, s->all & ~outside);
    int at_home = work == s->whole_work ? ud_bit_count(outside & s->home) : 0;
    return ((int64_t)work * UD_MASK_BITS + at_home) * UD_MASK_BITS + ud_bit_count(outside & s->now);
}

/* Of equals the highest, which is the likeliest to be at the top of the slice already. */
static uint64_t with_best_one(const search *s, uint64_t outside)
{
    uint64_t best = outside;
    int64_t most = -1;
    for (uint64_t left = s->all & ~outside & ~s->kept; left;) {
        uint64_t larger = outside | ud_bit(ud_pop_bit(&left));
        int64_t found = merit(s, larger);
        if (found < most) continue;
        most = found;
        best = larger;
    }
    return best;
}

/* Trades one qubit for another for as long as that gains. */
static uint64_t improved(const search *s, uint64_t outside)
{
    for (uint64_t start = ~outside; start != outside;) {
        start = outside;
        for (uint64_t left = start; left;) {
            uint64_t traded = with_best_one(s, outside & ~ud_bit(ud_pop_bit(&left)));
            if (merit(s, traded) > merit(s, outside)) outside = traded;
        }
    }
    return outside;
}

uint64_t ud_choose_outside(ud_waiters waiting, const ud_layout *layout, bool wants_home)
{
    search s = {waiting, ud_low_bits(layout->qubits), ud_layout_outside(layout),
                .home = wants_home ? ud_layout_home(layout) : 0,
                .kept = waiting.begin < waiting.end ? waiting.begin->targets : 0};
    s.whole_work = ud_work_on(waiting, s.all);
    uint64_t outside = 0;
    for (int count = layout->local; count < layout->qubits; count++)
        outside = with_best_one(&s, outside);
    return improved(&s, outside);
}
