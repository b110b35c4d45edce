/* Unitary operations as Clifford gates and Pauli rotations, up to a phase. Cliffords are known by
 * their matrices, not by their names. */
#ifndef UD_CIRCUIT_CLIFFORD_LOWERING_H
#define UD_CIRCUIT_CLIFFORD_LOWERING_H

#include "base/monitor.h"
#include "circuit/clifford/local.h"
#include "circuit/observe/observable.h"

typedef enum ud_primitive_kind {
    UD_PRIMITIVE_LOCAL, /* `local` on qubit `a` */
    UD_PRIMITIVE_CX,    /* from `a` to `b` */
    UD_PRIMITIVE_CZ,
    UD_PRIMITIVE_SWAP,
    UD_PRIMITIVE_ROTATION, /* number `a` */

    /* Only in a script. */
    UD_PRIMITIVE_MEASURE,  /* qubit `a`, as recording number `b` */
    UD_PRIMITIVE_RESET,    /* qubit `a` */
    UD_PRIMITIVE_CHANNEL,  /* operation `a` of the wired circuit */
    UD_PRIMITIVE_FEEDBACK, /* the Pauli letter `local` on qubit `a`, if parity `b` is 1 */
    UD_PRIMITIVE_ASSIGN    /* classical bit `a` becomes parity `b` */
} ud_primitive_kind;

typedef struct ud_primitive {
    uint8_t kind;
    ud_local local;
    uint32_t a, b;
} ud_primitive;

/* exp(-i angle P / 2), which is no Clifford gate: 0 < |angle| <= pi / 4, as whole quarter turns
 * are written as Cliffords. The factors of P are on different qubits, in no order. */
typedef struct ud_pauli_rotation {
    double angle;
    uint32_t first, count; /* in `factors` */
} ud_pauli_rotation;

/* Start it as {0}, and set `snap`. */
typedef struct ud_lowered {
    double snap;  /* an angle this near to a Clifford gate's is taken as that */
    double error; /* what that, and rounding, have added to the 2-norm distance of any state */
    ud_monitor *monitor; /* or NULL; it can cancel a long lowering */
    UD_LIST(ud_primitive) primitives;
    UD_LIST(ud_pauli_rotation) rotations;
    UD_LIST(ud_pauli_factor) factors;
    size_t most_rotations;      /* if it is not 0, lowering gives up beyond so many */
    struct ud_lineage *lineage; /* room for merging */
} ud_lowered;

/* Appends operations [begin, end), which are unitary. Among them, and not with what was there
 * before, rotations about one axis are merged across what they commute with. It fails with
 * ud_unable for one that is too wide to be written out. */
undula_status ud_lower_gates(ud_lowered *lowered, const undula_circuit *circuit, size_t begin,
                             size_t end, const ud_values *values);
void ud_lowered_clear(ud_lowered *lowered); /* keeps its room, `snap` and `error` */
void ud_lowered_free(ud_lowered *lowered);

#endif
