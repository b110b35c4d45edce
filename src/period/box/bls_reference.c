/* BLS as bls.h defines it, one box at a time. */
#include <string.h>

#include "period/box/bls.h"

ud_bls_place ud_bls_locate(double time, double period, double bin_days, u32 bins)
{
    double days = time - period * floor(time / period), place = UD_MAX(days, 0) / bin_days;
    u32 bin = UD_MIN((u32)place, bins - 1);
    return (ud_bls_place){bin, place + period / bin_days >= bins + bin};
}

static void fold(const ud_bls_problem *problem, double period, ud_bls_shape shape, ud_bin *entries)
{
    const ud_binned_curve *curve = problem->curve;
    u32 last = shape.bins - 1, repeated = problem->scan.repeated;
    memset(entries, 0, shape.length * sizeof *entries);
    for (size_t j = 0; j < curve->count; j++) {
        ud_bls_place at =
            ud_bls_locate(curve->time[j], period, problem->segment->bin_days, shape.bins);
        u32 again = last + at.bin + (!repeated && at.is_late);
        if (!repeated || at.bin < last) ud_bin_add(&entries[at.bin], curve->points[j]);
        if (repeated ? at.bin < repeated : again < shape.length)
            ud_bin_add(&entries[again], curve->points[j]);
    }
}

/* `before[n]` is the sum of the entries before the n-th. */
static double best_box(const ud_bls_problem *problem, ud_bls_shape shape, const ud_bin *before,
                       ud_dip *dip)
{
    double best = 0;
    *dip = (ud_dip){0};
    for (u32 i = 0; i < problem->segment->width_count; i++) {
        u32 width = problem->segment->widths[i];
        if (width > shape.widest) continue;
        for (u32 start = 0; start < shape.starts && start + width <= shape.length; start++) {
            ud_bin box = {before[start + width].weight - before[start].weight,
                          before[start + width].signal - before[start].signal};
            double score = ud_bls_score(problem->scan, box);
            if (score <= best) continue;
            best = score;
            *dip = (ud_dip){ud_bls_depth(box), start, width};
        }
    }
    return best;
}

static void work(const void *context, size_t first, size_t count, void *scratch)
{
    const ud_bls_problem *problem = context;
    ud_bin *before = scratch;
    first += problem->segment->first;
    for (size_t trial = first; trial < first + count; trial++) {
        double period = ud_grid_period(problem->grid, trial);
        ud_bls_shape shape = ud_bls_shape_at(problem->scan, problem->segment, period);
        if (shape.widest) fold(problem, period, shape, before + 1);
        for (u32 n = 0; n < shape.length; n++) ud_bin_add(&before[n + 1], before[n]);
        problem->score[trial] = best_box(problem, shape, before, &problem->dips[trial]);
    }
}

static size_t scratch_bytes(const ud_bls_problem *problem)
{
    return (problem->segment->most_bins + problem->segment->widest + 1) * sizeof(ud_bin);
}

const ud_bls_loops ud_bls_reference = {work, scratch_bytes};
