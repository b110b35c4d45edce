/* With a tile in cache, arithmetic is the limit, and a dense gate on three qubits takes as much as
 * three on two. So fusion stops at pairs. */
#include "circuit/dense/plan/fusion.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/dense/plan/pair.h"

typedef struct fuser {
    const ud_pieces *given;
    ud_pieces *fused;
    ud_single pending[UD_MASK_BITS]; /* since the qubit's last wider gate */
    ud_pair *open[UD_MASK_BITS];
    ud_pair pairs[UD_MASK_BITS]; /* by their lower qubit */
} fuser;

static const ud_complex *entries_of(const fuser *f, const ud_piece *piece)
{
    return f->given->entries + piece->first_entry;
}

/* ---- Giving gates out ---- */

/* Leaves `gate` as the identity. */
static undula_status emit_single(fuser *f, int qubit, ud_single *gate)
{
    if (!gate->is_set) return UNDULA_OK;
    ud_piece piece = {UD_PIECE_MATRIX, gate->is_general, .qubits = ud_bit(qubit)};
    if (!ud_single_mixes(gate)) {
        piece.kind = UD_PIECE_DIAGONAL;
        gate->m[1] = gate->m[3];
    }
    UD_TRY(ud_pieces_add(f->fused, piece, gate->m));
    *gate = ud_identity;
    return UNDULA_OK;
}

static uint64_t qubits_of(const ud_pair *run)
{
    return ud_bit(run->qubit[0]) | ud_bit(run->qubit[1]);
}

static undula_status emit_leads(fuser *f, ud_pair *run)
{
    f->open[run->qubit[0]] = f->open[run->qubit[1]] = NULL;
    for (int i = 0; i < 2; i++) UD_TRY(emit_single(f, run->qubit[i], &run->lead[i]));
    return UNDULA_OK;
}

static undula_status close_pair(fuser *f, int qubit)
{
    ud_pair *run = f->open[qubit];
    if (!run) return UNDULA_OK;
    ud_pair_choose_form(run, f->pending);
    UD_TRY(emit_leads(f, run));
    if (run->only) return ud_pieces_add(f->fused, *run->only, entries_of(f, run->only));
    ud_piece piece = {UD_PIECE_MATRIX, run->is_general, .qubits = qubits_of(run)};
    if (!(ud_matrix_pattern(run->core, 4) & ~UD_DIAGONAL_4)) {
        piece.kind = UD_PIECE_DIAGONAL;
        for (int row = 1; row < 4; row++) run->core[row] = run->core[5 * row];
    }
    return ud_pieces_add(f->fused, piece, run->core);
}

/* ---- Taking gates in ---- */

static undula_status add_pair(fuser *f, const ud_piece *piece, uint64_t qubits)
{
    int low = ud_lowest_bit(qubits), high = ud_lowest_bit(qubits ^ ud_bit(low));
    ud_pair *run = f->open[low];
    if (run && run == f->open[high]) {
        ud_pair_extend(run, f->pending, piece, entries_of(f, piece));
        return UNDULA_OK;
    }
    UD_TRY(close_pair(f, low));
    UD_TRY(close_pair(f, high));
    run = f->open[low] = f->open[high] = &f->pairs[low];
    ud_pair_begin(run, f->pending, piece, entries_of(f, piece));
    return UNDULA_OK;
}

static undula_status flush(fuser *f, uint64_t qubits)
{
    for (uint64_t left = qubits; left;) UD_TRY(close_pair(f, ud_pop_bit(&left)));
    while (qubits) {
        int qubit = ud_pop_bit(&qubits);
        UD_TRY(emit_single(f, qubit, &f->pending[qubit]));
    }
    return UNDULA_OK;
}

/* Whether the run is a permutation with factors, which adds no entries to a matrix after it. */
static bool is_free_before(const fuser *f, const ud_pair *run, const ud_piece *wide)
{
    if (qubits_of(run) & ~wide->qubits || wide->controls.mask) return false;
    unsigned pattern = ud_matrix_pattern(run->core, 4);
    for (int row = 0; row < 4; row++)
        if (ud_bit_count(pattern >> 4 * row & 0xF) > 1) return false;
    return !f->pending[run->qubit[0]].is_set && !f->pending[run->qubit[1]].is_set;
}

/* matrix = matrix * core */
static void precede(ud_complex *matrix, const ud_piece *wide, const ud_pair *run)
{
    int rows = ud_piece_rows(wide), low = ud_row_of(ud_bit(run->qubit[0]), wide->qubits);
    int high = ud_row_of(ud_bit(run->qubit[1]), wide->qubits),
        place[4] = {0, low, high, low + high};
    for (int first = 0; first < rows * rows; first++) {
        if (first & place[3]) continue;
        ud_complex sums[4] = {0};
        for (int i = 0; i < 16; i++)
            sums[i % 4] += ud_times(matrix[first + place[i / 4]], run->core[i]);
        for (int column = 0; column < 4; column++) matrix[first + place[column]] = sums[column];
    }
}

static undula_status add_wide_matrix(fuser *f, ud_piece piece)
{
    ud_complex matrix[UD_MAX_ROWS * UD_MAX_ROWS];
    size_t rows = (size_t)ud_piece_rows(&piece);
    memcpy(matrix, entries_of(f, &piece), rows * rows * sizeof *matrix);
    for (uint64_t left = piece.qubits; left;) {
        ud_pair *run = f->open[ud_pop_bit(&left)];
        if (!run || !is_free_before(f, run, &piece)) continue;
        UD_TRY(emit_leads(f, run));
        precede(matrix, &piece, run);
        piece.is_general |= run->is_general;
    }
    UD_TRY(flush(f, piece.qubits | piece.controls.mask));
    return ud_pieces_add(f->fused, piece, matrix);
}

static undula_status add_piece(fuser *f, const ud_piece *piece)
{
    if (piece->kind == UD_PIECE_NOTHING) return UNDULA_OK;
    const ud_complex *entries = entries_of(f, piece);
    uint64_t qubits = piece->qubits | piece->controls.mask;
    int count = ud_bit_count(qubits);
    if (count == 2) return add_pair(f, piece, qubits);
    if (count > 2 && piece->kind == UD_PIECE_MATRIX) return add_wide_matrix(f, *piece);
    if (count != 1) {
        UD_TRY(flush(f, qubits));
        return ud_pieces_add(f->fused, *piece, entries);
    }
    ud_single *pending = &f->pending[ud_lowest_bit(qubits)];
    if (ud_piece_mixes(piece)) {
        ud_single_follow(pending, entries, piece->is_general);
    } else {
        const ud_complex m[4] = {ud_piece_factor(piece, entries, 0), 0, 0,
                                 ud_piece_factor(piece, entries, qubits)};
        ud_single_follow(pending, m, piece->is_general);
    }
    return UNDULA_OK;
}

undula_status ud_fuse(const ud_pieces *given, ud_pieces *fused)
{
    fuser *f = ud_alloc(1, sizeof *f);
    if (!f) return UNDULA_ENOMEM;
    f->given = given;
    f->fused = fused;
    fused->count = fused->entry_count = 0;
    uint64_t used = 0;
    for (size_t i = 0; i < given->count; i++)
        used |= given->items[i].qubits | given->items[i].controls.mask;
    for (uint64_t left = used; left;) {
        int qubit = ud_pop_bit(&left);
        f->pending[qubit] = ud_identity;
        f->open[qubit] = NULL;
    }
    undula_status status = UNDULA_OK;
    for (size_t i = 0; !status && i < given->count; i++) status = add_piece(f, &given->items[i]);
    if (!status) status = flush(f, used);
    ud_free(f);
    return status;
}
