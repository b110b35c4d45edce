/* Whole matrices, row by row: checking them, and raising them to powers. */
#ifndef UD_CIRCUIT_BUILD_UNITARY_H
#define UD_CIRCUIT_BUILD_UNITARY_H

#include "circuit/build/rewrite.h"

#define UD_MATRIX_MAX_QUBITS 14
#define UD_POWER_MAX_QUBITS 7
/* How far a user's matrix or state may be from unitary or normalised. It lets single precision in.
 */
#define UD_UNITARY_SLACK 1e-6
#define UD_PI 3.14159265358979323846
#define UD_PHASE_FUZZ 1e-13

/* An operation's slack, from the norm of U^dagger U - 1. Mere rounding is counted elsewhere. */
double ud_slack_of(double miss, size_t rows);

/* The phase in (-pi, pi]. Within UD_PHASE_FUZZ of -pi it is pi. */
double ud_principal_phase(ud_complex value);
undula_status ud_unitary_power(ud_complex *matrix, size_t rows, double power);

/* The matrix of unitary operations with numbers for angles, on at most UD_POWER_MAX_QUBITS
 * `qubits`. Any others of theirs are controls, and are taken to be 1. */
undula_status ud_stretch_matrix(const undula_circuit *circuit, ud_stretch stretch,
                                const uint32_t *qubits, size_t count, ud_complex *matrix);

#endif
