/* Splitting a branch where chance decides. */
#ifndef UD_CIRCUIT_WALK_CHANCE_H
#define UD_CIRCUIT_WALK_CHANCE_H

#include "circuit/walk/walker.h"

/* Appends the event's choices that have any weight to the walker's. */
undula_status ud_chance_split(ud_walker *walker, ud_event *event);
/* Turns the branch, as it was at the event, into the one that made this choice. */
undula_status ud_chance_follow(ud_walker *walker, const ud_event *event, const ud_choice *choice);

#endif
