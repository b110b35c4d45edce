/* The curves of a batch that has helpers, in the order of the input. Each waits until it is lent to
 * a helper or queued for the batch's own crew, and they finish in any order. */
#ifndef UD_PERIOD_BATCH_ROSTER_H
#define UD_PERIOD_BATCH_ROSTER_H

#include "period/batch/batch_queue.h"

typedef struct ud_item_line {
    ud_batch_item *first, *last;
    size_t count;
} ud_item_line;

/* Whoever hands out the items. `tend` is called every so many seconds, and does not wait. */
typedef struct ud_roster_keeper {
    undula_status (*tend)(void *context);
    void *context;
    double seconds;
    size_t helpers;
} ud_roster_keeper;

typedef struct ud_batch_roster {
    ud_roster_keeper keeper;
    double next_tending; /* on ud_clock */
    ud_batch_queue *queue;
    ud_batch_item **ring;
    size_t capacity, taken, added;
    size_t budget, bytes;
    ud_item_line waiting, staying; /* the second for room in the queue */
    double finished_share;         /* of the whole batch */
    bool has_unseen;               /* files */
} ud_batch_roster;

undula_status ud_batch_roster_open(ud_batch_roster *roster, const ud_job *job,
                                   ud_batch_queue *queue, ud_roster_keeper keeper);
/* Destroys the items but for the queue's, which must not be stopped yet. Accepts a zeroed one. */
void ud_batch_roster_close(ud_batch_roster *roster);

/* As for a queue. */
bool ud_batch_roster_is_full(const ud_batch_roster *roster);
void ud_batch_roster_add(ud_batch_roster *roster, ud_batch_item *item);
ud_batch_item *ud_batch_roster_take(ud_batch_roster *roster);
undula_status ud_batch_roster_wait(ud_batch_roster *roster);
/* Calls the keeper, if that is due. */
undula_status ud_batch_roster_tend(ud_batch_roster *roster);

/* The first item that waits, which then counts as lent; or NULL. */
ud_batch_item *ud_batch_roster_draw(ud_batch_roster *roster);
ud_batch_item *ud_batch_roster_find_lent(const ud_batch_roster *roster,
                                         size_t serial); /* or NULL */
/* What becomes of a lent item: it waits again, ahead of the rest; or is the crew's; or is done. */
void ud_batch_roster_put_back(ud_batch_roster *roster, ud_batch_item *item);
void ud_batch_roster_keep(ud_batch_roster *roster, ud_batch_item *item);
void ud_batch_roster_finish(ud_batch_roster *roster, ud_batch_item *item);
/* How many items the crew has yet to finish. */
size_t ud_batch_roster_kept(const ud_batch_roster *roster);
/* Notes those that it has finished, and returns their number. */
size_t ud_batch_roster_collect(ud_batch_roster *roster);

#endif
