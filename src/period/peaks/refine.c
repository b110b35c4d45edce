/* What the two kinds of fit share. */
#include "period/peaks/refine.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/grid.h"
#include "period/scaling.h"

/* White noise makes blocks scatter this much more than points in under one fit of a hundred. */
#define CREDIBLE_CORRELATION 2.2
/* The blocks count as about 18, since the outer ones pull most. That takes Student's 18 / 16, and
 * the jackknife's 1 / 0.9^2 for the fit's bending towards them. */
#define FEW_BLOCKS 1.39
/* The sampling window at the frequency of an even cadence. */
#define STRICT_WINDOW 0.95

UD_VARIANT_TABLE(ud_series_loops, ud_series_cpu);

static undula_status lay_out_bands(const undula_light_curve_info *info, ud_fitter *fitter)
{
    fitter->band_count = UD_MAX(info->band_count, 1);
    ud_fit_band *bands = fitter->bands = ud_alloc_zeroed(fitter->band_count, sizeof *bands);
    if (!bands) return UNDULA_ENOMEM;
    if (!info->band) bands[0].count = info->count;
    for (size_t j = 0; info->band && j < info->count; j++) bands[info->band[j]].count++;
    for (size_t k = 0; k < fitter->band_count; k++) {
        bands[k].first = fitter->padded;
        fitter->padded += ud_round_up(bands[k].count, UD_SERIES_PADDING);
    }
    return UNDULA_OK;
}

/* One allocation, which starts at `time`. */
static undula_status allocate(const ud_job *job, ud_fitter *fitter)
{
    size_t n = fitter->padded, band_doubles = fitter->band_count * UD_FIT_BAND_SCRATCH;
    size_t bytes = ((4 + UD_FIT_SCRATCH) * n + band_doubles) * sizeof(double) + 2 * n;
    UD_TRY(ud_job_reserve(job, (double)bytes, 0, "refining the peaks", "set refine to false"));
    fitter->time = ud_alloc(bytes, 1);
    if (!fitter->time) return UNDULA_ENOMEM;
    memset(fitter->time, 0, 4 * n * sizeof(double));
    fitter->weight = fitter->time + n;
    fitter->value = fitter->weight + n;
    fitter->single_weight = (float *)(void *)(fitter->value + n);
    fitter->single_value = fitter->single_weight + n;
    fitter->scratch = fitter->value + 2 * n;
    fitter->band_scratch = fitter->scratch + UD_FIT_SCRATCH * n;
    fitter->block = (uint8_t *)(fitter->band_scratch + band_doubles);
    fitter->block_scratch = fitter->block + n;
    return UNDULA_OK;
}

static void place_points(const undula_light_curve *curve, ud_fitter *fitter)
{
    const undula_light_curve_info *info = &curve->info;
    double *weight = fitter->scratch, *value = weight + fitter->padded, squares = 0;
    fitter->unit = ud_curve_residuals(info, weight, ud_curve_weights(info, weight), value);
    double to_block = (UD_TIME_BLOCKS - 1e-6) / info->baseline;
    for (size_t k = 0; k < fitter->band_count; k++) fitter->bands[k].count = 0;
    for (size_t j = 0; j < info->count; j++) {
        ud_fit_band *band = &fitter->bands[info->band ? info->band[j] : 0];
        size_t at = band->first + band->count++;
        fitter->time[at] = info->time[j] - fitter->middle;
        fitter->block[at] = (uint8_t)((info->time[j] - curve->first_time) * to_block);
        fitter->weight[at] = weight[j];
        fitter->value[at] = value[j];
        squares += weight[j] * weight[j];
    }
    fitter->effective_count = 1 / squares;
}

static void centre_band(ud_fitter *fitter, ud_fit_band *band)
{
    double *weight = fitter->weight + band->first, *value = fitter->value + band->first;
    double total = 0, sum = 0, squares = 0;
    for (size_t j = 0; j < band->count; j++) {
        total += weight[j];
        sum += weight[j] * value[j];
    }
    double mean = total > 0 ? sum / total : 0;
    for (size_t j = 0; j < band->count; j++) {
        value[j] -= mean;
        squares += weight[j] * value[j] * value[j];
        fitter->single_weight[band->first + j] = (float)weight[j];
        fitter->single_value[band->first + j] = (float)(fabs(value[j]) < 1e15 ? value[j] : 0);
    }
    band->weight = total;
    fitter->squares += band->squares = squares;
}

undula_status ud_fitter_create(ud_job *job, const undula_light_curve *curve, ud_fitter *fitter)
{
    *fitter = (ud_fitter){.monitor = &job->monitor,
                          .loops = {ud_series_cpu[job->isa][0], ud_series_cpu[job->isa][1]},
                          .count = curve->info.count,
                          .baseline = curve->info.baseline,
                          .middle = curve->first_time + curve->info.baseline / 2};
    UD_TRY(lay_out_bands(&curve->info, fitter));
    UD_TRY(allocate(job, fitter));
    place_points(curve, fitter);
    for (size_t k = 0; k < fitter->band_count; k++) centre_band(fitter, &fitter->bands[k]);
    return UNDULA_OK;
}

void ud_fitter_free(ud_fitter *fitter)
{
    ud_free(fitter->bands);
    ud_free(fitter->time);
}

double ud_sampling_window(ud_fitter *fitter, double frequency)
{
    return fitter->loops[UD_SINGLE]->window(fitter->time, fitter->single_weight, fitter->padded,
                                            frequency);
}

/* The step beside either end is taken for the cadence, which needs no sorting. */
double ud_sampling_cadence(ud_fitter *fitter)
{
    double end = fitter->baseline / 2, gap = fitter->baseline, least = 1e-8 * gap;
    for (const ud_fit_band *band = fitter->bands; band < fitter->bands + fitter->band_count; band++)
        for (size_t j = band->first; j < band->first + band->count; j++) {
            double from_end = end - fabs(fitter->time[j]);
            if (from_end > least && from_end < gap) gap = from_end;
        }
    double cadence = fitter->baseline / rint(fitter->baseline / gap);
    return ud_sampling_window(fitter, 1 / cadence) > STRICT_WINDOW ? cadence : NAN;
}

/* Chernoff's bound on the likelihood ratio, as a chi-square. */
double ud_fit_surprise(const ud_fit *fit)
{
    double ratio = fit->freedom * log1p(fit->gain / fit->noise / fit->freedom) / fit->terms;
    if (ratio == INFINITY) return INFINITY;
    return ratio > 1 ? fit->terms / 2 * (ratio - 1 - log(ratio)) : 0;
}

double ud_fit_cost(const ud_fitter *fitter, double squares_left, double parameters)
{
    double count = (double)fitter->count, few_points = count / fmax(count - parameters - 1, 1);
    return count * log(fmax(squares_left, 1e-13 * fitter->squares)) +
           parameters * log(count) * few_points;
}

void ud_pulls_add(ud_pulls *pulls, const double *pull, const uint8_t *block, size_t count)
{
    enum { WAYS = 4 }; /* so that no addition waits for the one before */
    double squares[WAYS] = {0}, sums[WAYS][UD_TIME_BLOCKS] = {0};
    size_t j = 0;
    for (; j + WAYS <= count; j += WAYS) {
        for (size_t way = 0; way < WAYS; way++) squares[way] += pull[j + way] * pull[j + way];
        for (size_t way = 0; way < WAYS; way++) sums[way][block[j + way]] += pull[j + way];
    }
    for (; j < count; j++) {
        squares[0] += pull[j] * pull[j];
        sums[0][block[j]] += pull[j];
    }
    for (size_t way = 0; way < WAYS; way++) {
        pulls->squares += squares[way];
        for (int b = 0; b < UD_TIME_BLOCKS; b++) pulls->by_block[b] += sums[way][b];
    }
}

double ud_pulls_variance(const ud_pulls *pulls, double plain, double shrinkage, double *correlation)
{
    double of_points = fmax(plain, pulls->squares / shrinkage), of_blocks = 0;
    for (int b = 0; b < UD_TIME_BLOCKS; b++) of_blocks += pulls->by_block[b] * pulls->by_block[b];
    bool is_correlated = of_points > 0 && of_blocks > CREDIBLE_CORRELATION * of_points;
    of_blocks *= FEW_BLOCKS;
    if (correlation) *correlation = is_correlated ? of_blocks / of_points : 1;
    return is_correlated ? of_blocks : of_points;
}

static inline double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

double ud_factor(double *matrix, int pitch, int size, double least)
{
    double smallest = INFINITY;
    for (int j = 0; j < size; j++) {
        double *column = matrix + j * pitch, pivot = column[j] - dot(column, column, j);
        smallest = UD_MIN(smallest, pivot);
        double inverse = column[j] = pivot > least ? 1 / sqrt(pivot) : 0;
        for (int i = j + 1; i < size; i++) {
            double *row = matrix + i * pitch;
            row[j] = (row[j] - dot(row, column, j)) * inverse;
        }
    }
    return smallest;
}

void ud_solve_forward(const double *factor, int pitch, int size, double *vector)
{
    for (int i = 0; i < size; i++)
        vector[i] = (vector[i] - dot(factor + i * pitch, vector, i)) * factor[i * pitch + i];
}

void ud_solve_backward(const double *factor, int pitch, int size, double *vector)
{
    for (int i = size; i-- > 0;) {
        vector[i] *= factor[i * pitch + i];
        for (int j = 0; j < i; j++) vector[j] -= factor[i * pitch + j] * vector[i];
    }
}
