#include "period/search.h"

#include "base/memory.h"
#include "period/checks.h"
#include "period/curve/curve_copy.h"
#include "period/curve/preparation.h"
#include "period/workload.h"

typedef struct search_set {
    undula_periodogram *const *results;
    size_t count;
    bool was_declined; /* by a device */
} search_set;

static undula_status check_curve(const undula_light_curve *curve, size_t fewest, const char *method)
{
    if (curve->info.count < fewest)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%s%s needs %zu usable points (min_detections), and has %zu",
                               curve->source.text, method, fewest, curve->info.count);
    if (curve->info.baseline == 0)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%severy point has the time %s; check the column of times",
                               curve->source.text, ud_real_label(curve->first_time).text);
    if (curve->info.baseline > 1e100 || curve->info.baseline < 1e-100)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%sthe times span %g d; check the column of times",
                               curve->source.text, curve->info.baseline);
    return UNDULA_OK;
}

void ud_search_describe(undula_periodogram *result)
{
    undula_periodogram_info *info = &result->info;
    info->method = result->method->name;
    info->statistic = result->method->statistic;
    info->objective_sense = result->method->smaller_is_better ? "min" : "max";
    info->count = result->grid.count;
    info->minimum_frequency = ud_grid_frequency(&result->grid, 0);
    info->maximum_frequency = ud_grid_frequency(&result->grid, info->count - 1);
    info->n_samples = result->curve->info.count;
    info->baseline = result->curve->info.baseline;
    info->report = &result->report;
    info->curve = result->curve;
    result->is_flat = result->curve->is_constant;
}

static size_t fewest_points(const ud_job *job, const ud_method *method)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    return settings->min_detections ? (size_t)settings->min_detections : method->min_detections;
}

/* For a method that searches bands one by one, leaves out those that are too short. */
static undula_status keep_long_bands(ud_job *job, undula_periodogram *result)
{
    const undula_light_curve *curve = result->curve;
    if (curve->info.band_count < 2) return UNDULA_OK;
    if (!result->method->supports_bands)
        return ud_fail_because(UNDULA_EINVAL, "band",
                               "%s%s searches one band, and the curve has %zu; "
                               "choose one, or use BLS",
                               curve->source.text, result->method->name, curve->info.band_count);
    size_t fewest = result->method->fewest_in_band ? result->method->fewest_in_band(job) : 0;
    undula_light_curve *kept;
    UD_TRY(ud_curve_keep_long_bands(job, curve, fewest, result->method->name, &kept));
    undula_light_curve_destroy(result->curve);
    result->curve = kept;
    return UNDULA_OK;
}

static undula_status plan(ud_job *job, const undula_light_curve *given, const ud_grid *shared,
                          undula_periodogram *result)
{
    const ud_method *method = result->method;
    UD_TRY(check_curve(given, fewest_points(job, method), method->name));
    if (*given->origin.text) ud_job_explain(job, "%s", given->origin.text);
    UD_TRY(ud_curve_prepare(job, given, method->finds_transits, &result->curve));
    UD_TRY(keep_long_bands(job, result));
    const undula_light_curve *curve = result->curve;
    UD_TRY(check_curve(curve, fewest_points(job, method), method->name));
    if (method->check) UD_TRY(method->check(job, curve));
    UD_TRY(ud_grid_create(job, curve, method->default_grid, shared, &result->grid));
    ud_search_describe(result);

    const undula_periodogram_info *info = &result->info;
    ud_job_explain(job, "%s of %zu points over %.6g d, at %zu periods from %.6g to %.6g d",
                   info->method, info->n_samples, info->baseline, info->count,
                   1 / info->maximum_frequency, 1 / info->minimum_frequency);
    if (curve->is_constant && curve->info.band_count > 1)
        ud_notice(&job->monitor, "%severy band is constant, so there is no period to find",
                  curve->source.text);
    else if (curve->is_constant)
        ud_notice(&job->monitor, "%severy value is %s, so there is no period to find",
                  curve->source.text, ud_real_label(curve->info.value[0]).text);
    return UNDULA_OK;
}

undula_status ud_search_plan(ud_job *job, const ud_method *method, const undula_light_curve *curve,
                             undula_periodogram **out)
{
    return ud_search_plan_sharing(job, method, curve, NULL, out);
}

undula_status ud_search_plan_sharing(ud_job *job, const ud_method *method,
                                     const undula_light_curve *curve, const ud_grid *shared,
                                     undula_periodogram **out)
{
    *out = ud_alloc_zeroed(1, sizeof **out);
    if (!*out) return UNDULA_ENOMEM;
    (*out)->method = method;
    undula_status status = plan(job, curve, shared, *out);
    if (!status) return UNDULA_OK;
    undula_periodogram_destroy(*out);
    *out = NULL;
    return status;
}

static undula_status split_bands(const ud_job *job, undula_periodogram *result)
{
    const ud_method *method = result->method;
    size_t count = result->curve->info.band_count;
    if (count < 2 || !method->fewest_in_band || !method->fewest_in_band(job)) return UNDULA_OK;
    UD_TRY(ud_job_reserve(job, (double)(count + 2) * sizeof(double) * (double)result->grid.count, 0,
                          "a periodogram for each band", "search a narrower range of periods"));
    result->bands = ud_alloc_zeroed(count, sizeof(undula_periodogram *));
    if (!result->bands) return UNDULA_ENOMEM;
    result->band_count = count;
    for (size_t k = 0; k < count; k++) {
        undula_periodogram *band = result->bands[k] = ud_alloc_zeroed(1, sizeof *band);
        if (!band) return UNDULA_ENOMEM;
        *band = (undula_periodogram){.method = method, .grid = result->grid, .whole = result};
        UD_TRY(undula_light_curve_band(result->curve, k, &band->curve));
        ud_search_describe(band);
    }
    return UNDULA_OK;
}

/* Lists each result, or in its place those of its bands. */
static undula_status list_parts(const search_set *set, undula_periodogram ***parts, size_t *count)
{
    size_t capacity = 0;
    for (size_t i = 0; i < set->count; i++) {
        undula_periodogram *result = set->results[i];
        size_t more = UD_MAX(result->band_count, 1);
        UD_TRY(ud_grow(parts, &capacity, *count + more, sizeof(undula_periodogram *)));
        for (size_t k = 0; k < more; k++)
            (*parts)[(*count)++] = result->bands ? result->bands[k] : result;
    }
    return UNDULA_OK;
}

/* A transform lists its own loops. */
static void note_pairs(const ud_job *job, const undula_periodogram *result, double start)
{
    double points = (double)result->info.n_samples, trials = (double)result->grid.count;
    const ud_toil toil = {sizeof(double) * (3 * points + trials),
                          ud_search_flops_per_pair(result) * points * trials};
    if (toil.flops > 0)
        ud_job_note(job, job->precision, (ud_stint){result->method->name, start, .toil = toil});
}

static undula_status run_parts(ud_job *job, const ud_method *method,
                               undula_periodogram *const *parts, size_t count)
{
    if (job->engine == UD_DEVICE) return method->run_on_device(job, parts, count);
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < count && !status; i++) {
        ud_progress_range outer = ud_progress_narrow(&job->monitor, i, count);
        double start = ud_job_clock(job);
        status = method->run_on_host(job, parts[i]);
        if (job->profile) note_pairs(job, parts[i], start);
        ud_progress_restore(&job->monitor, outer);
    }
    return status;
}

undula_status ud_search_attempt(ud_job *job, undula_periodogram *const *results, size_t count)
{
    const ud_method *method = results[0]->method;
    for (size_t i = 0; i < count; i++) {
        ud_periodogram_drop_values(results[i]);
        UD_TRY(split_bands(job, results[i]));
    }
    undula_periodogram **parts = NULL;
    size_t part_count = 0;
    undula_status status = list_parts(&(search_set){results, .count = count}, &parts, &part_count);
    if (!status) status = run_parts(job, method, parts, part_count);
    ud_free(parts);
    UD_TRY(status);
    for (size_t i = 0; i < count; i++) {
        if (results[i]->bands) UD_TRY(method->combine_bands(job, results[i]));
        results[i]->info.power = results[i]->power;
    }
    return UNDULA_OK;
}

static undula_status attempt(ud_job *job, void *context)
{
    search_set *set = context;
    if (set->was_declined && set->count > 1) return UNDULA_EUNSUPPORTED;
    const ud_method *method = set->results[0]->method;
    size_t later = method->attempts_to_finish ? method->attempts_to_finish(job) : 0;
    double searched = 1 / (double)(1 + later);
    ud_progress_range whole = ud_progress_between(&job->monitor, 0, searched);
    undula_status status = ud_search_attempt(job, set->results, set->count);
    set->was_declined = status == UNDULA_EUNSUPPORTED;
    ud_progress_restore(&job->monitor, whole);
    for (size_t i = 0; method->finish && i < set->count && !status; i++) {
        ud_progress_between(&job->monitor, searched, 1);
        ud_progress_narrow(&job->monitor, i, set->count);
        status = method->finish(job, set->results[i]);
        ud_progress_restore(&job->monitor, whole);
    }
    return status;
}

static ud_job_wish search_wish(void)
{
    return (ud_job_wish){UD_DOUBLE, .single_suffices = true, .checks = &ud_period_checks};
}

static undula_status do_nothing(ud_job *job, void *context)
{
    (void)job, (void)context;
    return UNDULA_OK;
}

undula_status ud_search_place(ud_job *job, ud_workload searches, ud_attempt_fn share_out,
                              void *context)
{
    ud_job_wish wish = search_wish();
    wish.work = searches;
    wish.work.sharing = UD_SHARES_ITEMS;
    wish.purpose = UD_TO_PLAN;
    return ud_job_run(job, &wish, share_out ? share_out : do_nothing, context);
}

undula_status ud_search_run(ud_job *job, undula_periodogram *const *results, size_t count)
{
    ud_job_wish wish = search_wish();
    for (size_t i = 0; i < count; i++) ud_workload_add_search(&wish.work, i, job, results[i]);
    return ud_job_run(job, &wish, attempt, &(search_set){results, .count = count});
}

static undula_status compute(ud_job *job, const undula_light_curve *curve,
                             undula_periodogram **result)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    const ud_method *method;
    UD_TRY(ud_method_find(job->options, settings->method, &method));
    ud_methods_notice_unused(job, &method, 1);
    UD_TRY(ud_search_plan(job, method, curve, result));
    return ud_search_run(job, result, 1);
}

undula_status undula_periodogram_compute(const undula_light_curve *curve,
                                         const undula_options *options, undula_periodogram **out)
{
    if (out) *out = NULL;
    if (!curve || !out) return ud_fail(UNDULA_EINVAL, "curve and out must not be NULL");
    undula_periodogram *result = NULL;
    ud_job job;
    undula_status status = ud_period_job_begin(&job, options);
    if (!status) status = compute(&job, curve, &result);
    status = ud_job_end(&job, status, result ? &result->report : NULL);
    if (status)
        undula_periodogram_destroy(result);
    else
        *out = result;
    return status;
}
