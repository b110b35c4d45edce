/* The order of one band's sums in a Fourier fit of M harmonics: for each harmonic up to M, that of
 * w and that of w r; then those of w up to 2 M. The host and the device both include this. */
#ifndef UD_PERIOD_FOURIER_TERMS_H
#define UD_PERIOD_FOURIER_TERMS_H

#define UD_WEIGHT_TERM(harmonic, M) ((harmonic) <= (M) ? 2 * (harmonic)-2 : (M) + (harmonic)-1)
#define UD_SIGNAL_TERM(harmonic) (2 * (harmonic)-1)

#endif
