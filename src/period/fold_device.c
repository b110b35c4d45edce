#include "period/fold_device.h"

#include "base/memory.h"
#include "period/fold_params.h"

extern const char ud_source_period_fold[];

#define GROUP_SIZE 256
#define MOST_TRIAL_BITS 5 /* a trial for each bank of local memory */
/* Above this, too few groups share a compute unit. */
#define COMFORTABLE_LOCAL_BYTES 49152

static void take_powers(void *context, const ud_span *span, size_t first, size_t count,
                        const void *outputs)
{
    const ud_job *job = context;
    double *power = span->result->power + first;
    if (job->precision == UD_DOUBLE)
        for (size_t i = 0; i < count; i++) power[i] = ((const double *)outputs)[i];
    else
        for (size_t i = 0; i < count; i++) power[i] = ((const float *)outputs)[i];
}

/* Gives a group as many trials as there is room for. */
static undula_status fit_group(const ud_job *job, ud_sweep *sweep, ud_fold_params *params)
{
    size_t group_size = sweep->program.group_size,
           room = ud_device_traits_of(job->device)->local_bytes;
    size_t table_bytes = (size_t)params->cells * params->words * sizeof(u32);
    size_t partial_bytes = group_size * 2 * sweep->output_bytes;
    if (partial_bytes + table_bytes > room)
        return ud_fail(UNDULA_EUNSUPPORTED,
                       "so many bins need %zu bytes of local memory, and the device has %zu",
                       partial_bytes + table_bytes, room);
    room = UD_MIN(room, COMFORTABLE_LOCAL_BYTES);
    size_t trials = 1;
    for (; params->trial_bits < MOST_TRIAL_BITS; params->trial_bits++, trials *= 2)
        if (2 * trials > group_size || partial_bytes + 2 * trials * table_bytes > room) break;
    sweep->trials_per_group = trials;
    sweep->local_bytes = partial_bytes + trials * table_bytes;
    return UNDULA_OK;
}

static undula_status list_spans(const ud_job *job, const ud_fold_kernel *kernel,
                                undula_periodogram *const *results, size_t count, ud_span *spans)
{
    for (size_t i = 0; i < count; i++) {
        size_t points = results[i]->curve->info.count;
        if (points >= UD_FOLD_MOST_POINTS)
            return ud_fail(UNDULA_EUNSUPPORTED, "a device folds fewer than %zu points",
                           UD_FOLD_MOST_POINTS);
        UD_TRY(ud_periodogram_reserve(job, results[i], sizeof(double) * (double)points));
        size_t reads = kernel->shape.cells * kernel->words * kernel->shape.covers;
        spans[i] = (ud_span){.result = results[i],
                             .count = results[i]->grid.count,
                             .work = (double)(points + reads),
                             .table = kernel->table,
                             .table_bytes = kernel->table_bytes};
    }
    return UNDULA_OK;
}

undula_status ud_fold_on_device(ud_job *job, const ud_fold_kernel *kernel,
                                undula_periodogram *const *results, size_t count)
{
    ud_fold_params params = {(u32)kernel->shape.cells, (u32)kernel->shape.covers,
                             (u32)kernel->words, 0};
    ud_sweep sweep = {.program = {.source = ud_source_period_fold,
                                  .precision = job->precision,
                                  .group_size = ud_group_size(job->device, GROUP_SIZE)},
                      .kernel = kernel->name,
                      .params = &params,
                      .params_bytes = sizeof params,
                      .has_tables = kernel->table != NULL,
                      .record_bytes = kernel->record_bytes,
                      .output_bytes = ud_real_bytes(job->precision),
                      .fill = kernel->fill,
                      .take = take_powers,
                      .context = job};
    UD_TRY(fit_group(job, &sweep, &params));
    ud_span *spans = ud_alloc(count, sizeof *spans);
    if (!spans) return UNDULA_ENOMEM;
    undula_status status = list_spans(job, kernel, results, count, spans);
    if (!status) status = ud_sweep_run(job, &sweep, spans, count);
    ud_free(spans);
    return status;
}
