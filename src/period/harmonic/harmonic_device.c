/* Harmonic fits on a device: by batches of transforms, and by a sweep of direct sums. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "period/harmonic/harmonic.h"
#include "period/harmonic/sums_device.h"
#include "period/sweep.h"

#define GROUP_SIZE 128

typedef struct device_fits {
    ud_harmonic_problem *problems;
    ud_program_spec program;
} device_fits;

static void take_powers(void *context, size_t tag, size_t first, size_t count, const void *outputs)
{
    const device_fits *fits = context;
    ud_harmonic_problem *problem = &fits->problems[tag];
    double *power = problem->power + first;
    if (fits->program.precision == UD_SINGLE)
        for (size_t i = 0; i < count; i++) power[i] = ((const float *)outputs)[i];
    else if (outputs != power)
        memcpy(power, outputs, count * sizeof *power);
    if (ud_all_within(power, count, 0, DBL_MAX)) return;
    bool has_nonsense = false;
    for (size_t i = 0; i < count; i++) {
        if (power[i] >= 0 && power[i] < INFINITY) continue;
        has_nonsense |= power[i] != UD_DOUBTFUL;
        power[i] = NAN;
    }
    problem->has_doubts = true;
    if (has_nonsense) problem->has_nonsense = true;
}

static void *home_of_powers(void *context, size_t tag)
{
    const device_fits *fits = context;
    return fits->program.precision == UD_DOUBLE ? fits->problems[tag].power : NULL;
}

static undula_status run_transforms(ud_job *job, device_fits *fits, size_t count)
{
    ud_sums_item *items = ud_alloc(count, sizeof *items);
    if (!items) return UNDULA_ENOMEM;
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        const ud_harmonic_problem *problem = &fits->problems[i];
        if (problem->by_transform)
            items[chosen++] = (ud_sums_item){&problem->sums, problem->table,
                                             ud_fit_table_bytes(problem->curve.band_count), i};
    }
    const char *kernel = fits->problems[0].model->ring_kernel;
    const ud_sums_method method = {fits->program, kernel, take_powers, home_of_powers, fits};
    undula_status status = chosen ? ud_sums_on_device(job, &method, items, chosen) : UNDULA_OK;
    ud_free(items);
    return status;
}

/* A record is (w, w r). The bands follow each other without padding. */
static undula_status fill_records(void *context, const ud_span *span, u64 *times, void *records)
{
    const device_fits *fits = context;
    const ud_harmonic_curve *curve = &fits->problems[span->tag].curve;
    double unit = ud_fixed_unit(curve->baseline);
    for (size_t k = 0, at = 0; k < curve->band_count; k++) {
        const ud_harmonic_band *band = &curve->bands[k];
        for (size_t j = band->first; j < band->first + band->count; j++, at++) {
            times[at] = ud_fixed_time(curve->time[j], unit);
            ud_real_put(records, fits->program.precision, 2 * at, curve->weight[j]);
            ud_real_put(records, fits->program.precision, 2 * at + 1, curve->signal[j]);
        }
    }
    return UNDULA_OK;
}

static void take_span(void *context, const ud_span *span, size_t first, size_t count,
                      const void *outputs)
{
    take_powers(context, span->tag, first, count, outputs);
}

static undula_status run_direct_sums(ud_job *job, device_fits *fits, size_t count)
{
    ud_span *spans = ud_alloc(count, sizeof *spans);
    if (!spans) return UNDULA_ENOMEM;
    size_t chosen = 0, bands = 0, harmonics = fits->problems[0].model->harmonics;
    for (size_t i = 0; i < count; i++) {
        const ud_harmonic_problem *problem = &fits->problems[i];
        if (problem->by_transform) continue;
        bands = UD_MAX(bands, problem->curve.band_count);
        spans[chosen++] = (ud_span){.result = problem->result,
                                    .count = problem->grid->count,
                                    .work = (double)(problem->curve.points * harmonics),
                                    .table = problem->table,
                                    .table_bytes = ud_fit_table_bytes(problem->curve.band_count),
                                    .tag = (u32)i};
    }
    size_t real_bytes = ud_real_bytes(fits->program.precision), group = fits->program.group_size;
    const u32 terms = (u32)(3 * harmonics * bands);
    const ud_sweep sweep = {.program = fits->program,
                            .kernel = fits->problems[0].model->direct_kernel,
                            .params = &terms,
                            .params_bytes = sizeof terms,
                            .trials_per_group = group,
                            .workspace_bytes = ud_round_up(terms * group * 2 * real_bytes, 16),
                            .has_tables = true,
                            .record_bytes = 2 * real_bytes,
                            .output_bytes = real_bytes,
                            .fill = fill_records,
                            .take = take_span,
                            .context = fits};
    undula_status status = chosen ? ud_sweep_run(job, &sweep, spans, chosen) : UNDULA_OK;
    ud_free(spans);
    return status;
}

undula_status ud_harmonic_on_device(ud_job *job, ud_harmonic_problem *problems, size_t count)
{
    const ud_harmonic_model *model = problems[0].model;
    device_fits fits = {problems,
                        {.source = model->source,
                         .precision = job->precision,
                         .group_size = ud_group_size(job->device, GROUP_SIZE),
                         .defines = model->defines}};
    UD_TRY(run_transforms(job, &fits, count));
    return run_direct_sums(job, &fits, count);
}
