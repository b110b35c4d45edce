/* The unrolled fit of MHAOV with three harmonics. */
#define FIT_BASE 7
#define FIT_BAND 0
#include "period/harmonic/fourier_simd.h"

void UD_VARIANT(ud_fourier_fit_7_0)(const ud_harmonic_problem *problem, const ud_sums_row *row)
{
    fit_row(problem, row);
}
