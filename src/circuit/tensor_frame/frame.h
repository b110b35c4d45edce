/* A state but for its chain: C R v, where C is a Clifford unitary and R the rotations that wait.
 *
 * In v a virtual qubit is *dormant*, and 0; or *lone*, with two amplitudes of its own; or *tied* to
 * others by R or by the chain. A rotation that has X or Y on a dormant qubit is made to act on that
 * one alone, by gates that it controls and that therefore do nothing. So only a rotation whose X
 * part depends on earlier ones, over GF(2), can tie qubits (Liu and Clark, arXiv:2412.17209).
 *
 * The frame never touches a tensor, so it serves for planning as well as for running. */
#ifndef UD_CIRCUIT_TENSOR_FRAME_FRAME_H
#define UD_CIRCUIT_TENSOR_FRAME_FRAME_H

#include "circuit/clifford/deferral.h"
#include "circuit/tensor_frame/string_list.h"

#define UD_NO_PIVOT UINT32_MAX
/* So many factors may wait. */
#define UD_MOST_WAITING (1 << 22)

typedef struct ud_qubit_state {
    ud_complex of[2];
} ud_qubit_state;

typedef struct ud_tensor_frame {
    ud_job *job;
    uint32_t qubits;
    size_t words;
    ud_tableau *tableau; /* C, with what is deferred */
    ud_deferral deferral;
    uint64_t *active, *tied; /* an active qubit is lone or tied */
    ud_qubit_state *states;  /* of the active qubits that the chain does not hold */
    ud_string_list waiting;
    double error;
    size_t activations, entanglers; /* rotations that took a dormant qubit; that reached several */
    double seconds;                 /* modelled; its user may reset this */

    /* The string that was last pulled, and its factors on active qubits. */
    ud_string string;
    ud_pauli_factor *letters;
    size_t weight;
} ud_tensor_frame;

double ud_tensor_frame_bytes(uint32_t qubits);
/* All zeros. Always pair it with ud_tensor_frame_close. Only one that is never measured, and so
 * may never have to settle, gains by deferring. */
undula_status ud_tensor_frame_open(ud_tensor_frame *frame, ud_job *job, uint32_t qubits,
                                   bool defers);
void ud_tensor_frame_close(ud_tensor_frame *frame);
void ud_tensor_frame_restart(ud_tensor_frame *frame);
undula_status ud_tensor_frame_copy(ud_tensor_frame *to, const ud_tensor_frame *from);

/* The tableau, once it is all of C. */
ud_tableau *ud_tensor_frame_settle(ud_tensor_frame *frame);

/* Takes a string on the circuit's qubits into `string`. It gives a dormant qubit on which that has
 * X or Y; or else UD_NO_PIVOT, and then `letters` are what it does to the state, but for its sign.
 */
uint32_t ud_tensor_frame_pull(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count);
/* The same, but it makes such a qubit lone, after which the string has a letter on that alone. */
void ud_tensor_frame_enclose(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count);
void ud_tensor_frame_tie(ud_tensor_frame *frame, uint32_t qubit);

/* Applies the run of gates and rotations that starts at *at, up to its first rotation, `end` or
 * some microseconds of work, and moves that on. */
undula_status ud_tensor_frame_advance(ud_tensor_frame *frame, const ud_lowered *lowered, size_t *at,
                                      size_t end);
undula_status ud_tensor_frame_rotate(ud_tensor_frame *frame, const ud_pauli_factor *factors,
                                     size_t count, double angle);
/* Applies a Pauli string, as gates. */
void ud_tensor_frame_flip(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count);
/* Applies any matrix to a lone qubit, which is dormant again if that leaves a stabilizer state. */
void ud_tensor_frame_mix(ud_tensor_frame *frame, uint32_t qubit, const ud_complex matrix[4]);

/* What measuring one of the circuit's qubits comes to. */
typedef struct ud_verdict_of_frame {
    enum { UD_OUTCOME_SURE, UD_OUTCOME_FAIR, UD_OUTCOME_HELD } kind;
    uint32_t qubit; /* a dormant one if it is fair; if it is held, the active one that holds it */
    bool value;     /* the sure outcome, or the one for which `qubit` is 0 */
} ud_verdict_of_frame;

/* It may move a Clifford gate from C to R, which leaves the state as it is. */
undula_status ud_tensor_frame_examine(ud_tensor_frame *frame, uint32_t qubit,
                                      ud_verdict_of_frame *verdict);
/* Ends that measurement. A qubit that held it is dormant, so the chain must have let go of it. */
void ud_tensor_frame_collapse(ud_tensor_frame *frame, ud_verdict_of_frame verdict, bool outcome);

/* For different letters on one qubit, exp(i pi R / 4) takes a string with `from` there to `to`
 * alone, if R is the string with the third letter. This says whether R has the opposite sign. */
static inline bool ud_turn_is_reversed(unsigned from, unsigned to)
{
    return from != (to + 1) % 3 + 1;
}

/* a + b P, for the letter of a factor or the identity. */
void ud_letter_matrix(ud_complex a, ud_complex b, ud_pauli_factor letter, ud_complex matrix[4]);
double ud_letter_value(const ud_qubit_state *state, ud_pauli_factor letter);
/* It leaves norm 1. */
void ud_qubit_state_mix(ud_qubit_state *state, const ud_complex matrix[4]);

#endif
