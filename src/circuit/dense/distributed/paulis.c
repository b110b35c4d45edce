/* Expectation values of a distributed state, in rounds. A round measures every string that has no
 * X or Y outside, where a Z is only a sign; then an exchange serves as many of the rest as it can.
 */
#include <math.h>
#include <string.h>

#include "circuit/dense/distributed/slice.h"
#include "circuit/dense/paulis/engine.h"

typedef struct rounds {
    ud_slice *slice;
    ud_pauli_string *left, *here; /* each with room for all */
    size_t count;                 /* left */
    double *totals;
} rounds;

static undula_status measure_round(rounds *r)
{
    const ud_layout *layout = &r->slice->layout;
    const ud_state *part = &r->slice->queue.state;
    uint64_t outside = ud_layout_outside(layout), ones = ud_slice_ones(r->slice);
    size_t taken = 0, kept = 0;
    for (size_t i = 0; i < r->count; i++) {
        const ud_pauli_string s = r->left[i];
        if (s.x & outside)
            r->left[kept++] = s;
        else
            r->here[taken++] = (ud_pauli_string){
                ud_layout_placed(layout, s.x), ud_layout_placed(layout, s.z & ~outside),
                .weight = ud_parity(s.z & ones) ? -s.weight : s.weight, .slot = s.slot};
    }
    r->count = kept;
    ud_pauli_plan plan = {0};
    const ud_pauli_subject subject = {part->job, layout->local, false};
    undula_status status = ud_pauli_plan_make(&plan, &subject, UD_PAULI_EXPECT, r->here, taken);
    if (!status) status = ud_pauli_engine_of(part->job)->measure(&plan, part, part, r->totals);
    ud_pauli_plan_free(&plan);
    return status;
}

/* Turns a qubit of the state, and all strings with it, so that the first has a Z there. The gate is
 * (P + Z) / sqrt(2), for the X or Y that it has now: that trades P and Z, and negates the third. */
static undula_status turn_to_z(rounds *r, int qubit)
{
    const uint64_t bit = ud_bit(qubit), z_of_p = r->left->z & bit;
    for (ud_pauli_string *s = r->left; s < r->left + r->count; s++) {
        bool is_p = s->x & bit && (s->z & bit) == z_of_p, is_z = !(s->x & bit) && s->z & bit;
        if (s->x & bit && !is_p) s->weight = -s->weight;
        if (!is_p && !is_z) continue;
        s->x ^= bit;
        s->z ^= bit ^ z_of_p;
    }
    if (r->slice->layout.place[qubit] >= r->slice->layout.local)
        UD_TRY(ud_slice_bring(r->slice, bit));
    ud_complex below = M_SQRT1_2 * (z_of_p ? I : 1);
    const ud_operator gate = {0,
                              1,
                              {r->slice->layout.place[qubit]},
                              .matrix = {M_SQRT1_2, conj(below), below, -M_SQRT1_2}};
    return ud_slice_add(r->slice, &gate);
}

static undula_status prepare_round(rounds *r)
{
    const ud_layout *layout = &r->slice->layout;
    while (ud_bit_count(r->left->x) > layout->local) {
        uint64_t inside = r->left->x & ~ud_layout_outside(layout);
        UD_TRY(turn_to_z(r, ud_lowest_bit(inside ? inside : r->left->x)));
    }
    uint64_t needed = 0;
    for (size_t i = 0; i < r->count; i++)
        if (ud_bit_count(needed | r->left[i].x) <= layout->local) needed |= r->left[i].x;
    return ud_slice_bring(r->slice, needed);
}

static undula_status measure_all(rounds *r, const ud_pauli_sums *sums, double *values)
{
    memcpy(r->left, sums->strings.items, r->count * sizeof *r->left);
    UD_TRY(measure_round(r));
    while (r->count) {
        UD_TRY(prepare_round(r));
        UD_TRY(measure_round(r));
    }
    UD_TRY(ud_slice_sum(r->slice, r->totals, sums->count + 1));
    ud_pauli_normalise(sums, r->totals, values);
    return UNDULA_OK;
}

undula_status ud_distributed_expect(const ud_state *state, const ud_pauli_sums *sums,
                                    double *values)
{
    size_t count = sums->strings.count;
    rounds r = {state->slice, ud_alloc(count, sizeof *r.left), ud_alloc(count, sizeof *r.here),
                count, ud_alloc_zeroed(sums->count + 1, sizeof *r.totals)};
    undula_status status =
        r.left && r.here && r.totals ? measure_all(&r, sums, values) : UNDULA_ENOMEM;
    ud_free(r.left);
    ud_free(r.here);
    ud_free(r.totals);
    return status;
}
