/* What controls and powers share. Both write new operations after the old, and then move them down.
 */
#ifndef UD_CIRCUIT_BUILD_REWRITE_H
#define UD_CIRCUIT_BUILD_REWRITE_H

#include "circuit/model.h"

/* The operations from `first` up to `end`. */
typedef struct ud_stretch {
    size_t first, end;
} ud_stretch;

/* `modifier` is for the message, as in "be controlled". */
undula_status ud_rewrite_check(const undula_circuit *circuit, ud_stretch old, const char *modifier);
/* Refuses to grow a circuit past its limit, or past the memory. */
undula_status ud_rewrite_allow(const undula_circuit *circuit, double operations, double operands);
/* Appends an operation that shares the qubits of an earlier one. */
undula_status ud_rewrite_add(undula_circuit *circuit, ud_operation operation);
undula_status ud_rewrite_copy(undula_circuit *circuit, ud_stretch stretch);
/* Puts what follows `old` in its place, or on failure drops that. Returns `status`. */
undula_status ud_rewrite_end(undula_circuit *circuit, ud_stretch old, undula_status status);

/* The action without angles that undoes this one, or UD_ACTION_COUNT. */
ud_action ud_action_inverse(ud_action action);
/* Whether a stretch is A, then anything, then the inverse of A, for a gate A without angles. */
bool ud_stretch_is_wrapped(const undula_circuit *circuit, ud_stretch stretch);

/* Refuses a qubit that comes twice. */
undula_status ud_qubits_check_distinct(const uint32_t *qubits, size_t count);

#endif
