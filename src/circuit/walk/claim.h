/* A walk's share of the shots, where ranks share them or a checkpoint has some.
 *
 * Shots are numbered in the order in which a walk of the whole tree would finish them, so a branch
 * has a stretch of numbers. The walker passes over those that its tickets do not touch. A branch
 * that ends with shots of several tickets is run for each, and each keeps its own shots. So every
 * number counts once, even if rounding should give two ranks slightly different trees. */
#ifndef UD_CIRCUIT_WALK_CLAIM_H
#define UD_CIRCUIT_WALK_CLAIM_H

#include "circuit/walk/walker.h"

typedef struct ud_claim ud_claim;

/* For a walker that has its harvest and its crew. Sets its `claim`, unless it is to walk all.
 * Always pair it with ud_claim_close, after which the harvest is that of all the shots. */
undula_status ud_claim_open(ud_walker *walker);
undula_status ud_claim_close(ud_walker *walker, undula_status status);

/* For a branch that has just begun: ends it if it is another's, or if the crew takes it. */
undula_status ud_claim_offer(ud_walker *walker, bool *has_ended);
/* For one that has reached the end. */
undula_status ud_claim_harvest(ud_walker *walker);

#endif
