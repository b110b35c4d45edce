/* The passes over the points that fitting a Fourier series takes. A list of terms has those of 1,
 * cos x, sin x, cos 2x, sin 2x and so on, in that order. */
#ifndef UD_PERIOD_REFINE_LOOPS_H
#define UD_PERIOD_REFINE_LOOPS_H

#include <stddef.h>

#define UD_MOST_HARMONICS 48
/* Two of the widest vectors. */
#define UD_SERIES_PADDING 32

/* One band. Arrays that are not double have the loops' precision. */
typedef struct ud_series_points {
    size_t count; /* a multiple of UD_SERIES_PADDING */
    const double *time;
    double time_scale; /* brings the times within 1 */
    const void *weight, *value;
    void *cosine, *sine; /* of the first harmonic */
    void *residual, *change;
    double *pull;
} ud_series_points;

typedef struct ud_series_sums {
    double squares;   /* of weight x residual^2 */
    double gradient;  /* of weight x residual x change */
    double curvature; /* of weight x change^2 */
} ud_series_sums;

typedef struct ud_series_loops {
    /* Sets the waves. Sums the weights against twice the harmonics, and the weighted values against
     * the harmonics. */
    void (*tally)(const ud_series_points *points, double frequency, int harmonics, double *weights,
                  double *values);
    /* Sets the residuals from a series, and its change with frequency: scaled time x slope in the
     * angle. Sums the weighted change against the harmonics. */
    ud_series_sums (*compare)(const ud_series_points *points, const double *terms, int harmonics,
                              double *changes);
    /* Sets the pulls: weight x residual x (change less a series). */
    void (*pull)(const ud_series_points *points, const double *terms, int harmonics);
    /* The size of the sum of weight x exp(2 pi i frequency time). */
    double (*window)(const double *time, const void *weight, size_t count, double frequency);
} ud_series_loops;

#endif
