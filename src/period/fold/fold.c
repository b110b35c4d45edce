/* Folding on the CPU: the choice of loop, and sharing out the trials. */
#include <string.h>

#include "period/fold/fold_loops.h"
#include "period/trials.h"

UD_VARIANT_TABLE(ud_fold_loops, ud_fold_cpu);

#define WORK_PER_BLOCK 16384 /* points and cells, for each of UD_FOLD_TRIALS */

typedef struct fold_run {
    const ud_fold *fold;
    const ud_fold_loops *loops;
    ud_edge_index index;
    undula_periodogram *result;
    size_t table_words;
} fold_run;

/* Those at time 0 go first. */
static void set_times(const ud_fold *fold, const undula_light_curve *curve)
{
    for (size_t j = 0, at_start = 0; j < fold->count; j++) {
        ud_fold_point point = fold->points[j];
        point.time = curve->info.time[j] - curve->first_time;
        size_t place = point.time == 0 ? at_start++ : j;
        fold->points[j] = fold->points[place];
        fold->points[place] = point;
    }
}

/* The last trial is repeated to fill the set. */
static ud_fold_trials list_trials(const undula_periodogram *result, size_t first, size_t count)
{
    ud_fold_trials trials;
    for (size_t i = 0; i < UD_FOLD_TRIALS; i++) {
        trials.frequency[i] = ud_grid_frequency(&result->grid, first + UD_MIN(i, count - 1));
        trials.period[i] = ud_grid_period(&result->grid, first + UD_MIN(i, count - 1));
    }
    trials.most_cycles = trials.frequency[UD_FOLD_TRIALS - 1] * result->curve->info.baseline;
    return trials;
}

static void run_block(const void *context, size_t first, size_t count, void *scratch)
{
    const fold_run *run = context;
    u64 *table = scratch;
    for (size_t end = first + count; first < end; first += UD_FOLD_TRIALS) {
        size_t wanted = UD_MIN(end - first, UD_FOLD_TRIALS);
        ud_fold_trials trials = list_trials(run->result, first, wanted);
        if (trials.frequency[UD_FOLD_TRIALS - 1] < run->index.highest)
            run->loops->by_edges(run->fold, &run->index, &trials, table + run->table_words, table);
        else
            run->loops->by_points(run->fold, &trials, table);
        double power[UD_FOLD_TRIALS];
        run->fold->score(run->fold->problem, table, power);
        memcpy(run->result->power + first, power, wanted * sizeof *power);
    }
}

static undula_status run_trials(ud_job *job, const fold_run *run)
{
    const ud_fold *fold = run->fold;
    size_t work = fold->count + fold->words * fold->shape.cells, words = run->table_words;
    if (run->index.highest > run->result->info.minimum_frequency) {
        words += run->index.pitch * fold->shape.cells * UD_FOLD_TRIALS;
        ud_job_explain(job, "periods above %.3g d are folded by the bins' edges, not by points",
                       1 / run->index.highest);
    }
    const ud_trial_blocks blocks = {run_block, run, run->result->grid.count,
                                    (WORK_PER_BLOCK / work + 1) * UD_FOLD_TRIALS,
                                    words * sizeof(u64)};
    return ud_trial_blocks_run(job, &blocks);
}

undula_status ud_fold_on_cpu(ud_job *job, const ud_fold *fold, undula_periodogram *result)
{
    fold_run run = {fold, ud_fold_cpu[job->isa][UD_DOUBLE], .result = result,
                    .table_words = fold->words * fold->shape.cells * UD_FOLD_TRIALS};
    set_times(fold, result->curve);
    undula_status status = ud_edge_index_create(job, fold, result, &run.index);
    if (!status) status = run_trials(job, &run);
    ud_edge_index_free(&run.index);
    return status;
}
