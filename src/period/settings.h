/* The options that all methods share. A method declares its own beside its code. */
#ifndef UD_PERIOD_SETTINGS_H
#define UD_PERIOD_SETTINGS_H

#include "runtime/job.h"
#include "undula/period.h"

typedef struct ud_search_settings {
    const char *method;
    double min_period, max_period;
    double minimum_frequency, maximum_frequency;
    undula_array frequency, period;
    int64_t min_detections;
} ud_search_settings;

/* Of the grid of every method but BLS and TLS. */
typedef struct ud_spacing_settings {
    double samples_per_peak, nyquist_factor;
} ud_spacing_settings;

/* CE and TLS share the name. */
typedef struct ud_phase_bin_settings {
    int64_t n_phase_bins;
} ud_phase_bin_settings;

extern const ud_option_group ud_search_options, ud_spacing_options, ud_phase_bin_options;
extern const ud_option_group ud_curve_options, ud_preparation_options, ud_peak_options;

static inline undula_status ud_period_job_begin(ud_job *job, const undula_options *options)
{
    return ud_job_begin(job, options, "period", undula_period_options_create);
}

#endif
