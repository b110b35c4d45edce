/* The algebra of Kraus sets: `count` matrices on `qubits` qubits, one after another. */
#ifndef UD_CIRCUIT_NOISE_KRAUS_H
#define UD_CIRCUIT_NOISE_KRAUS_H

#include "circuit/model.h"

typedef struct ud_kraus_set {
    uint32_t qubits;
    UD_LIST(ud_complex) entries;
} ud_kraus_set;

static inline size_t ud_kraus_size(uint32_t qubits)
{
    return ud_bit(2 * (int)qubits);
}

static inline size_t ud_kraus_count(const ud_kraus_set *set)
{
    return set->entries.count / ud_kraus_size(set->qubits);
}

undula_status ud_kraus_check_width(size_t qubits);
/* Refuses a set that does not keep the trace, and mends one that nearly does. */
undula_status ud_kraus_complete(ud_kraus_set *set);
/* The same channel, from as few matrices as it can have. */
undula_status ud_kraus_shorten(ud_kraus_set *set);
/* Follows the set with another, which acts on these of its qubits. */
undula_status ud_kraus_follow(ud_kraus_set *set, const ud_kraus_set *later, const uint32_t *qubits);
/* If the channel is a Pauli mixture, gives its probabilities at x + (z << qubits), for the caller
 * to free; else NULL. */
undula_status ud_kraus_as_paulis(const ud_kraus_set *set, double **probabilities);

/* Writes a gate on the lowest bits, controls and all, as a matrix with this many rows. */
void ud_operator_as_matrix(const ud_operator *gate, size_t rows, ud_complex *matrix);

/* The transform of Walsh and Hadamard, not normalised. `count` is a power of two. */
void ud_walsh(ud_complex *values, size_t count);

#endif
