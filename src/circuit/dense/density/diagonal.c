/* Outcomes from the diagonal of a density matrix. The roots of its entries make a small state on
 * the host, so the sampler is that of state vectors. */
#include <math.h>

#include "circuit/dense/density/parts.h"
#include "circuit/dense/probabilities.h"
#include "circuit/dense/sampling.h"
#include "circuit/dense/sweep/sweeps.h"

#define GATHER_BITS 16
/* Stands for the bit of a qubit that has none, and so is 0. */
#define ABSENT ud_bit(UD_PACKED + 1)

/* About what rounding leaves of a zero, as a share of the likeliest outcome. */
static const double rounding_noise[] = {[UD_SINGLE] = 1e-6, [UD_DOUBLE] = 4e-15};

/* Of the qubits from `first` on. Any before them have been traced out. */
typedef struct diagonal {
    int first, qubits;
    ud_complex *entries; /* at least a block */
} diagonal;

static int first_qubit(const ud_circuit_task *task, const ud_density_route *route)
{
    return route->finishes ? task->wiring->hidden : 0;
}

double ud_density_reading_bytes(const ud_circuit_task *task, const ud_density_route *route)
{
    int qubits = (int)task->wiring->circuit->qubits;
    double bytes = ldexp(sizeof(ud_complex), qubits - first_qubit(task, route));
    if (task->question > UD_ASK_PROBABILITIES) return bytes;
    double wanted = task->question == UD_ASK_COUNTS ? (double)task->shots
                                                    : 2 * (double)task->settings->max_outcomes;
    return bytes + fmin(wanted, ldexp(2, qubits - task->wiring->hidden)) * 2 * sizeof(ud_outcome);
}

/* The index bits that go with the value 1 of a qubit. */
static uint64_t bits_of_one(const ud_density *d, int qubit)
{
    if (!(d->has_row & ud_bit(qubit))) return ABSENT;
    uint64_t column = d->has_column & ud_bit(qubit) ? ud_bit(d->composer.columns[qubit]) : 0;
    return ud_packer_places(&d->packer, ud_bit(d->composer.rows[qubit]) | column);
}

/* `places` has the index of each entry of the first stretch; `indices` has as much room. */
static undula_status gather(const ud_density *d, const diagonal *to, uint64_t *places,
                            uint64_t *indices)
{
    size_t count = ud_bit(UD_MIN(to->qubits, GATHER_BITS));
    places[0] = 0;
    for (size_t i = 1; i < count; i++)
        places[i] = places[i & (i - 1)] | bits_of_one(d, to->first + ud_lowest_bit(i));
    for (uint64_t start = 0; start < ud_bit(to->qubits); start += count) {
        uint64_t base = 0;
        for (uint64_t left = start; left;) base |= bits_of_one(d, to->first + ud_pop_bit(&left));
        for (size_t i = 0; i < count; i++) indices[i] = (base | places[i]) & ud_low_bits(UD_PACKED);
        ud_complex *entries = to->entries + start;
        UD_TRY(ud_state_gather(&d->queue.state, indices, count, entries));
        for (size_t i = 0; i < count; i++) {
            if ((base | places[i]) & ud_bit(UD_PACKED)) entries[i] = cimag(entries[i]);
            if ((base | places[i]) & ABSENT) entries[i] = 0;
        }
        UD_TRY(ud_progress_again(&d->queue.state.job->monitor));
    }
    return UNDULA_OK;
}

/* For a qubit in the Pauli basis, what was gathered is the shares of Z and I. */
static void leave_paulis(const diagonal *of, uint64_t qubits)
{
    while (qubits) {
        size_t half = ud_bit(ud_pop_bit(&qubits) - of->first);
        for (size_t i = 0; i < ud_bit(of->qubits); i = (i + half + 1) & ~half) {
            double z = creal(of->entries[i]), identity = creal(of->entries[i + half]);
            of->entries[i] = sqrt(0.5) * (identity + z);
            of->entries[i + half] = sqrt(0.5) * (identity - z);
        }
    }
}

/* Free its entries afterwards, even on failure. */
static undula_status read_diagonal(ud_density *d, diagonal *out)
{
    const ud_circuit_task *task = ud_density_task(d);
    *out = (diagonal){.first = first_qubit(task, &d->route)};
    out->qubits = (int)task->wiring->circuit->qubits - out->first;
    UD_TRY(ud_density_settle(d, UD_BASIS_EITHER, UD_FLUSH_GATES));
    size_t stretch = ud_bit(UD_MIN(out->qubits, GATHER_BITS));
    out->entries = ud_alloc(ud_bit(UD_MAX(out->qubits, UD_BLOCK_BITS)), sizeof *out->entries);
    uint64_t *indices = out->entries ? ud_alloc(2 * stretch, sizeof *indices) : NULL;
    undula_status status = indices ? gather(d, out, indices, indices + stretch) : UNDULA_ENOMEM;
    ud_free(indices);
    if (!status) leave_paulis(out, d->composer.in_paulis);
    return status;
}

undula_status ud_density_marginal(ud_carrier *carrier, const int *qubits, int count,
                                  double *chances)
{
    diagonal all;
    undula_status status = read_diagonal((ud_density *)carrier, &all);
    for (size_t i = 0; i < ud_bit(count); i++) chances[i] = 0;
    for (size_t i = 0; !status && i < ud_bit(all.qubits); i++) {
        size_t value = 0;
        for (int k = 0; k < count; k++) value |= (i >> qubits[k] & 1) << k;
        chances[value] += creal(all.entries[i]);
    }
    /* A branch made of rounding alone would have no state to go on with. */
    double least = 0;
    for (size_t i = 0; i < ud_bit(count); i++) least = fmax(least, chances[i]);
    least *= rounding_noise[((ud_density *)carrier)->queue.state.precision];
    for (size_t i = 0; i < ud_bit(count); i++)
        if (chances[i] <= least) chances[i] = 0;
    ud_free(all.entries);
    return status;
}

/* Free its amplitudes afterwards, even on failure. */
static undula_status read_roots(ud_density *d, ud_state *roots, double *largest)
{
    diagonal all;
    undula_status status = read_diagonal(d, &all);
    int hidden = ud_density_task(d)->wiring->hidden - all.first, qubits = all.qubits - hidden;
    *roots = (ud_state){.engine = &ud_reference_state,
                        .job = d->queue.state.job,
                        .qubits = qubits,
                        .precision = UD_DOUBLE,
                        .plan.tiling.width = UD_MAX(qubits, UD_BLOCK_BITS),
                        .amplitudes = all.entries,
                        .threads = 1};
    *largest = 0;
    for (size_t i = 0; !status && i < ud_bit(roots->plan.tiling.width); i++) {
        double sum = 0;
        for (size_t k = 0; i < ud_bit(qubits) && k < ud_bit(hidden); k++)
            sum += creal(all.entries[(i << hidden) + k]);
        all.entries[i] = sum < 0 ? 0 : sqrt(sum);
        *largest = UD_MAX(*largest, sum);
    }
    return status;
}

undula_status ud_density_sample(ud_carrier *carrier, uint64_t shots, uint64_t seed,
                                ud_tally *counts)
{
    ud_state roots;
    double largest;
    undula_status status = read_roots((ud_density *)carrier, &roots, &largest);
    if (!status) status = ud_sample(&roots, 0, shots, seed, carrier->span, counts);
    ud_free(roots.amplitudes);
    return status;
}

undula_status ud_density_list(ud_carrier *carrier, size_t most, ud_tally *probabilities)
{
    ud_density *d = (ud_density *)carrier;
    ud_state roots;
    double largest;
    undula_status status = read_roots(d, &roots, &largest);
    if (!status) status = ud_list_probabilities(&roots, 0, most, carrier->span, probabilities);
    ud_free(roots.amplitudes);
    if (status) return status;
    size_t kept = 0;
    for (size_t i = 0; i < probabilities->count; i++)
        if (probabilities->items[i].amount > largest * rounding_noise[d->queue.state.precision])
            probabilities->items[kept++] = probabilities->items[i];
    probabilities->count = kept;
    return UNDULA_OK;
}
