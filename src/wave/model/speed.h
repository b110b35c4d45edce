/* How fast diffraction moves a wave along an axis, in widths of the box per unit of z. */
#ifndef UD_WAVE_MODEL_SPEED_H
#define UD_WAVE_MODEL_SPEED_H

#include <math.h>

#include "wave/equation.h"

/* The group velocity of a wave that turns `cycles` times across the box. Both have a sign. */
static inline double ud_wave_speed(const ud_wave_equation *equation, size_t component, size_t axis,
                                   double cycles)
{
    double curvature = equation->curvature[component][axis], window = equation->window[axis];
    double k = UD_WAVE_TURN * cycles / window;
    return 2 * curvature * k / sqrt(1 + equation->bend[component] * curvature * k * k) / window;
}

/* Of the finest mode, without its sign. */
static inline double ud_wave_top_speed(const ud_wave_equation *equation, size_t component,
                                       size_t axis)
{
    size_t cycles = equation->shape.grid.size[axis] / 2;
    return fabs(ud_wave_speed(equation, component, axis, (double)cycles));
}

#endif
