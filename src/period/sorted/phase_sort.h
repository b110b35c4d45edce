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

/* Points to a page, the unit in which runs take their room. */
#define UD_SORT_PAGE 256

typedef struct ud_placed_point {
    double phase, value;
} ud_placed_point;

/* One thread's memory for sorting. */
typedef struct ud_phase_sorter {
    const double *time; /* padded to a multiple of UD_POINT_PADDING */
    size_t points;
    uint32_t *order; /* the indices by rising phase, with room for twice their padded number */

    /* The cycle is cut into equal parts, so that each one's run of points fits the cache. */
    uint32_t runs;
    ud_placed_point *placed;
    uint32_t *ends, *links; /* in `placed`: where each run ends, and goes on after each page */
    uint64_t *items;        /* of one run: leading bits of phase above a place in `placed` */
    uint64_t *halfway;
    uint32_t *keys, *counts;
} ud_phase_sorter;

/* The bits in each of the two digits that a run of this many points is sorted by. */
int ud_phase_digit_bits(size_t points);

/* A multiple of 64. */
size_t ud_phase_sorter_bytes(size_t points);
ud_phase_sorter ud_phase_sorter_in(void *memory, const double *time, size_t points);

/* A padded copy of the times, from 0; or NULL. */
double *ud_phase_sort_times(const undula_light_curve *curve);

/* Sets the order. */
void ud_phase_sort_reference(const ud_phase_sorter *sorter, double period);
/* Sorts `count` items from `first` by their whole phases, and keeps the order of equals. */
void ud_phase_sort_items(const ud_phase_sorter *sorter, size_t first, size_t count);

/* For *_cpu.c files: the same order in linear time. One build serves both precisions. */
#ifdef UD_ISA
#include "base/simd.h"

#define ud_phase_deal UD_VARIANT_EXPAND(ud_phase_deal, UD_ISA, 64)
#define ud_phase_sort_run UD_VARIANT_EXPAND(ud_phase_sort_run, UD_ISA, 64)
#define ud_phase_sort_fast UD_VARIANT_EXPAND(ud_phase_sort, UD_ISA, 64)

/* Deals the points into runs, each with its value, or else its index. `values` is padded. */
void ud_phase_deal(const ud_phase_sorter *sorter, double period, const double *values);
/* Sets the items to those of one run, in order, and returns their number. */
size_t ud_phase_sort_run(const ud_phase_sorter *sorter, uint32_t run);
/* Does both, to set the order. */
void ud_phase_sort_fast(const ud_phase_sorter *sorter, double period);
#endif

#endif
