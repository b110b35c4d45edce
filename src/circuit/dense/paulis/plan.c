#include "circuit/dense/paulis/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/density/density.h"
#include "circuit/dense/launch.h"
#include "circuit/dense/paulis/engine.h"

/* More terms are quicker to transform than to weigh. */
#define MOST_SUMMED_TERMS 64

/* A subspace under exclusive or. Each vector of its basis has a bit, its pivot, that no other has.
 */
typedef struct subspace {
    uint64_t pivots;
    uint64_t vector[UD_MASK_BITS]; /* by pivot */
} subspace;

/* Entries [first, first + count), by a mask that they share. */
typedef struct item {
    uint64_t mask;
    size_t first, count;
} item;

typedef struct planner {
    ud_pauli_plan *plan;
    ud_pauli_string *entries; /* on the reals */
    item *by_x, *by_z, *spare;
} planner;

static int rank_of(const subspace *space)
{
    return ud_bit_count(space->pivots);
}

/* What is left of a mask outside the subspace. */
static uint64_t remainder_of(const subspace *space, uint64_t mask)
{
    for (uint64_t left = mask & space->pivots; left;) mask ^= space->vector[ud_pop_bit(&left)];
    return mask;
}

static void extend(subspace *space, uint64_t remainder)
{
    int pivot = ud_lowest_bit(remainder);
    for (uint64_t left = space->pivots; left;) {
        uint64_t *vector = &space->vector[ud_pop_bit(&left)];
        if (*vector >> pivot & 1) *vector ^= remainder;
    }
    space->vector[pivot] = remainder;
    space->pivots |= ud_bit(pivot);
}

/* Extends it to this rank by the lowest bits of `allowed`. */
static void fill(subspace *space, int rank, uint64_t allowed)
{
    while (rank_of(space) < rank) extend(space, ud_bit(ud_lowest_bit(allowed & ~space->pivots)));
}

/* Extends it by the items' masks up to this rank, and moves those that it holds to the front. */
static size_t take_items(subspace *space, int rank, item *items, size_t count, item *spare)
{
    size_t taken = 0, passed = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t remainder = remainder_of(space, items[i].mask);
        if (remainder && rank_of(space) == rank) {
            spare[passed++] = items[i];
            continue;
        }
        if (remainder) extend(space, remainder);
        items[taken++] = items[i];
    }
    memcpy(items + taken, spare, passed * sizeof *spare);
    return taken;
}

/* The bits of `value` at the positions in `mask`, side by side. */
static uint32_t gather_bits(uint64_t value, uint64_t mask)
{
    uint32_t gathered = 0;
    for (int bit = 0; mask; bit++) gathered |= (uint32_t)(value >> ud_pop_bit(&mask) & 1) << bit;
    return gathered;
}

static uint32_t z_in_tile(const ud_pauli_plan *plan, const ud_pauli_pass *pass, uint64_t z)
{
    uint32_t in_tile = 0;
    for (int bit = 0; bit < plan->tile_bits; bit++)
        in_tile |= (uint32_t)ud_parity(z & pass->basis[bit]) << bit;
    return in_tile;
}

/* The ways to move within `places` that change no parity with a vector of `signs`. */
static void set_bins(ud_pauli_group *group, const subspace *signs, uint64_t places)
{
    group->bin_bits = (u32)signs->pivots;
    for (uint64_t others = places & ~signs->pivots; others;) {
        int bit = ud_pop_bit(&others);
        uint64_t move = ud_bit(bit);
        for (uint64_t left = signs->pivots; left;) {
            int pivot = ud_pop_bit(&left);
            move |= (signs->vector[pivot] >> bit & 1) << pivot;
        }
        group->within[group->within_count++] = (u32)move;
    }
}

static undula_status add_group(planner *p, ud_pauli_group group, const item *members, double scale)
{
    ud_pauli_plan *plan = p->plan;
    size_t slot = p->entries[members[0].first].slot;
    group.first_term = (u32)plan->terms.count;
    group.kind = group.term_count <= MOST_SUMMED_TERMS ? UD_GROUP_SUMMED : UD_GROUP_APART;
    for (size_t i = 0; i < group.term_count; i++) {
        const ud_pauli_string *entry = &p->entries[members[i].first];
        const ud_pauli_term term = {entry->z,
                                    {scale * entry->weight},
                                    gather_bits(members[i].mask, group.bin_bits),
                                    (u32)(entry->z & ud_low_bits(plan->lane_bits))};
        UD_TRY(UD_LIST_ADD(plan->terms, &term, 1));
        UD_TRY(UD_LIST_ADD(plan->slots, &entry->slot, 1));
        if (entry->slot != slot) group.kind = UD_GROUP_APART;
    }
    return UD_LIST_ADD(plan->groups, &group, 1);
}

/* Terms with one x make several groups if they would need too many bins. */
static undula_status add_groups(planner *p, const ud_pauli_pass *pass, item shared)
{
    const ud_pauli_plan *plan = p->plan;
    uint32_t x = gather_bits(shared.mask, ud_low_bits(plan->bits) & ~pass->outer);
    uint64_t places = ud_low_bits(plan->tile_bits) & ~ud_low_bits(plan->lane_bits);
    /* Between a state and itself, places j and j ^ x give the same. */
    bool is_halved = plan->use == UD_PAULI_EXPECT && (x & places);
    if (is_halved) places ^= ud_bit(31 - __builtin_clz(x));
    int rank = plan->bin_bits
                   ? plan->bin_bits
                   : UD_MIN(UD_PAULI_BIN_BITS, ud_bit_count(places) - UD_PAULI_UNROLL_BITS);

    for (size_t i = 0; i < shared.count; i++) {
        uint64_t z = z_in_tile(plan, pass, p->entries[shared.first + i].z);
        p->by_z[i] = (item){z & places, shared.first + i, 1};
    }
    for (size_t done = 0; done < shared.count;) {
        subspace signs;
        signs.pivots = 0;
        size_t taken = take_items(&signs, rank, p->by_z + done, shared.count - done, p->spare);
        fill(&signs, plan->bin_bits, places);
        ud_pauli_group group = {.x = x, .term_count = (u32)taken};
        set_bins(&group, &signs, places);
        UD_TRY(add_group(p, group, p->by_z + done, is_halved ? 2 : 1));
        done += taken;
    }
    return UNDULA_OK;
}

static void carry_sums(ud_pauli_plan *plan, const ud_pauli_pass *pass)
{
    ud_pauli_group *groups = plan->groups.items + pass->first_group;
    for (size_t i = 1; i < pass->group_count; i++) {
        ud_pauli_group *before = &groups[i - 1];
        if (before->kind == UD_GROUP_SUMMED && groups[i].kind == UD_GROUP_SUMMED &&
            plan->slots.items[before->first_term] == plan->slots.items[groups[i].first_term])
            before->kind = UD_GROUP_CARRIED;
    }
}

/* For items that have the same controls. */
static undula_status add_passes(planner *p, item *items, size_t count)
{
    ud_pauli_plan *plan = p->plan;
    for (size_t done = 0; done < count;) {
        subspace tile;
        tile.pivots = 0;
        fill(&tile, plan->run_bits, UINT64_MAX);
        size_t end =
            done + take_items(&tile, plan->tile_bits, items + done, count - done, p->spare);
        fill(&tile, plan->tile_bits, UINT64_MAX);

        ud_pauli_pass pass = {.outer = ud_low_bits(plan->bits) & ~tile.pivots,
                              .controls = p->entries[items[done].first].controls,
                              .first_group = (u32)plan->groups.count,
                              .first_term = (u32)plan->terms.count};
        uint64_t left = tile.pivots;
        for (int bit = 0; left; bit++) pass.basis[bit] = tile.vector[ud_pop_bit(&left)];
        for (; done < end; done++) UD_TRY(add_groups(p, &pass, items[done]));
        pass.group_count = (u32)plan->groups.count - pass.first_group;
        pass.term_count = (u32)plan->terms.count - pass.first_term;
        carry_sums(plan, &pass);
        UD_TRY(UD_LIST_ADD(plan->passes, &pass, 1));
    }
    return UNDULA_OK;
}

static ud_pauli_string on_state(ud_pauli_string string, const ud_pauli_subject *subject)
{
    if (!subject->is_mixed) return string;
    return (ud_pauli_string){ud_density_index(string.x, 0), ud_density_index(string.z, 0),
                             ud_density_index(string.controls, 0), string.weight, string.slot};
}

/* Each Y brings a factor of -i, as does taking an imaginary part. On the reals, -i is XZ on bit 0.
 */
static ud_pauli_string on_reals(ud_pauli_string string, ud_pauli_use use)
{
    unsigned turns = (unsigned)ud_bit_count(string.x & string.z) + (use == UD_PAULI_IMAGINARY);
    return (ud_pauli_string){string.x << 1 | turns % 2, string.z << 1 | turns % 2,
                             string.controls << 1, turns & 2 ? -string.weight : string.weight,
                             string.slot};
}

static int compare_entries(const void *left, const void *right)
{
    const ud_pauli_string *a = left, *b = right;
    if (a->controls != b->controls) return a->controls < b->controls ? -1 : 1;
    if (a->x != b->x) return a->x < b->x ? -1 : 1;
    if (a->z != b->z) return a->z < b->z ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static undula_status add_entries(planner *p, size_t count)
{
    const ud_pauli_string *entries = p->entries;
    qsort(p->entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count;) {
        size_t items = 0;
        for (uint64_t controls = entries[i].controls; i < count && entries[i].controls == controls;
             i++) {
            if (!items || p->by_x[items - 1].mask != entries[i].x)
                p->by_x[items++] = (item){entries[i].x, i, 0};
            p->by_x[items - 1].count++;
        }
        UD_TRY(add_passes(p, p->by_x, items));
    }
    return UNDULA_OK;
}

undula_status ud_pauli_plan_make(ud_pauli_plan *plan, const ud_pauli_subject *subject,
                                 ud_pauli_use use, const ud_pauli_string *strings, size_t count)
{
    const ud_job *job = subject->job;
    int qubits = UD_MAX(subject->qubits << subject->is_mixed, UD_BLOCK_BITS);
    *plan = (ud_pauli_plan){.use = use, .bits = qubits + 1};
    if (!count) return UNDULA_OK;
    if (job->engine == UD_REFERENCE) {
        UD_TRY(UD_LIST_ADD(plan->strings, NULL, count));
        for (size_t i = 0; i < count; i++) plan->strings.items[i] = on_state(strings[i], subject);
        return UNDULA_OK;
    }
    if (count > INT32_MAX)
        return ud_fail(UNDULA_ELIMIT, "%zu Pauli strings are too many; ask for at most %d at once",
                       count, INT32_MAX);
    ud_pauli_engine_of(job)->lay_out(plan, job);

    planner p = {plan, ud_alloc(count, sizeof *p.entries), ud_alloc(count, 3 * sizeof(item)), NULL,
                 NULL};
    undula_status status = UNDULA_ENOMEM;
    if (p.entries && p.by_x) {
        p.by_z = p.by_x + count;
        p.spare = p.by_z + count;
        for (size_t i = 0; i < count; i++)
            p.entries[i] = on_reals(on_state(strings[i], subject), use);
        status = add_entries(&p, count);
    }
    ud_free(p.entries);
    ud_free(p.by_x);
    return status;
}

void ud_pauli_plan_free(ud_pauli_plan *plan)
{
    ud_free(plan->passes.items);
    ud_free(plan->groups.items);
    ud_free(plan->terms.items);
    ud_free(plan->slots.items);
    ud_free(plan->strings.items);
    *plan = (ud_pauli_plan){0};
}

void ud_pauli_collect(const ud_pauli_plan *plan, const ud_pauli_pass *pass, const double *by_term,
                      double *sums)
{
    for (size_t i = 0; i < pass->group_count; i++) {
        const ud_pauli_group *group = &plan->groups.items[pass->first_group + i];
        const double *values = by_term + (group->first_term - pass->first_term);
        const ud_pauli_term *terms = plan->terms.items + group->first_term;
        const size_t *slots = plan->slots.items + group->first_term;
        if (group->kind == UD_GROUP_SUMMED) sums[slots[0]] += values[0];
        if (group->kind != UD_GROUP_APART) continue;
        for (size_t k = 0; k < group->term_count; k++)
            sums[slots[k]] += terms[k].weight.wide * values[k];
    }
}
