#include "wave/crew.h"

#define BRIEF_POINTS (1 << 22) /* a sweep over fewer ends soon enough by itself */

typedef struct watched_loop {
    const ud_wave_crew *crew;
    ud_task_fn task;
    void *context;
} watched_loop;

static void run_unless_cancelled(void *context, size_t index, int worker)
{
    const watched_loop *loop = context;
    if (!ud_progress(loop->crew->monitor, loop->crew->done))
        loop->task(loop->context, index, worker);
}

undula_status ud_wave_crew_run(const ud_wave_crew *crew, size_t points, size_t count,
                               ud_task_fn task, void *context)
{
    if (points < BRIEF_POINTS) {
        ud_parallel_for(crew->threads, count, task, context);
        return UNDULA_OK;
    }
    ud_parallel_for(crew->threads, count, run_unless_cancelled,
                    &(watched_loop){crew, task, context});
    return ud_progress(crew->monitor, crew->done);
}
