/* Turns gates into passes of steps: simplified, fused, scheduled, and then written one by one. */
#include "circuit/dense/plan/plan.h"

#include "base/memory.h"
#include "circuit/dense/plan/fusion.h"
#include "circuit/dense/plan/planner.h"
#include "circuit/dense/plan/simplify.h"

static undula_status add_piece(ud_planner *p, const ud_pieces *pieces, size_t index)
{
    const ud_piece *piece = &pieces->items[index];
    const ud_complex *entries = pieces->entries + piece->first_entry;
    UD_TRY(ud_settle_extreme_factor(p));
    p->asleep &= ~ud_piece_targets(piece);
    if (!ud_piece_mixes(piece)) return ud_plan_diagonal(p, piece, entries);
    bool taken = false;
    if (p->fuse && !piece->controls.mask && ud_piece_rows(piece) == 2)
        UD_TRY(ud_plan_rotation(p, piece, entries, &taken));
    return taken ? UNDULA_OK : ud_plan_matrix(p, piece, entries);
}

static void place(ud_planner *p, int qubit, int position)
{
    p->position[qubit] = position;
    p->qubit_at[position] = qubit;
}

static void move_to_lane(ud_planner *p, int qubit, int lane_bit, ud_step *exchange)
{
    int partner = p->position[qubit];
    if (partner == lane_bit) return;
    exchange->targets[0] |= 1U << lane_bit;
    exchange->targets[1] |= (u32)partner << 8 * lane_bit;
    place(p, p->qubit_at[lane_bit], partner);
    place(p, qubit, lane_bit);
}

static void fill_lanes(ud_planner *p, uint64_t lanes, ud_step *exchange)
{
    int lane_bits = p->plan->tiling.lane_bits;
    uint64_t entering = lanes;
    for (int bit = 0; bit < lane_bits; bit++) entering &= ~ud_bit(p->qubit_at[bit]);
    for (int bit = 0; bit < lane_bits; bit++)
        if (!(lanes & ud_bit(p->qubit_at[bit])))
            move_to_lane(p, ud_pop_bit(&entering), bit, exchange);
}

static undula_status begin_pass(ud_planner *p, const ud_stage *stage, uint64_t filled)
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

static double step_cost(const ud_plan *plan, const ud_step *step)
{
    double product = step->is_real ? 2 : 4;
    bool is_pair = step->target_count == 2;
    switch (step->kind) {
    case UD_STEP_ROTATE: return is_pair ? 7 : 4;
    case UD_STEP_MATRIX: return is_pair ? 4 + 2 * product : 2 * product;
    case UD_STEP_GIVENS: return 10;
    case UD_STEP_SPARSE:
        return product * plan->pattern[step->coefficients[1] + 2 * step->targets[1] - 1] /
               (double)ud_bit(ud_bit_count(step->targets[0]));
    case UD_STEP_FLIP:
    case UD_STEP_EXCHANGE: return 0;
    default: return 4;
    }
}

double ud_pass_cost(const ud_plan *plan, const ud_pass *pass)
{
    double cost = 4; /* for its factor */
    for (size_t i = pass->first_step; i < pass->first_step + pass->step_count; i++)
        cost += step_cost(plan, &plan->steps[i]) /
                (double)ud_bit(ud_bit_count(plan->steps[i].controls | plan->asleep[i]));
    return cost;
}

/* Storing takes each of the lowest qubits home in one exchange, but not from another's lane. Only a
 * wide gate on a small tile puts one there. */
static undula_status evict_strays(ud_planner *p)
{
    int lane_bits = p->plan->tiling.lane_bits, partner = lane_bits;
    ud_step *exchange = NULL;
    for (int bit = 0; bit < lane_bits; bit++) {
        if (p->qubit_at[bit] >= lane_bits || p->qubit_at[bit] == bit) continue;
        if (!exchange) UD_TRY(ud_add_step(p, UD_STEP_EXCHANGE, (ud_controls){0}, 0, &exchange));
        while (p->qubit_at[partner] < lane_bits) partner++;
        move_to_lane(p, p->qubit_at[partner], bit, exchange);
    }
    return UNDULA_OK;
}

static undula_status end_pass(ud_planner *p)
{
    UD_TRY(ud_release_rotations(p));
    UD_TRY(evict_strays(p));
    ud_plan *plan = p->plan;
    ud_pass *pass = &plan->passes[plan->pass_count - 1];
    pass->step_count = plan->step_count - pass->first_step;
    pass->factor = p->factor;
    p->factor = 1;
    for (int bit = 0; bit < plan->tiling.lane_bits; bit++) move_to_lane(p, bit, bit, &pass->leave);
    for (int bit = 0; bit < plan->tiling.tile_bits; bit++)
        pass->stored_qubit[bit] = (uint8_t)p->qubit_at[bit];
    if (!pass->step_count && pass->factor == 1 && !(pass->tile & ~pass->filled)) {
        plan->pass_count--;
        return UNDULA_OK;
    }
    double written = (double)ud_bit(ud_bit_count(pass->tile | pass->outer));
    plan->multiply_adds += written * ud_pass_cost(plan, pass);
    plan->amplitudes_moved += written + (double)ud_bit(ud_bit_count(pass->filled));
    return UNDULA_OK;
}

static undula_status add_stages(ud_planner *p, const ud_pieces *pieces, const ud_schedule *schedule,
                                uint64_t filled, bool moduli_only)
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
            UD_TRY(ud_add_step(p, UD_STEP_EXCHANGE, (ud_controls){0}, 0, &exchange));
            fill_lanes(p, stage->lanes, exchange);
        }
        for (; next < stage->end; next++) UD_TRY(add_piece(p, pieces, schedule->order[next]));
    }
    if (!schedule->stage_count) return UNDULA_OK;
    UD_TRY(ud_settle_all(p, moduli_only));
    return end_pass(p);
}

static undula_status plan_pieces(ud_plan *plan, const ud_plan_request *request,
                                 const ud_pieces *pieces, uint64_t zeros, uint64_t *filled)
{
    const ud_start start = {*filled,
                            plan->tiling.lane_bits ? zeros & ud_low_bits(plan->tiling.width) : 0};
    const ud_schedule *schedule;
    UD_TRY(ud_schedule_find(request->schedules ? request->schedules : &plan->schedules, pieces,
                            &plan->tiling, start, request->last, &schedule));
    if (!plan->planner) plan->planner = ud_alloc(1, sizeof *plan->planner);
    ud_planner *p = plan->planner;
    if (!p) return UNDULA_ENOMEM;
    p->plan = plan;
    p->fuse = request->fuse;
    p->asleep = start.asleep;
    p->factor = 1;
    p->scaled = 0;
    p->held_count = 0;
    for (int qubit = 0; qubit < plan->tiling.width; qubit++) {
        p->phase[qubit] = 1;
        p->coupled[qubit] = 0;
    }
    UD_TRY(add_stages(p, pieces, schedule, *filled, request->moduli_only));
    *filled = schedule->filled;
    return UNDULA_OK;
}

undula_status ud_plan_make(ud_plan *plan, const ud_plan_request *request, uint64_t *filled)
{
    plan->pass_count = plan->step_count = plan->coefficient_count = plan->pattern_count = 0;
    if (!request->fuse) {
        UD_TRY(ud_transcribe(request->gates, &plan->given));
        return plan_pieces(plan, request, &plan->given, 0, filled);
    }
    uint64_t zeros = request->is_first ? UINT64_MAX : ~*filled;
    UD_TRY(ud_simplify(request->gates, zeros, &plan->given));
    UD_TRY(ud_fuse(&plan->given, &plan->fused));
    return plan_pieces(plan, request, &plan->fused, zeros, filled);
}

void ud_plan_free(ud_plan *plan)
{
    ud_free(plan->passes);
    ud_free(plan->steps);
    ud_free(plan->asleep);
    ud_free(plan->coefficients);
    ud_free(plan->pattern);
    ud_pieces_free(&plan->given);
    ud_pieces_free(&plan->fused);
    ud_free(plan->planner);
    ud_schedule_store_free(plan->schedules);
    *plan = (ud_plan){0};
}
