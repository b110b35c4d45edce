/* Folding by edges. Where many points in a row share a cell, it costs less to find where each
 * cell's edge falls among the sorted times, and to take differences of running sums. */
#ifndef UD_PERIOD_FOLD_EDGES_H
#define UD_PERIOD_FOLD_EDGES_H

#include "period/fold/fold.h"

#define UD_EDGE_WORDS 4 /* sums of more than one word are padded to a multiple of this */

/* A position is a time in fixed point, with its bucket in the upper half. Added to its bucket's
 * entry, it gives the number of earlier points in the upper half, and in the lower half how far it
 * is past the last of them. That sum is negative for a bucket that holds several points. */
typedef struct ud_edge_index {
    double scale; /* from time to position */
    u64 end;      /* no edge beyond this position is before a point */
    u64 margin;   /* how far rounding can move an edge and a point towards each other */
    u64 *entries;
    u64 *running;   /* the sums of the first 0, 1, 2, ... points */
    size_t pitch;   /* words in each of those */
    double highest; /* the frequency from which folding by points costs less; 0 with no index */
} ud_edge_index;

/* Sorts the points and indexes them, unless the grid would not repay that. Release the index after
 * a failure too. */
undula_status ud_edge_index_create(ud_job *job, const ud_fold *fold,
                                   const undula_periodogram *result, ud_edge_index *index);
void ud_edge_index_free(ud_edge_index *index);

/* The number of points before the edge at `position`, for when its entry leaves that in doubt. */
size_t ud_edge_search(const ud_fold *fold, const ud_edge_index *index, u64 position, size_t cell,
                      double period);

#endif
