/* For medium_cpu.c: the pieces that a line is cut into, and the values that their points see. */
#ifndef UD_WAVE_CPU_MEDIUM_BATCH_H
#define UD_WAVE_CPU_MEDIUM_BATCH_H

#include "runtime/lane_fft_points.h"
#include "wave/cpu/medium.h"

#define ROUNDING UD_BY_PRECISION(0x1p-23f, 0x1p-52)
/* Phases are in sixteenths of a turn, which makes the wide ones quick to find. */
#define ANGLE_PER_RADIAN (16 / UD_WAVE_TURN)

/* Functions that take a number of `components` are built once for each. */
#define EACH_COMPONENT(j, components) UD_UNROLL for (size_t j = 0; j < (components); j++)

/* Points that go through each part of the work together. A point's operations form one long chain,
 * so the processor needs short loops over several points to keep busy. */
#define BATCH UD_WAVE_MEDIUM_BATCH

typedef struct batch {
    size_t at, count; /* on the line */
    cvec *field[UD_WAVE_COMPONENTS];
} batch;

UD_INLINE batch batch_at(const ud_wave_line *line, size_t at, size_t components)
{
    batch work = {.at = at, .count = UD_MIN(BATCH, line->count - at)};
    EACH_COMPONENT (j, components) work.field[j] = (cvec *)line->field[j] + at;
    return work;
}

UD_INLINE vec density_of(const cvec *point)
{
    return point->re * point->re + point->im * point->im;
}

UD_INLINE const double *values_of(const ud_wave_line *line)
{
    return line->equation->members[line->member].value;
}

/* A value for each point of a line; with a stride of 0, the same for all. */
typedef struct source {
    const vec *first;
    size_t stride;
} source;

static const cvec nothing;

UD_INLINE vec source_at(source from, size_t point)
{
    return from.first[point * from.stride];
}

/* What the offset and the potential do to one component over some length. */
typedef struct surroundings {
    source re, im;
    real offset, attraction, absorption;
} surroundings;

UD_INLINE surroundings surroundings_of(const ud_wave_line *line, size_t component, double length,
                                       double angle_per_radian)
{
    const vec *potential = line->potential[component];
    size_t parts = potential ? line->equation->shape.potential_parts : 0;
    double coupling = line->equation->coupling[component] * length;
    return (surroundings){
        .re = parts > 0 ? (source){potential, parts} : (source){&nothing.re, 0},
        .im = parts > 1 ? (source){potential + 1, parts} : (source){&nothing.im, 0},
        .offset = (real)(values_of(line)[UD_WAVE_OFFSET + component] * length * angle_per_radian),
        .attraction = parts > 0 ? (real)(coupling * angle_per_radian) : 0,
        .absorption = parts > 1 ? (real)(2 * coupling) : 0,
    };
}

UD_INLINE bool turns(const surroundings *around)
{
    return around->offset != 0 || around->attraction != 0;
}

UD_INLINE vec turning_at(surroundings around, size_t point)
{
    return around.offset + around.attraction * source_at(around.re, point);
}

UD_INLINE vec absorption_at(surroundings around, size_t point)
{
    return around.absorption * source_at(around.im, point);
}

/* An absorbing edge leaves most batches alone. */
UD_INLINE bool absorbs(surroundings around, batch work)
{
    if (around.absorption == 0) return false;
    ivec bits = {0};
    for (size_t i = 0; i < work.count; i++) bits |= (ivec)source_at(around.im, work.at + i);
    return vec_any((ivec)((vec)bits != 0));
}

#endif
