/* The parameters of the kernels in state.kernel. */
#ifndef UD_CIRCUIT_DENSE_LAUNCH_H
#define UD_CIRCUIT_DENSE_LAUNCH_H

#include "runtime/kernel_types.h"

/* States are summed and fetched in blocks, and are padded to at least one. */
#define UD_BLOCK_BITS 8
#define UD_BLOCK (1 << UD_BLOCK_BITS)
/* How many threads sum one block. */
#define UD_BLOCK_THREADS 16

/* Of a sparse matrix, in one round: so 16 threads can take the widest. */
#define UD_ROWS_PER_THREAD 2

/* Amplitudes move in pairs, so these masks are of qubits shifted down by one. */
typedef struct {
    u64 by_thread, by_lap; /* the tile's low and high qubits */
    u64 outer, unfilled;
    ud_scalar factor_re, factor_im;
    u32 first_step, step_count;
    u32 tile_bits, first_tile;
} ud_pass_params;

typedef struct {
    u64 blocks;
} ud_block_params;

#endif
