/* The durations that BLS and the binned TLS try, and the step between their trials. */
#ifndef UD_PERIOD_DURATIONS_H
#define UD_PERIOD_DURATIONS_H

#include "period/grid.h"

#define UD_MOST_DURATIONS 1024

typedef struct ud_duration_settings {
    double duration_min_frac, duration_max_frac;
    int64_t n_durations;
    double grid_duration_frac, grid_oversample;
} ud_duration_settings;

extern const ud_option_group ud_duration_options;

/* The user's settings, with the method's own defaults for these two. */
ud_duration_settings ud_durations_of(const ud_job *job, double max_frac, int64_t count);
undula_status ud_durations_check(const ud_duration_settings *settings);

/* Term `index` of `count` in geometric steps. */
double ud_geometric_term(double first, double last, size_t index, size_t count);

/* How many of low, low + step, ... lie below `high`; at least 1. */
double ud_steps_below(double low, double high, double step);

#endif
