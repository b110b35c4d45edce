/* For the *_cpu.c files of harmonic fits: reading a row of sums, and writing its powers. */
#ifndef UD_PERIOD_HARMONIC_SIMD_H
#define UD_PERIOD_HARMONIC_SIMD_H

#include "period/harmonic/harmonic.h"
#include "period/phase_simd.h"

#define SCALAR(value) UD_BY_PRECISION((value).parts[0], (value).wide)

UD_INLINE vec sums_at(const ud_sums_row *row, size_t term, size_t part, size_t at)
{
    return vec_load((const real *)row->sums + (2 * term + part) * row->pitch + at);
}

UD_INLINE void store_powers(double *powers, const ud_sums_row *row, size_t at, vec power)
{
    double *out = powers + row->first + at * row->stride;
    if (row->count - at >= UD_LANES) {
        UD_UNROLL
        for (size_t lane = 0; lane < UD_LANES; lane++) out[lane * row->stride] = power[lane];
    } else {
        for (size_t lane = 0; lane < row->count - at; lane++) out[lane * row->stride] = power[lane];
    }
}

#endif
