/* A number by which ranks tell whether they have the same job. */
#include <string.h>

#include "base/option_value.h"
#include "runtime/ranks/ranks.h"

static uint64_t stirred(uint64_t so_far, uint64_t word)
{
    uint64_t mixed = (so_far ^ word) * 0x9E3779B97F4A7C15U + 1;
    return mixed ^ mixed >> 29;
}

uint64_t ud_fingerprint(uint64_t so_far, const void *data, size_t bytes)
{
    uint64_t word = 0;
    size_t at = 0;
    for (; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, (const char *)data + at, sizeof word);
        so_far = stirred(so_far, word);
    }
    if (at < bytes) memcpy(&word, (const char *)data + at, bytes - at);
    return stirred(stirred(so_far, word), bytes);
}

uint64_t ud_fingerprint_text(uint64_t so_far, const char *text)
{
    return ud_fingerprint(so_far, text, text ? strlen(text) + 1 : 0);
}

uint64_t ud_fingerprint_array(uint64_t so_far, const undula_array *array)
{
    so_far = stirred(so_far, array->dtype);
    if (!array->dtype) return so_far;
    so_far = ud_fingerprint(so_far, array->shape, (size_t)array->rank * sizeof *array->shape);
    return ud_fingerprint(so_far, array->data,
                          ud_array_count(array) * ud_dtype_bytes(array->dtype));
}

static uint64_t with_value(uint64_t so_far, const ud_option *option, const char *settings)
{
    const void *field = settings + option->offset;
    if (option->info.type == UNDULA_OPTION_TEXT)
        return ud_fingerprint_text(so_far, *(const char *const *)field);
    if (option->info.type == UNDULA_OPTION_ARRAY) return ud_fingerprint_array(so_far, field);
    return ud_fingerprint(so_far, field, ud_option_value_bytes(&option->info));
}

uint64_t ud_fingerprint_options(uint64_t so_far, const undula_options *options)
{
    so_far =
        ud_fingerprint_text(ud_fingerprint_text(so_far, UD_VERSION), ud_options_topic(options));
    const ud_option_group *group;
    for (size_t g = 0; (group = ud_options_group(options, g)); g++) {
        bool may_differ = group == &ud_run_options || group == &ud_adaptive_run_options;
        for (size_t i = 0; i < group->count; i++)
            if (!may_differ || strcmp(group->options[i].info.name, "precision") == 0)
                so_far = with_value(so_far, &group->options[i], ud_options_values(options, group));
    }
    return so_far;
}
