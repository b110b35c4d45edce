/* Combining bands by a weighted mean of their powers. */
#ifndef UD_PERIOD_BAND_MEAN_H
#define UD_PERIOD_BAND_MEAN_H

#include "period/method.h"

/* A band of n points has the weight n - `fitted`, and at least 1. Drops the bands. */
undula_status ud_band_mean(ud_job *job, undula_periodogram *result, size_t fitted);

/* A method's `combine_bands`, where a band's weight is its number of points. */
undula_status ud_band_mean_by_points(ud_job *job, undula_periodogram *result);

#endif
