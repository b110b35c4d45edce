/* Spreading the light branches of a small state over threads.
 *
 * The calling thread walks the heavy ones. Each light one is written down with the moves that led
 * to it, and neighbours make up a load, which one thread walks from the start with carriers of its
 * own. Loads are harvested in order, so nothing depends on which thread took which. */
#ifndef UD_CIRCUIT_WALK_CREW_H
#define UD_CIRCUIT_WALK_CREW_H

#include "circuit/walk/walker.h"

typedef struct ud_crew ud_crew;

/* Gives NULL if the walk is better off on one thread. *carriers is what the caller may hold. */
undula_status ud_crew_open(ud_course *course, ud_crew **out, size_t *carriers);
void ud_crew_close(ud_crew *crew); /* accepts NULL */

/* The threads that it would use. Accepts NULL. */
int ud_crew_size(const ud_crew *crew);
/* Sizes its loads for so many shots, where it is to finish them apart from the rest. */
void ud_crew_expect(ud_crew *crew, double shots);

/* Takes the walker's branch if it is light. */
undula_status ud_crew_offer(ud_crew *crew, ud_walker *walker, bool *is_taken);
/* Walks all that it has taken. */
undula_status ud_crew_finish(ud_crew *crew, ud_harvest *harvest);
/* What it has used. Both accept NULL. */
int ud_crew_threads(const ud_crew *crew);
size_t ud_crew_carriers(const ud_crew *crew);

#endif
