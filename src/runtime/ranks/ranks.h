/* The ranks that work on one call together.
 *
 *     ud_ranks ranks;
 *     UD_TRY(ud_ranks_join(&ranks, job, fingerprint_of_the_input, false));
 *     status = work(&ranks);    // alone, with a count of 1, if they did not join
 *     return ud_ranks_leave(&ranks, status);
 *
 * Every rank makes the same calls here in the same order, one thread at a time. Each begins with a
 * meeting, and so does leaving. A rank that fails therefore just returns as far as ud_ranks_leave:
 * the others get its status and message from whichever call they come to, and return likewise. */
#ifndef UD_RUNTIME_RANKS_RANKS_H
#define UD_RUNTIME_RANKS_RANKS_H

#include "runtime/job.h"

typedef struct ud_ranks {
    int rank, count;

    /* The runtime's own. */
    int level;
    ud_monitor *monitor;
} ud_ranks;

#define UD_ALONE ((ud_ranks){.count = 1})

/* How many ranks a call would have, without asking them: 1 with no launcher, with ranks=one, on
 * any thread but the main one, and within a call that has joined. Under ranks=auto, one that is not
 * `needed` also stays alone if the program uses MPI itself, or once ranks have had different jobs.
 */
int ud_ranks_on_offer(const undula_options *options, bool is_needed);

/* Waits for the other ranks. If they come with another fingerprint or other options, or have
 * ended, that is an error where they are needed or ranks=all; otherwise this rank goes on alone.
 * Options of the group "Running" may differ, but for `precision`. */
undula_status ud_ranks_join(ud_ranks *ranks, ud_job *job, uint64_t fingerprint, bool is_needed);
/* The same around a whole command, whose calls may then join in turn. Such a call stays alone if
 * some ranks have gone straight on to leave. */
undula_status ud_ranks_join_program(ud_ranks *ranks, const undula_options *options,
                                    uint64_t fingerprint);
/* The failure of the lowest rank that has one, on every rank. */
undula_status ud_ranks_leave(ud_ranks *ranks, undula_status status);

/* The same, and the ranks stay together, so they may go on after a failure. */
undula_status ud_ranks_agree(ud_ranks *ranks, undula_status status);

/* All of these do the obvious thing on a rank that is alone, and take any size. */

undula_status ud_ranks_broadcast(ud_ranks *ranks, int from, void *data, size_t bytes);
/* Replaces the others' text with that of `from`. */
undula_status ud_ranks_broadcast_text(ud_ranks *ranks, int from, ud_text *text);
/* `all` has a part for each rank, with this one's filled in. */
undula_status ud_ranks_gather(ud_ranks *ranks, void *all, size_t part_bytes);
/* In place. Every rank gets the very same sums. */
undula_status ud_ranks_sum(ud_ranks *ranks, double *values, size_t count);
undula_status ud_ranks_largest(ud_ranks *ranks, uint64_t *words, size_t count);

/* Sends and receives so many bytes. It has no meeting, so a run of these follows ud_ranks_agree,
 * and a rank that fails amid the run must still make the rest. */
undula_status ud_ranks_trade(ud_ranks *ranks, int partner, const void *out, void *in, size_t bytes);

/* Adds to a fingerprint, which starts as 0. */
uint64_t ud_fingerprint(uint64_t so_far, const void *data, size_t bytes);
uint64_t ud_fingerprint_text(uint64_t so_far, const char *text); /* accepts NULL */
uint64_t ud_fingerprint_array(uint64_t so_far, const undula_array *array);
uint64_t ud_fingerprint_options(uint64_t so_far, const undula_options *options);

#endif
