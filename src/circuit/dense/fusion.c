/* With a tile in cache, arithmetic is the limit, and a dense gate on three qubits takes as much as
 * three on two. So fusion stops at pairs. Each run of gates on a pair comes out in the cheapest of
 * three forms: as it is, as a diagonal between gates on one qubit, or as one dense matrix. */
#include "circuit/dense/fusion.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Multiply-adds per amplitude. Phases are free, as they join the next rotation; the other forms
 * include the sweeps that waiting phases then take. */
enum { ROTATION_COST = 4, GENERAL_COST = 8, HALF_COST = 4, DENSE_COST = 13, TOO_COSTLY = 1000 };

/* A gate on one qubit. */
typedef struct single {
    ud_complex m[4];
    bool is_set, is_general; /* unset, it is the identity */
} single;

static const single identity = {{1, 0, 0, 1}, false, false};

/* A run of gates on one pair of qubits. */
typedef struct block {
    int pair[2];
    single lead[2];       /* what came before on each */
    ud_complex core[16];  /* from the first gate on both qubits to the last */
    bool is_general;      /* the core */
    const ud_piece *only; /* the core's one gate, while it has just one */
} block;

typedef struct fuser {
    const ud_pieces *given;
    ud_pieces *fused;
    single pending[UD_MASK_BITS]; /* since the qubit's last wider gate */
    block *open[UD_MASK_BITS];
    block blocks[UD_MASK_BITS]; /* by their lower qubit */
} fuser;

static const ud_complex *entries_of(const fuser *f, const ud_piece *piece)
{
    return f->given->entries + piece->first_entry;
}

/* ---- Gates on one qubit ---- */

static bool mixes(const single *gate)
{
    return gate->is_set && ud_matrix_pattern(gate->m, 2) & ~UD_DIAGONAL_2;
}

static int single_cost(const single *gate)
{
    if (!mixes(gate)) return 0;
    return gate->is_general && !ud_is_scaled_rotation(gate->m) ? GENERAL_COST : ROTATION_COST;
}

static void follow_single(single *gate, const ud_complex *later, bool is_general)
{
    if (gate->is_set)
        ud_matrix_follow(gate->m, later, 2);
    else
        memcpy(gate->m, later, sizeof gate->m);
    gate->is_set = true;
    gate->is_general |= is_general;
}

/* Leaves `gate` as the identity. */
static undula_status emit_single(fuser *f, int qubit, single *gate)
{
    if (!gate->is_set) return UNDULA_OK;
    ud_piece piece = {UD_PIECE_MATRIX, gate->is_general, .qubits = ud_bit(qubit)};
    if (!mixes(gate)) {
        piece.kind = UD_PIECE_DIAGONAL;
        gate->m[1] = gate->m[3];
    }
    UD_TRY(ud_pieces_add(f->fused, piece, gate->m));
    *gate = identity;
    return UNDULA_OK;
}

/* ---- Matrices of a pair ---- */

static uint64_t qubits_of(const block *run)
{
    return ud_bit(run->pair[0]) | ud_bit(run->pair[1]);
}

/* The matrix of a piece that involves no qubit but these two. */
static void widen(const ud_piece *piece, const ud_complex *entries, uint64_t pair,
                  ud_complex *matrix)
{
    memset(matrix, 0, 16 * sizeof *matrix);
    uint64_t index = 0;
    int rows = ud_piece_rows(piece);
    for (int row = 0; row < 4; row++, index = ud_next_subset(index, pair)) {
        if (!ud_piece_mixes(piece) || (index & piece->controls.mask) != piece->controls.ones) {
            matrix[5 * row] = ud_piece_factor(piece, entries, index);
            continue;
        }
        const ud_complex *from = entries + (ptrdiff_t)rows * ud_row_of(index, piece->qubits);
        uint64_t column = 0;
        for (int k = 0; k < rows; k++, column = ud_next_subset(column, piece->qubits))
            matrix[4 * row + ud_row_of(column | piece->controls.ones, pair)] = from[k];
    }
}

/* Mixes pairs of entries that lie `stride` apart: rows of the core for 4 and 8, else columns. */
static void mix_entries(ud_complex *core, int stride, const ud_complex m[4])
{
    for (int i = 0; i < 16; i++) {
        if (i & stride) continue;
        ud_complex a = core[i], b = core[i + stride];
        core[i] = ud_times(m[0], a) + ud_times(m[1], b);
        core[i + stride] = ud_times(m[2], a) + ud_times(m[3], b);
    }
}

static void absorb_pending(fuser *f, block *run)
{
    for (int side = 0; side < 2; side++) {
        single *after = &f->pending[run->pair[side]];
        if (!after->is_set) continue;
        mix_entries(run->core, 4 << side, after->m);
        run->is_general |= after->is_general;
        *after = identity;
    }
}

static void absorb_leads(block *run)
{
    for (int side = 0; side < 2; side++) {
        const ud_complex *m = run->lead[side].m;
        if (!run->lead[side].is_set) continue;
        mix_entries(run->core, 1 << side, (const ud_complex[]){m[0], m[2], m[1], m[3]});
        run->is_general |= run->lead[side].is_general;
        run->lead[side] = identity;
    }
}

/* A reflection V for which V w V is diagonal. `w` is unitary. */
static void find_eigenbasis(const ud_complex w[4], ud_complex v[4])
{
    /* Without its trace, w is a multiple of [[z, conj(x)], [x, -z]] with z real. */
    ud_complex z = (w[0] - w[3]) / 2, x = w[2];
    ud_complex unit = ud_norm(z) > ud_norm(x) ? z : csqrt(ud_times(w[1], w[2]));
    unit = conj(unit) / sqrt(ud_norm(unit));
    double height = creal(ud_times(z, unit));
    x = ud_times(x, height < 0 ? -unit : unit);
    height = fabs(height) + sqrt(height * height + ud_norm(x));
    double scale = 1 / sqrt(height * height + ud_norm(x));
    v[0] = height * scale;
    v[1] = conj(x) * scale;
    v[2] = x * scale;
    v[3] = -v[0];
}

/* A core that mixes only one side is U0 or U1 there, by the other side. That is U0 V D V, where D
 * is 1 or the eigenvalues of conj(U0^T) U1; so CX is H CZ H. */
typedef struct diagonalised {
    single before, after;
    ud_complex eigenvalues[2];
} diagonalised;

static void diagonalise(const fuser *f, const block *run, int side, diagonalised *form)
{
    int mixed = 1 << side, other = 2 >> side;
    ud_complex u0[4], w[4], undo[4], v[4] = {1, 0, 0, 1};
    for (int i = 0; i < 4; i++) {
        int at = 4 * (i / 2) * mixed + i % 2 * mixed;
        u0[i] = run->core[at];
        w[i] = run->core[at + 5 * other];
        undo[i / 2 + i % 2 * 2] = conj(u0[i]);
    }
    ud_matrix_follow(w, undo, 2);
    if (!ud_negligible(w[1]) && !ud_negligible(w[2])) find_eigenbasis(w, v);
    for (int k = 0; k < 2; k++)
        form->eigenvalues[k] = ud_times(v[2 * k], ud_times(w[0], v[k]) + ud_times(w[1], v[2 + k])) +
                               ud_times(v[2 * k + 1], ud_times(w[2], v[k]) + ud_times(w[3], v[2 + k]));
    const single *pending = &f->pending[run->pair[side]];
    form->before = run->lead[side];
    form->after = identity;
    follow_single(&form->before, v, false);
    follow_single(&form->after, v, false);
    follow_single(&form->after, u0, false);
    if (pending->is_set) follow_single(&form->after, pending->m, pending->is_general);
}

/* ---- Closing a block ---- */

/* What follows counts half, as the next block may take it in for nothing. */
static int side_cost(const single *before, const single *after)
{
    return single_cost(before) + single_cost(after) / 2;
}

static int core_cost(const block *run, unsigned pattern)
{
    if (!(pattern & ~UD_DIAGONAL_4)) return 0;
    if (run->only && run->only->controls.mask) return HALF_COST;
    if (pattern & ~UD_CROSS_4) return TOO_COSTLY;
    return HALF_COST * (1 + (pattern & 0x1008 && pattern & 0x240));
}

/* Gives the core its cheapest form, and what does not join it to the leads and what is pending. */
static void choose_form(fuser *f, block *run)
{
    unsigned pattern = ud_matrix_pattern(run->core, 4);
    if (!(pattern & ~UD_DIAGONAL_4) && !run->lead[0].is_general && !run->lead[1].is_general) return;
    int sides[2];
    for (int i = 0; i < 2; i++) sides[i] = side_cost(&run->lead[i], &f->pending[run->pair[i]]);
    int plain = sides[0] + sides[1] + core_cost(run, pattern);

    int side = pattern & ~UD_MIXES_LOW_4 ? 1 : 0;
    bool mixes_one = pattern & ~UD_DIAGONAL_4 && !(side && pattern & ~UD_MIXES_HIGH_4);
    if (mixes_one && !run->is_general && (sides[side] || !run->only || run->only->kind != UD_PIECE_FLIP)) {
        diagonalised form;
        diagonalise(f, run, side, &form);
        if (sides[!side] + side_cost(&form.before, &form.after) <= UD_MIN(plain, DENSE_COST)) {
            run->lead[side] = form.before;
            f->pending[run->pair[side]] = form.after;
            memset(run->core, 0, sizeof run->core);
            for (int row = 0; row < 4; row++)
                run->core[5 * row] = row >> !side & 1 ? form.eigenvalues[row >> side & 1] : 1;
            run->only = NULL;
            return;
        }
    }
    if (plain <= DENSE_COST) return;
    absorb_pending(f, run);
    absorb_leads(run);
    run->only = NULL;
}

static undula_status emit_leads(fuser *f, block *run)
{
    f->open[run->pair[0]] = f->open[run->pair[1]] = NULL;
    for (int i = 0; i < 2; i++) UD_TRY(emit_single(f, run->pair[i], &run->lead[i]));
    return UNDULA_OK;
}

static undula_status close_block(fuser *f, int qubit)
{
    block *run = f->open[qubit];
    if (!run) return UNDULA_OK;
    choose_form(f, run);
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
    block *run = f->open[low];
    if (run && run == f->open[high]) {
        ud_complex matrix[16];
        widen(piece, entries_of(f, piece), qubits, matrix);
        absorb_pending(f, run);
        ud_matrix_follow(run->core, matrix, 4);
        run->is_general |= piece->is_general;
        run->only = NULL;
        return UNDULA_OK;
    }
    UD_TRY(close_block(f, low));
    UD_TRY(close_block(f, high));
    run = f->open[low] = f->open[high] = &f->blocks[low];
    run->is_general = piece->is_general;
    run->only = piece;
    for (int side = 0; side < 2; side++) {
        run->pair[side] = side ? high : low;
        run->lead[side] = f->pending[run->pair[side]];
        f->pending[run->pair[side]] = identity;
    }
    widen(piece, entries_of(f, piece), qubits, run->core);
    return UNDULA_OK;
}

static undula_status flush(fuser *f, uint64_t qubits)
{
    for (uint64_t left = qubits; left;) UD_TRY(close_block(f, ud_pop_bit(&left)));
    while (qubits) {
        int qubit = ud_pop_bit(&qubits);
        UD_TRY(emit_single(f, qubit, &f->pending[qubit]));
    }
    return UNDULA_OK;
}

/* Whether the block is a permutation with factors, which adds no entries to a matrix after it. */
static bool is_free_before(const fuser *f, const block *run, const ud_piece *wide)
{
    if (qubits_of(run) & ~wide->qubits || wide->controls.mask) return false;
    unsigned pattern = ud_matrix_pattern(run->core, 4);
    for (int row = 0; row < 4; row++)
        if (ud_bit_count(pattern >> 4 * row & 0xF) > 1) return false;
    return !f->pending[run->pair[0]].is_set && !f->pending[run->pair[1]].is_set;
}

/* matrix = matrix * core */
static void precede(ud_complex *matrix, const ud_piece *wide, const block *run)
{
    int rows = ud_piece_rows(wide), low = ud_row_of(ud_bit(run->pair[0]), wide->qubits);
    int high = ud_row_of(ud_bit(run->pair[1]), wide->qubits), place[4] = {0, low, high, low + high};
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
        block *run = f->open[ud_pop_bit(&left)];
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
    single *pending = &f->pending[ud_lowest_bit(qubits)];
    if (ud_piece_mixes(piece)) {
        follow_single(pending, entries, piece->is_general);
    } else {
        const ud_complex m[4] = {ud_piece_factor(piece, entries, 0), 0, 0,
                                 ud_piece_factor(piece, entries, qubits)};
        follow_single(pending, m, piece->is_general);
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
        f->pending[qubit] = identity;
        f->open[qubit] = NULL;
    }
    undula_status status = UNDULA_OK;
    for (size_t i = 0; !status && i < given->count; i++) status = add_piece(f, &given->items[i]);
    if (!status) status = flush(f, used);
    ud_free(f);
    return status;
}
