/* A batch that runs in pieces, each of a few members: over ranks, as a shard, or from a journal.
 *
 *     scan.c      whether to, and the course of it
 *     work.c      what every rank does: it asks for a piece, runs it, and hands it in
 *     piece.c     the run of one piece
 *     ledger.c    what rank 0 answers
 *     harvest.c   how the results come together
 *     dealer.c    the thread of rank 0 that answers the others
 *     letters.c   the bytes that pass between them
 *     journal.c   the file that keeps those */
#ifndef UD_WAVE_SCAN_SCAN_H
#define UD_WAVE_SCAN_SCAN_H

#include "runtime/ranks/post.h"
#include "wave/run/run.h"
#include "wave/scan/errand.h"

typedef struct ud_wave_scan {
    ud_wave_run *run; /* of the whole batch, which is prepared but never loaded */
    ud_wave_errand *errand;
    ud_ranks ranks;
    ud_shard shard;
    ud_wave_range range; /* the shard's members, or all */
    const char *journal; /* its path, or NULL */

    /* As rank 0 has them. */
    struct {
        ud_wave_batch batch;
        bool is_in_pieces, is_heard, has_file;
    } terms;

    struct ud_wave_ledger *ledger; /* on rank 0 */
    ud_post *post;                 /* with several ranks */
} ud_wave_scan;

/* Runs what has been read, whole or in pieces. */
undula_status ud_wave_solve_run(ud_wave_run *run, ud_wave_errand *errand);

static inline size_t ud_wave_bytes_of(const undula_array *array)
{
    return ud_array_count(array) * ud_dtype_bytes(array->dtype);
}

/* The shape of so many members, without data. */
undula_array ud_wave_members_like(const ud_wave_run *run, size_t count);

/* work.c: until there is no piece left, and on rank 0 until the others have ended too. A rank that
 * only stops because another has failed succeeds. */
undula_status ud_wave_scan_work(ud_wave_scan *scan);

#endif
