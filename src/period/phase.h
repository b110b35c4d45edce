/* Phase in fixed point, which keeps its accuracy on a device without doubles: 2^64 is one cycle, so
 * whole cycles drop out as the integers wrap. phase.kernel has the device's side. */
#ifndef UD_PERIOD_PHASE_H
#define UD_PERIOD_PHASE_H

#include "runtime/kernel_types.h"

/* Cycles in the unit of time, which is the first power of two above the baseline. */
typedef struct ud_fixed_rate {
    u64 whole, fraction;
} ud_fixed_rate;

#ifndef UD_KERNEL
#include <math.h>

/* Arguments are never negative. */
static inline u64 ud_fixed_phase(double cycles)
{
    return (u64)((cycles - floor(cycles)) * 0x1p64);
}

static inline double ud_fixed_unit(double baseline)
{
    return ldexp(2, ilogb(baseline));
}

/* `time` is below the unit. */
static inline u64 ud_fixed_time(double time, double unit)
{
    return (u64)(time / unit * 0x1p64);
}

static inline ud_fixed_rate ud_fixed_rate_of(double frequency, double unit)
{
    return (ud_fixed_rate){(u64)(frequency * unit), ud_fixed_phase(frequency * unit)};
}
#endif

#endif
