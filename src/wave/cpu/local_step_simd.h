/* For strips_cpu.c: the real-space step on a line of vectors. reference.c derives it. */
#ifndef UD_WAVE_LOCAL_STEP_SIMD_H
#define UD_WAVE_LOCAL_STEP_SIMD_H

#include "base/simd_exp.h"
#include "base/simd_trig.h"
#include "runtime/lane_fft_points.h"
#include "wave/schedule.h"

#define ROUNDING UD_BY_PRECISION(0x1p-23f, 0x1p-52)
/* Points that go through each part of a real-space step together. A point's operations form one
 * long chain, so the processor needs short loops over several points to keep busy. */
#define BATCH 32
/* Up to this loss, a series of at most this order is exact to rounding. */
#define SLIGHT_LOSS 0.1
#define MAX_ORDER 11

typedef struct coefficients {
    real kerr, saturation, loss, attraction, absorption;
} coefficients;

/* Some points of a line, and what the real-space step does to them. */
typedef struct batch {
    cvec *points;
    const vec *potential;
    size_t count, potential_parts;
    vec turns[BATCH], gain[BATCH];
} batch;

UD_INLINE vec density(const cvec *point)
{
    return point->re * point->re + point->im * point->im;
}

UD_INLINE vec absorption_at(const batch *work, coefficients step, size_t i)
{
    if (!work->potential || work->potential_parts < 2) return vec_fill(0);
    return step.absorption * work->potential[2 * i + 1];
}

UD_INLINE void solve_uniform(batch *work, coefficients step)
{
    for (size_t i = 0; i < work->count; i++) {
        vec u = density(work->points + i);
        if (step.saturation > 0) u /= 1 + step.saturation * u;
        work->turns[i] = step.kerr * u;
    }
}

UD_INLINE void solve_unsaturated(batch *work, coefficients step)
{
    for (size_t i = 0; i < work->count; i++) {
        vec rate = step.loss + absorption_at(work, step, i);
        work->turns[i] = step.kerr * density(work->points + i) * vec_expm1_ratio(-rate);
        work->gain[i] = vec_exp(R(-0.5) * rate);
    }
}

/* The integral of u s over a step, divided by u s at its start: a polynomial in the s at its start,
 * where s = 1 / (1 + saturation u). */
typedef struct loss_series {
    int terms; /* odd; or 0 if the loss is not slight */
    real coefficients[2 * MAX_ORDER + 1];
} loss_series;

/* Taylor's series, for points with no absorption. Each derivative of u s is u s times a polynomial
 * in s, because du/dt = -loss u s and ds/dt = loss s^2 (1 - s). Its radius of convergence is at
 * least pi. */
static loss_series expand_loss(const ud_wave_local *local)
{
    loss_series series = {0};
    if (local->form != UD_WAVE_SATURATED_LOSS || !(fabs(local->loss) <= SLIGHT_LOSS)) return series;
    double term[2 * MAX_ORDER + 1] = {1}, sum[2 * MAX_ORDER + 1] = {1};
    double shrink = fabs(local->loss) / 3, omitted = shrink;
    int order = 0;
    while (order < MAX_ORDER && omitted > ROUNDING / 2) {
        order++;
        omitted *= shrink;
        for (int power = 2 * order; power >= 0; power--) {
            double change = power > 0 ? (power - 1) * term[power - 1] : 0;
            if (power > 1) change -= (power - 1) * term[power - 2];
            term[power] = local->loss * change / (order + 1);
            sum[power] += term[power];
        }
    }
    series.terms = 2 * order + 1;
    for (int power = 0; power < series.terms; power++)
        series.coefficients[power] = (real)sum[power];
    return series;
}

UD_INLINE void solve_slight_loss(batch *work, coefficients step, const loss_series *series)
{
    vec s[BATCH], sum[BATCH];
    for (size_t i = 0; i < work->count; i++) {
        s[i] = 1 / (1 + step.saturation * density(work->points + i));
        sum[i] = vec_fill(series->coefficients[series->terms - 1]);
    }
    for (int power = series->terms - 2; power > 0; power -= 2) {
        real odd = series->coefficients[power], even = series->coefficients[power - 1];
        for (size_t i = 0; i < work->count; i++) sum[i] = (sum[i] * s[i] + odd) * s[i] + even;
    }
    for (size_t i = 0; i < work->count; i++) {
        vec share = sum[i] * s[i];
        work->turns[i] = step.kerr * density(work->points + i) * share;
        work->gain[i] = vec_sqrt(1 - step.loss * share);
    }
}

/* An absorbing edge leaves most batches alone. */
UD_INLINE bool absorbs(const batch *work, coefficients step)
{
    ivec any = {0};
    for (size_t i = 0; step.absorption != 0 && i < work->count; i++)
        any |= (ivec)(absorption_at(work, step, i) != 0);
    return vec_any(any);
}

/* The variables of the reference's solve_point. */
typedef struct saturated_flow {
    vec u, clock, integral, remaining;
} saturated_flow;

UD_INLINE void advance_flow(saturated_flow *flow, coefficients step, vec b)
{
    vec x = step.saturation * flow->u, rate = step.loss + b;
    vec advance = flow->remaining / (1 + x), growth = vec_max(-rate, -b * x);
    ivec too_far = (ivec)(advance * growth > UD_WAVE_MAX_GROWTH) & (ivec)(growth > 0);
    if (vec_any(too_far)) advance = vec_select(too_far, UD_WAVE_MAX_GROWTH / growth, advance);

    vec damped = advance * vec_expm1_ratio(-rate * advance);
    vec gathered = flow->u * damped;
    flow->u *= vec_exp(-rate * advance);
    if (step.absorption != 0) {
        vec crowding = b * x * damped;
        gathered *= vec_log1p_ratio(crowding);
        flow->u /= 1 + crowding;
    }
    flow->clock += advance;
    flow->integral += gathered;
    flow->remaining -= advance + step.saturation * gathered;
}

/* Covers what remains by a series. Returns the lanes where its first omitted term would show. */
UD_INLINE ivec finish_flow(const saturated_flow *flow, coefficients step, vec b, vec *turns,
                           vec *log_gain)
{
    vec x = step.saturation * flow->u, slowing = 1 / (1 + x);
    vec advance = flow->remaining * slowing;
    vec half_decay = R(0.5) * advance * (step.loss + b + b * x);
    vec correction = half_decay * slowing * advance;
    *turns = step.kerr * (flow->integral + flow->u * (advance - correction));
    *log_gain = R(-0.5) * (step.loss * (flow->clock + advance + x * correction) + b);
    vec bound = advance * (vec_abs(step.loss + b) + vec_abs(b * x));
    return (ivec)(bound * bound * vec_abs(flow->remaining) > ROUNDING);
}

UD_INLINE void solve_saturated(batch *work, coefficients step)
{
    saturated_flow flows[BATCH];
    vec log_gain[BATCH];
    for (size_t i = 0; i < work->count; i++)
        flows[i] = (saturated_flow){.u = density(work->points + i), .remaining = vec_fill(1)};
    for (int iteration = 0;; iteration++) {
        ivec unfinished = {0};
        for (size_t i = 0; i < work->count; i++)
            unfinished |= finish_flow(&flows[i], step, absorption_at(work, step, i),
                                      &work->turns[i], &log_gain[i]);
        if (!vec_any(unfinished)) break;
        if (iteration == UD_WAVE_MAX_ITERATIONS) {
            work->turns[0] = vec_fill(NAN);
            break;
        }
        for (size_t i = 0; i < work->count; i++)
            advance_flow(&flows[i], step, absorption_at(work, step, i));
    }
    for (size_t i = 0; i < work->count; i++) work->gain[i] = vec_exp(log_gain[i]);
}

UD_INLINE void apply(batch *work, coefficients step)
{
    for (size_t i = 0; work->potential && i < work->count; i++)
        work->turns[i] += step.attraction * work->potential[i * work->potential_parts];
    for (size_t i = 0; i < work->count; i++) {
        vec sine, cosine, gain = work->gain[i];
        vec_sincos_turns(work->turns[i], &sine, &cosine);
        cvec_store(work->points + i,
                   cvec_times(cvec_load(work->points + i), gain * cosine, gain * sine));
    }
}

static void step_locally(const ud_wave_local *local, cvec *points, size_t count,
                         const vec *potential, size_t potential_parts)
{
    const coefficients step = {(real)local->kerr, (real)local->saturation, (real)local->loss,
                               (real)local->attraction, (real)local->absorption};
    const loss_series series = expand_loss(local);
    batch work;
    work.potential_parts = potential_parts;
    for (size_t i = 0; i < BATCH; i++) work.gain[i] = vec_fill((real)local->gain);
    for (size_t at = 0; at < count; at += BATCH) {
        work.points = points + at;
        work.potential = potential ? potential + at * potential_parts : NULL;
        work.count = UD_MIN(BATCH, count - at);
        if (local->form == UD_WAVE_UNIFORM_LOSS)
            solve_uniform(&work, step);
        else if (local->form == UD_WAVE_UNSATURATED_LOSS)
            solve_unsaturated(&work, step);
        else if (series.terms > 0 && !absorbs(&work, step))
            solve_slight_loss(&work, step, &series);
        else
            solve_saturated(&work, step);
        apply(&work, step);
    }
}

#endif
