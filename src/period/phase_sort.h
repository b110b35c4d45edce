/* Putting a curve's points in order of phase, with ties in input order. Times count from 0.
 *
 * The order of two points can hang on the last bit of their phases, so every path in double
 * precision divides by the period, as ud_phase_of does. phase_sort.kernel has the device's side. */
#ifndef UD_PERIOD_PHASE_SORT_H
#define UD_PERIOD_PHASE_SORT_H

#include <math.h>

#include "period/method.h"

#define UD_MOST_SORTED_POINTS ((size_t)1 << 28)

static inline double ud_phase_of(double time, double period)
{
    double cycles = time / period;
    return cycles - floor(cycles);
}

typedef struct ud_placed_point {
    double phase;
    uint32_t index;
} ud_placed_point;

/* One thread's memory for sorting. */
typedef struct ud_phase_sorter {
    const double *time; /* padded to a multiple of UD_POINT_PADDING */
    size_t points;
    uint32_t
        *order; /* the indices by rising phase; after a sort, twice their padded room is free */

    int digit_bits;
    uint32_t *keys, *counts;
    uint64_t *halfway, *items;
    ud_placed_point *placed;
} ud_phase_sorter;

/* A multiple of 64. */
size_t ud_phase_sorter_bytes(size_t points);
ud_phase_sorter ud_phase_sorter_in(void *memory, const double *time, size_t points);

/* A padded copy of the times, from 0; or NULL. */
double *ud_phase_sort_times(const undula_light_curve *curve);

void ud_phase_sort_reference(const ud_phase_sorter *sorter, double period);
/* Sorts `count` places of the order from `first`, whose indices rise. */
void ud_phase_sort_run(const ud_phase_sorter *sorter, double period, size_t first, size_t count);

/* For *_cpu.c files: the same order in linear time. One build serves both precisions. */
#ifdef UD_ISA
#include "base/simd.h"

#define ud_phase_sort_fast UD_VARIANT_EXPAND(ud_phase_sort, UD_ISA, 64)
void ud_phase_sort_fast(const ud_phase_sorter *sorter, double period);

#if UD_REAL_BITS == 64
UD_INLINE vec vec_phase_of(vec time, double period)
{
    vec cycles = time / period, rest = cycles - vec_round(cycles);
    return rest + (vec)((ivec)(rest < 0) & (ivec)vec_fill(1));
}
#endif
#endif

#endif
