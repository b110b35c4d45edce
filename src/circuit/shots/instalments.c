#include "circuit/shots/instalments.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "circuit/joining.h"
#include "circuit/shots/checkpoint.h"
#include "circuit/simulator.h"
#include "runtime/ranks/booth.h"
#include "runtime/ranks/link.h"

/* Modelled: what ranks spend on one drawing, and on each byte that goes to rank 0 and back. */
#define SHARING_SECONDS 0.01
#define SECONDS_PER_BYTE 2e-9
/* A ticket should be long beside a letter, and yet a failure or a checkpoint waits for its end. */
#define SHORTEST_TICKET 0.02
#define LONGEST_TICKET 4.0
#define TICKETS_PER_CHECKPOINT 4
/* Where any ticket may be the last with much work in it: its share of the time so far. */
#define UNEVEN_SHARE (1.0 / 16)

/* What a method notes in its task as it goes, and all ranks must end with. */
enum { SPENT, IN_SINGLE, IN_DOUBLE, SUMS, FORESEEN = SUMS, PEAK_BYTES, DRIFT, NOTES };

struct ud_instalments {
    const ud_circuit_task *task;
    ud_job *job;
    ud_drawing drawing;
    ud_ranks ranks; /* the task's, if they share */
    ud_booth *booth;
    ud_tickets held, done; /* the second on rank 0: those whose shots it has */
    uint64_t size;         /* of its last ticket, and then of the next */
    uint64_t drawn, resumed;
    double started, dealt_at;
    uint64_t sums_before[SUMS];
};

/* ---- Whether to share ---- */

static bool has_chance(const ud_circuit_task *task)
{
    return task->wiring->has_channels || task->wiring->is_dynamic;
}

static bool may_come_in_instalments(const ud_circuit_task *task)
{
    if (!task->shots || ud_task_asks_amplitudes(task) || task->question == UD_ASK_DENSITY_MATRIX)
        return false;
    if (task->method == UD_METHOD_DISTRIBUTED) return false;
    if (task->method == UD_METHOD_DENSITY_MATRIX) return task->wiring->is_dynamic;
    return has_chance(task) || task->method == UD_METHOD_STABILIZER ||
           task->method == UD_METHOD_NEAR_CLIFFORD;
}

undula_status ud_instalments_allow(ud_circuit_task *task, ud_job *job, bool is_on_trial,
                                   double seconds)
{
    task->instalment_seconds = 0;
    if (!may_come_in_instalments(task)) return UNDULA_OK;
    if (is_on_trial) {
        if (ud_ranks_on_offer(job->options, false) > 1)
            ud_job_explain(job, "ranks: each draws all the shots of a trial; name the method to "
                                "have them shared");
        return UNDULA_OK;
    }
    /* Rows that the CPU and a device share are walked in no fixed order. */
    if (job->helper_count && job->work.sharing == UD_SHARES_ITEMS) return UNDULA_OK;
    ud_checkpoint_rewind(task->checkpoint);
    task->instalment_seconds = fmax(seconds / ud_walk_passes(task), 1e-9);
    return ud_task_join(task, job, task->instalment_seconds < SHARING_SECONDS ? 0 : seconds, false);
}

undula_status ud_instalments_agree_on_seed(ud_circuit_task *task, ud_job *job, double seconds)
{
    const bool draws = task->question == UD_ASK_COUNTS || ud_options_given(job->options, "shots");
    if (!draws || !task->is_call || task->settings->analyze ||
        ud_options_given(job->options, "seed"))
        return UNDULA_OK;
    const undula_status status = ud_task_join(task, job, has_chance(task) ? seconds : 0, false);
    return ud_ranks_leave(task->ranks, status);
}

static bool pays_to_share(const ud_circuit_task *task, const ud_job *job, double bytes)
{
    const double saved = task->instalment_seconds * (1 - 1.0 / task->ranks->count);
    return saved > SECONDS_PER_BYTE * bytes || ud_run_ranks(job->options) == UD_RANKS_ALL;
}

/* ---- What the shots gave, as bytes ---- */

static bool are_counts_of(const ud_ledger *ledger, size_t first, size_t end, uint64_t shots)
{
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        const double amount = ud_ledger_row(ledger, i)->amount;
        if (!(amount >= 1) || amount != floor(amount)) return false;
        sum += amount;
    }
    return sum == (double)shots;
}

void ud_ledger_pass(ud_parcel *parcel, ud_ledger *ledger, ud_job *job, uint64_t shots)
{
    if (parcel->reads ? ud_ledger_is_untidy(ledger) : ledger->count > ledger->settled)
        ud_parcel_note(parcel, ud_ledger_settle(ledger, job));
    const size_t cells = ledger->words + 1, first = parcel->reads ? ledger->count : 0;
    const size_t rows = ud_parcel_count(parcel, ledger->count, cells * sizeof(ud_cell));
    if (parcel->reads) ud_parcel_note(parcel, ud_ledger_make_room(ledger, job, rows));
    if (parcel->status) return;
    if (rows) ud_parcel_reals(parcel, &ud_ledger_row(ledger, first)->amount, rows * cells);
    if (!parcel->reads) return;
    if (ud_parcel_require(parcel, !shots || are_counts_of(ledger, first, first + rows, shots)))
        ledger->count += rows;
}

static void get_notes(const ud_circuit_task *task, uint64_t notes[NOTES])
{
    const ud_precision_rule *rule = task->precision;
    notes[SPENT] = task->effort->spent;
    notes[FORESEEN] = task->effort->foreseen;
    notes[PEAK_BYTES] = task->effort->peak_bytes;
    notes[IN_SINGLE] = rule ? rule->operations[UD_SINGLE] : 0;
    notes[IN_DOUBLE] = rule ? rule->operations[UD_DOUBLE] : 0;
    notes[DRIFT] = rule && rule->has_drifted;
}

static void set_notes(const ud_circuit_task *task, const uint64_t notes[NOTES])
{
    task->effort->spent = notes[SPENT];
    task->effort->foreseen = notes[FORESEEN];
    task->effort->peak_bytes = notes[PEAK_BYTES];
    if (!task->precision) return;
    task->precision->operations[UD_SINGLE] = notes[IN_SINGLE];
    task->precision->operations[UD_DOUBLE] = notes[IN_DOUBLE];
    task->precision->has_drifted = notes[DRIFT];
}

static void pass_all(ud_instalments *own, ud_parcel *parcel, ud_tickets *shots)
{
    ud_tickets_pass(parcel, shots, own->task->shots, own->drawing.grain);
    uint64_t notes[NOTES];
    get_notes(own->task, notes);
    for (size_t i = 0; i < NOTES; i++) {
        const uint64_t more =
            ud_parcel_number(parcel, notes[i] - (i < SUMS ? own->sums_before[i] : 0));
        notes[i] = i < SUMS ? notes[i] + more : UD_MAX(notes[i], more);
    }
    if (parcel->reads) set_notes(own->task, notes);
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
    UD_TRY(ud_job_reserve(own->job, 3 * own->drawing.bytes, 0, "the shots with their checkpoint",
                          "ask for fewer shots at a time"));
    const uint64_t likeness[] = {task->method, task->seed, own->drawing.grain};
    const ud_text *stored;
    UD_TRY(ud_checkpoint_turn(task->checkpoint, ud_fingerprint(0, likeness, sizeof likeness),
                              &stored));
    if (stored->length) UD_TRY(ud_checkpoint_blame(task->checkpoint, take_in(own, stored)));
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
    bool shares = task->ranks->count > 1 && pays_to_share(task, job, drawing->bytes);
    if (!shares && task->ranks->count > 1)
        ud_job_explain(job, "ranks: each draws all the shots, which is quicker than sending them");
    if (!shares && !task->checkpoint) return UNDULA_OK;
    ud_instalments *own = *out = ud_alloc_zeroed(1, sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    *own = (ud_instalments){task, job, *drawing, .size = drawing->least, .started = ud_clock()};
    if (shares) UD_TRY(compare_grains(own, &shares));
    own->ranks = shares ? *task->ranks : UD_ALONE;
    uint64_t notes[NOTES];
    get_notes(task, notes);
    for (size_t i = 0; i < SUMS; i++) own->sums_before[i] = notes[i];
    if (task->checkpoint) UD_TRY(resume(own));
    return ud_booth_open(&own->ranks, task->shots, drawing->grain, &own->done, &own->booth);
}

static undula_status keep(ud_instalments *own)
{
    ud_text bytes;
    undula_status status = pack(own, &own->done, &bytes);
    if (!status) ud_checkpoint_keep(own->task->checkpoint, own->job, &bytes);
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
    const ud_checkpoint *checkpoint = own->task->checkpoint;
    return has_news && checkpoint && ud_checkpoint_is_due(checkpoint) ? keep(own) : UNDULA_OK;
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
    uint64_t notes[NOTES];
    get_notes(own->task, notes);
    for (size_t i = 0; i < SUMS; i++) notes[i] = own->sums_before[i];
    set_notes(own->task, notes);
    return status;
}

static void resize(ud_instalments *own, uint64_t worthwhile)
{
    const double now = ud_clock(), took = now - own->dealt_at;
    double wanted = own->ranks.count > 1 ? LONGEST_TICKET : INFINITY;
    if (own->ranks.count > 1 && !own->drawing.is_even)
        wanted = fmin(wanted, UNEVEN_SHARE * (now - own->started));
    if (own->task->checkpoint)
        wanted =
            fmin(wanted, ud_checkpoint_seconds(own->task->checkpoint) / TICKETS_PER_CHECKPOINT);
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
    return own->task->checkpoint && own->resumed < own->task->shots ? keep(own) : UNDULA_OK;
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
    /* A checkpoint has made the time no measure of the backend. */
    own->job->is_disturbed = true;
    ud_free(own->held.items);
    ud_free(own->done.items);
    ud_free(own);
    return status;
}
