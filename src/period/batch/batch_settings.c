#include "period/batch/batch_settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/option_value.h"
#include "period/batch/batch_text.h"
#include "period/search.h"

typedef struct output_settings {
    const char *output;
} output_settings;

static const ud_option batch_table[] = {
    UD_OPTION(ud_batch_settings, resume, BOOL, .initial = "true",
              .help = "Add to the rows that the output holds, and skip their curves. Otherwise "
                      "replace the output."),
    UD_OPTION(ud_batch_settings, wide, BOOL, .initial = "false",
              .help = "Write each curve and method as one flat row, with the columns period_1, "
                      "period_2 and so on."),
    UD_OPTION(ud_batch_settings, store_raw, BOOL, .initial = "false",
              .help = "Keep each spectrum in its JSON, as pgram_frequency and pgram_power."),
    UD_OPTION(ud_batch_settings, downsample_points, INTEGER, .initial = "2000", .range = "[1, inf)",
              .help = "The most trials that store_raw keeps: the best of each of so many blocks."),
    UD_OPTION(ud_batch_settings, shard, TEXT,
              .help = "I/N, for task I of a job array, from 0 to N-1: search only that part of the "
                      "curves, into a file beside the output. A run without it joins those files."),
};

static const ud_option output_table[] = {
    UD_OPTION(output_settings, output, TEXT,
              .help = "The file for the rows: JSON Lines if it ends in .jsonl, and otherwise CSV."),
};

const ud_option_group ud_batch_options = UD_OPTION_GROUP("Output", ud_batch_settings, batch_table);
static const ud_option_group output_options =
    UD_OPTION_GROUP("Output file", output_settings, output_table);

undula_status undula_period_batch_options_create(undula_options **out)
{
    static const ud_option_group *const groups[] = {&output_options, &ud_batch_options, NULL};
    return ud_options_create("batch", groups, out);
}

undula_status ud_batch_settings_read(const undula_options *options, ud_batch_settings *settings,
                                     const char **output)
{
    undula_options *defaults = NULL;
    if (!options) {
        UD_TRY(undula_period_batch_options_create(&defaults));
        options = defaults;
    }
    const ud_batch_settings *given = ud_options_values(options, &ud_batch_options);
    const output_settings *file = ud_options_values(options, &output_options);
    if (given) *settings = *given;
    *output = file ? file->output : NULL;
    undula_options_destroy(defaults);
    if (given) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "these options are for %s; use undula_period_batch_options_create",
                   ud_options_topic(options));
}

static void add_choice(ud_text *text, const char *choices, int place)
{
    for (; place > 0; place--) choices += strcspn(choices, "|") + 1;
    ud_text_append(text, choices, strcspn(choices, "|"));
}

/* A long array is stood for by its length and a digest. */
static void add_array(ud_text *text, const undula_array *array)
{
    enum { MOST_SPELLED = 4 };
    size_t count = ud_array_count(array);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        double value = ud_array_real(array, i);
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        digest = ud_batch_mix(digest, bits);
        if (count <= MOST_SPELLED)
            ud_text_add(text, "%s%s", i ? "," : "", ud_real_label(value).text);
    }
    if (count > MOST_SPELLED) ud_text_add(text, "%zu:%016" PRIx64, count, digest);
}

static void add_value(ud_text *text, const undula_option_info *info, const ud_option_value *value)
{
    switch (info->type) {
    case UNDULA_OPTION_BOOL: ud_text_add(text, "%s", value->as.flag ? "true" : "false"); break;
    case UNDULA_OPTION_INTEGER: ud_text_add(text, "%" PRId64, value->as.integer); break;
    case UNDULA_OPTION_REAL: ud_text_add(text, "%s", ud_real_label(value->as.real).text); break;
    case UNDULA_OPTION_CHOICE: add_choice(text, info->range, value->as.choice); break;
    case UNDULA_OPTION_TEXT: ud_text_add(text, "%s", value->as.text); break;
    case UNDULA_OPTION_BYTES: ud_text_add(text, "%" PRIu64, value->as.bytes); break;
    case UNDULA_OPTION_ARRAY: add_array(text, &value->as.array); break;
    }
}

static bool bears_on(const ud_method *method, const char *name)
{
    if (ud_find_word("method|backend|threads|memory_limit|profile|governor|ranks", name) >= 0)
        return false;
    bool is_anothers = false;
    const undula_period_method_info *each;
    for (size_t i = 0; (each = undula_period_method_describe(i)); i++) {
        if (ud_find_word(each->options, name) < 0) continue;
        if (strcmp(each->name, method->name) == 0) return true;
        is_anothers = true;
    }
    return !is_anothers;
}

static undula_status copy_option(ud_batch_search *search, const ud_option *option,
                                 const char *values)
{
    const undula_option_info *info = &option->info;
    ud_option_value value = {0};
    memcpy(&value.as, values + option->offset, ud_option_value_bytes(info));
    ud_text text = {0};
    add_value(&text, info, &value);
    const char *spelled = ud_text_string(&text);
    undula_status status = ud_text_status(&text);
    if (!status)
        status = info->type == UNDULA_OPTION_ARRAY
                     ? undula_options_set_array(search->options, info->name, &value.as.array)
                     : undula_options_set(search->options, info->name, spelled);
    /* Spelling out a default changes nothing, except that this one then lifts a cap. */
    bool is_default = info->initial && strcmp(info->initial, spelled) == 0 &&
                      strcmp(info->name, "nyquist_factor") != 0;
    if (!is_default && bears_on(search->method, info->name))
        ud_text_add(&search->settings, "%s%s=%s", search->settings.length ? " " : "", info->name,
                    spelled);
    ud_text_free(&text);
    return status;
}

static undula_status copy_options(ud_batch_search *search, const undula_options *from)
{
    UD_TRY(undula_period_options_create(&search->options));
    const ud_option_group *group;
    for (size_t g = 0; (group = ud_options_group(search->options, g)); g++) {
        const char *values = ud_options_values(from, group);
        for (const ud_option *option = group->options; option < group->options + group->count;
             option++) {
            const char *name = option->info.name;
            if (strcmp(name, "n_best") == 0) {
                int64_t n_best;
                memcpy(&n_best, values + option->offset, sizeof n_best);
                search->n_best = (size_t)n_best;
            }
            if (ud_options_given(from, name) && strcmp(name, "quiet") != 0)
                UD_TRY(copy_option(search, option, values));
        }
    }
    return ud_text_status(&search->settings);
}

static undula_status add_searches(ud_job *job, bool is_lone, ud_batch_searches *searches)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    const ud_method *methods[UD_METHOD_COUNT];
    size_t count;
    UD_TRY(ud_methods_find(job->options, settings->method, methods, &count));
    ud_methods_notice_unused(job, methods, count);

    /* The runs repeat whatever this choice has to say. */
    undula_notice_fn tell = job->monitor.callbacks.notice;
    job->monitor.callbacks.notice = NULL;
    UD_TRY(ud_search_place(job, (ud_workload){0}, NULL, NULL));
    bool on_device = job->device || job->helper_count;

    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < searches->count; k++)
            if (strcmp(searches->list[k].method->name, methods[i]->name) == 0)
                return ud_fail(UNDULA_EINVAL, "two sets of options name %s; a batch takes it once",
                               methods[i]->name);
        ud_batch_search *search = &searches->list[searches->count++];
        *search = (ud_batch_search){.method = methods[i],
                                    .on_device = on_device,
                                    .is_spread = job->helper_count && !is_lone};
        UD_TRY(copy_options(search, job->options));
        job->monitor.callbacks.notice = i == 0 ? tell : NULL;
        if (!is_lone) UD_TRY(ud_grid_from_list(job, &search->grid));
    }
    return UNDULA_OK;
}

undula_status ud_batch_searches_create(const undula_options *const *sets, size_t count,
                                       bool is_lone, bool is_quiet, ud_batch_searches *searches)
{
    searches->count = 0;
    for (size_t i = 0; i < count; i++) {
        ud_job job;
        undula_status status = ud_period_job_begin(&job, sets[i]);
        if (is_quiet) job.monitor.callbacks.notice = NULL;
        if (!status) status = add_searches(&job, is_lone, searches);
        UD_TRY(ud_job_end(&job, status, NULL));
    }
    return UNDULA_OK;
}

void ud_batch_searches_free(ud_batch_searches *searches)
{
    for (size_t i = 0; i < searches->count; i++) {
        undula_options_destroy(searches->list[i].options);
        ud_text_free(&searches->list[i].settings);
        ud_grid_free(&searches->list[i].grid);
    }
    searches->count = 0;
}

/* A message about a curve names it, so only one about the options recurs for an unrelated curve.
 * One about the range of periods always names it, and differs in its numbers if it is the curve's.
 */
bool ud_batch_is_bad_option(const ud_batch_search *search, const undula_light_curve *failed,
                            const char *cause, const char *message)
{
    if (strcmp(cause, "samples") == 0) return false;
    enum { POINTS = 211 };
    double time[POINTS], value[POINTS];
    for (size_t j = 0; j < POINTS; j++) {
        time[j] = 0.137 * (double)j + 0.05 * sin((double)j);
        value[j] = 1 + 0.01 * cos(time[j]);
    }
    const undula_array times = {time, UNDULA_FLOAT64, 1, {POINTS}};
    const undula_array values = {value, UNDULA_FLOAT64, 1, {POINTS}};
    undula_light_curve *curve;
    if (undula_light_curve_create(&times, &values, NULL, NULL, &curve)) return false;
    curve->source =
        strcmp(cause, "min_period") == 0 ? failed->source : ud_curve_source("an unrelated curve");

    ud_job job;
    undula_periodogram *planned = NULL;
    undula_status status = ud_period_job_begin(&job, search->options);
    job.monitor.callbacks.notice = NULL;
    if (!status) status = ud_search_plan(&job, search->method, curve, &planned);
    bool recurs = status && strcmp(undula_last_error(), message) == 0;
    ud_job_end(&job, status, NULL);
    undula_periodogram_destroy(planned);
    undula_light_curve_destroy(curve);
    return recurs;
}
