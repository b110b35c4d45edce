/* Library gates as sums of Pauli strings, for their derivatives. */
#ifndef UD_CIRCUIT_OBSERVE_GATE_ALGEBRA_H
#define UD_CIRCUIT_OBSERVE_GATE_ALGEBRA_H

#include "circuit/model.h"

/* A local string is on a gate's targets: bits 0 and 1 of its number are its x, and 2 and 3 its z.
 */
#define UD_LOCAL_STRINGS 16
typedef uint16_t ud_local_set;

/* The weights of the local strings in a generator G: U' = -iGU, so it stands after the gate. */
typedef struct ud_generator {
    double weight[UD_LOCAL_STRINGS];
} ud_generator;

void ud_gate_generator(const ud_gate *gate, bool is_inverse, const double *angles, int angle,
                       ud_generator *out);

/* What holds of a gate's targets whatever its angles. */
typedef struct ud_gate_facts {
    ud_local_set strings; /* of its matrix */
    struct ud_angle_facts {
        ud_local_set strings; /* of its generator */
        bool is_fixed;        /* then the generator is this one */
        ud_generator generator;
    } angle[UD_GATE_MAX_ANGLES];
} ud_gate_facts;

void ud_gate_study(const ud_gate *gate, bool is_inverse, ud_gate_facts *facts);

/* Bit k + 2 is set if the matrix has a part in exp(i k a / 2), where a is this angle. */
unsigned ud_gate_frequencies(const ud_gate *gate, int angle);

/* U^+ P U for each local string P of at most two qubits. */
typedef struct ud_clifford_map {
    uint8_t image[UD_LOCAL_STRINGS];
    ud_local_set negated;
} ud_clifford_map;

/* For a gate on one or two qubits, its controls among them; false unless it is a Clifford gate. */
bool ud_gate_clifford(const ud_gate *gate, bool is_inverse, const double *angles,
                      ud_clifford_map *map);

#endif
