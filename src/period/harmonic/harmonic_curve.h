/* A curve as harmonic fits read it: grouped by band, and scaled so that sums lose nothing. */
#ifndef UD_PERIOD_HARMONIC_CURVE_H
#define UD_PERIOD_HARMONIC_CURVE_H

#include "period/grid.h"

typedef struct ud_harmonic_band {
    size_t first, count;
    double weight, variance; /* its shares of each */
} ud_harmonic_band;

/* Each band is padded with zeros to a multiple of UD_POINT_PADDING. */
typedef struct ud_harmonic_curve {
    size_t points, padded;
    double baseline;
    double time_error; /* the rounding of the times as they were given */
    double *time;      /* from 0 */
    double *weight;    /* w, which sum to 1 */
    double *signal;    /* w r, where r has weighted variance 1, and mean 0 in each band */
    ud_harmonic_band *bands;
    size_t band_count; /* 1 for a curve that has none */
    double log_weight; /* of the sum of 1 / error^2 */
    double spread;     /* the weight that lies at other times than its band's heaviest point */
} ud_harmonic_curve;

/* On a regular cadence, the rounding of the times can be all that tells two waves apart, and a fit
 * that used the difference would show ghosts of the true signal. That difference is smaller than
 * this share of a wave. The limit keeps it among the trials that the fast loops doubt. */
static inline double ud_harmonic_jitter(const ud_harmonic_curve *curve, double frequency)
{
    return UD_MIN(16 * frequency * curve->time_error, 1e-4);
}

double ud_harmonic_curve_bytes(const undula_light_curve *curve);
/* Release it with ud_harmonic_curve_free, after a failure too. */
undula_status ud_harmonic_curve_create(const undula_light_curve *curve, bool is_weighted,
                                       ud_harmonic_curve *out);
void ud_harmonic_curve_free(ud_harmonic_curve *curve);

#endif
