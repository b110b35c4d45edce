/* Steps for the gates that mix amplitudes and are not rotations, each at the cost of its shape. */
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/plan/planner.h"

/* On a state of fewer vectors, finding the rotations takes longer than they save. */
#define GIVENS_FROM_VECTOR_BITS 13

/* A matrix on its way to a step. */
typedef struct gate {
    uint64_t qubits;
    ud_controls controls;
    int rows;
    ud_complex *m;
} gate;

/* What waits on each row. */
static void waiting_phases(const ud_planner *p, const gate *g, ud_complex *phases)
{
    phases[0] = 1;
    uint64_t left = g->qubits;
    for (int done = 1; left; done *= 2) {
        ud_complex phase = p->phase[ud_pop_bit(&left)];
        for (int row = 0; row < done; row++) phases[done + row] = ud_times(phases[row], phase);
    }
}

/* Multiplies in the one-qubit phases that wait on the targets. It has no controls. */
static void absorb_phases(ud_planner *p, gate *g)
{
    ud_complex phases[UD_MAX_ROWS];
    waiting_phases(p, g, phases);
    for (int i = 0; i < g->rows * g->rows; i++)
        g->m[i] = ud_times(g->m[i], phases[i & (g->rows - 1)]);
    for (uint64_t left = g->qubits; left;) p->phase[ud_pop_bit(&left)] = 1;
    p->scaled &= ~g->qubits;
}

/* Rewrites the matrix to go before those phases, which keeps its diagonal as it is. */
static void overtake_phases(const ud_planner *p, gate *g)
{
    ud_complex phases[UD_MAX_ROWS];
    waiting_phases(p, g, phases);
    for (int row = 0; row < g->rows; row++) {
        ud_complex undo = ud_inverse(phases[row]), *entry = g->m + (ptrdiff_t)row * g->rows;
        for (int column = 0; column < g->rows; column++)
            if (phases[column] != phases[row] && entry[column] != 0)
                entry[column] = ud_times(entry[column], ud_times(phases[column], undo));
    }
}

/* Makes exact the zeros that rounding has blurred, and those among the imaginary parts. */
static void clean(gate *g)
{
    double noise = ud_matrix_noise(g->m, g->rows);
    for (int i = 0; i < g->rows * g->rows; i++) {
        if (ud_norm(g->m[i]) <= noise) g->m[i] = 0;
        if (cimag(g->m[i]) * cimag(g->m[i]) <= noise) g->m[i] = creal(g->m[i]);
    }
}

/* Whether the gate only scales this state. */
static bool is_apart(const gate *g, int row)
{
    for (int other = 0; other < g->rows; other++)
        if (other != row && (g->m[row * g->rows + other] != 0 || g->m[other * g->rows + row] != 0))
            return false;
    return true;
}

static bool leaves_alone(const gate *g, int row)
{
    return ud_negligible(g->m[row * (g->rows + 1)] - 1) && is_apart(g, row);
}

/* A channel scales many states alike. With that factor put off, the step can leave them alone. */
static void put_off_common_factor(ud_planner *p, gate *g)
{
    if (g->controls.mask) return;
    for (int row = 0; row < g->rows; row++) {
        ud_complex factor = g->m[row * (g->rows + 1)];
        if (ud_norm(factor) < 0.25 || ud_norm(factor) > 4 || !is_apart(g, row)) continue;
        if (factor == 1) return;
        ud_complex undo = ud_inverse(factor);
        for (int i = 0; i < g->rows * g->rows; i++) g->m[i] = ud_times(g->m[i], undo);
        p->factor = ud_times(p->factor, factor);
        return;
    }
}

static void put_entries(ud_planner *p, ud_step *step, const ud_complex *entries, int count)
{
    step->is_real = true;
    for (int i = 0; i < count; i++) {
        ud_put_coefficient(p, entries[i]);
        step->is_real &= cimag(entries[i]) == 0;
    }
}

/* What the gate does to two of its states, which differ in its lowest qubit and mix with no more.
 */
static undula_status add_two_states(ud_planner *p, const gate *g, int zero, int one)
{
    const ud_complex m[4] = {g->m[zero * g->rows + zero], g->m[zero * g->rows + one],
                             g->m[one * g->rows + zero], g->m[one * g->rows + one]};
    if (leaves_alone(g, zero) && leaves_alone(g, one)) return UNDULA_OK;
    bool is_flip = m[0] == 0 && m[3] == 0 && ud_negligible(m[1] - 1) && ud_negligible(m[2] - 1);
    uint64_t others = g->qubits & (g->qubits - 1);
    const ud_controls controls = {g->controls.mask | others,
                                  g->controls.ones | ud_deposit_bits((uint64_t)zero, g->qubits)};
    ud_step *step;
    UD_TRY(ud_add_step(p, is_flip ? UD_STEP_FLIP : UD_STEP_MATRIX, controls, 4, &step));
    step->target_count = 1;
    step->targets[0] = (u32)p->position[ud_lowest_bit(g->qubits)];
    step->flips =
        (u32)ud_positions_of(p, others & ud_deposit_bits((uint64_t)(zero ^ one), g->qubits));
    if (!is_flip) put_entries(p, step, m, 4);
    return UNDULA_OK;
}

static undula_status add_dense_pair(ud_planner *p, const gate *g)
{
    ud_step *step;
    UD_TRY(ud_add_step(p, UD_STEP_MATRIX, g->controls, 16, &step));
    step->target_count = 2;
    uint64_t left = g->qubits;
    for (int i = 0; i < 2; i++) step->targets[i] = (u32)p->position[ud_pop_bit(&left)];
    put_entries(p, step, g->m, 16);
    return UNDULA_OK;
}

static undula_status add_sparse(ud_planner *p, const gate *g)
{
    int members[UD_MAX_ROWS];
    size_t count = 0;
    for (int row = 0; row < g->rows; row++)
        if (!leaves_alone(g, row)) members[count++] = row;
    if (!count) return UNDULA_OK;

    ud_plan *plan = p->plan;
    ud_step *step;
    UD_TRY(ud_add_step(p, UD_STEP_SPARSE, g->controls, count * count, &step));
    UD_TRY(ud_grow(&plan->pattern, &plan->pattern_capacity,
                   plan->pattern_count + count * (count + 2), sizeof *plan->pattern));
    step->targets[0] = (u32)ud_positions_of(p, g->qubits);
    step->targets[1] = (u32)count;
    step->coefficients[1] = (u32)plan->pattern_count;
    u32 *places = plan->pattern + plan->pattern_count, *ends = places + count;
    u32 *sources = ends + count, terms = 0;
    ud_complex entries[UD_MAX_ROWS * UD_MAX_ROWS];
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < count; k++) {
            entries[terms] = g->m[members[i] * g->rows + members[k]];
            if (entries[terms] != 0) sources[terms++] = (u32)k;
        }
        places[i] = (u32)ud_positions_of(p, ud_deposit_bits((uint64_t)members[i], g->qubits));
        ends[i] = terms;
    }
    put_entries(p, step, entries, (int)terms);
    plan->pattern_count += 2 * count + terms;
    return UNDULA_OK;
}

/* A real matrix is cheaper as it is. */
static bool suits_givens(const ud_planner *p, const ud_piece *piece, const ud_complex *matrix)
{
    if (!p->fuse || piece->is_general || piece->controls.mask) return false;
    if (p->plan->tiling.width - p->plan->tiling.lane_bits < GIVENS_FROM_VECTOR_BITS) return false;
    for (int i = 0; i < 16; i++)
        if (!ud_negligible(cimag(matrix[i]))) return true;
    return false;
}

undula_status ud_plan_matrix(ud_planner *p, const ud_piece *piece, const ud_complex *entries)
{
    for (uint64_t left = piece->qubits; left;) {
        int qubit = ud_pop_bit(&left);
        if (p->coupled[qubit]) UD_TRY(ud_settle_qubit(p, qubit));
    }
    ud_complex matrix[UD_MAX_ROWS * UD_MAX_ROWS];
    gate g = {piece->qubits, piece->controls, ud_piece_rows(piece), matrix};
    memcpy(matrix, entries, (size_t)g.rows * (size_t)g.rows * sizeof *matrix);

    bool is_cross = g.rows == 4 && !(ud_matrix_pattern(matrix, 4) & ~UD_CROSS_4);
    if (g.rows == 4 && !is_cross && suits_givens(p, piece, matrix)) {
        bool taken;
        UD_TRY(ud_plan_givens(p, g.qubits, matrix, &taken));
        if (taken) return UNDULA_OK;
    }
    if (g.controls.mask || is_cross || g.rows > 4)
        overtake_phases(p, &g);
    else
        absorb_phases(p, &g);
    clean(&g);
    if (g.rows == 2) return add_two_states(p, &g, 0, 1);
    if (g.rows == 4 && !is_cross) return add_dense_pair(p, &g);
    put_off_common_factor(p, &g);
    if (!is_cross) return add_sparse(p, &g);
    UD_TRY(add_two_states(p, &g, 0, 3));
    return add_two_states(p, &g, 2, 1);
}
