#include "period/band_mean.h"

#include <string.h>

undula_status ud_band_mean(ud_job *job, undula_periodogram *result, size_t fitted)
{
    UD_TRY(ud_periodogram_reserve(job, result, 0));
    size_t count = result->grid.count;
    double *power = result->power, total = 0;
    memset(power, 0, count * sizeof *power);
    for (size_t k = 0; k < result->band_count; k++) {
        const undula_periodogram *band = result->bands[k];
        size_t points = band->curve->info.count;
        double weight = points > fitted ? (double)(points - fitted) : 1;
        for (size_t i = 0; i < count; i++) power[i] += weight * band->power[i];
        total += weight;
    }
    for (size_t i = 0; i < count; i++) power[i] /= total;
    ud_periodogram_drop_bands(result);
    return UNDULA_OK;
}

undula_status ud_band_mean_by_points(ud_job *job, undula_periodogram *result)
{
    return ud_band_mean(job, result, 0);
}
