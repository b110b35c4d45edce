/* A result: its memory, and reading it. */
#include <string.h>

#include "base/memory.h"
#include "period/method.h"

undula_status ud_periodogram_reserve(const ud_job *job, undula_periodogram *result,
                                     double host_work_bytes)
{
    const ud_grid *grid = &result->grid;
    double bytes = (grid->listed ? 2.0 : 1.0) * sizeof(double) * (double)grid->count;
    UD_TRY(ud_job_reserve(job, bytes + host_work_bytes, 0, "the periodogram",
                          "search a narrower range of periods"));
    result->power =
        result->lent_power ? result->lent_power : ud_alloc(grid->count, sizeof *result->power);
    return result->power ? UNDULA_OK : UNDULA_ENOMEM;
}

void ud_periodogram_drop_bands(undula_periodogram *result)
{
    for (size_t k = 0; k < result->band_count; k++) {
        if (result->bands[k]) result->bands[k]->grid.listed = NULL; /* borrowed */
        undula_periodogram_destroy(result->bands[k]);
    }
    ud_free(result->bands);
    result->bands = NULL;
    result->band_count = 0;
}

void ud_periodogram_drop_values(undula_periodogram *result)
{
    ud_periodogram_drop_bands(result);
    if (result->power != result->lent_power) ud_free(result->power);
    ud_free(result->state);
    result->power = result->state = NULL;
    result->info.extra_count = 0;
}

const undula_periodogram_info *undula_periodogram_describe(const undula_periodogram *periodogram)
{
    return periodogram ? &periodogram->info : NULL;
}

double ud_periodogram_extra(const undula_periodogram *result, size_t extra, size_t trial)
{
    return result->stored_extras ? result->stored_extras[extra * result->grid.count + trial]
                                 : result->method->extra(result, extra, trial);
}

static undula_status fill_extra(const undula_periodogram *result, const char *name, size_t first,
                                size_t count, double *out)
{
    for (size_t extra = 0; extra < result->info.extra_count; extra++) {
        if (strcmp(name, result->info.extra_names[extra]) != 0) continue;
        for (size_t i = 0; i < count; i++) out[i] = ud_periodogram_extra(result, extra, first + i);
        return UNDULA_OK;
    }
    return ud_fail(UNDULA_EINVAL,
                   "this periodogram has no column \"%s\"; ask for frequency, period, power or one "
                   "of its extra_names",
                   ud_quoted(name).text);
}

undula_status undula_periodogram_column(const undula_periodogram *periodogram, const char *name,
                                        size_t first, size_t count, double *out)
{
    if (!periodogram || !name || !out)
        return ud_fail(UNDULA_EINVAL, "periodogram, name and out must not be NULL");
    const ud_grid grid = periodogram->grid;
    if (first > grid.count || count > grid.count - first)
        return ud_fail(UNDULA_EINVAL, "%zu trials from %zu reach past the periodogram's %zu", count,
                       first, grid.count);

    if (strcmp(name, "frequency") == 0)
        for (size_t i = 0; i < count; i++) out[i] = ud_grid_frequency(&grid, first + i);
    else if (strcmp(name, "period") == 0)
        for (size_t i = 0; i < count; i++) out[i] = ud_grid_period(&grid, first + i);
    else if (strcmp(name, "power") == 0)
        memcpy(out, periodogram->power + first, count * sizeof *out);
    else
        return fill_extra(periodogram, name, first, count, out);
    return UNDULA_OK;
}

void undula_periodogram_destroy(undula_periodogram *periodogram)
{
    if (!periodogram) return;
    ud_periodogram_drop_values(periodogram);
    ud_grid_free(&periodogram->grid);
    ud_report_free(&periodogram->report);
    undula_light_curve_destroy(periodogram->curve);
    ud_free(periodogram);
}
