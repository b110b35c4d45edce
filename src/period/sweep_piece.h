/* What one row of a sweep's groups works on; see sweep.h. Both sides include this. */
#ifndef UD_PERIOD_SWEEP_PIECE_H
#define UD_PERIOD_SWEEP_PIECE_H

#include "period/phase.h"

#define UD_SWEEP_EVEN 0xffffffffu

typedef struct ud_sweep_piece {
    ud_fixed_rate first_rate, rate_step; /* where the trials are evenly spaced */
    u64 grid_first, grid_step;           /* the bits of those doubles in its ud_grid */
    u32 first_listed;                    /* uneven trials' place in `rates`; or UD_SWEEP_EVEN */
    u32 first_point, points;             /* in `times` and `records` */
    u32 first_output, trials;
    u32 table_offset; /* where its span's table starts in `tables`, in units of 16 bytes */
    u32 tag;          /* its span's */
    u32 first_trial;  /* counted from its span's first */
} ud_sweep_piece;

#endif
