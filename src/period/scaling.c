#include "period/scaling.h"

#include <float.h>
#include <math.h>

size_t ud_curve_weights(const undula_light_curve_info *curve, double *weight)
{
    size_t count = curve->count, heaviest = 0;
    if (!curve->error) {
        for (size_t j = 0; j < count; j++) weight[j] = 1 / (double)count;
        return 0;
    }
    double least = curve->error[0], total = 0;
    for (size_t j = 1; j < count; j++)
        if (curve->error[j] < least) least = curve->error[heaviest = j];
    for (size_t j = 0; j < count; j++) {
        double ratio = least / curve->error[j];
        total += weight[j] = ratio * ratio;
    }
    double scale = 1 / total;
    for (size_t j = 0; j < count; j++) weight[j] *= scale;
    return heaviest;
}

/* Differences from one of the values are exact for a large offset, and exactly zero for a constant
 * curve. Scaling by a power of two keeps their squares in range. */
double ud_curve_residuals(const undula_light_curve_info *curve, const double *weight, size_t origin,
                          double *residual)
{
    double largest = DBL_MIN, mean = 0, variance = 0, equal = 1 / (double)curve->count;
    for (size_t j = 0; j < curve->count; j++) largest = UD_MAX(largest, fabs(curve->value[j]));
    double unit = ldexp(1, -ilogb(largest)), offset = curve->value[origin] * unit;
    for (size_t j = 0; j < curve->count; j++) {
        residual[j] = curve->value[j] * unit - offset;
        mean += (weight ? weight[j] : equal) * residual[j];
    }
    for (size_t j = 0; j < curve->count; j++) {
        residual[j] -= mean;
        variance += (weight ? weight[j] : equal) * residual[j] * residual[j];
    }
    double scale = variance > 0 ? 1 / sqrt(variance) : 0;
    for (size_t j = 0; j < curve->count; j++) residual[j] *= scale;
    return sqrt(variance) / unit;
}

void ud_curve_unit_range(const undula_light_curve_info *curve, double *share)
{
    double least = curve->value[0], most = least;
    for (size_t j = 1; j < curve->count; j++) {
        least = UD_MIN(least, curve->value[j]);
        most = UD_MAX(most, curve->value[j]);
    }
    double unit = isfinite(most - least) ? 1 : 0.5, span = most * unit - least * unit;
    for (size_t j = 0; j < curve->count; j++)
        share[j] = span > 0 ? (curve->value[j] * unit - least * unit) / span : 0;
}

ud_spread ud_spread_of(const double *values, size_t count)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++) mean += values[i] - values[0];
    mean = values[0] + mean / (double)count;
    for (size_t i = 0; i < count; i++) variance += (values[i] - mean) * (values[i] - mean);
    return (ud_spread){mean, sqrt(variance / (double)count)};
}
