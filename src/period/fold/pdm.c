/* PDM: its options, packing the points, and redoing the trials that sums are too coarse for. */
#include "period/fold/pdm.h"

#include "base/memory.h"
#include "period/band_mean.h"
#include "period/fold/fold_device.h"
#include "period/fold/fold_params.h"
#include "period/scaling.h"

UD_VARIANT_TABLE(ud_pdm_loops, ud_pdm_cpu);

#define GOLDEN_FRACTION 0x9e3779b97f4a7c15u
/* Below these, the fast loops' theta would keep fewer than eight digits, or three in single. */
#define LEAST_THETA_DOUBLE 1e-5
#define LEAST_THETA_SINGLE 1e-3
#define LEAST_THETA_IN_ERRORS 1e7

typedef struct pdm_settings {
    int64_t n_bins, n_covers;
} pdm_settings;

static const ud_option option_table[] = {
    UD_OPTION(pdm_settings, n_bins, INTEGER, .initial = "10", .range = "[2, 65536]",
              .help = "The bins in one cycle."),
    UD_OPTION(pdm_settings, n_covers, INTEGER, .initial = "3", .range = "[1, 256]",
              .help = "How many sets of bins to pool, each shifted by an equal part of a bin."),
};

static const ud_option_group pdm_options = UD_OPTION_GROUP("PDM", pdm_settings, option_table);

static ud_fold_shape shape_of(const ud_job *job)
{
    const pdm_settings *settings = ud_options_values(job->options, &pdm_options);
    size_t bins = (size_t)settings->n_bins, covers = (size_t)settings->n_covers;
    return (ud_fold_shape){bins, covers, bins * covers};
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)curve;
    ud_fold_shape shape = shape_of(job);
    return ud_fold_check_cells("n_bins", shape.bins, "n_covers", shape.covers);
}

/* No set of n residuals sums to more than n / 2, which leaves half the range for rounding. */
static ud_pdm_packing packing_for(size_t points)
{
    int bits = ilogb((double)points) + 1, count_bits = UD_MAX(bits, UD_PDM_FEWEST_COUNT_BITS);
    return (ud_pdm_packing){(unsigned)count_bits, ldexp((double)points, count_bits - 63)};
}

/* Rounds up or down by turns, so that the errors of equal values cancel instead of adding up. */
static u64 amount_of(ud_pdm_packing packing, const double *residual, size_t point)
{
    double dither = (double)(i64)(((u64)point * GOLDEN_FRACTION) >> 11) * 0x1p-53;
    i64 quanta = (i64)floor(residual[point] / packing.quantum + dither);
    return ((u64)quanta << packing.count_bits) + 1;
}

/* The caller frees them. */
static double *residuals_of(const undula_light_curve *curve)
{
    double *residual = ud_alloc(curve->info.count, sizeof *residual);
    if (residual) ud_curve_residuals(&curve->info, NULL, 0, residual);
    return residual;
}

static undula_status by_reference(ud_job *job, undula_periodogram *result, const u32 *chosen,
                                  size_t count)
{
    ud_pdm_problem problem = {shape_of(job), result->curve,
                              .residual = residuals_of(result->curve)};
    if (!problem.residual) return UNDULA_ENOMEM;
    ud_fold_reference reference = ud_pdm_reference(&problem);
    undula_status status = ud_fold_by_reference(job, &reference, result, chosen, count);
    ud_free(problem.residual);
    return status;
}

/* The fast loops find a small theta as the difference of two large numbers. */
static undula_status redo_near_zero(ud_job *job, undula_periodogram *result, ud_precision precision)
{
    size_t points = result->curve->info.count, count = 0, capacity = 0;
    double least = (precision == UD_DOUBLE ? LEAST_THETA_DOUBLE : LEAST_THETA_SINGLE) +
                   LEAST_THETA_IN_ERRORS * packing_for(points).quantum / sqrt((double)points);
    u32 *chosen = NULL;
    undula_status status = UNDULA_OK;
    for (size_t trial = 0; trial < result->grid.count && !status; trial++) {
        if (result->power[trial] >= least) continue;
        status = ud_grow(&chosen, &capacity, count + 1, sizeof *chosen);
        if (!status) chosen[count++] = (u32)trial;
    }
    if (count && !status) {
        ud_job_explain(job, "%zu nearly perfect fold(s) redone by the reference", count);
        status = by_reference(job, result, chosen, count);
    }
    ud_free(chosen);
    return status;
}

static undula_status fill_constant(undula_periodogram *result)
{
    for (size_t trial = 0; trial < result->grid.count; trial++) result->power[trial] = 1;
    return UNDULA_OK;
}

static undula_status on_cpu(ud_job *job, undula_periodogram *result)
{
    size_t count = result->curve->info.count;
    const ud_pdm_problem problem = {shape_of(job), result->curve, packing_for(count),
                                    residuals_of(result->curve)};
    const ud_fold fold = {.shape = problem.shape,
                          .words = 1,
                          .points = ud_alloc(count, sizeof(ud_fold_point)),
                          .count = count,
                          .score = ud_pdm_cpu[job->isa][UD_DOUBLE]->score,
                          .problem = &problem};
    undula_status status = fold.points && problem.residual ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t j = 0; j < count && !status; j++)
        fold.points[j] = (ud_fold_point){.amount = amount_of(problem.packing, problem.residual, j)};
    if (!status) status = ud_fold_on_cpu(job, &fold, result);
    ud_free(fold.points);
    ud_free(problem.residual);
    return status ? status : redo_near_zero(job, result, UD_DOUBLE);
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    double point_bytes = sizeof(ud_fold_point) + sizeof(double);
    UD_TRY(ud_periodogram_reserve(job, result, point_bytes * (double)result->curve->info.count));
    if (result->curve->is_constant) return fill_constant(result);
    if (ud_fold_needs_reference(job, result->curve))
        return by_reference(job, result, NULL, result->grid.count);
    return on_cpu(job, result);
}

static undula_status fill_amounts(const ud_job *job, const undula_light_curve *curve, void *records)
{
    (void)job;
    double *residual = residuals_of(curve);
    if (!residual) return UNDULA_ENOMEM;
    ud_pdm_packing packing = packing_for(curve->info.count);
    for (size_t j = 0; j < curve->info.count; j++)
        ((u64 *)records)[j] = amount_of(packing, residual, j);
    ud_free(residual);
    return UNDULA_OK;
}

static undula_status run_on_device(ud_job *job, undula_periodogram *const *results, size_t count)
{
    const ud_fold_kernel kernel = {.name = "fold_pdm",
                                   .shape = shape_of(job),
                                   .words = 2,
                                   .record_bytes = sizeof(u64),
                                   .fill = fill_amounts};
    UD_TRY(ud_fold_on_device(job, &kernel, results, count));
    for (size_t i = 0; i < count; i++)
        UD_TRY(results[i]->curve->is_constant ? fill_constant(results[i])
                                              : redo_near_zero(job, results[i], job->precision));
    return UNDULA_OK;
}

static size_t fewest_in_band(const ud_job *job)
{
    return shape_of(job).bins + 2;
}

static undula_status combine_bands(ud_job *job, undula_periodogram *result)
{
    return ud_band_mean(job, result, shape_of(job).bins);
}

const ud_method ud_pdm_method = {.name = "PDM",
                                 .summary =
                                     "phase dispersion minimisation, for any repeating shape",
                                 .statistic = "theta",
                                 .smaller_is_better = true,
                                 .supports_bands = true,
                                 .min_detections = 20,
                                 .options = {&ud_spacing_options, &pdm_options},
                                 .default_grid = ud_grid_by_median_gap,
                                 .check = check,
                                 .run_on_host = run_on_host,
                                 .run_on_device = run_on_device,
                                 .fewest_in_band = fewest_in_band,
                                 .combine_bands = combine_bands};
