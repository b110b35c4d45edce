/* Three savings that need no arithmetic. An X is put off, and later gates are rewritten around it.
 * A control on a qubit that is still 0 is decided at once. And a flip cancels against an equal one,
 * across any gates that it commutes with, or that are phases of parities: so the ladder of CX
 * around a Pauli rotation goes, and the rotation becomes one parity. */
#include "circuit/dense/plan/simplify.h"

/* How many pieces back a flip looks for its equal. */
#define LOOK_BACK 256
/* A parity of three or more qubits takes a sweep, as each of the two flips would. */
#define MOST_NEW_SWEEPS 2

typedef struct simplifier {
    ud_pieces *pieces;
    uint64_t flipped; /* the state is X on these, times the pieces so far */
    uint64_t zeros;   /* these are 0 after the pieces so far */
} simplifier;

/* The gate's matrix with its targets in rising order, and with X before and after it on the qubits
 * of these masks. */
static void arrange(const ud_operator *gate, uint64_t before, uint64_t after, ud_complex *matrix)
{
    uint64_t qubits = ud_operator_targets(gate);
    int rows = ud_operator_rows(gate), place[UD_MAX_ROWS];
    for (int row = 0; row < rows; row++)
        place[row] = ud_row_of(ud_operator_row_bits(gate, row), qubits);
    int column_flips = ud_row_of(before, qubits), row_flips = ud_row_of(after, qubits);
    const ud_complex *given = ud_operator_matrix(gate);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            matrix[(place[row] ^ row_flips) * rows + (place[column] ^ column_flips)] = *given++;
}

/* The same for one target, which most gates have. */
static void arrange_single(const ud_operator *gate, uint64_t before, uint64_t after, ud_complex *m)
{
    int flips = (int)((before >> gate->targets[0] & 1) + 2 * (after >> gate->targets[0] & 1));
    for (int i = 0; i < 4; i++) m[i] = gate->matrix[i ^ flips];
}

undula_status ud_transcribe(const ud_operator_list *gates, ud_pieces *pieces)
{
    pieces->count = pieces->entry_count = 0;
    for (size_t i = 0; i < gates->count; i++) {
        const ud_operator *gate = &gates->items[i];
        const ud_piece piece = {.kind = gate->target_count ? UD_PIECE_MATRIX : UD_PIECE_DIAGONAL,
                                .is_general = gate->is_general,
                                .qubits = ud_operator_targets(gate),
                                .controls = {gate->controls, gate->controls}};
        ud_complex matrix[UD_MAX_ROWS * UD_MAX_ROWS];
        arrange(gate, 0, 0, matrix);
        UD_TRY(ud_pieces_add(pieces, piece, matrix));
    }
    return UNDULA_OK;
}

/* ---- Flips ---- */

static bool is_same_flip(const ud_piece *a, const ud_piece *b)
{
    return a->kind == b->kind && a->qubits == b->qubits && a->controls.mask == b->controls.mask &&
           a->controls.ones == b->controls.ones;
}

/* The latest piece that undoes `flip` once the parities after it are rewritten, or NULL. */
static ud_piece *find_equal(const ud_pieces *pieces, const ud_piece *flip)
{
    uint64_t controls = flip->controls.mask, target = flip->qubits;
    int new_sweeps = 0;
    for (size_t i = pieces->count; i-- > 0 && pieces->count - i <= LOOK_BACK;) {
        ud_piece *earlier = &pieces->items[i];
        if (!((earlier->qubits | earlier->controls.mask) & (controls | target))) continue;
        if (is_same_flip(earlier, flip)) return earlier;
        if (ud_piece_targets(earlier) & controls || earlier->controls.mask & target) break;
        if (!(earlier->qubits & target) || earlier->kind == UD_PIECE_FLIP) continue;
        if (earlier->kind != UD_PIECE_PARITY || controls & (controls - 1)) break;
        new_sweeps += ud_bit_count(earlier->qubits) == 2 && !(earlier->qubits & controls);
        if (new_sweeps > MOST_NEW_SWEEPS) break;
    }
    return NULL;
}

static undula_status add_flip(simplifier *s, ud_piece flip)
{
    static const ud_complex x[4] = {0, 1, 1, 0};
    ud_controls *controls = &flip.controls;
    if (!controls->ones && !(controls->mask & (controls->mask - 1))) {
        s->flipped ^= flip.qubits; /* under one negative control it is X and then CX */
        controls->ones = controls->mask;
        if (!controls->mask) return UNDULA_OK;
    }
    flip.kind = UD_PIECE_FLIP;
    flip.is_general = false;
    s->zeros &= ~flip.qubits;
    ud_piece *equal = find_equal(s->pieces, &flip);
    if (!equal) return ud_pieces_add(s->pieces, flip, x);

    *equal = (ud_piece){.kind = UD_PIECE_NOTHING};
    for (ud_piece *later = equal + 1; later < s->pieces->items + s->pieces->count; later++)
        if (later->kind == UD_PIECE_PARITY && later->qubits & flip.qubits)
            later->qubits ^= controls->mask;
    return UNDULA_OK;
}

/* ---- Other gates ---- */

static undula_status add_diagonal(simplifier *s, ud_piece piece, const ud_complex *matrix)
{
    int rows = ud_piece_rows(&piece);
    ud_complex entries[UD_MAX_ROWS];
    uint64_t free = piece.qubits & ~s->zeros, index = 0;
    int count = 0;
    do {
        entries[count++] = matrix[ud_row_of(index, piece.qubits) * (rows + 1)];
        index = ud_next_subset(index, free);
    } while (index);
    bool is_parity =
        !piece.controls.mask &&
        (count == 2 || (count == 4 && entries[0] == entries[3] && entries[1] == entries[2]));
    piece.kind = is_parity ? UD_PIECE_PARITY : UD_PIECE_DIAGONAL;
    piece.qubits = free;
    return ud_pieces_add(s->pieces, piece, entries);
}

static undula_status add_single(simplifier *s, const ud_operator *gate, ud_piece piece)
{
    ud_complex m[4];
    unsigned pattern = ud_matrix_pattern(gate->matrix, 2);
    bool is_free = !piece.controls.mask;
    if (!(pattern & ~UD_DIAGONAL_2)) {
        arrange_single(gate, s->flipped, s->flipped, m);
        return add_diagonal(s, piece, m);
    }
    if (!(pattern & ~UD_ANTIDIAGONAL_2)) {
        if (gate->matrix[1] == 1 && gate->matrix[2] == 1) return add_flip(s, piece);
        if (is_free) {
            arrange_single(gate, s->flipped, s->flipped ^ piece.qubits, m);
            s->flipped ^= piece.qubits;
            return add_diagonal(s, piece, m);
        }
    }
    arrange_single(gate, s->flipped, is_free ? 0 : s->flipped, m);
    if (is_free) s->flipped &= ~piece.qubits;
    s->zeros &= ~piece.qubits;
    return ud_pieces_add(s->pieces, piece, m);
}

/* The targets that a gate on two always inverts, as ecr does its first. */
static uint64_t inverted_by(const ud_operator *gate)
{
    if (gate->target_count != 2) return 0;
    unsigned pattern = ud_matrix_pattern(gate->matrix, 4);
    return (pattern & UD_MIXES_HIGH_4 ? 0 : ud_bit(gate->targets[0])) |
           (pattern & UD_MIXES_LOW_4 ? 0 : ud_bit(gate->targets[1]));
}

static undula_status add_gate(simplifier *s, const ud_operator *gate)
{
    uint64_t ones = gate->controls & ~s->flipped;
    if (ones & s->zeros) return UNDULA_OK;
    const ud_piece piece = {.kind = UD_PIECE_MATRIX,
                            .is_general = gate->is_general,
                            .qubits = ud_operator_targets(gate),
                            .controls = {gate->controls & ~s->zeros, ones}};
    if (gate->target_count == 1) return add_single(s, gate, piece);

    ud_complex matrix[UD_MAX_ROWS * UD_MAX_ROWS];
    uint64_t before = s->flipped;
    if (!piece.controls.mask) s->flipped ^= inverted_by(gate);
    arrange(gate, before, s->flipped, matrix);
    if (ud_matrix_is_diagonal(matrix, ud_operator_rows(gate)))
        return add_diagonal(s, piece, matrix);
    s->zeros &= ~piece.qubits;
    return ud_pieces_add(s->pieces, piece, matrix);
}

undula_status ud_simplify(const ud_operator_list *gates, uint64_t zeros, ud_pieces *pieces)
{
    pieces->count = pieces->entry_count = 0;
    simplifier s = {pieces, 0, zeros};
    for (size_t i = 0; i < gates->count; i++) UD_TRY(add_gate(&s, &gates->items[i]));
    while (s.flipped) {
        const ud_piece x = {.kind = UD_PIECE_MATRIX, .qubits = ud_bit(ud_pop_bit(&s.flipped))};
        UD_TRY(ud_pieces_add(pieces, x, (const ud_complex[]){0, 1, 1, 0}));
    }
    return UNDULA_OK;
}
