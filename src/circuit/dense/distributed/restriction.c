#include "circuit/dense/distributed/restriction.h"

static undula_status flip(ud_slice *slice, int place, uint64_t controls)
{
    const ud_operator gate = ud_flip_operator(place, controls);
    return ud_slice_add(slice, &gate);
}

static undula_status flip_all(ud_slice *slice, uint64_t places)
{
    while (places) UD_TRY(flip(slice, ud_pop_bit(&places), 0));
    return UNDULA_OK;
}

static undula_status add_ladder(ud_slice *slice, int target, uint64_t controls)
{
    while (controls) UD_TRY(flip(slice, target, ud_bit(ud_pop_bit(&controls))));
    return UNDULA_OK;
}

/* The slice's own planner cancels the ladders again, as it does the flips of negative controls. */
static undula_status add_long_parity(ud_slice *slice, const ud_piece *piece,
                                     const ud_complex *entries, uint64_t inside, uint64_t ones)
{
    uint64_t places = ud_layout_placed(&slice->layout, inside);
    int target = ud_pop_bit(&places), is_odd = __builtin_parityll(ones & piece->qubits);
    const ud_operator phases = {0,
                                1,
                                {target},
                                piece->is_general,
                                .matrix = {[0] = entries[is_odd], [3] = entries[!is_odd]}};
    UD_TRY(add_ladder(slice, target, places));
    UD_TRY(ud_slice_add(slice, &phases));
    return add_ladder(slice, target, places);
}

/* Between two indices. */
static ud_complex entry_of(const ud_piece *piece, const ud_complex *entries, uint64_t row,
                           uint64_t column)
{
    if (ud_piece_mixes(piece))
        return entries[ud_row_of(row, piece->qubits) * ud_piece_rows(piece) +
                       ud_row_of(column, piece->qubits)];
    return row == column ? ud_piece_factor(piece, entries, row | piece->controls.ones) : 0;
}

undula_status ud_slice_add_piece(ud_slice *slice, const ud_piece *piece, const ud_complex *entries)
{
    const ud_layout *layout = &slice->layout;
    const ud_controls *controls = &piece->controls;
    uint64_t outside = ud_layout_outside(layout), ones = ud_slice_ones(slice);
    if (piece->kind == UD_PIECE_NOTHING || (ones ^ controls->ones) & controls->mask & outside)
        return UNDULA_OK;
    uint64_t inside = piece->qubits & ~outside;
    if (piece->kind == UD_PIECE_PARITY && ud_bit_count(inside) > 2)
        return add_long_parity(slice, piece, entries, inside, ones);

    ud_complex wide[UD_MAX_ROWS * UD_MAX_ROWS];
    ud_operator gate = {ud_layout_placed(layout, controls->mask & ~outside),
                        .is_general = piece->is_general, .wide = wide};
    for (uint64_t left = inside; left;)
        gate.targets[gate.target_count++] = layout->place[ud_pop_bit(&left)];
    ud_complex *matrix = gate.target_count > 2 ? wide : gate.matrix;
    for (uint64_t row = 0; row < ud_bit(gate.target_count); row++)
        for (uint64_t column = 0; column < ud_bit(gate.target_count); column++)
            *matrix++ = entry_of(piece, entries, ones | ud_deposit_bits(row, inside),
                                 ones | ud_deposit_bits(column, inside));
    uint64_t negative = ud_layout_placed(layout, controls->mask & ~controls->ones & ~outside);
    UD_TRY(flip_all(slice, negative));
    UD_TRY(ud_slice_add(slice, &gate));
    return flip_all(slice, negative);
}
