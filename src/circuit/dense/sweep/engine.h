/* What each engine does for sweeps.h. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_ENGINE_H
#define UD_CIRCUIT_DENSE_SWEEP_ENGINE_H

#include "circuit/dense/sweep/sweeps.h"

typedef struct ud_sweep_engine {
    undula_status (*restart)(ud_state *state);
    /* Copies the amplitudes whose index has no bit outside `bits`. The precisions may differ. */
    undula_status (*copy)(ud_state *to, const ud_state *from, uint64_t bits);
    /* Writes the first 2^qubits amplitudes. */
    undula_status (*load)(ud_state *state, ud_fill_fn fill, const void *context);
    undula_status (*gather)(const ud_state *state, const uint64_t *indices, size_t count,
                            ud_complex *to);
    undula_status (*marginal)(const ud_state *state, const int *qubits, int count, double *chances);
    undula_status (*reduce)(const ud_state *state, const int *qubits, int count,
                            ud_complex *matrix);
    undula_status (*multiply)(ud_state *state, const ud_sweep_site *site, const ud_complex *matrix);
    undula_status (*diagonal)(ud_state *state, const ud_sweep_site *site,
                              const ud_complex *factors);
    undula_status (*oracle)(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count);
    undula_status (*diffuse)(ud_state *state, const ud_sweep_site *site);
    undula_status (*trade)(ud_state *state, int qubit);
} ud_sweep_engine;

extern const ud_sweep_engine ud_reference_sweeps, ud_cpu_sweeps, ud_device_sweeps;

const ud_sweep_engine *ud_sweeps_of(const ud_state *state);

static inline uint64_t ud_mask_of(const int *qubits, int count)
{
    uint64_t mask = 0;
    for (int i = 0; i < count; i++) mask |= ud_bit(qubits[i]);
    return mask;
}

/* Between a basis state of some qubits and the bits of an index. */
static inline uint64_t ud_index_of(uint64_t basis_state, const int *qubits, int count)
{
    uint64_t index = 0;
    for (int i = 0; i < count; i++) index |= (basis_state >> i & 1) << qubits[i];
    return index;
}

static inline uint64_t ud_basis_state_of(uint64_t index, const int *qubits, int count)
{
    uint64_t basis_state = 0;
    for (int i = 0; i < count; i++) basis_state |= (index >> qubits[i] & 1) << i;
    return basis_state;
}

/* The lowest bits of `mask`, up to `count` of them. */
static inline uint64_t ud_lowest_bits(uint64_t mask, int count)
{
    uint64_t rest = mask;
    for (; rest && count > 0; count--) rest &= rest - 1;
    return mask ^ rest;
}

/* The qubits that are neither targets nor controls. */
static inline uint64_t ud_spectators(const ud_state *state, const ud_sweep_site *site)
{
    return ud_low_bits(state->qubits) & ~site->controls &
           ~ud_mask_of(site->targets, site->target_count);
}

static inline ud_complex ud_site_entry(const ud_sweep_site *site, const ud_complex *matrix,
                                       uint64_t row, uint64_t column)
{
    int bits = site->target_count;
    ud_complex entry = matrix[site->transpose ? column << bits | row : row << bits | column];
    return site->conjugate ? conj(entry) : entry;
}

#endif
