/* Expectation values of Pauli sums on the dense methods. Both divide by the norm. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_H
#define UD_CIRCUIT_DENSE_PAULIS_H

#include "circuit/carrier.h"
#include "circuit/dense/state.h"

undula_status ud_vector_expect(const ud_state *state, const ud_pauli_sums *sums, double *values);
/* The state is a density matrix, laid out as density.h says. */
undula_status ud_density_expect(const ud_state *state, const ud_pauli_sums *sums, double *values);

#endif
