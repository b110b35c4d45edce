/* A batch on several ranks. All are given the same inputs, but only rank 0 takes them in: the rest
 * see that theirs are the same, and search what it deals them. Alone, none of this does anything.
 */
#ifndef UD_PERIOD_BATCH_RANKS_H
#define UD_PERIOD_BATCH_RANKS_H

#include "base/parcel.h"
#include "period/batch/batch_dealer.h"
#include "period/batch/batch_settings.h"

typedef struct ud_batch_company {
    ud_ranks ranks;
    ud_dealer *dealer;       /* from the first input to the last row */
    uint64_t inputs;         /* their fingerprint so far */
    ud_parcel rows;          /* that the other ranks' clients are to take */
    undula_notice_fn notice; /* the caller's, which a helper does not use */
} ud_batch_company;

undula_status ud_batch_join(undula_period_batch *batch, const undula_options *const *searches,
                            size_t count, const ud_batch_settings *settings);

/* Before each input, which a helper then passes over. Ranks that have no output part at the first
 * if it differs, and none of them is a helper after that. */
undula_status ud_batch_admit(undula_period_batch *batch, uint64_t fingerprint);
/* `columns` may be NULL. */
undula_status ud_batch_admit_columns(undula_period_batch *batch, const undula_column *columns,
                                     size_t count, size_t rows);

/* Until the last row is delivered. */
undula_status ud_batch_work_to_the_end(undula_period_batch *batch);

void ud_batch_keep_row(undula_period_batch *batch, const undula_period_batch_row *row);
/* Gives the other ranks the summary and the rows that were kept. */
undula_status ud_batch_share_rows(undula_period_batch *batch);

/* As ud_ranks_leave, once the crew has stopped. */
undula_status ud_batch_part(undula_period_batch *batch, undula_status status);

#endif
