/* A run of gates on a pair comes out in the cheapest of three forms: as it is, as a diagonal
 * between gates on one qubit, or as one dense matrix. */
#include "circuit/dense/plan/pair.h"

#include <math.h>

/* Multiply-adds per amplitude. Phases are free, as they join the next rotation; the other forms
 * include the sweeps that waiting phases then take. */
enum { ROTATION_COST = 4, GENERAL_COST = 8, HALF_COST = 4, DENSE_COST = 13, TOO_COSTLY = 1000 };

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

static void absorb_pending(ud_pair *run, ud_single *pending)
{
    for (int side = 0; side < 2; side++) {
        ud_single *after = &pending[run->qubit[side]];
        if (!after->is_set) continue;
        mix_entries(run->core, 4 << side, after->m);
        run->is_general |= after->is_general;
        *after = ud_identity;
    }
}

static void absorb_leads(ud_pair *run)
{
    for (int side = 0; side < 2; side++) {
        const ud_complex *m = run->lead[side].m;
        if (!run->lead[side].is_set) continue;
        mix_entries(run->core, 1 << side, (const ud_complex[]){m[0], m[2], m[1], m[3]});
        run->is_general |= run->lead[side].is_general;
        run->lead[side] = ud_identity;
    }
}

void ud_pair_begin(ud_pair *run, ud_single *pending, const ud_piece *piece,
                   const ud_complex *entries)
{
    uint64_t qubits = piece->qubits | piece->controls.mask;
    widen(piece, entries, qubits, run->core);
    run->is_general = piece->is_general;
    run->only = piece;
    for (int side = 0; side < 2; side++) {
        run->qubit[side] = ud_pop_bit(&qubits);
        run->lead[side] = pending[run->qubit[side]];
        pending[run->qubit[side]] = ud_identity;
    }
}

void ud_pair_extend(ud_pair *run, ud_single *pending, const ud_piece *piece,
                    const ud_complex *entries)
{
    ud_complex matrix[16];
    widen(piece, entries, piece->qubits | piece->controls.mask, matrix);
    absorb_pending(run, pending);
    ud_matrix_follow(run->core, matrix, 4);
    run->is_general |= piece->is_general;
    run->only = NULL;
}

/* ---- Diagonalising ---- */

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
    ud_single before, after;
    ud_complex eigenvalues[2];
} diagonalised;

static void diagonalise(const ud_pair *run, const ud_single *pending, int side, diagonalised *form)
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
        form->eigenvalues[k] =
            ud_times(v[2 * k], ud_times(w[0], v[k]) + ud_times(w[1], v[2 + k])) +
            ud_times(v[2 * k + 1], ud_times(w[2], v[k]) + ud_times(w[3], v[2 + k]));
    form->before = run->lead[side];
    form->after = ud_identity;
    ud_single_follow(&form->before, v, false);
    ud_single_follow(&form->after, v, false);
    ud_single_follow(&form->after, u0, false);
    if (pending->is_set) ud_single_follow(&form->after, pending->m, pending->is_general);
}

/* ---- Choosing a form ---- */

static int single_cost(const ud_single *gate)
{
    if (!ud_single_mixes(gate)) return 0;
    return gate->is_general && !ud_is_scaled_rotation(gate->m) ? GENERAL_COST : ROTATION_COST;
}

/* What follows counts half, as the next pair may take it in for nothing. */
static int side_cost(const ud_single *before, const ud_single *after)
{
    return single_cost(before) + single_cost(after) / 2;
}

static int core_cost(const ud_pair *run, unsigned pattern)
{
    if (!(pattern & ~UD_DIAGONAL_4)) return 0;
    if (run->only && run->only->controls.mask) return HALF_COST;
    if (pattern & ~UD_CROSS_4) return TOO_COSTLY;
    return HALF_COST * (1 + (pattern & 0x1008 && pattern & 0x240));
}

/* An X in a lead goes through a diagonal core for nothing, to join or cancel what comes after. */
static void put_off_flips(ud_pair *run, ud_single *pending)
{
    static const ud_complex x[4] = {0, 1, 1, 0};
    for (int side = 0; side < 2; side++) {
        ud_single *lead = &run->lead[side], *after = &pending[run->qubit[side]];
        if (!lead->is_set || ud_matrix_pattern(lead->m, 2) & UD_DIAGONAL_2) continue;
        ud_single_follow(lead, x, false);
        mix_entries(run->core, 1 << side, x);
        mix_entries(run->core, 4 << side, x);
        ud_single joined = {{0, 1, 1, 0}, .is_set = true};
        ud_single_follow(&joined, after->m, after->is_general);
        *after = joined;
        run->only = NULL;
    }
}

void ud_pair_choose_form(ud_pair *run, ud_single *pending)
{
    unsigned pattern = ud_matrix_pattern(run->core, 4);
    if (!(pattern & ~UD_DIAGONAL_4) && !run->lead[0].is_general && !run->lead[1].is_general) {
        put_off_flips(run, pending);
        return;
    }
    int sides[2];
    for (int i = 0; i < 2; i++) sides[i] = side_cost(&run->lead[i], &pending[run->qubit[i]]);
    int plain = sides[0] + sides[1] + core_cost(run, pattern);

    int side = pattern & ~UD_MIXES_LOW_4 ? 1 : 0;
    bool mixes_one = pattern & ~UD_DIAGONAL_4 && !(side && pattern & ~UD_MIXES_HIGH_4);
    if (mixes_one && !run->is_general &&
        (sides[side] || !run->only || run->only->kind != UD_PIECE_FLIP)) {
        diagonalised form;
        diagonalise(run, &pending[run->qubit[side]], side, &form);
        if (sides[!side] + side_cost(&form.before, &form.after) <= UD_MIN(plain, DENSE_COST)) {
            run->lead[side] = form.before;
            pending[run->qubit[side]] = form.after;
            memset(run->core, 0, sizeof run->core);
            for (int row = 0; row < 4; row++)
                run->core[5 * row] = row >> !side & 1 ? form.eigenvalues[row >> side & 1] : 1;
            run->only = NULL;
            put_off_flips(run, pending);
            return;
        }
    }
    if (plain <= DENSE_COST) return;
    absorb_pending(run, pending);
    absorb_leads(run);
    run->only = NULL;
}
