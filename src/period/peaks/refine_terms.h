/* The terms of a Fourier series at a given frequency, by least squares. Each band has its own, so
 * that neither colour nor a lag between bands can bias the frequency. */
#ifndef UD_PERIOD_REFINE_TERMS_H
#define UD_PERIOD_REFINE_TERMS_H

#include "period/peaks/refine.h"

#define UD_MOST_TERMS (2 * UD_MOST_HARMONICS + 1)
/* Single precision serves a short, well-conditioned series in noisy data: most peaks. */
#define UD_SINGLE_HARMONICS 8

/* `harmonics` x `stride` harmonics, or as many as leave a band room for `reserve` times as many. */
typedef struct ud_series_order {
    int harmonics, stride, reserve;
} ud_series_order;

typedef struct ud_series {
    ud_fitter *fitter;
    ud_precision precision;
    bool is_delicate; /* single precision has met what it cannot serve */
    double frequency; /* of the tallies */
    int tallied;      /* harmonics */
    double factor[UD_MOST_TERMS * UD_MOST_TERMS];
} ud_series;

typedef struct ud_series_misfit {
    ud_series_sums sums;
    double parameters;
} ud_series_misfit;

void ud_series_begin(ud_series *s, ud_fitter *fitter, ud_precision precision);

/* Sets the gain, cost and harmonics of the best series with up to `most`. */
void ud_series_weigh_orders(ud_series *s, double frequency, int most, ud_fit *fit);

/* Looks at least twice as far as the last harmonic that it keeps. */
void ud_series_choose_order(ud_series *s, double frequency, int most, ud_fit *fit);

/* Fits the terms. The curvature is what they cannot absorb. `pulls` may be NULL. */
ud_series_misfit ud_series_compare(ud_series *s, double frequency, ud_series_order wanted,
                                   ud_pulls *pulls);

/* Whether the series surely rises and falls at different rates, as no eclipse does. */
bool ud_series_is_lopsided(ud_series *s, double frequency, int harmonics, double noise);

/* For the step from one model to a fuller one: keep the residuals of the first, compare the second,
 * and then take each point's pull on the size of the step. */
void ud_series_keep_residuals(const ud_series *s);
ud_pulls ud_series_pulls_of_change(const ud_series *s);

#endif
