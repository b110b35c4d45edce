/* The thread of rank 0 that answers the other ranks' letters, while the calling one works too. It
 * has the post until it ends. */
#ifndef UD_RUNTIME_RANKS_CLERK_H
#define UD_RUNTIME_RANKS_CLERK_H

#include <pthread.h>

#include "base/failure.h"
#include "runtime/ranks/post.h"

/* It is also called now and then with no letter, and `from` negative. It may use `letter` to write.
 */
typedef undula_status (*ud_clerk_fn)(void *context, int from, ud_text *letter);

/* One that is zeroed was never started, and counts as ended. */
typedef struct ud_clerk {
    ud_post *post;
    ud_clerk_fn answer;
    void *context;
    pthread_t thread;
    bool was_started;
    atomic_bool is_at_work; /* until the others have all closed, it fails, or it is dismissed */
    atomic_bool is_dismissed;
    ud_first_failure failure; /* to be read once it has ended */
} ud_clerk;

undula_status ud_clerk_start(ud_clerk *clerk, ud_post *post, ud_clerk_fn answer, void *context);
/* Dismisses it, and waits for its thread. */
void ud_clerk_end(ud_clerk *clerk);

#endif
