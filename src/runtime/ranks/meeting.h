/* What every step that ranks take together begins with: each says what it is about to do, and
 * whether it has failed. All meetings have one form, so any two match, and nobody waits for a rank
 * that has gone another way. */
#ifndef UD_RUNTIME_RANKS_MEETING_H
#define UD_RUNTIME_RANKS_MEETING_H

#include "runtime/ranks/ranks.h"

/* What a rank is within: a call, which may be within a command. */
enum { UD_IN_PROCESS, UD_IN_PROGRAM, UD_IN_CALL };

typedef enum ud_business {
    UD_LEAVING,
    UD_JOINING,
    UD_AGREEING,
    UD_BROADCASTING,
    UD_GATHERING,
    UD_SUMMING,
    UD_COMPARING
} ud_business;

/* A failure, or an error if the ranks differ in their business or its `detail`. */
undula_status ud_meet(const ud_ranks *ranks, ud_business business, uint64_t detail,
                      undula_status status);

#endif
