/* Lots of curves as bytes, and their results: what passes between a batch and a helper, which is
 * another batch with the same searches. */
#ifndef UD_PERIOD_BATCH_LOT_H
#define UD_PERIOD_BATCH_LOT_H

#include "base/parcel.h"
#include "period/batch/batch.h"

/* Two fit in a queue. */
enum { UD_LOT_ITEMS = UD_QUEUE_ITEMS / 2 };

/* Of a batch with a roster. */

/* Packs up to `most` of the items that wait, and none that no helper could read or need search.
 * With a `count` of 0 the lot stays empty. */
undula_status ud_lot_lend(undula_period_batch *batch, size_t most, ud_text *lot, size_t *count);
/* Any of the results of any lots. `again` counts those among them that now wait once more. */
undula_status ud_lot_take_back(undula_period_batch *batch, const char *bytes, size_t length,
                               size_t *count, size_t *again);

/* Of a helper. */

/* Queues the lot's items. */
undula_status ud_lot_accept(undula_period_batch *helper, const char *bytes, size_t length);
/* Moves what is finished from the queue to `results`, which starts zeroed. */
undula_status ud_lot_gather(undula_period_batch *helper, ud_parcel *results);
/* Ends a parcel that is a list, of which each entry follows a true flag, and zeroes it. */
undula_status ud_lot_seal(ud_parcel *list, ud_text *bytes);

#endif
