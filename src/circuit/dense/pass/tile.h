/* A tile as the *_cpu.c files see it. Places in it are byte offsets, so a set of bits is a mask. */
#ifndef UD_CIRCUIT_DENSE_PASS_TILE_H
#define UD_CIRCUIT_DENSE_PASS_TILE_H

#include "base/simd.h"
#include "circuit/dense/pass/loops.h"

#define LANE_BITS (UD_LANES == 2 ? 1 : UD_LANES == 4 ? 2 : UD_LANES == 8 ? 3 : 4)

typedef struct cvec {
    vec re, im;
} cvec;

UD_INLINE cvec cvec_fill(ud_complex value)
{
    return (cvec){vec_fill((real)creal(value)), vec_fill((real)cimag(value))};
}

UD_INLINE cvec cvec_multiply(cvec a, cvec b)
{
    return (cvec){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Part by part: compilers copy a whole struct in narrower pieces. */
UD_INLINE cvec tile_get(const char *tile, size_t offset)
{
    const vec *parts = (const vec *)(tile + offset);
    return (cvec){parts[0], parts[1]};
}

UD_INLINE void tile_put(char *tile, size_t offset, cvec value)
{
    vec *parts = (vec *)(tile + offset);
    parts[0] = value.re;
    parts[1] = value.im;
}

/* The offset of the vector that holds this place of the tile. */
UD_INLINE size_t offset_of(uint64_t place)
{
    return (size_t)(place >> LANE_BITS) * sizeof(cvec);
}

UD_INLINE uint64_t tile_places(const ud_tile_task *task)
{
    return ud_low_bits(task->plan->tiling.tile_bits);
}

/* The lanes whose numbers are as `ones` in the bits of `mask`. */
UD_INLINE ivec lanes_with(uint64_t mask, uint64_t ones)
{
    return ((ivec){UD_EACH_LANE(UD_LANE_PLUS, 0)} & (lane_int)(mask % UD_LANES)) ==
           (lane_int)(ones % UD_LANES);
}

UD_INLINE cvec cvec_select(ivec mask, cvec if_true, cvec if_false)
{
    return (cvec){vec_select(mask, if_true.re, if_false.re),
                  vec_select(mask, if_true.im, if_false.im)};
}

UD_INLINE uint64_t asleep_in(const ud_tile_task *task, const ud_step *step)
{
    return task->plan->asleep[step - task->plan->steps];
}

/* The part of a tile that one step touches. */
typedef struct sweep {
    char *tile;
    size_t first;  /* where the controls are met */
    size_t groups; /* the bits that are not controls, targets or asleep */
    size_t asleep;
    size_t stride[2]; /* of the targets */
    ivec active;      /* the lanes whose controls are met */
    uint64_t tile_start, places;
    const ud_complex *coefficients[2];
} sweep;

/* False if the step leaves this tile alone. */
UD_INLINE bool begin_sweep(const ud_tile_task *task, const ud_step *step, sweep *s)
{
    s->tile = task->tile;
    s->tile_start = task->number << task->plan->tiling.tile_bits;
    s->places = tile_places(task);
    if ((s->tile_start ^ step->ones) & step->controls & ~s->places) return false;
    if ((s->tile_start | step->ones) & asleep_in(task, step)) return false;
    s->asleep = offset_of(asleep_in(task, step) & s->places);
    s->first = offset_of(step->ones & s->places);
    s->active = lanes_with(step->controls, step->ones);
    for (u32 i = 0; i < 2; i++) {
        s->stride[i] = i < step->target_count ? offset_of(ud_bit((int)step->targets[i])) : 0;
        s->coefficients[i] =
            task->plan->coefficients + step->coefficients[step->kind == UD_STEP_ROTATE ? i : 0];
    }
    s->groups = offset_of(s->places & ~step->controls) & ~(s->stride[0] | s->stride[1] | s->asleep);
    return true;
}

#endif
