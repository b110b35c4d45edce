/* Which qubits to keep outside next: the schedule of passes, one level up. A gate needs inside only
 * the qubits that it mixes. */
#ifndef UD_CIRCUIT_DENSE_DISTRIBUTED_ITINERARY_H
#define UD_CIRCUIT_DENSE_DISTRIBUTED_ITINERARY_H

#include "circuit/dense/distributed/layout.h"
#include "circuit/dense/plan/pieces.h"
#include "circuit/dense/plan/readiness.h"

ud_waiter ud_waiter_of(const ud_pieces *pieces, size_t index);

/* Those whose absence lets the most gates run, the first among them. Of equals, it takes those that
 * are outside now; or, if that ends the run and `wants_home`, those that are at home there. */
uint64_t ud_choose_outside(ud_waiters waiting, const ud_layout *layout, bool wants_home);

#endif
