#include "period/batch/batch_queue.h"

#include <fenv.h>
#include <time.h>

#include "base/threads.h"

/* The crew starts on this many items; on fewer after a moment, or if the caller is waiting. */
enum { ITEMS_WORTH_A_ROUND = 256 };

static void wait_for(ud_batch_queue *queue, pthread_cond_t *condition, double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(1e9 * seconds);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(condition, &queue->lock, &until);
}

/* Items that were finished when they were added are left out, since the caller may take them. */
static size_t gather(ud_batch_queue *queue)
{
    size_t count = 0;
    for (queue->begun = UD_MAX(queue->begun, queue->taken); queue->begun < queue->added;) {
        ud_batch_item *item = queue->ring[queue->begun++ % UD_QUEUE_ITEMS];
        if (item->pending) queue->round[count++] = item;
    }
    return count;
}

static void *serve(void *subject)
{
    ud_batch_queue *queue = subject;
    fesetenv(FE_DFL_ENV); /* as on the pool's threads */
    pthread_mutex_lock(&queue->lock);
    while (!queue->crew->cancelled && !queue->is_out_of_memory) {
        if (queue->begun == queue->added) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        if (!queue->is_awaited && queue->added - queue->begun < ITEMS_WORTH_A_ROUND)
            wait_for(queue, &queue->has_work, UD_QUEUE_MOMENT);
        size_t count = gather(queue);
        pthread_mutex_unlock(&queue->lock);
        queue->is_out_of_memory = ud_batch_work(queue->crew, queue->round, count) != UNDULA_OK;
        pthread_mutex_lock(&queue->lock);
        pthread_cond_signal(&queue->has_results);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

undula_status ud_batch_queue_start(ud_batch_queue *queue, ud_batch_crew *crew, size_t budget)
{
    queue->crew = crew;
    queue->budget = budget;
    queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    queue->has_results = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    const size_t stack_bytes = 8 << 20; /* as a main thread has, since drivers compile on it */
    queue->is_running = ud_thread_start(&queue->thread, stack_bytes, serve, queue);
    if (queue->is_running) return UNDULA_OK;
    return ud_fail(UNDULA_ENOMEM, "the system refuses a thread for the batch; raise its limit on "
                                  "processes or memory");
}

bool ud_batch_queue_is_full(const ud_batch_queue *queue)
{
    return queue->added - queue->taken == UD_QUEUE_ITEMS || queue->bytes > queue->budget;
}

void ud_batch_queue_add(ud_batch_queue *queue, ud_batch_item *item)
{
    queue->bytes += item->bytes;
    pthread_mutex_lock(&queue->lock);
    queue->ring[queue->added++ % UD_QUEUE_ITEMS] = item;
    size_t waiting = queue->added - queue->begun;
    if (waiting == 1 || waiting == ITEMS_WORTH_A_ROUND) pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

static bool has_result(const ud_batch_queue *queue)
{
    return queue->taken < queue->added && !queue->ring[queue->taken % UD_QUEUE_ITEMS]->pending;
}

ud_batch_item *ud_batch_queue_take(ud_batch_queue *queue)
{
    if (!has_result(queue)) return NULL;
    pthread_mutex_lock(&queue->lock);
    ud_batch_item *item = queue->ring[queue->taken++ % UD_QUEUE_ITEMS];
    pthread_mutex_unlock(&queue->lock);
    queue->bytes -= item->bytes;
    return item;
}

undula_status ud_batch_queue_wait(ud_batch_queue *queue, double seconds)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_awaited = true;
    if (queue->begun < queue->added) pthread_cond_signal(&queue->has_work);
    if (!has_result(queue)) wait_for(queue, &queue->has_results, seconds);
    queue->is_awaited = false;
    pthread_mutex_unlock(&queue->lock);
    return queue->is_out_of_memory ? ud_fail(UNDULA_ENOMEM, "out of memory") : UNDULA_OK;
}

double ud_batch_queue_progress(const ud_batch_queue *queue)
{
    double total = 0;
    for (size_t i = queue->taken; i < queue->added; i++) {
        const ud_batch_item *item = queue->ring[i % UD_QUEUE_ITEMS];
        double done = 0;
        for (size_t k = 0; k < item->task_count; k++) done += item->tasks[k].done;
        total += item->share * (item->pending ? done / (double)item->task_count : 1);
    }
    return total;
}

void ud_batch_queue_stop(ud_batch_queue *queue)
{
    if (!queue->is_running) return;
    pthread_mutex_lock(&queue->lock);
    queue->crew->cancelled = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    queue->is_running = false;
    while (queue->taken < queue->added)
        ud_batch_item_destroy(queue->ring[queue->taken++ % UD_QUEUE_ITEMS]);
}
