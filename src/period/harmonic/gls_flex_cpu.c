/* The unrolled fit of GLS's flexible model with one harmonic in the base and in each band. */
#define FIT_BASE 3
#define FIT_BAND 3
#include "period/harmonic/fourier_simd.h"

void UD_VARIANT(ud_fourier_fit_3_3)(const ud_harmonic_problem *problem, const ud_sums_row *row)
{
    fit_row(problem, row);
}
