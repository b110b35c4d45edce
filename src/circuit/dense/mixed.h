/* Mixed precision: when a state goes from single to double, and back. */
#ifndef UD_CIRCUIT_DENSE_MIXED_H
#define UD_CIRCUIT_DENSE_MIXED_H

#include "circuit/dense/state.h"

/* The precision that a state opens in, and restarts in. */
ud_precision ud_first_precision(const ud_job *job, const ud_precision_rule *rule);

/* Moves the state to new memory of that precision. Without `keep`, it is |0...0> afterwards. */
undula_status ud_state_convert(ud_state *state, ud_precision precision, bool keep);

/* What a sweep adds to the error, in roundings of the state's precision: see ud_rounding_add. */
typedef struct ud_sweep_cost {
    double scatter, alike;
    uint64_t key;
    bool wants_double;
} ud_sweep_cost;

/* Call it before a sweep that rounds. It may change the precision. */
undula_status ud_state_admit(ud_state *state, ud_sweep_cost cost);

#endif
