/* fourier_solve.h for a vector of trials. A file that first defines FIT_BASE and FIT_BAND gets a
 * fit of that size alone, whose loops unroll and are several times faster. */
#ifndef UD_PERIOD_FOURIER_SIMD_H
#define UD_PERIOD_FOURIER_SIMD_H

#include "period/harmonic/fourier.h"
#include "period/harmonic/harmonic_simd.h"

typedef vec fit_real;

typedef struct fit_input {
    const ud_sums_row *row;
    size_t at;
    u32 base_size, band_size;
} fit_input;

#ifdef FIT_BASE
#define FIT_UNROLLED 1
#define FIT_MOST_COLUMNS (FIT_BASE + FIT_BAND)
#define UNROLL UD_UNROLL
#pragma GCC diagnostic ignored "-Wtype-limits" /* a loop over no columns is meant */
#else
#define FIT_BASE input.base_size
#define FIT_BAND input.band_size
#define FIT_UNROLLED 0
#define FIT_MOST_COLUMNS UD_FOURIER_MOST_COLUMNS
#define UNROLL
#endif

#define FUNCTION UD_INLINE
#define GLOBAL
#define PRIVATE
#define fit_sum(input, term, part) sums_at((input).row, term, part, (input).at)
#define fit_fill vec_fill
#define fit_abs vec_abs
#define fit_min vec_min
#define fit_root UD_BY_PRECISION(sqrtf, sqrt)

UD_INLINE vec fit_copy_sign(real size, vec sign)
{
    return (vec)((ivec)vec_fill(size) | ((ivec)sign & (ivec)vec_fill(R(-0.0))));
}

#include "period/harmonic/fourier_solve.h"

UD_INLINE void fit_row(const ud_harmonic_problem *problem, const ud_sums_row *row)
{
    const ud_fourier_series *series = problem->model->settings;
    for (size_t at = 0; at < row->count; at += UD_LANES) {
        fit_input input = {row, at, series->base_size, series->band_size};
        fit_outcome fit = fit_series(input, problem->table);
        ivec sound =
            (ivec)(fit.margins[0] > 0) & (ivec)(fit.margins[1] > 0) & (ivec)(fit.margins[2] > 0);
        store_powers(problem->power, row, at, vec_select(sound, fit.power, vec_fill(NAN)));
    }
}

/* For the sizes that the default settings give. */
void UD_VARIANT(ud_fourier_fit_7_0)(const ud_harmonic_problem *problem, const ud_sums_row *row);
void UD_VARIANT(ud_fourier_fit_3_3)(const ud_harmonic_problem *problem, const ud_sums_row *row);

#endif
