#include "wave/scan/ledger.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define PIECES_PER_RANK 8             /* so that a slow rank holds the rest up but little */
#define MOST_POINTS (size_t)(1 << 21) /* of a piece, unless one member has more */

enum { WAITING, SAVED, FINISHED }; /* only the first member of a piece is marked as saved */

static unsigned char *stages_of(const ud_wave_ledger *ledger, ud_wave_range range)
{
    return ledger->stages + (range.first - ledger->scan->range.first);
}

static bool fits(const ud_wave_scan *scan, ud_wave_cover cover)
{
    size_t before = cover.range.first - scan->range.first;
    return cover.subject <= UD_WAVE_SAVED && before < scan->range.count && cover.range.count > 0 &&
           cover.range.count <= scan->range.count - before;
}

static undula_status take_in(ud_wave_ledger *ledger, ud_text *letter, bool is_from_before)
{
    const ud_wave_scan *scan = ledger->scan;
    const ud_wave_range range = ud_wave_letter_cover(letter).range;
    ud_wave_yield yield;
    undula_status status = ud_wave_yield_read(scan->run, scan->errand->relaxes, letter, &yield);
    if (is_from_before && !scan->errand->relaxes) yield.resumed_at = scan->run->model.z;
    if (!status) status = ud_wave_harvest_take(&ledger->harvest, range, &yield);
    ud_wave_yield_free(&yield);
    unsigned char *stages = stages_of(ledger, range);
    for (size_t i = 0; !status && i < range.count; i++) {
        ledger->finished += stages[i] != FINISHED;
        stages[i] = FINISHED;
    }
    return status;
}

static undula_status take_up_letter(ud_wave_ledger *ledger, const char *path, ud_text *letter)
{
    const ud_wave_cover cover = ud_wave_letter_cover(letter);
    undula_status status = fits(ledger->scan, cover) ? UNDULA_OK : UNDULA_EINVAL;
    if (!status && cover.subject == UD_WAVE_FINISHED) status = take_in(ledger, letter, true);
    if (status != UNDULA_EINVAL) return status;
    return ud_fail_because(status, "checkpoint",
                           "%s holds a piece that does not fit this scan; give it back its own "
                           "name, or delete it",
                           path);
}

static undula_status read_journal(ud_wave_ledger *ledger, ud_wave_journal *journal)
{
    ud_text letter = {0};
    undula_status status;
    while (!(status = ud_wave_journal_next(journal, &letter)) && letter.length) {
        status = take_up_letter(ledger, journal->path, &letter);
        if (!status) status = ud_progress_again(&ledger->scan->run->job->monitor);
        if (status) break;
    }
    ud_text_free(&letter);
    ledger->kept = ledger->finished;
    ledger->scan->run->summary.members_resumed = (int64_t)ledger->kept;
    return status;
}

static undula_status open_journal(ud_wave_ledger *ledger)
{
    ud_wave_scan *scan = ledger->scan;
    ud_wave_run *run = scan->run;
    bool is_chosen = !scan->errand->relaxes && isnan(run->model.delta_z);
    ud_wave_heading heading = {.relaxes = scan->errand->relaxes,
                               .seed = scan->terms.batch.seed,
                               .step = is_chosen ? scan->terms.batch.step : 0};
    ud_wave_journal *journal = &ledger->journal;
    UD_TRY(ud_wave_identify(run, &heading.identity));
    UD_TRY(ud_wave_journal_open(journal, scan->journal, true, run->job->options, &heading));
    scan->terms.batch.seed = journal->heading.seed;
    UD_TRY(read_journal(ledger, journal));
    for (size_t i = 0; i < journal->entry_count; i++) {
        const ud_wave_cover cover = journal->entries[i].cover;
        unsigned char *stages = stages_of(ledger, cover.range);
        if (cover.subject == UD_WAVE_SAVED && !memchr(stages, FINISHED, cover.range.count))
            *stages = SAVED;
    }
    return UNDULA_OK;
}

undula_status ud_wave_ledger_open(ud_wave_ledger *ledger, ud_wave_scan *scan)
{
    *ledger = (ud_wave_ledger){scan, .lock = PTHREAD_MUTEX_INITIALIZER, .harvest.scan = scan};
    const undula_array member = ud_wave_members_like(scan->run, 1);
    size_t fair = scan->range.count / (PIECES_PER_RANK * (size_t)scan->ranks.count);
    ledger->piece_size = UD_MAX(1, UD_MIN(fair, MOST_POINTS / ud_array_count(&member)));
    ledger->stages = ud_alloc_zeroed(scan->range.count + 1, sizeof *ledger->stages);
    if (!ledger->stages) return UNDULA_ENOMEM;
    return scan->journal ? open_journal(ledger) : UNDULA_OK;
}

undula_status ud_wave_ledger_take_up(ud_wave_ledger *ledger, const char *path)
{
    ud_wave_journal other;
    undula_status status = ud_wave_journal_open(
        &other, path, false, ledger->scan->run->job->options, &ledger->journal.heading);
    if (!status) status = read_journal(ledger, &other);
    ud_wave_journal_close(&other);
    return status;
}

void ud_wave_ledger_close(ud_wave_ledger *ledger)
{
    ud_wave_journal_close(&ledger->journal);
    ud_wave_harvest_free(&ledger->harvest);
    ud_free(ledger->stages);
    pthread_mutex_destroy(&ledger->lock);
}

/* A journal only guards a scan, so one that cannot be written does not end it; but it is all that a
 * shard of the program makes. */
static undula_status keep(ud_wave_ledger *ledger, const ud_text *letter, ud_wave_cover cover)
{
    const ud_wave_scan *scan = ledger->scan;
    if (!scan->journal || ledger->is_journal_broken) return UNDULA_OK;
    undula_status status = ud_wave_journal_add(&ledger->journal, letter);
    if (!status && cover.subject == UD_WAVE_FINISHED) ledger->kept += cover.range.count;
    ledger->is_journal_broken = status;
    if (!status || (scan->shard.count && scan->errand->program)) return status;
    ud_text *notices = &ledger->harvest.notices;
    ud_text_add(notices, "the scan goes on without keeping its pieces: %s", undula_last_error());
    ud_text_append(notices, "", 1);
    return UNDULA_OK;
}

/* The saved piece that begins with this member, unless a shard has since finished some of it. */
static const ud_wave_entry *saved_piece(const ud_wave_ledger *ledger, size_t first)
{
    const ud_wave_journal *journal = &ledger->journal;
    for (size_t i = 0; !ledger->is_journal_broken && i < journal->entry_count; i++) {
        const ud_wave_cover cover = journal->entries[i].cover;
        if (cover.subject == UD_WAVE_SAVED && cover.range.first == first &&
            !memchr(stages_of(ledger, cover.range), FINISHED, cover.range.count))
            return &journal->entries[i];
    }
    return NULL;
}

static undula_status deal(ud_wave_ledger *ledger, ud_text *letter)
{
    const ud_wave_range all = ledger->scan->range;
    unsigned char *stages = ledger->stages;
    while (ledger->next < all.count && stages[ledger->next] == FINISHED) ledger->next++;
    size_t from = ledger->next, left = all.count - from;
    ud_wave_range piece = {all.first + from, left > 0};
    const ud_wave_entry *saved = stages[from] == SAVED ? saved_piece(ledger, piece.first) : NULL;
    if (saved) {
        ledger->next += saved->cover.range.count;
        return ud_wave_journal_fetch(&ledger->journal, saved, letter);
    }
    while (piece.count < UD_MIN(ledger->piece_size, left) && stages[from + piece.count] == WAITING)
        piece.count++;
    ledger->next += piece.count;
    return ud_wave_letter_close(letter, (ud_wave_cover){UD_WAVE_READY, piece});
}

static undula_status answer(ud_wave_ledger *ledger, ud_text *letter)
{
    const ud_wave_cover cover = ud_wave_letter_cover(letter);
    if (cover.subject <= UD_WAVE_SAVED) UD_TRY(keep(ledger, letter, cover));
    if (cover.subject == UD_WAVE_FINISHED) UD_TRY(take_in(ledger, letter, false));
    ud_text_free(letter);
    if (cover.subject != UD_WAVE_SAVED && !ledger->is_stopping) return deal(ledger, letter);
    return ud_wave_letter_close(letter, (ud_wave_cover){.subject = UD_WAVE_READY});
}

void ud_wave_ledger_answer(ud_wave_ledger *ledger, ud_text *letter)
{
    pthread_mutex_lock(&ledger->lock);
    undula_status status = answer(ledger, letter);
    ud_failure_note(&ledger->failure, status);
    if (status) {
        ledger->is_stopping = true;
        ud_text_free(letter);
        ud_wave_letter_close(letter, (ud_wave_cover){.subject = UD_WAVE_READY});
    }
    pthread_mutex_unlock(&ledger->lock);
}

void ud_wave_ledger_tell(ud_wave_ledger *ledger, const ud_callbacks *callbacks)
{
    const ud_text *notices = &ledger->harvest.notices;
    if (!callbacks->notice || pthread_mutex_trylock(&ledger->lock) != 0) return;
    for (size_t *at = &ledger->notices_told; *at < notices->length;
         *at += strlen(notices->data + *at) + 1)
        callbacks->notice(callbacks->notice_context, notices->data + *at);
    pthread_mutex_unlock(&ledger->lock);
}
