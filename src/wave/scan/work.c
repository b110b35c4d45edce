/* What every rank does in a scan: it asks for a piece, runs it, and hands it in. */
#include <time.h>

#include "runtime/ranks/clerk.h"
#include "wave/scan/ledger.h"
#include "wave/scan/piece.h"

#define SECONDS_TO_LISTEN 0.1
#define NANOSECONDS_OF_A_NAP 1000000

typedef struct worker {
    ud_wave_scan *scan;
    ud_callbacks callers; /* those of the job stand in for them meanwhile */
    ud_wave_range piece;
    size_t pieces;
    double done;
    bool is_cancelled;        /* by the caller */
    bool is_stopped;          /* by another rank, or by the ledger */
    ud_first_failure of_post; /* on the other ranks */
    ud_clerk clerk;           /* on rank 0 */
} worker;

/* Tells whether it was an answer. */
static bool hear(worker *self, double seconds, ud_text *letter)
{
    int from = UD_NO_LETTER;
    undula_status status = ud_post_fetch(self->scan->post, seconds, &from, letter);
    if (!status && from == UD_ALL_CLOSED)
        status = ud_fail(UNDULA_EFAILED, "rank 0 has left the scan");
    ud_failure_note(&self->of_post, status);
    bool is_answer = !status && from == 0 && ud_wave_letter_cover(letter).subject != UD_WAVE_STOP;
    self->is_stopped |= status || (from == 0 && !is_answer);
    return is_answer;
}

/* The others know only how far the dealing has got. */
static int on_progress(void *context, double of_piece)
{
    worker *self = context;
    const ud_wave_scan *scan = self->scan;
    double members = of_piece * (double)self->piece.count;
    if (scan->ledger) {
        ud_wave_ledger_tell(scan->ledger, &self->callers);
        if (self->clerk.failure.status) scan->ledger->is_stopping = true;
        self->is_stopped |= scan->ledger->is_stopping;
        members += (double)scan->ledger->finished;
    } else {
        ud_text letter = {0};
        hear(self, 0, &letter);
        ud_text_free(&letter);
        members += (double)(self->piece.first - scan->range.first);
    }
    self->done = UD_MAX(self->done, UD_MIN(members / (double)scan->range.count, 1));
    const ud_callbacks *callers = &self->callers;
    if (callers->progress && callers->progress(callers->progress_context, self->done))
        self->is_cancelled = true;
    return self->is_cancelled || self->is_stopped;
}

/* Replaces a letter by its answer. It waits for that, since a long letter moves only meanwhile. */
static undula_status exchange(worker *self, ud_text *letter)
{
    const ud_wave_scan *scan = self->scan;
    if (scan->ledger) {
        ud_wave_ledger_answer(scan->ledger, letter);
        return ud_text_status(letter);
    }
    UD_TRY(ud_post_send(scan->post, 0, letter));
    while (!hear(self, SECONDS_TO_LISTEN, letter)) UD_TRY(ud_failure_raise(&self->of_post));
    return UNDULA_OK;
}

static undula_status hand_in_checkpoint(void *context, ud_text *checkpoint)
{
    worker *self = context;
    UD_TRY(ud_wave_letter_close(checkpoint, (ud_wave_cover){UD_WAVE_SAVED, self->piece}));
    return exchange(self, checkpoint);
}

/* Only the first piece is explained. */
static undula_status take_pieces(worker *self, ud_text *letter)
{
    ud_job *job = self->scan->run->job;
    const int threads = job->threads;
    UD_TRY(ud_wave_letter_close(letter, (ud_wave_cover){.subject = UD_WAVE_READY}));
    for (;; self->pieces++) {
        UD_TRY(exchange(self, letter));
        self->piece = ud_wave_letter_cover(letter).range;
        if (!self->piece.count) return UNDULA_OK;
        UD_TRY(ud_progress(&job->monitor, 0));
        job->threads = job->threads_before = threads;
        UD_TRY(ud_wave_run_piece(self->scan, (ud_wave_keeper){hand_in_checkpoint, .context = self},
                                 letter));
        job->is_repeating = true;
    }
}

/* Its own failure, if it has one. */
static undula_status work(worker *self)
{
    ud_text letter = {0};
    undula_status status = take_pieces(self, &letter);
    ud_text_free(&letter);
    self->piece.count = 0;
    return status == UNDULA_ECANCELLED && self->is_stopped && !self->is_cancelled ? UNDULA_OK
                                                                                  : status;
}

typedef struct dealer {
    const ud_wave_scan *scan;
    bool has_stopped_all;
} dealer;

/* On rank 0's clerk. Ranks that are stopped may still hand in what they have. */
static undula_status deal(void *context, int from, ud_text *letter)
{
    dealer *own = context;
    const ud_wave_scan *scan = own->scan;
    if (from >= 0 && ud_wave_letter_cover(letter).subject == UD_WAVE_STOP) {
        scan->ledger->is_stopping = true;
    } else if (from >= 0) {
        ud_wave_ledger_answer(scan->ledger, letter);
        UD_TRY(ud_post_send(scan->post, from, letter));
    }
    if (!scan->ledger->is_stopping || own->has_stopped_all) return UNDULA_OK;
    own->has_stopped_all = true;
    for (int rank = 1; rank < scan->ranks.count; rank++) {
        letter->length = 0;
        UD_TRY(ud_wave_letter_close(letter, (ud_wave_cover){.subject = UD_WAVE_STOP}));
        UD_TRY(ud_post_send(scan->post, rank, letter));
    }
    return UNDULA_OK;
}

/* These two note a failure of the work in `own`, and return one of the post. */
static undula_status lead(worker *self, ud_first_failure *own)
{
    ud_wave_scan *scan = self->scan;
    dealer dealing = {.scan = scan};
    if (scan->post) UD_TRY(ud_clerk_start(&self->clerk, scan->post, deal, &dealing));
    ud_failure_note(own, work(self));
    for (;; nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_OF_A_NAP}, NULL)) {
        if (own->status) scan->ledger->is_stopping = true;
        if (!self->clerk.is_at_work) break;
        undula_status status = ud_progress(&scan->run->job->monitor, 0);
        if (self->is_cancelled) ud_failure_note(own, status);
    }
    ud_clerk_end(&self->clerk);
    undula_status status = ud_failure_raise(&self->clerk.failure);
    if (!status) ud_failure_note(own, ud_failure_raise(&scan->ledger->failure));
    return status;
}

/* A failure does not close the post, or rank 0 could not take what the others save. */
static undula_status follow(worker *self, ud_first_failure *own)
{
    ud_failure_note(own, work(self));
    UD_TRY(ud_failure_raise(&self->of_post));
    if (!own->status) return UNDULA_OK;
    ud_text letter = {0};
    ud_wave_letter_close(&letter, (ud_wave_cover){.subject = UD_WAVE_STOP});
    return ud_post_send(self->scan->post, 0, &letter);
}

undula_status ud_wave_scan_work(ud_wave_scan *scan)
{
    ud_job *job = scan->run->job;
    if (scan->ranks.count > 1) UD_TRY(ud_post_open(&scan->ranks, &scan->post));
    worker self = {scan, job->monitor.callbacks, .piece.first = scan->range.first};
    job->monitor.callbacks = (ud_callbacks){on_progress, .progress_context = &self};
    ud_first_failure own = {0};
    undula_status status = (scan->ledger ? lead : follow)(&self, &own);
    job->monitor.callbacks = self.callers;
    job->is_repeating = false;
    status = ud_post_close(scan->post, status);
    scan->post = NULL;
    ud_failure_note(&own, status);
    if (scan->ledger) ud_wave_ledger_tell(scan->ledger, &self.callers);
    if (self.pieces)
        ud_job_explain(job, "pieces: the above is of the first of %zu on this rank", self.pieces);
    return status ? ud_failure_raise(&own) : ud_ranks_agree(&scan->ranks, ud_failure_raise(&own));
}
