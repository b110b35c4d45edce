/* A batch's rows, on their way out. */
#include "period/batch/batch.h"
#include "period/batch/batch_text.h"

enum { CURVES_WITH_NOTICES_TOLD = 5 };

/* Another curve may have taken the key of a file that is gone. Otherwise new points would leave
 * stale rows. */
undula_status ud_batch_recall(void *context, ud_batch_item *item)
{
    const undula_period_batch *batch = context;
    if (batch->is_helper || !ud_batch_item_stored(item)) return UNDULA_OK;
    uint32_t held = ud_sink_holds(&batch->sink, item->key, item->file, item->checksum) |
                    (ud_sink_holds(&batch->sink, item->key, "", item->checksum) & item->moved);
    for (size_t k = 0; k < item->task_count; k++) {
        if (!item->tasks[k].is_stored || held >> k & 1) continue;
        item->tasks[k].is_stored = false;
        if (item->moved >> k & 1) continue;
        return ud_fail_because(
            UNDULA_EINVAL, "resume",
            "%sthe curve has changed since %s%s got its rows; remove them, name "
            "another output, or turn resume off (--no-resume)",
            ud_curve_source(item->fetch || !*item->file ? item->key : item->file).text,
            batch->sink.shards.are_read ? batch->sink.whole.data : batch->sink.path.data,
            batch->sink.shards.are_read ? " or a shard of it" : "");
    }
    item->moved &= held;
    return UNDULA_OK;
}

void ud_batch_render(void *context, ud_batch_task *task, const ud_batch_result *result)
{
    const undula_period_batch *batch = context;
    const ud_batch_client *client = &batch->client;
    if (batch->has_sink && !task->is_stored) ud_sink_render(&batch->sink, result, &task->stored);
    if (client->describe) client->describe(client->context, &batch->layout, result, &task->shown);
}

static void tell_lines(const undula_period_batch *batch, const ud_batch_item *item,
                       const ud_text *lines)
{
    ud_label name = ud_curve_source(*item->file ? NULL : item->key);
    for (const char *at = ud_text_string(lines); *at;) {
        size_t length = strcspn(at, "\n");
        ud_notice(&batch->job.monitor, "%s%.*s", name.text, (int)length, at);
        at += length + (at[length] != '\0');
    }
}

static void tell_asides(undula_period_batch *batch, const ud_text *lines)
{
    for (const char *at = ud_text_string(lines); *at;) {
        int length = (int)strcspn(at, "\n");
        char line[UD_MESSAGE_BYTES];
        ud_format(line, sizeof line, "%.*s", length, at);
        at += length + 1;
        if (strstr(ud_text_string(&batch->asides), line)) continue;
        if (batch->asides.length > UD_MESSAGE_BYTES) return;
        ud_text_add(&batch->asides, "%s\n", line);
        ud_notice(&batch->job.monitor, "%s", line);
    }
}

static void tell_notices(undula_period_batch *batch, const ud_batch_item *item)
{
    bool has_notices = item->notices.length;
    for (size_t k = 0; k < item->task_count; k++) {
        has_notices |= item->tasks[k].notices.length > 0;
        tell_asides(batch, &item->tasks[k].asides);
    }
    if (!has_notices || ++batch->noticed > CURVES_WITH_NOTICES_TOLD) return;
    tell_lines(batch, item, &item->notices);
    for (size_t k = 0; k < item->task_count; k++) tell_lines(batch, item, &item->tasks[k].notices);
}

static undula_status deliver_row(undula_period_batch *batch, const ud_batch_item *item,
                                 ud_batch_task *task)
{
    const ud_batch_failure *failure = task ? &task->failure : &item->failure;
    const char *message = failure->message ? failure->message : "out of memory";
    if (failure->is_fatal) return ud_fail_because(failure->status, failure->cause, "%s", message);
    undula_period_batch_row row = {.key = item->key,
                                   .file = item->file,
                                   .method = task ? task->search->method->name : "",
                                   .status = failure->status,
                                   .error = failure->status ? message : "",
                                   .error_cause = failure->status ? failure->cause : "",
                                   .json = task && !failure->status ? ud_text_string(&task->shown)
                                                                    : ""};
    if (!task || failure->status) {
        batch->summary.n_failed++;
    } else if (task->is_stored) {
        UD_TRY(ud_shards_write(&batch->sink, item->key, item->file, row.method, item->checksum));
        batch->summary.n_skipped++;
        if (!batch->client.lone_key) return UNDULA_OK;
    } else {
        if (batch->has_sink) UD_TRY(ud_sink_write(&batch->sink, &task->stored));
        batch->summary.n_done++;
    }
    ud_batch_keep_row(batch, &row);
    return batch->client.take ? batch->client.take(batch->client.context, &row, task) : UNDULA_OK;
}

static undula_status deliver(undula_period_batch *batch, ud_batch_item *item)
{
    batch->done += item->share;
    bool is_done = ud_batch_item_is_all_stored(item) && !batch->client.lone_key;
    /* A file may be put away once it is searched. */
    if (is_done && item->failure.status && strcmp(item->failure.cause, "missing_file") == 0)
        item->failure.status = UNDULA_OK;
    batch->moved += item->moved && !item->failure.status;
    if (!is_done) tell_notices(batch, item);
    if (item->failure.status) return deliver_row(batch, item, NULL);
    for (size_t k = 0; k < item->task_count; k++) UD_TRY(deliver_row(batch, item, &item->tasks[k]));
    return UNDULA_OK;
}

undula_status ud_batch_report_progress(undula_period_batch *batch)
{
    ud_monitor *monitor = &batch->job.monitor;
    if (!monitor->callbacks.progress || ud_clock() < monitor->next_report) return UNDULA_OK;
    return ud_progress(monitor, batch->done + batch->roster.finished_share +
                                    ud_batch_queue_progress(&batch->queue));
}

static bool must_wait(const undula_period_batch *batch, bool to_the_end)
{
    const ud_batch_roster *roster = &batch->roster;
    const ud_batch_queue *queue = &batch->queue;
    if (roster->ring)
        return to_the_end ? roster->taken < roster->added : ud_batch_roster_is_full(roster);
    return to_the_end ? queue->taken < queue->added : ud_batch_queue_is_full(queue);
}

undula_status ud_batch_advance(undula_period_batch *batch, bool to_the_end)
{
    ud_batch_roster *roster = &batch->roster;
    for (;;) {
        UD_TRY(ud_batch_report_progress(batch));
        if (roster->ring) UD_TRY(ud_batch_roster_tend(roster));
        ud_batch_item *item =
            roster->ring ? ud_batch_roster_take(roster) : ud_batch_queue_take(&batch->queue);
        if (!item && !must_wait(batch, to_the_end)) return UNDULA_OK;
        undula_status status = item           ? deliver(batch, item)
                               : roster->ring ? ud_batch_roster_wait(roster)
                                              : ud_batch_queue_wait(&batch->queue, UD_QUEUE_MOMENT);
        ud_batch_item_destroy(item);
        UD_TRY(status);
    }
}

void ud_batch_sum_up(const undula_period_batch *batch)
{
    const ud_monitor *monitor = &batch->job.monitor;
    if (batch->noticed > CURVES_WITH_NOTICES_TOLD)
        ud_notice(monitor, "%zu more curve(s) gave notices; each row of CSV or JSON keeps its own",
                  batch->noticed - CURVES_WITH_NOTICES_TOLD);
    if (batch->repeated)
        ud_notice(monitor, "%zu curve(s) came more than once, and the output has each once",
                  batch->repeated);
    if (batch->moved)
        ud_notice(monitor,
                  "%zu curve(s) were taken as done: the output has them under files that are gone",
                  batch->moved);
}
