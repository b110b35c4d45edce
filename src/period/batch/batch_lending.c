#include "period/batch/batch_lending.h"

#include "period/batch/batch_lot.h"

static const double SECONDS_BETWEEN_TENDINGS = 0.004;

static undula_status call_delegate(void *context)
{
    undula_period_batch *batch = context;
    ud_batch_roster_collect(&batch->roster);
    return batch->delegate(batch->delegate_context, batch->roster.waiting.count)
               ? ud_fail(UNDULA_ECANCELLED, "cancelled")
               : UNDULA_OK;
}

undula_status ud_batch_delegate(undula_period_batch *batch, size_t helpers,
                                int (*tend)(void *context, size_t waiting), void *context)
{
    UD_TRY(ud_batch_check(batch));
    if (batch->company.ranks.count > 1)
        return ud_batch_settle(batch, ud_fail_because(UNDULA_EINVAL, "ranks",
                                                      "a batch takes ranks or an executor, not "
                                                      "both; drop one, or give ranks=one"));
    batch->delegate = tend;
    batch->delegate_context = context;
    const ud_roster_keeper keeper = {call_delegate, batch, SECONDS_BETWEEN_TENDINGS, helpers};
    return ud_batch_settle(
        batch, ud_batch_roster_open(&batch->roster, &batch->job, &batch->queue, keeper));
}

undula_status ud_batch_lend(undula_period_batch *batch, size_t most, char **lot, size_t *length,
                            size_t *count)
{
    ud_text bytes;
    const undula_status status = ud_lot_lend(batch, most, &bytes, count);
    *lot = bytes.data;
    *length = bytes.length;
    return status;
}

undula_status ud_batch_take_back(undula_period_batch *batch, const char *results, size_t length,
                                 size_t *count)
{
    size_t again;
    return ud_lot_take_back(batch, results, length, count, &again);
}

static undula_status search_lot(undula_period_batch *helper, const char *lot, size_t length,
                                ud_parcel *results)
{
    UD_TRY(ud_lot_accept(helper, lot, length));
    while (helper->queue.taken < helper->queue.added) {
        UD_TRY(ud_batch_report_progress(helper));
        UD_TRY(ud_batch_queue_wait(&helper->queue, UD_QUEUE_MOMENT));
        UD_TRY(ud_lot_gather(helper, results));
    }
    return UNDULA_OK;
}

undula_status ud_batch_serve(const undula_options *const *searches, size_t count,
                             const undula_options *options, const char *lot, size_t length,
                             char **results, size_t *results_length)
{
    undula_period_batch *helper = NULL;
    ud_parcel gathered = {0};
    ud_text bytes = {0};
    undula_status status = ud_batch_open_for_json(searches, count, options,
                                                  (ud_batch_client){.only_serves = true}, &helper);
    if (!status) status = search_lot(helper, lot, length, &gathered);
    if (!status) status = ud_lot_seal(&gathered, &bytes);
    ud_text_free(&gathered.written);
    undula_period_batch_destroy(helper);
    *results = bytes.data;
    *results_length = bytes.length;
    return status;
}
