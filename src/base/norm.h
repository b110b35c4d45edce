/* The squared modulus, which C lacks. */
#ifndef UD_BASE_NORM_H
#define UD_BASE_NORM_H

#include <complex.h>

static inline double ud_norm(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

#endif
