/* The Kaiser-Bessel window of the non-uniform FFT, as polynomials.
 *
 * A point that lies x of the way through its cell adds, to tap i, its strength times the polynomial
 * of that tap at 2x - 1. The transform of the cells at nu cycles per cell, times the correction at
 * 2 (2 nu / band)^2 - 1, is then the transform of the points. */
#ifndef UD_PERIOD_WINDOW_H
#define UD_PERIOD_WINDOW_H

#include "base/array.h"
#include "period/harmonic/window_shape.h"

typedef struct ud_window {
    ud_precision precision;
    int taps;
    double accuracy; /* of a sum, relative to the sum of its terms' sizes */
    double band;     /* the share of a transform's outputs, around zero, that are this accurate */
    union {
        float narrow[UD_WINDOW_REALS];
        double wide[UD_WINDOW_REALS];
    } table;
} ud_window;

/* The window with the widest band at this accuracy, or as near to it as the precision allows. */
void ud_window_design(ud_precision precision, double accuracy, ud_window *window);

#endif
