/* Sweeps: a bundle of lines is diffracted, stepped and diffracted again while it is in cache.
 *
 * A bundle is as many lines along one axis as a vector has lanes, of every component of one member.
 * Bundles are numbered by member, and along axes 0 and 1 then by slab. Those along axis 1 are the
 * strips of sheets.h. */
#ifndef UD_WAVE_CPU_SWEEPS_H
#define UD_WAVE_CPU_SWEEPS_H

#include "wave/cpu/state.h"

typedef struct ud_wave_sweep {
    const ud_wave_cpu *cpu;
    const ud_wave_planes *field;
    size_t axis;
    /* Tables; NULL where there is nothing to do. */
    const void *before[UD_WAVE_COMPONENTS], *after[UD_WAVE_COMPONENTS];
    const ud_wave_local *local; /* or NULL */
} ud_wave_sweep;

static inline bool ud_wave_sweep_filters(const ud_wave_sweep *sweep)
{
    return sweep->before[0] || sweep->before[1] || sweep->after[0] || sweep->after[1];
}

/* Of one member. */
size_t ud_wave_bundle_count(const ud_wave_sheets *sheets, size_t axis);

/* How many lines the scratch memory of a thread must hold, and the points of each. */
size_t ud_wave_scratch_lines(const ud_wave_shape *shape);
size_t ud_wave_scratch_points(const ud_wave_sheets *sheets);

void ud_wave_sweep_bundles(const ud_wave_sweep *sweep, size_t first, size_t end, char *scratch);

/* Strip number `strip` of `field`, with the same strip of every other array. */
ud_wave_line ud_wave_strip(const ud_wave_cpu *cpu, const ud_wave_planes *field, size_t strip);

#endif
