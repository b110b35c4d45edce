/* A batch: its sources put items in the queue, the crew works on them, and their rows go to the
 * sink and the client in order. With helpers, on other ranks or in other processes, the items go on
 * a roster instead, and the queue is one of those that draw on it. */
#ifndef UD_PERIOD_BATCH_H
#define UD_PERIOD_BATCH_H

#include "period/batch/batch_ranks.h"
#include "period/batch/batch_roster.h"
#include "period/batch/batch_sink.h"

typedef struct ud_batch_client {
    const char *output; /* or NULL */
    size_t expected;
    /* Of the only curve, or NULL. It is searched even if the output holds it, and its tasks
     * come with their periodogram and peaks, which the client may take. */
    const char *lone_key, *lone_file;
    /* Optional: makes the `json` of a row, in any form and on any thread. */
    void (*describe)(void *context, const ud_batch_layout *layout, const ud_batch_result *result,
                     ud_text *out);
    /* Optional. `task` is NULL for a curve that failed before any method ran. */
    undula_status (*take)(void *context, const undula_period_batch_row *row, ud_batch_task *task);
    void *context;
    bool takes_on_every_rank; /* the others at the end, and with an output only the failures */
    bool only_serves;         /* another batch, and so opens no output */
} ud_batch_client;

struct undula_period_batch {
    undula_period_batch_summary summary;
    ud_job job; /* the caller's: its monitor is for the calling thread */
    ud_batch_client client;
    undula_period_batch_row_fn on_row;
    void *row_context;
    ud_batch_searches searches;
    ud_batch_layout layout; /* of the client's rows */
    ud_shard shard;
    bool has_sink;
    ud_sink sink;
    ud_batch_crew crew;
    ud_batch_queue queue;
    ud_batch_roster roster; /* zeroed without helpers */
    ud_batch_company company;
    bool is_helper; /* it only searches what it is lent; its sink has a layout, and nothing else */
    int (*delegate)(void *context, size_t waiting);
    void *delegate_context;

    double done;
    size_t noticed, repeated, moved; /* counts of curves, for the closing notices */
    ud_text asides;                  /* those told already */
};

undula_status ud_batch_open(const undula_options *const *searches, size_t count,
                            const ud_batch_settings *settings, const ud_batch_client *client,
                            undula_period_batch **out);

/* The same with the public options; without an output, the client's rows are JSON. */
undula_status ud_batch_open_for_json(const undula_options *const *searches, size_t count,
                                     const undula_options *options, ud_batch_client client,
                                     undula_period_batch **out);

/* The crew's callbacks, with a batch as their context. */
undula_status ud_batch_recall(void *context, ud_batch_item *item);
void ud_batch_render(void *context, ud_batch_task *task, const ud_batch_result *result);

undula_status ud_batch_report_progress(undula_period_batch *batch);
/* Delivers what is finished, and goes on until there is room, or until nothing is under way. */
undula_status ud_batch_advance(undula_period_batch *batch, bool to_the_end);
/* Gives the closing notices. */
void ud_batch_sum_up(const undula_period_batch *batch);

/* For the sources. */

/* One curve to add. Without `curve`, `fetch` or a failure, it is read from `file`. */
typedef struct ud_batch_input {
    const char *key, *file;
    double part; /* of one expected input */
    const undula_light_curve *curve;
    const char *notices;
    ud_batch_fetch_fn fetch;
    const void *table;
    size_t index;
    undula_status failure; /* with this thread's last error */
    bool is_of_all_shards; /* since it stands for any number of curves */
} ud_batch_input;

/* Refuses a batch that is NULL, stopped or finished. */
undula_status ud_batch_check(const undula_period_batch *batch);
undula_status ud_batch_add(undula_period_batch *batch, const ud_batch_input *input);
/* Stops the batch, on all its ranks, if `status` is a failure, and returns that. */
undula_status ud_batch_settle(undula_period_batch *batch, undula_status status);

/* A file's name without its folder and extension. */
void ud_batch_key_of(const char *path, ud_text *key);
/* Whether the path names one file, and not a folder or a pattern. */
bool ud_batch_is_one_file(const char *path);

#endif
