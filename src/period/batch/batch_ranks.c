#include "period/batch/batch_ranks.h"

#include "period/batch/batch_lot.h"

#define ROWS "list of rows"

enum { ROWS_VERSION = 1 };

undula_status ud_batch_join(undula_period_batch *batch, const undula_options *const *searches,
                            size_t count, const ud_batch_settings *settings)
{
    if (ud_ranks_on_offer(batch->job.options, false) == 1) return UNDULA_OK;
    const int64_t numbers[] = {settings->resume,
                               settings->wide,
                               settings->store_raw,
                               settings->downsample_points,
                               (int64_t)batch->shard.index,
                               (int64_t)batch->shard.count};
    uint64_t fingerprint = ud_fingerprint(0, numbers, sizeof numbers);
    fingerprint = ud_fingerprint_text(fingerprint, batch->client.output);
    for (size_t i = 1; i < count; i++)
        if (searches[i]) fingerprint = ud_fingerprint_options(fingerprint, searches[i]);
    ud_batch_company *company = &batch->company;
    UD_TRY(ud_ranks_join(&company->ranks, &batch->job, fingerprint, false));
    company->inputs = batch->client.expected;
    company->notice = batch->job.monitor.callbacks.notice;
    batch->is_helper = company->ranks.rank > 0;
    return UNDULA_OK;
}

/* ---- Inputs ---- */

static undula_status compare_inputs(ud_batch_company *company, bool *are_same)
{
    uint64_t words[] = {company->inputs, ~company->inputs};
    UD_TRY(ud_ranks_largest(&company->ranks, words, UD_COUNT(words)));
    *are_same = words[0] == ~words[1];
    return UNDULA_OK;
}

static undula_status refuse_inputs(void)
{
    return ud_fail_because(
        UNDULA_EINVAL, "ranks",
        "the ranks were given different curves for one batch; give all of them "
        "the same in the same order, or each ranks=one and an output of its own");
}

static undula_status begin(undula_period_batch *batch)
{
    ud_batch_company *company = &batch->company;
    bool are_same;
    UD_TRY(compare_inputs(company, &are_same));
    if (are_same) return ud_dealer_open(batch, &company->dealer);
    if (batch->has_sink || ud_run_ranks(batch->job.options) == UD_RANKS_ALL) return refuse_inputs();
    ud_notice(&batch->job.monitor, "the ranks have different curves, so each searches its own; "
                                   "ranks=one says so beforehand");
    batch->job.monitor.callbacks.notice = company->notice;
    batch->is_helper = false;
    return ud_ranks_leave(&company->ranks, UNDULA_OK);
}

undula_status ud_batch_admit(undula_period_batch *batch, uint64_t fingerprint)
{
    ud_batch_company *company = &batch->company;
    if (company->ranks.count == 1) return UNDULA_OK;
    company->inputs = ud_fingerprint(company->inputs, &fingerprint, sizeof fingerprint);
    if (!company->dealer) return begin(batch);
    return batch->is_helper ? ud_dealer_follow(company->dealer) : UNDULA_OK;
}

/* One that is not valid is left for its reader to refuse. */
static uint64_t with_column(uint64_t so_far, const undula_column *column, size_t rows)
{
    so_far = ud_fingerprint_text(ud_fingerprint_text(so_far, column->name), column->unit);
    if (!column->data || !column->type || (unsigned)column->type > UNDULA_COLUMN_TEXT)
        return so_far;
    const size_t width = column->type == UNDULA_COLUMN_FLOAT32 ? sizeof(float) : sizeof(double);
    for (size_t row = 0; row < rows; row++) {
        if (column->missing && column->missing[row])
            so_far = ud_fingerprint_text(so_far, NULL);
        else if (column->type == UNDULA_COLUMN_TEXT)
            so_far = ud_fingerprint_text(so_far, ((const char *const *)column->data)[row]);
        else
            so_far = ud_fingerprint(so_far, (const char *)column->data + row * width, width);
    }
    return so_far;
}

undula_status ud_batch_admit_columns(undula_period_batch *batch, const undula_column *columns,
                                     size_t count, size_t rows)
{
    uint64_t fingerprint = 0;
    for (size_t c = 0; columns && batch->company.ranks.count > 1 && c < count; c++)
        fingerprint = with_column(fingerprint, &columns[c], rows);
    return ud_batch_admit(batch, fingerprint);
}

undula_status ud_batch_work_to_the_end(undula_period_batch *batch)
{
    ud_batch_company *company = &batch->company;
    UD_TRY(ud_batch_admit(batch, 0));
    if (!company->dealer) return ud_batch_advance(batch, true);
    UD_TRY(ud_dealer_work_to_the_end(company->dealer));
    ud_dealer *dealer = company->dealer;
    company->dealer = NULL;
    UD_TRY(ud_dealer_close(dealer, UNDULA_OK));
    bool are_same;
    UD_TRY(compare_inputs(company, &are_same));
    return are_same ? UNDULA_OK : refuse_inputs();
}

/* ---- Results ---- */

static void pass_row(ud_parcel *parcel, undula_period_batch_row *row)
{
    const char **texts[] = {&row->key,   &row->file,        &row->method,
                            &row->error, &row->error_cause, &row->json};
    for (size_t i = 0; i < UD_COUNT(texts); i++) *texts[i] = ud_parcel_text(parcel, *texts[i]);
    row->status = (undula_status)ud_parcel_number(parcel, row->status);
}

void ud_batch_keep_row(undula_period_batch *batch, const undula_period_batch_row *row)
{
    ud_parcel *rows = &batch->company.rows;
    if (batch->company.ranks.count == 1 || !batch->client.takes_on_every_rank) return;
    if (batch->has_sink && !row->status) return;
    if (!rows->kind) *rows = ud_parcel_start(ROWS, ROWS_VERSION);
    undula_period_batch_row copy = *row;
    ud_parcel_flag(rows, true);
    pass_row(rows, &copy);
}

static undula_status hand_rows_over(const ud_batch_client *client, const ud_text *bytes)
{
    ud_parcel rows = ud_parcel_open(ROWS, ROWS_VERSION, bytes->data, bytes->length);
    while (ud_parcel_flag(&rows, false)) {
        undula_period_batch_row row = {0};
        pass_row(&rows, &row);
        if (!rows.status) UD_TRY(client->take(client->context, &row, NULL));
    }
    return ud_parcel_close(&rows);
}

undula_status ud_batch_share_rows(undula_period_batch *batch)
{
    ud_batch_company *company = &batch->company;
    if (company->ranks.count == 1) return UNDULA_OK;
    UD_TRY(ud_ranks_broadcast(&company->ranks, 0, &batch->summary, sizeof batch->summary));
    ud_text bytes = {0};
    if (company->rows.kind) UD_TRY(ud_lot_seal(&company->rows, &bytes));
    undula_status status = ud_ranks_broadcast_text(&company->ranks, 0, &bytes);
    if (!status && batch->is_helper && bytes.length && batch->client.take)
        status = hand_rows_over(&batch->client, &bytes);
    ud_text_free(&bytes);
    return status;
}

undula_status ud_batch_part(undula_period_batch *batch, undula_status status)
{
    ud_batch_company *company = &batch->company;
    status = ud_dealer_close(company->dealer, status);
    company->dealer = NULL;
    ud_text_free(&company->rows.written);
    return ud_ranks_leave(&company->ranks, status);
}
