/* Setting up a sweep whose kernel includes phase_sort.kernel. One group works on each trial. */
#ifndef UD_PERIOD_PHASE_SORT_DEVICE_H
#define UD_PERIOD_PHASE_SORT_DEVICE_H

#include "period/sorted/phase_sort_params.h"
#include "period/sweep.h"

/* The cost of sorting a point, in a span's units of work. */
#define UD_SORT_WORK 8

/* Sizes the sweep for these curves, with `own_words` of workspace for the kernel itself, and makes
 * `params` its parameters. The caller sets the source, the kernel, the records and the outputs.
 * Each span's table must start with its trials' periods, as doubles. */
void ud_phase_sort_prepare(ud_job *job, undula_periodogram *const *results, size_t count,
                           size_t own_words, ud_sort_params *params, ud_sweep *sweep);

/* For the sweep's `fill`: puts the times into the form that the kernel reads. */
void ud_phase_sort_fill_times(const undula_light_curve *curve, ud_precision precision, u64 *times);

#endif
