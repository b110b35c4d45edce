/* The parameters of the kernels in sweeps.kernel. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_LAUNCH_H
#define UD_CIRCUIT_DENSE_SWEEP_LAUNCH_H

#include "runtime/kernel_types.h"

/* The rows of a product that one thread takes. */
#define UD_PRODUCT_ROWS 4
/* Like terms round alike, so no running sum of products takes more than this many. */
#define UD_TERMS_IN_A_SUM 64

#define UD_COPY_ALIKE 0
#define UD_COPY_WIDENING 1
#define UD_COPY_NARROWING 2

/* Thread t, below `threads`, has the places `base`, with subset t of the bits in `by_thread`, and
 * with every subset of `by_lap`. */
typedef struct {
    u64 threads;
    u64 base, by_thread, by_lap;
    u64 keys;    /* the bits of a place that number its entry in a table, or its row */
    u64 columns; /* those that number its column */
    u64 partner; /* the bits in which the other factor of a product differs */
    ud_scalar weight;
    u32 mode, unused;
} ud_sweep_params;

#endif
