/* Taking slow changes out of a curve, and leaving transits in. */
#ifndef UD_PERIOD_DETREND_H
#define UD_PERIOD_DETREND_H

#include "period/curve/curve.h"

/* Divides flux by its trend over `window` days, or takes the trend from magnitudes. Points with too
 * few neighbours to have a trend are left out with a notice. */
undula_status ud_curve_detrend(ud_job *job, const undula_light_curve *curve, double window,
                               undula_light_curve **out);

#endif
