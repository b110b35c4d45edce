/* What a gate does on one rank, where the qubits outside have known values. */
#ifndef UD_CIRCUIT_DENSE_DISTRIBUTED_RESTRICTION_H
#define UD_CIRCUIT_DENSE_DISTRIBUTED_RESTRICTION_H

#include "circuit/dense/distributed/slice.h"

/* Queues it. The piece mixes no qubit that is outside. */
undula_status ud_slice_add_piece(ud_slice *slice, const ud_piece *piece, const ud_complex *entries);

#endif
