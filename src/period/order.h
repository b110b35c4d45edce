/* Sorting and order statistics of numbers, none of which is NaN. */
#ifndef UD_PERIOD_ORDER_H
#define UD_PERIOD_ORDER_H

#include "base/monitor.h"

void ud_reverse(double *values, size_t count);
/* As qsort, but `monitor` can cancel it, since millions of items take seconds. */
undula_status ud_sort(ud_monitor *monitor, void *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *));
/* Without a monitor, it cannot fail. */
undula_status ud_sort_rising(ud_monitor *monitor, double *values, size_t count);

/* These two take linear time, and reorder `values`. */
double ud_select_rank(double *values, ptrdiff_t count, ptrdiff_t rank);
double ud_median(double *values, size_t count);

#endif
