/* The gates that need no definition, with Qiskit's matrices. */
#ifndef UD_CIRCUIT_GATES_H
#define UD_CIRCUIT_GATES_H

#include "circuit/operator.h"

#define UD_GATE_MAX_QUBITS 5
#define UD_GATE_MAX_ANGLES 4
#define UD_GATE_MAX_PARTS 2

/* What a gate does to its targets. */
typedef enum ud_action {
    UD_ACTION_IDENTITY,
    UD_ACTION_X,
    UD_ACTION_Y,
    UD_ACTION_Z,
    UD_ACTION_H,
    UD_ACTION_S,
    UD_ACTION_SDG,
    UD_ACTION_T,
    UD_ACTION_TDG,
    UD_ACTION_SX,
    UD_ACTION_SXDG,
    UD_ACTION_PHASE,
    UD_ACTION_RX,
    UD_ACTION_RY,
    UD_ACTION_RZ,
    UD_ACTION_U2,
    UD_ACTION_U3,
    UD_ACTION_U4, /* u3 times a phase */
    UD_ACTION_RELATIVE_X,
    UD_ACTION_SWAP,
    UD_ACTION_RXX,
    UD_ACTION_RZZ
} ud_action;

/* Where a gate's name comes from, which decides whether a program may define it anew. */
typedef enum ud_gate_origin { UD_GATE_LANGUAGE, UD_GATE_QELIB, UD_GATE_ADDITION } ud_gate_origin;

/* Its qubits are the controls and then the targets. */
typedef struct ud_gate {
    const char *name;
    ud_action action;
    int parameters, controls, targets;
    ud_gate_origin origin;
} ud_gate;

extern const ud_gate ud_gates[];
extern const size_t ud_gate_count;

/* Writes the gate as unitaries to be applied in order, and returns how many. `qubits` are below
 * UD_MASK_BITS. */
int ud_gate_operators(const ud_gate *gate, const double *parameters, const int *qubits,
                      ud_operator parts[UD_GATE_MAX_PARTS]);

#endif
