/* What the host and the device share of BLS. */
#ifndef UD_PERIOD_BLS_PARAMS_H
#define UD_PERIOD_BLS_PARAMS_H

#include "period/box/bins_params.h"

/* A segment's table has entries of 8 bytes: these three, the widths, and one for each trial. In
 * double precision that is its period. In single it is the bins in its cycle, rounded up to
 * UD_BLS_FRACTION_BITS. */
#define UD_BLS_BIN_DAYS 0
#define UD_BLS_WIDTH_COUNT 1
#define UD_BLS_WIDEST 2
#define UD_BLS_WIDTHS 3
#define UD_BLS_FRACTION_BITS 40

typedef struct ud_bls_params {
    u32 capacity; /* of local memory, in bins */
    u32 repeated, by_likelihood, unused;
} ud_bls_params;

#endif
