#include "base/shard.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

#define MARK ".shard-"

/* Returns where it stopped, or NULL if there is no digit. */
static const char *scan_count(const char *at, size_t *value)
{
    if (!ud_is_digit(*at)) return NULL;
    for (*value = 0; ud_is_digit(*at); at++)
        *value = UD_MIN(10 * *value + (size_t)(*at - '0'), UD_MOST_SHARDS + 1);
    return at;
}

static const char *scan_shard(const char *at, const char *between, ud_shard *shard)
{
    at = scan_count(at, &shard->index);
    if (!at || strncmp(at, between, strlen(between)) != 0) return NULL;
    return scan_count(at + strlen(between), &shard->count);
}

undula_status ud_shard_parse(const char *text, ud_shard *shard)
{
    *shard = (ud_shard){0};
    if (!text) return UNDULA_OK;
    const char *end = scan_shard(text, "/", shard);
    if (!end || *end || !shard->count || shard->count > UD_MOST_SHARDS)
        return ud_fail_because(UNDULA_EINVAL, "shard",
                               "shard is '%s'; give I/N, as in 0/8, with N from 1 to %d and I from "
                               "0 to N-1",
                               ud_quoted(text).text, UD_MOST_SHARDS);
    if (shard->index < shard->count) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "shard",
                           "shard is '%s', but shards count from 0; give 0/%zu to %zu/%zu",
                           ud_quoted(text).text, shard->count, shard->count - 1, shard->count);
}

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_in(const char *path)
{
    const char *name = name_in(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

bool ud_output_is_stream(const char *path)
{
    struct stat about;
    return !*path || strcmp(path, "-") == 0 || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

void ud_shard_name(const char *output, ud_shard shard, ud_text *path)
{
    const char *extension = extension_in(output);
    ud_text_append(path, output, (size_t)(extension - output));
    if (shard.count && !ud_output_is_stream(output))
        ud_text_add(path, MARK "%zu-of-%zu", shard.index, shard.count);
    ud_text_add(path, "%s", extension);
}

static bool read_name(const char *name, const char *output, const char *suffix, ud_shard *shard)
{
    const char *extension = extension_in(output);
    size_t stem = (size_t)(extension - name_in(output));
    if (strncmp(name, name_in(output), stem) != 0 ||
        strncmp(name + stem, MARK, strlen(MARK)) != 0 ||
        !scan_shard(name + stem + strlen(MARK), "-of-", shard) || shard->index >= shard->count)
        return false;
    char rest[512];
    ud_format(rest, sizeof rest, MARK "%zu-of-%zu%s%s", shard->index, shard->count, extension,
              suffix);
    return strcmp(name + stem, rest) == 0;
}

bool ud_shard_is_named(const char *path, const char *output, const char *suffix)
{
    ud_shard shard;
    if (!output || !read_name(name_in(path), output, suffix, &shard)) return false;
    ud_text own = {0};
    ud_shard_name(output, shard, &own);
    ud_text_add(&own, "%s", suffix);
    bool is_same = ud_same_file(path, own.data);
    ud_text_free(&own);
    return is_same;
}

static int compare_shards(const void *one, const void *other)
{
    const ud_shard *a = one, *b = other;
    if (a->count != b->count) return a->count < b->count ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

undula_status ud_shards_find(const char *output, const char *suffix, ud_shard **found,
                             size_t *count)
{
    *found = NULL;
    *count = 0;
    if (ud_output_is_stream(output)) return UNDULA_OK;
    ud_text folder = {0};
    ud_text_add(&folder, "%.*s.", (int)(name_in(output) - output), output);
    undula_status status = ud_text_status(&folder);
    DIR *entries = status ? NULL : opendir(folder.data);
    ud_text_free(&folder);
    if (!entries) return status;
    size_t capacity = 0;
    for (const struct dirent *entry; !status && (entry = readdir(entries));) {
        ud_shard shard;
        if (!read_name(entry->d_name, output, suffix, &shard)) continue;
        status = ud_grow(found, &capacity, *count + 1, sizeof **found);
        if (!status) (*found)[(*count)++] = shard;
    }
    closedir(entries);
    if (*count) qsort(*found, *count, sizeof **found, compare_shards);
    return status;
}
