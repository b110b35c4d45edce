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

/* A curve's table has reals: the widths, the templates and, in double precision, the periods. */
typedef struct ud_tls_params {
    u32 bins, template_count, first_period, unused;
} ud_tls_params;

#endif
