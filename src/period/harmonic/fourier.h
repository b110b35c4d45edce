/* Fitting a Fourier series by least squares: a base that all bands share and, optionally, a series
 * of its own for each band. MHAOV and the flexible model of GLS are such fits.
 *
 * The columns of a series are 1, cos x, sin x, cos 2x, sin 2x, ... */
#ifndef UD_PERIOD_FOURIER_H
#define UD_PERIOD_FOURIER_H

#include "period/harmonic/harmonic.h"

#define UD_FOURIER_MOST_COLUMNS 66 /* of the base and one band together */

typedef struct ud_fourier_series {
    u32 base_size, band_size; /* in columns */
    double base_ridge, band_ridge;
    bool ridge_by_trace;
    /* Whether the power is the F statistic of an unweighted fit, or the share explained. */
    bool gives_f;
    double tolerance; /* in double precision: relative for the one, and absolute for the other */
} ud_fourier_series;

undula_status ud_fourier_run(ud_job *job, const ud_fourier_series *series,
                             undula_periodogram *const *results, size_t count);

/* ---- The careful fit, which never forms the normal equations ---- */

/* An upper triangle whose columns have the same products with each other as a band's weighted
 * columns have: 1 + 2 harmonics waves, and then the values. */
typedef struct ud_triangle {
    size_t size;
    double at[UD_FOURIER_MOST_COLUMNS][UD_FOURIER_MOST_COLUMNS];
} ud_triangle;

/* Adds a band's points to a triangle of zeros. */
typedef void (*ud_band_reducer)(const ud_harmonic_curve *curve, const ud_harmonic_band *band,
                                double frequency, ud_triangle *triangle);

double ud_fourier_power(const ud_harmonic_problem *problem, double frequency,
                        ud_band_reducer reduce);

/* `context` is a ud_harmonic_problem. */
double ud_fourier_reference(const void *context, double frequency);

#endif
