/* What the CPU engine does at each point, on lines of vectors. wave/engine.h defines each part. */
#ifndef UD_WAVE_CPU_MEDIUM_H
#define UD_WAVE_CPU_MEDIUM_H

#include "wave/engine.h"

/* This many points of a line share their choice of method, so where a line is cut shows in the
 * rounding, unless it is at a multiple of this. */
#define UD_WAVE_MEDIUM_BATCH 32

/* The same `count` points, in the sense of sheets.h, of each array that one member has; NULL where
 * it has none. */
typedef struct ud_wave_line {
    const ud_wave_equation *equation;
    size_t member, count;
    void *field[UD_WAVE_COMPONENTS];
    const void *potential[UD_WAVE_COMPONENTS];
    const void *drive[UD_WAVE_DRIVES];
    const void *map[UD_WAVE_MAPPABLE];
    void *density; /* complex: component 0's is the real part, and component 1's the imaginary */

    /* Lane l of point i is the plane's point first + i * stride + l * lane_stride in C order. It is
     * beyond the grid, and must stay zero, if that is past the plane's end or l >= live_lanes. */
    size_t first, stride, lane_stride, live_lanes;
} ud_wave_line;

typedef struct ud_wave_medium_loops {
    void (*step)(const ud_wave_line *line, const ud_wave_local *local);
    void (*average)(const ud_wave_line *line, double length, bool first); /* without the blur */
    void (*apply)(const ud_wave_line *line, double length);
    void (*add_rates)(const ud_wave_line *line, const ud_wave_terms *terms,
                      void *const to[UD_WAVE_COMPONENTS]);
} ud_wave_medium_loops;

#endif
