/* One thread's way through a tree of branches, depth first.
 *
 * The heaviest side of a fork is taken last, when the fork is no longer needed. So each fork that
 * is open at least halves the weight, and there are at most log2(shots) of them. */
#ifndef UD_CIRCUIT_WALK_WALKER_H
#define UD_CIRCUIT_WALK_WALKER_H

#include "circuit/walk/harvest.h"
#include "circuit/walk/track.h"

typedef enum ud_event_kind {
    UD_EVENT_OBSERVATION, /* of qubits that are about to be measured or reset */
    UD_EVENT_CHANNEL,
    UD_EVENT_MISREADING
} ud_event_kind;

/* What chance decides at a branch's next operation. */
typedef struct ud_event {
    ud_event_kind kind;
    int count;
    int qubits[UD_MAX_OBSERVED];
} ud_event;

typedef struct ud_choice {
    size_t index; /* the qubits' values, the channel's operator, or 1 for a misreading */
    double weight;
    double scale; /* that keeps the norm near 1; or 0 if the state stays as it is */
} ud_choice;

typedef struct ud_fork {
    ud_event event;
    size_t first, next; /* in `choices`, where its own are the last */
} ud_fork;

typedef struct ud_walker {
    ud_course *course;
    ud_track track;
    ud_harvest *harvest;
    struct ud_crew *crew;       /* takes light branches for other threads; or NULL */
    struct ud_meeting *meeting; /* where branches wait for their like; or NULL */
    struct ud_claim *claim;     /* which shots are its own; or NULL for all */

    ud_branch *branch;
    bool has_waited;  /* at its next operation */
    double histories; /* of a scout, which harvests nothing: its estimate; or else 0 */
    UD_LIST(ud_fork) forks;
    UD_LIST(char) forked; /* the branch as it was at each fork */
    UD_LIST(ud_choice) choices;
    UD_LIST(double) chances; /* these two are room for one event */
    UD_LIST(uint64_t) dealt;
    size_t work; /* since progress was last reported */
} ud_walker;

/* Starts with all the weight at the first operation. Always pair it with ud_walker_close. */
undula_status ud_walker_open(ud_walker *walker, ud_course *course, const ud_carrier_setup *setup,
                             size_t carriers);
void ud_walker_close(ud_walker *walker);

/* Takes the branch, and all that fork from it, to their ends. */
undula_status ud_walker_run(ud_walker *walker);

/* The progress that making the branch's state stands for, before its end. */
ud_span ud_walker_span(ud_walker *walker);

#endif
