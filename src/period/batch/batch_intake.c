/* A batch's curves, on their way in. */
#include "base/memory.h"
#include "period/batch/batch.h"
#include "period/batch/batch_text.h"
#include "period/curve/curve_copy.h"

/* Sets a bit for each search that the output holds, and UD_LEDGER_SEEN for a curve that came
 * before, which gets no second row. */
static undula_status look_up(undula_period_batch *batch, const ud_batch_input *input,
                             ud_batch_item *item, uint32_t *held)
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

static size_t row_bytes(const undula_period_batch *batch, const ud_batch_search *search)
{
    enum { FOR_A_PEAK = 400, FOR_A_TRIAL = 44 };
    size_t copies = (size_t)batch->has_sink + (batch->client.describe != NULL);
    return copies * (FOR_A_PEAK * (search->n_best + 1) +
                     FOR_A_TRIAL * UD_MIN(batch->layout.raw_points, UD_MAX_TRIALS));
}

static double share_of(const undula_period_batch *batch, const ud_batch_input *input)
{
    const double inputs = (double)batch->client.expected;
    return inputs > 0 ? input->part / inputs * (double)UD_MAX(batch->shard.count, 1) : 0;
}

static undula_status fill(undula_period_batch *batch, const ud_batch_input *input, uint32_t held,
                          ud_batch_item *item)
{
    item->key = ud_copy_string(input->key, strlen(input->key));
    item->file = ud_copy_string(input->file, strlen(input->file));
    if (!item->key || !item->file) return UNDULA_ENOMEM;
    item->share = share_of(batch, input);
    if (item->failure.status) return UNDULA_OK;
    if (held & UD_LEDGER_SEEN) {
        batch->summary.n_skipped += batch->searches.count;
        return UNDULA_OK;
    }
    ud_batch_item_assign(item, &batch->searches, held);
    for (size_t i = 0; i < batch->searches.count; i++)
        item->bytes += row_bytes(batch, &batch->searches.list[i]);
    item->fetch = input->fetch;
    item->table = input->table;
    item->index = input->index;
    if (input->curve) item->curve = ud_curve_share(input->curve);
    if (input->curve) item->bytes += 4 * sizeof(double) * input->curve->info.count;
    if (input->notices && *input->notices) ud_text_add(&item->notices, "%s\n", input->notices);
    return ud_text_status(&item->notices);
}

undula_status ud_batch_add(undula_period_batch *batch, const ud_batch_input *input)
{
    if (!input->is_of_all_shards && !ud_shard_has(batch->shard, input->key))
        return ud_batch_advance(batch, false);
    ud_batch_failure failure = {0};
    if (input->failure) ud_batch_fail(&failure, input->failure);
    ud_batch_item *item = ud_batch_item_create(&batch->searches);
    if (!item) {
        ud_free(failure.message);
        return UNDULA_ENOMEM;
    }
    item->failure = failure;
    uint32_t held = 0;
    undula_status status = batch->has_sink ? look_up(batch, input, item, &held) : UNDULA_OK;
    if (!status) status = fill(batch, input, held, item);
    if (!status) status = ud_batch_advance(batch, false);
    if (status) {
        ud_batch_item_destroy(item);
        return status;
    }
    batch->summary.n_inputs++;
    if (batch->roster.ring)
        ud_batch_roster_add(&batch->roster, item);
    else
        ud_batch_queue_add(&batch->queue, item);
    return UNDULA_OK;
}
