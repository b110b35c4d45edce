/* A rank's part of a distributed state, and moving qubits in and out of it. */
#ifndef UD_CIRCUIT_DENSE_DISTRIBUTED_SLICE_H
#define UD_CIRCUIT_DENSE_DISTRIBUTED_SLICE_H

#include "circuit/dense/distributed/distributed.h"
#include "circuit/dense/distributed/layout.h"
#include "circuit/dense/queue.h"
#include "circuit/dense/sweep/engine.h"

typedef struct ud_slice {
    ud_state *whole;
    ud_ranks *ranks; /* NULL in a plan, which has no amplitudes and only counts the traffic */
    ud_layout layout;
    ud_traffic traffic;

    ud_carrier_setup setup;
    ud_queue queue; /* its gates are on places */
    ud_span span;
    double errors; /* the sum of the squares that running the slices has added to the whole's */
    char *buffers; /* for what is on its way in, and from a device for what is on its way out */
} ud_slice;

undula_status ud_slice_open(ud_state *whole, ud_ranks *ranks);
void ud_slice_close(ud_state *whole);

/* The qubits outside that are 1 here. */
static inline uint64_t ud_slice_ones(const ud_slice *slice)
{
    return ud_layout_ones_on(&slice->layout, slice->ranks ? (uint64_t)slice->ranks->rank : 0);
}

static inline int ud_slice_count(const ud_slice *slice)
{
    return 1 << (slice->layout.qubits - slice->layout.local);
}

/* Queues a gate on places. */
undula_status ud_slice_add(ud_slice *slice, const ud_operator *gate);
undula_status ud_slice_flush(ud_slice *slice, ud_flush how);

/* Runs what is queued, and makes these the qubits outside, in one exchange. */
undula_status ud_slice_exchange(ud_slice *slice, uint64_t outside);
/* The same, so that at least these are inside. The slice is then whole in memory. */
undula_status ud_slice_bring(ud_slice *slice, uint64_t qubits);
/* Gives every qubit the place that it has there. */
undula_status ud_slice_align(ud_slice *slice, const ud_layout *like);
/* Makes the slice a stretch of the whole state, though not always the one of its rank's number. */
undula_status ud_slice_go_home(ud_slice *slice, ud_flush how);

/* Over the slices, each counted once. */
undula_status ud_slice_sum(ud_slice *slice, double *values, size_t count);

/* The engine's gates and sweeps. */
undula_status ud_distributed_apply(ud_state *whole, const ud_plan_request *request, ud_span span);
extern const ud_sweep_engine ud_distributed_sweeps;

#endif
