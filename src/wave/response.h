/* What the engines multiply a spectrum by, in double precision, so that each rounds it only once.
 */
#ifndef UD_WAVE_RESPONSE_H
#define UD_WAVE_RESPONSE_H

#include "wave/equation.h"

typedef enum ud_wave_response_kind {
    UD_WAVE_DIFFRACT, /* exp(-i amount D) */
    UD_WAVE_DERIVE,   /* -i D */
    UD_WAVE_SMOOTH,   /* 1 / (1 + amount |D|) */
    UD_WAVE_BLUR      /* the same for both components, and that of a real kernel */
} ud_wave_response_kind;

typedef struct ud_wave_response {
    ud_wave_response_kind kind;
    double amount;
} ud_wave_response;

/* Modes are in the order 0, 1, ..., -1. */

/* One axis's term of q in equation.h, which is its term of D unless the shape bends. */
double ud_wave_axis_rate(const ud_wave_equation *equation, size_t component, size_t axis,
                         size_t mode);
double ud_wave_rate(const ud_wave_equation *equation, size_t component,
                    const size_t mode[UD_WAVE_AXES]);
/* False where D is zero. */
bool ud_wave_diffracts(const ud_wave_equation *equation, size_t component);

/* Writes (re, im) for `count` modes along axis 0, from `first`. UD_WAVE_DIFFRACT is given less 1,
 * which keeps it accurate where it is near 1. */
void ud_wave_response_row(const ud_wave_equation *equation, ud_wave_response response,
                          size_t component, const size_t first[UD_WAVE_AXES], size_t count,
                          double *pairs);

#endif
