/* Bringing a curve's numbers into a range where sums lose nothing, whatever their units. */
#ifndef UD_PERIOD_SCALING_H
#define UD_PERIOD_SCALING_H

#include "period/curve/curve.h"

/* Sets weights that sum to 1, and returns the point with the largest. */
size_t ud_curve_weights(const undula_light_curve_info *curve, double *weight);

/* Sets values of weighted mean 0 and variance 1, or exact zeros for a constant curve, and returns
 * the deviation that it divided by. `weight` may be NULL; `origin` is the heaviest point. */
double ud_curve_residuals(const undula_light_curve_info *curve, const double *weight, size_t origin,
                          double *residual);

/* Maps the values onto 0 to 1; a constant curve gives zeros. */
void ud_curve_unit_range(const undula_light_curve_info *curve, double *share);

typedef struct ud_spread {
    double mean, deviation; /* which divides by the count, and is exactly 0 for equal values */
} ud_spread;

ud_spread ud_spread_of(const double *values, size_t count);

/* How many deviations `value` lies above the mean. */
static inline double ud_standard_score(ud_spread spread, double value)
{
    return spread.deviation > 0 ? (value - spread.mean) / spread.deviation : 0;
}

#endif
