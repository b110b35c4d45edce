/* What the fast loops of a harmonic fit know of a curve: a head, followed by its bands. The host
 * and the device both include this. */
#ifndef UD_PERIOD_HARMONIC_TABLE_H
#define UD_PERIOD_HARMONIC_TABLE_H

#include "runtime/kernel_types.h"

/* What a device gives for a trial that the host must work out again. */
#define UD_DOUBTFUL (-1)

typedef struct ud_fit_head {
    ud_scalar caution;   /* 1; more makes every test of a trial that much stricter */
    ud_scalar sum_error; /* relative to the sum of the terms' sizes */

    /* For a Fourier series. */
    ud_scalar matrix_error;       /* with what the harmonics' phases disagree by */
    ud_scalar absolute, relative; /* the error allowed in the explained share */
    ud_scalar base_ridge, band_ridge;
    ud_scalar freedom_ratio; /* that makes the power an F statistic; 0 leaves it a share */

    u32 bands;
    u32 fit_mean; /* for GLS */
    u32 unused[2];
} ud_fit_head;

typedef struct ud_fit_band {
    ud_scalar weight;
    u32 points, unused;
} ud_fit_band;

#endif
