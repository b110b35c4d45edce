/* Fourier fits of the usual sizes. With their loops unrolled they are several times faster. */
#define FIT_UNROLLED 1
#define FIT_MOST_COLUMNS 7
#include "period/fourier_simd.h"

bool UD_VARIANT(ud_fourier_fit_unrolled)(const ud_harmonic_problem *problem, const ud_sums_row *row)
{
    const ud_fourier_series *series = problem->model->settings;
    if (series->base_size == 3 && series->band_size == 3)
        fit_row(problem, row, 3, 3);
    else if (series->base_size == 5 && series->band_size == 0)
        fit_row(problem, row, 5, 0);
    else if (series->base_size == 7 && series->band_size == 0)
        fit_row(problem, row, 7, 0);
    else
        return false;
    return true;
}
