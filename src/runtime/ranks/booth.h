/* Where ranks get tickets for numbered items as they come free, and hand in their work.
 *
 * Tickets go out in rising order. Rank 0 works too, while a thread of its own answers the rest. A
 * rank that is alone is dealt to in the same way. */
#ifndef UD_RUNTIME_RANKS_BOOTH_H
#define UD_RUNTIME_RANKS_BOOTH_H

#include "runtime/ranks/ranks.h"
#include "runtime/ranks/tickets.h"

typedef struct ud_booth ud_booth;

/* On all ranks, which do nothing else together until it is closed. Tickets are in whole grains, and
 * leave out those that rank 0 gives as `done`. Always pair it with ud_booth_close. */
undula_status ud_booth_open(ud_ranks *ranks, uint64_t total, uint64_t grain, const ud_tickets *done,
                            ud_booth **out);
/* As ud_post_close. Accepts NULL. */
undula_status ud_booth_close(ud_booth *booth, undula_status status);

/* Towards the end a ticket has fewer than `most` items, so that the ranks end together; and fewer
 * than `least` only where no more lie side by side. It has none from `until` on. */
typedef struct ud_order {
    uint64_t least, most, until;
} ud_order;

/* The ticket is empty if there are no such items left. */
undula_status ud_booth_ask(ud_booth *booth, ud_order order, ud_ticket *ticket);

/* On any rank but 0, before it asks again. It takes over the text. */
undula_status ud_booth_hand_in(ud_booth *booth, ud_text *work);
/* On rank 0: replaces `work` with some that was handed in, or else empties it. `is_over` tells that
 * there is none, and that the others have closed. */
undula_status ud_booth_collect(ud_booth *booth, ud_text *work, bool *is_over);

#endif
