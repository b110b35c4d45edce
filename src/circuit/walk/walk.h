/* Taking a carrier through every branch of a wired circuit.
 *
 * A task with shots splits them wherever chance decides. One without follows every branch with its
 * probability, and is exact. Each call reserves its memory, sets *error to the carriers' and,
 * unless the job is repeating, explains itself. */
#ifndef UD_CIRCUIT_WALK_WALK_H
#define UD_CIRCUIT_WALK_WALK_H

#include "circuit/carrier.h"

typedef struct ud_walk {
    const ud_carrier_kind *kind;
    ud_carrier_setup setup;
    const double *inputs; /* one row */
} ud_walk;

/* Fills in the result's keys, and its counts, records or probabilities. */
undula_status ud_walk_outcomes(const ud_walk *walk, double *error);
/* The mean and its standard error, for each of the task's observables. */
undula_status ud_walk_expectation(const ud_walk *walk, const ud_pauli_sums *sums, double *values,
                                  double *standard_errors, double *error);
/* Fills in the result's density matrix, as the sum over branches, or its amplitudes, for which
 * there must be just one branch, or one shot, whose key it gives too. */
undula_status ud_walk_state(const ud_walk *walk, double *error);

#endif
