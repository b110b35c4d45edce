/* For a caller that cuts a batch's arrays into parts itself, and runs those elsewhere. */
#ifndef UD_WAVE_PARTS_H
#define UD_WAVE_PARTS_H

#include "base/status.h"
#include "undula/wave.h"

/* Checks a propagation, or else the search for a ground state, without running it, and fills in 16
 * numbers: what its members share. Only the shape and dtype of `out` count. Steps to a tolerance
 * and a step callback are refused, since there the members depend on each other. */
undula_status ud_wave_describe_batch(undula_wave *wave, const undula_array *in,
                                     const undula_options *options, const undula_array *out,
                                     int relaxes, double *description);

/* Makes the solver's next run stand for the members of that batch from `first` on, in C order. It
 * then takes the batch's steps and their noise, and names them by their places in it. */
void ud_wave_run_as_part(undula_wave *wave, const double *description, int64_t first);

#endif
