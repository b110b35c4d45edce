#include "cli/period_plot.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/chart.h"
#include "period/order.h"

#define TRIALS_AT_ONCE 1024
#define SURE_ERRORS 10 /* times the median */

static cli_axis axis_of(const char *title, const double *values, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        low = UD_MIN(low, values[i]);
        high = UD_MAX(high, values[i]);
    }
    return cli_axis_around(title, low, high);
}

static undula_status period_axis(const undula_periodogram *periodogram, cli_axis *axis)
{
    const undula_periodogram_info *info = undula_periodogram_describe(periodogram);
    double shortest = 1 / info->maximum_frequency, longest = INFINITY;
    for (size_t trial = 0; trial < info->count && isinf(longest); trial++)
        UD_TRY(undula_periodogram_column(periodogram, "period", trial, 1, &longest));
    *axis = cli_axis_around("period (d)", shortest, longest);
    if (longest > 3 * shortest) *axis = (cli_axis){axis->title, shortest, longest, true};
    return UNDULA_OK;
}

static undula_status draw_spectrum(const cli_figure *figure, size_t row,
                                   const undula_periodogram *periodogram, const undula_peak *best)
{
    const undula_periodogram_info *info = undula_periodogram_describe(periodogram);
    cli_axis x;
    UD_TRY(period_axis(periodogram, &x));
    char title[64];
    ud_format(title, sizeof title, "%s (%s is better)", info->method,
              strcmp(info->objective_sense, "min") == 0 ? "lower" : "higher");
    cli_panel panel = cli_panel_begin(figure, row, 0, title, x,
                                      axis_of(info->statistic, info->power, info->count));
    if (best) cli_panel_mark(&panel, best->period);
    cli_line line = {.panel = &panel};
    for (size_t first = 0; first < info->count; first += TRIALS_AT_ONCE) {
        double periods[TRIALS_AT_ONCE];
        size_t count = UD_MIN(TRIALS_AT_ONCE, info->count - first);
        UD_TRY(undula_periodogram_column(periodogram, "period", first, count, periods));
        for (size_t i = 0; i < count; i++) cli_line_add(&line, periods[i], info->power[first + i]);
    }
    cli_line_end(&line);
    cli_panel_end(&panel);
    return UNDULA_OK;
}

typedef struct fold {
    double period, epoch;
    double first_phase; /* a transit stands in the middle */
} fold;

static fold fold_at(const undula_periodogram_info *info, const undula_peak *peak)
{
    const undula_light_curve_info *curve = undula_light_curve_describe(info->curve);
    bool is_refined = isfinite(peak->refined_period);
    double period = is_refined ? peak->refined_period : peak->period, transit = peak->refined_t0;
    for (size_t e = 0; !is_refined && e < info->extra_count; e++)
        if (strcmp(info->extra_names[e], "t0") == 0) transit = peak->extras[e];
    if (isfinite(transit)) return (fold){period, transit, -0.5};
    double first_time = INFINITY;
    for (size_t j = 0; j < curve->count; j++) first_time = UD_MIN(first_time, curve->time[j]);
    return (fold){period, first_time, 0};
}

static void draw_band(cli_panel *panel, const undula_light_curve_info *curve, size_t band, fold at)
{
    cli_dots dots = {.panel = panel, .colour = band};
    for (size_t j = 0; j < curve->count; j++) {
        if (curve->band && curve->band[j] != band) continue;
        double cycles = (curve->time[j] - at.epoch) / at.period;
        cli_dots_add(&dots, cycles - floor(cycles - at.first_phase), curve->value[j]);
    }
    cli_dots_end(&dots);
    if (curve->band) cli_panel_legend(panel, band, curve->band_names[band]);
}

typedef struct limits {
    double low, high;
} limits;

static limits limits_of_surer(const undula_light_curve_info *curve, double largest_error)
{
    limits found = {INFINITY, -INFINITY};
    for (size_t j = 0; j < curve->count; j++)
        if (curve->error[j] <= largest_error)
            found =
                (limits){UD_MIN(found.low, curve->value[j]), UD_MAX(found.high, curve->value[j])};
    return found;
}

/* Lets no point stretch the axis whose error is more than the range of the surer points. */
static undula_status value_axis(const undula_light_curve_info *curve, cli_axis *axis,
                                size_t *outside)
{
    *axis = axis_of(curve->domain, curve->value, curve->count);
    *outside = 0;
    if (!curve->error) return UNDULA_OK;
    double *errors = ud_alloc(curve->count, sizeof *errors);
    if (!errors) return UNDULA_ENOMEM;
    memcpy(errors, curve->error, curve->count * sizeof *errors);
    double sure = SURE_ERRORS * ud_median(errors, curve->count);
    ud_free(errors);
    limits framed = limits_of_surer(curve, sure);
    framed = limits_of_surer(curve, UD_MAX(sure, framed.high - framed.low));
    if (framed.low < framed.high) *axis = cli_axis_around(curve->domain, framed.low, framed.high);
    for (size_t j = 0; j < curve->count; j++)
        *outside += curve->value[j] < axis->start || curve->value[j] > axis->end;
    return UNDULA_OK;
}

static undula_status draw_fold(const cli_figure *figure, size_t row,
                               const undula_periodogram_info *info, const undula_peak *best)
{
    const undula_light_curve_info *curve = undula_light_curve_describe(info->curve);
    cli_axis y;
    size_t outside;
    UD_TRY(value_axis(curve, &y, &outside));
    char y_title[96];
    ud_format(y_title, sizeof y_title, "%s (%zu uncertain point(s) lie outside)", y.title, outside);
    if (outside) y.title = y_title;
    if (strcmp(curve->domain, "magnitude") == 0) y = (cli_axis){y.title, y.end, y.start, false};
    fold at = best ? fold_at(info, best) : (fold){0};
    char title[128] = "no peak to fold at";
    if (best)
        ud_format(title, sizeof title, "folded at %.9g d, with phase 0 at %.12g", at.period,
                  at.epoch);
    cli_axis x = {"phase", at.first_phase, at.first_phase + 1, false};
    cli_panel panel = cli_panel_begin(figure, row, 1, title, x, y);
    for (size_t band = 0; best && band < UD_MAX(curve->band_count, 1); band++)
        draw_band(&panel, curve, band, at);
    cli_panel_end(&panel);
    return UNDULA_OK;
}

undula_status cli_period_plot(FILE *stream, const char *title,
                              const undula_periodogram *const *periodograms,
                              const undula_peaks *const *peaks, size_t count)
{
    const cli_figure figure = {.stream = stream, .kind = CLI_CURVES};
    cli_figure_begin(&figure, title, count, 2);
    for (size_t row = 0; row < count; row++) {
        const undula_peak *best = undula_peaks_describe(peaks[row], 0);
        UD_TRY(draw_spectrum(&figure, row, periodograms[row], best));
        UD_TRY(draw_fold(&figure, row, undula_periodogram_describe(periodograms[row]), best));
    }
    cli_figure_end(&figure);
    return UNDULA_OK;
}
