#include "period/batch/batch_roster.h"

#include "base/memory.h"

enum { MEBIBYTE = 1 << 20, LEAST_ITEM_BYTES = 1024 };

/* The rows that finish behind a slow curve wait here, so this is far more than a queue holds. */
undula_status ud_batch_roster_open(ud_batch_roster *roster, const ud_job *job,
                                   ud_batch_queue *queue, ud_roster_keeper keeper)
{
    size_t budget = MEBIBYTE * (96 + 8 * UD_MIN(keeper.helpers, 500));
    while (budget > MEBIBYTE && ud_job_reserve(job, 2 * (double)budget, 0, "a batch", ""))
        budget /= 2;
    *roster = (ud_batch_roster){
        .keeper = keeper, .queue = queue, .capacity = budget / LEAST_ITEM_BYTES, .budget = budget};
    roster->ring = ud_alloc(roster->capacity, sizeof *roster->ring);
    return roster->ring ? UNDULA_OK : UNDULA_ENOMEM;
}

static ud_batch_item **place_of(const ud_batch_roster *roster, size_t serial)
{
    return &roster->ring[serial % roster->capacity];
}

void ud_batch_roster_close(ud_batch_roster *roster)
{
    for (size_t serial = roster->taken; serial < roster->added; serial++) {
        ud_batch_item *item = *place_of(roster, serial);
        if (item->state != UD_ITEM_IS_QUEUED) ud_batch_item_destroy(item);
    }
    ud_free(roster->ring);
    *roster = (ud_batch_roster){0};
}

static void append(ud_item_line *line, ud_batch_item *item)
{
    item->state = UD_ITEM_WAITS;
    *(line->count++ ? &line->last->next : &line->first) = item;
    line->last = item;
}

static ud_batch_item *take_first(ud_item_line *line, ud_item_state state)
{
    if (!line->count) return NULL;
    ud_batch_item *item = line->first;
    line->first = item->next;
    line->count--;
    item->state = state;
    return item;
}

bool ud_batch_roster_is_full(const ud_batch_roster *roster)
{
    return roster->added - roster->taken == roster->capacity || roster->bytes > roster->budget;
}

void ud_batch_roster_add(ud_batch_roster *roster, ud_batch_item *item)
{
    item->serial = roster->added++;
    *place_of(roster, item->serial) = item;
    roster->bytes += item->bytes;
    if (item->pending)
        append(&roster->waiting, item);
    else
        ud_batch_roster_finish(roster, item);
}

ud_batch_item *ud_batch_roster_take(ud_batch_roster *roster)
{
    if (roster->taken == roster->added) return NULL;
    ud_batch_item *item = *place_of(roster, roster->taken);
    if (item->state != UD_ITEM_IS_DONE) return NULL;
    roster->taken++;
    roster->bytes -= item->bytes;
    roster->finished_share -= item->share;
    return item;
}

undula_status ud_batch_roster_wait(ud_batch_roster *roster)
{
    roster->next_tending = 0;
    return ud_batch_queue_wait(roster->queue, roster->keeper.seconds);
}

undula_status ud_batch_roster_tend(ud_batch_roster *roster)
{
    if (ud_clock() < roster->next_tending) return UNDULA_OK;
    undula_status status = roster->keeper.tend(roster->keeper.context);
    ud_batch_queue *queue = roster->queue;
    while (roster->staying.count && queue->added - queue->taken < UD_QUEUE_ITEMS)
        ud_batch_queue_add(queue, take_first(&roster->staying, UD_ITEM_IS_QUEUED));
    roster->next_tending = ud_clock() + roster->keeper.seconds;
    return status;
}

ud_batch_item *ud_batch_roster_draw(ud_batch_roster *roster)
{
    return take_first(&roster->waiting, UD_ITEM_IS_LENT);
}

ud_batch_item *ud_batch_roster_find_lent(const ud_batch_roster *roster, size_t serial)
{
    if (serial < roster->taken || serial >= roster->added) return NULL;
    ud_batch_item *item = *place_of(roster, serial);
    return item->state == UD_ITEM_IS_LENT ? item : NULL;
}

void ud_batch_roster_put_back(ud_batch_roster *roster, ud_batch_item *item)
{
    ud_item_line *line = &roster->waiting;
    item->state = UD_ITEM_WAITS;
    item->next = line->first;
    line->first = item;
    if (!line->count++) line->last = item;
}

void ud_batch_roster_keep(ud_batch_roster *roster, ud_batch_item *item)
{
    append(&roster->staying, item);
}

void ud_batch_roster_finish(ud_batch_roster *roster, ud_batch_item *item)
{
    item->state = UD_ITEM_IS_DONE;
    roster->finished_share += item->share;
}

size_t ud_batch_roster_kept(const ud_batch_roster *roster)
{
    return roster->staying.count + roster->queue->added - roster->queue->taken;
}

size_t ud_batch_roster_collect(ud_batch_roster *roster)
{
    size_t count = 0;
    for (ud_batch_item *item; (item = ud_batch_queue_take(roster->queue)); count++)
        ud_batch_roster_finish(roster, item);
    return count;
}
