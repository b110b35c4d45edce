/* Where a batch's curves come from: files, folders, patterns, tables and memory. */
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/option_value.h"
#include "period/batch/batch.h"
#include "period/batch/batch_records.h"
#include "period/batch/batch_text.h"
#include "period/curve/catalogue.h"

#define EXTENSIONS "csv|tsv|txt|dat|lc|ecsv|tbl|ipac|fits|fit|fts"

typedef struct path_list {
    char **paths;
    size_t count, capacity;
} path_list;

/* The length of a name without its extension, which may be followed by ".gz". */
static size_t stem_length(const char *name, size_t *extension_length)
{
    size_t length = strlen(name);
    if (length > 3 && ud_same_word(name + length - 3, 3, ".gz")) length -= 3;
    size_t dot = length - (length > 0);
    while (dot > 0 && name[dot] != '.') dot--;
    *extension_length = dot ? length - dot - 1 : 0;
    return dot ? dot : length;
}

void ud_batch_key_of(const char *path, ud_text *key)
{
    const char *slash = strrchr(path, '/'), *name = slash && slash[1] ? slash + 1 : path;
    size_t extension_length;
    ud_text_append(key, name, stem_length(name, &extension_length));
}

static bool is_named_as_table(const char *name)
{
    size_t length, stem = stem_length(name, &length);
    char extension[8];
    return length && length < sizeof extension &&
           ud_format(extension, sizeof extension, "%.*s", (int)length, name + stem + 1) &&
           ud_find_word(EXTENSIONS, extension) >= 0;
}

static bool is_folder(const char *path)
{
    struct stat about;
    return strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static bool is_pattern(const char *path)
{
    struct stat about;
    return strpbrk(path, "*?[") && lstat(path, &about) != 0;
}

bool ud_batch_is_one_file(const char *path)
{
    return !is_pattern(path) && !is_folder(path);
}

static bool is_output(const ud_sink *sink, const char *path)
{
    return sink->path.data &&
           (ud_same_file(path, sink->whole.data) || ud_shard_is_named(path, sink->whole.data, ""));
}

/* A rerun's folder or pattern takes in what the first run wrote. */
static undula_status is_own_output(const undula_period_batch *batch, const char *path, bool *is_own)
{
    *is_own = strstr(path, UD_JOURNAL_SUFFIX) != NULL;
    if (*is_own || !is_output(&batch->sink, path)) return UNDULA_OK;
    *is_own = true;
    if (ud_records_are_ours(path)) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "%s is both a light curve and an output; write the results to another file",
                   path);
}

static undula_status list_path(const undula_period_batch *batch, const char *path, path_list *list)
{
    bool is_own;
    UD_TRY(is_own_output(batch, path, &is_own));
    if (is_own) return UNDULA_OK;
    UD_TRY(ud_grow(&list->paths, &list->capacity, list->count + 1, sizeof *list->paths));
    ud_text copy = {0};
    ud_batch_put(&copy, path);
    list->paths[list->count++] = copy.data;
    return ud_text_status(&copy);
}

static undula_status list_folder(const undula_period_batch *batch, const char *folder,
                                 path_list *list)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return ud_fail_because(UNDULA_EINVAL, "missing_file", "cannot read %s: %s", folder,
                               strerror(errno));
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    ud_text path = {0};
    size_t others = 0;
    undula_status status = UNDULA_OK;
    for (const struct dirent *entry; !status && (entry = readdir(entries));) {
        if (entry->d_name[0] == '.' || strstr(entry->d_name, UD_JOURNAL_SUFFIX)) continue;
        ud_batch_clear(&path);
        ud_text_add(&path, "%s%s%s", folder, slash, entry->d_name);
        if ((status = ud_text_status(&path))) break;
        if (is_named_as_table(entry->d_name) && !is_folder(path.data))
            status = list_path(batch, path.data, list);
        else
            others += !is_output(&batch->sink, path.data);
    }
    closedir(entries);
    ud_text_free(&path);
    if (!status && !list->count)
        return ud_fail_because(UNDULA_EINVAL, "missing_file",
                               "the folder %s has no file that ends in one of " EXTENSIONS
                               "; give a pattern, such as \"%s%s*\"",
                               folder, folder, slash);
    if (!status && others)
        ud_notice(&batch->job.monitor,
                  "%s: passed over %zu folder(s) or file(s) that end in none of " EXTENSIONS,
                  folder, others);
    return status;
}

static undula_status list_matches(const undula_period_batch *batch, const char *pattern,
                                  path_list *list)
{
    if (strstr(pattern, "**"))
        return ud_fail(UNDULA_EINVAL, "%s: ** is the shell's to expand; or write */ for each level",
                       pattern);
    glob_t found = {0};
    int outcome = glob(pattern, GLOB_NOSORT | GLOB_MARK, NULL, &found);
    undula_status status =
        outcome == GLOB_NOSPACE ? ud_fail(UNDULA_ENOMEM, "out of memory") : UNDULA_OK;
    for (size_t i = 0; !outcome && !status && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (path[strlen(path) - 1] != '/') status = list_path(batch, path, list);
    }
    globfree(&found);
    if (status || list->count) return status;
    return ud_fail_because(UNDULA_EINVAL, "missing_file", "no file matches %s", pattern);
}

static undula_status fetch_from_catalogue(const void *table, const ud_job *job, size_t index,
                                          undula_light_curve **out)
{
    return ud_catalogue_curve(table, job, index, out);
}

/* Takes over the catalogue. */
static undula_status add_catalogue(undula_period_batch *batch, ud_catalogue *catalogue,
                                   const char *file, double part)
{
    size_t count = ud_catalogue_count(catalogue);
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = ud_batch_add(batch, &(ud_batch_input){.key = ud_catalogue_key(catalogue, i),
                                                       .file = file,
                                                       .part = part / (double)count,
                                                       .fetch = fetch_from_catalogue,
                                                       .table = catalogue,
                                                       .index = i});
    status = ud_batch_settle(batch, status ? status : ud_batch_advance(batch, true));
    ud_catalogue_close(catalogue);
    return status;
}

/* Reading a table takes no share of the progress, but can be cancelled. */
static void hold_progress(undula_period_batch *batch, bool is_held)
{
    batch->job.monitor.range = (ud_progress_range){is_held ? batch->done : 0, !is_held};
}

/* `failure`, if any, is why the path gave no file. */
static undula_status add_file(undula_period_batch *batch, const char *key, const char *path,
                              double part, undula_status failure)
{
    const ud_curve_settings *settings = ud_options_values(batch->job.options, &ud_curve_options);
    if (!failure && settings->id_column) {
        ud_catalogue *catalogue;
        hold_progress(batch, true);
        failure = ud_catalogue_open(&batch->job, path, &catalogue);
        hold_progress(batch, false);
        if (!failure) return add_catalogue(batch, catalogue, path, part);
    }
    ud_text own_key = {0};
    if (!key) ud_batch_key_of(path, &own_key);
    undula_status status = ud_text_status(&own_key);
    if (!status)
        status = ud_batch_add(batch, &(ud_batch_input){.key = key ? key : own_key.data,
                                                       .file = path,
                                                       .part = part,
                                                       .failure = failure,
                                                       .is_of_all_shards = failure != UNDULA_OK});
    ud_text_free(&own_key);
    return status;
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

undula_status undula_period_batch_add_path(undula_period_batch *batch, const char *key,
                                           const char *path)
{
    UD_TRY(ud_batch_check(batch));
    if (!path) return ud_batch_settle(batch, ud_fail(UNDULA_EINVAL, "path must not be NULL"));
    const uint64_t fingerprint = ud_fingerprint_text(ud_fingerprint_text(0, key), path);
    UD_TRY(ud_batch_settle(batch, ud_batch_admit(batch, fingerprint)));
    if (batch->is_helper) return UNDULA_OK;
    path_list list = {0};
    undula_status status = key || ud_batch_is_one_file(path) ? list_path(batch, path, &list)
                           : is_folder(path)                 ? list_folder(batch, path, &list)
                                                             : list_matches(batch, path, &list);
    if (status && strcmp(undula_last_error_cause(), "missing_file") == 0)
        status = add_file(batch, path, path, 1, status);
    if (!status && list.count > 1) qsort(list.paths, list.count, sizeof *list.paths, compare_paths);
    for (size_t i = 0; i < list.count; i++) {
        if (!status)
            status = add_file(batch, key, list.paths[i], 1 / (double)list.count, UNDULA_OK);
        ud_free(list.paths[i]);
    }
    ud_free(list.paths);
    return ud_batch_settle(batch, status);
}

undula_status undula_period_batch_add_table(undula_period_batch *batch,
                                            const undula_column *columns, size_t count, size_t rows)
{
    UD_TRY(ud_batch_check(batch));
    UD_TRY(ud_batch_settle(batch, ud_batch_admit_columns(batch, columns, count, rows)));
    if (batch->is_helper) return UNDULA_OK;
    ud_catalogue *catalogue;
    hold_progress(batch, true);
    undula_status status = ud_catalogue_from_columns(&batch->job, columns, count, rows, &catalogue);
    hold_progress(batch, false);
    return status ? ud_batch_settle(batch, status) : add_catalogue(batch, catalogue, "", 1);
}

typedef struct table_parts {
    undula_period_batch *batch;
    size_t count;
    undula_table_part_fn next;
    void *context;
    ud_first_failure failure;
    bool is_passed_over;
} table_parts;

/* A helper, which it may only now turn out to be, goes through the parts and keeps none. */
static int admit_part(void *context, const undula_column **columns, size_t *rows)
{
    table_parts *parts = context;
    do {
        *columns = NULL;
        if (parts->next(parts->context, columns, rows)) return 1;
        ud_failure_note(&parts->failure,
                        ud_batch_admit_columns(parts->batch, *columns, parts->count, *rows));
        if (parts->failure.status) return 1;
    } while (parts->batch->is_helper && *columns);
    parts->is_passed_over = parts->batch->is_helper;
    return parts->is_passed_over;
}

undula_status undula_period_batch_add_table_parts(undula_period_batch *batch, size_t count,
                                                  undula_table_part_fn next, void *context)
{
    UD_TRY(ud_batch_check(batch));
    ud_catalogue *catalogue;
    hold_progress(batch, true);
    table_parts parts = {batch, count, next, .context = context};
    undula_status status =
        ud_catalogue_from_parts(&batch->job, count, next ? admit_part : NULL, &parts, &catalogue);
    hold_progress(batch, false);
    if (parts.is_passed_over) return UNDULA_OK;
    if (parts.failure.status) status = ud_failure_raise(&parts.failure);
    return status ? ud_batch_settle(batch, status) : add_catalogue(batch, catalogue, "", 1);
}

undula_status undula_period_batch_add_curve(undula_period_batch *batch, const char *key,
                                            const undula_light_curve *curve, const char *notices)
{
    UD_TRY(ud_batch_check(batch));
    if (!key || !curve)
        return ud_batch_settle(batch, ud_fail(UNDULA_EINVAL, "key and curve must not be NULL"));
    const uint32_t points = batch->company.ranks.count > 1 ? ud_ledger_checksum(&curve->info) : 0;
    UD_TRY(ud_batch_settle(batch, ud_batch_admit(batch, ud_fingerprint_text(points, key))));
    if (batch->is_helper) return UNDULA_OK;
    const ud_batch_input input = {key, "", 1, .curve = curve, .notices = notices};
    return ud_batch_settle(batch, ud_batch_add(batch, &input));
}

undula_status undula_period_batch_add_failure(undula_period_batch *batch, const char *key,
                                              const char *error)
{
    UD_TRY(ud_batch_check(batch));
    if (!key || !error)
        return ud_batch_settle(batch, ud_fail(UNDULA_EINVAL, "key and error must not be NULL"));
    UD_TRY(ud_batch_settle(batch, ud_batch_admit(batch, ud_fingerprint_text(0, key))));
    if (batch->is_helper) return UNDULA_OK;
    const ud_batch_input input = {key, "", 1, .failure = ud_fail(UNDULA_EINVAL, "%s", error)};
    return ud_batch_settle(batch, ud_batch_add(batch, &input));
}
