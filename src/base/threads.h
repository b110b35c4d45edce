/* All parallel work goes through here. Safe across fork. With one thread, nothing is started. */
#ifndef UD_BASE_THREADS_H
#define UD_BASE_THREADS_H

#include <pthread.h>

#include "base/status.h"

#define UD_MAX_THREADS 1024
#define UD_WORKER_STACK_BYTES (2 << 20)

/* OMP_NUM_THREADS if set; else the cores that affinity and the cgroup's quota allow. */
int ud_default_threads(void);
/* Fewer under a tight `ulimit -v`, where they would crowd out the job's own memory. */
int ud_threads_that_fit(int wanted);

/* Runs `task` once per index below `count`, handing indices out in order as workers come free.
 * Worker 0 is the calling thread; `worker` is below `threads`. Any worker but 0 may get no task, so
 * tasks must not wait for each other. Messages are per thread, so a task leaves its failure in
 * `context` for the caller to word. A loop inside a task runs on that task's thread alone. */
typedef void (*ud_task_fn)(void *context, size_t index, int worker);
void ud_parallel_for(int threads, size_t count, ud_task_fn task, void *context);

/* Starts a thread that takes none of the program's signals; false if the system refuses. */
bool ud_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *subject);

/* Where part `part` of `parts` even shares of `count` begins. */
static inline size_t ud_share_begin(size_t count, size_t part, size_t parts)
{
    return count / parts * part + UD_MIN(part, count % parts);
}

#endif
