/* For medium_cpu.c: multiplying one component by a gain and a phase.
 *
 * A factor near 1 that was rounded would err the same way at every step, and the power would drift.
 * So the field E gains E (factor - 1), and what is far from 1 comes off first and exactly: quarter
 * turns, and powers of two. */
#ifndef UD_WAVE_CPU_MEDIUM_TURN_H
#define UD_WAVE_CPU_MEDIUM_TURN_H

#include "base/simd_exp.h"
#include "wave/cpu/medium_batch.h"

typedef struct factors {
    vec angle[BATCH];
    vec excess[BATCH]; /* of the gain over 1 */
} factors;

UD_INLINE void scale_point(cvec *point, vec by)
{
    cvec_store(point, (cvec){point->re * by, point->im * by});
}

/* Applies the power of two in a gain, and returns the excess of the rest. */
UD_INLINE vec start_gain(cvec *point, vec log_gain)
{
    vec_exp_parts parts = vec_exp_split(log_gain);
    scale_point(point, parts.power);
    return parts.rest * parts.slope;
}

/* Of the numbers whose bits were gathered by OR: the highest bit of the exponent tells. */
UD_INLINE bool any_reaches_two(ivec bits)
{
    return vec_any(bits & (ivec)vec_fill(2));
}

/* The same for a batch, whose `excess` holds the logarithms. Below 1/32, a short series will do. */
static void start_gains(cvec *points, vec *excess, size_t count)
{
    ivec bits = {0};
    for (size_t i = 0; i < count; i++) bits |= (ivec)(64 * excess[i]);
    if (any_reaches_two(bits)) {
        for (size_t i = 0; i < count; i++) excess[i] = start_gain(points + i, excess[i]);
        return;
    }
    static const real series[] = {
        1, R(1.0 / 2), R(1.0 / 6), R(1.0 / 24), R(1.0 / 120), R(1.0 / 720), R(1.0 / 5040)};
    for (size_t i = 0; i < count; i++)
        excess[i] *= vec_polynomial(excess[i], series, UD_BY_PRECISION(4, 7));
}

/* A gain within a few roundings of 1 would be rounded alike at every step, most often to nothing.
 * So each part is first moved by `dither` times its last place, which makes the rounding fair. */
static void gain_faintly(cvec *points, const vec *excess, size_t count, real dither)
{
    const ivec exponent = (ivec)vec_fill(INFINITY);
    const real shift = dither * ROUNDING;
    for (size_t i = 0; i < count; i++) {
        cvec point = cvec_load(points + i);
        vec re = point.re * excess[i] + shift * (vec)((ivec)point.re & exponent);
        vec im = point.im * excess[i] + shift * (vec)((ivec)point.im & exponent);
        cvec_store(points + i, (cvec){point.re + re, point.im + im});
    }
}

static void take_quarter_turns(cvec *points, vec *angles, size_t count)
{
    const vec_bits sign = (vec_bits)vec_fill(R(-0.0));
    for (size_t i = 0; i < count; i++) {
        vec quarters = vec_round(angles[i] * R(0.25));
        angles[i] -= 4 * quarters;
        vec_bits quadrant = (vec_bits)(quarters + UD_INTEGER_SHIFT);
        vec_bits re = (vec_bits)points[i].re, im = (vec_bits)points[i].im;
        vec_bits exchange = (re ^ im) & -(quadrant & 1);
        points[i].re = (vec)(re ^ exchange ^ ((quadrant + 1) << (UD_REAL_BITS - 2) & sign));
        points[i].im = (vec)(im ^ exchange ^ (quadrant << (UD_REAL_BITS - 2) & sign));
    }
}

/* exp(i angle) - 1, within an eighth of a turn, which is an angle of 2. */
UD_INLINE cvec narrow_turn(vec angle)
{
    /* Chebyshev fits, in the angle's square, of the sine over it and the rest over its square. */
#if UD_REAL_BITS == 32
    static const real odd[] = {0.39269908f, -0.0100931793f, 7.78127125e-5f, -2.80892896e-7f};
    static const real even[] = {-0.0771062843f, 9.90896134e-4f, -5.09314657e-6f, 1.38357528e-8f};
#else
    static const real odd[] = {0.39269908169872414,   -0.010093189023535067, 7.782483031840137e-5,
                               -2.857515949915146e-7, 6.120344190299641e-10, -8.57983434911325e-13,
                               8.395215543415925e-16};
    static const real even[] = {-0.07710628438351061,   9.90896515238468e-4,
                                -5.093623233237493e-6,  1.402679862284614e-8,
                                -2.403453734209936e-11, 2.8077831301124257e-14,
                                -2.3578838799027442e-17};
#endif
    enum { TERMS = UD_COUNT(odd) };
    vec squared = angle * angle;
    return (cvec){squared * vec_polynomial(squared, even, TERMS),
                  angle * vec_polynomial(squared, odd, TERMS)};
}

UD_INLINE void turn_narrowly(cvec *points, const factors *by, size_t count, bool gains)
{
    for (size_t i = 0; i < count; i++) {
        cvec less_one = narrow_turn(by->angle[i]), point = cvec_load(points + i);
        if (gains) {
            vec excess = by->excess[i], gain = 1 + excess;
            less_one = (cvec){gain * less_one.re + excess, gain * less_one.im};
        }
        cvec change = cvec_times(point, less_one.re, less_one.im);
        cvec_store(points + i, (cvec){point.re + change.re, point.im + change.im});
    }
}

/* Applies the factors and the phase of the surroundings. Without `gains`, there is no excess. */
static void turn(cvec *points, size_t at, size_t count, const surroundings *around, factors *by,
                 bool gains)
{
    ivec bits = {0};
    if (turns(around)) {
        const surroundings held = *around;
        for (size_t i = 0; i < count; i++) {
            by->angle[i] += turning_at(held, at + i);
            bits |= (ivec)by->angle[i];
        }
    } else {
        for (size_t i = 0; i < count; i++) bits |= (ivec)by->angle[i];
    }
    if (any_reaches_two(bits)) take_quarter_turns(points, by->angle, count);
    if (gains)
        turn_narrowly(points, by, count, true);
    else
        turn_narrowly(points, by, count, false);
}

#endif
