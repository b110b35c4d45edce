#include "runtime/ranks/clerk.h"

#include "base/threads.h"

/* How long it may take to notice what rank 0 does. */
#define SECONDS_BETWEEN_LOOKS 0.1

static void *serve(void *subject)
{
    ud_clerk *clerk = subject;
    ud_text letter = {0};
    undula_status status = UNDULA_OK;
    for (int from = UD_NO_LETTER; !status && from != UD_ALL_CLOSED && !clerk->is_dismissed;) {
        status = ud_post_fetch(clerk->post, SECONDS_BETWEEN_LOOKS, &from, &letter);
        if (!status && from != UD_ALL_CLOSED) status = clerk->answer(clerk->context, from, &letter);
    }
    ud_text_free(&letter);
    ud_failure_note(&clerk->failure, status);
    clerk->is_at_work = false;
    return NULL;
}

undula_status ud_clerk_start(ud_clerk *clerk, ud_post *post, ud_clerk_fn answer, void *context)
{
    *clerk = (ud_clerk){post, answer, context, .is_at_work = true};
    clerk->was_started = ud_thread_start(&clerk->thread, UD_WORKER_STACK_BYTES, serve, clerk);
    if (clerk->was_started) return UNDULA_OK;
    clerk->is_at_work = false;
    return ud_fail(UNDULA_ELIMIT, "rank 0 cannot start the thread that deals out the work; raise "
                                  "its limit on processes or memory, or use fewer threads");
}

void ud_clerk_end(ud_clerk *clerk)
{
    clerk->is_dismissed = true;
    if (clerk->was_started) pthread_join(clerk->thread, NULL);
    clerk->was_started = false;
}
