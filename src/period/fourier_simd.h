/* fourier_solve.h for a vector of trials. Define FIT_UNROLLED and FIT_MOST_COLUMNS first. */
#ifndef UD_PERIOD_FOURIER_SIMD_H
#define UD_PERIOD_FOURIER_SIMD_H

#include "period/fourier.h"
#include "period/harmonic_simd.h"

typedef vec fit_real;

typedef struct fit_input {
    const ud_sums_row *row;
    size_t at;
    u32 base_size, band_size;
} fit_input;

#if FIT_UNROLLED
#define UNROLL UD_UNROLL
#else
#define UNROLL
#endif
#define FUNCTION UD_INLINE
#define GLOBAL
#define PRIVATE
#define FIT_BASE input.base_size
#define FIT_BAND input.band_size
#define fit_sum(input, term, part) sums_at((input).row, term, part, (input).at)
#define fit_fill vec_fill
#define fit_abs vec_abs
#define fit_min vec_min
#define fit_root UD_BY_PRECISION(sqrtf, sqrt)

UD_INLINE vec fit_copy_sign(real size, vec sign)
{
    return (vec)((ivec)vec_fill(size) | ((ivec)sign & (ivec)vec_fill(R(-0.0))));
}

#include "period/fourier_solve.h"

UD_INLINE void fit_row(const ud_harmonic_problem *problem, const ud_sums_row *row, u32 base_size,
                       u32 band_size)
{
    for (size_t at = 0; at < row->count; at += UD_LANES) {
        fit_outcome fit = fit_series((fit_input){row, at, base_size, band_size}, problem->table);
        ivec sound =
            (ivec)(fit.margins[0] > 0) & (ivec)(fit.margins[1] > 0) & (ivec)(fit.margins[2] > 0);
        store_powers(problem->power, row, at, vec_select(sound, fit.power, vec_fill(NAN)));
    }
}

/* Fits the row and returns true, if the series has one of the usual sizes. */
bool UD_VARIANT(ud_fourier_fit_unrolled)(const ud_harmonic_problem *problem,
                                         const ud_sums_row *row);

#endif
