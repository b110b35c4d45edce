#include "runtime/ranks/booth.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/threads.h"
#include "runtime/ranks/post.h"

/* How long the companion may take to notice that rank 0 has failed. */
#define SECONDS_BETWEEN_LOOKS 0.1
/* A ticket has at most what is left, over this many times the ranks. */
#define TICKETS_PER_RANK 2

/* A letter to rank 0 ends with one of these. */
enum { ORDER = 'o', WORK = 'w' };

struct ud_booth {
    ud_ranks *ranks;
    ud_post *post; /* on rank 0, the companion's while that runs */
    uint64_t total, grain;

    pthread_t companion;
    bool has_companion;
    atomic_bool is_closing, has_ended;
    ud_first_failure failure;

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

static undula_status answer(ud_booth *booth, int from, ud_text *letter)
{
    if (letter->data[--letter->length] == WORK) return put_in_inbox(booth, letter);
    ud_order order;
    memcpy(&order, letter->data, sizeof order);
    const ud_ticket ticket = deal(booth, order);
    letter->length = 0;
    ud_text_append(letter, (const char *)&ticket, sizeof ticket);
    return ud_post_send(booth->post, from, letter);
}

static void *serve(void *subject)
{
    ud_booth *booth = subject;
    ud_text letter = {0};
    undula_status status = UNDULA_OK;
    for (int from = UD_NO_LETTER; !status && from != UD_ALL_CLOSED && !booth->is_closing;) {
        status = ud_post_fetch(booth->post, SECONDS_BETWEEN_LOOKS, &from, &letter);
        if (!status && from >= 0) status = answer(booth, from, &letter);
    }
    ud_text_free(&letter);
    ud_failure_note(&booth->failure, status);
    booth->has_ended = true;
    return NULL;
}

undula_status ud_booth_open(ud_ranks *ranks, uint64_t total, uint64_t grain, const ud_tickets *done,
                            ud_booth **out)
{
    ud_booth *booth = *out = ud_alloc_zeroed(1, sizeof *booth);
    if (!booth) return ud_ranks_agree(ranks, UNDULA_ENOMEM);
    *booth = (ud_booth){ranks,
                        .total = total,
                        .grain = grain,
                        .has_ended = ranks->count == 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .left = total - ud_tickets_size(done)};
    if (ranks->count > 1) UD_TRY(ud_post_open(ranks, &booth->post));
    for (size_t i = 0; i < done->count; i++) UD_TRY(ud_tickets_add(&booth->done, done->items[i]));
    if (ranks->rank || ranks->count == 1) return UNDULA_OK;
    booth->has_companion = ud_thread_start(&booth->companion, UD_WORKER_STACK_BYTES, serve, booth);
    if (booth->has_companion) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "the system refused the thread that deals out the work; raise "
                                  "the limit on processes, or use fewer threads");
}

undula_status ud_booth_close(ud_booth *booth, undula_status status)
{
    if (!booth) return status;
    booth->is_closing = true;
    if (booth->has_companion) pthread_join(booth->companion, NULL);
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
        return booth->has_ended ? ud_failure_raise(&booth->failure) : UNDULA_OK;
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
    const bool has_ended = booth->has_ended;
    pthread_mutex_lock(&booth->lock);
    *is_over = has_ended && !booth->unread;
    if (booth->unread) *work = booth->inbox[--booth->unread];
    pthread_mutex_unlock(&booth->lock);
    return has_ended ? ud_failure_raise(&booth->failure) : UNDULA_OK;
}
