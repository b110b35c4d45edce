/* The generalised Lomb-Scargle periodogram: the share of the weighted variance that a sinusoid,
 * fitted together with a constant for each band, explains. */
#ifndef UD_PERIOD_GLS_H
#define UD_PERIOD_GLS_H

#include <float.h>

#include "period/harmonic.h"

/* The variance that rounding alone gives a sine or cosine. One with no more cannot be fitted. */
static inline double ud_gls_noise_floor(const ud_harmonic_curve *curve, double frequency)
{
    double noise = 64 * DBL_EPSILON * (1 + frequency * curve->baseline);
    return noise * noise * UD_MIN(2 * curve->spread, 1);
}

/* The explained variance, from the sums of a cosine and a sine that are all but uncorrelated. */
double ud_gls_explained(double yc, double ys, double cc, double ss, double cs, double noise_floor);

/* `context` is a ud_harmonic_problem. */
double ud_gls_reference(const void *context, double frequency);

#endif
