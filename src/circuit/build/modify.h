/* Controls, inverses and powers of the last operations of a circuit. */
#ifndef UD_CIRCUIT_BUILD_MODIFY_H
#define UD_CIRCUIT_BUILD_MODIFY_H

#include "circuit/model.h"

/* Each replaces the operations from `first` on, and refuses any that is not unitary or a call. On
 * failure they stay as they were. A call among them takes the controls, or `is_inverse`, too. */

/* `values` has the 0 or 1 at which each control lets them act; NULL is all 1. */
undula_status ud_modify_control(undula_circuit *circuit, size_t first, const uint32_t *controls,
                                const uint8_t *values, size_t count);
/* -1 is the inverse. A fraction takes the eigenphases in (-pi, pi]. */
undula_status ud_modify_power(undula_circuit *circuit, size_t first, double power);

/* Checks a matrix of `count` qubits, and appends it. */
undula_status ud_circuit_add_matrix(undula_circuit *circuit, const ud_complex *matrix,
                                    const uint32_t *qubits, size_t count);

#endif
