/* Launching the device's loop of Hippke and Heller's search. */
#include <string.h>

#include "base/memory.h"
#include "period/sorted/hippke.h"
#include "period/sorted/phase_sort_device.h"

extern const char ud_source_sorted_hippke[];

#define TABLE_UNIT 16
#define WORK_PER_POINT 200 /* in a span's units */

typedef struct device_search {
    ud_precision precision;
    undula_periodogram *const *results;
    const ud_hippke_model *models;
} device_search;

static undula_status fill(void *context, const ud_span *span, u64 *times, void *records)
{
    const device_search *search = context;
    const ud_hippke_model *model = search->models;
    for (size_t i = 0; search->results[i] != span->result; i++) model++;
    for (size_t j = 0; j < model->points; j++) {
        ud_real_put(records, search->precision, 2 * j, model->dip[j]);
        ud_real_put(records, search->precision, 2 * j + 1, model->weight[j]);
    }
    ud_phase_sort_fill_times(span->result->curve, search->precision, times);
    return UNDULA_OK;
}

static void take(void *context, const ud_span *span, size_t first, size_t count,
                 const void *outputs)
{
    ud_precision precision = ((const device_search *)context)->precision;
    ud_hippke_state *state = span->result->state;
    for (size_t i = 0; i < count; i++)
        state->fits[first + i] = (ud_hippke_fit){
            ud_real_get(outputs, precision, 4 * i), ud_real_get(outputs, precision, 4 * i + 1),
            ud_real_get(outputs, precision, 4 * i + 2), ud_real_get(outputs, precision, 4 * i + 3)};
}

/* Returns where the next part starts, and moves `end` past it. */
static u32 claim(size_t *end, size_t count, size_t size)
{
    size_t start = *end;
    *end += (count * size + TABLE_UNIT - 1) / TABLE_UNIT;
    return (u32)start;
}

static void *part_of(char *bytes, u32 place)
{
    return bytes + (size_t)place * TABLE_UNIT;
}

/* The span's tag is the place of the ud_hippke_table. */
static undula_status make_span(const ud_job *job, undula_periodogram *result,
                               const ud_hippke_model *model, double *held, ud_span *span)
{
    size_t trials = result->grid.count, end = 0;
    ud_hippke_table table = {.least_dip = ud_scalar_of(job->precision, model->least_dip),
                             .level_count = (u32)model->level_count,
                             .pyramid_words = (u32)model->pyramid_words,
                             .block_count = (u32)model->block_count};
    memcpy(table.levels, model->levels, sizeof table.levels);
    claim(&end, trials, sizeof(double));
    u32 table_at = claim(&end, 1, sizeof table);
    table.ranges_at = claim(&end, trials, sizeof(ud_hippke_range));
    table.widths_at = claim(&end, model->width_count, sizeof *model->widths);
    table.taps_at = claim(&end, model->tap_count, sizeof *model->taps);
    table.shapes_at = claim(&end, model->shape_count, ud_real_bytes(job->precision));
    UD_TRY(ud_job_reserve(job, *held += (double)end * TABLE_UNIT, 0, "the device's tables",
                          "search a narrower range of periods"));
    char *bytes = ud_alloc_zeroed(end, TABLE_UNIT);
    if (!bytes) return UNDULA_ENOMEM;
    *span = (ud_span){.result = result,
                      .count = trials,
                      .work = WORK_PER_POINT * (double)model->points,
                      .table = bytes,
                      .table_bytes = end * TABLE_UNIT,
                      .tag = table_at};

    double *periods = part_of(bytes, 0);
    ud_hippke_range *ranges = part_of(bytes, table.ranges_at);
    for (size_t i = 0; i < trials; i++) {
        periods[i] = ud_grid_period(&result->grid, i);
        if (isfinite(periods[i])) ranges[i] = ud_hippke_widths_at(model, periods[i]);
    }
    memcpy(part_of(bytes, table_at), &table, sizeof table);
    memcpy(part_of(bytes, table.widths_at), model->widths,
           model->width_count * sizeof *model->widths);
    memcpy(part_of(bytes, table.taps_at), model->taps, model->tap_count * sizeof *model->taps);
    for (size_t k = 0; k < model->shape_count; k++)
        ud_real_put(part_of(bytes, table.shapes_at), job->precision, k, model->shapes[k]);
    return UNDULA_OK;
}

/* The folded points, the pyramid, and each block's bound and place in a list. */
static size_t workspace_words(const ud_hippke_model *model, ud_precision precision)
{
    size_t folded = 2 * ud_real_bytes(precision) / sizeof(u32) * model->levels[0].pitch;
    return folded + model->pyramid_words + 2 * model->block_count;
}

static undula_status sweep_spans(ud_job *job, device_search *search, const ud_span *spans,
                                 size_t count)
{
    size_t words = 0;
    for (size_t i = 0; i < count; i++)
        words = UD_MAX(words, workspace_words(&search->models[i], job->precision));
    if (words > INT32_MAX)
        return ud_fail(UNDULA_EUNSUPPORTED, "one trial needs too much of the device's memory");
    ud_sweep sweep = {.program.source = ud_source_sorted_hippke,
                      .kernel = "hippke",
                      .record_bytes = 2 * ud_real_bytes(job->precision),
                      .output_bytes = 4 * ud_real_bytes(job->precision),
                      .fill = fill,
                      .take = take,
                      .context = search};
    ud_sort_params params;
    ud_phase_sort_prepare(job, search->results, count, words, &params, &sweep);
    return ud_sweep_run(job, &sweep, spans, count);
}

undula_status ud_hippke_on_device(ud_job *job, undula_periodogram *const *results,
                                  const ud_hippke_model *models, size_t count)
{
    ud_span *spans = ud_alloc_zeroed(count, sizeof *spans);
    if (!spans) return UNDULA_ENOMEM;
    undula_status status = UNDULA_OK;
    double held = 0;
    for (size_t i = 0; i < count && !status; i++)
        status = make_span(job, results[i], &models[i], &held, &spans[i]);
    device_search search = {job->precision, results, models};
    if (!status) status = sweep_spans(job, &search, spans, count);
    for (size_t i = 0; i < count; i++) ud_free(spans[i].table);
    ud_free(spans);
    return status;
}
