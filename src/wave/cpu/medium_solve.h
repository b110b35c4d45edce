/* For medium_cpu.c: N of a local step, in the cheapest form that is exact for each batch. */
#ifndef UD_WAVE_CPU_MEDIUM_SOLVE_H
#define UD_WAVE_CPU_MEDIUM_SOLVE_H

#include "wave/cpu/medium_taylor.h"
#include "wave/cpu/medium_turn.h"

#define STRONG_LOSS 0.7 /* from here, rounding the gain costs no more than rounding its excess */
#define FAINT_LOSS                                                                \
    (32 * ROUNDING) /* from here, the points' roundings average out by themselves \
                     */

typedef struct coefficients {
    real kerr[UD_WAVE_COMPONENTS][UD_WAVE_COMPONENTS];
    real saturation[UD_WAVE_COMPONENTS], loss[UD_WAVE_COMPONENTS];
} coefficients;

/* What an unsaturated loss does where nothing absorbs. The gain is scale (1 + excess). */
typedef struct uniform_loss {
    real share, scale, excess;
} uniform_loss;

/* N of one member over one length. */
typedef struct medium {
    bool acts, has_kerr, has_loss, saturates;
    bool lose_alike, absorb_alike; /* of the components */
    real dither;                   /* for a faint loss */
    coefficients of;
    surroundings around[UD_WAVE_COMPONENTS];
    uniform_loss uniform[UD_WAVE_COMPONENTS]; /* unless it saturates */
    loss_series series;                       /* if it saturates */
} medium;

UD_INLINE uniform_loss uniform_loss_of(double loss)
{
    if (loss == 0) return (uniform_loss){1, 1, 0};
    double excess = expm1(-loss / 2);
    real share = (real)(-excess * (2 + excess) / loss);
    if (fabs(loss) < STRONG_LOSS) return (uniform_loss){share, 1, (real)excess};
    return (uniform_loss){share, (real)exp(-loss / 2), 0};
}

UD_INLINE void prepare_medium(medium *step, const ud_wave_line *line, double length,
                              const ud_wave_local *local, size_t components)
{
    step->acts = step->has_kerr = step->has_loss = step->saturates = false;
    if (length == 0) return;
    const double *value = values_of(line), inside = local->in_medium ? length : 0;
    step->dither = (real)ud_wave_dither(local);
    EACH_COMPONENT (j, components) {
        EACH_COMPONENT (m, components) {
            step->of.kerr[j][m] =
                (real)(value[UD_WAVE_KERR + 2 * j + m] * inside * ANGLE_PER_RADIAN);
            step->has_kerr |= step->of.kerr[j][m] != 0;
        }
        step->of.saturation[j] = (real)value[UD_WAVE_SATURATION + j];
        step->of.loss[j] = (real)(value[UD_WAVE_LOSS + j] * inside);
        step->around[j] = surroundings_of(line, j, length, ANGLE_PER_RADIAN);
        step->has_loss |= step->of.loss[j] != 0;
        step->saturates |= step->of.saturation[j] > 0;
        step->acts |= turns(&step->around[j]);
    }
    step->saturates &= step->has_kerr || step->has_loss;
    step->acts |= step->has_kerr || step->has_loss;

    size_t last = components - 1;
    step->lose_alike = step->of.loss[0] == step->of.loss[last];
    step->absorb_alike = step->around[0].absorption == step->around[last].absorption &&
                         step->around[0].im.first == step->around[last].im.first;
    if (!step->saturates) {
        EACH_COMPONENT (j, components)
            step->uniform[j] = uniform_loss_of(value[UD_WAVE_LOSS + j] * inside);
    } else if (step->has_loss && step->lose_alike) {
        expand_loss(value[UD_WAVE_LOSS] * inside, &step->series);
    }
}

UD_INLINE vec weigh(const real *weights, const vec *values, size_t components)
{
    vec sum = weights[0] * values[0];
    if (components > 1) sum += weights[1] * values[1];
    return sum;
}

UD_INLINE void solve_lossless(const medium *step, batch work, factors *by, size_t components)
{
    const coefficients of = step->of;
    for (size_t i = 0; i < work.count; i++) {
        vec u[UD_WAVE_COMPONENTS];
        EACH_COMPONENT (j, components) u[j] = density_of(work.field[j] + i);
        vec inverse = 1 + of.saturation[0] * u[0];
        if (components == 1) {
            by->angle[i] = of.kerr[0][0] * u[0] / inverse;
            continue;
        }
        vec s = 1 / (inverse + of.saturation[1] * u[1]);
        EACH_COMPONENT (j, components) by[j].angle[i] = weigh(of.kerr[j], u, components) * s;
    }
}

UD_INLINE void solve_uniform(const medium *step, batch work, factors *by, size_t components)
{
    real kerr[UD_WAVE_COMPONENTS][UD_WAVE_COMPONENTS];
    EACH_COMPONENT (j, components)
        EACH_COMPONENT (m, components) kerr[j][m] = step->of.kerr[j][m] * step->uniform[m].share;
    const bool has_kerr = step->has_kerr;
    for (size_t i = 0; i < work.count; i++) {
        vec u[UD_WAVE_COMPONENTS] = {{0}};
        EACH_COMPONENT (j, components)
            if (has_kerr) u[j] = density_of(work.field[j] + i);
        EACH_COMPONENT (j, components) by[j].angle[i] = weigh(kerr[j], u, components);
    }
    if (!step->has_loss) return;
    EACH_COMPONENT (j, components) {
        const uniform_loss loss = step->uniform[j];
        for (size_t i = 0; i < work.count; i++) by[j].excess[i] = vec_fill(loss.excess);
        for (size_t i = 0; loss.scale != 1 && i < work.count; i++)
            scale_point(work.field[j] + i, vec_fill(loss.scale));
    }
}

UD_INLINE void solve_unsaturated(const medium *step, batch work, factors *by, size_t components)
{
    vec mean[UD_WAVE_COMPONENTS][BATCH];
    const coefficients of = step->of;
    EACH_COMPONENT (j, components) {
        const surroundings around = step->around[j];
        for (size_t i = 0; i < work.count; i++) {
            vec log_gain = R(-0.5) * (of.loss[j] + absorption_at(around, work.at + i));
            vec ratio = vec_expm1_ratio(log_gain), u = density_of(work.field[j] + i);
            mean[j][i] = u * ratio * (1 + R(0.5) * log_gain * ratio);
            by[j].excess[i] = start_gain(work.field[j] + i, log_gain);
        }
    }
    for (size_t i = 0; i < work.count; i++) {
        vec u[UD_WAVE_COMPONENTS];
        EACH_COMPONENT (j, components) u[j] = mean[j][i];
        EACH_COMPONENT (j, components) by[j].angle[i] = weigh(of.kerr[j], u, components);
    }
}

/* For components that decay alike: finds x, and the angles that a share of 1 would give. */
UD_INLINE void start_alike(const medium *step, batch work, decay *points, factors *by,
                           size_t components)
{
    const coefficients of = step->of;
    for (size_t i = 0; i < work.count; i++) {
        vec u[UD_WAVE_COMPONENTS];
        EACH_COMPONENT (j, components) u[j] = density_of(work.field[j] + i);
        points->x[i] = weigh(of.saturation, u, components);
        EACH_COMPONENT (j, components) by[j].angle[i] = weigh(of.kerr[j], u, components);
    }
}

UD_INLINE void solve_slight_loss(const medium *step, batch work, factors *by, size_t components)
{
    decay points;
    start_alike(step, work, &points, by, components);
    decay_slightly(&points, work.count, &step->series);
    const real loss = step->of.loss[0];
    for (size_t i = 0; i < work.count; i++) {
        /* (1 + excess)^2 = 1 - lost, where a rounded root is good enough for the square. */
        vec share = points.share[i], lost = loss * share, rough = vec_sqrt(1 - lost) - 1;
        EACH_COMPONENT (j, components) {
            by[j].angle[i] *= share;
            by[j].excess[i] = R(-0.5) * (lost + rough * rough);
        }
    }
}

UD_INLINE void solve_alike(const medium *step, batch work, factors *by, bool absorbing,
                           size_t components)
{
    decay points;
    const surroundings around = step->around[0];
    const real loss = step->of.loss[0];
    start_alike(step, work, &points, by, components);
    for (size_t i = 0; i < work.count; i++) points.b[i] = absorption_at(around, work.at + i);
    decay_in_closed_form(&points, work.count, loss, absorbing);
    for (size_t i = 0; i < work.count; i++) {
        vec log_gain = R(-0.5) * (loss * points.clock[i] + points.b[i]);
        EACH_COMPONENT (j, components) {
            by[j].angle[i] *= points.share[i];
            by[j].excess[i] = log_gain;
        }
    }
    EACH_COMPONENT (j, components) start_gains(work.field[j], by[j].excess, work.count);
}

UD_INLINE void solve_apart(const medium *step, batch work, factors *by)
{
    const size_t components = UD_WAVE_COMPONENTS;
    decay points[UD_WAVE_COMPONENTS];
    const coefficients of = step->of;
    for (size_t j = 0; j < components; j++) {
        const surroundings around = step->around[j];
        for (size_t i = 0; i < work.count; i++) {
            points[j].x[i] = of.saturation[j] * density_of(work.field[j] + i);
            points[j].b[i] = absorption_at(around, work.at + i);
        }
    }
    decay_apart(points, work.count, of.loss);
    for (size_t i = 0; i < work.count; i++) {
        vec su[UD_WAVE_COMPONENTS];
        EACH_COMPONENT (j, components) su[j] = points[j].share[i] * density_of(work.field[j] + i);
        EACH_COMPONENT (j, components) {
            by[j].angle[i] = weigh(of.kerr[j], su, components);
            by[j].excess[i] = R(-0.5) * (of.loss[j] * points[j].clock[i] + points[j].b[i]);
        }
    }
    EACH_COMPONENT (j, components) start_gains(work.field[j], by[j].excess, work.count);
}

UD_INLINE void step_medium(const medium *step, batch work, size_t components)
{
    if (!step->acts) return;
    factors by[UD_WAVE_COMPONENTS];
    bool absorbing = absorbs(step->around[0], work) ||
                     (components > 1 && !step->absorb_alike && absorbs(step->around[1], work));
    bool gains = absorbing || step->has_loss;
    bool alike = step->lose_alike && (step->absorb_alike || !absorbing);
    if (!step->saturates && !absorbing)
        solve_uniform(step, work, by, components);
    else if (!step->saturates)
        solve_unsaturated(step, work, by, components);
    else if (!gains)
        solve_lossless(step, work, by, components);
    else if (components > 1 && !alike)
        solve_apart(step, work, by);
    else if (!absorbing && step->series.terms > 0)
        solve_slight_loss(step, work, by, components);
    else
        solve_alike(step, work, by, absorbing, components);
    EACH_COMPONENT (j, components) {
        real loss = step->of.loss[j];
        bool is_faint = loss != 0 && loss > -FAINT_LOSS && loss < FAINT_LOSS && !absorbing;
        if (is_faint) gain_faintly(work.field[j], by[j].excess, work.count, step->dither);
        turn(work.field[j], work.at, work.count, &step->around[j], &by[j], gains && !is_faint);
    }
}

#endif
