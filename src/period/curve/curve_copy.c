#include "period/curve/curve_copy.h"

#include <string.h>

#include "base/memory.h"

undula_light_curve *ud_curve_share(const undula_light_curve *curve)
{
    undula_light_curve *shared = (undula_light_curve *)curve;
    atomic_fetch_add(&shared->other_holders, 1);
    return shared;
}

void undula_light_curve_destroy(undula_light_curve *curve)
{
    if (!curve || atomic_fetch_sub(&curve->other_holders, 1) != 0) return;
    ud_free(curve->info.time);
    ud_free(curve->info.band);
    ud_free(curve->info.band_names);
    ud_free(curve);
}

undula_status ud_curve_deliver(undula_light_curve *curve, undula_status status,
                               undula_light_curve **out)
{
    if (!status) status = ud_curve_measure(curve);
    if (status) undula_light_curve_destroy(curve);
    *out = status ? NULL : curve;
    return status;
}

undula_status ud_curve_name_bands(undula_light_curve *curve, const char *const *names, size_t count)
{
    size_t bytes = count * sizeof(char *) + 1;
    for (size_t k = 0; k < count; k++) bytes += strlen(names[k]) + 1;
    const char **copies = ud_alloc(bytes, 1);
    if (!copies) return UNDULA_ENOMEM;
    char *letters = (char *)(copies + count);
    for (size_t k = 0; k < count; k++) {
        size_t size = strlen(names[k]) + 1;
        copies[k] = memcpy(letters, names[k], size);
        letters += size;
    }
    ud_free(curve->info.band_names);
    curve->info.band_names = copies;
    curve->info.band_count = count;
    return UNDULA_OK;
}

/* A curve like `model`, with no points and room for `room`. */
static undula_status start_like(const undula_light_curve *model, size_t room, bool has_bands,
                                undula_light_curve **out)
{
    undula_light_curve *curve = *out = ud_alloc_zeroed(1, sizeof *curve);
    if (!curve) return UNDULA_ENOMEM;
    curve->source = model->source;
    curve->origin = model->origin;
    curve->domain_is_assumed = model->domain_is_assumed;
    curve->info.domain = model->info.domain;
    double *block = ud_alloc(room + 1, 3 * sizeof *block);
    if (!block) return UNDULA_ENOMEM;
    curve->info.time = block;
    curve->info.value = block + room;
    curve->info.error = model->info.error ? block + 2 * room : NULL;
    if (has_bands) curve->info.band = ud_alloc(room + 1, sizeof *curve->info.band);
    return has_bands && !curve->info.band ? UNDULA_ENOMEM : UNDULA_OK;
}

static void append(undula_light_curve_info *to, const undula_light_curve_info *from, size_t point,
                   uint32_t band)
{
    ((double *)to->time)[to->count] = from->time[point];
    ((double *)to->value)[to->count] = from->value[point];
    if (to->error) ((double *)to->error)[to->count] = from->error[point];
    if (to->band) ((uint32_t *)to->band)[to->count] = band;
    to->count++;
}

/* Names the bands that have points, and numbers them again in the same order. */
static undula_status name_used_bands(undula_light_curve *copy, const undula_light_curve_info *from)
{
    uint32_t *band = (uint32_t *)copy->info.band, count = 0;
    uint32_t *place = ud_alloc_zeroed(from->band_count, sizeof *place);
    const char **names = ud_alloc(from->band_count, sizeof *names);
    undula_status status = place && names ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) {
        for (size_t j = 0; j < copy->info.count; j++) place[band[j]] = 1;
        for (size_t k = 0; k < from->band_count; k++)
            if (place[k]) names[place[k] = count++] = from->band_names[k];
        for (size_t j = 0; j < copy->info.count; j++) band[j] = place[band[j]];
        status = ud_curve_name_bands(copy, names, count);
    }
    ud_free(place);
    ud_free(names);
    return status;
}

undula_status ud_curve_copy(const undula_light_curve *curve, const bool *keep,
                            undula_light_curve **out)
{
    const undula_light_curve_info *from = &curve->info;
    undula_light_curve *copy;
    undula_status status = start_like(curve, from->count, from->band_count != 0, &copy);
    for (size_t j = 0; !status && j < from->count; j++)
        if (!keep || keep[j]) append(&copy->info, from, j, from->band ? from->band[j] : 0);
    if (!status && from->band_count) status = name_used_bands(copy, from);
    return ud_curve_deliver(copy, status, out);
}

undula_status undula_light_curve_band(const undula_light_curve *curve, size_t index,
                                      undula_light_curve **out)
{
    if (out) *out = NULL;
    if (!curve || !out) return ud_fail(UNDULA_EINVAL, "curve and out must not be NULL");
    const undula_light_curve_info *from = &curve->info;
    if (index >= from->band_count)
        return ud_fail(UNDULA_EINVAL, "there is no band %zu, as the curve has %zu", index,
                       from->band_count);
    size_t count = 0;
    for (size_t j = 0; j < from->count; j++) count += from->band[j] == index;
    undula_light_curve *band;
    undula_status status = start_like(curve, count, false, &band);
    for (size_t j = 0; !status && j < from->count; j++)
        if (from->band[j] == index) append(&band->info, from, j, 0);
    return ud_curve_deliver(band, status, out);
}

static undula_status check_band(const char *const *names, const undula_light_curve *const *bands,
                                size_t k)
{
    if (!names[k] || !bands[k]) return ud_fail(UNDULA_EINVAL, "band %zu or its name is NULL", k);
    ud_label name = ud_quoted(names[k]);
    ud_label first = ud_quoted(names[0]);
    const undula_light_curve_info *info = &bands[k]->info, *model = &bands[0]->info;
    if (info->band_count)
        return ud_fail(UNDULA_EINVAL, "band \"%s\" has bands of its own", name.text);
    if (strcmp(info->domain, model->domain) != 0)
        return ud_fail(UNDULA_EINVAL, "band \"%s\" is in %s and band \"%s\" in %s; convert one",
                       first.text, model->domain, name.text, info->domain);
    if (!info->error != !model->error)
        return ud_fail(UNDULA_EINVAL,
                       "only one of bands \"%s\" and \"%s\" has errors; give them for all or none",
                       first.text, name.text);
    for (size_t other = 0; other < k; other++)
        if (strcmp(names[other], names[k]) == 0)
            return ud_fail(UNDULA_EINVAL, "two bands are named \"%s\"", name.text);
    return UNDULA_OK;
}

undula_status undula_light_curve_join(const char *const *names,
                                      const undula_light_curve *const *bands, size_t count,
                                      undula_light_curve **out)
{
    if (out) *out = NULL;
    if (!names || !bands || !out || !count || count > UD_MOST_BANDS)
        return ud_fail(UNDULA_EINVAL, "give 1 to %d bands, with their names", UD_MOST_BANDS);
    size_t points = 0;
    for (size_t k = 0; k < count; k++) {
        UD_TRY(check_band(names, bands, k));
        points += bands[k]->info.count;
    }
    undula_light_curve *curve;
    undula_status status = start_like(bands[0], points, true, &curve);
    if (status) return ud_curve_deliver(curve, status, out);
    curve->source = (ud_label){""};
    curve->origin = (ud_origin){""};
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < bands[k]->info.count; j++)
            append(&curve->info, &bands[k]->info, j, (uint32_t)k);
    const undula_light_curve_info named = {.band_count = count, .band_names = names};
    return ud_curve_deliver(curve, name_used_bands(curve, &named), out);
}

typedef struct band_tally {
    size_t points;
    double time; /* of one of them */
    bool has_baseline;
} band_tally;

static size_t find_long_bands(const ud_job *job, const undula_light_curve *curve, size_t fewest,
                              const char *method, band_tally *tally)
{
    const undula_light_curve_info *info = &curve->info;
    for (size_t j = 0; j < info->count; j++) {
        band_tally *band = &tally[info->band[j]];
        if (!band->points++) band->time = info->time[j];
        band->has_baseline |= band->time != info->time[j];
    }
    size_t kept = 0;
    for (size_t k = 0; k < info->band_count; k++) {
        const char *name = info->band_names[k];
        if (tally[k].points >= fewest && tally[k].has_baseline) {
            kept++;
            continue;
        }
        ud_notice(&job->monitor, "%sleft out band \"%s\": it has %zu point(s)%s, and %s needs %zu",
                  curve->source.text, ud_quoted(name).text, tally[k].points,
                  tally[k].points >= fewest ? " at one time" : "", method, fewest);
        tally[k].points = 0;
    }
    return kept;
}

undula_status ud_curve_keep_long_bands(const ud_job *job, const undula_light_curve *curve,
                                       size_t fewest, const char *method, undula_light_curve **out)
{
    const undula_light_curve_info *info = &curve->info;
    band_tally *tally = ud_alloc_zeroed(info->band_count, sizeof *tally);
    bool *keep = ud_alloc(info->count, sizeof *keep);
    undula_status status = tally && keep ? UNDULA_OK : UNDULA_ENOMEM;
    size_t kept = info->band_count;
    if (!status && fewest) kept = find_long_bands(job, curve, fewest, method, tally);
    if (!status && kept == info->band_count) {
        *out = ud_curve_share(curve);
    } else if (!status && kept) {
        for (size_t j = 0; j < info->count; j++) keep[j] = tally[info->band[j]].points != 0;
        status = ud_curve_copy(curve, keep, out);
    } else if (!status) {
        status = ud_fail_because(UNDULA_EINVAL, "samples",
                                 "%s%s needs a band with %zu usable points, and none of %zu has",
                                 curve->source.text, method, fewest, info->band_count);
    }
    ud_free(tally);
    ud_free(keep);
    return status;
}
