/* Reading and searching a batch's curves. It knows neither their source nor the rows' sink. */
#ifndef UD_PERIOD_BATCH_WORK_H
#define UD_PERIOD_BATCH_WORK_H

#include "period/batch/batch_item.h"

typedef struct ud_batch_crew {
    const ud_batch_searches *searches;
    int threads;
    double budget;      /* the bytes of planned searches that may wait for their turn */
    bool keeps_results; /* tasks keep their periodogram and peaks */
    /* Given the `checksum` of a curve that was just read, settles `is_stored`, on any thread. */
    undula_status (*recall)(void *context, ud_batch_item *item);
    /* Fills in a task's `stored` and `shown`, on any thread. */
    void (*render)(void *context, ud_batch_task *task, const ud_batch_result *result);
    void *context;
    atomic_bool cancelled;
    bool uses_devices[UD_METHOD_COUNT]; /* by search, in the last pass */
    double *powers;                     /* room that one launch after another uses */
    size_t power_room;
} ud_batch_crew;

/* Points the callbacks of the searches' options at the workers. */
void ud_batch_crew_connect(ud_batch_crew *crew);
/* Once it has stopped working. */
void ud_batch_crew_free(ud_batch_crew *crew);

/* Returns once no item is pending, or soon after the crew is cancelled. It spends the list. */
undula_status ud_batch_work(ud_batch_crew *crew, ud_batch_item **items, size_t count);

/* Reads the item's curve unless it has it, and recalls it, on any thread. The item keeps a failure.
 */
undula_status ud_batch_take_up(const ud_batch_crew *crew, ud_batch_item *item, int threads);

#endif
