/* The fit of a Fourier series at one frequency, by orthogonal transformations. Normal equations
 * would lose twice the digits where the columns are nearly dependent, and at a tall peak they would
 * give the residual as a small difference of large sums. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "period/harmonic/fourier.h"

#define TWO_PI 6.28318530717958647692
/* So that rounding never chooses between two columns that coincide. */
#define CLEARLY_LONGER 1.01

enum { WIDEST = UD_FOURIER_MOST_COLUMNS + 1 };

/* A small problem of least squares. Its last column holds the values. */
typedef struct small_fit {
    size_t rows, columns;
    double at[WIDEST][WIDEST];
} small_fit;

/* What rounding alone leaves of a column that depends on the others. */
typedef struct rounding {
    double noise;  /* of the arithmetic, as a share of a whole column */
    double jitter; /* of the times, as a share of the last column that counted */
} rounding;

static rounding rounding_at(const ud_harmonic_problem *problem, double frequency)
{
    const ud_harmonic_curve *curve = &problem->curve;
    double harmonics = (double)problem->model->harmonics, cycles = frequency * curve->baseline;
    return (rounding){8 * DBL_EPSILON * (harmonics * (4 + cycles) + sqrt((double)curve->points)),
                      ud_harmonic_jitter(curve, harmonics * frequency)};
}

static void start_triangle(ud_triangle *triangle, size_t size)
{
    triangle->size = size;
    memset(triangle->at, 0, size * sizeof triangle->at[0]);
}

/* Givens's rotations take the row into the triangle. */
static void rotate_in(ud_triangle *triangle, double *row)
{
    for (size_t i = 0; i < triangle->size; i++) {
        double *upper = triangle->at[i], length = sqrt(upper[i] * upper[i] + row[i] * row[i]);
        if (length < 1e-150) continue;
        double c = upper[i] / length, s = row[i] / length;
        for (size_t j = i; j < triangle->size; j++) {
            double kept = c * upper[j] + s * row[j];
            row[j] = c * row[j] - s * upper[j];
            upper[j] = kept;
        }
    }
}

static double product(const small_fit *fit, size_t a, size_t b)
{
    double sum = 0;
    for (size_t i = 0; i < fit->rows; i++) sum += fit->at[i][a] * fit->at[i][b];
    return sum;
}

/* Takes the first `count` columns out of all the others, the longest first, and returns what they
 * explain. A whole column's square is `weight`. Beside a singular frequency what is left of the
 * columns shrinks step by step, and counts; at one it drops to the rounding, and does not. */
static double take_out(small_fit *fit, size_t count, double weight, rounding lost)
{
    double explained = 0, last = weight;
    for (size_t step = 0; step < count; step++) {
        size_t longest = 0;
        double squared = 0;
        for (size_t j = 0; j < count; j++) {
            double own = product(fit, j, j);
            if (own <= squared * CLEARLY_LONGER) continue;
            squared = own;
            longest = j;
        }
        if (squared <= fmax(lost.noise * lost.noise * weight, lost.jitter * lost.jitter * last))
            break;
        last = squared;
        for (size_t j = 0; j < fit->columns; j++) {
            if (j == longest) continue;
            double along = product(fit, j, longest) / squared;
            for (size_t i = 0; i < fit->rows; i++) fit->at[i][j] -= along * fit->at[i][longest];
            if (j + 1 == fit->columns) explained += along * along * squared;
        }
        for (size_t i = 0; i < fit->rows; i++) fit->at[i][longest] = 0;
    }
    return explained;
}

/* The first `own` columns of the triangle, the first `shared` again, and the values. Below them, a
 * row for the ridge on each of the first. */
static void pose(const ud_triangle *triangle, size_t own, size_t shared, double ridge,
                 small_fit *fit)
{
    fit->rows = triangle->size + (ridge > 0 ? own : 0);
    fit->columns = own + shared + 1;
    for (size_t i = 0; i < triangle->size; i++) {
        for (size_t j = 0; j < own; j++) fit->at[i][j] = triangle->at[i][j];
        for (size_t j = 0; j < shared; j++) fit->at[i][own + j] = triangle->at[i][j];
        fit->at[i][own + shared] = triangle->at[i][triangle->size - 1];
    }
    for (size_t i = triangle->size; i < fit->rows; i++)
        for (size_t j = 0; j < fit->columns; j++)
            fit->at[i][j] = j == i - triangle->size ? sqrt(ridge) : 0;
}

double ud_fourier_power(const ud_harmonic_problem *problem, double frequency,
                        ud_band_reducer reduce)
{
    const ud_fourier_series *series = problem->model->settings;
    const ud_harmonic_curve *curve = &problem->curve;
    rounding lost = rounding_at(problem, frequency);
    double explained = 0;
    ud_triangle band, base;
    small_fit fit;
    start_triangle(&base, series->base_size + 1);
    for (size_t j = 0; j < series->base_size; j++) base.at[j][j] = sqrt(problem->base_ridge);
    for (size_t k = 0; k < curve->band_count; k++) {
        start_triangle(&band, 2 * problem->model->harmonics + 2);
        reduce(curve, &curve->bands[k], frequency, &band);
        pose(&band, series->band_size, series->base_size, problem->band_ridge, &fit);
        explained += take_out(&fit, series->band_size, curve->bands[k].weight, lost);
        for (size_t i = 0; i < fit.rows; i++) rotate_in(&base, fit.at[i] + series->band_size);
    }
    /* The bands leave only a ridge's worth of the base's columns, but all of their jitter. */
    if (series->band_size) lost.noise = fmax(lost.noise, lost.jitter);
    pose(&base, series->base_size, 0, 0, &fit);
    explained += take_out(&fit, series->base_size, 1, lost);
    if (!series->gives_f) return fmin(explained, 1);
    double residual = product(&fit, series->base_size, series->base_size);
    return problem->freedom_ratio * explained / fmax(residual, DBL_EPSILON * DBL_EPSILON);
}

static void reduce_band(const ud_harmonic_curve *curve, const ud_harmonic_band *band,
                        double frequency, ud_triangle *triangle)
{
    for (size_t j = band->first; j < band->first + band->count; j++) {
        double root = sqrt(curve->weight[j]), row[UD_FOURIER_MOST_COLUMNS];
        if (root == 0) continue;
        double cycles = frequency * curve->time[j], angle = TWO_PI * (cycles - rint(cycles));
        row[0] = root;
        for (size_t h = 1; 2 * h < triangle->size; h++) {
            row[2 * h - 1] = root * cos((double)h * angle);
            row[2 * h] = root * sin((double)h * angle);
        }
        row[triangle->size - 1] = curve->signal[j] / root;
        rotate_in(triangle, row);
    }
}

double ud_fourier_reference(const void *context, double frequency)
{
    return ud_fourier_power(context, frequency, reduce_band);
}
