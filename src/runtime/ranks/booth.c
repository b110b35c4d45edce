#include "runtime/ranks/booth.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "runtime/ranks/clerk.h"

/* A ticket has at most what is left, over this many times the ranks. */
#define TICKETS_PER_RANK 2

/* A letter to rank 0 ends with one of these. */
enum { ORDER = 'o', WORK = 'w' };

struct ud_booth {
    ud_ranks *ranks;
    ud_post *post; /* on rank 0, the clerk's while that runs */
    uint64_t total, grain;
    ud_clerk clerk;

    pthread_mutex_t lock; /* of all below */
    ud_tickets done;
    size_t next_done;
    uint64_t next, left;
    ud_text *inbox;
    size_t unread, inbox_capacity;
};

static ud_ticket deal(ud_booth *booth, ud_order order)
{
    pthread_mutex_lock(&booth->lock);
    const ud_tickets *done = &booth->done;
    if (booth->next_done < done->count && done->items[booth->next_done].first == booth->next)
        booth->next = done->items[booth->next_done++].end;
    const uint64_t stop =
        booth->next_done < done->count ? done->items[booth->next_done].first : booth->total;
    const uint64_t ranks = (uint64_t)booth->ranks->count, grain = booth->grain;
    const uint64_t fair = ranks > 1 ? booth->left / (TICKETS_PER_RANK * ranks) : booth->left;
    const uint64_t size = UD_MAX(UD_MIN(order.most, fair), order.least);
    ud_ticket ticket = {booth->next, booth->next + (size + grain - 1) / grain * grain};
    ticket.end = UD_MAX(UD_MIN(ticket.end, UD_MIN(stop, order.until)), ticket.first);
    booth->next = ticket.end;
    booth->left -= ud_ticket_size(ticket);
    pthread_mutex_unlock(&booth->lock);
    return ticket;
}

static undula_status put_in_inbox(ud_booth *booth, ud_text *work)
{
    pthread_mutex_lock(&booth->lock);
    undula_status status =
        ud_grow(&booth->inbox, &booth->inbox_capacity, booth->unread + 1, sizeof *work);
    if (!status) {
        booth->inbox[booth->unread++] = *work;
        *work = (ud_text){0};
    }
    pthread_mutex_unlock(&booth->lock);
    return status;
}

static undula_status answer(void *context, int from, ud_text *letter)
{
    ud_booth *booth = context;
    if (from < 0) return UNDULA_OK;
    if (letter->data[--letter->length] == WORK) return put_in_inbox(booth, letter);
    ud_order order;
    memcpy(&order, letter->data, sizeof order);
    const ud_ticket ticket = deal(booth, order);
    letter->length = 0;
    ud_text_append(letter, (const char *)&ticket, sizeof ticket);
    return ud_post_send(booth->post, from, letter);
}

undula_status ud_booth_open(ud_ranks *ranks, uint64_t total, uint64_t grain, const ud_tickets *done,
                            ud_booth **out)
{
    ud_booth *booth = *out = ud_alloc_zeroed(1, sizeof *booth);
    if (!booth) return ud_ranks_agree(ranks, UNDULA_ENOMEM);
    *booth = (ud_booth){ranks, .total = total, .grain = grain, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .left = total - ud_tickets_size(done)};
    if (ranks->count > 1) UD_TRY(ud_post_open(ranks, &booth->post));
    for (size_t i = 0; i < done->count; i++) UD_TRY(ud_tickets_add(&booth->done, done->items[i]));
    if (ranks->rank || ranks->count == 1) return UNDULA_OK;
    return ud_clerk_start(&booth->clerk, booth->post, answer, booth);
}

undula_status ud_booth_close(ud_booth *booth, undula_status status)
{
    if (!booth) return status;
    ud_clerk_end(&booth->clerk);
    status = ud_post_close(booth->post, status);
    for (size_t i = 0; i < booth->unread; i++) ud_text_free(&booth->inbox[i]);
    ud_free(booth->inbox);
    ud_free(booth->done.items);
    ud_free(booth);
    return status;
}

static undula_status send_as(ud_booth *booth, char kind, ud_text *letter)
{
    ud_text_append(letter, &kind, 1);
    return ud_post_send(booth->post, 0, letter);
}

undula_status ud_booth_ask(ud_booth *booth, ud_order order, ud_ticket *ticket)
{
    if (!booth->ranks->rank) {
        *ticket = deal(booth, order);
        return booth->clerk.is_at_work ? UNDULA_OK : ud_failure_raise(&booth->clerk.failure);
    }
    ud_text letter = {0};
    ud_text_append(&letter, (const char *)&order, sizeof order);
    int from = UD_NO_LETTER;
    undula_status status = send_as(booth, ORDER, &letter);
    if (!status) status = ud_post_fetch(booth->post, INFINITY, &from, &letter);
    *ticket = (ud_ticket){0};
    if (!status && from >= 0) memcpy(ticket, letter.data, sizeof *ticket);
    ud_text_free(&letter);
    return status;
}

undula_status ud_booth_hand_in(ud_booth *booth, ud_text *work)
{
    return send_as(booth, WORK, work);
}

undula_status ud_booth_collect(ud_booth *booth, ud_text *work, bool *is_over)
{
    ud_text_free(work);
    const bool has_ended = !booth->clerk.is_at_work;
    pthread_mutex_lock(&booth->lock);
    *is_over = has_ended && !booth->unread;
    if (booth->unread) *work = booth->inbox[--booth->unread];
    pthread_mutex_unlock(&booth->lock);
    return has_ended ? ud_failure_raise(&booth->clerk.failure) : UNDULA_OK;
}
