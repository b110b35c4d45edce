/* What the host and the device share of the sums in bins. */
#ifndef UD_PERIOD_BINS_PARAMS_H
#define UD_PERIOD_BINS_PARAMS_H

#include "runtime/kernel_types.h"

/* The weight of a whole curve. Twice as much still fits, as astropy's scan can need. */
#define UD_BIN_BITS 61
#define UD_BIN_WHOLE ((i64)1 << UD_BIN_BITS)
/* A dip needs this weight inside it and outside: DBL_EPSILON of the whole. */
#define UD_BIN_LEAST (UD_BIN_WHOLE >> 52)

/* The limbs of 32 bits in one bin of a device's local memory. */
#define UD_BIN_LIMBS 4

/* A kernel's output for one trial. */
typedef struct ud_device_dip {
    ud_scalar score, depth;
    u32 start, width;
} ud_device_dip;

#endif
