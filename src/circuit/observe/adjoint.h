/* The adjoint method: the observable, as the bra, goes back through the circuit, and meets the
 * state at each round. One run is for one row of inputs and one sum. */
#ifndef UD_CIRCUIT_OBSERVE_ADJOINT_H
#define UD_CIRCUIT_OBSERVE_ADJOINT_H

#include "circuit/dense/paulis/paulis.h"
#include "circuit/observe/gradient.h"
#include "circuit/observe/rounds.h"

/* Start it as {0}. */
typedef struct ud_adjoint {
    const ud_gradient_job *asked;
    const undula_circuit *circuit; /* the wired one */
    ud_rounds rounds;
    ud_pauli_plan *observables; /* each applies one sum */
    ud_pauli_plan overlap;
    double host_bytes; /* with the caller's */
} ud_adjoint;

undula_status ud_adjoint_plan(ud_adjoint *adjoint, const ud_gradient_job *asked);
void ud_adjoint_free(ud_adjoint *adjoint);

/* For run `number`. */
ud_values ud_adjoint_inputs(const ud_adjoint *adjoint, size_t number);
/* Turns a copy of the ket into the sum applied to it. */
undula_status ud_adjoint_start_bra(const ud_adjoint *adjoint, size_t number, ud_state *bra,
                                   const ud_state *ket);
/* Sets the value, from the two at any one place in the circuit. */
undula_status ud_adjoint_set_value(const ud_adjoint *adjoint, size_t number, const ud_state *bra,
                                   const ud_state *ket);
/* From the slots that all rounds have measured. */
undula_status ud_adjoint_set_gradient(const ud_adjoint *adjoint, size_t number,
                                      const double *slots);

#endif
