/* What is done to a whole state outside any pass. Sums are in double on every backend, and do not
 * depend on the number of threads. Those that change the state add to its `error`. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_SWEEPS_H
#define UD_CIRCUIT_DENSE_SWEEP_SWEEPS_H

#include "circuit/dense/state.h"

/* Back to |0...0>, as it was opened. */
undula_status ud_state_restart(ud_state *state);
/* Both are open, for the same job and qubits. `from` need not be whole in memory. */
undula_status ud_state_copy(ud_state *to, const ud_state *from);
/* Replaces the state with the amplitudes that `fill` writes, a stretch at a time and on any
 * thread. */
typedef void (*ud_fill_fn)(const void *context, uint64_t first, size_t count, ud_complex *to);
undula_status ud_state_load(ud_state *state, ud_fill_fn fill, const void *context);

/* Trades the imaginary parts where a qubit is 0 for the real parts where it is 1. That qubit is in
 * memory, and the engine is not the reference, which keeps no state that needs it. */
undula_status ud_state_trade(ud_state *state, int qubit);

/* For the rest the state is whole in memory, as after a request that is `last`. */

undula_status ud_state_gather(const ud_state *state, const uint64_t *indices, size_t count,
                              ud_complex *to);
/* As a carrier's `marginal`, of at most 16 qubits, and `reduce`. */
undula_status ud_state_marginal(const ud_state *state, const int *qubits, int count,
                                double *chances);
undula_status ud_state_reduce(const ud_state *state, const int *qubits, int count,
                              ud_complex *matrix);

/* Where an operation acts. The first target is the low bit of a basis state. */
typedef struct ud_sweep_site {
    uint64_t controls;
    int target_count;
    int targets[UD_MASK_BITS];
    bool conjugate; /* the entries, as for the columns of a density matrix */
    bool transpose; /* with `conjugate`, this undoes the operation */
    bool wants_double;
} ud_sweep_site;

/* The operations of model.h. */
undula_status ud_state_multiply(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *matrix);
undula_status ud_state_diagonal(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *factors);
undula_status ud_state_oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                              size_t count);
undula_status ud_state_diffuse(ud_state *state, const ud_sweep_site *site);

#endif
