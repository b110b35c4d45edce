/* The CPU engine's vector loops, other than transforms and the medium. Points are those of
 * sheets.h, and complex unless `parts` says otherwise. */
#ifndef UD_WAVE_CPU_VECTORS_H
#define UD_WAVE_CPU_VECTORS_H

#include "wave/grid.h"

#define UD_WAVE_MAX_LANES 16

/* Lane l of a strip's point i has the index first + i * stride + l * lane_stride along an axis. */
typedef struct ud_wave_ruler {
    size_t size, rim;
    size_t first, stride, lane_stride;
} ud_wave_ruler;

/* As in ud_wave_moments, by lane and along one axis. */
typedef struct ud_wave_lane_moments {
    double total[UD_WAVE_MAX_LANES], peak[UD_WAVE_MAX_LANES];
    double first[UD_WAVE_MAX_LANES], second[UD_WAVE_MAX_LANES], rim[UD_WAVE_MAX_LANES];
} ud_wave_lane_moments;

typedef struct ud_wave_vector_loops {
    size_t lanes;

    /* Pitches are from one square tile to the next, or from one point to the next. */
    void (*transpose)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t tiles,
                      size_t parts);
    void (*copy)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t count,
                 size_t parts);

    void (*combine)(void *to, const void *x, const void *y, const double factors[4], size_t count);
    void (*blend)(void *to, const void *x, const void *y, const double weights[2], size_t vectors);

    /* Both work in double precision, and add their terms one after another: keep `count` small. */
    void (*dot)(const void *x, const void *y, size_t count, double pair[2]);
    void (*measure)(const void *points, size_t count, const ud_wave_ruler *ruler,
                    ud_wave_lane_moments *out);
} ud_wave_vector_loops;

#endif
