/* Light curves from tables, in a file or in memory. */
#include "period/curve/curve_reading.h"

#define ROWS_PER_PROGRESS 4096

static undula_status read_rows(ud_job *job, ud_table *table, ud_reading *reading,
                               ud_curve_draft *draft)
{
    for (size_t row = 1;; row++) {
        bool found;
        ud_point point;
        UD_TRY(ud_table_next(table, &found));
        if (!found) return UNDULA_OK;
        UD_TRY(ud_reading_point(reading, table, &point));
        UD_TRY(ud_reading_add(draft, job, &point));
        if (row % ROWS_PER_PROGRESS == 0)
            UD_TRY(ud_progress(&job->monitor, ud_table_progress(table)));
    }
}

/* Closes the table. */
static undula_status read_table(ud_job *job, ud_table *table, undula_light_curve **out)
{
    ud_reading reading;
    undula_status status = ud_reading_start(&reading, job, table, false);
    ud_curve_draft draft = ud_reading_draft(&reading, ud_curve_source(table->layout.source));
    if (!status) status = read_rows(job, table, &reading, &draft);
    status = ud_reading_finish(&reading, &draft, job, status, out);
    ud_reading_free(&reading);
    ud_table_close(table);
    return status;
}

undula_status ud_curve_read(ud_job *job, const char *path, undula_light_curve **out)
{
    const ud_curve_settings *settings = ud_options_values(job->options, &ud_curve_options);
    ud_table *table;
    *out = NULL;
    UD_TRY(ud_table_open(path, settings->hdu, &job->monitor, &table));
    return read_table(job, table, out);
}

undula_status undula_light_curve_read(const char *path, const undula_options *options,
                                      undula_light_curve **out)
{
    if (out) *out = NULL;
    if (!path || !out) return ud_fail(UNDULA_EINVAL, "path and out must not be NULL");
    ud_job job;
    undula_status status = ud_period_job_begin(&job, options);
    if (!status) status = ud_curve_read(&job, path, out);
    return ud_job_end(&job, status, NULL);
}

undula_status undula_light_curve_from_table(const undula_column *columns, size_t count, size_t rows,
                                            const undula_options *options, undula_light_curve **out)
{
    if (out) *out = NULL;
    if (!columns || !out) return ud_fail(UNDULA_EINVAL, "columns and out must not be NULL");
    ud_job job;
    ud_table *table;
    undula_status status = ud_period_job_begin(&job, options);
    if (!status) status = ud_table_of_columns(columns, count, rows, &table);
    if (!status) status = read_table(&job, table, out);
    return ud_job_end(&job, status, NULL);
}
