/* Transforms of 2, 3, 4, 5, 7 and 8 points that are held in registers. */
#ifndef UD_RUNTIME_LANE_FFT_BUTTERFLIES_H
#define UD_RUNTIME_LANE_FFT_BUTTERFLIES_H

#include "runtime/lane_fft_points.h"

UD_INLINE cvec add(cvec a, cvec b)
{
    return (cvec){a.re + b.re, a.im + b.im};
}

UD_INLINE cvec subtract(cvec a, cvec b)
{
    return (cvec){a.re - b.re, a.im - b.im};
}

UD_INLINE cvec add_scaled(cvec a, cvec b, real factor)
{
    return (cvec){a.re + b.re * factor, a.im + b.im * factor};
}

UD_INLINE cvec times_minus_i(cvec a)
{
    return (cvec){a.im, -a.re};
}

/* Exchanging the parts before and after a forward transform makes it the inverse. */
UD_INLINE cvec exchanged(cvec a)
{
    return (cvec){a.im, a.re};
}

UD_INLINE void butterfly_2(cvec *a, cvec *b)
{
    cvec sum = add(*a, *b);
    *b = subtract(*a, *b);
    *a = sum;
}

UD_INLINE void butterfly_4(cvec *x)
{
    cvec even = add(x[0], x[2]), even_gap = subtract(x[0], x[2]);
    cvec odd = add(x[1], x[3]), odd_gap = times_minus_i(subtract(x[1], x[3]));
    x[0] = add(even, odd);
    x[1] = add(even_gap, odd_gap);
    x[2] = subtract(even, odd);
    x[3] = subtract(even_gap, odd_gap);
}

UD_INLINE void butterfly_8(cvec *x)
{
    const real root_half = R(0.70710678118654752440);
    cvec even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
    butterfly_4(even);
    butterfly_4(odd);
    cvec first = add(odd[1], times_minus_i(odd[1]));
    cvec second = times_minus_i(odd[2]);
    cvec third = subtract(times_minus_i(odd[3]), odd[3]);
    x[0] = add(even[0], odd[0]);
    x[4] = subtract(even[0], odd[0]);
    x[1] = add_scaled(even[1], first, root_half);
    x[5] = add_scaled(even[1], first, -root_half);
    x[2] = add(even[2], second);
    x[6] = subtract(even[2], second);
    x[3] = add_scaled(even[3], third, root_half);
    x[7] = add_scaled(even[3], third, -root_half);
}

/* Cosine and sine of n / radix of a turn, at [radix / 2 - 1][n - 1]. */
static const real odd_roots[3][3][2] = {
    {{R(-0.5), R(0.86602540378443864676)}},
    {{R(0.30901699437494742410), R(0.95105651629515357212)},
     {R(-0.80901699437494742410), R(0.58778525229247312917)}},
    {{R(0.62348980185873353053), R(0.78183148246802980871)},
     {R(-0.22252093395631440429), R(0.97492791218182360702)},
     {R(-0.90096886790241912624), R(0.43388373911755812048)}},
};

UD_INLINE void butterfly_odd(cvec *x, int radix)
{
    const int pairs = radix / 2;
    const real(*roots)[2] = odd_roots[pairs - 1];
    cvec first = x[0], sums[3], gaps[3];
    UD_UNROLL
    for (int n = 1; n <= pairs; n++) {
        sums[n - 1] = add(x[n], x[radix - n]);
        gaps[n - 1] = subtract(x[n], x[radix - n]);
        x[0] = add(x[0], sums[n - 1]);
    }
    UD_UNROLL
    for (int mode = 1; mode <= pairs; mode++) {
        cvec even = add_scaled(first, sums[0], roots[mode - 1][0]);
        cvec odd = {gaps[0].re * roots[mode - 1][1], gaps[0].im * roots[mode - 1][1]};
        UD_UNROLL
        for (int n = 2; n <= pairs; n++) {
            int power = n * mode % radix;
            const real *root = roots[(power <= pairs ? power : radix - power) - 1];
            even = add_scaled(even, sums[n - 1], root[0]);
            odd = add_scaled(odd, gaps[n - 1], power <= pairs ? root[1] : -root[1]);
        }
        x[mode] = add(even, times_minus_i(odd));
        x[radix - mode] = subtract(even, times_minus_i(odd));
    }
}

UD_INLINE void butterfly(cvec *x, int radix)
{
    switch (radix) {
    case 2: butterfly_2(&x[0], &x[1]); break;
    case 4: butterfly_4(x); break;
    case 8: butterfly_8(x); break;
    default: butterfly_odd(x, radix);
    }
}

#endif
