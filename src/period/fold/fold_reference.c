/* Which bin a point is in. No multiply and add are fused here, so every processor rounds alike. */
#include "period/fold/fold.h"
#include "period/trials.h"

#define WORK_PER_BLOCK 32768

size_t ud_fold_bin_in_cover(const ud_fold_shape *shape, double phase, size_t cover)
{
    double shifted = phase + (double)cover / (double)shape->cells;
    return ud_fold_bin(shifted < 1 ? shifted : shifted - 1, shape->bins);
}

/* The nearest edge belongs to just one cover, which says what side of it the point is on. */
size_t ud_fold_cell(const ud_fold_shape *shape, double time, double period)
{
    double phase = ud_fold_phase(time, period);
    size_t edge = (size_t)(phase * (double)shape->cells + 0.5);
    size_t bin_above = (edge + shape->covers - 1) / shape->covers;
    size_t bin = ud_fold_bin_in_cover(shape, phase, bin_above * shape->covers - edge);
    bool is_above = bin == (bin_above < shape->bins ? bin_above : 0);
    return !is_above ? edge - 1 : edge < shape->cells ? edge : 0;
}

typedef struct reference_run {
    const ud_fold_reference *reference;
    undula_periodogram *result;
    const u32 *chosen;
} reference_run;

static void run_block(const void *context, size_t first, size_t count, void *scratch)
{
    const reference_run *run = context;
    for (size_t i = first; i < first + count; i++) {
        size_t trial = run->chosen ? run->chosen[i] : i;
        run->result->power[trial] = run->reference->power_at(
            run->reference->problem, ud_grid_period(&run->result->grid, trial), scratch);
    }
}

undula_status ud_fold_by_reference(ud_job *job, const ud_fold_reference *reference,
                                   undula_periodogram *result, const u32 *chosen, size_t count)
{
    const reference_run run = {reference, result, chosen};
    const ud_trial_blocks blocks = {run_block, &run, count, WORK_PER_BLOCK / reference->work + 1,
                                    reference->scratch_bytes};
    return ud_trial_blocks_run(job, &blocks);
}

bool ud_fold_needs_reference(ud_job *job, const undula_light_curve *curve)
{
    if (job->engine == UD_REFERENCE) return true;
    if (curve->info.count < UD_FOLD_MOST_POINTS) return false;
    ud_job_explain(job, "the reference's slow loop, as the fast ones take fewer than %zu points",
                   UD_FOLD_MOST_POINTS);
    return true;
}

undula_status ud_fold_check_cells(const char *name, size_t size, const char *other_name,
                                  size_t other_size)
{
    if ((double)size * (double)other_size <= (double)UD_FOLD_MOST_CELLS) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, name,
                           "%s times %s is %zu x %zu, and the limit is %zu; lower one of them",
                           name, other_name, size, other_size, UD_FOLD_MOST_CELLS);
}
