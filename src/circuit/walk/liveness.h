/* Which bits and qubits matter where. */
#ifndef UD_CIRCUIT_WALK_LIVENESS_H
#define UD_CIRCUIT_WALK_LIVENESS_H

#include "circuit/walk/course.h"

/* Sets the course's `shown`, `reported`, `live`, `late`, `needed_until` and `may_merge`. */
undula_status ud_liveness_find(ud_course *course);

/* Whether what a measurement or an assignment writes is never read or reported. */
bool ud_is_dead(const ud_course *course, size_t at);

/* Whether the carrier's `evolve` takes the operation. */
static inline bool ud_is_evolution(const ud_course *course, size_t at)
{
    const ud_operation *operation = &course->circuit->operations.items[at];
    if (ud_operation_is_unitary(operation)) return true;
    if (!course->kind->is_mixed) return false;
    return operation->kind == UD_OPERATION_CHANNEL || operation->kind == UD_OPERATION_RESET ||
           (operation->kind == UD_OPERATION_MEASURE && ud_is_dead(course, at));
}

#endif
