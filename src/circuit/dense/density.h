/* The method "density_matrix": a state of twice the qubits. */
#ifndef UD_CIRCUIT_DENSE_DENSITY_H
#define UD_CIRCUIT_DENSE_DENSITY_H

#include "circuit/carrier.h"

extern const ud_carrier_kind ud_density_carrier;

/* Bit 2q of an index is qubit q of the row, and bit 2q + 1 is that of the column. */
static inline uint64_t ud_density_index(uint64_t row, uint64_t column)
{
    return ud_deposit_bits(row, 0x5555555555555555) | ud_deposit_bits(column, 0xAAAAAAAAAAAAAAAA);
}

#endif
