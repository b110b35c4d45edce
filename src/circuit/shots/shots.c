#include "circuit/shots/shots.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/threads.h"
#include "circuit/shots/detectors.h"
#include "circuit/shots/instalments.h"
#include "circuit/shots/keys.h"
#include "circuit/shots/loops.h"

/* Columns are turned into rows for this many shots at a time. */
#define SHOTS_PER_TURN 512
/* Where keys were last seen, by their hashes, so that common ones are counted in place. */
#define RECENT_BITS 12
/* Threads that meet on a fresh huge page both clear it, so each takes this much of the rows. */
#define BYTES_OF_A_STRETCH 0x1p24

UD_VARIANT_TABLE(ud_shot_loops, ud_circuit_shots);

typedef struct desk {
    _Alignas(64) ud_ledger counts;
    size_t put_off_until, rows_told;
    size_t *recent;
    uint64_t *rows;
} desk;

struct ud_shots {
    const ud_circuit_task *task;
    ud_job *job;
    ud_parities columns;
    size_t words;
    int desk_count;
    desk *desks;
    _Atomic size_t rows; /* on all desks, as each last told */
};

static undula_status add_columns(ud_parities *columns, const ud_parities *more)
{
    for (size_t i = 0; i < more->sums.count; i++) {
        const ud_bit_sum *sum = &more->sums.items[i];
        const uint32_t *bits = sum->count ? more->bits.items + sum->first : NULL;
        UD_TRY(ud_parities_add(columns, bits, sum->count, sum->is_inverted));
    }
    return UNDULA_OK;
}

/* Adds them to an empty list. A bit that keys leave out is an empty sum. */
static undula_status list_columns(const ud_circuit_task *task, ud_parities *columns)
{
    if (task->wants_detectors) {
        UD_TRY(add_columns(columns, &task->circuit->detectors));
        return add_columns(columns, &task->circuit->logicals);
    }
    const undula_circuit *circuit = task->wiring->circuit;
    for (size_t i = 0; i < circuit->registers.count; i++) {
        const ud_register *bits = &circuit->registers.items[i];
        for (uint32_t bit = bits->first; bit < bits->first + bits->info.bits; bit++)
            UD_TRY(ud_parities_add(columns, &bit, !bits->is_hidden, false));
    }
    return UNDULA_OK;
}

undula_status ud_shots_open(const ud_circuit_task *task, ud_job *job, ud_shots **out)
{
    ud_shots *shots = *out = ud_alloc_zeroed(1, sizeof *shots);
    if (!shots) return UNDULA_ENOMEM;
    *shots = (ud_shots){.task = task, .job = job};
    UD_TRY(list_columns(task, &shots->columns));
    shots->words = ud_bit_words(shots->columns.sums.count);
    shots->desks = ud_alloc_zeroed((size_t)job->threads, sizeof *shots->desks);
    if (!shots->desks) return UNDULA_ENOMEM;
    shots->desk_count = job->threads;
    for (int i = 0; i < job->threads; i++) shots->desks[i].counts.words = shots->words;
    return task->wants_detectors ? ud_detectors_open(task, job) : ud_keys_reserve(task, job);
}

static void clear_desk(ud_shots *shots, desk *d)
{
    shots->rows -= d->rows_told;
    ud_free(d->counts.cells);
    ud_free(d->recent);
    ud_free(d->rows);
    *d = (desk){.counts.words = shots->words};
}

void ud_shots_close(ud_shots *shots)
{
    if (!shots) return;
    for (int i = 0; i < shots->desk_count; i++) clear_desk(shots, &shots->desks[i]);
    ud_free(shots->desks);
    ud_parities_free(&shots->columns);
    ud_free(shots);
}

const ud_parities *ud_shots_columns(const ud_shots *shots)
{
    return &shots->columns;
}

/* ---- Taking shots ---- */

static size_t hash_of(const uint64_t *key, size_t words)
{
    uint64_t sum = 0;
    for (size_t w = 0; w < words; w++) sum = (sum << 7 | sum >> 57) + key[w];
    return (size_t)((sum ^ sum >> 32) * 0x9E3779B97F4A7C15 >> (64 - RECENT_BITS));
}

static bool has_key(const ud_cell *row, const uint64_t *key, size_t words)
{
    for (size_t w = 0; w < words; w++)
        if (row[1 + w].bits != key[w]) return false;
    return true;
}

/* Where hardly any keys repeat, settling is put off for longer. */
static undula_status tidy(desk *d, ud_job *job)
{
    size_t before = d->counts.count;
    if (!ud_ledger_is_untidy(&d->counts) || before < d->put_off_until) return UNDULA_OK;
    UD_TRY(ud_ledger_settle(&d->counts, job));
    d->put_off_until = d->counts.count > before - before / 16 ? 8 * before : 0;
    return UNDULA_OK;
}

/* The desks share one budget, and end as one ledger. */
static undula_status make_room(ud_shots *shots, desk *d, size_t count)
{
    const size_t needed = d->counts.count + count, change = needed - d->rows_told;
    if (needed <= d->counts.capacity) return UNDULA_OK;
    d->rows_told = needed;
    const size_t all = atomic_fetch_add(&shots->rows, change) + change;
    UD_TRY(ud_ledger_reserve(&d->counts, shots->job, all));
    return ud_ledger_make_room(&d->counts, shots->job, count);
}

/* A place in `recent` is only a guess, so settling the ledger does it no harm. */
static undula_status count_rows(ud_shots *shots, desk *d, size_t count, const uint64_t *rows)
{
    ud_ledger *ledger = &d->counts;
    const size_t words = shots->words;
    if (!d->recent) d->recent = ud_alloc_zeroed((size_t)1 << RECENT_BITS, sizeof *d->recent);
    if (!d->recent) return UNDULA_ENOMEM;
    UD_TRY(tidy(d, shots->job));
    UD_TRY(make_room(shots, d, count));
    for (size_t shot = 0; shot < count; shot++, rows += words) {
        size_t *place = &d->recent[hash_of(rows, words)];
        if (*place < ledger->count && has_key(ud_ledger_row(ledger, *place), rows, words)) {
            ud_ledger_row(ledger, *place)->amount++;
            continue;
        }
        ud_cell *row = ud_ledger_row(ledger, *place = ledger->count++);
        row->amount = 1;
        for (size_t w = 0; w < words; w++) row[1 + w].bits = rows[w];
    }
    return UNDULA_OK;
}

undula_status ud_shots_put_rows(ud_shots *shots, int worker, uint64_t first, size_t count,
                                const uint64_t *rows)
{
    if (!shots->task->wants_detectors) return count_rows(shots, &shots->desks[worker], count, rows);
    ud_detectors_put(shots->task->result, first, count, rows, shots->words);
    return UNDULA_OK;
}

static void turn_plainly(const ud_shot_columns *from, uint64_t *rows, size_t stride)
{
    memset(rows, 0, from->shots * stride * sizeof *rows);
    for (size_t column = 0; column < from->width; column++)
        for (size_t shot = 0; shot < from->shots; shot++)
            if (ud_get_bit(from->words + column * from->stride, shot))
                ud_set_bit(rows + shot * stride, column, true);
}

void ud_shots_turn(const ud_job *job, const ud_shot_columns *from, uint64_t *rows, size_t stride)
{
    if (job->engine == UD_REFERENCE)
        turn_plainly(from, rows, stride);
    else
        ud_circuit_shots[job->isa][UD_DOUBLE]->turn(from, rows, stride);
}

undula_status ud_shots_put_columns(ud_shots *shots, int worker, uint64_t first, size_t count,
                                   const uint64_t *columns, size_t stride)
{
    desk *d = &shots->desks[worker];
    if (!d->rows)
        d->rows =
            ud_alloc(UD_MIN(shots->task->shots, SHOTS_PER_TURN) * shots->words, sizeof *d->rows);
    if (!d->rows) return UNDULA_ENOMEM;
    for (size_t done = 0; done < count; done += SHOTS_PER_TURN) {
        const ud_shot_columns piece = {columns + done / 64, shots->columns.sums.count, stride,
                                       UD_MIN(count - done, SHOTS_PER_TURN)};
        ud_shots_turn(shots->job, &piece, d->rows, shots->words);
        UD_TRY(ud_shots_put_rows(shots, worker, first + done, piece.shots, d->rows));
    }
    return UNDULA_OK;
}

/* Moves all counts to the first desk. */
static undula_status gather(ud_shots *shots)
{
    ud_ledger *all = &shots->desks[0].counts;
    for (int i = 1; i < shots->desk_count; i++) {
        const ud_ledger *more = &shots->desks[i].counts;
        if (!more->count) continue;
        UD_TRY(ud_ledger_make_room(all, shots->job, more->count));
        memcpy(ud_ledger_row(all, all->count), more->cells,
               more->count * (more->words + 1) * sizeof(ud_cell));
        all->count += more->count;
        clear_desk(shots, &shots->desks[i]);
    }
    return UNDULA_OK;
}

/* ---- Sharing them among ranks ---- */

static void pass_shots(void *context, ud_parcel *parcel, const ud_tickets *tickets)
{
    ud_shots *shots = context;
    if (shots->task->wants_detectors)
        ud_detectors_pass(parcel, shots->task->result, tickets);
    else if (parcel->reads || ud_parcel_note(parcel, gather(shots)))
        ud_ledger_pass(parcel, &shots->desks[0].counts, shots->job, ud_tickets_size(tickets));
}

static void forget_shots(void *context)
{
    ud_shots *shots = context;
    clear_desk(shots, &shots->desks[0]);
}

static undula_status broadcast_detectors(void *context, ud_ranks *ranks)
{
    return ud_detectors_broadcast(((const ud_shots *)context)->task, ranks);
}

/* At most, for counts: shots may have the same outcome. */
static double bytes_given(const ud_shots *shots)
{
    if (shots->task->wants_detectors) return ud_detectors_bytes(shots->task);
    const double outcomes =
        fmin((double)shots->task->shots, exp2((double)shots->columns.sums.count));
    return outcomes * (double)((shots->words + 1) * sizeof(ud_cell));
}

/* ---- Sharing them among threads ---- */

typedef struct drawing {
    ud_shots *shots;
    ud_blocking blocking;
    ud_block_fn draw;
    void *context;

    ud_ticket ticket;
    uint64_t size, blocks, most_taken;
    _Atomic uint64_t next; /* block */
    ud_first_failure failure;
} drawing;

/* How many blocks to take at once. They get fewer towards the end, so that threads end together. */
static uint64_t blocks_to_take(const drawing *d)
{
    uint64_t left = d->blocks - UD_MIN(d->next, d->blocks);
    return UD_MAX(UD_MIN(left / (2 * (uint64_t)d->blocking.threads), d->most_taken), 1);
}

static void draw_blocks(void *context, size_t index, int worker)
{
    (void)index;
    drawing *d = context;
    const uint64_t total = d->shots->task->shots;
    for (uint64_t number = 0, taken = 0; !d->failure.status; number++, taken--) {
        if (!taken) {
            taken = blocks_to_take(d);
            number = atomic_fetch_add(&d->next, taken);
        }
        if (number >= d->blocks) return;
        const uint64_t first = d->ticket.first + number * d->size;
        undula_status status = ud_progress(&d->shots->job->monitor, (double)first / (double)total);
        const ud_shot_block block = {first, (size_t)UD_MIN(d->ticket.end - first, d->size), worker};
        if (!status) status = d->draw(d->context, d->shots, block);
        ud_failure_note(&d->failure, status);
    }
}

int ud_shots_threads(const ud_circuit_task *task, const ud_job *job, size_t size)
{
    return (int)UD_MIN((task->shots + size - 1) / size, (uint64_t)job->threads);
}

static undula_status draw_ticket(drawing *d)
{
    const ud_circuit_task *task = d->shots->task;
    const uint64_t count = ud_ticket_size(d->ticket), grain = d->blocking.grain;
    const size_t threads = (size_t)d->blocking.threads;
    d->size = UD_MIN((count + threads * grain - 1) / (threads * grain) * grain, d->blocking.size);
    d->blocks = (count + d->size - 1) / d->size;
    d->next = 0;
    if (task->wants_detectors)
        d->most_taken = (uint64_t)(BYTES_OF_A_STRETCH * (double)task->shots / (double)d->size /
                                   ud_detectors_bytes(task));
    ud_parallel_for(d->blocking.threads, threads, draw_blocks, d);
    return ud_failure_raise(&d->failure);
}

static undula_status draw_tickets(drawing *d, ud_instalments *instalments)
{
    if (!instalments) return draw_ticket(d);
    for (;;) {
        UD_TRY(ud_instalments_next(instalments, 0, &d->ticket));
        if (!ud_ticket_size(d->ticket)) return UNDULA_OK;
        UD_TRY(draw_ticket(d));
    }
}

undula_status ud_shots_draw(ud_shots *shots, ud_blocking blocking, ud_block_fn draw, void *context)
{
    const ud_circuit_task *task = shots->task;
    drawing d = {shots, blocking, draw, context, .ticket = {0, task->shots}};
    const ud_drawing whole = {.grain = blocking.grain,
                              .least = blocking.grain * (uint64_t)blocking.threads,
                              .is_even = true,
                              .bytes = bytes_given(shots),
                              .context = shots,
                              .pass = pass_shots,
                              .forget = forget_shots,
                              .broadcast = task->wants_detectors ? broadcast_detectors : NULL};
    ud_instalments *instalments;
    undula_status status = ud_instalments_open(task, shots->job, &whole, &instalments);
    if (!status) status = draw_tickets(&d, instalments);
    UD_TRY(ud_instalments_close(instalments, status));
    if (task->wants_detectors) return UNDULA_OK;
    UD_TRY(gather(shots));
    UD_TRY(ud_ledger_settle(&shots->desks[0].counts, shots->job));
    return ud_keys_write(task, shots->job, &shots->desks[0].counts, 0);
}
