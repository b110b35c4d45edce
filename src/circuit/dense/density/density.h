/* The method "density_matrix": a state of twice the qubits. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_DENSITY_H
#define UD_CIRCUIT_DENSE_DENSITY_DENSITY_H

#include "circuit/dense/queue.h"

extern const ud_carrier_kind ud_density_carrier;

/* What a task would take on a fast backend. */
typedef struct ud_density_cost {
    int64_t bits; /* of its state, which for outcomes may be far fewer than two for each qubit */
    double work;  /* the amplitudes that all its operations on several qubits go through */
    double gain;  /* the most that the error of its answer is to that of its state */
} ud_density_cost;

undula_status ud_density_find_cost(const ud_circuit_task *task, ud_density_cost *cost);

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
