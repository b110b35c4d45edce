/* Gates and channels as matrices that act on a density matrix. Their qubit i has bits 2i and 2i
 * + 1.
 *
 * In the plain basis these are its row and its column. In the Pauli basis they number the shares of
 * Z, X, Y and I, each over the root of 2. There every such matrix is real, a Clifford gate only
 * permutes, and a Pauli error only scales. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_SUPEROPERATOR_H
#define UD_CIRCUIT_DENSE_DENSITY_SUPEROPERATOR_H

#include "base/monitor.h"
#include "circuit/model.h"

/* In the plain basis: 4^qubits rows. Many wide matrices take a while, so it may be interrupted. */
undula_status ud_superoperator_of(const ud_complex *kraus, size_t count, int qubits,
                                  ud_monitor *monitor, ud_complex *matrix);
/* In the Pauli basis, for one or two qubits. */
void ud_transfer_of(const ud_complex *kraus, size_t count, int qubits, double *transfer);
/* What a Pauli mixture multiplies each of the 4^qubits shares by. */
void ud_pauli_factors(const undula_circuit *circuit, const ud_channel *channel,
                      ud_complex *factors);

/* A matrix of one qubit that takes it from one basis, and leaves it in another. */
void ud_transfer_between(const double *transfer, bool from_pauli, bool to_pauli,
                         ud_complex *matrix);

/* Follows `transfer`, which is on `qubits`, with `later`, which is on `count` of them: these. */
void ud_transfer_follow(double *transfer, int qubits, const double *later, const int *places,
                        int count);
void ud_transfer_identity(double *transfer, int qubits);

#endif
