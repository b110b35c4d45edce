/* Phases on one or two qubits are put off: they pass through controls and one another, until a step
 * mixes one of their qubits and takes them as its twiddle. So a Fourier transform on n qubits is n
 * rotations and nothing else. */
#include <math.h>

#include "base/memory.h"
#include "circuit/dense/plan/planner.h"

/* Rotations leave out their cosines, so amplitudes grow. Past 2^60 they are scaled back. */
#define LEAST_FACTOR_NORM 0x1p-120
#define MOST_FACTOR_NORM 0x1p20
#define TWIDDLE_ROOM (1 + UD_MASK_BITS)

static ud_complex direction(ud_complex value)
{
    double norm = ud_norm(value);
    return norm > 0 ? value / sqrt(norm) : 1;
}

/* ---- Writing steps ---- */

static undula_status new_step(ud_planner *p, u32 kind, ud_controls controls, size_t room,
                              ud_step **step)
{
    ud_plan *plan = p->plan;
    UD_TRY(ud_grow(&plan->steps, &plan->step_capacity, plan->step_count + 1, sizeof **step));
    UD_TRY(ud_grow(&plan->coefficients, &plan->coefficient_capacity, plan->coefficient_count + room,
                   sizeof *plan->coefficients));
    UD_TRY(
        ud_grow(&plan->asleep, &plan->asleep_capacity, plan->step_count + 1, sizeof *plan->asleep));
    plan->asleep[plan->step_count] =
        ud_positions_of(p, p->asleep) & ~ud_low_bits(plan->tiling.lane_bits);
    *step = &plan->steps[plan->step_count++];
    **step = (ud_step){.kind = kind,
                       .controls = ud_positions_of(p, controls.mask),
                       .ones = ud_positions_of(p, controls.ones),
                       .coefficients = {(u32)plan->coefficient_count}};
    return UNDULA_OK;
}

/* Returns its `reads`. */
static uint64_t put_twiddle(ud_planner *p, const ud_twiddle *phase)
{
    uint64_t reads = ud_positions_of(p, phase->qubits);
    ud_put_coefficient(p, phase->constant);
    for (uint64_t left = reads; left;)
        ud_put_coefficient(p, phase->factor[p->qubit_at[ud_pop_bit(&left)]]);
    return reads;
}

undula_status ud_release_rotations(ud_planner *p)
{
    if (!p->held_count) return UNDULA_OK;
    ud_step *step;
    UD_TRY(new_step(p, UD_STEP_ROTATE, (ud_controls){0},
                    (size_t)2 * (UD_ROTATE_TWIDDLE + TWIDDLE_ROOM), &step));
    step->target_count = (u32)p->held_count;
    for (int i = 0; i < p->held_count; i++) {
        ud_rotation *turn = &p->held[i];
        int other = p->held[p->held_count - 1 - i].target;
        ud_complex coupling = turn->phase.qubits & ud_bit(other) ? turn->phase.factor[other] : 1;
        turn->phase.qubits &= ~ud_bit(other);
        if (i == 1 && p->held[0].flips) { /* that flip comes only at the end of the step */
            turn->phase.constant = ud_times(turn->phase.constant, coupling);
            coupling = conj(coupling);
        }
        step->targets[i] = (u32)p->position[turn->target];
        step->flips |= (u32)turn->flips << step->targets[i];
        step->coefficients[i] = (u32)p->plan->coefficient_count;
        ud_put_coefficient(p, turn->tangent);
        ud_put_coefficient(p, coupling);
        step->reads[i] = put_twiddle(p, &turn->phase);
    }
    p->held_count = 0;
    return UNDULA_OK;
}

undula_status ud_add_step(ud_planner *p, u32 kind, ud_controls controls, size_t room,
                          ud_step **step)
{
    UD_TRY(ud_release_rotations(p));
    return new_step(p, kind, controls, room, step);
}

static undula_status add_twiddle(ud_planner *p, uint64_t controls, const ud_twiddle *phase)
{
    ud_step *step;
    UD_TRY(ud_add_step(p, UD_STEP_PHASE, (ud_controls){controls, controls}, TWIDDLE_ROOM, &step));
    step->reads[0] = put_twiddle(p, phase);
    return UNDULA_OK;
}

/* ---- Settling ---- */

/* Takes all that was put off and involves this qubit. It applies where the qubit is 1. */
static void collect_phases(ud_planner *p, int qubit, ud_twiddle *phase)
{
    phase->constant = p->phase[qubit];
    phase->qubits = p->coupled[qubit];
    p->phase[qubit] = 1;
    p->scaled &= ~ud_bit(qubit);
    while (p->coupled[qubit]) {
        int other = ud_pop_bit(&p->coupled[qubit]);
        phase->factor[other] = p->coupling[qubit][other];
        p->coupled[other] &= ~ud_bit(qubit);
    }
}

undula_status ud_settle_qubit(ud_planner *p, int qubit)
{
    ud_twiddle phase;
    collect_phases(p, qubit, &phase);
    return add_twiddle(p, ud_bit(qubit), &phase);
}

undula_status ud_settle_extreme_factor(ud_planner *p)
{
    double norm = ud_norm(p->factor);
    if (norm >= LEAST_FACTOR_NORM && norm <= MOST_FACTOR_NORM) return UNDULA_OK;
    ud_step *step;
    UD_TRY(ud_add_step(p, UD_STEP_DIAGONAL, (ud_controls){0}, 1, &step));
    ud_put_coefficient(p, p->factor);
    p->factor = 1;
    return UNDULA_OK;
}

static undula_status settle_couplings(ud_planner *p)
{
    for (;;) {
        int busiest = 0;
        for (int qubit = 1; qubit < p->plan->tiling.width; qubit++)
            if (ud_bit_count(p->coupled[qubit]) > ud_bit_count(p->coupled[busiest]))
                busiest = qubit;
        if (!p->coupled[busiest]) return UNDULA_OK;
        UD_TRY(ud_settle_qubit(p, busiest));
    }
}

undula_status ud_settle_all(ud_planner *p, bool moduli_only)
{
    if (!moduli_only) UD_TRY(settle_couplings(p));
    ud_twiddle rest;
    rest.constant = 1;
    rest.qubits = 0;
    for (uint64_t left = moduli_only ? p->scaled : ud_low_bits(p->plan->tiling.width); left;) {
        int qubit = ud_pop_bit(&left);
        rest.factor[qubit] = p->phase[qubit];
        if (!ud_negligible(p->phase[qubit] - 1)) rest.qubits |= ud_bit(qubit);
    }
    return rest.qubits ? add_twiddle(p, 0, &rest) : UNDULA_OK;
}

/* ---- Diagonals ---- */

static void couple(ud_planner *p, int first, int second, ud_complex phase)
{
    if (p->coupled[first] & ud_bit(second)) phase = ud_times(phase, p->coupling[first][second]);
    p->coupling[first][second] = p->coupling[second][first] = phase;
    p->coupled[first] |= ud_bit(second);
    p->coupled[second] |= ud_bit(first);
    if (!ud_negligible(phase - 1)) return;
    p->coupled[first] ^= ud_bit(second);
    p->coupled[second] ^= ud_bit(first);
}

/* A unitary on at most two qubits, as one phase for each subset of them. */
static void put_off_phases(ud_planner *p, const ud_piece *piece, const ud_complex *entries,
                           uint64_t qubits)
{
    ud_complex phase[4];
    uint64_t subset = 0;
    int row = 0;
    do {
        ud_complex value = ud_piece_factor(piece, entries, subset);
        for (int part = 0; part < row; part++)
            if (!(part & ~row)) value = ud_times(value, conj(phase[part]));
        phase[row] = value == 1 ? 1 : direction(value);
        if (row == 3) {
            couple(p, ud_lowest_bit(qubits), ud_lowest_bit(qubits & (qubits - 1)), phase[row]);
        } else {
            ud_complex *waiting = row ? &p->phase[ud_lowest_bit(subset)] : &p->factor;
            *waiting = ud_times(*waiting, phase[row]);
        }
        row++;
        subset = ud_next_subset(subset, qubits);
    } while (subset);
}

static bool put_off_scales(ud_planner *p, int qubit, ud_complex zero, ud_complex one)
{
    one = ud_times(one, p->phase[qubit]);
    if (!ud_may_wait(zero, one)) return false;
    p->factor = ud_times(p->factor, zero);
    p->phase[qubit] = ud_times(one, ud_inverse(zero));
    p->scaled |= ud_bit(qubit);
    return true;
}

undula_status ud_plan_diagonal(ud_planner *p, const ud_piece *piece, const ud_complex *entries)
{
    uint64_t qubits = piece->qubits | piece->controls.mask;
    int count = ud_bit_count(qubits);
    if (count <= 2 && !piece->is_general) {
        put_off_phases(p, piece, entries, qubits);
        return UNDULA_OK;
    }
    if (!count) {
        p->factor = ud_times(p->factor, entries[0]);
        return UNDULA_OK;
    }
    if (count == 1 && put_off_scales(p, ud_lowest_bit(qubits), ud_piece_factor(piece, entries, 0),
                                     ud_piece_factor(piece, entries, qubits)))
        return UNDULA_OK;

    bool is_parity = piece->kind == UD_PIECE_PARITY;
    ud_step *step;
    UD_TRY(ud_add_step(p, is_parity ? UD_STEP_PARITY : UD_STEP_DIAGONAL, piece->controls,
                       UD_MAX_ROWS, &step));
    step->reads[0] = ud_positions_of(p, piece->qubits);
    ud_complex *to = p->plan->coefficients + p->plan->coefficient_count;
    uint64_t index = 0;
    for (int row = 0; row < ud_piece_rows(piece); row++) {
        to[is_parity ? row : ud_row_of(ud_positions_of(p, index), step->reads[0])] = entries[row];
        index = ud_next_subset(index, piece->qubits);
        p->plan->coefficient_count++;
    }
    return UNDULA_OK;
}

/* ---- Rotations ---- */

/* diag(after) [[1, -t], [t, 1]] diag(1, before), with X after the middle factor where that keeps t
 * at most 1. Any unitary is of this form, and so is one between any two diagonals. */
typedef struct factors {
    ud_complex before, after[2];
    double tangent;
    bool flips;
} factors;

static void factor_unitary(const ud_complex *matrix, factors *f)
{
    f->flips = ud_norm(matrix[1]) > ud_norm(matrix[0]);
    const ud_complex *top = matrix + (f->flips ? 2 : 0), *bottom = matrix + (f->flips ? 0 : 2);
    f->tangent = sqrt(ud_norm(top[1]) / ud_norm(top[0]));
    f->before = ud_negligible(top[1]) ? 1 : direction(ud_times(-top[1], conj(top[0])));
    f->after[f->flips] = direction(top[0]);
    f->after[!f->flips] = direction(ud_times(bottom[1], conj(f->before)));
}

static bool factor_general(const ud_complex *matrix, factors *f)
{
    if (!ud_is_scaled_rotation(matrix)) return false;
    ud_complex straight = ud_times(matrix[0], matrix[3]), crossed = ud_times(matrix[1], matrix[2]);
    f->flips = ud_norm(crossed) > ud_norm(straight);
    const ud_complex *top = matrix + (f->flips ? 2 : 0), *bottom = matrix + (f->flips ? 0 : 2);
    double ratio = ud_norm(crossed) / ud_norm(straight);
    f->tangent = sqrt(sqrt(f->flips ? 1 / ratio : ratio));
    f->before = ud_times(-top[1], ud_inverse(top[0] * f->tangent));
    f->after[f->flips] = top[0];
    f->after[!f->flips] = bottom[0] / f->tangent;
    return ud_may_wait(1, f->before) && ud_may_wait(f->after[0], f->after[1]);
}

/* The first diagonal joins the twiddle, and the last is put off. */
undula_status ud_plan_rotation(ud_planner *p, const ud_piece *piece, const ud_complex *matrix,
                               bool *taken)
{
    factors f;
    if (!piece->is_general) factor_unitary(matrix, &f);
    *taken = !piece->is_general || factor_general(matrix, &f);
    if (!*taken) return UNDULA_OK;

    int target = ud_lowest_bit(piece->qubits);
    if (p->held_count && p->held[0].target == target) UD_TRY(ud_release_rotations(p));
    ud_rotation *turn = &p->held[p->held_count++];
    turn->target = target;
    turn->flips = f.flips;
    turn->tangent = f.tangent;
    collect_phases(p, target, &turn->phase);
    turn->phase.constant = ud_times(turn->phase.constant, f.before);
    if (piece->is_general) {
        p->phase[target] = ud_times(f.after[1], ud_inverse(f.after[0]));
        p->factor = ud_times(p->factor, f.after[0]);
        p->scaled |= piece->qubits;
    } else {
        p->phase[target] = ud_times(f.after[1], conj(f.after[0]));
        p->factor = ud_times(p->factor, f.after[0] / sqrt(1 + f.tangent * f.tangent));
    }
    return p->held_count < 2 ? UNDULA_OK : ud_release_rotations(p);
}
