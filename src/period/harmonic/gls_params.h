/* What the host and the device share of GLS. */
#ifndef UD_PERIOD_GLS_PARAMS_H
#define UD_PERIOD_GLS_PARAMS_H

/* The sums: of w at twice the frequency, of w r, and, where means are fitted, of w in each band. */
#define UD_GLS_TWICE 0
#define UD_GLS_SIGNAL 1
#define UD_GLS_WEIGHT 2

/* An error e in the sums moves the power by at most e (2 a + 2.5 a^2), where a is the fitted
 * amplitude in units of the values' scatter, provided that the normal matrix's eigenvalues are well
 * above e. Where a^2 or the eigenvalues fail these bounds, a fast loop marks the trial and it is
 * worked out again with care. Elsewhere the power is good to 50 e. */
#define UD_GLS_MAX_AMPLITUDE_SQUARED 16
#define UD_GLS_MIN_EIGENVALUE_IN_ERRORS 100

/* Stands in for a band's weight that is too small to divide by. */
#define UD_GLS_LEAST_BAND_WEIGHT 1e-30

#endif
