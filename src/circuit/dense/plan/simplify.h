/* Turning operators into pieces, and leaving out what need not be done. */
#ifndef UD_CIRCUIT_DENSE_PLAN_SIMPLIFY_H
#define UD_CIRCUIT_DENSE_PLAN_SIMPLIFY_H

#include "circuit/dense/plan/pieces.h"

/* Both replace `pieces`. The first gives one for each gate. */
undula_status ud_transcribe(const ud_operator_list *gates, ud_pieces *pieces);
/* `zeros` are the qubits known to be 0 before the first gate. */
undula_status ud_simplify(const ud_operator_list *gates, uint64_t zeros, ud_pieces *pieces);

#endif
