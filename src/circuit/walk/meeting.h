/* Where the branches of an exact walk wait before they fork again, so that those which have become
 * alike go on as one. Without it, a loop that repeats until it succeeds has exponentially many. */
#ifndef UD_CIRCUIT_WALK_MEETING_H
#define UD_CIRCUIT_WALK_MEETING_H

#include "circuit/walk/walker.h"

typedef struct ud_waiting {
    ud_branch *branch;
    ud_carrier *carrier;
    uint64_t hash; /* of its place and its live bits */
} ud_waiting;

/* Start it as {0}. */
typedef struct ud_meeting {
    UD_LIST(ud_waiting) waiting;
    size_t merged;
} ud_meeting;

void ud_meeting_close(ud_meeting *meeting);

/* Takes the walker's branch if it merges with one that waits, or if there is room for it. */
undula_status ud_meeting_offer(ud_meeting *meeting, ud_walker *walker, bool *is_taken);
/* Gives the branch that is furthest behind to a walker that has ended all its own. */
undula_status ud_meeting_release(ud_meeting *meeting, ud_walker *walker);

#endif
