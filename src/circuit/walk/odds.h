/* What can be said of a channel's operators without looking at a state.
 *
 * Operator K comes with a chance of at least the lowest eigenvalue of K'K. Shots are dealt against
 * those floors first, and only the few that are left open need the state. */
#ifndef UD_CIRCUIT_WALK_ODDS_H
#define UD_CIRCUIT_WALK_ODDS_H

#include "circuit/model.h"

typedef struct ud_operator_odds {
    double floor;
    double mean;     /* its chance in the fully mixed state */
    bool is_unitary; /* but for a factor; its chance is then its floor */
    bool is_identity;
} ud_operator_odds;

typedef struct ud_odds {
    size_t count;
    ud_operator_odds *of;
    size_t usual; /* the operator with the highest floor */
    /* Running sums of the floors, but for the usual one, and then of what they all leave open. */
    double *sums;
    ud_complex *effects; /* each K'K, unless the chances are all known */
} ud_odds;

/* On failure, as on success, the caller frees `odds`. */
undula_status ud_odds_make(const undula_circuit *circuit, const ud_channel *channel, ud_odds *odds);
void ud_odds_free(ud_odds *odds);

/* The squared norm that an operator leaves, from the density matrix of the channel's qubits. */
double ud_odds_weight(const ud_odds *odds, size_t index, const ud_complex *density, size_t rows);

#endif
