/* Leaving out the transits of signals already found. */
#ifndef UD_PERIOD_MASK_H
#define UD_PERIOD_MASK_H

#include "period/curve/curve.h"

/* One entry per signal in each; all three may be unset. */
typedef struct ud_mask {
    const undula_array *period, *t0, *duration;
} ud_mask;

/* With no signal, *out is another hold on `curve`. */
undula_status ud_curve_mask(ud_job *job, const undula_light_curve *curve, ud_mask mask,
                            undula_light_curve **out);

#endif
