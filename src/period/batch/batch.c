#include "period/batch/batch.h"

#include "base/memory.h"
#include "period/batch/batch_text.h"
#include "period/curve/curve_copy.h"

enum { CURVES_WITH_NOTICES_TOLD = 5 };

static const double MEBIBYTE = 1 << 20;

/* ---- Rows, on their way out ---- */

static size_t count_stored(const ud_batch_item *item)
{
    size_t count = 0;
    for (size_t k = 0; k < item->task_count; k++) count += item->tasks[k].is_stored;
    return count;
}

/* Another curve may have taken the key of a file that is gone. Otherwise new points would leave
 * stale rows. */
static undula_status recall(void *context, ud_batch_item *item)
{
    const undula_batch *batch = context;
    item->checksum = ud_ledger_checksum(&item->curve->info);
    if (!count_stored(item)) return UNDULA_OK;
    uint32_t held = ud_sink_holds(&batch->sink, item->key, item->file, item->checksum) |
                    (ud_sink_holds(&batch->sink, item->key, "", item->checksum) & item->moved);
    for (size_t k = 0; k < item->task_count; k++) {
        if (!item->tasks[k].is_stored || held >> k & 1) continue;
        item->tasks[k].is_stored = false;
        if (item->moved >> k & 1) continue;
        return ud_fail_because(
            UNDULA_EINVAL, "resume",
            "%sthe curve has changed since %s got its rows; remove them, name "
            "another output, or turn resume off (--no-resume)",
            ud_curve_source(item->fetch || !*item->file ? item->key : item->file).text,
            batch->sink.path.data);
    }
    item->moved &= held;
    return UNDULA_OK;
}

static void render(void *context, ud_batch_task *task, const ud_batch_result *result)
{
    const undula_batch *batch = context;
    const ud_batch_client *client = &batch->client;
    if (batch->has_sink && !task->is_stored) ud_sink_render(&batch->sink, result, &task->stored);
    if (client->describe) client->describe(client->context, &batch->layout, result, &task->shown);
}

static void tell_lines(const undula_batch *batch, const ud_batch_item *item, const ud_text *lines)
{
    ud_label name = ud_curve_source(*item->file ? NULL : item->key);
    for (const char *at = ud_text_string(lines); *at;) {
        size_t length = strcspn(at, "\n");
        ud_notice(&batch->job.monitor, "%s%.*s", name.text, (int)length, at);
        at += length + (at[length] != '\0');
    }
}

static void tell_asides(undula_batch *batch, const ud_text *lines)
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

static void tell_notices(undula_batch *batch, const ud_batch_item *item)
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

static undula_status deliver_row(undula_batch *batch, const ud_batch_item *item,
                                 ud_batch_task *task)
{
    const ud_batch_failure *failure = task ? &task->failure : &item->failure;
    const char *message = failure->message ? failure->message : "out of memory";
    if (failure->is_fatal) return ud_fail_because(failure->status, failure->cause, "%s", message);
    undula_batch_row row = {.key = item->key,
                            .file = item->file,
                            .method = task ? task->search->method->name : "",
                            .status = failure->status,
                            .error = failure->status ? message : "",
                            .error_cause = failure->status ? failure->cause : "",
                            .json = task && !failure->status ? ud_text_string(&task->shown) : ""};
    if (!task || failure->status) {
        batch->summary.n_failed++;
    } else if (task->is_stored) {
        batch->summary.n_skipped++;
        if (!batch->client.lone_key) return UNDULA_OK;
    } else {
        if (batch->has_sink) UD_TRY(ud_sink_write(&batch->sink, &task->stored));
        batch->summary.n_done++;
    }
    return batch->client.take ? batch->client.take(batch->client.context, &row, task) : UNDULA_OK;
}

static undula_status deliver(undula_batch *batch, ud_batch_item *item)
{
    batch->done += item->share;
    size_t stored = count_stored(item);
    bool is_done = stored && stored == item->task_count && !batch->client.lone_key;
    /* A file may be put away once it is searched. */
    if (is_done && item->failure.status && strcmp(item->failure.cause, "missing_file") == 0)
        item->failure.status = UNDULA_OK;
    batch->moved += item->moved && !item->failure.status;
    if (!is_done) tell_notices(batch, item);
    if (item->failure.status) return deliver_row(batch, item, NULL);
    for (size_t k = 0; k < item->task_count; k++) UD_TRY(deliver_row(batch, item, &item->tasks[k]));
    return UNDULA_OK;
}

static undula_status report_progress(undula_batch *batch)
{
    ud_monitor *monitor = &batch->job.monitor;
    if (!monitor->callbacks.progress || ud_clock() < monitor->next_report) return UNDULA_OK;
    return ud_progress(monitor, batch->done + ud_batch_queue_progress(&batch->queue));
}

/* Delivers what is finished, and goes on until the queue has room, or until it is empty. */
static undula_status advance(undula_batch *batch, bool to_the_end)
{
    ud_batch_queue *queue = &batch->queue;
    for (;;) {
        UD_TRY(report_progress(batch));
        ud_batch_item *item = ud_batch_queue_take(queue);
        if (!item && (to_the_end ? queue->taken == queue->added : !ud_batch_queue_is_full(queue)))
            return UNDULA_OK;
        undula_status status = item ? deliver(batch, item) : ud_batch_queue_wait(queue);
        ud_batch_item_destroy(item);
        UD_TRY(status);
    }
}

undula_status ud_batch_drain(undula_batch *batch)
{
    return advance(batch, true);
}

/* ---- Curves, on their way in ---- */

/* Sets a bit for each search that the output holds, and UD_LEDGER_SEEN for a curve that came
 * before, which gets no second row. */
static undula_status look_up(undula_batch *batch, const ud_batch_input *input, ud_batch_item *item,
                             uint32_t *held)
{
    ud_ledger *ledger = &batch->sink.ledger;
    ud_ledger_entry curve, key_alone;
    bool is_file = ud_ledger_identify(input->key, input->file, &curve);
    *held = ud_ledger_marks(ledger, curve);
    if (*held & UD_LEDGER_SEEN) {
        if (is_file)
            batch->repeated++;
        else if (!item->failure.status)
            ud_batch_fail(
                &item->failure,
                ud_fail(UNDULA_EINVAL,
                        "%san earlier curve has this key; give each curve a key of its own",
                        ud_curve_source(input->key).text));
        return UNDULA_OK;
    }
    ud_ledger_identify(input->key, "", &key_alone);
    uint32_t by_key = is_file ? ud_ledger_marks(ledger, key_alone) : 0;
    if (by_key & UD_LEDGER_FILE_GONE) item->moved = by_key & ~*held & UD_LEDGER_SEARCHES;
    *held |= item->moved;
    return ud_ledger_mark(ledger, curve, UD_LEDGER_SEEN);
}

static size_t row_bytes(const undula_batch *batch, const ud_batch_search *search)
{
    enum { FOR_A_PEAK = 400, FOR_A_TRIAL = 44 };
    size_t copies = (size_t)batch->has_sink + (batch->client.describe != NULL);
    return copies * (FOR_A_PEAK * (search->n_best + 1) +
                     FOR_A_TRIAL * UD_MIN(batch->layout.raw_points, UD_MAX_TRIALS));
}

static undula_status fill(undula_batch *batch, const ud_batch_input *input, uint32_t held,
                          ud_batch_item *item)
{
    item->key = ud_copy_string(input->key, strlen(input->key));
    item->file = ud_copy_string(input->file, strlen(input->file));
    if (!item->key || !item->file) return UNDULA_ENOMEM;
    item->share = batch->client.expected ? input->part / (double)batch->client.expected : 0;
    if (item->failure.status) return UNDULA_OK;
    if (held & UD_LEDGER_SEEN) {
        batch->summary.n_skipped += batch->searches.count;
        return UNDULA_OK;
    }
    for (size_t i = 0; i < batch->searches.count; i++) {
        const ud_batch_search *search = &batch->searches.list[i];
        item->tasks[item->task_count++] =
            (ud_batch_task){.item = item, .search = search, .is_stored = held >> i & 1};
        item->bytes += row_bytes(batch, search);
    }
    item->pending = 1;
    item->fetch = input->fetch;
    item->table = input->table;
    item->index = input->index;
    if (input->curve) item->curve = ud_curve_share(input->curve);
    if (input->curve) item->bytes += 4 * sizeof(double) * input->curve->info.count;
    if (input->notices && *input->notices) ud_text_add(&item->notices, "%s\n", input->notices);
    return ud_text_status(&item->notices);
}

undula_status ud_batch_add(undula_batch *batch, const ud_batch_input *input)
{
    ud_batch_failure failure = {0};
    if (input->failure) ud_batch_fail(&failure, input->failure);
    ud_batch_item *item =
        ud_alloc_zeroed(1, sizeof *item + batch->searches.count * sizeof *item->tasks);
    if (!item) {
        ud_free(failure.message);
        return UNDULA_ENOMEM;
    }
    item->failure = failure;
    uint32_t held = 0;
    undula_status status = batch->has_sink ? look_up(batch, input, item, &held) : UNDULA_OK;
    if (!status) status = fill(batch, input, held, item);
    if (!status) status = advance(batch, false);
    if (status) {
        ud_batch_item_destroy(item);
        return status;
    }
    batch->summary.n_inputs++;
    ud_batch_queue_add(&batch->queue, item);
    return UNDULA_OK;
}

/* ---- Its life ---- */

static undula_status start(undula_batch *batch, const undula_options *const *searches, size_t count,
                           const ud_batch_settings *settings)
{
    UD_TRY(ud_period_job_begin(&batch->job, searches[0]));
    UD_TRY(ud_batch_searches_create(searches, count, batch->client.lone_key != NULL,
                                    &batch->searches));
    const ud_batch_client *client = &batch->client;
    batch->layout.wide = settings->wide;
    batch->layout.raw_points = settings->store_raw ? (size_t)settings->downsample_points : 0;
    for (size_t i = 0; settings->store_raw && i < batch->searches.count; i++) {
        ud_text *noted = &batch->searches.list[i].settings;
        ud_text_add(noted, "%sstore_raw=%zu", noted->length ? " " : "", batch->layout.raw_points);
        UD_TRY(ud_text_status(noted));
    }
    UD_TRY(ud_batch_layout_complete(&batch->layout, &batch->searches));
    batch->has_sink = client->output != NULL;
    const ud_sink_request request = {client->output,      settings,         &batch->searches,
                                     &batch->job.monitor, client->lone_key, client->lone_file};
    if (batch->has_sink) UD_TRY(ud_sink_open(&request, &batch->sink));

    int threads = batch->job.threads;
    bool on_device = batch->searches.list[0].on_device;
    double budget = MEBIBYTE * ((on_device ? 96 : 32) + 4 * threads);
    double queued = MEBIBYTE * (16 + threads);
    while (budget > MEBIBYTE && ud_job_reserve(&batch->job, budget + queued, 0, "a batch", "")) {
        budget /= 2;
        queued /= 2;
    }
    batch->crew = (ud_batch_crew){.searches = &batch->searches,
                                  .threads = threads,
                                  .budget = budget,
                                  .keeps_results = client->lone_key != NULL,
                                  .recall = recall,
                                  .render = render,
                                  .context = batch};
    ud_batch_crew_connect(&batch->crew);
    batch->job.options = batch->searches.list[0].options; /* which outlive the caller's */
    return ud_batch_queue_start(&batch->queue, &batch->crew, (size_t)queued);
}

undula_status ud_batch_open(const undula_options *const *searches, size_t count,
                            const ud_batch_settings *settings, const ud_batch_client *client,
                            undula_batch **out)
{
    *out = ud_alloc_zeroed(1, sizeof **out);
    if (!*out) return UNDULA_ENOMEM;
    (*out)->client = *client;
    undula_status status = start(*out, searches, count, settings);
    if (!status) return UNDULA_OK;
    undula_batch_destroy(*out);
    *out = NULL;
    return status;
}

static void describe_as_json(void *context, const ud_batch_layout *layout,
                             const ud_batch_result *result, ud_text *out)
{
    (void)context;
    ud_batch_put(out, "{");
    ud_batch_put_members(out, layout, result);
    ud_batch_put(out, "}");
}

static undula_status hand_to_caller(void *context, const undula_batch_row *row, ud_batch_task *task)
{
    (void)task;
    const undula_batch *batch = context;
    return batch->on_row(batch->row_context, row) ? ud_fail(UNDULA_ECANCELLED, "cancelled")
                                                  : UNDULA_OK;
}

undula_status undula_batch_create(const undula_options *const *searches, size_t count,
                                  const undula_options *options, size_t expected,
                                  undula_batch_row_fn on_row, void *context, undula_batch **out)
{
    if (out) *out = NULL;
    if (!searches || !count || !out)
        return ud_fail(UNDULA_EINVAL, "searches and out must not be NULL, nor count 0");
    ud_batch_settings settings;
    ud_batch_client client = {.expected = expected, .take = on_row ? hand_to_caller : NULL};
    UD_TRY(ud_batch_settings_read(options, &settings, &client.output));
    if (on_row && !client.output) client.describe = describe_as_json;
    UD_TRY(ud_batch_open(searches, count, &settings, &client, out));
    (*out)->client.context = *out;
    (*out)->on_row = on_row;
    (*out)->row_context = context;
    return UNDULA_OK;
}

undula_status ud_batch_check(const undula_batch *batch)
{
    if (!batch) return ud_fail(UNDULA_EINVAL, "batch must not be NULL");
    if (batch->queue.is_running) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "this batch has finished or failed; create another");
}

undula_status ud_batch_settle(undula_batch *batch, undula_status status)
{
    if (status) ud_batch_queue_stop(&batch->queue);
    return status;
}

static void sum_up(const undula_batch *batch)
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

undula_status undula_batch_finish(undula_batch *batch)
{
    UD_TRY(ud_batch_check(batch));
    undula_status status = ud_batch_drain(batch);
    ud_batch_queue_stop(&batch->queue);
    if (!status) sum_up(batch);
    if (!status && batch->has_sink) status = ud_sink_publish(&batch->sink, &batch->job.monitor);
    return status;
}

const undula_batch_summary *undula_batch_describe(const undula_batch *batch)
{
    return batch ? &batch->summary : NULL;
}

void undula_batch_destroy(undula_batch *batch)
{
    if (!batch) return;
    ud_batch_queue_stop(&batch->queue);
    ud_sink_close(&batch->sink);
    ud_batch_layout_free(&batch->layout);
    ud_batch_searches_free(&batch->searches);
    ud_text_free(&batch->asides);
    ud_job_end(&batch->job, UNDULA_OK, NULL);
    ud_free(batch);
}
