#include "circuit/observe/expectation.h"
#include "circuit/dense/paulis.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
undula_status ud_expectation_answer(const ud_carrier_kind *kind, const ud_carrier_setup *setup) PENDING
undula_status ud_vector_expect(const ud_state *state, const ud_pauli_sums *sums, double *values) PENDING
undula_status ud_density_expect(const ud_state *state, const ud_pauli_sums *sums, double *values) PENDING
