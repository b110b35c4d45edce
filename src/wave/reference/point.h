/* The equation at one point, in plain double precision. wave/engine.h defines each part. */
#ifndef UD_WAVE_REFERENCE_POINT_H
#define UD_WAVE_REFERENCE_POINT_H

#include <complex.h>

#include "wave/engine.h"

/* With one component, all that is the second's is zero. */
typedef struct ud_wave_point {
    double complex field[UD_WAVE_COMPONENTS];
    double density[UD_WAVE_COMPONENTS];
    double value[UD_WAVE_COEFFICIENTS];
    double turning[UD_WAVE_COMPONENTS];    /* offset + coupling Re V */
    double absorption[UD_WAVE_COMPONENTS]; /* 2 coupling Im V */
    double complex drive[UD_WAVE_DRIVES];
    uint64_t seed, number;  /* for its noise */
    uint64_t points_before; /* of the members that precede the equation's own */
} ud_wave_point;

void ud_wave_point_step(ud_wave_point *point, const ud_wave_local *local);
void ud_wave_point_average(ud_wave_point *point, double length, bool first);
void ud_wave_point_apply(ud_wave_point *point, double length);
/* `staged` takes u from the density. */
double complex ud_wave_point_rate(const ud_wave_point *point, const ud_wave_terms *terms,
                                  bool staged, size_t component);

#endif
