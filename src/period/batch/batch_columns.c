#include "period/batch/batch_columns.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const char *const ud_field_names[UD_FIELD_EXTRA] = {
    [UD_FIELD_KEY] = "key",
    [UD_FIELD_FILE] = "file",
    [UD_FIELD_METHOD] = "method",
    [UD_FIELD_BACKEND] = "backend",
    [UD_FIELD_PRECISION] = "precision",
    [UD_FIELD_N_SAMPLES] = "n_samples",
    [UD_FIELD_BASELINE] = "baseline",
    [UD_FIELD_N_TRIALS] = "n_trials",
    [UD_FIELD_MIN_PERIOD] = "min_period",
    [UD_FIELD_MAX_PERIOD] = "max_period",
    [UD_FIELD_BEST_PERIOD] = "best_period",
    [UD_FIELD_N_PEAKS] = "n_peaks",
    [UD_FIELD_NOTICES] = "notices",
    [UD_FIELD_SETTINGS] = "settings",
    [UD_FIELD_CHECKSUM] = "checksum",
    [UD_FIELD_FORMAT] = UD_FORMAT_COLUMN,
    [UD_FIELD_RANK] = "rank",
    [UD_FIELD_PERIOD] = "period",
    [UD_FIELD_FREQUENCY] = "frequency",
    [UD_FIELD_POWER] = "power",
    [UD_FIELD_REFINED_PERIOD] = "refined_period",
    [UD_FIELD_PERIOD_ERROR] = "period_error",
    [UD_FIELD_FLAGS] = "flags",
    [UD_FIELD_ECHO_OF] = "echo_of",
    [UD_FIELD_PREFERRED_PERIOD] = "preferred_period",
    [UD_FIELD_REFINED_T0] = "refined_t0",
    [UD_FIELD_REFINED_DURATION] = "refined_duration",
    [UD_FIELD_REFINED_DEPTH] = "refined_depth",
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
    *column = (ud_batch_column){ud_copy_string(name, length),
                                ud_copy_string(name, rank ? (size_t)(suffix - name) : length),
                                UD_FIELD_KEY, rank};
    if (!column->name || !column->stem) return UNDULA_ENOMEM;
    while (column->field < UD_FIELD_EXTRA &&
           strcmp(column->stem, ud_field_names[column->field]) != 0)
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

static void require_fields(addition *to, ud_field first, ud_field last, size_t rank)
{
    for (ud_field each = first; each <= last; each++) require(to, ud_field_names[each], rank);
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
    require_fields(to, UD_FIELD_PERIOD, UD_FIELD_POWER, rank);
    for (size_t i = 0; i < searches->count; i++) {
        has_transits |= searches->list[i].method->finds_transits;
        for (const char *const *extra = extras_of(searches->list[i].method); *extra; extra++)
            if (!has_extra(searches->list, i, *extra)) require(to, *extra, rank);
    }
    require_fields(to, UD_FIELD_REFINED_PERIOD,
                   has_transits ? UD_FIELD_REFINED_DEPTH : UD_FIELD_PREFERRED_PERIOD, rank);
}

undula_status ud_batch_layout_complete(ud_batch_layout *layout, const ud_batch_searches *searches)
{
    addition to = {.layout = layout, .older = layout->count};
    if (layout->wide) {
        size_t n_best = 0;
        for (size_t i = 0; i < searches->count; i++)
            n_best = UD_MAX(n_best, searches->list[i].n_best);
        require_fields(&to, UD_FIELD_KEY, UD_FIELD_N_PEAKS, 0);
        for (size_t rank = 1; rank <= n_best; rank++) require_peak(&to, searches, rank);
    } else {
        require_fields(&to, UD_FIELD_FILE, UD_FIELD_METHOD, 0);
        require_fields(&to, UD_FIELD_RANK, UD_FIELD_RANK, 0);
        require_peak(&to, searches, 0);
        require_fields(&to, UD_FIELD_KEY, UD_FIELD_KEY, 0);
        require_fields(&to, UD_FIELD_BACKEND, UD_FIELD_N_PEAKS, 0);
    }
    require_fields(&to, UD_FIELD_NOTICES, UD_FIELD_FORMAT, 0);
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
