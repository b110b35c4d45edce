/* Making curves from curves. */
#ifndef UD_PERIOD_CURVE_COPY_H
#define UD_PERIOD_CURVE_COPY_H

#include "period/curve/curve.h"

/* Another hold on the curve, to be released with undula_light_curve_destroy. */
undula_light_curve *ud_curve_share(const undula_light_curve *curve);

/* A copy of the points where `keep` is true, or of all if it is NULL, less any band that this
 * empties. Its numbers may be changed until it is given to ud_curve_deliver. */
undula_status ud_curve_copy(const undula_light_curve *curve, const bool *keep,
                            undula_light_curve **out);

/* If `status` is UNDULA_OK, measures a new curve and makes it *out. Otherwise destroys it. */
undula_status ud_curve_deliver(undula_light_curve *curve, undula_status status,
                               undula_light_curve **out);

/* Gives the curve a copy of these names. */
undula_status ud_curve_name_bands(undula_light_curve *curve, const char *const *names,
                                  size_t count);

/* Leaves out, with a notice, the bands that have fewer than `fewest` points or only one time. With
 * `fewest` 0 it keeps all. */
undula_status ud_curve_keep_long_bands(const ud_job *job, const undula_light_curve *curve,
                                       size_t fewest, const char *method, undula_light_curve **out);

#endif
