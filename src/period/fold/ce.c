/* Conditional entropy: how little the phase says of the brightness. */
#include <string.h>

#include "base/memory.h"
#include "period/band_mean.h"
#include "period/fold/fold_device.h"
#include "period/scaling.h"

#define DEFAULT_PHASE_BINS 10
#define FEWEST_IN_BAND 8

typedef struct ce_settings {
    int64_t n_mag_bins;
} ce_settings;

static const ud_option option_table[] = {
    UD_OPTION(ce_settings, n_mag_bins, INTEGER, .initial = "10", .range = "[2, 65536]",
              .help = "The bins from the least value to the greatest."),
};

static const ud_option_group ce_options = UD_OPTION_GROUP("CE", ce_settings, option_table);

/* A level is a bin of brightness. */
typedef struct ce_problem {
    size_t bins, levels;
    const undula_light_curve *curve;
    const u32 *level;
    size_t words;          /* that hold a phase bin's counts, in fields of 16 or 32 bits */
    const double *n_log_n; /* for every count */
} ce_problem;

static ce_problem problem_of(const ud_job *job, const undula_light_curve *curve)
{
    const ud_phase_bin_settings *phase = ud_options_values(job->options, &ud_phase_bin_options);
    const ce_settings *settings = ud_options_values(job->options, &ce_options);
    return (ce_problem){phase->n_phase_bins ? (size_t)phase->n_phase_bins : DEFAULT_PHASE_BINS,
                        (size_t)settings->n_mag_bins, .curve = curve};
}

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    ce_problem problem = problem_of(job, curve);
    return ud_fold_check_cells("n_phase_bins", problem.bins, "n_mag_bins", problem.levels);
}

/* Counts the levels from `first`. */
static undula_status find_levels(const undula_light_curve *curve, size_t levels, u32 first,
                                 u32 *level)
{
    double *share = ud_alloc(curve->info.count, sizeof *share);
    if (!share) return UNDULA_ENOMEM;
    ud_curve_unit_range(&curve->info, share);
    for (size_t j = 0; j < curve->info.count; j++)
        level[j] = first + (u32)ud_fold_bin(share[j], levels);
    ud_free(share);
    return UNDULA_OK;
}

/* For n from 0 to `most`. The caller frees it. */
static void *tabulate_n_log_n(size_t most, ud_precision precision)
{
    void *table = ud_alloc(most + 1, ud_real_bytes(precision));
    for (size_t n = 0; table && n <= most; n++)
        ud_real_put(table, precision, n, n ? (double)n * log((double)n) : 0);
    return table;
}

/* ---- The reference ---- */

static double entropy_at(const void *context, double period, void *scratch)
{
    const ce_problem *problem = context;
    const undula_light_curve *curve = problem->curve;
    double *counts = scratch, entropy = 0;
    memset(counts, 0, problem->bins * problem->levels * sizeof *counts);
    for (size_t j = 0; j < curve->info.count; j++) {
        double phase = ud_fold_phase(curve->info.time[j] - curve->first_time, period);
        counts[ud_fold_bin(phase, problem->bins) * problem->levels + problem->level[j]]++;
    }
    for (size_t bin = 0; bin < problem->bins; bin++, counts += problem->levels) {
        double in_bin = 0;
        for (size_t level = 0; level < problem->levels; level++) in_bin += counts[level];
        for (size_t level = 0; level < problem->levels; level++)
            if (counts[level] > 0) entropy += counts[level] * log(in_bin / counts[level]);
    }
    return entropy / (double)curve->info.count;
}

static undula_status by_reference(ud_job *job, const ce_problem *problem,
                                  undula_periodogram *result)
{
    size_t cells = problem->bins * problem->levels;
    const ud_fold_reference reference = {entropy_at, problem, cells * sizeof(double),
                                         problem->curve->info.count + cells};
    return ud_fold_by_reference(job, &reference, result, NULL, result->grid.count);
}

/* ---- The CPU ---- */

/* A phase bin with one level adds exactly nothing, so a perfect fold gives 0. */
static inline double entropy_of(const ce_problem *problem, const u64 *table, unsigned field_bits)
{
    const u64 mask = ((u64)1 << field_bits) - 1, ones = UINT64_MAX / mask;
    const double *n_log_n = problem->n_log_n;
    double entropy = 0;
    for (size_t bin = 0; bin < problem->bins; bin++) {
        u64 fields = 0;
        double within = 0;
        for (size_t word = 0; word < problem->words; word++) {
            u64 counts = table[(word * problem->bins + bin) * UD_FOLD_TRIALS];
            double terms = n_log_n[counts & mask];
            for (unsigned shift = field_bits; shift < 64; shift += field_bits)
                terms += n_log_n[(counts >> shift) & mask];
            within += terms;
            fields += counts;
        }
        entropy += n_log_n[(fields * ones) >> (64 - field_bits)] - within;
    }
    return entropy / (double)problem->curve->info.count;
}

static void score_narrow(const void *problem, const u64 *table, double power[UD_FOLD_TRIALS])
{
    for (size_t i = 0; i < UD_FOLD_TRIALS; i++) power[i] = entropy_of(problem, table + i, 16);
}

static void score_wide(const void *problem, const u64 *table, double power[UD_FOLD_TRIALS])
{
    for (size_t i = 0; i < UD_FOLD_TRIALS; i++) power[i] = entropy_of(problem, table + i, 32);
}

static undula_status on_cpu(ud_job *job, ce_problem *problem, undula_periodogram *result)
{
    size_t count = problem->curve->info.count;
    bool is_narrow = count <= UINT16_MAX;
    u32 fields = is_narrow ? 4 : 2, field_bits = 64 / fields;
    problem->words = (problem->levels + fields - 1) / fields;
    problem->n_log_n = tabulate_n_log_n(count, UD_DOUBLE);
    const ud_fold fold = {.shape = {problem->bins, 1, problem->bins},
                          .words = problem->words,
                          .points = ud_alloc(count, sizeof(ud_fold_point)),
                          .count = count,
                          .score = is_narrow ? score_narrow : score_wide,
                          .problem = problem};
    undula_status status = fold.points && problem->n_log_n ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t j = 0; j < count && !status; j++)
        fold.points[j] =
            (ud_fold_point){.amount = (u64)1 << (problem->level[j] % fields * field_bits),
                            .word = problem->level[j] / fields};
    if (!status) status = ud_fold_on_cpu(job, &fold, result);
    ud_free(fold.points);
    ud_free(problem->n_log_n);
    return status;
}

static undula_status run_on_host(ud_job *job, undula_periodogram *result)
{
    const undula_light_curve *curve = result->curve;
    double point_bytes = sizeof(ud_fold_point) + sizeof(double) + sizeof(u32);
    UD_TRY(ud_periodogram_reserve(job, result, point_bytes * (double)curve->info.count));
    ce_problem problem = problem_of(job, curve);
    u32 *level = ud_alloc(curve->info.count, sizeof *level);
    problem.level = level;
    undula_status status = level ? find_levels(curve, problem.levels, 0, level) : UNDULA_ENOMEM;
    if (!status)
        status = ud_fold_needs_reference(job, curve) ? by_reference(job, &problem, result)
                                                     : on_cpu(job, &problem, result);
    ud_free(level);
    return status;
}

/* ---- A device ---- */

/* Its levels count from 1, since 0 pads the curve. */
static undula_status fill_levels(const ud_job *job, const undula_light_curve *curve, void *records)
{
    return find_levels(curve, problem_of(job, curve).levels, 1, records);
}

static undula_status run_on_device(ud_job *job, undula_periodogram *const *results, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++) most = UD_MAX(most, results[i]->curve->info.count);
    ce_problem problem = problem_of(job, NULL);
    const ud_fold_kernel kernel = {.name = "fold_ce",
                                   .shape = {problem.bins, 1, problem.bins},
                                   .words = problem.levels,
                                   .record_bytes = sizeof(u32),
                                   .fill = fill_levels,
                                   .table = tabulate_n_log_n(most, job->precision),
                                   .table_bytes = (most + 1) * ud_real_bytes(job->precision)};
    if (!kernel.table) return UNDULA_ENOMEM;
    undula_status status = ud_fold_on_device(job, &kernel, results, count);
    ud_free(kernel.table);
    return status;
}

static size_t fewest_in_band(const ud_job *job)
{
    size_t bins = problem_of(job, NULL).bins;
    return UD_MAX(bins, FEWEST_IN_BAND);
}

const ud_method ud_ce_method = {
    .name = "CE",
    .summary = "conditional entropy, for sparse data with daily aliases",
    .statistic = "conditional entropy",
    .smaller_is_better = true,
    .supports_bands = true,
    .min_detections = 20,
    .options = {&ud_spacing_options, &ud_phase_bin_options, &ce_options},
    .default_grid = ud_grid_by_median_gap,
    .check = check,
    .run_on_host = run_on_host,
    .run_on_device = run_on_device,
    .fewest_in_band = fewest_in_band,
    .combine_bands = ud_band_mean_by_points};
