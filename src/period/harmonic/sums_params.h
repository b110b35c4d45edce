/* What the host and the device share of trigonometric sums. A round is as many blocks, of one curve
 * or of many, as are transformed at once. A block has a ring for each term. */
#ifndef UD_PERIOD_SUMS_PARAMS_H
#define UD_PERIOD_SUMS_PARAMS_H

#include "period/harmonic/window_shape.h"
#include "period/phase.h"

typedef struct ud_sums_params {
    ud_scalar edge_scale; /* 1 / the offset from a block's middle at which the band ends */
    u32 cells, cell_bits; /* of a ring */
    u32 block_trials, unused;
} ud_sums_params;

/* A point of one term. A term's sites are in the order of their buckets. A bucket is half as many
 * cells as the window has taps, so a cell gathers from its own bucket and the two beside it. */
#define UD_SUMS_BUCKET_BITS(bits) ((bits) == 64 ? 3 : 2)
/* A term's table has an entry for each bucket, one before them and two after. */
#define UD_SUMS_EXTRA_STARTS 3

typedef struct ud_sums_site {
    u64 time;
    ud_scalar strength;
} ud_sums_site;

typedef struct ud_sums_ring {
    ud_fixed_rate middle, step; /* of its block's trials */
    u32 harmonic;
    u32 first_site, points;
    u32 first_turned;
    u32 term, unused; /* among those of all the curves on the device */
} ud_sums_ring;

typedef struct ud_sums_block {
    u32 first_ring;
    u32 first_output, trials;
    u32 table_offset; /* in units of 16 bytes */
} ud_sums_block;

#endif
