#include "circuit/walk/meeting.h"

#include <math.h>
#include <string.h>

#include "circuit/lottery.h"

/* Where this many differ in their states alone, they are not going to merge. */
#define MOST_RIVALS 64
/* Error bounds are loose, so states that are further apart than this differ whatever they say. */
#define WIDEST_ROUNDING 1e-5

void ud_meeting_close(ud_meeting *meeting)
{
    for (size_t i = 0; i < meeting->waiting.count; i++) {
        ud_carrier *carrier = meeting->waiting.items[i].carrier;
        carrier->kind->close(carrier);
        ud_free(meeting->waiting.items[i].branch);
    }
    ud_free(meeting->waiting.items);
}

/* Clears the bits that no longer matter, and returns a hash of what is left. */
static uint64_t forget_dead_bits(const ud_course *course, ud_branch *branch)
{
    size_t words = course->bit_words;
    uint64_t hash = branch->at;
    for (size_t w = 0; w < 2 * words; w++) {
        if (course->live) branch->words[w] &= course->live[branch->at * words + w % words];
        hash = ud_seed_after(hash, branch->words[w]);
    }
    return hash;
}

static undula_status try_merge(ud_walker *w, const ud_waiting *other, bool *is_merged)
{
    const ud_course *course = w->course;
    ud_branch *from = w->branch, *to = other->branch;
    ud_carrier *carrier;
    UD_TRY(ud_track_look(&w->track, ud_walker_span(w), &carrier));
    double distance, share = from->weight / (from->weight + to->weight);
    UD_TRY(course->kind->merge(other->carrier, carrier, share, &distance));
    double error = course->kind->error(carrier);
    *is_merged = distance <= fmin(error + course->kind->error(other->carrier), WIDEST_ROUNDING);
    if (!*is_merged) return UNDULA_OK;

    w->harvest->lost += from->weight * distance;
    w->harvest->errors += from->weight * error * error;
    to->weight += from->weight;
    for (size_t i = 0; i < course->qubit_words; i++)
        ud_branch_known(course, to)[i] &=
            ud_branch_known(course, from)[i] &
            ~(ud_branch_values(course, from)[i] ^ ud_branch_values(course, to)[i]);
    return UNDULA_OK;
}

static undula_status admit(ud_meeting *meeting, ud_walker *w, uint64_t hash)
{
    size_t count = meeting->waiting.count, bytes = w->course->branch_bytes;
    UD_TRY(ud_grow(&meeting->waiting.items, &meeting->waiting.capacity, count + 1,
                   sizeof(ud_waiting)));
    ud_waiting fresh = {ud_alloc(1, bytes), .hash = hash};
    if (!fresh.branch) return UNDULA_ENOMEM;
    memcpy(fresh.branch, w->branch, bytes);
    undula_status status = ud_track_take(&w->track, ud_walker_span(w), &fresh.carrier);
    if (status)
        ud_free(fresh.branch);
    else
        meeting->waiting.items[meeting->waiting.count++] = fresh;
    return status;
}

undula_status ud_meeting_offer(ud_meeting *meeting, ud_walker *walker, bool *is_taken)
{
    *is_taken = false;
    if (!meeting->waiting.count && !walker->forks.count) return UNDULA_OK;
    const ud_course *course = walker->course;
    ud_branch *branch = walker->branch;
    uint64_t hash = forget_dead_bits(course, branch);
    size_t rivals = 0;
    for (size_t i = 0; i < meeting->waiting.count; i++) {
        const ud_waiting *other = &meeting->waiting.items[i];
        if (other->hash != hash || other->branch->at != branch->at ||
            memcmp(other->branch->words, branch->words, 2 * course->bit_words * 8) != 0)
            continue;
        rivals++;
        UD_TRY(try_merge(walker, other, is_taken));
        meeting->merged += *is_taken;
        if (*is_taken) return UNDULA_OK;
    }
    *is_taken = rivals < MOST_RIVALS && meeting->waiting.count < course->most_waiting &&
                ud_track_can_lend(&walker->track);
    return *is_taken ? admit(meeting, walker, hash) : UNDULA_OK;
}

static bool is_behind(const ud_branch *a, const ud_branch *b)
{
    return a->laps != b->laps ? a->laps < b->laps : a->at < b->at;
}

undula_status ud_meeting_release(ud_meeting *meeting, ud_walker *walker)
{
    ud_waiting *all = meeting->waiting.items, *first = all;
    for (size_t i = 1; i < meeting->waiting.count; i++)
        if (is_behind(all[i].branch, first->branch)) first = &all[i];
    ud_waiting released = *first;
    *first = all[--meeting->waiting.count];
    ud_free(walker->branch);
    walker->branch = released.branch;
    walker->has_waited = true;
    return ud_track_resume(&walker->track, released.carrier);
}
