/* The options that searches for transits share. */
#ifndef UD_PERIOD_TRANSIT_SETTINGS_H
#define UD_PERIOD_TRANSIT_SETTINGS_H

#include "period/grid.h"

/* Of BLS and both kinds of TLS. */
typedef struct ud_transit_settings {
    int64_t min_transits;
} ud_transit_settings;

typedef enum ud_tls_kind { UD_TLS_BINNED, UD_TLS_HIPPKE } ud_tls_kind;

typedef struct ud_tls_kind_settings {
    int algorithm;
} ud_tls_kind_settings;

extern const ud_option_group ud_transit_options, ud_tls_kind_options;

/* The periods to search: the user's limits or else these defaults, cut to what shows min_transits
 * transits. If that cuts a limit that the user set, there is a notice. */
undula_status ud_transit_range(ud_job *job, const undula_light_curve *curve, double *shortest,
                               double *longest);

#endif
