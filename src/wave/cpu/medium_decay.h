/* For medium_cpu.c: how a saturated intensity decays, where the components decay alike.
 *
 * Over a length of 1, du/dt = -u (loss s + b), with s = 1 / (1 + x) and x = saturation . u. */
#ifndef UD_WAVE_CPU_MEDIUM_DECAY_H
#define UD_WAVE_CPU_MEDIUM_DECAY_H

#include "base/simd_exp.h"
#include "wave/cpu/medium_batch.h"

/* Up to this loss, a series of at most this order is exact to rounding. */
#define SLIGHT_LOSS 0.1
#define MAX_ORDER 11
#define TERMS_AT_ONCE 4
#define MAX_ITERATIONS 1000
#define MAX_GROWTH \
    R(0.5) /* e-folds in one iteration, which keeps Newton's method short of a pole */

/* The points of a batch, for one component or for two that decay alike. */
typedef struct decay {
    vec x[BATCH], b[BATCH]; /* at the start */
    vec clock[BATCH];       /* the mean of s */
    vec share[BATCH];       /* the mean of s u, over u at the start */
} decay;

/* Where b is 0, the share is a polynomial in the s at the start. */
typedef struct loss_series {
    int terms; /* a multiple of TERMS_AT_ONCE; 0 if the loss is not slight */
    real coefficients[2 * MAX_ORDER + 2];
} loss_series;

/* Taylor's series. Each derivative of u s is u s times a polynomial in s, because
 * ds/dt = loss s^2 (1 - s). Its radius of convergence is at least pi. */
static void expand_loss(double loss, loss_series *series)
{
    series->terms = 0;
    if (!(fabs(loss) <= SLIGHT_LOSS)) return;
    double term[2 * MAX_ORDER + 1] = {1}, sum[2 * MAX_ORDER + 1] = {1};
    double shrink = fabs(loss) / 3, omitted = shrink;
    int order = 0;
    while (order < MAX_ORDER && omitted > ROUNDING / 2) {
        order++;
        omitted *= shrink;
        double scale = loss / (order + 1);
        for (int power = 2 * order; power > 1; power--) {
            term[power] = scale * (power - 1) * (term[power - 1] - term[power - 2]);
            sum[power] += term[power];
        }
        term[0] = 0;
    }
    series->terms = (2 * order + 1) / TERMS_AT_ONCE * TERMS_AT_ONCE + TERMS_AT_ONCE;
    series->coefficients[0] = 0;
    for (int power = 1; power < series->terms; power++)
        series->coefficients[power] = (real)sum[power - 1];
}

/* Finds the share alone. */
UD_INLINE void decay_slightly(decay *points, size_t count, const loss_series *series)
{
    vec s[BATCH], *sum = points->share;
    real next[TERMS_AT_ONCE];
    int power = series->terms - TERMS_AT_ONCE;
    memcpy(next, series->coefficients + power, sizeof next);
    for (size_t i = 0; i < count; i++) {
        s[i] = 1 / (1 + points->x[i]);
        sum[i] = vec_polynomial(s[i], next, TERMS_AT_ONCE);
    }
    while ((power -= TERMS_AT_ONCE) >= 0) {
        memcpy(next, series->coefficients + power, sizeof next);
        for (size_t i = 0; i < count; i++) {
            UD_UNROLL
            for (int k = TERMS_AT_ONCE - 1; k >= 0; k--) sum[i] = sum[i] * s[i] + next[k];
        }
    }
}

/* The variables of the reference's solve_in_closed_form, with u in units of its start. */
typedef struct flow {
    vec u, clock, share, remaining;
    vec advance, gathered, crowding; /* in one iteration */
} flow;

/* Covers what remains by a series, which also gives the next advance of the clock. Returns the
 * lanes where its first omitted term would show. */
UD_INLINE ivec finish_flow(flow *now, real loss, decay *points, size_t i)
{
    vec x = points->x[i] * now->u, b = points->b[i], slowing = 1 / (1 + x);
    vec advance = now->remaining * slowing;
    vec half_decay = R(0.5) * advance * (loss + b + b * x);
    vec correction = half_decay * slowing * advance, better = advance + x * correction;
    vec bound = advance * (vec_abs(loss + b) + vec_abs(b * x));
    points->share[i] = now->share + now->u * (advance - correction);
    points->clock[i] = now->clock + better;
    now->advance = vec_select((ivec)(vec_abs(bound) < 1), better, advance);
    return (ivec)(bound * bound * vec_abs(now->remaining) > ROUNDING);
}

UD_INLINE void limit_growth(flow *now, vec start, real loss, vec b)
{
    vec growth = vec_max(-(loss + b), -b * start * now->u);
    ivec too_far = (ivec)(now->advance * growth > MAX_GROWTH) & (ivec)(growth > 0);
    now->advance = vec_select(too_far, MAX_GROWTH / growth, now->advance);
}

UD_INLINE void advance_flows(flow *flows, const decay *points, size_t count, real loss,
                             bool absorbing)
{
    for (size_t i = 0; i < count; i++) {
        flow *now = &flows[i];
        vec exponent = -(loss + points->b[i]) * now->advance, left = vec_exp(exponent);
        now->gathered = now->u * now->advance * vec_expm1_ratio(exponent);
        now->crowding = points->b[i] * points->x[i] * now->gathered;
        now->u *= left;
    }
    for (size_t i = 0; absorbing && i < count; i++)
        flows[i].gathered *= vec_log1p_ratio(flows[i].crowding);
    for (size_t i = 0; i < count; i++) {
        flow *now = &flows[i];
        now->u /= 1 + now->crowding;
        now->clock += now->advance;
        now->share += now->gathered;
        now->remaining -= now->advance + points->x[i] * now->gathered;
    }
}

static void decay_in_closed_form(decay *points, size_t count, real loss, bool absorbing)
{
    flow flows[BATCH];
    ivec unfinished = {0}, gains = {0};
    for (size_t i = 0; i < count; i++) {
        flows[i].u = flows[i].remaining = vec_fill(1);
        flows[i].clock = flows[i].share = vec_fill(0);
        unfinished |= finish_flow(&flows[i], loss, points, i);
        gains |= (ivec)(points->b[i] < 0);
    }
    const bool may_grow = loss < 0 || vec_any(gains);
    for (int iteration = 0; vec_any(unfinished); iteration++) {
        if (iteration == MAX_ITERATIONS) {
            points->clock[0] = vec_fill(NAN);
            return;
        }
        for (size_t i = 0; may_grow && i < count; i++)
            limit_growth(&flows[i], points->x[i], loss, points->b[i]);
        advance_flows(flows, points, count, loss, absorbing);
        unfinished = (ivec){0};
        for (size_t i = 0; i < count; i++) unfinished |= finish_flow(&flows[i], loss, points, i);
    }
}

#endif
