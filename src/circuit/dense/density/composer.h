/* Multiplies a density matrix's gates and channels together, qubit by qubit and pair by pair,
 * before they reach its queue. A qubit that noise has reached stays in the Pauli basis
 * (superoperator.h) until a wider gate or a reader needs the plain one. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_COMPOSER_H
#define UD_CIRCUIT_DENSE_DENSITY_COMPOSER_H

#include "circuit/dense/density/packer.h"
#include "circuit/dense/density/superoperator.h"

/* What waits on one qubit: a transfer matrix, and then a unitary. */
typedef struct ud_waiting_single {
    bool has_transfer, has_unitary, wants_double;
    double transfer[16];
    ud_complex unitary[4];
} ud_waiting_single;

/* A run of operations on two qubits, which comes before what waits on each. */
typedef struct ud_waiting_pair {
    int qubits[2];
    bool wants_double;
    ud_waiting_single lead[2];
    double transfer[256];
} ud_waiting_pair;

/* Start it as {packer}, with the bits of each qubit that a wider operation will reach. */
typedef struct ud_composer {
    ud_packer *packer;
    int rows[UD_MASK_BITS], columns[UD_MASK_BITS]; /* the bits of each qubit */
    uint64_t in_paulis;                            /* by the operators queued so far */
    double error;                                  /* that building the matrices has made */

    ud_waiting_single singles[UD_MASK_BITS];
    ud_waiting_pair *pairs[UD_MASK_BITS]; /* each qubit's, or NULL */
} ud_composer;

/* Forgets all that waits, and frees it. */
void ud_composer_discard(ud_composer *composer);

/* These take matrices whose first qubit is the low one. */
void ud_composer_unitary(ud_composer *composer, int qubit, const ud_complex *matrix,
                         bool wants_double);
undula_status ud_composer_transfer(ud_composer *composer, const uint32_t *qubits, int count,
                                   const double *transfer, bool wants_double);

/* Whether the qubit is in the plain basis with no more than a unitary waiting, and may stay so. */
bool ud_composer_is_plain(const ud_composer *composer, int qubit);

typedef enum ud_basis { UD_BASIS_PLAIN, UD_BASIS_PAULI, UD_BASIS_EITHER } ud_basis;

/* Queues all but what waits on single qubits. */
undula_status ud_composer_close_pairs(ud_composer *composer);
/* Queues all that waits on these qubits, and leaves them in this basis. */
undula_status ud_composer_release(ud_composer *composer, uint64_t qubits, ud_basis basis);
/* Likewise, but keeps only the qubit's diagonal, on its row's bit, or just the trace. The bits that
 * it no longer needs are left 0. */
undula_status ud_composer_finish(ud_composer *composer, int qubit, bool keeps_diagonal);

#endif
