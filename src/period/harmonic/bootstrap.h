/* False alarms from resampling: the highest powers of curves that have no period. */
#ifndef UD_PERIOD_BOOTSTRAP_H
#define UD_PERIOD_BOOTSTRAP_H

#include "period/method.h"

/* Redraws (value, error) pairs within each band, at the same times, and searches each such curve
 * on the result's grid. Gives their highest powers in rising order. Only within an attempt. */
undula_status ud_bootstrap_maxima(ud_job *job, const undula_periodogram *result, uint64_t seed,
                                  size_t count, double *maxima);

/* (1 + the number of maxima that reach `power`) / (1 + count) */
double ud_bootstrap_false_alarm(const double *maxima, size_t count, double power);

#endif
