#include "wave/cpu/state.h"

/* A few, so that a thread that is held up does not hold up the sweep. */
#define TASKS_PER_THREAD 4
/* A smaller task costs more to hand to another core than to do; a larger one delays cancelling. */
#define LEAST_TASK_POINTS (1 << 12)
#define MOST_TASK_POINTS (1 << 20)

typedef struct shared_work {
    const ud_wave_cpu *cpu;
    size_t units, tasks;
    ud_wave_cpu_work work;
    const void *context;
} shared_work;

static void run_task(void *context, size_t task, int worker)
{
    const shared_work *shared = context;
    uint64_t mode = ud_subnormals_flush();
    shared->work(shared->context, ud_share_begin(shared->units, task, shared->tasks),
                 ud_share_begin(shared->units, task + 1, shared->tasks),
                 shared->cpu->scratch + (size_t)worker * shared->cpu->scratch_bytes);
    ud_subnormals_restore(mode);
}

undula_status ud_wave_cpu_share(const ud_wave_cpu *cpu, size_t units, size_t unit_points,
                                ud_wave_cpu_work work, const void *context)
{
    const ud_wave_shape *shape = &cpu->setting->shape;
    size_t points = units * unit_points, tasks = (size_t)cpu->crew->threads * TASKS_PER_THREAD;
    tasks = UD_MAX(UD_MIN(tasks, points / LEAST_TASK_POINTS), points / MOST_TASK_POINTS + 1);
    shared_work shared = {cpu, units, UD_MIN(tasks, units), work, context};
    /* The whole field's points, because this may be one of many sweeps over parts of it. */
    size_t field_points = ud_wave_plane_count(shape) * ud_wave_point_count(&shape->grid);
    return ud_wave_crew_run(cpu->crew, field_points, shared.tasks, run_task, &shared);
}
