/* The process's one link to the other ranks: starting it, calling it from any thread, and waiting.
 * Once a call has failed, all later ones do. */
#ifndef UD_RUNTIME_RANKS_LINK_H
#define UD_RUNTIME_RANKS_LINK_H

#include "base/monitor.h"
#include "runtime/ranks/transport.h"

/* MPI counts a message's bytes in an int, so more than this goes in pieces. */
#define UD_PIECE_BYTES ((size_t)1 << 30)

enum { UD_TAG_TRADE, UD_TAG_PIECE, UD_TAG_LETTER, UD_TAG_END, UD_TAG_FAILED };

/* Whether the program has started MPI for itself. */
bool ud_link_is_borrowed(void);
/* Does nothing the second time. A process that ends with status 0 calls `at_end` first. */
undula_status ud_link_start(void (*at_end)(void));
/* Makes such a process start MPI at its end if nobody has, since a rank that starts it waits for
 * all the others to. */
void ud_link_stand_by(void (*at_end)(void));
void ud_link_stop(void);
void ud_link_give_up(void); /* as if a call had failed */

/* `call` is a call of the transport, as in UD_LINK(probe(-1, &envelope)). */
#define UD_LINK(call) ud_link_release(ud_link_take() ? UNDULA_EFAILED : ud_link->call)
extern const ud_transport *ud_link;
undula_status ud_link_take(void);
undula_status ud_link_release(undula_status status);

/* Between two looks for what has not come `since`, on ud_clock. It gives up the core, for longer
 * as the wait goes on. */
void ud_link_pause(double since);
/* For transfers that the other side has begun too. */
undula_status ud_link_finish(ud_request *requests, size_t count, size_t bytes);

#endif
