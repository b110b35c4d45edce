/* A curve of a batch while it is under way. */
#ifndef UD_PERIOD_BATCH_ITEM_H
#define UD_PERIOD_BATCH_ITEM_H

#include "period/batch/batch_rows.h"

/* The `message` is NULL if there was no memory for it. */
typedef struct ud_batch_failure {
    undula_status status;
    const char *cause;
    char *message;
    bool is_fatal; /* every curve would fail alike */
} ud_batch_failure;

/* One method on one curve. */
typedef struct ud_batch_task {
    struct ud_batch_item *item;
    const ud_batch_search *search;
    bool is_stored; /* by the sink already; until the curve is read, so far as its name tells */

    undula_periodogram *periodogram;
    undula_peaks *peaks;
    double cost; /* as from ud_search_flops; 0 unless it waits to run */
    _Atomic double done;
    ud_text notices;
    ud_text asides; /* notices of a launch that it shared, which are not its curve's */
    ud_text stored, shown;
    ud_batch_failure failure;
} ud_batch_task;

/* Makes one of a table's curves, on any thread. */
typedef undula_status (*ud_batch_fetch_fn)(const void *table, const ud_job *job, size_t index,
                                           undula_light_curve **out);

typedef enum ud_item_state {
    UD_ITEM_WAITS,
    UD_ITEM_IS_LENT,
    UD_ITEM_IS_QUEUED,
    UD_ITEM_IS_DONE
} ud_item_state;

/* A curve and its tasks. The workers leave it alone once nothing is `pending`. */
typedef struct ud_batch_item {
    char *key, *file;
    /* The curve; or else the means to fetch it; or else it is read from `file`. */
    undula_light_curve *curve;
    ud_batch_fetch_fn fetch;
    const void *table;
    size_t index;

    double share; /* of the whole batch */
    size_t bytes; /* that it counts for while it waits */
    uint32_t checksum;
    uint32_t moved; /* a bit for each task whose stored rows name a file that is gone */
    ud_text notices;
    ud_batch_failure failure;
    bool is_opened;

    /* On a roster, and with a helper. */
    size_t serial;
    ud_item_state state;
    bool is_unseen; /* a helper did not find its file as the roster's batch has it */
    struct ud_batch_item *next;

    atomic_size_t pending; /* 1 until it is opened, and 1 for each task under way */
    size_t task_count;
    ud_batch_task tasks[];
} ud_batch_item;

/* Records this thread's last error. */
void ud_batch_fail(ud_batch_failure *failure, undula_status status);
/* With no task yet. NULL without memory. */
ud_batch_item *ud_batch_item_create(const ud_batch_searches *searches);
/* Gives it its tasks, afresh if it had some; `stored` has a bit for each. */
void ud_batch_item_assign(ud_batch_item *item, const ud_batch_searches *searches, uint32_t stored);
uint32_t ud_batch_item_stored(const ud_batch_item *item);
bool ud_batch_item_is_all_stored(const ud_batch_item *item);
void ud_batch_task_drop_results(ud_batch_task *task);
void ud_batch_item_destroy(ud_batch_item *item); /* accepts NULL */

#endif
