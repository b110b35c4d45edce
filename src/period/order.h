/* Sorting and order statistics of numbers, none of which is NaN. */
#ifndef UD_PERIOD_ORDER_H
#define UD_PERIOD_ORDER_H

#include "base/status.h"

void ud_reverse(double *values, size_t count);
void ud_sort_rising(double *values, size_t count);

/* These two take linear time, and reorder `values`. */
double ud_select_rank(double *values, ptrdiff_t count, ptrdiff_t rank);
double ud_median(double *values, size_t count);

#endif
