#include "circuit/dense/density/route.h"

#include <math.h>

#include "base/memory.h"

/* A state is never smaller than the density matrix of these. */
#define FEW_QUBITS 4
#define LEAST_PACKED_BITS 12
/* In operations on the whole state. Packing saves half of each. */
#define COST_OF_UNPACKING 8
#define NEVER UD_MASK_BITS
#define STAGES ((UD_MASK_BITS + 1) * UD_MASK_BITS)

typedef struct router {
    const undula_circuit *circuit;
    uint64_t wanted; /* the qubits that the answer reads */
    /* For each operation: its qubits; all on which it depends; the rank of the first qubit to be
     * finished that depends on it; and where it goes. */
    uint64_t *own, *cone;
    uint8_t *needed_by;
    uint16_t *stage;
    uint64_t last_cone[UD_MASK_BITS];
    uint8_t finished[UD_MASK_BITS], joined[UD_MASK_BITS]; /* ranks */
} router;

static void find_cones(router *r)
{
    for (size_t i = 0; i < r->circuit->operations.count; i++) {
        const ud_operation *operation = &r->circuit->operations.items[i];
        const uint32_t *qubits = ud_operation_qubits(r->circuit, operation);
        r->own[i] = r->cone[i] = 0;
        for (uint32_t k = 0; k < operation->qubit_count; k++) {
            r->own[i] |= ud_bit((int)qubits[k]);
            r->cone[i] |= r->last_cone[qubits[k]] | ud_bit((int)qubits[k]);
        }
        for (uint32_t k = 0; k < operation->qubit_count; k++) r->last_cone[qubits[k]] = r->cone[i];
    }
}

/* Lower is better: few qubits that are new, and then many that are not. */
static int price_of(uint64_t cone, uint64_t present)
{
    return 2 * UD_MASK_BITS * ud_bit_count(cone & ~present) - ud_bit_count(cone & present);
}

static void rank_finishes(router *r)
{
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) r->finished[qubit] = NEVER;
    uint64_t present = 0, open = r->wanted;
    for (uint8_t rank = 0; open; rank++) {
        int best = 0, least = INT32_MAX;
        for (uint64_t left = open; left;) {
            int qubit = ud_pop_bit(&left);
            uint64_t cone = r->last_cone[qubit];
            /* Of those that bring in no others, the one that depends on least is ready first. */
            int price = cone & ~present ? price_of(cone, present) : ud_bit_count(cone);
            if (price >= least) continue;
            least = price;
            best = qubit;
        }
        r->finished[best] = rank;
        present |= r->last_cone[best];
        open ^= ud_bit(best);
    }
}

static void find_needs(router *r)
{
    uint8_t next[UD_MASK_BITS];
    for (int qubit = 0; qubit < UD_MASK_BITS; qubit++) next[qubit] = r->finished[qubit];
    for (size_t i = r->circuit->operations.count; i-- > 0;) {
        uint8_t rank = NEVER;
        for (uint64_t left = r->own[i]; left;) {
            uint8_t later = next[ud_pop_bit(&left)];
            rank = UD_MIN(rank, later);
        }
        for (uint64_t left = r->own[i]; left;) next[ud_pop_bit(&left)] = rank;
        r->needed_by[i] = rank;
    }
}

/* The qubits that join next: the fewest that let an urgent operation run. */
static uint64_t next_to_join(const router *r, uint64_t present)
{
    uint64_t best = 0;
    int least = INT32_MAX;
    for (size_t i = 0; i < r->circuit->operations.count; i++) {
        if (r->needed_by[i] == NEVER || !(r->cone[i] & ~present)) continue;
        bool is_alone = !(r->cone[i] & (r->cone[i] - 1));
        int price = (2 * r->needed_by[i] + is_alone) * 4 * UD_MASK_BITS * UD_MASK_BITS +
                    price_of(r->cone[i], present);
        if (price >= least) continue;
        least = price;
        best = r->cone[i] & ~present;
    }
    return best;
}

static void rank_joins(router *r)
{
    uint64_t present = 0;
    for (uint8_t rank = 0;; rank++) {
        uint64_t joining = next_to_join(r, present);
        if (!joining) return;
        present |= joining;
        while (joining) r->joined[ud_pop_bit(&joining)] = rank;
    }
}

/* Neither rank ever falls from one operation to a later one on the same qubit, so a stable sort by
 * both keeps each qubit's order. */
static void sort_operations(router *r, ud_density_route *route)
{
    uint32_t starts[STAGES + 1] = {0};
    size_t count = r->circuit->operations.count;
    for (size_t i = 0; i < count; i++) {
        int joined = 0;
        for (uint64_t left = r->cone[i]; left;) {
            int rank = r->joined[ud_pop_bit(&left)];
            joined = UD_MAX(joined, rank);
        }
        r->stage[i] = (uint16_t)(joined * UD_MASK_BITS + r->needed_by[i]);
        if (r->needed_by[i] != NEVER) starts[r->stage[i] + 1]++;
    }
    for (int stage = 0; stage < STAGES; stage++) starts[stage + 1] += starts[stage];
    route->count = starts[STAGES];
    for (size_t i = 0; i < count; i++)
        if (r->needed_by[i] != NEVER) route->order[starts[r->stage[i]]++] = (uint32_t)i;
}

static void find_ends(const router *r, ud_density_route *route)
{
    for (size_t at = 0; at < route->count; at++)
        for (uint64_t left = r->own[route->order[at]]; left;)
            route->ends[ud_pop_bit(&left)] = at + 1;
}

/* Follows the route without a state. A run of operations on the same qubits counts as one. */
static void rehearse(const router *r, ud_density_route *route)
{
    uint64_t rows = 0, columns = 0, partners[UD_MASK_BITS] = {0};
    bool stays_real = true;
    if (route->finishes) route->bits = route->held = 0;
    for (size_t at = 0; at < route->count; at++) {
        const ud_operation *operation = &r->circuit->operations.items[route->order[at]];
        uint64_t own = r->own[route->order[at]], ending = ud_density_ending(route, at, own);
        if (!ending && !ud_density_needs_bits(operation)) continue;
        stays_real &= ud_density_composes(operation);
        if (own & ~rows) route->last_to_join = ud_lowest_bit(own & ~rows);
        rows |= own;
        columns |= own;
        int bits = ud_bit_count(rows) + ud_bit_count(columns);
        route->bits = UD_MAX(route->bits, bits);
        route->held = UD_MAX(route->held, ud_bit_count(rows));
        bool is_new = false;
        for (uint64_t left = own; left;) {
            uint64_t *last = &partners[ud_pop_bit(&left)];
            is_new |= *last != own;
            *last = own;
        }
        if (is_new) route->work += ldexp(1, bits);
        columns &= ~ending;
        rows &= ~ending | r->wanted;
    }
    route->may_pack =
        stays_real && route->bits >= LEAST_PACKED_BITS &&
        (route->finishes || route->work >= ldexp(2 * COST_OF_UNPACKING, (int)route->bits));
}

/* In the order written, on the whole state. */
static double plain_work(const undula_circuit *circuit)
{
    double operations = circuit->qubits;
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        operations += ud_operation_is_unitary(operation) && operation->qubit_count > 1;
    }
    return ldexp(operations, 2 * (int)circuit->qubits);
}

static bool runs_straight(const undula_circuit *circuit)
{
    for (size_t i = 0; i < circuit->operations.count; i++) {
        uint8_t kind = circuit->operations.items[i].kind;
        if (kind == UD_OPERATION_MEASURE || kind > UD_OPERATION_CHANNEL) return false;
    }
    return true;
}

undula_status ud_density_route_make(const ud_circuit_task *task, ud_density_route *route)
{
    const undula_circuit *circuit = task->wiring->circuit;
    *route = (ud_density_route){.bits = 2 * (int64_t)circuit->qubits, .held = circuit->qubits};
    if (circuit->qubits <= FEW_QUBITS || circuit->qubits >= UD_MASK_BITS || circuit->initial ||
        !task->settings->fusion || !runs_straight(circuit)) {
        route->work = plain_work(circuit);
        return UNDULA_OK;
    }

    size_t count = circuit->operations.count + 1;
    route->finishes = task->question == UD_ASK_COUNTS || task->question == UD_ASK_PROBABILITIES;
    router r = {.circuit = circuit,
                .wanted = ud_low_bits((int)circuit->qubits) &
                          ~ud_low_bits(route->finishes ? task->wiring->hidden : 0),
                .own = ud_alloc(count, sizeof *r.own),
                .cone = ud_alloc(count, sizeof *r.cone),
                .needed_by = ud_alloc(count, sizeof *r.needed_by),
                .stage = ud_alloc(count, sizeof *r.stage)};
    route->order = ud_alloc(count, sizeof *route->order);
    bool has_room = r.own && r.cone && r.needed_by && r.stage && route->order;
    if (has_room) {
        find_cones(&r);
        rank_finishes(&r);
        find_needs(&r);
        rank_joins(&r);
        sort_operations(&r, route);
        if (route->finishes) find_ends(&r, route);
        rehearse(&r, route);
    }
    ud_free(r.own);
    ud_free(r.cone);
    ud_free(r.needed_by);
    ud_free(r.stage);
    return has_room ? UNDULA_OK : UNDULA_ENOMEM;
}
