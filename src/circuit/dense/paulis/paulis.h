/* Expectation values of Pauli sums on the dense methods. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_PAULIS_H
#define UD_CIRCUIT_DENSE_PAULIS_PAULIS_H

#include "circuit/carrier.h"
#include "circuit/dense/paulis/plan.h"
#include "circuit/dense/state.h"

/* Start it as {0}. Threads may share it. */
struct ud_pauli_sums {
    size_t count;
    /* For each sum, the power of two that is taken out of its weights, so that floats hold them. */
    int *exponents;
    const double *constants;          /* what each sum has beside its strings */
    UD_LIST(ud_pauli_string) strings; /* a slot for each sum, and a last one for the norm */
    ud_pauli_plan plan;
};

/* The task's observables, with their strings in the order of their slots. The wired circuit is
 * known to fit in memory. */
undula_status ud_pauli_sums_wire(ud_pauli_sums *sums, const ud_circuit_task *task);
/* Each of the two calls below needs this first. It may reorder the strings. */
undula_status ud_pauli_sums_plan(ud_pauli_sums *sums, const ud_pauli_subject *subject);
void ud_pauli_sums_free(ud_pauli_sums *sums);

/* From each slot's total. */
void ud_pauli_normalise(const ud_pauli_sums *sums, const double *totals, double *values);

/* Both divide by the norm. The state is whole in memory. */
undula_status ud_vector_expect(const ud_state *state, const ud_pauli_sums *sums, double *values);
/* The state is a density matrix, laid out as density.h says. */
undula_status ud_density_expect(const ud_state *state, const ud_pauli_sums *sums, double *values);

#endif
