/* Launching the device's loop of String-Length. */
#include "base/memory.h"
#include "period/sorted/phase_sort_device.h"
#include "period/sorted/string_length.h"

extern const char ud_source_sorted_string_length[];

#define TRIALS_PER_SPAN ((size_t)1 << 20) /* so that any grid's periods fit on the device */

static undula_status fill(void *context, const ud_span *span, u64 *times, void *records)
{
    const ud_job *job = context;
    const undula_light_curve *curve = span->result->curve;
    double *height = ud_alloc(curve->info.count, sizeof *height);
    if (!height) return UNDULA_ENOMEM;
    ud_string_heights(&curve->info, height);
    for (size_t j = 0; j < curve->info.count; j++)
        ud_real_put(records, job->precision, j, height[j]);
    ud_free(height);
    ud_phase_sort_fill_times(curve, job->precision, times);
    return UNDULA_OK;
}

static void take(void *context, const ud_span *span, size_t first, size_t count,
                 const void *outputs)
{
    const ud_job *job = context;
    for (size_t i = 0; i < count; i++)
        span->result->power[first + i] = ud_real_get(outputs, job->precision, i);
}

/* Each trial's period waits in the place of its power, until the device has it. */
static size_t list_spans(undula_periodogram *const *results, size_t count, ud_span *spans)
{
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        undula_periodogram *result = results[i];
        const ud_grid *grid = &result->grid;
        for (size_t k = 0; k < grid->count; k++) result->power[k] = ud_grid_period(grid, k);
        for (size_t first = 0; first < grid->count; first += TRIALS_PER_SPAN) {
            size_t trials = UD_MIN(grid->count - first, TRIALS_PER_SPAN);
            spans[listed++] = (ud_span){.result = result,
                                        .first = first,
                                        .count = trials,
                                        .work = UD_SORT_WORK * (double)result->curve->info.count,
                                        .table = result->power + first,
                                        .table_bytes = trials * sizeof(double)};
        }
    }
    return listed;
}

undula_status ud_string_length_on_device(ud_job *job, undula_periodogram *const *results,
                                         size_t count)
{
    size_t span_count = 0;
    for (size_t i = 0; i < count; i++) {
        UD_TRY(ud_periodogram_reserve(job, results[i], 0));
        span_count += (results[i]->grid.count - 1) / TRIALS_PER_SPAN + 1;
    }
    ud_span *spans = ud_alloc(span_count, sizeof *spans);
    if (!spans) return UNDULA_ENOMEM;
    ud_sweep sweep = {.program.source = ud_source_sorted_string_length,
                      .kernel = "string_length",
                      .record_bytes = ud_real_bytes(job->precision),
                      .output_bytes = ud_real_bytes(job->precision),
                      .fill = fill,
                      .take = take,
                      .context = job};
    ud_sort_params params;
    ud_phase_sort_prepare(job, results, count, 0, &params, &sweep);
    undula_status status = ud_sweep_run(job, &sweep, spans, list_spans(results, count, spans));
    ud_free(spans);
    return status;
}
