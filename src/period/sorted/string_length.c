/* String-Length: the method, and its reference. */
#include "period/sorted/string_length.h"

#include "base/memory.h"
#include "period/band_mean.h"
#include "period/scaling.h"
#include "period/trials.h"

UD_VARIANT_TABLE(ud_string_loops, ud_string_length_cpu);

#define POINTS_PER_BLOCK 65536
#define FEWEST_IN_BAND 8

typedef struct string_problem {
    const ud_string_loops *loops;
    const double *time, *height;
    undula_periodogram *result;
} string_problem;

void ud_string_heights(const undula_light_curve_info *curve, double *height)
{
    ud_curve_unit_range(curve, height);
    for (size_t j = 0; j < curve->count; j++) height[j] = height[j] / 2 - 0.25;
}

static double reference_length(const ud_phase_sorter *sorter, const double *height, double period)
{
    ud_phase_sort_reference(sorter, period);
    double length = 0;
    for (size_t i = 0; i < sorter->points; i++) {
        bool closes = i + 1 == sorter->points;
        uint32_t from = sorter->order[i], to = sorter->order[closes ? 0 : i + 1];
        double across = ud_phase_of(sorter->time[to], period) + (closes ? 1 : 0) -
                        ud_phase_of(sorter->time[from], period);
        length += hypot(across, height[to] - height[from]);
    }
    return length;
}

static void measure_block(const void *context, size_t first, size_t count, void *scratch)
{
    const string_problem *problem = context;
    undula_periodogram *result = problem->result;
    ud_phase_sorter sorter = ud_phase_sorter_in(scratch, problem->time, result->curve->info.count);
    for (size_t trial = first; trial < first + count; trial++)
        result->power[trial] =
            problem->loops->length(&sorter, problem->height, ud_grid_period(&result->grid, trial));
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    static const ud_string_loops reference = {reference_length};
    size_t points = result->curve->info.count;
    UD_TRY(ud_periodogram_reserve(job, result, 2.0 * sizeof(double) * (double)points));
    double *time = ud_phase_sort_times(result->curve),
           *height = ud_alloc_zeroed(ud_round_up(points, UD_POINT_PADDING), sizeof *height);
    undula_status status = time && height ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) {
        ud_string_heights(&result->curve->info, height);
        const ud_string_loops *fast = ud_string_length_cpu[job->isa][UD_DOUBLE];
        string_problem problem = {job->engine == UD_REFERENCE ? &reference : fast, time, height,
                                  result};
        ud_trial_blocks blocks = {measure_block, &problem, result->grid.count,
                                  POINTS_PER_BLOCK / points + 1, ud_phase_sorter_bytes(points)};
        status = ud_trial_blocks_run(job, &blocks);
    }
    ud_free(time);
    ud_free(height);
    return status;
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job;
    if (curve->info.count <= UD_MOST_SORTED_POINTS) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "%sString-Length takes at most %zu points, and has %zu; bin them",
                   curve->source.text, UD_MOST_SORTED_POINTS, curve->info.count);
}

static size_t fewest_in_band(const ud_job *job)
{
    (void)job;
    return FEWEST_IN_BAND;
}

const ud_method ud_string_length_method = {
    .name = "STRINGLENGTH",
    .summary = "Dworetsky's string length, for few points and sharp shapes",
    .statistic = "string length",
    .smaller_is_better = true,
    .supports_bands = true,
    .min_detections = 20,
    .options = {&ud_spacing_options},
    .default_grid = ud_grid_by_median_gap,
    .check = check,
    .run_on_host = run_on_host,
    .run_on_device = ud_string_length_on_device,
    .fewest_in_band = fewest_in_band,
    .combine_bands = ud_band_mean_by_points};
