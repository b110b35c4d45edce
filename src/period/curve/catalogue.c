#include "period/curve/catalogue.h"

#include <string.h>

#include "base/memory.h"
#include "period/curve/catalogue_order.h"

#define POINTS_AT_ONCE 1024
#define WINDOW_POINTS (UD_SPOOL_MEMORY_BYTES / sizeof(ud_point))

/* A point that stands for a row that could not be read. Its time and value say where in `faults`
 * the message starts and how long it is; those after a curve's first have no message. */
#define FAULT (UD_POINT_OTHER_BAND + 1)
#define HAS_FAULT ((uint64_t)1 << 63) /* in a curve's count */

struct ud_catalogue {
    ud_reading reading;
    ud_labels ids;
    uint64_t *starts; /* each curve's first point, and the end; while reading, its count */
    size_t capacity;
    ud_spool points, faults;
};

typedef struct gathering {
    ud_catalogue *catalogue;
    ud_table *table;
    bool is_scattered;
    uint32_t last_curve;
    ud_point waiting[POINTS_AT_ONCE];
    size_t waiting_count;
} gathering;

static undula_status find_curve(gathering *g, uint32_t *curve)
{
    ud_catalogue *catalogue = g->catalogue;
    size_t known = catalogue->ids.count;
    ud_cell id;
    UD_TRY(ud_table_cell(g->table, catalogue->reading.columns.id, &id));
    UD_TRY(ud_labels_number(&catalogue->ids, id, UD_NO_LABEL - 1, curve));
    if (*curve == UD_NO_LABEL)
        return ud_fail(UNDULA_ELIMIT, "the table has over %zu ids; split it", known);
    if (*curve == known) {
        UD_TRY(ud_grow((void *)&catalogue->starts, &catalogue->capacity, known + 2,
                       sizeof *catalogue->starts));
        catalogue->starts[known] = 0;
    }
    g->is_scattered |= *curve < g->last_curve;
    g->last_curve = *curve;
    catalogue->starts[*curve]++;
    return UNDULA_OK;
}

static undula_status keep_fault(gathering *g, uint32_t curve, ud_point *point)
{
    ud_spool *faults = &g->catalogue->faults;
    size_t length = g->catalogue->starts[curve] & HAS_FAULT ? 0 : strlen(undula_last_error());
    *point = (ud_point){.time = (double)faults->size, .value = (double)length, .kind = FAULT};
    g->catalogue->starts[curve] |= HAS_FAULT;
    return ud_spool_write(faults, faults->size, undula_last_error(), length);
}

static undula_status flush(gathering *g)
{
    ud_spool *points = &g->catalogue->points;
    size_t bytes = g->waiting_count * sizeof(ud_point);
    g->waiting_count = 0;
    return ud_spool_write(points, points->size, g->waiting, bytes);
}

/* `status` is what moving to the row gave. */
static undula_status take_row(gathering *g, undula_status status)
{
    uint32_t curve;
    ud_point *point = &g->waiting[g->waiting_count++];
    UD_TRY(find_curve(g, &curve));
    if (!status) status = ud_reading_point(&g->catalogue->reading, g->table, point);
    /* A fault of a whole column would fail every curve alike. */
    if (status && (status != UNDULA_EINVAL || *undula_last_error_cause())) return status;
    if (status) UD_TRY(keep_fault(g, curve, point));
    point->curve = curve;
    return UNDULA_OK;
}

static undula_status gather(gathering *g, ud_job *job)
{
    for (;;) {
        bool found;
        undula_status status = ud_table_next(g->table, &found);
        if (!found) return status ? status : flush(g);
        UD_TRY(take_row(g, status));
        if (g->waiting_count < POINTS_AT_ONCE) continue;
        UD_TRY(flush(g));
        UD_TRY(ud_progress(&job->monitor, ud_table_progress(g->table)));
    }
}

static undula_status index_points(ud_catalogue *catalogue, ud_job *job, bool is_scattered)
{
    size_t curves = catalogue->ids.count;
    if (!curves) return UNDULA_OK;
    uint64_t total = 0;
    for (size_t k = 0; k < curves; k++) {
        uint64_t count = catalogue->starts[k] & ~HAS_FAULT;
        catalogue->starts[k] = total;
        total += count;
    }
    catalogue->starts[curves] = total;
    if (!is_scattered) return UNDULA_OK;
    return ud_catalogue_order(&catalogue->points, catalogue->starts, curves,
                              UD_MIN(total, WINDOW_POINTS), &job->monitor);
}

/* Closes the table. */
static undula_status read_table(ud_job *job, ud_table *table, ud_catalogue **out)
{
    ud_catalogue *catalogue = ud_alloc_zeroed(1, sizeof *catalogue);
    gathering g = {.catalogue = catalogue, .table = table};
    undula_status status = catalogue ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = ud_reading_start(&catalogue->reading, job, table, true);
    if (!status) status = gather(&g, job);
    ud_table_close(table);
    if (!status) status = index_points(catalogue, job, g.is_scattered);
    if (status) ud_catalogue_close(catalogue);
    *out = status ? NULL : catalogue;
    return status;
}

undula_status ud_catalogue_open(ud_job *job, const char *path, ud_catalogue **out)
{
    const ud_curve_settings *settings = ud_options_values(job->options, &ud_curve_options);
    ud_table *table;
    *out = NULL;
    UD_TRY(ud_table_open(path, settings->hdu, &job->monitor, &table));
    return read_table(job, table, out);
}

undula_status ud_catalogue_from_columns(ud_job *job, const undula_column *columns, size_t count,
                                        size_t rows, ud_catalogue **out)
{
    ud_table *table;
    *out = NULL;
    UD_TRY(ud_table_of_columns(columns, count, rows, &table));
    return read_table(job, table, out);
}

undula_status ud_catalogue_from_parts(ud_job *job, size_t count, undula_table_part_fn next,
                                      void *context, ud_catalogue **out)
{
    ud_table *table;
    *out = NULL;
    UD_TRY(ud_table_of_parts(count, next, context, &table));
    return read_table(job, table, out);
}

void ud_catalogue_close(ud_catalogue *catalogue)
{
    if (!catalogue) return;
    ud_reading_free(&catalogue->reading);
    ud_labels_free(&catalogue->ids);
    ud_free(catalogue->starts);
    ud_spool_free(&catalogue->points);
    ud_spool_free(&catalogue->faults);
    ud_free(catalogue);
}

size_t ud_catalogue_count(const ud_catalogue *catalogue)
{
    return catalogue->ids.count;
}

const char *ud_catalogue_key(const ud_catalogue *catalogue, size_t index)
{
    return ud_labels_word(&catalogue->ids, index);
}

static size_t rows_of(const ud_catalogue *catalogue, size_t index)
{
    return catalogue->starts[index + 1] - catalogue->starts[index];
}

static undula_status report_fault(const ud_catalogue *catalogue, const ud_curve_draft *draft,
                                  const ud_point *fault)
{
    char message[UD_MESSAGE_BYTES] = "";
    UD_TRY(ud_spool_read(&catalogue->faults, (uint64_t)fault->time, message, (size_t)fault->value));
    return ud_fail(UNDULA_EINVAL, "%s%s", draft->source.text, message);
}

static undula_status add_points(const ud_catalogue *catalogue, const ud_job *job, size_t index,
                                ud_curve_draft *draft)
{
    ud_point points[POINTS_AT_ONCE];
    uint64_t end = catalogue->starts[index + 1];
    UD_TRY(ud_curve_reserve(draft, job, rows_of(catalogue, index)));
    for (uint64_t at = catalogue->starts[index]; at < end; at += POINTS_AT_ONCE) {
        size_t count = UD_MIN(end - at, POINTS_AT_ONCE);
        UD_TRY(
            ud_spool_read(&catalogue->points, at * sizeof *points, points, count * sizeof *points));
        for (size_t j = 0; j < count; j++)
            UD_TRY(points[j].kind == FAULT ? report_fault(catalogue, draft, &points[j])
                                           : ud_reading_add(draft, job, &points[j]));
    }
    return UNDULA_OK;
}

undula_status ud_catalogue_curve(const ud_catalogue *catalogue, const ud_job *job, size_t index,
                                 undula_light_curve **out)
{
    const char *key = ud_catalogue_key(catalogue, index);
    *out = NULL;
    ud_label source = {""};
    if (*key) ud_format(source.text, sizeof source.text, "%.100s: ", ud_quoted(key).text);
    ud_curve_draft draft = ud_reading_draft(&catalogue->reading, source);
    undula_status status = add_points(catalogue, job, index, &draft);
    if (!status && !*key)
        status = ud_fail(UNDULA_EINVAL, "%zu row(s) have no id; give each the id of its curve",
                         rows_of(catalogue, index));
    return ud_reading_finish(&catalogue->reading, &draft, job, status, out);
}
