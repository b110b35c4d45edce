#include "period/batch/batch.h"

#include "base/memory.h"
#include "period/batch/batch_text.h"

static const double MEBIBYTE = 1 << 20;

static undula_status start(undula_period_batch *batch, const undula_options *const *searches,
                           size_t count, const ud_batch_settings *settings)
{
    UD_TRY(ud_period_job_begin(&batch->job, searches[0]));
    const ud_batch_client *client = &batch->client;
    UD_TRY(ud_shard_parse(settings->shard, &batch->shard));
    if (!batch->is_helper && !client->lone_key)
        UD_TRY(ud_batch_join(batch, searches, count, settings));
    if (batch->is_helper) batch->job.monitor.callbacks.notice = NULL;
    UD_TRY(ud_batch_searches_create(searches, count, client->lone_key != NULL, batch->is_helper,
                                    &batch->searches));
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
                                     &batch->job.monitor, client->lone_key, client->lone_file,
                                     batch->shard};
    if (batch->has_sink && !batch->is_helper) UD_TRY(ud_sink_open(&request, &batch->sink));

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
                                  .recall = ud_batch_recall,
                                  .render = ud_batch_render,
                                  .context = batch};
    ud_batch_crew_connect(&batch->crew);
    batch->job.options = batch->searches.list[0].options; /* which outlive the caller's */
    return ud_batch_queue_start(&batch->queue, &batch->crew, (size_t)queued);
}

undula_status ud_batch_open(const undula_options *const *searches, size_t count,
                            const ud_batch_settings *settings, const ud_batch_client *client,
                            undula_period_batch **out)
{
    *out = ud_alloc_zeroed(1, sizeof **out);
    if (!*out) return UNDULA_ENOMEM;
    (*out)->client = *client;
    (*out)->is_helper = client->only_serves;
    (*out)->company.ranks = UD_ALONE;
    undula_status status = start(*out, searches, count, settings);
    status = ud_batch_settle(*out, ud_ranks_agree(&(*out)->company.ranks, status));
    if (!status) return UNDULA_OK;
    undula_period_batch_destroy(*out);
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

static undula_status hand_to_caller(void *context, const undula_period_batch_row *row,
                                    ud_batch_task *task)
{
    (void)task;
    const undula_period_batch *batch = context;
    return batch->on_row(batch->row_context, row) ? ud_fail(UNDULA_ECANCELLED, "cancelled")
                                                  : UNDULA_OK;
}

undula_status ud_batch_open_for_json(const undula_options *const *searches, size_t count,
                                     const undula_options *options, ud_batch_client client,
                                     undula_period_batch **out)
{
    if (!searches || !count || !out)
        return ud_fail(UNDULA_EINVAL, "searches and out must not be NULL, nor count 0");
    ud_batch_settings settings;
    UD_TRY(ud_batch_settings_read(options, &settings, &client.output));
    if (!client.output) client.describe = describe_as_json;
    return ud_batch_open(searches, count, &settings, &client, out);
}

undula_status undula_period_batch_create(const undula_options *const *searches, size_t count,
                                         const undula_options *options, size_t expected,
                                         undula_period_batch_row_fn on_row, void *context,
                                         undula_period_batch **out)
{
    if (out) *out = NULL;
    const ud_batch_client client = {
        .expected = expected, .take = on_row ? hand_to_caller : NULL, .takes_on_every_rank = true};
    UD_TRY(ud_batch_open_for_json(searches, count, options, client, out));
    (*out)->client.context = *out;
    (*out)->on_row = on_row;
    (*out)->row_context = context;
    return UNDULA_OK;
}

undula_status ud_batch_check(const undula_period_batch *batch)
{
    if (!batch) return ud_fail(UNDULA_EINVAL, "batch must not be NULL");
    if (batch->queue.is_running) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "this batch has finished or failed; create another");
}

static void stop(undula_period_batch *batch)
{
    ud_batch_roster_close(&batch->roster);
    ud_batch_queue_stop(&batch->queue);
}

undula_status ud_batch_settle(undula_period_batch *batch, undula_status status)
{
    if (!status) return UNDULA_OK;
    stop(batch);
    return ud_batch_part(batch, status);
}

undula_status undula_period_batch_finish(undula_period_batch *batch)
{
    UD_TRY(ud_batch_check(batch));
    undula_status status = ud_batch_work_to_the_end(batch);
    stop(batch);
    if (!status && !batch->is_helper) {
        ud_batch_sum_up(batch);
        if (batch->has_sink) status = ud_sink_publish(&batch->sink, &batch->job.monitor);
    }
    return ud_batch_part(batch, status ? status : ud_batch_share_rows(batch));
}

const undula_period_batch_summary *undula_period_batch_summarize(const undula_period_batch *batch)
{
    return batch ? &batch->summary : NULL;
}

void undula_period_batch_destroy(undula_period_batch *batch)
{
    if (!batch) return;
    stop(batch);
    if (batch->company.ranks.count > 1)
        ud_batch_part(batch, ud_fail(UNDULA_ECANCELLED, "the batch was given up unfinished"));
    ud_batch_crew_free(&batch->crew);
    ud_sink_close(&batch->sink);
    ud_batch_layout_free(&batch->layout);
    ud_batch_searches_free(&batch->searches);
    ud_text_free(&batch->asides);
    ud_job_end(&batch->job, UNDULA_OK, NULL);
    ud_free(batch);
}
