/* PDM as it is defined. */
#include <string.h>

#include "period/fold/pdm.h"

typedef struct bin_members {
    double sum, count;
} bin_members;

static size_t bin_of(const ud_pdm_problem *problem, size_t point, double period, size_t cover)
{
    double time = problem->curve->info.time[point] - problem->curve->first_time;
    return ud_fold_bin_in_cover(&problem->shape, ud_fold_phase(time, period), cover);
}

static double theta_at(const void *context, double period, void *scratch)
{
    const ud_pdm_problem *problem = context;
    size_t points = problem->curve->info.count;
    bin_members *bins = scratch;
    double scatter = 0, freedom = 0;
    for (size_t cover = 0; cover < problem->shape.covers; cover++) {
        memset(bins, 0, problem->shape.bins * sizeof *bins);
        for (size_t j = 0; j < points; j++) {
            bin_members *bin = &bins[bin_of(problem, j, period, cover)];
            freedom += bin->count > 0;
            bin->sum += problem->residual[j];
            bin->count++;
        }
        for (size_t j = 0; j < points; j++) {
            const bin_members *bin = &bins[bin_of(problem, j, period, cover)];
            double deviation = problem->residual[j] - bin->sum / bin->count;
            scatter += deviation * deviation;
        }
    }
    double variance = (double)points / (double)(points - 1);
    return freedom > 0 ? scatter / freedom / variance : INFINITY;
}

ud_fold_reference ud_pdm_reference(const ud_pdm_problem *problem)
{
    const ud_fold_shape *shape = &problem->shape;
    return (ud_fold_reference){theta_at, problem, shape->bins * sizeof(bin_members),
                               shape->covers * problem->curve->info.count + shape->cells};
}
