/* The way back through a circuit for the adjoint method, in as few rounds as it allows.
 *
 * The derivative by an angle is 2 Im <bra|G|ket>, where G is the gate's generator, and both states
 * stand just after the gate. But G may be carried back through gates that commute with it, and
 * through Clifford gates, which leave a Pauli string a Pauli string. So a round undoes all the
 * gates that it can, which are fused as usual, and then measures every generator that it has
 * collected. */
#ifndef UD_CIRCUIT_OBSERVE_ROUNDS_H
#define UD_CIRCUIT_OBSERVE_ROUNDS_H

#include "circuit/dense/paulis/plan.h"
#include "circuit/observe/gate_algebra.h"

typedef struct ud_round {
    size_t end;         /* of the operations that it undoes, in `undone` */
    ud_pauli_plan plan; /* what it then measures */
} ud_round;

/* A gate whose angles read inputs. */
typedef struct ud_probe {
    size_t operation;
    const ud_gate_facts *facts;
    unsigned angles;      /* a bit for each that does */
    ud_local_set strings; /* of their generators, which have a slot each */
    size_t first_slot;
} ud_probe;

/* Start it as {0}. Threads may share it. */
typedef struct ud_rounds {
    UD_LIST(ud_round) rounds;
    UD_LIST(uint32_t) undone; /* operations, in the order that they are undone */
    UD_LIST(uint32_t) kept;   /* the others, in the circuit's order */
    UD_LIST(ud_probe) probes;
    size_t slots;
    struct ud_gate_notes **notes; /* for each library gate that the circuit has, and its inverse */
} ud_rounds;

/* A bit for each angle of the operation that reads inputs. */
unsigned ud_angles_with_inputs(const undula_circuit *circuit, const ud_operation *operation);

/* About the most that the rounds of a circuit take. */
double ud_rounds_bytes(const undula_circuit *circuit);
/* The circuit is wired, and has no classical operations. */
undula_status ud_rounds_plan(ud_rounds *rounds, const undula_circuit *circuit,
                             const ud_pauli_subject *subject);
void ud_rounds_free(ud_rounds *rounds);

static inline size_t ud_round_begin(const ud_rounds *rounds, size_t round)
{
    return round ? rounds->rounds.items[round - 1].end : 0;
}

/* Adds to the gradient what follows from the slots that all rounds have measured. */
undula_status ud_rounds_differentiate(const ud_rounds *rounds, const undula_circuit *circuit,
                                      const ud_values *values, const double *slots,
                                      double *gradient);

#endif
