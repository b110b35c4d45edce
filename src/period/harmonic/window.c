#include "period/harmonic/window.h"

#include <math.h>

#define PI 3.14159265358979323846
#define MAX_TERMS UD_CORRECTION_TERMS(64)
/* Beyond this band the correction grows so steeply that it magnifies rounding. */
#define WIDEST_BAND 0.78

typedef struct kaiser {
    double taps, beta, band, peak;
    int tap; /* the one being fitted */
} kaiser;

/* I0(2 sqrt(q)) */
static double bessel_i0(double q)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= q / (k * k);
        sum += term;
    }
    return sum;
}

static double tap_at(const kaiser *k, double y)
{
    double distance = k->tap - (k->taps / 2 - 1) - (y + 1) / 2;
    double z = distance / (k->taps / 2);
    return bessel_i0(k->beta * k->beta * (1 - z * z) / 4) / k->peak;
}

static double correction_at(const kaiser *k, double v)
{
    double edge = PI * k->taps * k->band / 2;
    double s = sqrt(k->beta * k->beta - edge * edge * (v + 1) / 2);
    return k->peak * s / (k->taps * sinh(s));
}

/* The coefficients, by rising power, of the polynomial that meets `f` at Chebyshev's nodes. */
static void fit(double (*f)(const kaiser *, double), const kaiser *k, int terms, double *powers)
{
    double values[MAX_TERMS];
    for (int node = 0; node < terms; node++) values[node] = f(k, cos(PI * (node + 0.5) / terms));

    /* T(-1) = y and T(0) = 1 start the recurrence T(n+1) = 2 y T(n) - T(n-1). */
    double older[MAX_TERMS + 1] = {0, 1}, chebyshev[MAX_TERMS + 1] = {1};
    for (int power = 0; power < terms; power++) powers[power] = 0;
    for (int order = 0; order < terms; order++) {
        double weight = 0;
        for (int node = 0; node < terms; node++) {
            int eighths = order * (2 * node + 1) % (4 * terms);
            weight += values[node] * cos(PI * eighths / (2 * terms));
        }
        weight *= (order ? 2.0 : 1.0) / terms;
        for (int power = terms; power >= 0; power--) {
            if (power < terms) powers[power] += weight * chebyshev[power];
            double next = (power ? 2 * chebyshev[power - 1] : 0) - older[power];
            older[power] = chebyshev[power];
            chebyshev[power] = next;
        }
    }
}

/* At the band's edge the transform stands at sinh(s) / s, with s = pi taps sqrt(1 - band), and its
 * aliases add up to less than 2. */
static double band_for(double accuracy, int taps)
{
    double s = 20;
    for (int i = 0; i < 4; i++) s = log(4 * s / accuracy);
    return fmin(1 - s * s / (PI * PI * taps * taps), WIDEST_BAND);
}

static void design(ud_window *window)
{
    int bits = 8 * (int)ud_real_bytes(window->precision);
    window->taps = UD_WINDOW_TAPS(bits);
    window->band = band_for(window->accuracy, window->taps);
    kaiser k = {.taps = window->taps, .band = window->band};
    k.beta = PI * k.taps * (1 - k.band / 2);
    k.peak = bessel_i0(k.beta * k.beta / 4);

    double powers[MAX_TERMS];
    for (k.tap = 0; k.tap < window->taps; k.tap++) {
        fit(tap_at, &k, UD_WINDOW_TERMS(bits), powers);
        for (int power = 0; power < UD_WINDOW_TERMS(bits); power++)
            ud_real_put(&window->table, window->precision,
                        (size_t)power * UD_WINDOW_PITCH + (size_t)k.tap, powers[power]);
    }
    fit(correction_at, &k, UD_CORRECTION_TERMS(bits), powers);
    for (int power = 0; power < UD_CORRECTION_TERMS(bits); power++)
        ud_real_put(&window->table, window->precision, (size_t)(UD_CORRECTION_AT + power),
                    powers[power]);
}

void ud_window_design(ud_precision precision, double accuracy, ud_window *window)
{
    /* Designing takes as long as a short search, and a thread tends to ask for the same again. */
    static _Thread_local ud_window recent;
    accuracy = precision == UD_SINGLE ? 2e-6 : fmin(fmax(accuracy, 1e-13), 1e-8);
    if (recent.precision != precision || recent.accuracy != accuracy) {
        recent = (ud_window){.precision = precision, .accuracy = accuracy};
        design(&recent);
    }
    *window = recent;
}
