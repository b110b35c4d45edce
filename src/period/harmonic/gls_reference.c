/* GLS at one frequency, by weighted least squares. The usual one-pass formula cancels badly where
 * the cosine, the sine and the constant are nearly dependent, so this first centres the two waves
 * and then shifts their phase until they are uncorrelated. */
#include <float.h>
#include <math.h>

#include "period/harmonic/gls.h"

#define TWO_PI 6.28318530717958647692

typedef struct wave {
    double c, s;
} wave;

typedef struct moments {
    double c, s, yc, ys, cc, ss, cs;
} moments;

/* A band's weighted sums of the waves, once `mean` is taken off and they are turned back. */
static moments sum_waves(const ud_harmonic_curve *curve, const ud_harmonic_band *band,
                         double frequency, wave mean, wave turn)
{
    moments sum = {0};
    for (size_t j = band->first; j < band->first + band->count; j++) {
        double cycles = frequency * curve->time[j], angle = TWO_PI * (cycles - rint(cycles));
        wave centred = {cos(angle) - mean.c, sin(angle) - mean.s};
        double c = centred.c * turn.c + centred.s * turn.s;
        double s = centred.s * turn.c - centred.c * turn.s;
        double w = curve->weight[j], wr = curve->signal[j];
        sum.c += w * c;
        sum.s += w * s;
        sum.yc += wr * c;
        sum.ys += wr * s;
        sum.cc += w * c * c;
        sum.ss += w * s * s;
        sum.cs += w * c * s;
    }
    return sum;
}

/* The same over all bands. Each band's `means` are taken off first, and then what is left of them.
 * With `finding`, what is left is stored there. */
static moments sum_bands(const ud_harmonic_problem *problem, double frequency, wave *means,
                         bool finding, double shift)
{
    const ud_harmonic_curve *curve = &problem->curve;
    moments total = {0};
    for (size_t k = 0; k < curve->band_count; k++) {
        const ud_harmonic_band *band = &curve->bands[k];
        moments sum = sum_waves(curve, band, frequency, means[k], (wave){cos(shift), sin(shift)});
        wave mean = {0, 0};
        if (problem->table->fit_mean && band->weight > 0)
            mean = (wave){sum.c / band->weight, sum.s / band->weight};
        if (finding) means[k] = mean;
        total.yc += sum.yc;
        total.ys += sum.ys;
        total.cc += sum.cc - sum.c * mean.c;
        total.ss += sum.ss - sum.s * mean.s;
        total.cs += sum.cs - sum.c * mean.s;
    }
    return total;
}

/* The variance that rounding alone gives a wave, beside one of variance `larger`. A wave with no
 * more cannot be fitted. */
static double noise_floor(const ud_harmonic_curve *curve, double frequency, double larger)
{
    double noise = 64 * DBL_EPSILON * (1 + frequency * curve->baseline);
    double jitter = ud_harmonic_jitter(curve, frequency);
    return fmax(noise * noise, jitter * jitter * larger) * UD_MIN(2 * curve->spread, 1);
}

double ud_gls_explained(const ud_harmonic_curve *curve, double frequency, double yc, double ys,
                        double cc, double ss, double cs)
{
    /* Fit the wave that varies more, and then what it leaves of the other. */
    double major = fmax(cc, ss), y_major = cc >= ss ? yc : ys;
    if (major <= noise_floor(curve, frequency, 1)) return 0;
    double minor = fmin(cc, ss) - cs * cs / major;
    double y_minor = (cc >= ss ? ys : yc) - y_major * cs / major;
    double explained = y_major * y_major / major;
    if (minor > noise_floor(curve, frequency, major)) explained += y_minor * y_minor / minor;
    return fmin(explained, 1);
}

double ud_gls_reference(const void *context, double frequency)
{
    const ud_harmonic_problem *problem = context;
    wave means[UD_MOST_BANDS];
    for (size_t k = 0; k < problem->curve.band_count; k++) means[k] = (wave){0, 0};
    moments sum = sum_bands(problem, frequency, means, true, 0);
    if (problem->table->fit_mean) sum = sum_bands(problem, frequency, means, false, 0);
    sum = sum_bands(problem, frequency, means, false, atan2(2 * sum.cs, sum.cc - sum.ss) / 2);
    return ud_gls_explained(&problem->curve, frequency, sum.yc, sum.ys, sum.cc, sum.ss, sum.cs);
}
