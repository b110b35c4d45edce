#include "cli/period_print.h"

#include <math.h>

#include "period/batch/batch_text.h"

/* On one line, whatever it holds. */
static void put_name(ud_text *out, const char *name)
{
    for (; *name; name++) ud_text_append(out, (unsigned char)*name < ' ' ? "?" : name, 1);
}

bool cli_period_chose_shortest(const undula_options *options)
{
    static const char *const names[] = {"min_period", "maximum_frequency", "nyquist_factor",
                                        "frequency", "period"};
    for (size_t i = 0; i < UD_COUNT(names); i++)
        if (ud_options_given(options, names[i])) return true;
    return false;
}

/* To the second digit of its error. */
static void put_refined(ud_text *out, const undula_peak *peak)
{
    double error = peak->period_error;
    if (!(error > 0 && isfinite(error))) {
        ud_text_add(out, "%.9g d", peak->refined_period);
        return;
    }
    int decimals = (int)fmin(fmax(1 - floor(log10(error)), 0), 15);
    ud_text_add(out, "%.*f +/- %.*f d", decimals, peak->refined_period, decimals, error);
}

static void put_preferred(ud_text *out, const undula_peak *peak)
{
    if (!isnan(peak->preferred_period) && peak->preferred_period != peak->refined_period)
        ud_text_add(out, "; more likely: %.9g d", peak->preferred_period);
}

static void put_best(ud_text *out, const undula_peak *peak)
{
    ud_text_add(out, "best period: %.9g d", peak->period);
    if (!isnan(peak->refined_period)) {
        ud_batch_put(out, "; refined: ");
        put_refined(out, peak);
    }
    put_preferred(out, peak);
    if (!isnan(peak->refined_t0))
        ud_text_add(out, "\nfitted transit: first at %.5f, lasting %.4g d, %.4g deep",
                    peak->refined_t0, peak->refined_duration, peak->refined_depth);
    ud_batch_put(out, "\n");
}

static void put_cell(ud_text *out, int width, int digits, double value)
{
    if (isnan(value))
        ud_text_add(out, " %*s", width, "-");
    else
        ud_text_add(out, " %*.*g", width, digits, value);
}

static bool is_epoch(const char *extra)
{
    return strcmp(extra, "t0") == 0;
}

static void put_peaks(ud_text *out, const undula_periodogram_info *info, const undula_peaks *peaks)
{
    ud_text_add(out, "%4s %12s %12s %10s", "rank", "period/d", "cycles/d", "power");
    for (size_t e = 0; e < info->extra_count; e++)
        ud_text_add(out, " %*s", is_epoch(info->extra_names[e]) ? 13 : 9, info->extra_names[e]);
    ud_text_add(out, " %13s %8s  flags\n", "refined/d", "error/d");
    const undula_peak *peak;
    for (size_t i = 0; (peak = undula_peaks_describe(peaks, i)); i++) {
        ud_text_add(out, "%4zu %#12.9g %#12.9g %#10.6g", i + 1, peak->period, peak->frequency,
                    peak->power);
        for (size_t e = 0; e < info->extra_count; e++)
            if (is_epoch(info->extra_names[e]))
                ud_text_add(out, " %13.5f", peak->extras[e]);
            else
                put_cell(out, 9, 3, peak->extras[e]);
        put_cell(out, 13, 10, peak->refined_period);
        put_cell(out, 8, 2, peak->period_error);
        ud_text_add(out, "%s%s", *peak->flags ? "  " : "", peak->flags);
        if (peak->echo_of) ud_text_add(out, " (see rank %zu)", peak->echo_of);
        ud_batch_put(out, "\n");
    }
}

void cli_period_as_table(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                         ud_text *out)
{
    (void)layout;
    const undula_options *options = ((const cli_call *)call)->options;
    const undula_periodogram_info *info = &result->periodogram->info;
    put_name(out, ud_input_name(result->file));
    ud_text_add(out, ": %zu points over %.6g d\n", info->n_samples, info->baseline);
    ud_text_add(out, "%s at %zu periods from %.6g to %.6g d%s\n", info->method, info->count,
                1 / info->maximum_frequency, 1 / info->minimum_frequency,
                cli_period_chose_shortest(options) ? "" : " (--min-period reaches shorter ones)");
    const undula_peak *best = undula_peaks_describe(result->peaks, 0);
    if (!best) {
        ud_batch_put(out, "no peak\n");
        return;
    }
    put_best(out, best);
    put_peaks(out, info, result->peaks);
}

void cli_period_as_line(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                        ud_text *out)
{
    (void)layout;
    const ud_curve_settings *columns =
        ud_options_values(result->search->options, &ud_curve_options);
    const undula_periodogram_info *info = &result->periodogram->info;
    const undula_peak *best = undula_peaks_describe(result->peaks, 0);
    put_name(out, columns->id_column ? result->key : ud_input_name(result->file));
    ud_text_add(out, ": %s ", info->method);
    if (!best)
        ud_batch_put(out, "no peak");
    else if (isnan(best->refined_period))
        ud_text_add(out, "%.9g d", best->period);
    else
        put_refined(out, best);
    if (best) ud_text_add(out, ", power %.4g", best->power);
    if (best && *best->flags) ud_text_add(out, " [%s]", best->flags);
    if (best) put_preferred(out, best);
    ud_text_add(out, " (%zu points, searched %.4g to %.4g d, %s)\n", info->n_samples,
                1 / info->maximum_frequency, 1 / info->minimum_frequency, info->report->backend);
    if (((const cli_call *)call)->explain) ud_batch_put(out, info->report->explanation);
}

void cli_period_as_json(void *call, const ud_batch_layout *layout, const ud_batch_result *result,
                        ud_text *out)
{
    const undula_report *report = result->periodogram->info.report;
    ud_batch_put(out, "{");
    ud_batch_put_members(out, layout, result);
    ud_batch_put(out, ", \"device\": ");
    ud_batch_put_json(out, report->device);
    ud_text_add(out, ", \"threads\": %d, \"seconds\": ", (int)report->threads);
    ud_batch_put_real(out, report->seconds);
    if (((const cli_call *)call)->explain) {
        ud_batch_put(out, ", \"explanation\": ");
        ud_batch_put_json(out, report->explanation);
    }
    ud_batch_put(out, "}\n");
}

undula_status cli_period_write_spectrum(FILE *stream, const undula_periodogram *periodogram)
{
    static const char *const own[] = {"frequency", "period", "power"};
    const undula_periodogram_info *info = &periodogram->info;
    size_t columns = UD_COUNT(own) + info->extra_count;
    ud_text line = {0};
    undula_status status = UNDULA_OK;
    for (size_t row = 0; row <= info->count && !status && !ferror(stream); row++) {
        ud_batch_clear(&line);
        for (size_t c = 0; c < columns && !status; c++) {
            const char *name = c < UD_COUNT(own) ? own[c] : info->extra_names[c - UD_COUNT(own)];
            double value = 0;
            if (row) status = undula_periodogram_column(periodogram, name, row - 1, 1, &value);
            if (row)
                ud_batch_put_real(&line, value);
            else
                ud_batch_put(&line, name);
            ud_batch_put(&line, c + 1 < columns ? "," : "\n");
        }
        if (!status) status = ud_text_status(&line);
        fputs(ud_text_string(&line), stream);
    }
    ud_text_free(&line);
    return status;
}
