/* Rank 0 deals a batch's curves out in lots, to the others and to its own crew, as each runs low.
 */
#ifndef UD_PERIOD_BATCH_DEALER_H
#define UD_PERIOD_BATCH_DEALER_H

#include "runtime/ranks/post.h"
#include "undula/period_batch.h"

typedef struct ud_dealer ud_dealer;

/* These three on all ranks of a batch. */
undula_status ud_dealer_open(undula_period_batch *batch, ud_dealer **out);
/* Until rank 0 has delivered its last row. */
undula_status ud_dealer_work_to_the_end(ud_dealer *dealer);
/* As ud_post_close. Accepts NULL. */
undula_status ud_dealer_close(ud_dealer *dealer, undula_status status);

/* On any rank but 0: takes in lots and sends results, without waiting. */
undula_status ud_dealer_follow(ud_dealer *dealer);

#endif
