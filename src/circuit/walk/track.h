/* What has been done to the state along the present branch, and the carriers that hold stages of
 * it.
 *
 * Moves are only written down until a state is needed. It is then made from the latest stage that
 * is held, or from the start, and a copy stays behind at each place that will be returned to. Where
 * no copy fits, the moves are simply made again. */
#ifndef UD_CIRCUIT_WALK_TRACK_H
#define UD_CIRCUIT_WALK_TRACK_H

#include "circuit/walk/moves.h"

typedef struct ud_holding {
    ud_carrier *carrier;
    size_t position; /* the moves that it has had */
    size_t redone;   /* operations that copies of it have gone through on the way to their marks */
    bool is_pinned;  /* it follows a gap, so it cannot be made again */
} ud_holding;

typedef struct ud_track {
    const ud_course *course;
    const ud_carrier_setup *setup;
    UD_LIST(ud_move) moves;
    UD_LIST(size_t) marks; /* positions that will be returned to, rising */
    UD_LIST(ud_holding) held;
    UD_LIST(ud_carrier *) spares;
    size_t most, opened, lent; /* carriers; `spares` has room for all that are opened */
    uint64_t *bits;

    size_t unchanged;  /* moves that have stayed as they were since the caller set this */
    size_t operations; /* made so far */
} ud_track;

/* Start it as {course, setup, .most = carriers}. */
void ud_track_close(ud_track *track);

undula_status ud_track_add(ud_track *track, ud_move move);
/* Keeps a long loop from filling the memory with moves. */
undula_status ud_track_shorten(ud_track *track);
bool ud_track_has_gap(const ud_track *track);
/* Forgets all that came after a position, which is marked or is the start. */
void ud_track_return(ud_track *track, size_t position);

/* Both give the state after all moves, with `span` for the work. The first is for reading it. */
undula_status ud_track_look(ud_track *track, ud_span span, ud_carrier **out);
/* The caller may use this one up, and must hand it to one of the three calls below. */
undula_status ud_track_take(ud_track *track, ud_span span, ud_carrier **out);
void ud_track_give_back(ud_track *track, ud_carrier *carrier);
/* The same after `hand_over`. */
void ud_track_discard(ud_track *track, ud_carrier *carrier);
/* Starts anew from a carrier that was taken. There must be no marks. */
undula_status ud_track_resume(ud_track *track, ud_carrier *carrier);
/* Makes room for a carrier of the caller's own, until the next look; or returns false. */
bool ud_track_make_way(ud_track *track);
/* Whether one more can be taken and kept for long. */
bool ud_track_can_lend(const ud_track *track);

#endif
