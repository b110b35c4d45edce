/* The generalised Lomb-Scargle periodogram: the share of the weighted variance that a sinusoid,
 * fitted together with a constant, explains. */
#ifndef UD_PERIOD_GLS_H
#define UD_PERIOD_GLS_H

#include <float.h>

#include "period/method.h"
#include "period/sums.h"

extern const ud_option_group ud_gls_options;

/* The arrays are padded with zeros to a multiple of UD_POINT_PADDING. */
typedef struct ud_gls_problem {
    size_t points;
    double baseline;
    const double *time;   /* from 0 */
    const double *weight; /* w, which sum to 1 */
    const double *signal; /* w r, where r has weighted mean 0 and variance 1 */
    double spread;        /* the weight that lies at other times than the heaviest point's */
    bool fit_mean;
    double sum_accuracy; /* of the fast loops */
    const ud_grid *grid;
    double *power;
} ud_gls_problem;

/* The variance that rounding alone gives a sine or cosine. One with no more cannot be fitted. */
static inline double ud_gls_noise_floor(const ud_gls_problem *problem, double frequency)
{
    double noise = 64 * DBL_EPSILON * (1 + frequency * problem->baseline);
    return noise * noise * UD_MIN(2 * problem->spread, 1);
}

/* The explained variance, from the sums of a cosine and a sine that are all but uncorrelated. */
double ud_gls_explained(double yc, double ys, double cc, double ss, double cs, double noise_floor);

/* `context` is the problem. */
double ud_gls_reference(const void *context, double frequency);

typedef struct ud_gls_loops {
    ud_sums_consumer from_sums; /* its context is the problem */
    /* In double precision this is the careful loop, and never gives NaN. */
    double (*direct)(const void *problem, double frequency);
} ud_gls_loops;

/* By transform if `sums` is not NULL, and otherwise by direct sums. */
undula_status ud_gls_on_device(ud_job *job, const ud_gls_problem *problem,
                               const ud_sums_request *sums);

#endif
