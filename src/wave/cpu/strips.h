/* The CPU engine's field, and its hot loop.
 *
 * The field is cut into strips as wide as a vector. A strip holds its columns as the lanes of one
 * line of runtime/lane_fft.h, so a pass along y works where the field lies. A pass along x takes
 * one square tile from each strip and transposes it, which makes the tile's rows the lanes. The
 * potential is laid out alike. Places beyond the grid's edges hold zeros. */
#ifndef UD_WAVE_STRIPS_H
#define UD_WAVE_STRIPS_H

#include "runtime/lane_fft.h"
#include "wave/schedule.h"

typedef struct ud_wave_strips {
    size_t count;
    size_t pitch; /* points from one strip to the next */
    void *field, *potential;
    size_t potential_parts;
} ud_wave_strips;

typedef struct ud_wave_sweep {
    const ud_wave_strips *strips;
    ud_wave_axis axis;
    const ud_lane_fft *fft;
    const void *before, *after; /* tables, or NULL */
    const ud_wave_local *local;
} ud_wave_sweep;

typedef struct ud_wave_strip_loops {
    size_t lanes;
    /* Does a pass on bundles [first, end) of `lanes` lines each. `scratch` holds the points of a
     * padded line, rounded up to whole tiles, and then as many again for the potential. */
    void (*sweep)(const ud_wave_sweep *sweep, size_t first, size_t end, void *scratch);
} ud_wave_strip_loops;

#endif
