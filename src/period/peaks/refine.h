/* Fitting a model to the curve near one trial: a Fourier series, or a trapezoid for transits. */
#ifndef UD_PERIOD_REFINE_H
#define UD_PERIOD_REFINE_H

#include "period/curve/curve.h"
#include "period/peaks/refine_loops.h"

/* Equal spans of the baseline. Residuals within one may be correlated. */
#define UD_TIME_BLOCKS 32

typedef struct ud_fit_band {
    size_t first, count;    /* `first` is a multiple of UD_SERIES_PADDING */
    double weight, squares; /* the sums of weight, and of weight x value^2 */
} ud_fit_band;

/* A curve laid out for fits: band after band, each padded with points of no weight. */
typedef struct ud_fitter {
    ud_monitor *monitor;
    const ud_series_loops *loops[2]; /* by precision */
    size_t count, padded, band_count;
    ud_fit_band *bands;
    double baseline, middle; /* times count from the middle of the baseline */
    double unit;             /* of the values, which have mean 0 in each band */
    double squares;
    double effective_count; /* of points with equal weights */
    double *time, *weight, *value;
    float *single_weight, *single_value;
    uint8_t *block;
    double *scratch;      /* UD_FIT_SCRATCH arrays of `padded` */
    double *band_scratch; /* UD_FIT_BAND_SCRATCH for each band */
    uint8_t *block_scratch;
} ud_fitter;

#define UD_FIT_SCRATCH 6
#define UD_FIT_BAND_SCRATCH (6 * UD_MOST_HARMONICS + 4)

/* Release it with ud_fitter_free, after a failure too. */
undula_status ud_fitter_create(ud_job *job, const undula_light_curve *curve, ud_fitter *fitter);
void ud_fitter_free(ud_fitter *fitter);

/* Where a fit begins. */
typedef struct ud_fit_start {
    double frequency;
    double below, above; /* the steps to the trials on either side; 0 if it is the only one */
    int harmonics;       /* for a series: how many to look at first */
    double t0, duration; /* for a transit; t0 is on the curve's own scale */
} ud_fit_start;

typedef struct ud_fit {
    double frequency, error; /* NaN if the fit failed */
    double gain;             /* the weighted squares that the model explains */
    double noise;            /* the variance of a point of weight 1, with any correlation */
    double correlation;      /* the factor of `noise` that is due to correlation */
    double cost;             /* the Bayesian information criterion: smaller is better */
    double terms, freedom;   /* the amplitudes that share the gain, and the points to spare */
    int harmonics;
    double t0;    /* from the middle of the baseline */
    double width; /* at half depth */
    double ramp;  /* the time of ingress, as a share of the width */
    double depth; /* in the curve's own unit */
} ud_fit;

#define UD_NO_FIT ((ud_fit){.frequency = NAN, .error = NAN})

/* Gain over noise that the highest peak of pure noise does not reach. */
#define UD_SIGNIFICANT_GAIN 40

ud_fit ud_fit_series(ud_fitter *fitter, const ud_fit_start *start);
ud_fit ud_fit_transit(ud_fitter *fitter, const ud_fit_start *start);

/* Minus the logarithm of a bound on the chance that noise gains as much, at one given trial. */
double ud_fit_surprise(const ud_fit *fit);

typedef struct ud_cycle {
    /* For the fit's period: 2 if odd and even cycles differ, 1 / m if the cycle is m like parts,
     * and otherwise 1. */
    double factor;
    bool may_halve; /* its halves look alike, but so would a binary's two eclipses in this noise */
} ud_cycle;

/* A period is halved only if eclipses whose depths differ by this share are ruled out. */
#define UD_UNLIKE_ECLIPSES 0.1

ud_cycle ud_series_cycle(ud_fitter *fitter, const ud_fit *fit, int most_parts);
ud_cycle ud_transit_cycle(ud_fitter *fitter, const ud_fit *fit);

/* How strongly the sampling repeats at a frequency, from 0 to 1. */
double ud_sampling_window(ud_fitter *fitter, double frequency);

/* The times' cadence, if they all keep to one; otherwise NaN. */
double ud_sampling_cadence(ud_fitter *fitter);

/* ---- For the fits ---- */

/* An error of a whole cycle in the baseline reaches other peaks, and so means nothing. */
static inline bool ud_fit_is_determined(const ud_fitter *fitter, const ud_fit *fit)
{
    return fit->error < fit->frequency && fit->error * fitter->baseline < 1;
}

double ud_fit_cost(const ud_fitter *fitter, double squares_left, double parameters);

/* Each point's pull on an estimate. Their scatter gives its variance whatever the errors say. */
typedef struct ud_pulls {
    double squares, by_block[UD_TIME_BLOCKS];
} ud_pulls;

void ud_pulls_add(ud_pulls *pulls, const double *pull, const uint8_t *block, size_t count);
/* The largest that is credible of `plain`, the scatter of points, and the scatter of blocks.
 * `shrinkage` is the share of the noise left in the residuals. Sets *correlation if not NULL. */
double ud_pulls_variance(const ud_pulls *pulls, double plain, double shrinkage,
                         double *correlation);

/* Cholesky's factor, in place in the lower triangle of rows `pitch` apart, with the diagonal
 * inverted. A column whose pivot is at most `least` becomes zero, and so does its unknown. Returns
 * the smallest pivot. */
double ud_factor(double *matrix, int pitch, int size, double least);
void ud_solve_forward(const double *factor, int pitch, int size, double *vector);
void ud_solve_backward(const double *factor, int pitch, int size, double *vector);

#endif
