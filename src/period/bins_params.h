/* What the host and the device share of the sums in bins. */
#ifndef UD_PERIOD_BINS_PARAMS_H
#define UD_PERIOD_BINS_PARAMS_H

#include "runtime/kernel_types.h"

/* The weight of a whole curve. Twice as much still fits, as astropy's scan can need. */
#define UD_BIN_BITS 61
#define UD_BIN_WHOLE ((i64)1 << UD_BIN_BITS)
/* A dip needs this weight inside it and outside: DBL_EPSILON of the whole. */
#define UD_BIN_LEAST (UD_BIN_WHOLE >> 52)

#endif
