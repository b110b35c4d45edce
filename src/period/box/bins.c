#include "period/box/bins.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/phase.h"

/* With less weight than this away from one time, the other points have too few bits left. */
#define LEAST_SPREAD 1e-12
#define LARGEST_POWER 1e290
#define SCRAMBLED_TOGETHER ((size_t)8192) /* points, which stay in cache meanwhile */
#define GOLDEN_SHARE 0.6180339887498949

/* Sets `weight` and `residual`, and returns the heaviest point. */
static size_t normalise(const undula_light_curve_info *curve, double *weight, double *residual,
                        ud_flux_scale *scale)
{
    size_t heaviest = ud_curve_weights(curve, weight);
    scale->depth = ud_curve_residuals(curve, weight, heaviest, residual);
    double error = curve->error ? curve->error[heaviest] : 1;
    scale->snr = scale->depth / error / sqrt(weight[heaviest]);
    return heaviest;
}

undula_status ud_bins_check(const undula_light_curve *curve, int power)
{
    const undula_light_curve_info *info = &curve->info;
    double *weight = ud_alloc(info->count, 2 * sizeof *weight), spread = 0;
    if (!weight) return UNDULA_ENOMEM;
    ud_flux_scale scale;
    size_t heaviest = normalise(info, weight, weight + info->count, &scale);
    for (size_t j = 0; j < info->count; j++)
        spread += info->time[j] == info->time[heaviest] ? 0 : weight[j];
    ud_free(weight);

    if (spread < LEAST_SPREAD)
        return ud_fail(UNDULA_EINVAL,
                       "%san error of %g leaves the other points no weight; correct it or drop "
                       "its row",
                       curve->source.text, info->error[heaviest]);
    double size = pow(scale.snr, power);
    if (scale.depth > 0 && !(size < LARGEST_POWER && size > 1 / LARGEST_POWER))
        return ud_fail(UNDULA_EINVAL,
                       "%sthe flux scatters by %g where the least error is %g, which puts the "
                       "power out of range; rescale the flux or give its errors",
                       curve->source.text, scale.depth, info->error ? info->error[heaviest] : 1);
    return UNDULA_OK;
}

static size_t common_factor(size_t a, size_t b)
{
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A step that goes through all of `count` places, each far from the last few. */
static size_t scrambling_stride(size_t count)
{
    size_t stride = (size_t)(GOLDEN_SHARE * (double)count);
    while (common_factor(count, stride) > 1) stride++;
    return stride;
}

undula_status ud_bins_points(const undula_light_curve *curve, double *time, ud_bin *points,
                             ud_flux_scale *scale)
{
    size_t count = curve->info.count;
    double *weight = ud_alloc(count, 2 * sizeof *weight);
    if (!weight) return UNDULA_ENOMEM;
    double *residual = weight + count;
    size_t heaviest = normalise(&curve->info, weight, residual, scale);

    ud_bin missing = {UD_BIN_WHOLE, 0}, *takes_rounding = points;
    for (size_t first = 0; first < count; first += SCRAMBLED_TOGETHER) {
        size_t length = UD_MIN(SCRAMBLED_TOGETHER, count - first),
               stride = scrambling_stride(length);
        for (size_t j = first, to = first; j < first + length; j++) {
            double units = weight[j] * (double)UD_BIN_WHOLE;
            time[to] = curve->info.time[j] - curve->first_time;
            points[to] = (ud_bin){llrint(units), llrint(units * residual[j])};
            ud_bin_add(&missing, (ud_bin){-points[to].weight, -points[to].signal});
            if (j == heaviest) takes_rounding = &points[to];
            to = to + stride < first + length ? to + stride : to + stride - length;
        }
    }
    ud_bin_add(takes_rounding, missing);
    ud_free(weight);
    return UNDULA_OK;
}

undula_status ud_binned_curve_create(const undula_light_curve *curve, ud_binned_curve *out,
                                     ud_flux_scale *scale)
{
    size_t padded = ud_round_up(curve->info.count, UD_POINT_PADDING) + UD_BINS_AHEAD;
    *out = (ud_binned_curve){.count = curve->info.count, .baseline = curve->info.baseline};
    out->points = ud_alloc_zeroed(padded, sizeof(ud_bin) + sizeof(double));
    if (!out->points) return UNDULA_ENOMEM;
    out->time = (double *)(out->points + padded);
    for (size_t j = out->count; j < padded; j++) out->time[j] = GOLDEN_SHARE * out->baseline;
    return ud_bins_points(curve, out->time, out->points, scale);
}

double ud_bins_period(const ud_grid *grid, size_t trial)
{
    return ud_grid_period(grid, trial);
}

undula_status ud_bins_fill(void *context, const ud_span *span, u64 *times, void *records)
{
    const undula_light_curve *curve = span->result->curve;
    ud_bins_found *found = span->result->state;
    bool as_fixed = ((const ud_job *)context)->precision == UD_SINGLE;
    size_t count = curve->info.count;
    double *days = ud_alloc(count, sizeof *days), unit = ud_fixed_unit(curve->info.baseline);
    if (!days) return UNDULA_ENOMEM;
    undula_status status = ud_bins_points(curve, days, records, &found->scale);
    if (!status && !as_fixed) memcpy(times, days, count * sizeof *days);
    for (size_t j = 0; !status && as_fixed && j < count; j++)
        times[j] = ud_fixed_time(days[j], unit);
    ud_free(days);
    return status;
}

void ud_bins_take(void *context, const ud_span *span, size_t first, size_t count,
                  const void *outputs)
{
    ud_precision precision = ((const ud_job *)context)->precision;
    const ud_bins_found *found = span->result->state;
    const ud_device_dip *dip = outputs;
    for (size_t trial = first; trial < first + count; trial++, dip++) {
        span->result->power[trial] = ud_real_get(&dip->score, precision, 0);
        found->dips[trial] =
            (ud_dip){ud_real_get(&dip->depth, precision, 0), dip->start, dip->width};
    }
}
