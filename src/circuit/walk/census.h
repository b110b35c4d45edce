/* Counting a walk's branches, and finding out early that an exact one has too many.
 *
 * A scout takes one side of each fork, all sides alike. The product of the numbers of sides has
 * the number of histories as its mean (Knuth, 1975). So if there are at most L, a product of such
 * estimates, each over L, ever reaches K with a chance of at most 1/K (Ville, 1939). */
#ifndef UD_CIRCUIT_WALK_CENSUS_H
#define UD_CIRCUIT_WALK_CENSUS_H

#include "circuit/walk/walker.h"

/* Counts the branches that a fork adds, and fails if the walk has or will have too many. */
undula_status ud_census_add(ud_walker *walker, size_t more);

/* For a scout: leaves one of its choices, and says whether it need go no further. */
void ud_census_choose(ud_walker *scout);
bool ud_census_has_seen_enough(const ud_walker *scout);

#endif
