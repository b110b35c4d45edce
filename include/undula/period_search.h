/* Methods and periodograms: part of undula/period.h. */
#ifndef UNDULA_PERIOD_SEARCH_H
#define UNDULA_PERIOD_SEARCH_H

#include "undula/period_curve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Owned by the library. Later releases may append fields. */
typedef struct undula_period_method_info {
    const char *name;            /* "GLS" */
    const char *summary;         /* what it is good for */
    const char *objective_sense; /* "max" or "min" */
    const char *natural_domain;  /* "flux", to which it converts magnitudes, or "any" */
    const char *options;         /* those that not every method has, as "a|b" */
    int32_t supports_multiband;
} undula_period_method_info;

/* Describes the method at `index`; NULL past the last. */
UNDULA_API const undula_period_method_info *undula_period_method_describe(size_t index);
/* Ignores letter case and punctuation. */
UNDULA_API undula_status undula_period_method_find(const char *name,
                                                   const undula_period_method_info **out);

typedef struct undula_periodogram undula_periodogram;

/* Owned by its periodogram. Later releases may append fields. */
typedef struct undula_periodogram_info {
    const char *method;          /* "GLS" */
    const char *objective_sense; /* "max" or "min": which powers are the better */
    size_t count;                /* of trials, which are in order of rising frequency */
    const double *power;
    double minimum_frequency, maximum_frequency; /* those of the first and last trials */
    size_t n_samples;
    double baseline;
    size_t extra_count;
    const char *const *extra_names; /* what else the method knows of a trial, such as "fap" */
    const undula_report *report;
    const undula_light_curve *curve; /* as searched: after any conversion, detrending or mask */
    const char *statistic;           /* what the power is, in words */
    size_t bootstrap_count;          /* of resampled curves: mb_fap_bootstrap */
    const double *bootstrap_maxima;  /* their highest powers, in rising order; or NULL */
} undula_periodogram_info;

/* `curve` and `options` may be destroyed while the result lives. */
UNDULA_API undula_status undula_periodogram_compute(const undula_light_curve *curve,
                                                    const undula_options *options,
                                                    undula_periodogram **out);
UNDULA_API const undula_periodogram_info *
undula_periodogram_describe(const undula_periodogram *periodogram);
/* Fills `out` with "frequency", "period", "power" or an extra, for `count` trials from `first`. */
UNDULA_API undula_status undula_periodogram_column(const undula_periodogram *periodogram,
                                                   const char *name, size_t first, size_t count,
                                                   double *out);
UNDULA_API void undula_periodogram_destroy(undula_periodogram *periodogram); /* accepts NULL */

#ifdef __cplusplus
}
#endif
#endif
