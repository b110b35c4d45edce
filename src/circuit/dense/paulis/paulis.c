#include "circuit/dense/paulis/paulis.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "circuit/dense/density/density.h"
#include "circuit/dense/paulis/engine.h"
#include "circuit/dense/sweep/sweeps.h"
#include "circuit/observe/terms.h"

static undula_status wire_sum(ud_pauli_sums *sums, size_t slot, const ud_terms *terms)
{
    size_t first = sums->strings.count;
    double largest = 0;
    for (size_t i = terms->first[slot]; i < terms->first[slot + 1]; i++) {
        const ud_observable_term *term = &terms->terms.items[i];
        ud_pauli_string string = {.weight = term->coefficient, .slot = slot};
        for (size_t k = term->first; k < term->first + term->count; k++) {
            ud_pauli_factor factor = terms->factors.items[k];
            string.x |= (uint64_t)factor.x << factor.qubit;
            string.z |= (uint64_t)factor.z << factor.qubit;
        }
        UD_TRY(UD_LIST_ADD(sums->strings, &string, 1));
        largest = fmax(largest, fabs(string.weight));
    }
    frexp(largest, &sums->exponents[slot]);
    for (size_t i = first; i < sums->strings.count; i++)
        sums->strings.items[i].weight =
            ldexp(sums->strings.items[i].weight, -sums->exponents[slot]);
    return UNDULA_OK;
}

undula_status ud_pauli_sums_wire(ud_pauli_sums *sums, const ud_circuit_task *task)
{
    sums->count = task->count;
    sums->exponents = ud_alloc(task->count + 1, sizeof *sums->exponents);
    sums->constants = task->terms->constants;
    if (!sums->exponents) return UNDULA_ENOMEM;
    for (size_t slot = 0; slot < task->count; slot++) UD_TRY(wire_sum(sums, slot, task->terms));
    const ud_pauli_string norm = {.weight = 1, .slot = task->count};
    return UD_LIST_ADD(sums->strings, &norm, 1);
}

static int by_x(const void *left, const void *right)
{
    const ud_pauli_string *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

undula_status ud_pauli_sums_plan(ud_pauli_sums *sums, const ud_pauli_subject *subject)
{
    if (!subject->is_mixed)
        return ud_pauli_plan_make(&sums->plan, subject, UD_PAULI_EXPECT, sums->strings.items,
                                  sums->strings.count);
    qsort(sums->strings.items, sums->strings.count, sizeof *sums->strings.items, by_x);
    return UNDULA_OK;
}

void ud_pauli_sums_free(ud_pauli_sums *sums)
{
    ud_free(sums->exponents);
    ud_free(sums->strings.items);
    ud_pauli_plan_free(&sums->plan);
}

void ud_pauli_normalise(const ud_pauli_sums *sums, const double *totals, double *values)
{
    for (size_t i = 0; i < sums->count; i++)
        values[i] = sums->constants[i] + ldexp(totals[i] / totals[sums->count], sums->exponents[i]);
}

undula_status ud_vector_expect(const ud_state *state, const ud_pauli_sums *sums, double *values)
{
    double *totals = ud_alloc_zeroed(sums->count + 1, sizeof *totals);
    if (!totals) return UNDULA_ENOMEM;
    double start = ud_job_clock(state->job);
    undula_status status =
        ud_pauli_engine_of(state->job)->measure(&sums->plan, state, state, totals);
    ud_state_note(state, "Pauli strings", start, (double)sums->plan.passes.count,
                  8 * (double)sums->plan.groups.count);
    if (!status) ud_pauli_normalise(sums, totals, values);
    ud_free(totals);
    return status;
}

/* The entries of a density matrix whose row and column differ by one x. */
typedef struct band {
    int qubits;
    uint64_t *indices;
    ud_complex *entries; /* by column */
} band;

static undula_status fetch_band(const ud_state *state, band *b, uint64_t x)
{
    uint64_t rows = ud_density_index(ud_low_bits(b->qubits), 0), row = 0;
    uint64_t flip = ud_density_index(x, 0);
    for (size_t i = 0; i < ud_bit(b->qubits); i++, row = ud_next_subset(row, rows))
        b->indices[i] = (row ^ flip) | row << 1;
    return ud_state_gather(state, b->indices, ud_bit(b->qubits), b->entries);
}

/* Leaves in entry z the sum of all entries, each with the sign of its parity with z. */
static void transform_band(band *b)
{
    size_t count = ud_bit(b->qubits);
    for (size_t half = 1; half < count; half *= 2)
        for (size_t low = 0; low < count; low = (low + half + 1) & ~half) {
            ud_complex first = b->entries[low], second = b->entries[low + half];
            b->entries[low] = first + second;
            b->entries[low + half] = first - second;
        }
}

static undula_status sum_bands(const ud_state *state, const ud_pauli_sums *sums, band *b,
                               double *totals)
{
    for (size_t i = 0; i < sums->strings.count; i++) {
        const ud_pauli_string *string = &sums->strings.items[i];
        if (!i || string->x != string[-1].x) {
            UD_TRY(ud_progress_again(&state->job->monitor));
            UD_TRY(fetch_band(state, b, string->x));
            transform_band(b);
        }
        /* Each Y brings a factor of -i. */
        int turns = ud_bit_count(string->x & string->z);
        ud_complex sum = b->entries[string->z];
        totals[string->slot] +=
            (turns & 2 ? -string->weight : string->weight) * (turns & 1 ? cimag(sum) : creal(sum));
    }
    return UNDULA_OK;
}

undula_status ud_density_expect(const ud_state *state, const ud_pauli_sums *sums, double *values)
{
    band b = {.qubits = state->qubits / 2};
    b.indices = ud_alloc(ud_bit(b.qubits), sizeof *b.indices);
    b.entries = ud_alloc(ud_bit(b.qubits), sizeof *b.entries);
    double *totals = ud_alloc_zeroed(sums->count + 1, sizeof *totals);
    undula_status status =
        b.indices && b.entries && totals ? sum_bands(state, sums, &b, totals) : UNDULA_ENOMEM;
    if (!status) ud_pauli_normalise(sums, totals, values);
    ud_free(b.indices);
    ud_free(b.entries);
    ud_free(totals);
    return status;
}
