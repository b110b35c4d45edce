/* Putting the states of branches together. It is rare work, and is done on the host. The states
 * are whole in memory. */
#ifndef UD_CIRCUIT_DENSE_MIXING_H
#define UD_CIRCUIT_DENSE_MIXING_H

#include "circuit/dense/sweep/sweeps.h"

/* Loads amplitudes that come from those of `like`, with whose error it goes on. */
undula_status ud_state_refill(ud_state *state, const ud_state *like, ud_fill_fn fill,
                              const void *context);

/* As a pure carrier's `merge`. */
undula_status ud_state_distance(const ud_state *a, const ud_state *b, double *distance);
/* Makes `to` the mean of both, in which `from` has this share. */
undula_status ud_state_blend(ud_state *to, const ud_state *from, double share);
/* As a carrier's `add_density`. */
undula_status ud_state_add_density(const ud_state *state, double trace, ud_complex *matrix);

#endif
