/* The curves of a batch that are under way: a queue between the calling thread, which fills it and
 * takes finished items from its front, and a thread that has them worked on. The caller does no
 * work itself, so that it can always report progress and be cancelled. */
#ifndef UD_PERIOD_BATCH_QUEUE_H
#define UD_PERIOD_BATCH_QUEUE_H

#include "period/batch/batch_work.h"

#define UD_QUEUE_ITEMS 2048
#define UD_QUEUE_MOMENT 0.02 /* seconds */

typedef struct ud_batch_queue {
    ud_batch_crew *crew;
    size_t budget, bytes;
    /* Counts of the items that were taken out, given to the crew, and put in. */
    size_t taken, begun, added;
    ud_batch_item *ring[UD_QUEUE_ITEMS], *round[UD_QUEUE_ITEMS];

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_results;
    bool is_running, is_awaited;
    atomic_bool is_out_of_memory;
} ud_batch_queue;

undula_status ud_batch_queue_start(ud_batch_queue *queue, ud_batch_crew *crew, size_t budget);
bool ud_batch_queue_is_full(const ud_batch_queue *queue);
/* Takes over the item. The queue must not be full. */
void ud_batch_queue_add(ud_batch_queue *queue, ud_batch_item *item);
/* The first item if it is finished, which the caller then owns; or NULL. */
ud_batch_item *ud_batch_queue_take(ud_batch_queue *queue);
/* Waits for more to finish, but no longer than this. */
undula_status ud_batch_queue_wait(ud_batch_queue *queue, double seconds);
/* The share of the whole batch that is done within the queue. */
double ud_batch_queue_progress(const ud_batch_queue *queue);
/* Cancels the crew, waits for it, and destroys the items. Accepts a zeroed or stopped queue. */
void ud_batch_queue_stop(ud_batch_queue *queue);

#endif
