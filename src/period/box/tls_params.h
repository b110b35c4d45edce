/* What the host and the device share of the binned TLS. */
#ifndef UD_PERIOD_TLS_PARAMS_H
#define UD_PERIOD_TLS_PARAMS_H

#include "period/box/bins_params.h"

/* A template that covers nearly all the weight may have a variance below this share of its mean
 * square. That would cost digits, so its sums are then taken again about its mean. */
#define UD_TLS_CANCELS_BELOW 0.125f
/* Every template fits a lone bin equally well. Of scores this many roundings apart, the narrowest
 * and then the earliest wins. */
#define UD_TLS_TIE_IN_ROUNDINGS 64

/* A curve's table has reals: the widths, the templates and, in double precision, the periods. */
typedef struct ud_tls_params {
    u32 bins, template_count, first_period, unused;
} ud_tls_params;

#endif
