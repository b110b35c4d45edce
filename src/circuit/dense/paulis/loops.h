/* The CPU's hot loops for Pauli strings. Tiles are doubles, whatever the precision of the state. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_LOOPS_H
#define UD_CIRCUIT_DENSE_PAULIS_LOOPS_H

#include "circuit/dense/paulis/plan.h"

/* One tile's turn in one pass. */
typedef struct ud_pauli_tile {
    const ud_pauli_plan *plan;
    const ud_pauli_pass *pass;
    uint64_t start; /* its first place in the state */
} ud_pauli_tile;

typedef struct ud_pauli_loops {
    void (*load)(const ud_pauli_tile *tile, const void *state, double *to);
    void (*store)(const ud_pauli_tile *tile, const double *from, void *state);

    /* The rest is in the build for double precision alone. */
    int lane_bits;
    /* Adds to the pass's sums, which have a place for each term. */
    void (*measure)(const ud_pauli_tile *tile, const double *bra, const double *ket,
                    double *by_term);
    /* Adds the pass's terms, applied to the ket. */
    void (*apply)(const ud_pauli_tile *tile, double *to, const double *ket);
} ud_pauli_loops;

#endif
