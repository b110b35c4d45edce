/* Runs of gates on one qubit and on two, as fusion gathers them. */
#ifndef UD_CIRCUIT_DENSE_PLAN_PAIR_H
#define UD_CIRCUIT_DENSE_PLAN_PAIR_H

#include <string.h>

#include "circuit/dense/plan/pieces.h"

/* A gate on one qubit. */
typedef struct ud_single {
    ud_complex m[4];
    bool is_set, is_general; /* unset, it is the identity */
} ud_single;

static const ud_single ud_identity = {{1, 0, 0, 1}, false, false};

/* A run of gates on one pair of qubits. */
typedef struct ud_pair {
    int qubit[2];
    ud_single lead[2];    /* what came before on each */
    ud_complex core[16];  /* from the first gate on both qubits to the last */
    bool is_general;      /* the core */
    const ud_piece *only; /* the core's one gate, while it has just one */
} ud_pair;

static inline bool ud_single_mixes(const ud_single *gate)
{
    return gate->is_set && ud_matrix_pattern(gate->m, 2) & ~UD_DIAGONAL_2;
}

static inline void ud_single_follow(ud_single *gate, const ud_complex *later, bool is_general)
{
    if (gate->is_set)
        ud_matrix_follow(gate->m, later, 2);
    else
        memcpy(gate->m, later, sizeof gate->m);
    gate->is_set = true;
    gate->is_general |= is_general;
}

/* `pending` has, by qubit, the gates on it alone that have come since. */
void ud_pair_begin(ud_pair *run, ud_single *pending, const ud_piece *piece,
                   const ud_complex *entries);
void ud_pair_extend(ud_pair *run, ud_single *pending, const ud_piece *piece,
                    const ud_complex *entries);
/* Moves factors between the leads, the core and what is pending, to where they cost least. */
void ud_pair_choose_form(ud_pair *run, ud_single *pending);

#endif
