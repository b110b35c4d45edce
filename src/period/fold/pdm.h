/* Phase dispersion minimisation: the variance within phase bins, over the variance of the curve. */
#ifndef UD_PERIOD_PDM_H
#define UD_PERIOD_PDM_H

#include "period/fold/fold.h"

/* A point's amount is its residual in units of `quantum`, above `count_bits` bits that hold a 1. So
 * one addition keeps both the sum and the count of a cell. */
typedef struct ud_pdm_packing {
    unsigned count_bits;
    double quantum;
} ud_pdm_packing;

typedef struct ud_pdm_problem {
    ud_fold_shape shape;
    const undula_light_curve *curve;
    ud_pdm_packing packing;
    const double *residual; /* of mean 0 and variance 1 */
} ud_pdm_problem;

/* `between` sums (a bin's sum)^2 / count over the `filled` bins of all covers. */
static inline double ud_pdm_theta(size_t points, size_t covers, double between, double filled)
{
    double count = (double)points, all = count * (double)covers;
    return filled < all ? (all - between) * (count - 1) / ((all - filled) * count) : INFINITY;
}

typedef struct ud_pdm_loops {
    ud_fold_score score; /* of a ud_pdm_problem */
} ud_pdm_loops;

ud_fold_reference ud_pdm_reference(const ud_pdm_problem *problem);

#endif
