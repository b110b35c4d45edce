/* Drawing shots from a state. */
#ifndef UD_CIRCUIT_DENSE_SAMPLING_H
#define UD_CIRCUIT_DENSE_SAMPLING_H

#include "circuit/dense/blocks.h"

/* An outcome is an index without its `hidden` low bits. */
undula_status ud_sample(const ud_state *state, int hidden, uint64_t shots, uint64_t seed,
                        ud_span span, ud_tally *counts);

#endif
