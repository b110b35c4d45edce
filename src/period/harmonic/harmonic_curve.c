#include "period/harmonic/harmonic_curve.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "period/scaling.h"

double ud_harmonic_curve_bytes(const undula_light_curve *curve)
{
    size_t padding = (curve->info.band_count + 1) * UD_POINT_PADDING;
    return 3.0 * sizeof(double) * (double)(curve->info.count + padding);
}

static void lay_out_bands(const undula_light_curve_info *from, ud_harmonic_curve *to)
{
    if (to->band_count == 1)
        to->bands[0].count = from->count;
    else
        for (size_t j = 0; j < from->count; j++) to->bands[from->band[j]].count++;
    for (size_t k = 0; k < to->band_count; k++) {
        to->bands[k].first = to->padded;
        to->padded += ud_round_up(to->bands[k].count, UD_POINT_PADDING);
    }
}

/* Leaves the errors where the weights will be, and the values where the signal will be. */
static void group_points(const undula_light_curve *curve, ud_harmonic_curve *to)
{
    const undula_light_curve_info *from = &curve->info;
    for (size_t k = 0; k < to->band_count; k++) to->bands[k].count = 0;
    for (size_t j = 0; j < from->count; j++) {
        ud_harmonic_band *band = &to->bands[from->band ? from->band[j] : 0];
        size_t at = band->first + band->count++;
        to->time[at] = from->time[j] - curve->first_time;
        to->weight[at] = from->error ? from->error[j] : 1;
        to->signal[at] = from->value[j];
    }
    for (size_t k = 0; k < to->band_count; k++)
        for (size_t at = to->bands[k].first + to->bands[k].count; at % UD_POINT_PADDING; at++)
            to->time[at] = to->weight[at] = to->signal[at] = 0;
}

/* Scales a band as if it stood alone. Its weight and variance are left as logarithms, which hold
 * any units. Returns its heaviest point's time. */
static double scale_alone(const undula_light_curve_info *whole, bool has_errors,
                          ud_harmonic_curve *curve, size_t index)
{
    ud_harmonic_band *band = &curve->bands[index];
    double *weight = curve->weight + band->first, *signal = curve->signal + band->first;
    undula_light_curve_info points = *whole;
    points.count = band->count;
    points.value = signal;
    points.error = has_errors ? weight : NULL;

    double least = has_errors ? weight[0] : 1;
    for (size_t j = 1; has_errors && j < band->count; j++) least = UD_MIN(least, weight[j]);
    size_t heaviest = ud_curve_weights(&points, weight);
    band->weight = -2 * log(least) - log(weight[heaviest]);
    band->variance = band->weight + 2 * log(ud_curve_residuals(&points, weight, heaviest, signal));
    return curve->time[band->first + heaviest];
}

/* The logarithm of the sum of two numbers, from theirs. */
static double add_logarithms(double a, double b)
{
    double larger = fmax(a, b);
    return isinf(larger) ? larger : larger + log1p(exp(fmin(a, b) - larger));
}

static void scale_bands(const undula_light_curve_info *from, bool has_errors,
                        ud_harmonic_curve *curve)
{
    double pivots[UD_MOST_BANDS], log_variance = -INFINITY;
    curve->log_weight = -INFINITY;
    for (size_t k = 0; k < curve->band_count; k++) {
        pivots[k] = scale_alone(from, has_errors, curve, k);
        curve->log_weight = add_logarithms(curve->log_weight, curve->bands[k].weight);
        log_variance = add_logarithms(log_variance, curve->bands[k].variance);
    }
    for (size_t k = 0; k < curve->band_count; k++) {
        ud_harmonic_band *band = &curve->bands[k];
        double share = band->weight = exp(band->weight - curve->log_weight);
        band->variance = isinf(log_variance) ? 0 : exp(band->variance - log_variance);
        double gain = sqrt(band->variance * share), spread = 0, pivot = pivots[k];
        for (size_t j = band->first; j < band->first + band->count; j++) {
            curve->signal[j] *= curve->weight[j] * gain;
            curve->weight[j] *= share;
            spread += curve->time[j] == pivot ? 0 : curve->weight[j];
        }
        curve->spread += spread;
    }
}

undula_status ud_harmonic_curve_create(const undula_light_curve *curve, bool is_weighted,
                                       ud_harmonic_curve *out)
{
    const undula_light_curve_info *info = &curve->info;
    double farthest = fmax(fabs(curve->first_time), fabs(curve->first_time + info->baseline));
    *out = (ud_harmonic_curve){.points = info->count,
                               .baseline = info->baseline,
                               .time_error = DBL_EPSILON * farthest,
                               .band_count = UD_MAX(info->band_count, 1)};
    out->bands = ud_alloc_zeroed(out->band_count, sizeof *out->bands);
    if (!out->bands) return UNDULA_ENOMEM;
    lay_out_bands(info, out);
    out->time = ud_alloc(out->padded, 3 * sizeof(double));
    if (!out->time) return UNDULA_ENOMEM;
    out->weight = out->time + out->padded;
    out->signal = out->weight + out->padded;
    group_points(curve, out);
    scale_bands(info, is_weighted && info->error, out);
    return UNDULA_OK;
}

void ud_harmonic_curve_free(ud_harmonic_curve *curve)
{
    ud_free(curve->time);
    ud_free(curve->bands);
}
