/* Which waiting gates can run on a set of qubits: those of a tile, or those that a rank holds. */
#ifndef UD_CIRCUIT_DENSE_PLAN_READINESS_H
#define UD_CIRCUIT_DENSE_PLAN_READINESS_H

#include "circuit/operator.h"

/* How many waiting gates a choice looks past, which keeps planning linear in the circuit. */
#define UD_HORIZON 1024

typedef struct ud_waiter {
    uint64_t targets, controls;
    size_t gate;
    int weight;
} ud_waiter;

typedef struct ud_waiters {
    ud_waiter *begin, *end;
} ud_waiters;

/* The qubits of the gates passed over so far. Gates commute where they share only controls. */
typedef struct ud_barrier {
    uint64_t targets, all;
} ud_barrier;

static inline bool ud_is_ready(const ud_waiter *gate, ud_barrier passed)
{
    return !((gate->targets & passed.all) | (gate->controls & passed.targets));
}

static inline void ud_pass_over(const ud_waiter *gate, ud_barrier *passed)
{
    passed->targets |= gate->targets;
    passed->all |= gate->targets | gate->controls;
}

static inline const ud_waiter *ud_horizon_of(ud_waiters waiting)
{
    return waiting.begin + UD_MIN(waiting.end - waiting.begin, UD_HORIZON);
}

/* Moves the gates that can run on `allowed` from `waiting` to `taken`, and returns their end. */
static inline ud_waiter *ud_take_ready(ud_waiters *waiting, uint64_t allowed, ud_waiter *taken)
{
    ud_barrier passed = {0};
    ud_waiter *next = waiting->begin, *kept = waiting->begin;
    for (; next < waiting->end && kept - waiting->begin < UD_HORIZON; next++) {
        if (ud_is_ready(next, passed) && !(next->targets & ~allowed)) {
            *taken++ = *next;
        } else {
            ud_pass_over(next, &passed);
            *kept++ = *next;
            if (!(allowed & ~passed.targets)) {
                next++;
                break;
            }
        }
    }
    while (kept > waiting->begin) *--next = *--kept;
    waiting->begin = next;
    return taken;
}

/* How much `ud_take_ready` would move. */
static inline int ud_work_on(ud_waiters waiting, uint64_t tile)
{
    ud_barrier passed = {0};
    int work = 0;
    const ud_waiter *end = ud_horizon_of(waiting);
    for (const ud_waiter *gate = waiting.begin; gate < end && (tile & ~passed.all); gate++) {
        if (ud_is_ready(gate, passed) && !(gate->targets & ~tile))
            work += gate->weight;
        else
            ud_pass_over(gate, &passed);
    }
    return work;
}

#endif
