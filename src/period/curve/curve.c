#include "period/curve/curve.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/wording.h"
#include "period/curve/curve_copy.h"

/* No real magnitude lies beyond this, on either side of zero. */
#define MAGNITUDE_LIMIT 50.0
/* Rounding of times that is worth a notice, in days: one second. */
#define COARSE_TIME (1.0 / 86400)

ud_label ud_curve_source(const char *file)
{
    ud_label label = {""};
    if (!file) return label;
    const char *slash = strrchr(file, '/');
    if (slash && strlen(file) > 60) file = slash + 1;
    ud_format(label.text, sizeof label.text, "%.100s: ", ud_quoted(file).text);
    return label;
}

void ud_origin_add(ud_origin *origin, const char *format, ...)
{
    size_t length = strlen(origin->text);
    va_list arguments;
    va_start(arguments, format);
    ud_format_list(origin->text + length, sizeof origin->text - length, format, arguments);
    va_end(arguments);
}

/* The three arrays are one allocation, which starts at `time`. */
undula_status ud_curve_reserve(ud_curve_draft *draft, const ud_job *job, size_t capacity)
{
    UD_TRY(ud_job_reserve(job, 3.0 * sizeof(double) * (double)(capacity + draft->capacity), 0,
                          "the light curve", "bin it or split it"));
    size_t band_room = draft->capacity;
    if (draft->has_bands)
        UD_TRY(ud_grow((void *)&draft->band, &band_room, capacity, sizeof *draft->band));
    double *block = ud_alloc(capacity, 3 * sizeof *block);
    if (!block) return UNDULA_ENOMEM;
    if (draft->count) {
        memcpy(block, draft->time, draft->count * sizeof *block);
        memcpy(block + capacity, draft->value, draft->count * sizeof *block);
        memcpy(block + 2 * capacity, draft->error, draft->count * sizeof *block);
    }
    ud_free(draft->time);
    draft->time = block;
    draft->value = block + capacity;
    draft->error = block + 2 * capacity;
    draft->capacity = capacity;
    return UNDULA_OK;
}

static inline void add_in_room(ud_curve_draft *draft, double time, double value, double error)
{
    if (!isfinite(time) || !isfinite(value) || !isfinite(error)) {
        draft->not_finite++;
    } else if (error <= 0) {
        draft->bad_errors++;
    } else {
        draft->time[draft->count] = time;
        draft->value[draft->count] = value;
        draft->error[draft->count++] = error;
    }
}

undula_status ud_curve_add(ud_curve_draft *draft, const ud_job *job, double time, double value,
                           double error, uint32_t band)
{
    if (draft->count == draft->capacity)
        UD_TRY(ud_curve_reserve(draft, job, UD_MAX(2 * draft->capacity, 1024)));
    if (draft->band) draft->band[draft->count] = band;
    add_in_room(draft, time, value, draft->has_errors ? error : 1);
    return UNDULA_OK;
}

static undula_status check_column(const undula_array *array, const char *name,
                                  const undula_array *time)
{
    UD_TRY(ud_array_check(array, name));
    if (ud_dtype_is_complex(array->dtype))
        return ud_fail(UNDULA_EINVAL, "%s is complex; give real numbers", name);
    if (array->rank != 1)
        return ud_fail(UNDULA_EINVAL, "%s has shape %s; give one number per point", name,
                       ud_shape_label(array).text);
    if (array->shape[0] != time->shape[0])
        return ud_fail(UNDULA_EINVAL, "time has %zu entries but %s has %zu; give one per point",
                       ud_array_count(time), name, ud_array_count(array));
    return UNDULA_OK;
}

static void notice_coarse_times(const ud_job *job, const ud_curve_draft *draft)
{
    double largest = 0;
    for (size_t i = 0; i < draft->count; i++) largest = fmax(largest, fabs(draft->time[i]));
    double spacing = largest > 0 ? ldexp(FLT_EPSILON, ilogb(largest)) : 0;
    if (spacing > COARSE_TIME)
        ud_notice(&job->monitor,
                  "%sthe times are float32, which steps by %.2g d near %.7g and blurs short "
                  "periods; keep times as float64",
                  draft->source.text, spacing, largest);
}

undula_status ud_curve_add_arrays(ud_curve_draft *draft, const ud_job *job,
                                  const undula_array *time, const undula_array *value,
                                  const undula_array *error)
{
    static const double one = 1;
    const undula_array equal_errors = {.data = (void *)&one, .dtype = UNDULA_FLOAT64};
    if (!error) error = &equal_errors;
    UD_TRY(check_column(time, "time", time));
    UD_TRY(check_column(value, "value", time));
    size_t error_stride = error->rank != 0 || ud_dtype_is_complex(error->dtype);
    UD_TRY(error_stride ? check_column(error, "error", time) : ud_array_check(error, "error"));

    size_t count = ud_array_count(time);
    UD_TRY(ud_curve_reserve(draft, job, draft->count + count + 1));
    const undula_array t = *time, y = *value, dy = *error;
    ud_curve_draft grown = *draft; /* a copy that can stay in registers */
    for (size_t i = 0; i < count; i++)
        add_in_room(&grown, ud_array_real(&t, i), ud_array_real(&y, i),
                    ud_array_real(&dy, i * error_stride));
    *draft = grown;
    draft->times_are_single = time->dtype == UNDULA_FLOAT32;
    return UNDULA_OK;
}

static bool is_nines(double number)
{
    if (fabs(number) < 99) return false;
    double whole = floor(fabs(number));
    return whole == 99 || whole == 999 || whole == 9999 || whole == 99999;
}

typedef enum value_range { ANY_VALUES, MAGNITUDES, LIKE_MAGNITUDES, NONE_NEGATIVE } value_range;

/* Of the values that are not nines. Magnitudes may have a few wild ones among them. */
static value_range find_range(const ud_curve_draft *draft)
{
    size_t small = 0, large = 0, negative = 0;
    for (size_t i = 0; i < draft->count; i++) {
        double value = draft->value[i];
        bool is_small = fabs(value) <= MAGNITUDE_LIMIT;
        if (!is_small && is_nines(value)) continue;
        small += is_small;
        large += !is_small;
        negative += value < 0;
    }
    if (draft->domain == UD_MAGNITUDE && small && large <= small / 20) return MAGNITUDES;
    if (draft->domain == UD_DOMAIN_UNKNOWN && small && !large) return LIKE_MAGNITUDES;
    return small + large && !negative ? NONE_NEGATIVE : ANY_VALUES;
}

static bool is_placeholder(value_range range, double value, double error)
{
    if (range == LIKE_MAGNITUDES) return is_nines(value);
    /* ASAS has its own number, and ASAS-SN gives a limit with nines for its error. */
    if (range == MAGNITUDES) return is_nines(value) || is_nines(error) || value == 29.999;
    /* A flux near 99 is real, unless its error is the very same 99.99. */
    if (value == error) return value != floor(value) && is_nines(value);
    return range == NONE_NEGATIVE && value < 0;
}

void ud_curve_drop_placeholders(ud_curve_draft *draft)
{
    value_range range = find_range(draft);
    size_t rows = draft->count;
    draft->count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (is_placeholder(range, draft->value[i], draft->error[i])) continue;
        if (draft->band) draft->band[draft->count] = draft->band[i];
        add_in_room(draft, draft->time[i], draft->value[i], draft->error[i]);
    }
    draft->placeholders = rows - draft->count;
}

static void notice_left_out(const ud_job *job, const ud_curve_draft *draft)
{
    const size_t counts[] = {draft->flagged, draft->not_finite, draft->bad_errors,
                             draft->placeholders};
    static const char *const reasons[] = {
        "a quality flag", "a number that is missing or not finite", "an error of zero or less",
        "a placeholder such as 99.99"};
    size_t total = counts[0] + counts[1] + counts[2] + counts[3];
    if (!total) return;
    ud_text list = {0};
    for (size_t i = 0; i < UD_COUNT(counts); i++)
        if (counts[i])
            ud_text_add(&list, "%s%zu with %s", list.length ? ", " : "", counts[i], reasons[i]);
    ud_notice(&job->monitor, "%sleft out %zu of %zu rows: %s", draft->source.text, total,
              total + draft->count, ud_wording(&list));
    ud_text_free(&list);
}

static undula_status find_constant(undula_light_curve *curve)
{
    const undula_light_curve_info *info = &curve->info;
    size_t bands = UD_MAX(info->band_count, 1), same = 0;
    const double **first = ud_alloc_zeroed(bands, sizeof *first);
    if (!first) return UNDULA_ENOMEM;
    for (; same < info->count; same++) {
        const double **of_band = &first[info->band ? info->band[same] : 0];
        if (!*of_band) *of_band = &info->value[same];
        if (**of_band != info->value[same]) break;
    }
    curve->is_constant = same == info->count;
    ud_free(first);
    return UNDULA_OK;
}

undula_status ud_curve_measure(undula_light_curve *curve)
{
    undula_light_curve_info *info = &curve->info;
    double first = info->count ? info->time[0] : 0, last = first;
    for (size_t i = 1; i < info->count; i++) {
        first = UD_MIN(first, info->time[i]);
        last = UD_MAX(last, info->time[i]);
    }
    curve->first_time = first;
    info->baseline = last - first;
    return find_constant(curve);
}

/* A time of 0 among Julian dates, say, stretches the baseline and so spoils the default grid. */
static void notice_stray_time(const ud_job *job, const undula_light_curve *curve)
{
    const undula_light_curve_info *info = &curve->info;
    if (info->count < 10 || info->baseline == 0) return;
    double early = curve->first_time + 0.05 * info->baseline;
    double late = curve->first_time + 0.95 * info->baseline;
    size_t not_early = 0, not_late = 0, few = 1 + info->count / 50;
    for (size_t i = 0; i < info->count && (not_early <= few || not_late <= few); i++) {
        not_early += info->time[i] > early;
        not_late += info->time[i] < late;
    }
    size_t strays = UD_MIN(not_early, not_late);
    double furthest = curve->first_time + (not_early < not_late ? info->baseline : 0);
    if (strays == 1)
        ud_notice(&job->monitor, "%sone time, %.10g, lies far from all the others; check its row",
                  curve->source.text, furthest);
    else if (strays <= few)
        ud_notice(&job->monitor,
                  "%s%zu times, such as %.10g, lie far from all the others; check their rows",
                  curve->source.text, strays, furthest);
}

undula_status ud_curve_finish(ud_curve_draft *draft, const ud_job *job, undula_status status,
                              undula_light_curve **out)
{
    undula_light_curve *curve = status ? NULL : ud_alloc_zeroed(1, sizeof *curve);
    if (!curve) {
        ud_free(draft->time);
        ud_free(draft->band);
        ud_free((void *)draft->band_names);
        return status ? status : UNDULA_ENOMEM;
    }
    bool is_flux = draft->domain == UD_FLUX;
    notice_left_out(job, draft);
    if (draft->times_are_single) notice_coarse_times(job, draft);
    curve->info = (undula_light_curve_info){.count = draft->count,
                                            .time = draft->time,
                                            .value = draft->value,
                                            .error = draft->has_errors ? draft->error : NULL,
                                            .domain = is_flux ? "flux" : "magnitude"};
    curve->source = draft->source;
    curve->origin = draft->origin;
    curve->domain_is_assumed = draft->domain == UD_DOMAIN_UNKNOWN;
    if (draft->band_count) {
        curve->info.band = draft->band;
        status = ud_curve_name_bands(curve, draft->band_names, draft->band_count);
    } else {
        ud_free(draft->band);
    }
    ud_free((void *)draft->band_names);
    UD_TRY(ud_curve_deliver(curve, status, out));
    notice_stray_time(job, curve);
    return UNDULA_OK;
}

undula_status undula_light_curve_create(const undula_array *time, const undula_array *value,
                                        const undula_array *error, const undula_options *options,
                                        undula_light_curve **out)
{
    if (out) *out = NULL;
    if (!time || !value || !out)
        return ud_fail(UNDULA_EINVAL, "time, value and out must not be NULL");
    ud_job job;
    ud_curve_draft draft = {.has_errors = error != NULL};
    undula_status status = ud_period_job_begin(&job, options);
    if (!status) {
        const ud_curve_settings *settings = ud_options_values(job.options, &ud_curve_options);
        draft.domain = settings->domain;
        if (settings->bands || (settings->band && !ud_option_says(settings->band, "auto") &&
                                !ud_option_says(settings->band, "none")))
            status = ud_fail_because(UNDULA_EINVAL, "columns",
                                     "plain arrays have no column of bands; give a table");
    }
    if (!status) status = ud_curve_add_arrays(&draft, &job, time, value, error);
    return ud_job_end(&job, ud_curve_finish(&draft, &job, status, out), NULL);
}

const undula_light_curve_info *undula_light_curve_describe(const undula_light_curve *curve)
{
    return curve ? &curve->info : NULL;
}
