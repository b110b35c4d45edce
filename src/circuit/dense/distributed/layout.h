/* Where each qubit of a distributed state lies. A place below `local` is a bit of the index within
 * a slice, and each other is a bit of the rank's number. Qubits in the first kind are inside. */
#ifndef UD_CIRCUIT_DENSE_DISTRIBUTED_LAYOUT_H
#define UD_CIRCUIT_DENSE_DISTRIBUTED_LAYOUT_H

#include <stdbool.h>

#include "circuit/bits.h"

typedef struct ud_layout {
    int qubits, local;
    int place[UD_MASK_BITS], qubit_at[UD_MASK_BITS];
} ud_layout;

/* Both those inside and those outside are in rising order. */
ud_layout ud_layout_with_outside(int qubits, int local, uint64_t outside);
void ud_layout_swap(ud_layout *layout, int place, int other_place);

uint64_t ud_layout_outside(const ud_layout *layout);

/* The qubits that are outside when each slice is a stretch of the whole state. */
static inline uint64_t ud_layout_home(const ud_layout *layout)
{
    return ud_low_bits(layout->qubits) & ~ud_low_bits(layout->local);
}

/* Moves the bit of each qubit to its place. An index so becomes a rank, above an index within. */
uint64_t ud_layout_placed(const ud_layout *layout, uint64_t qubits);
/* The qubits outside that are 1 on this rank. */
uint64_t ud_layout_ones_on(const ud_layout *layout, uint64_t rank);

/* One of the 2^m - 1 trades that swap the m highest local places with the rank's bits in `bits`,
 * in rising order. Two partners have the same step. */
typedef struct ud_trade {
    uint64_t partner;
    uint64_t first, count; /* the amplitudes that go to it, and are replaced by its own */
} ud_trade;

ud_trade ud_layout_trade(const ud_layout *layout, uint64_t bits, uint64_t rank, uint64_t step);

#endif
