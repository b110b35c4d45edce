#include "period/batch/batch_dealer.h"

#include <math.h>

#include "base/memory.h"
#include "period/batch/batch_lot.h"

static const double SECONDS_BETWEEN_LOOKS = 0.002, SECONDS_BETWEEN_RESULTS = 0.025;

/* How long a lot takes. The aim grows with the run: a device only repays its start on a large lot,
 * and a long run does not mind a wait of that length. */
static const double LEAST_SECONDS = 0.02, FIRST_AIM = 0.1, LAST_AIM = 5, AIM_OF_THE_RUN = 0.25;
/* No lot takes more of what waits than this, for each rank, so that all end together. */
static const double SHARE_OF_THE_REST = 0.25;
enum { CURVES_FOR_EACH_THREAD = 4, CURVES_FOR_A_DEVICE = 256 };

/* What rank 0 knows of a rank. */
typedef struct hand {
    size_t appetite; /* the curves that keep it busy, however long they take */
    size_t held, last_lot;
    double done, busy; /* curves and seconds, of late */
    double since;      /* when those were last added to */
} hand;

struct ud_dealer {
    undula_period_batch *batch;
    ud_post *post;
    ud_text letter;
    double started;

    /* Of the other ranks. */
    ud_parcel results;
    double next_look, next_results;
    bool is_dismissed;

    hand hands[];
};

/* ---- Rank 0 ---- */

static double aim_of(const ud_dealer *dealer)
{
    return fmin(fmax(AIM_OF_THE_RUN * (ud_clock() - dealer->started), FIRST_AIM), LAST_AIM);
}

static void note_results(const ud_dealer *dealer, hand *from, size_t count, size_t again)
{
    const double now = ud_clock(), memory = from->busy > 2 * aim_of(dealer) ? 0.5 : 1;
    from->held -= count;
    if (count == again) return;
    from->done = memory * from->done + (double)(count - again);
    from->busy = memory * from->busy + now - from->since;
    from->since = now;
}

static size_t size_of_lot(const ud_dealer *dealer, const hand *to, double aim)
{
    const undula_period_batch *batch = dealer->batch;
    const double pace = to->busy > 0 ? to->done / to->busy : 0;
    const double share =
        SHARE_OF_THE_REST * (double)batch->roster.waiting.count / batch->company.ranks.count;
    const double size = fmin(fmax(pace * aim, (double)to->appetite), share);
    return (size_t)fmin(fmax(fmax(size, pace * LEAST_SECONDS), 1), UD_LOT_ITEMS);
}

static undula_status deal(ud_dealer *dealer, int rank, double aim)
{
    ud_batch_roster *roster = &dealer->batch->roster;
    hand *to = &dealer->hands[rank];
    const size_t size = size_of_lot(dealer, to, aim);
    /* The next lot goes ahead of need, unless it is a single curve that another may be free for. */
    if (to->held >= size || to->held > to->last_lot) return UNDULA_OK;
    size_t count = 0;
    if (rank) {
        ud_text lot;
        UD_TRY(ud_lot_lend(dealer->batch, size, &lot, &count));
        if (count) UD_TRY(ud_post_send(dealer->post, rank, &lot));
    } else {
        for (ud_batch_item *item; count < size && (item = ud_batch_roster_draw(roster)); count++)
            ud_batch_roster_keep(roster, item);
    }
    if (!count) return UNDULA_OK;
    if (!to->held) to->since = ud_clock();
    to->held += count;
    to->last_lot = count;
    return UNDULA_OK;
}

static undula_status lead(void *context)
{
    ud_dealer *dealer = context;
    undula_period_batch *batch = dealer->batch;
    const int ranks = batch->company.ranks.count;
    for (int letters = 0, from; letters < 2 * ranks; letters++) {
        UD_TRY(ud_post_fetch(dealer->post, 0, &from, &dealer->letter));
        if (from < 0) break;
        size_t count, again;
        UD_TRY(ud_lot_take_back(batch, dealer->letter.data, dealer->letter.length, &count, &again));
        note_results(dealer, &dealer->hands[from], count, again);
    }
    dealer->hands->held = ud_batch_roster_kept(&batch->roster);
    note_results(dealer, dealer->hands, ud_batch_roster_collect(&batch->roster), 0);

    /* Rank 0 comes last, since it has the rows to write too. */
    const double aim = aim_of(dealer);
    for (int turn = 1; turn <= ranks && batch->roster.waiting.count; turn++)
        UD_TRY(deal(dealer, turn % ranks, aim));
    return UNDULA_OK;
}

/* ---- The others ---- */

undula_status ud_dealer_follow(ud_dealer *dealer)
{
    undula_period_batch *batch = dealer->batch;
    if (ud_clock() < dealer->next_look) return UNDULA_OK;
    dealer->next_look = ud_clock() + SECONDS_BETWEEN_LOOKS;
    UD_TRY(ud_batch_report_progress(batch));
    for (int from;;) {
        UD_TRY(ud_post_fetch(dealer->post, 0, &from, &dealer->letter));
        dealer->is_dismissed = from == UD_ALL_CLOSED;
        if (from < 0) break;
        UD_TRY(ud_lot_accept(batch, dealer->letter.data, dealer->letter.length));
    }
    UD_TRY(ud_lot_gather(batch, &dealer->results));
    const bool is_idle = batch->queue.taken == batch->queue.added;
    if (!dealer->results.kind || (!is_idle && ud_clock() < dealer->next_results)) return UNDULA_OK;
    dealer->next_results = ud_clock() + SECONDS_BETWEEN_RESULTS;
    ud_text letter;
    UD_TRY(ud_lot_seal(&dealer->results, &letter));
    return ud_post_send(dealer->post, 0, &letter);
}

/* ---- All ---- */

static undula_status learn_appetites(ud_dealer *dealer)
{
    undula_period_batch *batch = dealer->batch;
    ud_ranks *ranks = &batch->company.ranks;
    dealer->hands[ranks->rank].appetite = batch->searches.list[0].on_device
                                              ? CURVES_FOR_A_DEVICE
                                              : CURVES_FOR_EACH_THREAD * (size_t)batch->job.threads;
    return ud_ranks_gather(ranks, dealer->hands, sizeof(hand));
}

undula_status ud_dealer_open(undula_period_batch *batch, ud_dealer **out)
{
    ud_ranks *ranks = &batch->company.ranks;
    ud_dealer *dealer = *out =
        ud_alloc_zeroed(1, sizeof *dealer + (size_t)ranks->count * sizeof(hand));
    if (!dealer) return UNDULA_ENOMEM;
    dealer->batch = batch;
    dealer->started = ud_clock();
    UD_TRY(learn_appetites(dealer));
    const ud_roster_keeper keeper = {lead, dealer, SECONDS_BETWEEN_LOOKS, (size_t)ranks->count};
    if (!ranks->rank)
        UD_TRY(ud_batch_roster_open(&batch->roster, &batch->job, &batch->queue, keeper));
    return ud_post_open(ranks, &dealer->post);
}

undula_status ud_dealer_work_to_the_end(ud_dealer *dealer)
{
    if (!dealer->batch->is_helper) return ud_batch_advance(dealer->batch, true);
    for (;;) {
        dealer->next_look = 0;
        UD_TRY(ud_dealer_follow(dealer));
        if (dealer->is_dismissed) return UNDULA_OK;
        UD_TRY(ud_batch_queue_wait(&dealer->batch->queue, SECONDS_BETWEEN_LOOKS));
    }
}

undula_status ud_dealer_close(ud_dealer *dealer, undula_status status)
{
    if (!dealer) return status;
    status = ud_post_close(dealer->post, status);
    ud_text_free(&dealer->letter);
    ud_text_free(&dealer->results.written);
    ud_free(dealer);
    return status;
}
