/* Sets of qubits, and indices of amplitudes, as 64-bit masks. */
#ifndef UD_CIRCUIT_BITS_H
#define UD_CIRCUIT_BITS_H

#include <stdint.h>

#define UD_MASK_BITS 64

static inline uint64_t ud_bit(int position)
{
    return (uint64_t)1 << position;
}

/* `count` is below 64. */
static inline uint64_t ud_low_bits(int count)
{
    return ud_bit(count) - 1;
}

static inline int ud_bit_count(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

/* `mask` is not empty. */
static inline int ud_lowest_bit(uint64_t mask)
{
    return __builtin_ctzll(mask);
}

/* Removes the lowest bit of a mask that is not empty, and returns its position. */
static inline int ud_pop_bit(uint64_t *mask)
{
    int position = ud_lowest_bit(*mask);
    *mask &= *mask - 1;
    return position;
}

/* Spreads the low bits of `value` over the positions in `mask`. */
static inline uint64_t ud_deposit_bits(uint64_t value, uint64_t mask)
{
    uint64_t spread = 0;
    for (; mask; value >>= 1) spread |= (value & 1) << ud_pop_bit(&mask);
    return spread;
}

/* The reverse. */
static inline uint64_t ud_extract_bits(uint64_t spread, uint64_t mask)
{
    uint64_t value = 0;
    for (int bit = 0; mask; bit++) value |= (spread >> ud_pop_bit(&mask) & 1) << bit;
    return value;
}

/* Counts through the subsets of `mask` in rising order, and wraps to 0. */
static inline uint64_t ud_next_subset(uint64_t subset, uint64_t mask)
{
    return (subset - mask) & mask;
}

#endif
