/* For medium_cpu.c: N's rate at a given intensity, where coefficients may vary over the grid. */
#ifndef UD_WAVE_CPU_MEDIUM_RATES_H
#define UD_WAVE_CPU_MEDIUM_RATES_H

#include "wave/cpu/medium_turn.h"

/* All is per unit of distance, and phases are in radians. */
typedef struct rates {
    bool saturates, has_loss;
    source value[UD_WAVE_MAPPABLE];
    surroundings around[UD_WAVE_COMPONENTS];
} rates;

/* `uniform` has room for the values that have no map, and must last as long as the result. */
UD_INLINE rates rates_of(const ud_wave_line *line, bool in_medium, vec *uniform, size_t components)
{
    rates medium = {0};
    bool present[UD_WAVE_MAPPABLE];
    UD_UNROLL
    for (size_t k = 0; k < UD_WAVE_MAPPABLE; k++) {
        const vec *map = in_medium ? line->map[k] : NULL;
        real value = in_medium ? (real)values_of(line)[k] : 0;
        uniform[k] = vec_fill(value);
        medium.value[k] = map ? (source){map, 1} : (source){&uniform[k], 0};
        present[k] = map || value != 0;
    }
    EACH_COMPONENT (j, components) {
        medium.around[j] = surroundings_of(line, j, 1, 1);
        medium.saturates |= present[UD_WAVE_SATURATION + j];
        medium.has_loss |= present[UD_WAVE_LOSS + j];
    }
    return medium;
}

UD_INLINE vec weigh_at(const rates *medium, size_t first, size_t point, cvec u, size_t components)
{
    vec sum = source_at(medium->value[first], point) * u.re;
    if (components > 1) sum += source_at(medium->value[first + 1], point) * u.im;
    return sum;
}

/* Here and below, `u` has a component in each part. */
UD_INLINE vec slowing_at(const rates *medium, size_t point, cvec u, size_t components)
{
    if (!medium->saturates) return vec_fill(1);
    return 1 / (1 + weigh_at(medium, UD_WAVE_SATURATION, point, u, components));
}

UD_INLINE vec kerr_at(const rates *medium, size_t j, size_t point, cvec u, size_t components)
{
    return weigh_at(medium, UD_WAVE_KERR + 2 * j, point, u, components);
}

/* Of the intensity. */
UD_INLINE vec decay_at(const rates *medium, size_t j, size_t point, vec s)
{
    return source_at(medium->value[UD_WAVE_LOSS + j], point) * s +
           absorption_at(medium->around[j], point);
}

UD_INLINE bool decays(const rates *medium, batch work, size_t components)
{
    return medium->has_loss || absorbs(medium->around[0], work) ||
           (components > 1 && absorbs(medium->around[1], work));
}

UD_INLINE void average_line(const ud_wave_line *line, real length, bool first, size_t components)
{
    vec uniform[UD_WAVE_MAPPABLE];
    const rates medium = rates_of(line, true, uniform, components);
    for (size_t at = 0; at < line->count; at += BATCH) {
        const batch work = batch_at(line, at, components);
        const bool decaying = decays(&medium, work, components);
        cvec *density = (cvec *)line->density + at;
        for (size_t i = 0; i < work.count; i++) {
            vec mean[UD_WAVE_COMPONENTS] = {{0}};
            EACH_COMPONENT (j, components) mean[j] = density_of(work.field[j] + i);
            if (decaying) {
                vec s = first ? vec_fill(1)
                              : slowing_at(&medium, at + i, cvec_load(density + i), components);
                EACH_COMPONENT (j, components)
                    mean[j] *= vec_expm1_ratio(-length * decay_at(&medium, j, at + i, s));
            }
            cvec_store(density + i, (cvec){mean[0], mean[1]});
        }
    }
}

UD_INLINE void apply_line(const ud_wave_line *line, double length, size_t components)
{
    vec uniform[UD_WAVE_MAPPABLE];
    const rates medium = rates_of(line, true, uniform, components);
    const real to_angle = (real)(length * ANGLE_PER_RADIAN), to_log_gain = (real)(-length / 2);
    surroundings around[UD_WAVE_COMPONENTS];
    EACH_COMPONENT (j, components) around[j] = surroundings_of(line, j, length, ANGLE_PER_RADIAN);
    for (size_t at = 0; at < line->count; at += BATCH) {
        const batch work = batch_at(line, at, components);
        const cvec *density = (const cvec *)line->density + at;
        factors by[UD_WAVE_COMPONENTS];
        vec s[BATCH];
        for (size_t i = 0; i < work.count; i++) {
            cvec u = cvec_load(density + i);
            s[i] = slowing_at(&medium, at + i, u, components);
            EACH_COMPONENT (j, components)
                by[j].angle[i] = kerr_at(&medium, j, at + i, u, components) * to_angle * s[i];
        }
        const bool decaying = decays(&medium, work, components);
        EACH_COMPONENT (j, components) {
            if (decaying) {
                for (size_t i = 0; i < work.count; i++)
                    by[j].excess[i] = to_log_gain * decay_at(&medium, j, at + i, s[i]);
                start_gains(work.field[j], by[j].excess, work.count);
            }
            turn(work.field[j], at, work.count, &around[j], &by[j], decaying);
        }
    }
}

/* Adds the rates of N and R. */
UD_INLINE void add_line_rates(const ud_wave_line *line, const ud_wave_terms *terms, void *const *to,
                              size_t components)
{
    vec uniform[UD_WAVE_MAPPABLE];
    const rates medium = rates_of(line, terms->in_medium, uniform, components);
    const bool staged = terms->in_medium && ud_wave_is_staged(&line->equation->shape);
    const cvec *density = staged ? line->density : NULL;
    const real damping = terms->dissipates ? R(-0.5) : 0;
    const real rabi = (real)(values_of(line)[UD_WAVE_RABI] / 2);
    const batch whole = batch_at(line, 0, components);
    cvec *const sums[] = {to[0], to[components - 1]};
    for (size_t i = 0, count = line->count; i < count; i++) {
        cvec field[UD_WAVE_COMPONENTS];
        EACH_COMPONENT (j, components) field[j] = cvec_load(whole.field[j] + i);
        cvec u = density ? cvec_load(density + i)
                         : (cvec){density_of(&field[0]), density_of(&field[components - 1])};
        vec s = slowing_at(&medium, i, u, components);
        EACH_COMPONENT (j, components) {
            vec turning =
                kerr_at(&medium, j, i, u, components) * s + turning_at(medium.around[j], i);
            cvec rate = cvec_times(field[j], damping * decay_at(&medium, j, i, s), turning);
            if (components > 1) {
                rate.re += rabi * field[1 - j].im;
                rate.im -= rabi * field[1 - j].re;
            }
            cvec_store(sums[j] + i, (cvec){sums[j][i].re + rate.re, sums[j][i].im + rate.im});
        }
    }
}

#endif
