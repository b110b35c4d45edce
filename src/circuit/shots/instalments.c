#include "circuit/shots/instalments.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "circuit/shots/checkpoint.h"
#include "circuit/shots/remarks.h"
#include "circuit/shots/sharing.h"
#include "runtime/ranks/booth.h"
#include "runtime/ranks/link.h"

/* A ticket should be long beside a letter, and yet a failure or a checkpoint waits for its end. */
#define SHORTEST_TICKET 0.02
#define LONGEST_TICKET 4.0
#define TICKETS_PER_CHECKPOINT 4
/* Where any ticket may be the last with much work in it: its share of the time so far. */
#define UNEVEN_SHARE (1.0 / 16)

struct ud_instalments {
    const ud_circuit_task *task;
    ud_job *job;
    ud_drawing drawing;
    ud_ranks ranks; /* the task's, if they share */
    ud_booth *booth;
    ud_checkpoint *checkpoint; /* or NULL */
    ud_tickets held, done;     /* the second on rank 0: those whose shots it has */
    uint64_t size;             /* of its last ticket, and then of the next */
    uint64_t drawn, resumed;
    double started, dealt_at;
    ud_remarks before;
};

/* ---- What the shots gave, as bytes ---- */

static void pass_all(ud_instalments *own, ud_parcel *parcel, ud_tickets *shots)
{
    ud_tickets_pass(parcel, shots, own->task->shots, own->drawing.grain);
    ud_remarks_pass(parcel, own->task, &own->before);
    if (!parcel->status) own->drawing.pass(own->drawing.context, parcel, shots);
}

static undula_status pack(ud_instalments *own, ud_tickets *shots, ud_text *bytes)
{
    ud_parcel parcel = {.kind = "instalment"};
    pass_all(own, &parcel, shots);
    *bytes = parcel.written;
    return parcel.status ? parcel.status : ud_text_status(bytes);
}

static undula_status mark_done(ud_instalments *own, const ud_tickets *shots)
{
    for (size_t i = 0; i < shots->count; i++) UD_TRY(ud_tickets_add(&own->done, shots->items[i]));
    return UNDULA_OK;
}

static undula_status take_in(ud_instalments *own, const ud_text *bytes)
{
    const unsigned char *first = (const unsigned char *)bytes->data;
    ud_parcel parcel = {"instalment", .reads = true, .next = first, .end = first + bytes->length};
    ud_tickets shots = {0};
    pass_all(own, &parcel, &shots);
    undula_status status = ud_parcel_close(&parcel);
    if (!status) status = mark_done(own, &shots);
    ud_free(shots.items);
    return status;
}

/* ---- Dealing ---- */

static undula_status resume(ud_instalments *own)
{
    const ud_circuit_task *task = own->task;
    const uint64_t likeness[] = {task->method, task->seed, own->drawing.grain};
    const ud_text *stored;
    UD_TRY(
        ud_checkpoint_turn(own->checkpoint, ud_fingerprint(0, likeness, sizeof likeness), &stored));
    if (stored->length) UD_TRY(ud_checkpoint_blame(own->checkpoint, take_in(own, stored)));
    own->resumed = ud_tickets_size(&own->done);
    return UNDULA_OK;
}

/* A method's way may follow the memory of its machine. */
static undula_status compare_grains(ud_instalments *own, bool *are_alike)
{
    uint64_t words[] = {own->drawing.grain, ~own->drawing.grain};
    UD_TRY(ud_ranks_largest(own->task->ranks, words, UD_COUNT(words)));
    *are_alike = words[0] == ~words[1];
    return UNDULA_OK;
}

undula_status ud_instalments_open(const ud_circuit_task *task, ud_job *job,
                                  const ud_drawing *drawing, ud_instalments **out)
{
    *out = NULL;
    if (!task->instalment_seconds) return UNDULA_OK;
    bool shares = task->ranks->count > 1 && ud_sharing_pays(task, job, drawing->bytes);
    if (!shares && task->ranks->count > 1)
        ud_job_explain(job, "ranks: each draws all the shots, which is quicker than sending them");
    /* How far a trial gets must not depend on what was saved. */
    ud_checkpoint *checkpoint = isinf(task->effort->allowed) ? task->checkpoint : NULL;
    if (!shares && !checkpoint) return UNDULA_OK;
    ud_instalments *own = *out = ud_alloc_zeroed(1, sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    *own = (ud_instalments){task, job, *drawing, .size = drawing->least, .started = ud_clock()};
    if (shares) UD_TRY(compare_grains(own, &shares));
    own->ranks = shares ? *task->ranks : UD_ALONE;
    own->before = ud_remarks_of(task);
    own->checkpoint = checkpoint;
    if (checkpoint) UD_TRY(resume(own));
    return ud_booth_open(&own->ranks, task->shots, drawing->grain, &own->done, &own->booth);
}

static undula_status keep(ud_instalments *own)
{
    ud_text bytes;
    undula_status status = pack(own, &own->done, &bytes);
    if (!status) ud_checkpoint_keep(own->checkpoint, own->job, &bytes);
    ud_text_free(&bytes);
    return status;
}

/* On rank 0, which holds no unfinished ticket. */
static undula_status take_in_letters(ud_instalments *own, bool has_news, bool *is_over)
{
    ud_text work = {0};
    undula_status status = UNDULA_OK;
    while (!status && !(status = ud_booth_collect(own->booth, &work, is_over)) && work.length) {
        status = take_in(own, &work);
        has_news = true;
    }
    ud_text_free(&work);
    UD_TRY(status);
    UD_TRY(ud_effort_spend(own->task->effort, 0)); /* which is now that of all ranks */
    return has_news && own->checkpoint && ud_checkpoint_is_due(own->checkpoint) ? keep(own)
                                                                                : UNDULA_OK;
}

static undula_status hand_in(ud_instalments *own)
{
    if (!own->ranks.rank) {
        UD_TRY(mark_done(own, &own->held));
        return take_in_letters(own, true, &(bool){false});
    }
    ud_text work;
    undula_status status = pack(own, &own->held, &work);
    if (!status) status = ud_booth_hand_in(own->booth, &work);
    ud_text_free(&work);
    own->drawing.forget(own->drawing.context);
    ud_remarks_restore(own->task, &own->before);
    return status;
}

static void resize(ud_instalments *own, uint64_t worthwhile)
{
    const double now = ud_clock(), took = now - own->dealt_at;
    double wanted = own->ranks.count > 1 ? LONGEST_TICKET : INFINITY;
    if (own->ranks.count > 1 && !own->drawing.is_even)
        wanted = fmin(wanted, UNEVEN_SHARE * (now - own->started));
    if (own->checkpoint)
        wanted = fmin(wanted, ud_checkpoint_seconds(own->checkpoint) / TICKETS_PER_CHECKPOINT);
    const double timely = (double)own->size * fmax(wanted, SHORTEST_TICKET) / took;
    const double most = (double)UD_MIN(2 * own->size, own->task->shots);
    own->size = UD_MAX((uint64_t)fmin(fmax(timely, (double)worthwhile), most), own->drawing.least);
}

static undula_status ask(ud_instalments *own, ud_order order, ud_ticket *ticket)
{
    UD_TRY(ud_booth_ask(own->booth, order, ticket));
    own->drawn += ud_ticket_size(*ticket);
    return ud_ticket_size(*ticket) ? ud_tickets_add(&own->held, *ticket) : UNDULA_OK;
}

undula_status ud_instalments_next(ud_instalments *own, uint64_t worthwhile, ud_ticket *ticket)
{
    if (own->held.count) {
        resize(own, worthwhile);
        UD_TRY(hand_in(own));
        own->held.count = 0;
    }
    UD_TRY(ask(own, (ud_order){own->drawing.least, own->size, UINT64_MAX}, ticket));
    own->size = ud_ticket_size(*ticket);
    own->dealt_at = ud_clock();
    return UNDULA_OK;
}

undula_status ud_instalments_extend(ud_instalments *own, uint64_t end)
{
    ud_ticket ticket;
    do {
        UD_TRY(ask(own, (ud_order){end, end, end}, &ticket));
    } while (ud_ticket_size(ticket) && ticket.end < end);
    return UNDULA_OK;
}

const ud_tickets *ud_instalments_held(const ud_instalments *own)
{
    return &own->held;
}

/* ---- Ending ---- */

static undula_status await_the_rest(ud_instalments *own)
{
    bool is_over = false;
    for (const double since = ud_clock();; ud_link_pause(since)) {
        UD_TRY(take_in_letters(own, false, &is_over));
        if (is_over) break;
        UD_TRY(ud_progress_again(&own->job->monitor));
    }
    if (ud_tickets_size(&own->done) != own->task->shots)
        return ud_fail(UNDULA_EFAILED, "some of the shots were never handed in");
    return own->checkpoint && own->resumed < own->task->shots ? keep(own) : UNDULA_OK;
}

static undula_status tell_all(ud_instalments *own)
{
    ud_ranks *ranks = &own->ranks;
    if (own->drawing.broadcast) return own->drawing.broadcast(own->drawing.context, ranks);
    ud_text all = {0};
    undula_status status = ranks->rank ? UNDULA_OK : pack(own, &own->done, &all);
    if (!status) status = ud_ranks_broadcast_text(ranks, 0, &all);
    if (!status && ranks->rank) status = take_in(own, &all);
    ud_text_free(&all);
    return status;
}

/* The fewest and the most that a rank drew show how the load was balanced. */
static undula_status conclude(ud_instalments *own)
{
    const uint64_t shots = own->task->shots;
    uint64_t words[] = {own->resumed, own->drawn, ~own->drawn};
    if (own->ranks.count > 1) UD_TRY(tell_all(own));
    UD_TRY(ud_ranks_largest(&own->ranks, words, UD_COUNT(words)));
    if (words[0])
        ud_job_explain(own->job, "checkpoint: had %" PRIu64 " of the %" PRIu64 " shots", words[0],
                       shots);
    if (own->ranks.count > 1)
        ud_job_explain(own->job,
                       "ranks: %d shared %" PRIu64 " shots, and each drew %" PRIu64 " to %" PRIu64,
                       own->ranks.count, shots - words[0], ~words[2], words[1]);
    return UNDULA_OK;
}

undula_status ud_instalments_close(ud_instalments *own, undula_status status)
{
    if (!own) return status;
    if (!status && !own->ranks.rank) status = await_the_rest(own);
    status = ud_booth_close(own->booth, status);
    if (!status) status = conclude(own);
    own->job->is_disturbed = true;
    ud_free(own->held.items);
    ud_free(own->done.items);
    ud_free(own);
    return status;
}
