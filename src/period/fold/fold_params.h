/* What the host and the kernels of fold.kernel agree on. Both sides include this. */
#ifndef UD_PERIOD_FOLD_PARAMS_H
#define UD_PERIOD_FOLD_PARAMS_H

#include "runtime/kernel_types.h"

/* What a grid lists. */
#define UD_FOLD_UNLISTED 0
#define UD_FOLD_FREQUENCIES 1
#define UD_FOLD_PERIODS 2

typedef struct ud_fold_params {
    u32 cells, covers;
    u32 words;      /* of 32 bits, in a cell */
    u32 trial_bits; /* a group has 2^trial_bits trials */
    u32 record_bytes;
    u32 listing, listed_count;
} ud_fold_params;

/* The bits below the sum in a PDM amount: enough to count the points, and so many that the sum
 * fits a double. */
#define UD_PDM_FEWEST_COUNT_BITS 12

#endif
