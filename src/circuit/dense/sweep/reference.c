/* The definition of each sweep: one amplitude at a time, in double. */
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/sweep/engine.h"

static undula_status restart(ud_state *state)
{
    ud_complex *amplitudes = memset(state->amplitudes, 0, ud_state_bytes(state));
    amplitudes[0] = 1;
    return UNDULA_OK;
}

static undula_status copy(ud_state *to, const ud_state *from, uint64_t bits)
{
    (void)bits;
    memcpy(to->amplitudes, from->amplitudes, ud_state_bytes(from));
    return UNDULA_OK;
}

static undula_status load(ud_state *state, ud_fill_fn fill, const void *context)
{
    fill(context, 0, ud_bit(state->qubits), state->amplitudes);
    return UNDULA_OK;
}

static undula_status gather(const ud_state *state, const uint64_t *indices, size_t count,
                            ud_complex *to)
{
    const ud_complex *amplitudes = state->amplitudes;
    for (size_t i = 0; i < count; i++) to[i] = amplitudes[indices[i]];
    return UNDULA_OK;
}

static undula_status marginal(const ud_state *state, const int *qubits, int count, double *chances)
{
    const ud_complex *amplitudes = state->amplitudes;
    memset(chances, 0, sizeof *chances << count);
    for (uint64_t index = 0; index < ud_bit(state->qubits); index++)
        chances[ud_basis_state_of(index, qubits, count)] += ud_norm(amplitudes[index]);
    return UNDULA_OK;
}

static undula_status reduce(const ud_state *state, const int *qubits, int count, ud_complex *matrix)
{
    const ud_complex *amplitudes = state->amplitudes;
    uint64_t mask = ud_mask_of(qubits, count);
    memset(matrix, 0, sizeof *matrix << 2 * count);
    for (uint64_t index = 0; index < ud_bit(state->qubits); index++) {
        ud_complex *row = matrix + (ud_basis_state_of(index, qubits, count) << count);
        for (uint64_t column = 0; column < ud_bit(count); column++) {
            uint64_t partner = (index & ~mask) | ud_index_of(column, qubits, count);
            row[column] += amplitudes[index] * conj(amplitudes[partner]);
        }
    }
    return UNDULA_OK;
}

/* The amplitude of one basis state of the targets, where the controls are 1 and the other qubits
 * are `others`. */
static ud_complex *place(const ud_state *state, const ud_sweep_site *site, uint64_t others,
                         uint64_t basis_state)
{
    return (ud_complex *)state->amplitudes +
           (others | site->controls | ud_index_of(basis_state, site->targets, site->target_count));
}

static undula_status multiply(ud_state *state, const ud_sweep_site *site, const ud_complex *matrix)
{
    uint64_t rows = ud_bit(site->target_count), spectators = ud_spectators(state, site), others = 0;
    ud_complex *before = ud_alloc(rows, sizeof *before);
    if (!before) return UNDULA_ENOMEM;
    undula_status status;
    do {
        for (uint64_t row = 0; row < rows; row++) before[row] = *place(state, site, others, row);
        for (uint64_t row = 0; row < rows; row++) {
            ud_complex sum = 0;
            for (uint64_t column = 0; column < rows; column++)
                sum += ud_site_entry(site, matrix, row, column) * before[column];
            *place(state, site, others, row) = sum;
        }
        status = ud_state_poll(state);
        others = ud_next_subset(others, spectators);
    } while (others && !status);
    ud_free(before);
    return status;
}

static undula_status diagonal(ud_state *state, const ud_sweep_site *site, const ud_complex *factors)
{
    ud_complex *amplitudes = state->amplitudes;
    for (uint64_t index = 0; index < ud_bit(state->qubits); index++) {
        if ((index & site->controls) != site->controls) continue;
        ud_complex factor = factors[ud_basis_state_of(index, site->targets, site->target_count)];
        amplitudes[index] *= site->conjugate ? conj(factor) : factor;
    }
    return UNDULA_OK;
}

static undula_status oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count)
{
    uint64_t spectators = ud_spectators(state, site), others = 0;
    do {
        for (size_t i = 0; i < count; i++) *place(state, site, others, marks[i]) *= -1;
        others = ud_next_subset(others, spectators);
    } while (others);
    return UNDULA_OK;
}

/* By halves, since a running sum of like terms would round the same way each time. */
static ud_complex sum_over(const ud_complex *amplitudes, uint64_t bits)
{
    if (!bits) return *amplitudes;
    uint64_t top = ud_bit(UD_MASK_BITS - 1 - __builtin_clzll(bits));
    return sum_over(amplitudes, bits ^ top) + sum_over(amplitudes + top, bits ^ top);
}

static undula_status diffuse(ud_state *state, const ud_sweep_site *site)
{
    uint64_t targets = ud_mask_of(site->targets, site->target_count);
    uint64_t spectators = ud_spectators(state, site), others = 0;
    do {
        ud_complex *amplitudes = place(state, site, others, 0);
        ud_complex mean = sum_over(amplitudes, targets) / (double)ud_bit(site->target_count);
        uint64_t at = 0;
        do {
            amplitudes[at] = 2 * mean - amplitudes[at];
            at = ud_next_subset(at, targets);
        } while (at);
        others = ud_next_subset(others, spectators);
    } while (others);
    return UNDULA_OK;
}

const ud_sweep_engine ud_reference_sweeps = {restart,  copy,     load,   gather,  marginal, reduce,
                                             multiply, diagonal, oracle, diffuse, NULL};
