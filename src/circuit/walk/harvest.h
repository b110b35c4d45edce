/* What the branches that have reached the end add up to. */
#ifndef UD_CIRCUIT_WALK_HARVEST_H
#define UD_CIRCUIT_WALK_HARVEST_H

#include "circuit/shots/ledger.h"
#include "circuit/walk/track.h"

/* Start it as {0}. A density matrix and amplitudes go straight to the result. */
typedef struct ud_harvest {
    bool wants_explaining; /* by the next carrier */
    size_t branches;
    double weight;
    double errors; /* the weighted sum of the squares of their states' */
    double lost;   /* probability that was dropped, or moved to a state that is nearly the same */

    /* A key is the bits, and then, if the course has late misreadings, those that await one. */
    ud_ledger outcomes;
    size_t unlisted; /* outcomes that a lone branch left out */
    /* For each observable: the mean, the weighted sum of squared deviations, and room for one. */
    double *means, *scatters, *values;
    ud_complex *density;
} ud_harvest;

void ud_harvest_free(ud_harvest *harvest);
/* Zeros for so many observables, unless it has them. */
undula_status ud_harvest_make_means(ud_harvest *harvest, size_t count);

undula_status ud_harvest_branch(ud_harvest *harvest, ud_track *track, ud_branch *branch);
/* Of outcomes or of expectation values. */
undula_status ud_harvest_add(ud_harvest *harvest, const ud_harvest *more, const ud_course *course);

#endif
