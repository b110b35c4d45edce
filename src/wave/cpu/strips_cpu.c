/* A pass of the CPU engine: lines are diffracted, stepped and diffracted again while in cache. */
#include "wave/strips.h"

#include "wave/local_step_simd.h"

static void run_line(const ud_wave_sweep *sweep, cvec *points, const vec *potential,
                     ud_lane_prefetch *ahead)
{
    const ud_lane_fft_loops *loops = &UD_VARIANT(ud_lane_fft_cpu);
    if (sweep->before) loops->filter(sweep->fft, points, sweep->before, ahead);
    if (sweep->local->form != UD_WAVE_NO_STEP)
        step_locally(sweep->local, points, sweep->fft->size, potential,
                     sweep->strips->potential_parts);
    if (sweep->after) loops->filter(sweep->fft, points, sweep->after, ahead);
}

/* Pitches are in points of `parts` vectors. */
UD_INLINE void transpose_tiles(vec *to, size_t to_pitch, const vec *from, size_t from_pitch,
                               size_t tiles, size_t parts)
{
    for (size_t tile = 0; tile < tiles; tile++)
        for (size_t part = 0; part < parts; part++)
            vec_transpose(to + tile * to_pitch * parts + part,
                          from + tile * from_pitch * parts + part, parts);
}

static void sweep_rows(const ud_wave_sweep *sweep, size_t bundle, bool last, cvec *line)
{
    const ud_wave_strips *strips = sweep->strips;
    size_t first = bundle * UD_LANES, parts = strips->potential_parts;
    cvec *tiles = (cvec *)strips->field + first;
    vec *potential = NULL;
    if (parts > 0) {
        potential = (vec *)(line + UD_MAX(sweep->fft->padded, strips->count * UD_LANES));
        transpose_tiles(potential, UD_LANES, (const vec *)strips->potential + first * parts,
                        strips->pitch, strips->count, parts);
    }
    ud_lane_prefetch ahead = {(const char *)(tiles + UD_LANES), last ? 0 : strips->count,
                              UD_LANES * sizeof(cvec), strips->pitch * sizeof(cvec)};
    transpose_tiles((vec *)line, UD_LANES, (const vec *)tiles, strips->pitch, strips->count, 2);
    run_line(sweep, line, potential, &ahead);
    /* Padding leaves values beyond the line's end, which must not reach the strips. */
    size_t size = sweep->fft->size;
    memset(line + size, 0, (strips->count * UD_LANES - size) * sizeof(cvec));
    transpose_tiles((vec *)tiles, strips->pitch, (const vec *)line, UD_LANES, strips->count, 2);
}

static void sweep_columns(const ud_wave_sweep *sweep, size_t bundle, bool last, cvec *line)
{
    const ud_wave_strips *strips = sweep->strips;
    size_t first = bundle * strips->pitch, size = sweep->fft->size;
    cvec *strip = (cvec *)strips->field + first;
    const vec *potential = strips->potential;
    if (potential) potential += first * strips->potential_parts;
    ud_lane_prefetch ahead = {(const char *)(strip + strips->pitch), last ? 0 : size / UD_LANES,
                              UD_LANES * sizeof(cvec), UD_LANES * sizeof(cvec)};
    if (sweep->fft->padded == size) {
        run_line(sweep, strip, potential, &ahead);
    } else {
        memcpy(line, strip, size * sizeof(cvec));
        run_line(sweep, line, potential, &ahead);
        memcpy(strip, line, size * sizeof(cvec));
    }
}

static void sweep_bundles(const ud_wave_sweep *sweep, size_t first, size_t end, void *scratch)
{
    for (size_t bundle = first; bundle < end; bundle++) {
        if (sweep->axis == UD_WAVE_X)
            sweep_rows(sweep, bundle, bundle + 1 == end, scratch);
        else
            sweep_columns(sweep, bundle, bundle + 1 == end, scratch);
    }
}

const ud_wave_strip_loops UD_VARIANT(ud_wave_strips_cpu) = {UD_LANES, sweep_bundles};
