#include "period/method.h"

#include <pthread.h>
#include <string.h>

#include "base/wording.h"
#include "period/transit_settings.h"

/* The last is a kind of TLS, and has no name of its own. */
static const ud_method *const methods[UD_METHOD_COUNT + 1] = {
    &ud_gls_method,           &ud_bls_method,   &ud_pdm_method, &ud_ce_method,
    &ud_string_length_method, &ud_mhaov_method, &ud_tls_method, &ud_hippke_method};

#define MOST_GROUPS UD_COUNT(ud_gls_method.options)

static bool is_called(const ud_method *method, const char *name, size_t length)
{
    char letters[32];
    size_t count = 0;
    for (size_t i = 0; i < length && count < sizeof letters; i++)
        if (!strchr(" -_.", name[i])) letters[count++] = name[i];
    return ud_same_word(letters, count, method->name);
}

static undula_status find_place(const char *name, size_t length, size_t *place)
{
    for (*place = 0; *place < UD_METHOD_COUNT; ++*place)
        if (is_called(methods[*place], name, length)) return UNDULA_OK;
    if (memchr(name, ',', length))
        return ud_fail_because(UNDULA_EINVAL, "method",
                               "\"%s\" lists several methods, and a periodogram has one",
                               ud_excerpt(name, length).text);
    ud_text known = {0};
    for (size_t i = 0; i < UD_METHOD_COUNT; i++)
        ud_text_add(&known, "%s%s", i ? ", " : "", methods[i]->name);
    ud_error_set("method", "there is no method \"%s\"; choose from: %s",
                 ud_excerpt(name, length).text, ud_wording(&known));
    ud_text_free(&known);
    return UNDULA_EINVAL;
}

static undula_status find(const undula_options *options, const char *name, size_t length,
                          const ud_method **out)
{
    size_t place;
    UD_TRY(find_place(name, length, &place));
    const ud_tls_kind_settings *kind = ud_options_values(options, &ud_tls_kind_options);
    bool is_hippke = methods[place] == &ud_tls_method && kind->algorithm == UD_TLS_HIPPKE;
    *out = is_hippke ? &ud_hippke_method : methods[place];
    return UNDULA_OK;
}

undula_status ud_method_find(const undula_options *options, const char *name, const ud_method **out)
{
    return find(options, name, strlen(name), out);
}

undula_status ud_methods_find(const undula_options *options, const char *names,
                              const ud_method *out[UD_METHOD_COUNT], size_t *count)
{
    for (*count = 0;; names++) {
        size_t length = strcspn(names, ","), place = 0;
        const ud_method *method;
        UD_TRY(find(options, names, length, &method));
        while (place < *count && out[place] != method) place++;
        if (place == *count) out[(*count)++] = method;
        names += length;
        if (!*names) return UNDULA_OK;
    }
}

static bool is_read_by(const ud_option_group *group, const ud_method *const *readers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t g = 0; g < MOST_GROUPS; g++)
            if (readers[i]->options[g] == group) return true;
    return false;
}

undula_status ud_methods_attach_options(undula_options *options)
{
    for (size_t i = 0; i < UD_COUNT(methods); i++)
        for (size_t g = 0; g < MOST_GROUPS && methods[i]->options[g]; g++)
            if (!is_read_by(methods[i]->options[g], methods, i))
                UD_TRY(ud_options_attach(options, methods[i]->options[g]));
    return UNDULA_OK;
}

void ud_methods_notice_unused(const ud_job *job, const ud_method *const *used, size_t count)
{
    const ud_option_group *group;
    for (size_t g = 0; (group = ud_options_group(job->options, g)); g++) {
        if (!is_read_by(group, methods, UD_COUNT(methods)) || is_read_by(group, used, count))
            continue;
        for (size_t i = 0; i < group->count; i++)
            if (ud_options_given(job->options, group->options[i].info.name))
                ud_notice(&job->monitor, "%s has no effect on this search; it is a setting of: %s",
                          group->options[i].info.name, group->title);
    }
}

/* ---- The public list ---- */

static undula_period_method_info infos[UD_METHOD_COUNT];

static void list_options(size_t place, char *out, size_t size)
{
    size_t kinds = methods[place] == &ud_tls_method ? 2 : 1, length = 0;
    for (size_t kind = 0; kind < kinds; kind++) {
        for (size_t g = 0; g < MOST_GROUPS; g++) {
            const ud_option_group *group = methods[place + kind]->options[g];
            if (!group || is_read_by(group, methods + place, kind)) continue;
            for (size_t i = 0; i < group->count && length < size; i++)
                length += (size_t)ud_format(out + length, size - length, "%s%s", length ? "|" : "",
                                            group->options[i].info.name);
        }
    }
}

static void fill_infos(void)
{
    static char options[UD_METHOD_COUNT][1024];
    for (size_t i = 0; i < UD_METHOD_COUNT; i++) {
        const ud_method *method = methods[i];
        list_options(i, options[i], sizeof options[i]);
        infos[i] = (undula_period_method_info){
            .name = method->name,
            .summary = method->summary,
            .objective_sense = method->smaller_is_better ? "min" : "max",
            .natural_domain = method->finds_transits ? "flux" : "any",
            .options = options[i],
            .supports_multiband = method->supports_bands};
    }
}

const undula_period_method_info *undula_period_method_describe(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_infos);
    return index < UD_METHOD_COUNT ? &infos[index] : NULL;
}

undula_status undula_period_method_find(const char *name, const undula_period_method_info **out)
{
    if (out) *out = NULL;
    if (!name || !out) return ud_fail(UNDULA_EINVAL, "name and out must not be NULL");
    size_t place;
    UD_TRY(find_place(name, strlen(name), &place));
    *out = undula_period_method_describe(place);
    return UNDULA_OK;
}
