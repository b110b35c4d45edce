/* The generalised Lomb-Scargle periodogram: the share of the weighted variance that a sinusoid,
 * fitted together with a constant for each band, explains. */
#ifndef UD_PERIOD_GLS_H
#define UD_PERIOD_GLS_H

#include "period/harmonic/harmonic.h"

/* The explained variance, from the sums of a cosine and a sine that are all but uncorrelated. */
double ud_gls_explained(const ud_harmonic_curve *curve, double frequency, double yc, double ys,
                        double cc, double ss, double cs);

/* `context` is a ud_harmonic_problem. */
double ud_gls_reference(const void *context, double frequency);

#endif
