/* Controlled strings that a tableau has yet to absorb.
 *
 * Absorbing one touches every row, and taking a pulled string through it touches one. So they wait
 * until pulls have spent on them what absorbing would cost, and few pulls never pay for that. Gates
 * may be applied to the tableau meanwhile; before it absorbs anything else, settle these. */
#ifndef UD_CIRCUIT_CLIFFORD_DEFERRAL_H
#define UD_CIRCUIT_CLIFFORD_DEFERRAL_H

#include "circuit/clifford/tableau.h"

/* Start it as {0}. */
typedef struct ud_deferral {
    struct ud_controlled_axis *axes;
    uint64_t *bits;
    size_t count, room;
    size_t spent; /* by pulls on those that wait, in rows */
    double rows;  /* touched in all; its user may reset this */
} ud_deferral;

double ud_deferral_bytes(uint32_t qubits);
/* Without this, each is absorbed at once. */
undula_status ud_deferral_open(ud_deferral *deferral, const ud_tableau *tableau);
void ud_deferral_close(ud_deferral *deferral);
void ud_deferral_clear(ud_deferral *deferral);
/* Once `tableau` is a copy of the other's. */
void ud_deferral_copy(ud_deferral *to, ud_tableau *tableau, const ud_deferral *from);

/* These two stand for ud_tableau_absorb_controlled and ud_tableau_pull. */
void ud_deferral_add(ud_deferral *deferral, ud_tableau *tableau, uint32_t control,
                     const ud_string *string);
void ud_deferral_pull(ud_deferral *deferral, ud_tableau *tableau, const ud_pauli_factor *factors,
                      size_t count, ud_string *out);
void ud_deferral_settle(ud_deferral *deferral, ud_tableau *tableau);

#endif
