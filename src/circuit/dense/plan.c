/* Turns scheduled gates into steps. Phases on one or two qubits are put off: they pass through
 * controls and one another, until a step mixes one of their qubits and takes them as its twiddle.
 * So a Fourier transform on n qubits is n rotations and nothing else. */
#include "circuit/dense/plan.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/dense/fusion.h"

/* Rotations leave out their cosines, so amplitudes grow. Past 2^40 they are scaled back. */
#define LEAST_FACTOR_NORM 0x1p-80

typedef struct twiddle {
    ud_complex constant;
    uint64_t qubits;
    ud_complex factor[UD_MASK_BITS];
} twiddle;

typedef struct rotation {
    int target;
    double tangent;
    bool flips;
    twiddle phase;
} rotation;

typedef struct planner {
    ud_plan *plan;
    bool fuse;
    int position[UD_MASK_BITS], qubit_at[UD_MASK_BITS]; /* between qubits and the virtual index */

    /* What has been put off. */
    ud_complex factor;
    ud_complex phase[UD_MASK_BITS];
    uint64_t coupled[UD_MASK_BITS];
    ud_complex coupling[UD_MASK_BITS][UD_MASK_BITS]; /* valid where `coupled` says */
    rotation held[2];                                /* two share one trip through the tile */
    int held_count;
} planner;

static ud_complex direction(ud_complex value)
{
    double norm = ud_norm(value);
    return norm > 0 ? value / sqrt(norm) : 1;
}

static uint64_t positions_of(const planner *p, uint64_t qubits)
{
    uint64_t positions = 0;
    while (qubits) positions |= ud_bit(p->position[ud_pop_bit(&qubits)]);
    return positions;
}

/* ---- Writing steps ---- */

/* Appends a step, with room for its coefficients. */
static undula_status new_step(planner *p, u32 kind, uint64_t controls, ud_step **step)
{
    ud_plan *plan = p->plan;
    UD_TRY(ud_grow(&plan->steps, &plan->step_capacity, plan->step_count + 1, sizeof **step));
    UD_TRY(ud_grow(&plan->coefficients, &plan->coefficient_capacity,
                   plan->coefficient_count + (size_t)2 * (UD_ROTATE_TWIDDLE + 1 + UD_MASK_BITS),
                   sizeof *plan->coefficients));
    *step = &plan->steps[plan->step_count++];
    **step = (ud_step){.kind = kind,
                       .controls = positions_of(p, controls),
                       .coefficients = {(u32)plan->coefficient_count}};
    return UNDULA_OK;
}

static void put(planner *p, ud_complex coefficient)
{
    p->plan->coefficients[p->plan->coefficient_count++] = coefficient;
}

/* Returns its `reads`. */
static uint64_t put_twiddle(planner *p, const twiddle *phase)
{
    uint64_t reads = positions_of(p, phase->qubits);
    put(p, phase->constant);
    for (uint64_t left = reads; left;) put(p, phase->factor[p->qubit_at[ud_pop_bit(&left)]]);
    return reads;
}

static undula_status release_rotations(planner *p)
{
    if (!p->held_count) return UNDULA_OK;
    ud_step *step;
    UD_TRY(new_step(p, UD_STEP_ROTATE, 0, &step));
    step->target_count = (u32)p->held_count;
    for (int i = 0; i < p->held_count; i++) {
        rotation *turn = &p->held[i];
        int other = p->held[p->held_count - 1 - i].target;
        ud_complex coupling = turn->phase.qubits & ud_bit(other) ? turn->phase.factor[other] : 1;
        turn->phase.qubits &= ~ud_bit(other);
        if (i == 1 && p->held[0].flips) { /* that flip comes only at the end of the step */
            turn->phase.constant *= coupling;
            coupling = conj(coupling);
        }
        step->targets[i] = (u32)p->position[turn->target];
        step->flips |= (u32)turn->flips << step->targets[i];
        step->coefficients[i] = (u32)p->plan->coefficient_count;
        put(p, turn->tangent);
        put(p, coupling);
        step->reads[i] = put_twiddle(p, &turn->phase);
    }
    p->held_count = 0;
    return UNDULA_OK;
}

static undula_status add_step(planner *p, u32 kind, uint64_t controls, ud_step **step)
{
    UD_TRY(release_rotations(p));
    return new_step(p, kind, controls, step);
}

static undula_status add_twiddle(planner *p, uint64_t controls, const twiddle *phase)
{
    ud_step *step;
    UD_TRY(add_step(p, UD_STEP_PHASE, controls, &step));
    step->reads[0] = put_twiddle(p, phase);
    return UNDULA_OK;
}

/* ---- Phases ---- */

static undula_status add_phase(planner *p, uint64_t qubits, ud_complex phase)
{
    if (ud_bit_count(qubits) > 2) return add_twiddle(p, qubits, &(twiddle){.constant = phase});
    if (!qubits) {
        p->factor *= phase;
        return UNDULA_OK;
    }
    int first = ud_pop_bit(&qubits);
    if (!qubits) {
        p->phase[first] *= phase;
        return UNDULA_OK;
    }
    int second = ud_lowest_bit(qubits);
    if (p->coupled[first] & ud_bit(second)) phase *= p->coupling[first][second];
    p->coupling[first][second] = p->coupling[second][first] = phase;
    p->coupled[first] |= ud_bit(second);
    p->coupled[second] |= ud_bit(first);
    return UNDULA_OK;
}

/* Takes all that was put off and involves this qubit. It applies where the qubit is 1. */
static void collect_phases(planner *p, int qubit, twiddle *phase)
{
    phase->constant = p->phase[qubit];
    phase->qubits = p->coupled[qubit];
    p->phase[qubit] = 1;
    while (p->coupled[qubit]) {
        int other = ud_pop_bit(&p->coupled[qubit]);
        phase->factor[other] = p->coupling[qubit][other];
        p->coupled[other] &= ~ud_bit(qubit);
    }
}

static undula_status settle_qubit(planner *p, int qubit)
{
    twiddle phase;
    collect_phases(p, qubit, &phase);
    return add_twiddle(p, ud_bit(qubit), &phase);
}

static undula_status settle_all(planner *p)
{
    int width = p->plan->tiling.width;
    for (;;) {
        int busiest = 0;
        for (int qubit = 1; qubit < width; qubit++)
            if (ud_bit_count(p->coupled[qubit]) > ud_bit_count(p->coupled[busiest]))
                busiest = qubit;
        if (!p->coupled[busiest]) break;
        UD_TRY(settle_qubit(p, busiest));
    }
    twiddle rest = {.constant = 1};
    for (int qubit = 0; qubit < width; qubit++) {
        rest.factor[qubit] = p->phase[qubit];
        if (!ud_negligible(p->phase[qubit] - 1)) rest.qubits |= ud_bit(qubit);
    }
    return rest.qubits ? add_twiddle(p, 0, &rest) : UNDULA_OK;
}

/* ---- Gates ---- */

/* Any gate on one qubit is diag(a, b) [[1, -t], [t, 1]] diag(1, w), with X after the middle factor
 * where that keeps t at most 1. The first factor is put off, and the last joins the twiddle. */
static undula_status add_rotation(planner *p, const ud_operator *gate)
{
    int target = gate->targets[0];
    if (p->held_count && p->held[0].target == target) UD_TRY(release_rotations(p));
    rotation *turn = &p->held[p->held_count++];
    turn->target = target;
    turn->flips = ud_norm(gate->matrix[1]) > ud_norm(gate->matrix[0]);
    const ud_complex *top = gate->matrix + (turn->flips ? 2 : 0);
    const ud_complex *bottom = gate->matrix + (turn->flips ? 0 : 2);
    turn->tangent = sqrt(ud_norm(top[1]) / ud_norm(top[0]));

    ud_complex w = ud_negligible(top[1]) ? 1 : direction(-top[1] * conj(top[0]));
    ud_complex after[2] = {direction(top[0]), direction(bottom[1] * conj(w))};
    collect_phases(p, target, &turn->phase);
    turn->phase.constant *= w;
    p->phase[target] = after[!turn->flips] * conj(after[turn->flips]);
    p->factor *= after[turn->flips] / sqrt(1 + turn->tangent * turn->tangent);

    if (p->held_count < 2) return UNDULA_OK;
    return release_rotations(p);
}

/* Multiplies into the matrix the one-qubit phases that wait on its targets. Under controls they
 * must go on waiting, so the matrix undoes them again. */
static void absorb_phases(planner *p, ud_operator *gate)
{
    int rows = ud_operator_rows(gate);
    for (int i = 0; i < gate->target_count; i++) {
        ud_complex *phase = &p->phase[gate->targets[i]];
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < rows; column++) {
                if (column >> i & 1) gate->matrix[row * rows + column] *= *phase;
                if (gate->controls && row >> i & 1)
                    gate->matrix[row * rows + column] *= conj(*phase);
            }
        }
        if (!gate->controls) *phase = 1;
    }
}

static undula_status add_matrix(planner *p, ud_operator gate)
{
    for (int i = 0; i < gate.target_count; i++)
        if (p->coupled[gate.targets[i]]) UD_TRY(settle_qubit(p, gate.targets[i]));
    absorb_phases(p, &gate);

    ud_step *step;
    bool flip = ud_operator_is_flip(&gate);
    UD_TRY(add_step(p, flip ? UD_STEP_FLIP : UD_STEP_MATRIX, gate.controls, &step));
    step->target_count = (u32)gate.target_count;
    for (int i = 0; i < gate.target_count; i++)
        step->targets[i] = (u32)p->position[gate.targets[i]];
    int entries = flip ? 0 : ud_operator_rows(&gate) * ud_operator_rows(&gate);
    for (int i = 0; i < entries; i++) put(p, gate.matrix[i]);
    return UNDULA_OK;
}

static undula_status add_gate(planner *p, const ud_operator *gate)
{
    if (ud_norm(p->factor) < LEAST_FACTOR_NORM) {
        UD_TRY(add_twiddle(p, 0, &(twiddle){.constant = p->factor}));
        p->factor = 1;
    }
    if (!gate->target_count) return add_phase(p, gate->controls, gate->matrix[0]);
    if (p->fuse && gate->target_count == 1 && !gate->controls) return add_rotation(p, gate);
    return add_matrix(p, *gate);
}

/* ---- Passes ---- */

static void place(planner *p, int qubit, int position)
{
    p->position[qubit] = position;
    p->qubit_at[position] = qubit;
}

static void move_to_lane(planner *p, int qubit, int lane_bit, ud_step *exchange)
{
    int partner = p->position[qubit];
    if (partner == lane_bit) return;
    exchange->targets[0] |= 1U << lane_bit;
    exchange->targets[1] |= (u32)partner << 8 * lane_bit;
    place(p, p->qubit_at[lane_bit], partner);
    place(p, qubit, lane_bit);
}

static void fill_lanes(planner *p, uint64_t lanes, ud_step *exchange)
{
    int lane_bits = p->plan->tiling.lane_bits;
    uint64_t entering = lanes;
    for (int bit = 0; bit < lane_bits; bit++) entering &= ~ud_bit(p->qubit_at[bit]);
    for (int bit = 0; bit < lane_bits; bit++)
        if (!(lanes & ud_bit(p->qubit_at[bit])))
            move_to_lane(p, ud_pop_bit(&entering), bit, exchange);
}

static undula_status begin_pass(planner *p, const ud_stage *stage, uint64_t filled)
{
    ud_plan *plan = p->plan;
    UD_TRY(ud_grow(&plan->passes, &plan->pass_capacity, plan->pass_count + 1, sizeof(ud_pass)));
    ud_pass *pass = &plan->passes[plan->pass_count++];
    *pass = (ud_pass){.tile = stage->tile,
                      .outer = filled & ~stage->tile,
                      .filled = filled,
                      .first_step = plan->step_count};
    uint64_t groups[] = {pass->tile, pass->outer,
                         ud_low_bits(plan->tiling.width) & ~(pass->tile | pass->outer)};
    int position = 0;
    for (size_t i = 0; i < UD_COUNT(groups); i++)
        while (groups[i]) place(p, ud_pop_bit(&groups[i]), position++);
    fill_lanes(p, stage->lanes, &pass->enter);
    return UNDULA_OK;
}

static undula_status end_pass(planner *p)
{
    UD_TRY(release_rotations(p));
    ud_plan *plan = p->plan;
    ud_pass *pass = &plan->passes[plan->pass_count - 1];
    pass->step_count = plan->step_count - pass->first_step;
    pass->factor = p->factor;
    p->factor = 1;
    for (int bit = 0; bit < plan->tiling.lane_bits; bit++) move_to_lane(p, bit, bit, &pass->leave);
    for (int bit = 0; bit < plan->tiling.tile_bits; bit++)
        pass->stored_qubit[bit] = (uint8_t)p->qubit_at[bit];
    return UNDULA_OK;
}

static undula_status add_stages(planner *p, const ud_plan_request *request,
                                const ud_schedule *schedule, uint64_t filled)
{
    size_t next = 0;
    for (size_t i = 0; i < schedule->stage_count; i++) {
        const ud_stage *stage = &schedule->stages[i];
        if (stage->starts_pass) {
            if (i) UD_TRY(end_pass(p));
            UD_TRY(begin_pass(p, stage, filled));
            filled |= stage->tile;
        } else {
            ud_step *exchange;
            UD_TRY(add_step(p, UD_STEP_EXCHANGE, 0, &exchange));
            fill_lanes(p, stage->lanes, exchange);
        }
        for (; next < stage->end; next++)
            UD_TRY(add_gate(p, &request->gates->items[schedule->order[next]]));
    }
    if (!schedule->stage_count) return UNDULA_OK;
    if (!request->moduli_only) UD_TRY(settle_all(p));
    return end_pass(p);
}

static undula_status plan_gates(ud_plan *plan, const ud_plan_request *request, uint64_t *filled)
{
    planner *p = ud_alloc(1, sizeof *p);
    if (!p) return UNDULA_ENOMEM;
    p->plan = plan;
    p->fuse = request->fuse;
    p->factor = 1;
    p->held_count = 0;
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) {
        p->phase[qubit] = 1;
        p->coupled[qubit] = 0;
    }
    ud_schedule schedule = {0};
    uint64_t filled_before = *filled;
    undula_status status =
        ud_schedule_gates(request->gates, &plan->tiling, filled, request->last, &schedule);
    if (!status) status = add_stages(p, request, &schedule, filled_before);
    ud_schedule_free(&schedule);
    ud_free(p);
    return status;
}

undula_status ud_plan_make(ud_plan *plan, const ud_plan_request *request, uint64_t *filled)
{
    plan->pass_count = plan->step_count = plan->coefficient_count = 0;
    if (!request->fuse) return plan_gates(plan, request, filled);

    ud_operator_list fused = {0};
    ud_plan_request rest = *request;
    rest.gates = &fused;
    undula_status status = ud_fuse(request->gates, &fused);
    if (!status) status = plan_gates(plan, &rest, filled);
    ud_free(fused.items);
    return status;
}

void ud_plan_free(ud_plan *plan)
{
    ud_free(plan->passes);
    ud_free(plan->steps);
    ud_free(plan->coefficients);
    *plan = (ud_plan){0};
}
