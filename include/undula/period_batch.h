/* Searching many light curves: part of undula/period.h.
 *
 * Create a batch, add its inputs and finish it, all from one thread. The curves are searched in the
 * background. Adding waits while too many are pending, so memory does not grow with their number.
 * Rows, notices and progress come during those calls, on that thread. A curve that fails gives a
 * row that says why. A call that fails has stopped the batch, which can then only be destroyed.
 *
 * Under mpirun, every rank makes the same calls, and they share the curves. Rank 0 writes the
 * output and gets the notices. The others get the summary and the rows as they finish; with an
 * output, only the rows that failed. */
#ifndef UNDULA_PERIOD_BATCH_H
#define UNDULA_PERIOD_BATCH_H

#include "undula/period_search.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct undula_period_batch undula_period_batch;

/* One method's result for one curve. Later releases may append fields. */
typedef struct undula_period_batch_row {
    const char *key;    /* as given; a table's id; or a file's name without its extension */
    const char *file;   /* "" for a curve from memory */
    const char *method; /* "" if the curve failed before any method ran */
    undula_status status;
    const char *error, *error_cause; /* as from undula_last_error and its cause; "" if none */
    const char *json; /* the result, as a line of JSON Lines; "" if it failed or has an output */
} undula_period_batch_row;

/* Rows come in the order of the input, and last until it returns. A nonzero return stops the batch
 * with UNDULA_ECANCELLED. */
typedef int (*undula_period_batch_row_fn)(void *context, const undula_period_batch_row *row);

/* Owned by its batch. Later releases may append fields. */
typedef struct undula_period_batch_summary {
    size_t n_inputs;         /* curves */
    size_t n_done, n_failed; /* rows */
    size_t n_skipped;        /* rows that the output held already, or that an input repeated */
} undula_period_batch_summary;

/* For the options of the output: output, resume, wide, store_raw, downsample_points and shard. */
UNDULA_API undula_status undula_period_batch_options_create(undula_options **out);

/* Each of `searches` comes from undula_period_options_create and names one or more methods. The
 * first also says how to read curves, and has the threads and the callbacks. All are copied, but
 * their arrays stay borrowed. `expected` is how many inputs will be added, for progress; 0 if that
 * is unknown. `options` and `on_row` may be NULL. */
UNDULA_API undula_status undula_period_batch_create(const undula_options *const *searches,
                                                    size_t count, const undula_options *options,
                                                    size_t expected,
                                                    undula_period_batch_row_fn on_row,
                                                    void *context, undula_period_batch **out);

/* Adds a file, a folder's files or those that match a pattern; with id_column, each holds many
 * curves. A `key` that is not NULL names one file's curve. */
UNDULA_API undula_status undula_period_batch_add_path(undula_period_batch *batch, const char *key,
                                                      const char *path);
/* Adds the curves of a table in memory, told apart by the option id_column. */
UNDULA_API undula_status undula_period_batch_add_table(undula_period_batch *batch,
                                                       const undula_column *columns, size_t count,
                                                       size_t rows);
/* The same for a table of `count` columns that comes a part at a time. */
UNDULA_API undula_status undula_period_batch_add_table_parts(undula_period_batch *batch,
                                                             size_t count,
                                                             undula_table_part_fn next,
                                                             void *context);
/* `curve` may be destroyed at once. `notices` is NULL, or lines to keep in its rows. */
UNDULA_API undula_status undula_period_batch_add_curve(undula_period_batch *batch, const char *key,
                                                       const undula_light_curve *curve,
                                                       const char *notices);
/* Stands for a curve that the caller could not make, so that it is reported in its place. */
UNDULA_API undula_status undula_period_batch_add_failure(undula_period_batch *batch,
                                                         const char *key, const char *error);

/* Waits for the last row, and gives the output its name. Failed curves do not make it fail. */
UNDULA_API undula_status undula_period_batch_finish(undula_period_batch *batch);
UNDULA_API const undula_period_batch_summary *
undula_period_batch_summarize(const undula_period_batch *batch);
/* Accepts NULL. The rows of a batch that was not finished are kept for the next to resume from. */
UNDULA_API void undula_period_batch_destroy(undula_period_batch *batch);

#ifdef __cplusplus
}
#endif
#endif
