/* The peaks of a periodogram: part of undula/period.h. */
#ifndef UNDULA_PERIOD_PEAKS_H
#define UNDULA_PERIOD_PEAKS_H

#include "undula/period_search.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct undula_peaks undula_peaks;

/* Owned by its list. Later releases may append fields. */
typedef struct undula_peak {
    size_t trial;
    double frequency, period, power;
    const double *extras; /* in the order of the periodogram's extra_names */
    /* From a fit near the trial, and its standard error; NaN where there is no fit. */
    double refined_period, period_error;
    const char *flags; /* doubts about the period, as words between spaces; "" if none */
    size_t echo_of; /* the rank, from 1, of the peak that this is an alias or harmonic of; or 0 */
    double preferred_period; /* refined_period, unless the flags point to another */
    /* Of the fitted transit: the first one's middle, first to last contact, and the depth in flux.
     * NaN for a method that does not look for transits. */
    double refined_t0, refined_duration, refined_depth;
} undula_peak;

/* Lists at most n_best peaks, the best first. A constant curve has none. */
UNDULA_API undula_status undula_peaks_find(const undula_periodogram *periodogram,
                                           const undula_options *options, undula_peaks **out);
/* Describes the peak at `index`; NULL past the last. */
UNDULA_API const undula_peak *undula_peaks_describe(const undula_peaks *peaks, size_t index);
UNDULA_API void undula_peaks_destroy(undula_peaks *peaks); /* accepts NULL */

#ifdef __cplusplus
}
#endif
#endif
