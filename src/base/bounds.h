/* Checking long lists of numbers, two at a time, which a compiler will not do by itself. A NaN
 * fails each check. */
#ifndef UD_BASE_BOUNDS_H
#define UD_BASE_BOUNDS_H

#include <stdbool.h>
#include <stddef.h>

/* Whether each lies from `low` to `high`, both included. */
bool ud_all_within(const double *values, size_t count, double low, double high);

/* Whether each values[i], for i from `begin` to before `end`, is within `slack` of
 * origin + i * step. */
bool ud_all_near_line(const double *values, size_t begin, size_t end, double origin, double step,
                      double slack);

#endif
