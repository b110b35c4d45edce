/* A sum of Pauli strings, of any width. */
#ifndef UD_CIRCUIT_OBSERVE_OBSERVABLE_H
#define UD_CIRCUIT_OBSERVE_OBSERVABLE_H

#include "circuit/model.h"

/* X, Z, or with both Y. */
typedef struct ud_pauli_factor {
    uint32_t qubit : 30;
    uint32_t x : 1, z : 1;
} ud_pauli_factor;

/* Its factors are on different qubits, which rise. The identity has none. */
typedef struct ud_observable_term {
    double coefficient;
    size_t first, count; /* in `factors` */
} ud_observable_term;

struct undula_observable {
    UD_LIST(ud_observable_term) terms;
    UD_LIST(ud_pauli_factor) factors;
    size_t letters; /* of every dense label; 0 while there is none */
    uint32_t reach; /* one more than the highest qubit that a sparse label names */
};

/* The sum of the moduli of its coefficients, those of the identity left out. */
double ud_observable_weight(const undula_observable *observable);

/* Whether each suits a circuit of this many qubits. */
undula_status ud_observables_check(const undula_observable *const *observables, size_t count,
                                   uint32_t qubits);

#endif
