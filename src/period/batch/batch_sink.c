#include "period/batch/batch_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/option_value.h"
#include "period/batch/batch_records.h"
#include "period/batch/batch_text.h"

#define OTHER_FORMATS                                                                           \
    "parquet|pq|gz|bz2|xz|zip|fits|fit|ecsv|tsv|tbl|ipac|vot|xml|xls|xlsx|npy|npz|h5|hdf5|svg|" \
    "png|pdf"
#define OR_START_AGAIN "name another output, or turn resume off (--no-resume) to replace it"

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

/* Takes over the descriptor. */
static undula_status hold_journal(ud_sink *sink, int descriptor)
{
    FILE *stream = fdopen(descriptor, "ab");
    if (!stream) {
        undula_status status = cannot_write(sink->journal.data);
        close(descriptor);
        return status;
    }
    setvbuf(stream, NULL, _IONBF, 0);
    if (sink->stream) fclose(sink->stream);
    sink->stream = stream;
    return UNDULA_OK;
}

static undula_status lock_journal(ud_sink *sink, const ud_monitor *monitor)
{
    const char *journal = sink->journal.data;
    for (;;) {
        int descriptor = open(journal, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0) return cannot_write(journal);
        int refusal = flock(descriptor, LOCK_EX | LOCK_NB) ? errno : 0;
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
        close(descriptor);
    }
}

/* ---- Resuming ---- */

/* The rows of one curve and method, which are kept together or not at all. */
typedef struct group {
    ud_text rows;
    ud_ledger_entry curve;
    uint32_t marks, checksum;
    long rank; /* of the last row */
} group;

static undula_status check_record(const ud_sink_request *request, const ud_sink *sink,
                                  const ud_records *from, uint32_t *search_bit)
{
    const char *format = ud_record_text(from, UD_RECORD_FORMAT);
    const char *ours = ud_batch_format_name(&sink->layout);
    if (strcmp(format, ours) != 0)
        return ud_fail(UNDULA_EINVAL,
                       "%s holds rows in the format %s, and this run writes %s (see the option "
                       "wide); " OR_START_AGAIN,
                       from->path, ud_quoted(format).text, ours);
    *search_bit = 0;
    for (size_t i = 0; i < request->searches->count; i++) {
        const ud_batch_search *search = &request->searches->list[i];
        const char *method = ud_record_text(from, UD_RECORD_METHOD);
        if (!ud_same_word(method, strlen(method), search->method->name)) continue;
        const char *then = ud_record_text(from, UD_RECORD_SETTINGS);
        const char *now = ud_text_string(&search->settings);
        if (strcmp(then, now) != 0)
            return ud_fail_because(UNDULA_EINVAL, "resume",
                                   "%s holds %s results for other settings (%s, and now %s); give "
                                   "the same ones, " OR_START_AGAIN,
                                   from->path, search->method->name, *then ? then : "the defaults",
                                   *now ? now : "the defaults");
        *search_bit = 1U << i;
    }
    return UNDULA_OK;
}

static undula_status keep_group(ud_sink *sink, group *last, FILE *to)
{
    UD_TRY(put(to, &last->rows, sink->journal.data));
    if (last->rows.length && last->marks) {
        UD_TRY(ud_ledger_mark(&sink->ledger, last->curve, last->marks));
        UD_TRY(ud_ledger_mark(&sink->versions, ud_ledger_version(last->curve, last->checksum),
                              last->marks));
    }
    ud_batch_clear(&last->rows);
    return UNDULA_OK;
}

static undula_status copy_records(const ud_sink_request *request, ud_sink *sink, ud_records *from,
                                  group *last, FILE *to)
{
    for (;;) {
        bool found;
        UD_TRY(ud_records_next(from, &found));
        if (!found) return UNDULA_OK;
        UD_TRY(ud_progress(request->monitor, 0));
        uint32_t marks;
        UD_TRY(check_record(request, sink, from, &marks));
        long rank = strtol(ud_record_text(from, UD_RECORD_RANK), NULL, 10);
        if (rank <= 1 || rank != last->rank + 1) UD_TRY(keep_group(sink, last, to));
        last->rank = rank;
        if (!last->rows.length) {
            const char *file = ud_record_text(from, UD_RECORD_FILE);
            bool is_there =
                ud_ledger_identify(ud_record_text(from, UD_RECORD_KEY), file, &last->curve);
            last->marks = marks | (marks && *file && !is_there ? UD_LEDGER_FILE_GONE : 0);
            last->checksum = (uint32_t)strtoul(ud_record_text(from, UD_RECORD_CHECKSUM), NULL, 10);
        }
        ud_text_append(&last->rows, from->row.data, from->row.length);
        for (size_t i = from->name_count; !from->is_json && i < sink->layout.count; i++)
            ud_batch_put(&last->rows, ",");
        ud_batch_put(&last->rows, "\n");
        if (!rank || rank >= strtol(ud_record_text(from, UD_RECORD_PEAKS), NULL, 10))
            UD_TRY(keep_group(sink, last, to));
    }
}

/* The last curve of what is resumed lacks some of its peaks. */
static undula_status settle_last_group(ud_sink *sink, const ud_records *from, group *last, FILE *to)
{
    if (from->may_be_torn && !from->ends_in_return) return UNDULA_OK;
    last->rows.length--;
    ud_batch_put(&last->rows, "\r\n");
    return keep_group(sink, last, to);
}

/* `from` is NULL if there is nothing to resume. */
static undula_status write_start(const ud_sink_request *request, ud_sink *sink, ud_records *from,
                                 FILE *to, const char *path)
{
    for (size_t i = 0; from && i < from->name_count; i++)
        UD_TRY(ud_batch_layout_add(&sink->layout, from->names[i]));
    UD_TRY(ud_batch_layout_complete(&sink->layout, request->searches));
    group last = {0};
    if (!sink->is_json) ud_batch_put_header(&last.rows, &sink->layout);
    undula_status status = put(to, &last.rows, path);
    ud_batch_clear(&last.rows);
    if (!status && from) status = copy_records(request, sink, from, &last, to);
    if (!status && from && last.rows.length) status = settle_last_group(sink, from, &last, to);
    ud_text_free(&last.rows);
    return status;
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
    flock(descriptor, LOCK_EX | LOCK_NB);
    undula_status status = write_start(request, sink, from, draft.stream, sink->journal.data);
    status = ud_output_close(&draft, status);
    if (!status) return hold_journal(sink, descriptor);
    close(descriptor);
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
        "%s exists, and is not a table of results to add to (%s); " OR_START_AGAIN, request->path,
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
    UD_TRY(ud_output_open(request->path, &sink->pipe));
    if (!sink->pipe.draft)
        return write_start(request, sink, NULL, sink->pipe.stream, request->path);
    ud_batch_put(&sink->path, sink->pipe.path);
    ud_text_add(&sink->journal, "%s" UD_JOURNAL_SUFFIX, sink->pipe.path);
    ud_output_close(&sink->pipe, UNDULA_ECANCELLED);
    UD_TRY(ud_text_status(&sink->path));
    UD_TRY(ud_text_status(&sink->journal));
    UD_TRY(lock_journal(sink, request->monitor));

    ud_records older = {0};
    undula_status status =
        request->settings->resume ? open_older(request, sink, &older) : UNDULA_OK;
    if (!status) status = start_journal(request, sink, older.is_ours ? &older : NULL);
    if (!status && !request->settings->resume) sink->is_ahead = false;
    ud_records_close(&older);
    return status;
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
    if (!sink->is_ahead) return UNDULA_OK;
    if ((fsync(fileno(sink->stream)) && errno != EINVAL) ||
        rename(sink->journal.data, sink->path.data))
        return cannot_write(sink->path.data);
    if (sink->replaces_unasked) ud_notice(monitor, "replaced the older %s", sink->path.data);
    fclose(sink->stream);
    sink->stream = NULL;
    return UNDULA_OK;
}

void ud_sink_close(ud_sink *sink)
{
    if (sink->stream && !sink->is_ahead) unlink(sink->journal.data);
    if (sink->stream) fclose(sink->stream);
    ud_output_close(&sink->pipe, UNDULA_ECANCELLED);
    ud_batch_layout_free(&sink->layout);
    ud_ledger_free(&sink->ledger);
    ud_ledger_free(&sink->versions);
    ud_text_free(&sink->path);
    ud_text_free(&sink->journal);
    *sink = (ud_sink){0};
}
