#include "period/trials.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"

#define POINTS_PER_TASK 32768
#define TRIALS_PER_BATCH 2048 /* of those to mend */

typedef struct batch {
    ud_monitor *monitor;
    const ud_trials *trials;
    const uint32_t *chosen; /* NULL for all trials */
    size_t count, per_task;
} batch;

static void run_task(void *context, size_t task, int worker)
{
    (void)worker;
    const batch *b = context;
    const ud_trials *trials = b->trials;
    size_t first = task * b->per_task;
    double done = (double)(b->chosen ? b->chosen[first] : first) / (double)trials->grid->count;
    if (ud_progress(b->monitor, done)) return;
    for (size_t i = first; i < UD_MIN(first + b->per_task, b->count); i++) {
        size_t trial = b->chosen ? b->chosen[i] : i;
        trials->power[trial] =
            trials->power_at(trials->problem, ud_grid_frequency(trials->grid, trial));
    }
}

static undula_status run_batch(ud_job *job, const ud_trials *trials, const uint32_t *chosen,
                               size_t count)
{
    batch b = {&job->monitor, trials, chosen, count, POINTS_PER_TASK / trials->points + 1};
    size_t tasks = (count - 1) / b.per_task + 1;
    ud_parallel_for((int)UD_MIN((size_t)job->threads, tasks), tasks, run_task, &b);
    return ud_progress(&job->monitor, chosen ? chosen[count - 1] / (double)trials->grid->count : 1);
}

undula_status ud_trials_run(ud_job *job, const ud_trials *trials)
{
    return run_batch(job, trials, NULL, trials->grid->count);
}

enum { GLANCE = 32 };

/* Marked trials are rare, and sums pass on a NaN faster than tests find one. */
static bool may_hold_nan(const double *power)
{
    double sums[GLANCE / 4];
    for (int i = 0; i < GLANCE / 4; i++)
        sums[i] = (power[i] + power[i + GLANCE / 4]) +
                  (power[i + GLANCE / 2] + power[i + 3 * GLANCE / 4]);
    return isnan(((sums[0] + sums[2]) + (sums[4] + sums[6])) +
                 ((sums[1] + sums[3]) + (sums[5] + sums[7])));
}

undula_status ud_trials_mend(ud_job *job, const ud_trials *trials, size_t *mended)
{
    uint32_t chosen[TRIALS_PER_BATCH];
    *mended = 0;
    for (uint32_t trial = 0, end = (uint32_t)trials->grid->count; trial < end;) {
        size_t count = 0;
        while (trial < end && count < TRIALS_PER_BATCH) {
            while (end - trial > GLANCE && !may_hold_nan(trials->power + trial)) trial += GLANCE;
            for (uint32_t stop = UD_MIN(trial + GLANCE, end);
                 trial < stop && count < TRIALS_PER_BATCH; trial++)
                if (isnan(trials->power[trial])) chosen[count++] = trial;
        }
        if (count) UD_TRY(run_batch(job, trials, chosen, count));
        *mended += count;
    }
    return UNDULA_OK;
}

typedef struct block_run {
    ud_monitor *monitor;
    const ud_trial_blocks *blocks;
    char *scratch;
    size_t pitch;
} block_run;

static void run_block(void *context, size_t block, int worker)
{
    const block_run *run = context;
    const ud_trial_blocks *blocks = run->blocks;
    size_t first = block * blocks->per_block;
    if (ud_progress(run->monitor, (double)first / (double)blocks->count)) return;
    blocks->work(blocks->problem, first, UD_MIN(blocks->per_block, blocks->count - first),
                 run->scratch + run->pitch * (size_t)worker);
}

undula_status ud_trial_blocks_run(ud_job *job, const ud_trial_blocks *blocks)
{
    size_t count = (blocks->count + blocks->per_block - 1) / blocks->per_block;
    size_t threads = UD_MAX(UD_MIN((size_t)job->threads, count), 1);
    /* Whole pages apart, so that one core's prefetching takes no line from another. */
    block_run run = {&job->monitor, blocks, .pitch = ud_round_up(blocks->scratch_bytes + 1, 4096)};
    UD_TRY(ud_job_reserve(job, (double)threads * (double)run.pitch, 0, "the search",
                          "use fewer threads, or bin the curve"));
    run.scratch = ud_alloc_zeroed(threads, run.pitch);
    if (!run.scratch) return UNDULA_ENOMEM;
    ud_parallel_for((int)threads, count, run_block, &run);
    ud_free(run.scratch);
    return ud_progress(&job->monitor, 1);
}
