/* What each engine does with a plan of Pauli strings. States are whole in memory. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_ENGINE_H
#define UD_CIRCUIT_DENSE_PAULIS_ENGINE_H

#include "circuit/dense/paulis/plan.h"
#include "circuit/dense/state.h"

typedef struct ud_pauli_engine {
    /* Sets the plan's bits, all but the first. */
    void (*lay_out)(ud_pauli_plan *plan, const ud_job *job);
    /* Adds each string's weighted value to its slot. The sums do not depend on the threads. */
    undula_status (*measure)(const ud_pauli_plan *plan, const ud_state *bra, const ud_state *ket,
                             double *sums);
    /* Overwrites `to`, which has the ket's precision. The plan is not empty, and has no controls.
     */
    undula_status (*apply)(const ud_pauli_plan *plan, ud_state *to, const ud_state *ket);
} ud_pauli_engine;

extern const ud_pauli_engine ud_reference_paulis, ud_cpu_paulis, ud_device_paulis;

static inline const ud_pauli_engine *ud_pauli_engine_of(const ud_job *job)
{
    if (job->engine == UD_REFERENCE) return &ud_reference_paulis;
    return job->engine == UD_CPU ? &ud_cpu_paulis : &ud_device_paulis;
}

/* For the engines: adds what a pass has left in the place of each of its terms to the sums. */
void ud_pauli_collect(const ud_pauli_plan *plan, const ud_pauli_pass *pass, const double *by_term,
                      double *sums);

#endif
