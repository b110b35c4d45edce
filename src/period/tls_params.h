/* What the host and the device share of the binned TLS. */
#ifndef UD_PERIOD_TLS_PARAMS_H
#define UD_PERIOD_TLS_PARAMS_H

#include "period/bins_params.h"

/* Rounding blurs a template's variance by some roundings of its mean square, so with no more than
 * this many it cannot be told from the constant. */
#define UD_TLS_LEAST_VARIANCE_IN_ROUNDINGS 256
/* Every template fits a lone bin equally well. Of scores this many roundings apart, the narrowest
 * and then the earliest wins. */
#define UD_TLS_TIE_IN_ROUNDINGS 64

/* The kernel's table has the widths, as reals, and then the templates. */
typedef struct ud_tls_params {
    u32 bins, template_count;
} ud_tls_params;

#endif
