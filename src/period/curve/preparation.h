/* What is done to a curve before it is searched. */
#ifndef UD_PERIOD_PREPARATION_H
#define UD_PERIOD_PREPARATION_H

#include "period/curve/curve.h"

/* Applies the options, and converts magnitudes to flux for a search for transits. With nothing to
 * do, *out is another hold on `curve`. */
undula_status ud_curve_prepare(ud_job *job, const undula_light_curve *curve, bool for_transits,
                               undula_light_curve **out);

#endif
