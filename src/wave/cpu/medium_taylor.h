/* For medium_cpu.c: the decay of medium_decay.h for two components that share s but decay apart, by
 * Taylor's method. It takes as many terms and stages as make it exact to rounding.
 *
 * Within a stage, let y = u / u(0), p = y s / s(0) and w = s(0) / s. Then y' = -(a p + b y) with
 * a = loss s(0), w' is a weighted sum of both y', and p w = y. So each order gives the next. */
#ifndef UD_WAVE_CPU_MEDIUM_TAYLOR_H
#define UD_WAVE_CPU_MEDIUM_TAYLOR_H

#include "wave/cpu/medium_decay.h"

#define GROUP 8 /* points whose series fit in the first cache */
/* A stage's *reach* is its length times the fastest rate. The terms shrink by about half of it. */
#define MAX_REACH R(0.25)
#define MAX_TERMS UD_BY_PRECISION(9, 17) /* odd */
#define MAX_STAGES 4000                  /* more than it takes both components to fade */

/* One component at one point. */
typedef struct expansion {
    vec left, share;  /* before this stage: u over its start, and the integral of that times s */
    vec a, b, weight; /* for this stage */
    vec y;            /* the newest term */
    vec change, tail; /* without their first terms: y at the end, and the mean of p */
    vec p[MAX_TERMS];
} expansion;

typedef struct stage {
    vec covered, clock, length, slowing;
    vec w[MAX_TERMS];
    expansion of[UD_WAVE_COMPONENTS];
} stage;

/* Returns the reach. */
UD_INLINE vec begin_stage(stage *now, const decay *points, size_t i, const real *loss)
{
    vec s = 1 / (1 + points[0].x[i] * now->of[0].left + points[1].x[i] * now->of[1].left);
    /* Deep in saturation, the loss is that much slower. */
    vec pace = vec_min(3 * s, vec_fill(1)), rate = {0};
    EACH_COMPONENT (j, UD_WAVE_COMPONENTS) {
        vec own = vec_abs(loss[j] * pace) + vec_abs(points[j].b[i]);
        rate = vec_max(rate, vec_select((ivec)(now->of[j].left != 0), own, vec_fill(0)));
    }
    /* As a difference of rounded ends, the lengths add up to 1 exactly. */
    vec end = vec_min(now->covered + MAX_REACH / rate, vec_fill(1)), length = end - now->covered;
    EACH_COMPONENT (j, UD_WAVE_COMPONENTS) {
        expansion *own = &now->of[j];
        vec live = vec_select((ivec)(own->left != 0), length, vec_fill(0));
        own->a = loss[j] * s * live;
        own->b = points[j].b[i] * live;
        own->weight = points[j].x[i] * own->left * s;
        own->y = own->p[0] = vec_fill(1);
        own->change = own->tail = vec_fill(0);
    }
    now->slowing = s;
    now->length = length;
    now->covered = end;
    return rate * length;
}

UD_INLINE void add_order(stage *now, int order)
{
    vec w = {0};
    EACH_COMPONENT (j, UD_WAVE_COMPONENTS) {
        expansion *own = &now->of[j];
        own->y = (own->a * own->p[order - 1] + own->b * own->y) * (-1 / (real)order);
        own->change += own->y;
        w += own->weight * own->y;
    }
    now->w[order] = w;
    EACH_COMPONENT (j, UD_WAVE_COMPONENTS) {
        expansion *own = &now->of[j];
        vec earlier = {0};
        UD_UNROLL
        for (int m = 1; m < order; m++) earlier += now->w[m] * own->p[order - m];
        own->p[order] = own->y - w - earlier;
        own->tail += own->p[order] * (1 / (real)(order + 1));
    }
}

UD_INLINE void end_stage(stage *now, decay *points, size_t i, const real *loss)
{
    vec mean_s = now->slowing, start = 1 + points[0].x[i] + points[1].x[i];
    EACH_COMPONENT (j, UD_WAVE_COMPONENTS) {
        expansion *own = &now->of[j];
        mean_s -= own->weight * own->tail;
        own->share += now->length * now->slowing * own->left * (1 + own->tail);
        points[j].share[i] = own->share;
        /* What has faded for good must not keep the stages short. */
        vec left = own->left + own->left * own->change, b = points[j].b[i];
        ivec faint = (ivec)(left * start < ROUNDING * ROUNDING);
        own->left = vec_select(faint & (ivec)(vec_min(b, b + loss[j]) >= 0), vec_fill(0), left);
    }
    now->clock += now->length * mean_s;
    points[0].clock[i] = points[1].clock[i] = now->clock;
}

UD_INLINE real largest_lane(vec value)
{
    real largest = 0;
    for (int lane = 0; lane < UD_LANES; lane++) largest = UD_MAX(value[lane], largest);
    return largest;
}

static void decay_group(decay *points, size_t first, size_t count, const real *loss)
{
    stage stages[GROUP];
    for (size_t i = 0; i < count; i++) {
        stages[i].of[0].left = stages[i].of[1].left = vec_fill(1);
        stages[i].covered = stages[i].clock = stages[i].of[0].share = stages[i].of[1].share =
            vec_fill(0);
    }
    for (int taken = 0; taken < MAX_STAGES; taken++) {
        vec reach = {0};
        for (size_t i = 0; i < count; i++)
            reach = vec_max(begin_stage(&stages[i], points, first + i, loss), reach);
        real shrink = largest_lane(reach) / 2, omitted = shrink;
        UD_UNROLL
        for (int order = 1; order < MAX_TERMS; order += 2) {
            for (size_t i = 0; omitted > ROUNDING && i < count; i++) {
                add_order(&stages[i], order);
                add_order(&stages[i], order + 1);
            }
            omitted *= shrink * shrink;
        }
        ivec unfinished = {0};
        for (size_t i = 0; i < count; i++) {
            end_stage(&stages[i], points, first + i, loss);
            unfinished |= (ivec)(stages[i].covered < 1);
        }
        if (!vec_any(unfinished)) return;
    }
    points->clock[first] = vec_fill(NAN);
}

/* `points` and `loss` have an entry for each component. */
UD_INLINE void decay_apart(decay *points, size_t count, const real *loss)
{
    for (size_t first = 0; first < count; first += GROUP)
        decay_group(points, first, UD_MIN(GROUP, count - first), loss);
}

#endif
