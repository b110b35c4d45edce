/* The periodic box. Axis 0 is the fastest in memory, so the axes are (x), (x, y) or (third, x, y).
 * A *plane* is one component of one member of a batch on the whole grid, whatever its rank. */
#ifndef UD_WAVE_GRID_H
#define UD_WAVE_GRID_H

#include "base/array.h"

#define UD_WAVE_AXES 3
#define UD_WAVE_TURN 6.28318530717958647693

typedef struct ud_wave_grid {
    size_t rank;
    size_t size[UD_WAVE_AXES]; /* 1 beyond the rank */
} ud_wave_grid;

static inline size_t ud_wave_point_count(const ud_wave_grid *grid)
{
    return grid->size[0] * grid->size[1] * grid->size[2];
}

/* The axis that users count as number `spoken`: x, y, third. */
static inline size_t ud_wave_axis_of(const ud_wave_grid *grid, size_t spoken)
{
    return grid->rank == 3 ? (spoken + 1) % 3 : spoken;
}

/* Of point `index` along an axis, in widths of the box: from -1/2 up to, but not at, 1/2. */
static inline double ud_wave_coordinate(size_t index, size_t size)
{
    return (double)index / (double)size - 0.5;
}

/* How many times mode `mode` of a transform, in the order 0, 1, ..., -1, turns across the box. */
static inline double ud_wave_cycles(size_t mode, size_t size)
{
    return (double)UD_MIN(mode, size - mode);
}

#endif
