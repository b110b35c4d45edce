/* For medium_cpu.c: the decay of medium_decay.h by Taylor's method, for one kind of intensity or
 * for two that share s. It takes as many terms and stages as make it exact to rounding.
 *
 * Within a stage, let y = u / u(0), p = y s / s(0) and W = s(0) / s. Then y' = -(a p + b y) with
 * a = loss s(0), W' is a weighted sum of the y', and p W = y. Each order follows from those before. */
#ifndef UD_WAVE_CPU_MEDIUM_TAYLOR_H
#define UD_WAVE_CPU_MEDIUM_TAYLOR_H

#include "wave/cpu/medium_decay.h"

#define GROUP 8 /* points whose series fit in the first cache */
/* A stage's *reach* is its length times the fastest rate. The series converge up to 2 at least. */
#define MAX_REACH R(0.25)
#define MAX_TERMS UD_BY_PRECISION(9, 17) /* odd */
#define MAX_STAGES 4000 /* more than the fading of both kinds through the whole range takes */

/* One kind of intensity at one point. */
typedef struct expansion {
    vec a, b, weight; /* for this stage */
    vec y;            /* the newest term */
    vec change, tail; /* without their first terms: y at the end, and the mean of p */
    vec p[MAX_TERMS];
} expansion;

typedef struct stage {
    vec remaining, length, slowing;
    vec left[UD_WAVE_COMPONENTS]; /* of u, at the stage's start */
    vec w[MAX_TERMS];
    expansion kind[UD_WAVE_COMPONENTS];
} stage;

/* Returns the reach. */
UD_INLINE vec begin_stage(stage *now, const decay *points, size_t i, const real *loss, size_t kinds)
{
    vec inverse = vec_fill(1), rate = {0};
    EACH_COMPONENT(j, kinds) inverse += points[j].x[i] * now->left[j];
    vec s = now->slowing = 1 / inverse, pace = vec_min(3 * s, vec_fill(1));
    EACH_COMPONENT(j, kinds)
    {
        vec own = vec_abs(loss[j] * pace) + vec_abs(points[j].b[i]);
        rate = vec_max(rate, vec_select((ivec)(now->left[j] != 0), own, vec_fill(0)));
    }
    vec length = now->length = vec_min(MAX_REACH / rate, now->remaining);
    EACH_COMPONENT(j, kinds)
    {
        expansion *kind = &now->kind[j];
        vec live = vec_select((ivec)(now->left[j] != 0), length, vec_fill(0));
        kind->a = loss[j] * s * live;
        kind->b = points[j].b[i] * live;
        kind->weight = points[j].x[i] * now->left[j] * s;
        kind->y = kind->p[0] = vec_fill(1);
        kind->change = kind->tail = vec_fill(0);
    }
    return rate * length;
}

UD_INLINE void add_order(stage *now, int order, size_t kinds)
{
    const real step_down = -1 / (real)order, to_mean = 1 / (real)(order + 1);
    vec w = {0}, p[UD_WAVE_COMPONENTS];
    EACH_COMPONENT(j, kinds)
    {
        expansion *kind = &now->kind[j];
        p[j] = kind->y = (kind->a * kind->p[order - 1] + kind->b * kind->y) * step_down;
        kind->change += p[j];
        w += kind->weight * p[j];
    }
    now->w[order] = w;
    vec earlier[UD_WAVE_COMPONENTS] = {{0}};
    UD_UNROLL
    for (int m = 1; m < order; m++)
        EACH_COMPONENT(j, kinds) earlier[j] += now->w[m] * now->kind[j].p[order - m];
    EACH_COMPONENT(j, kinds)
    {
        expansion *kind = &now->kind[j];
        kind->p[order] = p[j] - w - earlier[j];
        kind->tail += kind->p[order] * to_mean;
    }
}

UD_INLINE void end_stage(stage *now, decay *points, size_t i, const real *loss, size_t kinds)
{
    vec mean_s = now->slowing, start = vec_fill(1);
    EACH_COMPONENT(j, kinds)
    {
        mean_s -= now->kind[j].weight * now->kind[j].tail;
        start += points[j].x[i];
    }
    EACH_COMPONENT(j, kinds)
    {
        const expansion *kind = &now->kind[j];
        points[j].clock[i] += now->length * mean_s;
        points[j].share[i] += now->length * now->slowing * now->left[j] * (1 + kind->tail);
        /* What has faded for good must not keep the stages short. */
        vec left = now->left[j] + now->left[j] * kind->change, b = points[j].b[i];
        ivec faded = (ivec)(left * start < ROUNDING * ROUNDING) & (ivec)(vec_min(b, b + loss[j]) >= 0);
        now->left[j] = vec_select(faded, vec_fill(0), left);
    }
    now->remaining -= now->length;
}

UD_INLINE real largest_lane(vec value)
{
    real largest = 0;
    for (int lane = 0; lane < UD_LANES; lane++) largest = UD_MAX(value[lane], largest);
    return largest;
}

UD_INLINE void decay_group(decay *points, size_t first, size_t count, const real *loss,
                           size_t kinds)
{
    stage stages[GROUP];
    for (size_t i = 0; i < count; i++) {
        stages[i].remaining = vec_fill(1);
        EACH_COMPONENT(j, kinds)
        {
            stages[i].left[j] = vec_fill(1);
            points[j].clock[first + i] = points[j].share[first + i] = vec_fill(0);
        }
    }
    for (int taken = 0; taken < MAX_STAGES; taken++) {
        vec reach = {0};
        for (size_t i = 0; i < count; i++)
            reach = vec_max(begin_stage(&stages[i], points, first + i, loss, kinds), reach);
        real shrink = largest_lane(reach) / 2, omitted = shrink;
        UD_UNROLL
        for (int order = 1; order < MAX_TERMS; order += 2) {
            for (size_t i = 0; omitted > ROUNDING && i < count; i++) {
                add_order(&stages[i], order, kinds);
                add_order(&stages[i], order + 1, kinds);
            }
            omitted *= shrink * shrink;
        }
        ivec unfinished = {0};
        for (size_t i = 0; i < count; i++) {
            end_stage(&stages[i], points, first + i, loss, kinds);
            unfinished |= (ivec)(stages[i].remaining > 0);
        }
        if (!vec_any(unfinished)) return;
    }
    points->clock[first] = vec_fill(NAN);
}

static void decay_apart(decay *points, size_t count, const real *loss)
{
    for (size_t first = 0; first < count; first += GROUP)
        decay_group(points, first, UD_MIN(GROUP, count - first), loss, UD_WAVE_COMPONENTS);
}

#endif
