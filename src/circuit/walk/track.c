#include "circuit/walk/track.h"

/* Making a state whole, to copy it, costs about as much as this many fused operations. */
#define OPERATIONS_PER_FLUSH 12
#define MOST_MOVES (1 << 20)

void ud_track_close(ud_track *track)
{
    ud_track_return(track, 0);
    for (size_t i = 0; i < track->spares.count; i++)
        track->course->kind->close(track->spares.items[i]);
    ud_free(track->moves.items);
    ud_free(track->marks.items);
    ud_free(track->held.items);
    ud_free(track->spares.items);
    ud_free(track->bits);
}

static ud_holding *latest(const ud_track *track)
{
    return &track->held.items[track->held.count - 1];
}

static size_t pinned_count(const ud_track *track)
{
    size_t count = 0;
    for (size_t i = 0; i < track->held.count; i++) count += track->held.items[i].is_pinned;
    return count;
}

bool ud_track_has_gap(const ud_track *track)
{
    return pinned_count(track) > 0;
}

bool ud_track_can_lend(const ud_track *track)
{
    return track->lent + pinned_count(track) + 3 + track->most / 8 <= track->most;
}

undula_status ud_track_add(ud_track *track, ud_move move)
{
    if (track->moves.count == track->moves.capacity) return UD_LIST_ADD(track->moves, &move, 1);
    track->moves.items[track->moves.count++] = move;
    return UNDULA_OK;
}

void ud_track_return(ud_track *track, size_t position)
{
    track->moves.count = position;
    track->unchanged = UD_MIN(track->unchanged, position);
    for (; track->held.count && (latest(track)->position > position || !position);
         track->held.count--)
        track->spares.items[track->spares.count++] = latest(track)->carrier;
}

/* Takes the carrier of the earliest holding, which is the least often returned to. */
static ud_carrier *evict(ud_track *track)
{
    ud_holding *held = track->held.items;
    for (size_t i = 0; i + 1 < track->held.count; i++) {
        if (held[i].is_pinned) continue;
        ud_carrier *carrier = held[i].carrier;
        for (track->held.count--; i < track->held.count; i++) held[i] = held[i + 1];
        return carrier;
    }
    return NULL;
}

bool ud_track_make_way(ud_track *track)
{
    if (track->opened < track->most) return true;
    ud_carrier *carrier =
        track->spares.count ? track->spares.items[--track->spares.count] : evict(track);
    if (!carrier && track->held.count && !latest(track)->is_pinned)
        carrier = track->held.items[--track->held.count].carrier;
    if (!carrier) return false;
    track->opened--;
    carrier->kind->close(carrier);
    return true;
}

/* Adds a holding with the state of the latest one, or the first state. It adds none where there is
 * no carrier to be had. */
static undula_status hold_another(ud_track *track)
{
    const ud_carrier_kind *kind = track->course->kind;
    size_t room = track->opened + 1;
    UD_TRY(ud_grow(&track->held.items, &track->held.capacity, room, sizeof(ud_holding)));
    UD_TRY(ud_grow(&track->spares.items, &track->spares.capacity, room, sizeof(ud_carrier *)));
    ud_carrier *carrier = NULL;
    bool is_new = !track->spares.count && track->opened < track->most;
    if (is_new) {
        UD_TRY(kind->open(track->setup, &carrier));
        track->opened++;
    } else {
        carrier = track->spares.count ? track->spares.items[--track->spares.count] : evict(track);
        if (!carrier) return UNDULA_OK;
    }
    if (!track->held.count) {
        track->held.items[track->held.count++] = (ud_holding){.carrier = carrier};
        return is_new ? UNDULA_OK : kind->restart(carrier);
    }
    const ud_holding *from = latest(track);
    track->held.items[track->held.count++] = (ud_holding){carrier, .position = from->position};
    const ud_move *next = track->moves.items + from->position;
    if (from->position == track->moves.count || next->kind != UD_MOVE_COLLAPSE)
        return kind->copy(carrier, from->carrier);
    latest(track)->position += 1 + next->subject;
    return ud_move_collapse(next, carrier, from->carrier);
}

static undula_status advance(ud_track *track, size_t position, ud_span span)
{
    ud_holding *holding = latest(track);
    holding->carrier->span = span;
    for (; holding->position < position; holding->position++) {
        const ud_move *move = &track->moves.items[holding->position];
        UD_TRY(ud_move_make(track->course, move, track->bits, holding->carrier));
        track->operations += ud_move_operations(move);
        holding->redone = 0;
    }
    return UNDULA_OK;
}

static bool is_worth_advancing(ud_track *track, size_t mark)
{
    ud_holding *holding = latest(track);
    for (size_t i = holding->position; i < mark && holding->redone <= OPERATIONS_PER_FLUSH; i++)
        holding->redone += ud_move_operations(&track->moves.items[i]);
    return holding->redone > OPERATIONS_PER_FLUSH;
}

/* Leaves a holding behind for each mark below `end`, but for those that an earlier one is near. */
static undula_status reach(ud_track *track, size_t end, ud_span span)
{
    if (!track->bits) track->bits = ud_alloc_zeroed(track->course->bit_words, sizeof *track->bits);
    if (!track->bits) return UNDULA_ENOMEM;
    bool is_copy = !track->held.count;
    if (is_copy) UD_TRY(hold_another(track));
    for (size_t i = 0; i < track->marks.count && track->marks.items[i] < end; i++) {
        size_t mark = track->marks.items[i];
        if (mark < latest(track)->position) continue;
        bool advances = is_worth_advancing(track, mark);
        if (is_copy && !advances) continue;
        UD_TRY(advance(track, advances ? mark : 0, (ud_span){span.from, span.from}));
        UD_TRY(hold_another(track));
        is_copy = true;
    }
    return advance(track, track->moves.count, span);
}

undula_status ud_track_look(ud_track *track, ud_span span, ud_carrier **out)
{
    UD_TRY(reach(track, track->moves.count, span));
    *out = latest(track)->carrier;
    return UNDULA_OK;
}

undula_status ud_track_take(ud_track *track, ud_span span, ud_carrier **out)
{
    UD_TRY(reach(track, SIZE_MAX, span));
    *out = latest(track)->carrier;
    track->held.count--;
    track->lent++;
    return UNDULA_OK;
}

void ud_track_give_back(ud_track *track, ud_carrier *carrier)
{
    track->lent--;
    track->spares.items[track->spares.count++] = carrier;
}

void ud_track_discard(ud_track *track, ud_carrier *carrier)
{
    track->lent--;
    track->opened--;
    carrier->kind->close(carrier);
}

/* Forgets the moves from `position`, and holds the state that they led to. */
static undula_status pin(ud_track *track, size_t position, ud_carrier *carrier)
{
    ud_track_return(track, position);
    track->lent--;
    track->held.items[track->held.count++] = (ud_holding){carrier, position + 1, .is_pinned = true};
    return ud_track_add(track, (ud_move){.kind = UD_MOVE_GAP});
}

undula_status ud_track_resume(ud_track *track, ud_carrier *carrier)
{
    return pin(track, 0, carrier);
}

undula_status ud_track_shorten(ud_track *track)
{
    size_t kept = track->marks.count ? track->marks.items[track->marks.count - 1] : 0;
    if (track->moves.count - kept < MOST_MOVES) return UNDULA_OK;
    /* A later fork needs a carrier beside the pinned ones. */
    bool is_pinned =
        track->held.count && latest(track)->is_pinned && latest(track)->position > kept;
    if (!is_pinned && track->lent + pinned_count(track) + 2 > track->most) return UNDULA_OK;
    double done = ud_course_progress(track->course, 0);
    ud_carrier *carrier;
    UD_TRY(ud_track_take(track, (ud_span){done, done}, &carrier));
    return pin(track, kept, carrier);
}
