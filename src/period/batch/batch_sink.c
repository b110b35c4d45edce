#include "period/batch/batch_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_lock.h"
#include "base/option_value.h"
#include "period/batch/batch_text.h"

#define UD_OR_START_AGAIN "name another output, or turn resume off (--no-resume) to replace it"
#define OTHER_FORMATS                                                                           \
    "parquet|pq|gz|bz2|xz|zip|fits|fit|ecsv|tsv|tbl|ipac|vot|xml|xls|xlsx|npy|npz|h5|hdf5|svg|" \
    "png|pdf"

static bool ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && ud_same_word(path + length - tail, tail, ending);
}

static undula_status cannot_write(const char *path)
{
    return ud_fail(UNDULA_EFAILED, "cannot write %s: %s", path, strerror(errno));
}

static undula_status put(FILE *stream, const ud_text *text, const char *path)
{
    UD_TRY(ud_text_status(text));
    bool is_written = !text->length || fwrite(text->data, text->length, 1, stream) == 1;
    return is_written ? UNDULA_OK : cannot_write(path);
}

static void close_locked(int descriptor)
{
    ud_file_unlock(descriptor);
    close(descriptor);
}

/* Takes over the descriptor. */
static undula_status hold_journal(ud_sink *sink, int descriptor)
{
    FILE *stream = fdopen(descriptor, "ab");
    if (!stream) {
        undula_status status = cannot_write(sink->journal.data);
        close_locked(descriptor);
        return status;
    }
    setvbuf(stream, NULL, _IONBF, 0);
    ud_file_close_locked(&sink->stream);
    sink->stream = stream;
    return UNDULA_OK;
}

static undula_status lock_journal(ud_sink *sink, const ud_monitor *monitor)
{
    const char *journal = sink->journal.data;
    for (;;) {
        int descriptor = open(journal, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0) return cannot_write(journal);
        int refusal = ud_file_lock(descriptor, false);
        struct stat held, named;
        if (refusal == EWOULDBLOCK) {
            close(descriptor);
            return ud_fail(UNDULA_EFAILED,
                           "another run is writing %s; wait for it, or name another output",
                           sink->path.data);
        }
        if (refusal)
            ud_notice(monitor, "cannot lock %s (%s); let no other run write it meanwhile", journal,
                      strerror(refusal));
        /* Its last holder may have renamed it between the opening and the locking. */
        if (refusal || fstat(descriptor, &held) ||
            (!stat(journal, &named) && held.st_ino == named.st_ino)) {
            sink->is_ahead = lseek(descriptor, 0, SEEK_END) > 0;
            return hold_journal(sink, descriptor);
        }
        close_locked(descriptor);
    }
}

/* ---- Resuming ---- */

undula_status ud_sink_note(ud_sink *sink, const ud_group *group)
{
    if (!group->marks) return UNDULA_OK;
    UD_TRY(ud_ledger_mark(&sink->ledger, group->curve, group->marks));
    return ud_ledger_mark(&sink->versions, ud_ledger_version(group->curve, group->checksum),
                          group->marks);
}

typedef struct copying {
    ud_sink *sink;
    FILE *to;
} copying;

static undula_status copy_group(void *context, const ud_group *group)
{
    const copying *copy = context;
    UD_TRY(put(copy->to, &group->rows, copy->sink->journal.data));
    UD_TRY(ud_shards_pass_over(&copy->sink->shards, group));
    return ud_sink_note(copy->sink, group);
}

/* `from` is NULL if there is nothing to resume. */
static undula_status write_start(const ud_sink_request *request, ud_sink *sink, ud_records *from,
                                 FILE *to, const char *path)
{
    for (size_t i = 0; from && i < from->name_count; i++)
        UD_TRY(ud_batch_layout_add(&sink->layout, from->names[i]));
    UD_TRY(ud_batch_layout_complete(&sink->layout, request->searches));
    UD_TRY(ud_shards_add_columns(sink));
    ud_text header = {0};
    if (!sink->is_json) ud_batch_put_header(&header, &sink->layout);
    undula_status status = put(to, &header, path);
    ud_text_free(&header);
    const ud_group_reader reader = {request->searches, &sink->layout,        request->monitor,
                                    copy_group,        &(copying){sink, to}, UD_OR_START_AGAIN};
    return status || !from ? status : ud_groups_read(&reader, from);
}

/* The new journal is locked before it takes the old one's name. */
static undula_status start_journal(const ud_sink_request *request, ud_sink *sink, ud_records *from)
{
    ud_output draft;
    UD_TRY(ud_output_open(sink->journal.data, &draft));
    struct stat older;
    if (stat(sink->path.data, &older) == 0) fchmod(fileno(draft.stream), older.st_mode & 0777);
    int descriptor = fcntl(fileno(draft.stream), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return ud_output_close(&draft, cannot_write(sink->journal.data));
    ud_file_lock(descriptor, false);
    undula_status status = write_start(request, sink, from, draft.stream, sink->journal.data);
    status = ud_output_close(&draft, status);
    if (!status) return hold_journal(sink, descriptor);
    close_locked(descriptor);
    return status;
}

static undula_status holds_only_the_lone_curve(const ud_sink_request *request, const char *path,
                                               bool *holds)
{
    ud_ledger_entry lone, each;
    ud_ledger_identify(request->lone_key, request->lone_file, &lone);
    ud_records records;
    undula_status status = ud_records_open(path, &records);
    *holds = records.is_ours;
    for (bool found = true; !status && found && *holds;) {
        status = ud_records_next(&records, &found);
        ud_ledger_identify(ud_record_text(&records, UD_RECORD_KEY),
                           ud_record_text(&records, UD_RECORD_FILE), &each);
        *holds = !found || each.high == lone.high;
    }
    ud_records_close(&records);
    return status;
}

/* Finds what to resume: the journal of a run that was cut short, or else the output. */
static undula_status open_older(const ud_sink_request *request, ud_sink *sink, ud_records *older)
{
    struct stat output, journal;
    bool exists = stat(sink->path.data, &output) == 0 && output.st_size > 0;
    if (sink->is_ahead) {
        if (exists && !stat(sink->journal.data, &journal) && output.st_mtime > journal.st_mtime)
            return ud_fail_because(UNDULA_EINVAL, "resume",
                                   "%s has changed since a run that was cut short left %s; remove "
                                   "the one that you do not want",
                                   sink->path.data, sink->journal.data);
        UD_TRY(ud_records_open(sink->journal.data, older));
        older->may_be_torn = true;
        if (older->is_ours && ungetc(fgetc(older->stream), older->stream) != EOF) return UNDULA_OK;
        ud_records_close(older); /* it has no row yet */
        sink->is_ahead = false;
    }
    if (exists && request->lone_key) {
        UD_TRY(holds_only_the_lone_curve(request, sink->path.data, &sink->replaces_unasked));
        if (sink->replaces_unasked) return UNDULA_OK;
    }
    UD_TRY(ud_records_open(sink->path.data, older));
    if (older->is_empty || (older->is_ours && older->is_json == sink->is_json)) return UNDULA_OK;
    return ud_fail_because(
        UNDULA_EINVAL, "resume",
        "%s exists, and is not a table of results to add to (%s); " UD_OR_START_AGAIN,
        sink->name.data,
        sink->is_json ? "JSON Lines that have " UD_FORMAT_COLUMN
                      : "UTF-8, with commas and line feeds, and " UD_FORMAT_COLUMN
                        " in its first line");
}

static undula_status choose_format(const ud_sink_request *request, ud_sink *sink)
{
    const char *path = request->path;
    const ud_batch_settings *settings = request->settings;
    sink->is_json =
        ends_with(path, ".jsonl") || ends_with(path, ".ndjson") || ends_with(path, ".json");
    sink->layout.wide = settings->wide;
    sink->layout.raw_points = settings->store_raw ? (size_t)settings->downsample_points : 0;
    const char *dot = strrchr(path, '.');
    if (dot && ud_find_word(OTHER_FORMATS, dot + 1) >= 0)
        return ud_fail(UNDULA_EINVAL,
                       "cannot write %s in that format; name a .csv or .jsonl file, or write "
                       "Parquet from Python",
                       path);
    if (settings->store_raw && !sink->is_json)
        return ud_fail_because(UNDULA_EINVAL, "store_raw",
                               "a row of CSV cannot hold the spectrum of store_raw; name a .jsonl "
                               "file");
    return UNDULA_OK;
}

undula_status ud_sink_open(const ud_sink_request *request, ud_sink *sink)
{
    *sink = (ud_sink){0};
    UD_TRY(choose_format(request, sink));
    ud_batch_put(&sink->whole, request->path);
    ud_shard_name(request->path, request->shard, &sink->name);
    UD_TRY(ud_text_status(&sink->whole));
    UD_TRY(ud_text_status(&sink->name));
    UD_TRY(ud_output_open(sink->name.data, &sink->pipe));
    if (!sink->pipe.draft)
        return write_start(request, sink, NULL, sink->pipe.stream, request->path);
    ud_batch_put(&sink->path, sink->pipe.path);
    ud_text_add(&sink->journal, "%s" UD_JOURNAL_SUFFIX, sink->pipe.path);
    ud_output_close(&sink->pipe, UNDULA_ECANCELLED);
    UD_TRY(ud_text_status(&sink->path));
    UD_TRY(ud_text_status(&sink->journal));
    UD_TRY(lock_journal(sink, request->monitor));

    const bool minds_shards = request->settings->resume && !request->lone_key;
    if (minds_shards && !request->shard.count) UD_TRY(ud_shards_list(sink));
    ud_records older = {0};
    undula_status status =
        request->settings->resume ? open_older(request, sink, &older) : UNDULA_OK;
    if (!status) status = start_journal(request, sink, older.is_ours ? &older : NULL);
    if (!status && !request->settings->resume) sink->is_ahead = false;
    ud_records_close(&older);
    return status || !minds_shards ? status : ud_shards_read(request, sink);
}

uint32_t ud_sink_holds(const ud_sink *sink, const char *key, const char *file, uint32_t checksum)
{
    ud_ledger_entry curve;
    ud_ledger_identify(key, file, &curve);
    return ud_ledger_marks(&sink->versions, ud_ledger_version(curve, checksum)) |
           ud_ledger_marks(&sink->versions, ud_ledger_version(curve, 0));
}

void ud_sink_render(const ud_sink *sink, const ud_batch_result *result, ud_text *out)
{
    if (!sink->is_json) {
        ud_batch_put_rows(out, &sink->layout, result);
        return;
    }
    ud_batch_put(out, "{");
    ud_batch_put_members(out, &sink->layout, result);
    ud_batch_put(out, "}\n");
}

undula_status ud_sink_write(ud_sink *sink, const ud_text *rows)
{
    if (sink->pipe.stream) {
        UD_TRY(put(sink->pipe.stream, rows, sink->pipe.path));
        return fflush(sink->pipe.stream) ? cannot_write(sink->pipe.path) : UNDULA_OK;
    }
    sink->is_ahead = true;
    undula_status status = put(sink->stream, rows, sink->journal.data);
    return status ? ud_fail(status, "%s; the same run will go on from there", undula_last_error())
                  : UNDULA_OK;
}

undula_status ud_sink_publish(ud_sink *sink, const ud_monitor *monitor)
{
    if (!sink->stream) return ud_output_close(&sink->pipe, UNDULA_OK);
    UD_TRY(ud_shards_write_the_rest(sink));
    if (!sink->is_ahead) return UNDULA_OK;
    if ((fsync(fileno(sink->stream)) && errno != EINVAL) ||
        rename(sink->journal.data, sink->path.data))
        return cannot_write(sink->path.data);
    if (sink->replaces_unasked) ud_notice(monitor, "replaced the older %s", sink->path.data);
    ud_shards_sum_up(sink, monitor);
    ud_file_close_locked(&sink->stream);
    return UNDULA_OK;
}

void ud_sink_close(ud_sink *sink)
{
    if (sink->stream && !sink->is_ahead) unlink(sink->journal.data);
    ud_file_close_locked(&sink->stream);
    ud_output_close(&sink->pipe, UNDULA_ECANCELLED);
    ud_batch_layout_free(&sink->layout);
    ud_ledger_free(&sink->ledger);
    ud_ledger_free(&sink->versions);
    ud_shards_free(&sink->shards);
    ud_text *texts[] = {&sink->whole, &sink->name, &sink->path, &sink->journal};
    for (size_t i = 0; i < UD_COUNT(texts); i++) ud_text_free(texts[i]);
    *sink = (ud_sink){0};
}
