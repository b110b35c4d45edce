/* Appending primitives, and the parts of lowering that do so. */
#ifndef UD_CIRCUIT_CLIFFORD_LOWERING_WRITER_H
#define UD_CIRCUIT_CLIFFORD_LOWERING_WRITER_H

#include "circuit/build/unitary.h"
#include "circuit/clifford/lowering.h"

#define UD_QUARTER_TURN (UD_PI / 2)
/* What one operation may come to, and so the most qubits of a rotation. */
#define UD_LOWERED_ROTATIONS 32768
#define UD_LOWERED_QUBITS 16

/* One call of ud_lower_gates. After a failure, writing does nothing. */
typedef struct ud_writer {
    ud_lowered *out;
    uint32_t qubits;
    size_t first, first_rotation, first_factor; /* what is before these is not its own */
    bool has_gaps;    /* identities and rotations by 0, where something has cancelled */
    bool keeps_apart; /* for an operation of so many rotations that merging is slow */
    bool is_redoing;  /* a run on one qubit */
    undula_status status;
} ud_writer;

typedef struct ud_axis {
    uint32_t count;
    ud_pauli_factor factors[UD_LOWERED_QUBITS];
} ud_axis;

static inline unsigned ud_factor_letter(ud_pauli_factor factor)
{
    return (unsigned)(factor.x | factor.z << 1);
}

static inline ud_pauli_factor ud_letter_on(unsigned letter, uint32_t qubit)
{
    return (ud_pauli_factor){.qubit = qubit & 0x3FFFFFFF, .x = letter & 1, .z = letter >> 1 & 1};
}

/* Where an operation acts. */
typedef struct ud_site {
    const uint32_t *qubits; /* the controls, and then the targets */
    uint32_t controls, targets;
} ud_site;

/* exp(-i angle P / 2) for a string on a site's targets, the first being bit 0. Under controls even
 * the identity counts. */
typedef struct ud_turn {
    uint32_t x, z;
    double angle;
    bool is_frame; /* another undoes it, so it needs no controls */
} ud_turn;

typedef UD_LIST(ud_turn) ud_turn_list;

void ud_write_local(ud_writer *w, ud_local gate, uint32_t qubit);
/* Writes their product, the first acting first, or its inverse. */
void ud_write_turns(ud_writer *w, ud_site site, const ud_turn *turns, size_t count,
                    bool is_inverse);
/* Fails as too wide. */
void ud_writer_refuse(ud_writer *w, const char *what, uint32_t qubits);

/* The rest of an angle after its nearest whole number of quarter turns, which are from 0 to 3. */
double ud_split_angle(double angle, unsigned *quarters);

/* Appends the rotations whose product has the diagonal exp(i pi f). `f` has room for twice
 * its 2^qubits values, and is overwritten. */
void ud_turns_of_phases(ud_writer *w, double *f, uint32_t qubits, ud_turn_list *turns);

void ud_write_gate(ud_writer *w, ud_site site, ud_action action, const double *angles,
                   bool is_inverse);
void ud_write_matrix(ud_writer *w, ud_site site, const ud_complex *matrix);
/* A diagonal, an oracle or a diffusion. */
void ud_write_table(ud_writer *w, ud_site site, const undula_circuit *circuit,
                    const ud_operation *operation);

#endif
