#include "period/batch/batch_rows.h"

#include <math.h>

#include "base/threads.h"
#include "period/batch/batch_text.h"

/* ---- Values ---- */

typedef struct value {
    enum { ABSENT, COUNT, REAL, WORDS, TEXT, PATH } kind; /* WORDS are ours, and need no quoting */
    size_t count;
    double real;
    const char *text;
} value;

static value count_of(size_t count)
{
    return (value){COUNT, .count = count};
}

static value real_of(double real)
{
    return (value){REAL, .real = real};
}

static size_t peak_count(const ud_batch_result *result)
{
    size_t count = 0;
    while (undula_peaks_describe(result->peaks, count)) count++;
    return count;
}

static value curve_value(const ud_batch_layout *layout, const ud_batch_result *result,
                         ud_field which)
{
    const undula_periodogram_info *info = &result->periodogram->info;
    const undula_peak *best = undula_peaks_describe(result->peaks, 0);
    switch (which) {
    case UD_FIELD_KEY: return (value){TEXT, .text = result->key};
    case UD_FIELD_FILE: return (value){PATH, .text = result->file};
    case UD_FIELD_METHOD: return (value){WORDS, .text = info->method};
    case UD_FIELD_BACKEND: return (value){WORDS, .text = info->report->backend};
    case UD_FIELD_PRECISION: return (value){WORDS, .text = info->report->precision};
    case UD_FIELD_N_SAMPLES: return count_of(info->n_samples);
    case UD_FIELD_BASELINE: return real_of(info->baseline);
    case UD_FIELD_N_TRIALS: return count_of(info->count);
    case UD_FIELD_MIN_PERIOD: return real_of(1 / info->maximum_frequency);
    case UD_FIELD_MAX_PERIOD: return real_of(1 / info->minimum_frequency);
    case UD_FIELD_BEST_PERIOD: return real_of(best ? best->period : NAN);
    case UD_FIELD_N_PEAKS: return count_of(peak_count(result));
    case UD_FIELD_NOTICES: return (value){TEXT, .text = result->notices};
    case UD_FIELD_SETTINGS: return (value){TEXT, .text = ud_text_string(&result->search->settings)};
    case UD_FIELD_CHECKSUM: return count_of(result->checksum);
    default: return (value){WORDS, .text = ud_batch_format_name(layout)};
    }
}

static value peak_value(const ud_batch_result *result, ud_field which, const char *name,
                        size_t rank)
{
    const undula_periodogram_info *info = &result->periodogram->info;
    const undula_peak *peak = undula_peaks_describe(result->peaks, rank - 1);
    bool is_of_transit = which >= UD_FIELD_REFINED_T0 && which <= UD_FIELD_REFINED_DEPTH;
    if (!peak || (is_of_transit && !result->search->method->finds_transits))
        return (value){.kind = ABSENT};
    switch (which) {
    case UD_FIELD_RANK: return count_of(rank);
    case UD_FIELD_PERIOD: return real_of(peak->period);
    case UD_FIELD_FREQUENCY: return real_of(peak->frequency);
    case UD_FIELD_POWER: return real_of(peak->power);
    case UD_FIELD_REFINED_PERIOD: return real_of(peak->refined_period);
    case UD_FIELD_PERIOD_ERROR: return real_of(peak->period_error);
    case UD_FIELD_FLAGS: return (value){WORDS, .text = peak->flags};
    case UD_FIELD_ECHO_OF: return peak->echo_of ? count_of(peak->echo_of) : (value){.kind = ABSENT};
    case UD_FIELD_PREFERRED_PERIOD: return real_of(peak->preferred_period);
    case UD_FIELD_REFINED_T0: return real_of(peak->refined_t0);
    case UD_FIELD_REFINED_DURATION: return real_of(peak->refined_duration);
    case UD_FIELD_REFINED_DEPTH: return real_of(peak->refined_depth);
    default:
        for (size_t e = 0; e < info->extra_count; e++)
            if (strcmp(info->extra_names[e], name) == 0) return real_of(peak->extras[e]);
        return (value){.kind = ABSENT};
    }
}

static value column_value(const ud_batch_layout *layout, const ud_batch_column *column,
                          const ud_batch_result *result, size_t rank)
{
    if (column->field < UD_FIELD_RANK) return curve_value(layout, result, column->field);
    return peak_value(result, column->field, column->stem, layout->wide ? column->rank : rank);
}

/* ---- CSV ---- */

void ud_batch_put_header(ud_text *out, const ud_batch_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        const char *name = layout->columns[i].name;
        if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
            ud_batch_put_cell(out, name, false);
        else
            ud_batch_put(out, name);
        ud_batch_put(out, i + 1 < layout->count ? "," : "\n");
    }
}

void ud_batch_put_rows(ud_text *out, const ud_batch_layout *layout, const ud_batch_result *result)
{
    size_t rows = layout->wide ? 1 : peak_count(result);
    for (size_t rank = 1; rank <= UD_MAX(rows, 1); rank++) {
        for (size_t i = 0; i < layout->count; i++) {
            const ud_batch_column *column = &layout->columns[i];
            value cell = column->field == UD_FIELD_N_PEAKS && !layout->wide
                             ? count_of(rows)
                             : column_value(layout, column, result, rank);
            if (column->field == UD_FIELD_NOTICES && rank > 1) cell.kind = ABSENT;
            if (cell.kind == COUNT) ud_batch_put_count(out, cell.count);
            if (cell.kind == REAL) ud_batch_put_real(out, cell.real);
            if (cell.kind == WORDS) ud_batch_put(out, cell.text);
            if (cell.kind >= TEXT && *cell.text)
                ud_batch_put_cell(out, cell.text, cell.kind == PATH);
            ud_text_append(out, i + 1 < layout->count ? "," : "\n", 1);
        }
    }
}

/* ---- JSON ---- */

static void put_json_value(ud_text *out, value given)
{
    if (given.kind == COUNT)
        ud_batch_put_count(out, given.count);
    else if (given.kind == REAL && isfinite(given.real))
        ud_batch_put_real(out, given.real);
    else if (given.kind >= WORDS)
        ud_batch_put_json(out, given.text);
    else
        ud_batch_put(out, "null");
}

static void put_member(ud_text *out, bool is_first, const char *name, value given)
{
    ud_batch_put(out, is_first ? "\"" : ", \"");
    ud_batch_put(out, name);
    ud_batch_put(out, "\": ");
    put_json_value(out, given);
}

static void put_peaks(ud_text *out, const ud_batch_result *result)
{
    const undula_periodogram_info *info = &result->periodogram->info;
    ud_field last =
        result->search->method->finds_transits ? UD_FIELD_REFINED_DEPTH : UD_FIELD_PREFERRED_PERIOD;
    ud_batch_put(out, ", \"peaks\": [");
    const undula_peak *peak;
    for (size_t rank = 1; (peak = undula_peaks_describe(result->peaks, rank - 1)); rank++) {
        ud_batch_put(out, rank > 1 ? ", {" : "{");
        for (ud_field each = UD_FIELD_RANK; each <= last; each++)
            put_member(out, each == UD_FIELD_RANK, ud_field_names[each],
                       peak_value(result, each, "", rank));
        for (size_t e = 0; e < info->extra_count; e++)
            put_member(out, false, info->extra_names[e], real_of(peak->extras[e]));
        ud_batch_put(out, "}");
    }
    ud_batch_put(out, "]");
}

static size_t best_in_block(const undula_periodogram *periodogram, size_t block, size_t blocks)
{
    const double *power = periodogram->power,
                 sign = periodogram->method->smaller_is_better ? -1 : 1;
    size_t best = ud_share_begin(periodogram->grid.count, block, blocks);
    size_t end = ud_share_begin(periodogram->grid.count, block + 1, blocks);
    for (size_t trial = best + 1; trial < end; trial++)
        if (sign * power[trial] > sign * power[best] || isnan(power[best])) best = trial;
    return best;
}

static void put_spectrum(ud_text *out, const undula_periodogram *periodogram, size_t most)
{
    size_t blocks = UD_MIN(periodogram->grid.count, most);
    for (int is_power = 0; is_power < 2; is_power++) {
        ud_batch_put(out, is_power ? ", \"pgram_power\": [" : ", \"pgram_frequency\": [");
        for (size_t block = 0; block < blocks; block++) {
            size_t trial = best_in_block(periodogram, block, blocks);
            put_json_value(out, real_of(is_power ? periodogram->power[trial]
                                                 : ud_grid_frequency(&periodogram->grid, trial)));
            ud_batch_put(out, block + 1 < blocks ? ", " : "]");
        }
    }
}

void ud_batch_put_members(ud_text *out, const ud_batch_layout *layout,
                          const ud_batch_result *result)
{
    for (size_t i = 0; layout->wide && i < layout->count; i++) {
        const ud_batch_column *column = &layout->columns[i];
        put_member(out, i == 0, column->name, column_value(layout, column, result, 0));
    }
    for (ud_field each = UD_FIELD_KEY; !layout->wide && each <= UD_FIELD_FORMAT; each++)
        put_member(out, each == UD_FIELD_KEY, ud_field_names[each],
                   curve_value(layout, result, each));
    if (!layout->wide) put_peaks(out, result);
    if (layout->raw_points) put_spectrum(out, result->periodogram, layout->raw_points);
}
