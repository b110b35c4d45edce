/* Letters between rank 0 and each of the others, for work that is dealt out as it goes. Those from
 * one rank arrive in order, and only move while the post is called on both sides. One thread at a
 * time may use it, and while it is open the ranks do nothing else together. */
#ifndef UD_RUNTIME_RANKS_POST_H
#define UD_RUNTIME_RANKS_POST_H

#include "runtime/ranks/ranks.h"

typedef struct ud_post ud_post;

enum { UD_NO_LETTER = -1, UD_ALL_CLOSED = -2 };

/* On all ranks, of which there are several. If it fails, it does on all. */
undula_status ud_post_open(ud_ranks *ranks, ud_post **out);
/* Never waits. It takes over the letter, of any size, and leaves it empty, on failure too. */
undula_status ud_post_send(ud_post *post, int to, ud_text *letter);
/* Waits up to `seconds`, and replaces `letter`. `from` is the sender; or UD_NO_LETTER; or
 * UD_ALL_CLOSED, once all who could write have closed. It fails if one closed with a failure. */
undula_status ud_post_fetch(ud_post *post, double seconds, int *from, ud_text *letter);
/* On all ranks, each in its own time; it drops unread letters, and waits for the rest to close. All
 * get the failure, if any, that came first and not by the post, and the ranks stay together. */
undula_status ud_post_close(ud_post *post, undula_status status);

#endif
