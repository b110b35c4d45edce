#include "period/batch_rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/threads.h"
#include "period/batch_text.h"

/* In the order of `field_names`. */
typedef enum field {
    KEY,
    FILE_NAME,
    METHOD,
    BACKEND,
    PRECISION,
    N_SAMPLES,
    BASELINE,
    N_TRIALS,
    MIN_PERIOD,
    MAX_PERIOD,
    BEST_PERIOD,
    N_PEAKS,
    NOTICES,
    SETTINGS,
    FORMAT,
    /* Of a peak. */
    RANK,
    PERIOD,
    FREQUENCY,
    POWER,
    REFINED_PERIOD,
    PERIOD_ERROR,
    FLAGS,
    ECHO_OF,
    PREFERRED_PERIOD,
    /* Of a transit. */
    REFINED_T0,
    REFINED_DURATION,
    REFINED_DEPTH,
    EXTRA
} field;

static const char *const field_names[EXTRA] = {"key",
                                               "file",
                                               "method",
                                               "backend",
                                               "precision",
                                               "n_samples",
                                               "baseline",
                                               "n_trials",
                                               "min_period",
                                               "max_period",
                                               "best_period",
                                               "n_peaks",
                                               "notices",
                                               "settings",
                                               UD_FORMAT_COLUMN,
                                               "rank",
                                               "period",
                                               "frequency",
                                               "power",
                                               "refined_period",
                                               "period_error",
                                               "flags",
                                               "echo_of",
                                               "preferred_period",
                                               "refined_t0",
                                               "refined_duration",
                                               "refined_depth"};

struct ud_batch_column {
    char *name, *stem; /* "depth_2" and "depth" */
    field field;
    size_t rank; /* in a wide row */
};

/* A header is written before any method has run, so it has every extra that one may give. */
static const char *const *extras_of(const ud_method *method)
{
    static const char *const gls[] = {"fap", NULL};
    static const char *const bls[] = {"depth", "depth_snr", "duration", "t0", "sde", NULL};
    static const char *const tls[] = {"sr", "depth", "duration", "t0", NULL};
    static const char *const hippke[] = {"t0",   "duration", "depth", "depth_snr",
                                         "chi2", "sr",       NULL};
    static const char *const none[] = {NULL};
    if (method == &ud_gls_method) return gls;
    if (method == &ud_bls_method) return bls;
    if (method == &ud_tls_method) return tls;
    return method == &ud_hippke_method ? hippke : none;
}

undula_status ud_batch_layout_add(ud_batch_layout *layout, const char *name)
{
    UD_TRY(
        ud_grow(&layout->columns, &layout->capacity, layout->count + 1, sizeof *layout->columns));
    size_t length = strlen(name), rank = 0;
    const char *suffix = layout->wide ? strrchr(name, '_') : NULL;
    if (suffix && !suffix[1 + strspn(suffix + 1, "0123456789")])
        rank = strtoul(suffix + 1, NULL, 10);
    ud_batch_column *column = &layout->columns[layout->count++];
    *column =
        (ud_batch_column){ud_copy_string(name, length),
                          ud_copy_string(name, rank ? (size_t)(suffix - name) : length), KEY, rank};
    if (!column->name || !column->stem) return UNDULA_ENOMEM;
    while (column->field < EXTRA && strcmp(column->stem, field_names[column->field]) != 0)
        column->field++;
    return UNDULA_OK;
}

/* What is being added to a layout that had `older` columns. */
typedef struct addition {
    ud_batch_layout *layout;
    size_t older, last_found;
    undula_status status;
} addition;

static void require(addition *to, const char *stem, size_t rank)
{
    char name[64];
    if (rank)
        ud_format(name, sizeof name, "%s_%zu", stem, rank);
    else
        ud_format(name, sizeof name, "%s", stem);
    for (size_t i = 0; i < to->older && !to->status; i++) {
        to->last_found = (to->last_found + 1) % to->older; /* most come in the same order */
        if (strcmp(to->layout->columns[to->last_found].name, name) == 0) return;
    }
    if (!to->status) to->status = ud_batch_layout_add(to->layout, name);
}

static void require_fields(addition *to, field first, field last, size_t rank)
{
    for (field each = first; each <= last; each++) require(to, field_names[each], rank);
}

static bool has_extra(const ud_batch_search *searches, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        for (const char *const *extra = extras_of(searches[i].method); *extra; extra++)
            if (strcmp(*extra, name) == 0) return true;
    return false;
}

static void require_peak(addition *to, const ud_batch_searches *searches, size_t rank)
{
    bool has_transits = false;
    require_fields(to, PERIOD, POWER, rank);
    for (size_t i = 0; i < searches->count; i++) {
        has_transits |= searches->list[i].method->finds_transits;
        for (const char *const *extra = extras_of(searches->list[i].method); *extra; extra++)
            if (!has_extra(searches->list, i, *extra)) require(to, *extra, rank);
    }
    require_fields(to, REFINED_PERIOD, has_transits ? REFINED_DEPTH : PREFERRED_PERIOD, rank);
}

undula_status ud_batch_layout_complete(ud_batch_layout *layout, const ud_batch_searches *searches)
{
    addition to = {.layout = layout, .older = layout->count};
    if (layout->wide) {
        size_t n_best = 0;
        for (size_t i = 0; i < searches->count; i++)
            n_best = UD_MAX(n_best, searches->list[i].n_best);
        require_fields(&to, KEY, N_PEAKS, 0);
        for (size_t rank = 1; rank <= n_best; rank++) require_peak(&to, searches, rank);
    } else {
        require_fields(&to, FILE_NAME, METHOD, 0);
        require_fields(&to, RANK, RANK, 0);
        require_peak(&to, searches, 0);
        require_fields(&to, KEY, KEY, 0);
        require_fields(&to, BACKEND, N_PEAKS, 0);
    }
    require_fields(&to, NOTICES, FORMAT, 0);
    return to.status;
}

void ud_batch_layout_free(ud_batch_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        ud_free(layout->columns[i].name);
        ud_free(layout->columns[i].stem);
    }
    ud_free(layout->columns);
    layout->columns = NULL;
    layout->count = layout->capacity = 0;
}

const char *ud_batch_format_name(const ud_batch_layout *layout)
{
    return layout->wide ? "wide-1" : "peaks-1";
}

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

static value curve_value(const ud_batch_layout *layout, const ud_batch_result *result, field which)
{
    const undula_periodogram_info *info = &result->periodogram->info;
    const undula_peak *best = undula_peaks_describe(result->peaks, 0);
    switch (which) {
    case KEY: return (value){TEXT, .text = result->key};
    case FILE_NAME: return (value){PATH, .text = result->file};
    case METHOD: return (value){WORDS, .text = info->method};
    case BACKEND: return (value){WORDS, .text = info->report->backend};
    case PRECISION: return (value){WORDS, .text = info->report->precision};
    case N_SAMPLES: return count_of(info->n_samples);
    case BASELINE: return real_of(info->baseline);
    case N_TRIALS: return count_of(info->count);
    case MIN_PERIOD: return real_of(1 / info->maximum_frequency);
    case MAX_PERIOD: return real_of(1 / info->minimum_frequency);
    case BEST_PERIOD: return real_of(best ? best->period : NAN);
    case N_PEAKS: return count_of(peak_count(result));
    case NOTICES: return (value){TEXT, .text = result->notices};
    case SETTINGS: return (value){TEXT, .text = ud_text_string(&result->search->settings)};
    default: return (value){WORDS, .text = ud_batch_format_name(layout)};
    }
}

static value peak_value(const ud_batch_result *result, field which, const char *name, size_t rank)
{
    const undula_periodogram_info *info = &result->periodogram->info;
    const undula_peak *peak = undula_peaks_describe(result->peaks, rank - 1);
    bool is_of_transit = which >= REFINED_T0 && which <= REFINED_DEPTH;
    if (!peak || (is_of_transit && !result->search->method->finds_transits)) return (value){ABSENT};
    switch (which) {
    case RANK: return count_of(rank);
    case PERIOD: return real_of(peak->period);
    case FREQUENCY: return real_of(peak->frequency);
    case POWER: return real_of(peak->power);
    case REFINED_PERIOD: return real_of(peak->refined_period);
    case PERIOD_ERROR: return real_of(peak->period_error);
    case FLAGS: return (value){WORDS, .text = peak->flags};
    case ECHO_OF: return peak->echo_of ? count_of(peak->echo_of) : (value){ABSENT};
    case PREFERRED_PERIOD: return real_of(peak->preferred_period);
    case REFINED_T0: return real_of(peak->refined_t0);
    case REFINED_DURATION: return real_of(peak->refined_duration);
    case REFINED_DEPTH: return real_of(peak->refined_depth);
    default:
        for (size_t e = 0; e < info->extra_count; e++)
            if (strcmp(info->extra_names[e], name) == 0) return real_of(peak->extras[e]);
        return (value){ABSENT};
    }
}

static value column_value(const ud_batch_layout *layout, const ud_batch_column *column,
                          const ud_batch_result *result, size_t rank)
{
    if (column->field < RANK) return curve_value(layout, result, column->field);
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
            value cell = column->field == N_PEAKS && !layout->wide
                             ? count_of(rows)
                             : column_value(layout, column, result, rank);
            if (column->field == NOTICES && rank > 1) cell.kind = ABSENT;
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
    field last = result->search->method->finds_transits ? REFINED_DEPTH : PREFERRED_PERIOD;
    ud_batch_put(out, ", \"peaks\": [");
    const undula_peak *peak;
    for (size_t rank = 1; (peak = undula_peaks_describe(result->peaks, rank - 1)); rank++) {
        ud_batch_put(out, rank > 1 ? ", {" : "{");
        for (field each = RANK; each <= last; each++)
            put_member(out, each == RANK, field_names[each], peak_value(result, each, "", rank));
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
    for (field each = KEY; !layout->wide && each <= FORMAT; each++)
        put_member(out, each == KEY, field_names[each], curve_value(layout, result, each));
    if (!layout->wide) put_peaks(out, result);
    if (layout->raw_points) put_spectrum(out, result->periodogram, layout->raw_points);
}
