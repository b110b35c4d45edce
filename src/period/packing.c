#include "period/packing.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/curve/curve_copy.h"
#include "period/search.h"

/* A periodogram holds a curve, so a change to the curve's layout raises both. */
enum { CURVE_VERSION = 1, PERIODOGRAM_VERSION = 1 };

/* Allocates what it is to read. */
static double *pass_array(ud_parcel *parcel, const double *values, size_t count)
{
    double *own = (double *)values;
    if (parcel->reads) own = ud_alloc(count + 1, sizeof *own);
    if (ud_parcel_note(parcel, own || !count ? UNDULA_OK : UNDULA_ENOMEM))
        ud_parcel_reals(parcel, own, count);
    return own;
}

/* ---- Curves ---- */

void ud_curve_write(ud_parcel *parcel, const undula_light_curve *curve)
{
    const undula_light_curve_info *info = &curve->info;
    ud_parcel_text(parcel, curve->source.text);
    ud_parcel_text(parcel, curve->origin.text);
    ud_parcel_flag(parcel, strcmp(info->domain, "flux") == 0);
    ud_parcel_flag(parcel, curve->domain_is_assumed);
    ud_parcel_flag(parcel, info->error);
    ud_parcel_number(parcel, info->count);
    pass_array(parcel, info->time, info->count);
    pass_array(parcel, info->value, info->count);
    if (info->error) pass_array(parcel, info->error, info->count);
    ud_parcel_number(parcel, info->band_count);
    for (size_t k = 0; k < info->band_count; k++) ud_parcel_text(parcel, info->band_names[k]);
    for (size_t j = 0; info->band_count && j < info->count; j++)
        ud_parcel_number(parcel, info->band[j]);
}

static undula_status read_bands(ud_parcel *parcel, undula_light_curve *curve)
{
    const size_t count = ud_parcel_below(parcel, 0, UD_MOST_BANDS + 1);
    if (!count) return UNDULA_OK;
    const char *names[UD_MOST_BANDS];
    for (size_t k = 0; k < count; k++) names[k] = ud_parcel_text(parcel, NULL);
    uint32_t *band = ud_alloc(curve->info.count + 1, sizeof *band);
    curve->info.band = band;
    if (!band) return UNDULA_ENOMEM;
    bool has_points[UD_MOST_BANDS] = {0};
    for (size_t j = 0; j < curve->info.count; j++) {
        band[j] = (uint32_t)ud_parcel_below(parcel, 0, count);
        has_points[band[j]] = true;
    }
    for (size_t k = 0; k < count; k++) ud_parcel_require(parcel, has_points[k]);
    return ud_curve_name_bands(curve, names, count);
}

static undula_status read_curve(ud_parcel *parcel, undula_light_curve *curve)
{
    undula_light_curve_info *info = &curve->info;
    ud_format(curve->source.text, sizeof curve->source.text, "%s", ud_parcel_text(parcel, NULL));
    ud_format(curve->origin.text, sizeof curve->origin.text, "%s", ud_parcel_text(parcel, NULL));
    info->domain = ud_parcel_flag(parcel, false) ? "flux" : "magnitude";
    curve->domain_is_assumed = ud_parcel_flag(parcel, false);
    const size_t columns = ud_parcel_flag(parcel, false) ? 3 : 2;
    info->count = ud_parcel_count(parcel, 0, columns * sizeof(double));
    info->time = pass_array(parcel, NULL, columns * info->count);
    if (!info->time) return UNDULA_ENOMEM;
    info->value = info->time + info->count;
    info->error = columns == 3 ? info->value + info->count : NULL;
    for (size_t j = 0; j < columns * info->count; j++)
        ud_parcel_require(parcel,
                          isfinite(info->time[j]) && (j < 2 * info->count || info->time[j] > 0));
    return read_bands(parcel, curve);
}

undula_light_curve *ud_curve_read_back(ud_parcel *parcel)
{
    undula_light_curve *curve = ud_alloc_zeroed(1, sizeof *curve);
    ud_parcel_note(parcel, curve ? read_curve(parcel, curve) : UNDULA_ENOMEM);
    ud_parcel_note(parcel, ud_curve_deliver(curve, parcel->status, &curve));
    return curve;
}

undula_status ud_curve_pack(const undula_light_curve *curve, char **bytes, size_t *length)
{
    ud_parcel parcel = ud_parcel_start("light curve", CURVE_VERSION);
    ud_curve_write(&parcel, curve);
    return ud_parcel_seal(&parcel, bytes, length);
}

undula_status ud_curve_unpack(const char *bytes, size_t length, undula_light_curve **out)
{
    ud_parcel parcel = ud_parcel_open("light curve", CURVE_VERSION, bytes, length);
    undula_light_curve *curve = ud_curve_read_back(&parcel);
    if (ud_parcel_close(&parcel)) undula_light_curve_destroy(curve);
    *out = parcel.status ? NULL : curve;
    return parcel.status;
}

/* ---- Periodograms ---- */

/* A method's own state may differ in the next release, so its extras are stored as columns. */

static void pass_grid(ud_parcel *parcel, ud_grid *grid)
{
    grid->count = ud_parcel_count(parcel, grid->count, sizeof(double));
    grid->is_even = ud_parcel_flag(parcel, grid->is_even);
    grid->first = ud_parcel_real(parcel, grid->first);
    grid->step = ud_parcel_real(parcel, grid->step);
    if (!ud_parcel_flag(parcel, grid->listed)) return;
    grid->lists_periods = ud_parcel_flag(parcel, grid->lists_periods);
    grid->listed = pass_array(parcel, grid->listed, grid->count);
}

undula_status ud_periodogram_pack(const undula_periodogram *result, char **bytes, size_t *length)
{
    const undula_periodogram_info *info = &result->info;
    ud_parcel parcel = ud_parcel_start("periodogram", PERIODOGRAM_VERSION);
    ud_parcel_text(&parcel, result->method->name);
    ud_parcel_flag(&parcel, result->method == &ud_hippke_method);
    ud_parcel_flag(&parcel, result->is_flat);
    ud_curve_write(&parcel, result->curve);
    ud_grid grid = result->grid;
    pass_grid(&parcel, &grid);
    pass_array(&parcel, result->power, grid.count);
    ud_parcel_number(&parcel, info->bootstrap_count);
    ud_parcel_number(&parcel, info->extra_count);
    pass_array(&parcel, info->bootstrap_maxima, info->bootstrap_count);
    for (size_t extra = 0; extra < info->extra_count; extra++) {
        ud_parcel_text(&parcel, info->extra_names[extra]);
        for (size_t trial = 0; trial < grid.count; trial++)
            ud_parcel_real(&parcel, ud_periodogram_extra(result, extra, trial));
    }
    return ud_parcel_seal(&parcel, bytes, length);
}

static undula_status read_method(ud_parcel *parcel, const ud_method **out)
{
    const char *name = ud_parcel_text(parcel, NULL);
    const bool is_hippke = ud_parcel_flag(parcel, false);
    UD_TRY(parcel->status);
    undula_options *defaults;
    UD_TRY(undula_period_options_create(&defaults));
    const undula_status status = ud_method_find(defaults, name, out);
    undula_options_destroy(defaults);
    if (is_hippke) *out = &ud_hippke_method;
    return status;
}

/* One allocation holds the maxima, the columns, the names and their letters. */
static undula_status read_extras(ud_parcel *parcel, undula_periodogram *result)
{
    enum { NAME_BYTES = 64 };
    undula_periodogram_info *info = &result->info;
    const size_t trials = result->grid.count;
    const size_t maxima = ud_parcel_count(parcel, 0, sizeof(double));
    const size_t extras = ud_parcel_count(parcel, 0, trials * sizeof(double));
    const size_t reals = maxima + extras * trials;
    double *values = result->state =
        ud_alloc((reals + 1) * sizeof(double) + extras * (sizeof(char *) + NAME_BYTES), 1);
    if (!values) return UNDULA_ENOMEM;
    const char **names = (const char **)(values + reals);
    char *letters = (char *)(names + extras);
    ud_parcel_reals(parcel, values, maxima);
    for (size_t extra = 0; extra < extras; extra++, letters += NAME_BYTES) {
        ud_format(letters, NAME_BYTES, "%s", ud_parcel_text(parcel, NULL));
        names[extra] = letters;
        ud_parcel_reals(parcel, values + maxima + extra * trials, trials);
    }
    result->stored_extras = values + maxima;
    info->bootstrap_count = maxima;
    info->bootstrap_maxima = maxima ? values : NULL;
    info->extra_count = extras;
    info->extra_names = names;
    return UNDULA_OK;
}

static undula_status read_periodogram(ud_parcel *parcel, undula_periodogram *result)
{
    UD_TRY(read_method(parcel, &result->method));
    const bool is_flat = ud_parcel_flag(parcel, false);
    result->curve = ud_curve_read_back(parcel);
    pass_grid(parcel, &result->grid);
    result->info.power = result->power = pass_array(parcel, NULL, result->grid.count);
    if (!ud_parcel_require(parcel, result->grid.count)) return parcel->status;
    ud_search_describe(result);
    result->is_flat = is_flat;
    return read_extras(parcel, result);
}

undula_status ud_periodogram_unpack(const char *bytes, size_t length, undula_periodogram **out)
{
    ud_parcel parcel = ud_parcel_open("periodogram", PERIODOGRAM_VERSION, bytes, length);
    undula_periodogram *result = ud_alloc_zeroed(1, sizeof *result);
    ud_parcel_note(&parcel, result ? read_periodogram(&parcel, result) : UNDULA_ENOMEM);
    if (ud_parcel_close(&parcel)) undula_periodogram_destroy(result);
    *out = parcel.status ? NULL : result;
    return parcel.status;
}
