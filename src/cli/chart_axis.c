#include "cli/chart_axis.h"

#include <float.h>
#include <math.h>

enum { FEWEST_GAPS = 3, MOST_GAPS = 6 };

cli_axis cli_axis_around(const char *title, double low, double high)
{
    if (!isfinite(low) || !isfinite(high)) low = high = 0;
    double size = fmax(fabs(low), fabs(high)), margin = 0.05 * high - 0.05 * low;
    if (margin <= 1e-13 * size) margin = size > 0 ? 0.05 * size : 1;
    return (cli_axis){title, fmax(low - margin, -DBL_MAX), fmin(high + margin, DBL_MAX), false};
}

double cli_axis_share(const cli_axis *axis, double value)
{
    if (axis->logarithmic)
        return (log(value) - log(axis->start)) / (log(axis->end) - log(axis->start));
    return (value / 2 - axis->start / 2) / (axis->end / 2 - axis->start / 2);
}

static cli_tick tick_at(double value, int digits)
{
    cli_tick tick = {.value = value};
    ud_format(tick.label.text, sizeof tick.label.text, "%.*g", digits, value + 0.0);
    return tick;
}

/* At multiples of 1, 2 or 5 times a power of ten. */
static size_t even_ticks(double low, double high, int gaps, cli_tick *ticks)
{
    double least_step = high / gaps - low / gaps;
    double decade = pow(10, floor(log10(least_step))), ratio = least_step / decade;
    double step = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    if (!(step > 0)) return 0;
    int digits = (int)fmin(fmax(log10(fmax(fabs(low), fabs(high)) / decade) + 2, 8), 15);
    double first = ceil(low / step);
    size_t count = 0;
    for (; count < CLI_MOST_TICKS && (first + (double)count) * step <= high; count++)
        ticks[count] = tick_at((first + (double)count) * step, digits);
    return count;
}

static size_t decade_ticks(double low, double high, cli_tick *ticks)
{
    static const double multiples[] = {1, 2, 5, 3, 7}; /* the more of them, the shorter the axis */
    int first = (int)floor(log10(low)), last = (int)floor(log10(high));
    int stride = (last - first) / 8 + 1;
    size_t count = 0, per_decade = high / low < 20 ? UD_COUNT(multiples) : high / low < 1e3 ? 3 : 1;
    for (int power = first; power <= last; power += stride) {
        for (size_t i = 0; i < per_decade; i++) {
            double value = multiples[i] * pow(10, power);
            if (value >= low && value <= high && count < CLI_MOST_TICKS)
                ticks[count++] = tick_at(value, 6);
        }
    }
    return count;
}

size_t cli_axis_ticks(const cli_axis *axis, int room, cli_tick ticks[CLI_MOST_TICKS])
{
    int gaps = UD_MIN(UD_MAX(room, FEWEST_GAPS), MOST_GAPS);
    double low = fmin(axis->start, axis->end), high = fmax(axis->start, axis->end);
    return axis->logarithmic && high > 5 * low ? decade_ticks(low, high, ticks)
                                               : even_ticks(low, high, gaps, ticks);
}
