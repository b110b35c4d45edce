/* The method "density_matrix": a state of twice the qubits. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_H
#define UD_CIRCUIT_DENSE_DENSITY_H

#include "circuit/dense/queue.h"

extern const ud_carrier_kind ud_density_carrier;

/* The bits of the state that the task would take: two for each qubit, or for outcomes often far
 * fewer. The backend does not change it. */
undula_status ud_density_bits(const ud_circuit_task *task, int64_t *bits);

/* Makes the state of a carrier of that kind the plain matrix, whole in memory. It may evolve on. */
undula_status ud_density_make_whole(ud_carrier *carrier);
ud_queue *ud_density_queue(ud_carrier *carrier);

/* For expectation values, bit 2q of an index is qubit q of the row, and bit 2q + 1 is that of the
 * column. */
static inline uint64_t ud_density_index(uint64_t row, uint64_t column)
{
    return ud_deposit_bits(row, 0x5555555555555555) | ud_deposit_bits(column, 0xAAAAAAAAAAAAAAAA);
}

#endif
