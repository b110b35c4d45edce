/* Batches of light curves. A call that fails stops its batch, so a whole batch is one step. */
#include "base/memory.h"
#include "period/batch/batch_lending.h"
#include "suite/jobs/job.h"

typedef struct catalogue {
    job_run *run;
    undula_period_batch *batch;
    bool is_delegated;
    undula_status shortage; /* that a row or a helper met */
    char message[UD_MESSAGE_BYTES];
} catalogue;

static void note_shortage(catalogue *c, undula_status status, const char *message)
{
    c->shortage = status;
    ud_format(c->message, sizeof c->message, "%s", message);
}

static int keep_row(void *context, const undula_period_batch_row *row)
{
    catalogue *c = context;
    if (row->status == UNDULA_ENOMEM || job_tells_of_shortage(row->error)) {
        note_shortage(c, row->status, row->error);
        return 1;
    }
    if (row->status) job_keep_text(c->run, "%s failed: %s", row->key, row->error);
    const char *timed = strstr(row->json, "\"seconds\"");
    if (timed)
        job_keep_text(c->run, "%.*s%s", (int)(timed - row->json), row->json, strpbrk(timed, ",}"));
    else if (*row->json)
        job_keep_text(c->run, "%s", row->json);
    return 0;
}

static int help(void *context, size_t waiting)
{
    catalogue *c = context;
    const undula_options *search = c->run->options;
    char *lot = NULL, *results = NULL;
    size_t length, count = 0;
    undula_status status = waiting ? ud_batch_lend(c->batch, 2, &lot, &length, &count) : UNDULA_OK;
    if (!status && count)
        status = ud_batch_serve(&search, 1, c->run->other_options, lot, length, &results, &length);
    if (!status && count) status = ud_batch_take_back(c->batch, results, length, &count);
    ud_free(lot);
    ud_free(results);
    if (status) note_shortage(c, status, undula_last_error());
    return status != UNDULA_OK;
}

enum { ROWS = 24 };

static int give_part(void *context, const undula_column **columns, size_t *rows)
{
    const undula_column **next = context;
    *columns = *next;
    *rows = ROWS;
    *next = NULL;
    return 0;
}

static undula_status add_from_memory(const catalogue *c, const char *what)
{
    const void *ramp = job_input_array("ramp.npy")->data;
    const char *names[ROWS];
    int64_t numbers[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        names[i] = i % 2 ? "odd" : "even";
        numbers[i] = i < ROWS / 2;
    }
    const undula_column columns[] = {{"time", UNDULA_COLUMN_FLOAT64, ramp, NULL, NULL},
                                     {"mag", UNDULA_COLUMN_FLOAT64, ramp, NULL, NULL},
                                     {"name", UNDULA_COLUMN_TEXT, names, NULL, NULL},
                                     {"number", UNDULA_COLUMN_INT64, numbers, NULL, NULL}};
    const undula_column *next = columns;
    if (strcmp(what, "a table") == 0)
        return undula_period_batch_add_table(c->batch, columns, 4, ROWS);
    if (strcmp(what, "a table in parts") == 0)
        return undula_period_batch_add_table_parts(c->batch, 4, give_part, &next);
    UD_TRY(undula_period_batch_add_curve(c->batch, "first", c->run->curves[0], "a remark"));
    UD_TRY(undula_period_batch_add_failure(c->batch, "second", "it was cloudy"));
    return undula_period_batch_add_path(c->batch, "third", "star.txt");
}

static undula_status fill(catalogue *c)
{
    const char *input = c->run->job->input;
    if (c->is_delegated) UD_TRY(ud_batch_delegate(c->batch, 1, help, c));
    UD_TRY(strchr(input, ' ') ? add_from_memory(c, input)
                              : undula_period_batch_add_path(c->batch, NULL, input));
    return undula_period_batch_finish(c->batch);
}

static undula_status search_all(job_run *run, bool is_delegated)
{
    catalogue c = {.run = run, .is_delegated = is_delegated};
    const undula_options *search = run->options;
    UD_TRY(undula_period_batch_create(&search, 1, run->other_options, 0, keep_row, &c, &c.batch));
    undula_status status = fill(&c);
    undula_period_batch_destroy(c.batch);
    return c.shortage ? ud_fail(c.shortage, "%s", c.message) : status;
}

static void prepare(job_run *run)
{
    job_make_options(run, undula_period_options_create);
    STEP(run, undula_light_curve_read("star.txt", NULL, &run->curves[0]));
    STEP(run, undula_period_batch_options_create(&run->other_options));
}

static void give_rows(job_run *run)
{
    prepare(run);
    STEP(run, search_all(run, false));
}

static void lend(job_run *run)
{
    prepare(run);
    STEP(run, undula_options_set(run->other_options, "store_raw", "true"));
    STEP(run, search_all(run, true));
}

/* The second time, it finds every row there. */
static void write_twice(job_run *run)
{
    prepare(run);
    undula_options_on_notice(run->options, NULL, NULL); /* they depend on how far a try came */
    STEP(run, undula_options_set(run->other_options, "output", job_path(run, "batch.csv").text));
    STEP(run, undula_options_set(run->other_options, "wide", "true"));
    for (int i = 0; i < 2; i++) STEP(run, search_all(run, false));
}

#define FEW "period=2.1,2.73,2.5,3.3,2.9 n_best=2 "

static const job jobs[] = {
    {give_rows, "some curves", FEW "method=gls,pdm threads=1|2"},
    {give_rows, "stars", FEW},
    {give_rows, "stars/*.csv", FEW "method=bls"},
    {give_rows, "star.csv", FEW "id_column=band"},
    {give_rows, "star.fits", FEW "id_column=band"},
    {give_rows, "a table", FEW "id_column=name|number"},
    {give_rows, "a table in parts", FEW "id_column=name|number"},
    {lend, "some curves", FEW},
    {lend, "star.csv", FEW "id_column=band"},
    {write_twice, "stars", FEW},
};

const job_list catalogue_jobs = {jobs, UD_COUNT(jobs)};
