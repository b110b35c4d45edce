/* The exact distribution of outcomes. */
#ifndef UD_CIRCUIT_DENSE_PROBABILITIES_H
#define UD_CIRCUIT_DENSE_PROBABILITIES_H

#include "circuit/dense/blocks.h"

/* Lists the outcomes that are more than rounding, or the `most` likeliest of them.
 * An outcome is an index without its `hidden` low bits. */
undula_status ud_list_probabilities(const ud_state *state, int hidden, size_t most, ud_span span,
                                    ud_tally *listed);
/* The same from the weights of its blocks, for a state that is a part of one with this total. */
undula_status ud_list_weighed(const ud_state *state, const double *weights, double total,
                              int hidden, size_t most, ud_span span, ud_tally *listed);

#endif
