/* Setting up the fit of a Fourier series: its sums, its ridges, and the errors that it allows. */
#include "period/harmonic/fourier.h"

#include <float.h>
#include <math.h>

#include "period/harmonic/fourier_terms.h"
#include "runtime/kernel.h"

UD_VARIANT_TABLE(ud_harmonic_loops, ud_fourier_cpu);
extern const char ud_source_harmonic_fourier[];

#define PI 3.14159265358979323846

#define SUM_ACCURACY 1e-12
#define SINGLE_RELATIVE 1e-3
#define SINGLE_ABSOLUTE 1e-4
/* So that the ridges are ordinary numbers in single precision too. */
#define LEAST_RIDGE 1e-30
#define MOST_RIDGE 1e30
/* Each thread of a device holds a matrix of this many columns in its registers. */
#define MOST_DEVICE_COLUMNS 18

static size_t list_terms(const ud_harmonic_curve *curve, size_t harmonics, ud_sums_term *terms)
{
    for (size_t k = 0; k < curve->band_count; k++, terms += 3 * harmonics) {
        size_t first = curve->bands[k].first, count = curve->bands[k].count;
        for (size_t h = 1; h <= 2 * harmonics; h++)
            terms[UD_WEIGHT_TERM(h, harmonics)] =
                (ud_sums_term){curve->weight, (int)h, first, count};
        for (size_t h = 1; h <= harmonics; h++)
            terms[UD_SIGNAL_TERM(h)] = (ud_sums_term){curve->signal, (int)h, first, count};
    }
    return 3 * harmonics * curve->band_count;
}

/* For weights that sum to 1. Each constant, and each cosine with its sine, adds 1 to the trace. */
static double scale_ridge(const ud_fourier_series *series, const ud_harmonic_curve *curve,
                          double ridge)
{
    u32 trace = (series->base_size + 1) / 2 + (series->band_size + 1) / 2;
    double scaled = series->ridge_by_trace ? ridge * trace : exp(log(ridge) - curve->log_weight);
    return fmin(scaled, MOST_RIDGE);
}

/* No tolerance is so tight that well-separated harmonics fail it. */
static void set_tolerances(ud_harmonic_problem *problem)
{
    const ud_fourier_series *series = problem->model->settings;
    ud_precision precision = problem->sums.window.precision;
    double columns = 2 * (double)problem->model->harmonics + 1;
    double cycles =
        problem->curve.baseline * ud_grid_frequency(problem->grid, problem->grid->count - 1);
    double sum_error = problem->sums.window.accuracy;
    double matrix_error = sum_error + PI / 2 * DBL_EPSILON * (columns - 1) * cycles;
    double tolerance = series->gives_f ? SINGLE_RELATIVE : SINGLE_ABSOLUTE;
    if (precision == UD_DOUBLE) tolerance = series->tolerance;
    tolerance = fmax(tolerance, (series->gives_f ? 16 : 4) * columns * matrix_error);

    ud_fit_head *head = problem->table;
    head->matrix_error = ud_scalar_of(precision, matrix_error);
    head->relative = ud_scalar_of(precision, series->gives_f ? tolerance : 0);
    head->absolute = ud_scalar_of(
        precision, series->gives_f ? 16 * columns * sum_error * sum_error / tolerance : tolerance);
}

static size_t describe(ud_harmonic_problem *problem, ud_sums_term *terms)
{
    const ud_fourier_series *series = problem->model->settings;
    const ud_harmonic_curve *curve = &problem->curve;
    problem->base_ridge = scale_ridge(series, curve, series->base_ridge);
    problem->band_ridge = scale_ridge(series, curve, series->band_ridge);
    if (series->gives_f)
        problem->freedom_ratio =
            (double)(curve->points - series->base_size) / (series->base_size - 1);

    ud_precision precision = problem->sums.window.precision;
    problem->table->base_ridge = ud_scalar_of(precision, fmax(problem->base_ridge, LEAST_RIDGE));
    problem->table->band_ridge = ud_scalar_of(precision, problem->band_ridge);
    problem->table->freedom_ratio = ud_scalar_of(precision, problem->freedom_ratio);
    set_tolerances(problem);
    return list_terms(curve, problem->model->harmonics, terms);
}

undula_status ud_fourier_run(ud_job *job, const ud_fourier_series *series,
                             undula_periodogram *const *results, size_t count)
{
    u32 columns = series->base_size + series->band_size;
    if (job->engine == UD_DEVICE && columns > MOST_DEVICE_COLUMNS)
        return ud_fail(UNDULA_EUNSUPPORTED, "a device fits at most %d harmonics, and this has %u",
                       MOST_DEVICE_COLUMNS / 2 - 1, (columns - 1) / 2);
    char defines[64];
    ud_format(defines, sizeof defines, "BASE_SIZE=%u BAND_SIZE=%u", series->base_size,
              series->band_size);
    size_t harmonics = UD_MAX(series->base_size, series->band_size) / 2;
    const ud_harmonic_model model = {.harmonics = harmonics,
                                     .is_weighted = !series->gives_f,
                                     .accuracy = fmin(SUM_ACCURACY, series->tolerance / 50),
                                     .cost_per_point = 1.5 + (double)harmonics,
                                     .settings = series,
                                     .describe = describe,
                                     .reference = ud_fourier_reference,
                                     .loops = ud_fourier_cpu[job->isa],
                                     .source = ud_source_harmonic_fourier,
                                     .defines = defines,
                                     .ring_kernel = "fourier_from_rings",
                                     .direct_kernel = "fourier_directly"};
    return ud_harmonic_run(job, &model, results, count);
}
