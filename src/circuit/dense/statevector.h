/* The methods "statevector" and "trajectories": all 2^n amplitudes of a pure state. */
#ifndef UD_CIRCUIT_DENSE_STATEVECTOR_H
#define UD_CIRCUIT_DENSE_STATEVECTOR_H

#include "circuit/dense/queue.h"

extern const ud_carrier_kind ud_vector_carrier;

/* The state behind a carrier of that kind. */
ud_queue *ud_vector_queue(ud_carrier *carrier);

#endif
