/* The binned TLS, one template and start at a time. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "period/box/tls.h"

typedef struct fit_sums {
    double overlap, variance;
} fit_sums;

static fit_sums about_mean(const ud_bin *bins, const double *taps, u32 width, double mean)
{
    ud_bin outside = {UD_BIN_WHOLE, 0};
    double overlap = 0, variance = 0;
    for (u32 k = 0; k < width; k++) {
        double tap = taps[k] - mean;
        overlap += tap * (double)bins[k].signal;
        variance += tap * tap * (double)bins[k].weight;
        ud_bin_add(&outside, (ud_bin){-bins[k].weight, -bins[k].signal});
    }
    return (fit_sums){(overlap - mean * (double)outside.signal) / (double)UD_BIN_WHOLE,
                      (variance + mean * mean * (double)outside.weight) / (double)UD_BIN_WHOLE};
}

void ud_tls_try(const ud_bin *bins, const double *taps, u32 width, u32 start, ud_tls_fit *best)
{
    double overlap = 0, mean = 0, square = 0;
    for (u32 k = 0; k < width; k++) {
        double tap = taps[k] / (double)UD_BIN_WHOLE, weight = (double)bins[start + k].weight;
        overlap += tap * (double)bins[start + k].signal;
        mean += tap * weight;
        square += tap * taps[k] * weight;
    }
    fit_sums sums = {overlap, square - mean * mean};
    if (sums.variance < (double)UD_TLS_CANCELS_BELOW * square)
        sums = about_mean(bins + start, taps, width, mean);
    if (sums.overlap >= 0 || sums.variance <= DBL_EPSILON) return;
    double depth = -sums.overlap / sums.variance, score = -sums.overlap * depth;
    if (score > best->score * (1 + UD_TLS_TIE_IN_ROUNDINGS * DBL_EPSILON))
        *best = (ud_tls_fit){score, {depth, start, width}};
}

u32 ud_tls_locate(double time, double period, u32 bins)
{
    double cycles = time / period;
    u32 bin = (u32)((cycles - floor(cycles)) * bins);
    return UD_MIN(bin, bins - 1);
}

static void fold(const ud_binned_curve *curve, double period, u32 count, ud_bin *bins)
{
    memset(bins, 0, count * sizeof *bins);
    for (size_t j = 0; j < curve->count; j++)
        ud_bin_add(&bins[ud_tls_locate(curve->time[j], period, count)], curve->points[j]);
    memcpy(bins + count, bins, count * sizeof *bins);
}

static void work(const void *context, size_t first, size_t count, void *scratch)
{
    const ud_tls_problem *problem = context;
    const ud_tls_templates *templates = problem->templates;
    for (size_t trial = first; trial < first + count; trial++) {
        fold(problem->curve, ud_grid_period(problem->grid, trial), templates->bins, scratch);
        ud_tls_fit best = {0};
        const double *taps = templates->taps;
        for (u32 i = 0; i < templates->count; taps += templates->widths[i++])
            for (u32 start = 0; start < templates->bins; start++)
                ud_tls_try(scratch, taps, templates->widths[i], start, &best);
        problem->score[trial] = best.score;
        problem->dips[trial] = best.dip;
    }
}

static size_t scratch_bytes(const ud_tls_problem *problem)
{
    return 2 * sizeof(ud_bin) * problem->templates->bins;
}

const ud_tls_loops ud_tls_reference = {work, scratch_bytes};
