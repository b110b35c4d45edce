/* The CPU's two ways to fold. Both give exactly the cells of ud_fold_cell, in either precision. */
#ifndef UD_PERIOD_FOLD_LOOPS_H
#define UD_PERIOD_FOLD_LOOPS_H

#include "period/fold/fold_edges.h"

typedef struct ud_fold_trials {
    double frequency[UD_FOLD_TRIALS], period[UD_FOLD_TRIALS]; /* by rising frequency */
    double most_cycles;                                       /* in the baseline */
} ud_fold_trials;

/* Each overwrites `table`. */
typedef struct ud_fold_loops {
    /* Points at time 0 must come first. */
    void (*by_points)(const ud_fold *fold, const ud_fold_trials *trials, u64 *table);
    /* `work` holds cells x UD_FOLD_TRIALS running sums. */
    void (*by_edges)(const ud_fold *fold, const ud_edge_index *index, const ud_fold_trials *trials,
                     u64 *work, u64 *table);
} ud_fold_loops;

#ifdef UD_VECTOR_BYTES
#define UD_WIDE_LANES (UD_VECTOR_BYTES / 8)
typedef double f64_vec __attribute__((vector_size(UD_VECTOR_BYTES), may_alias, aligned(8)));
typedef u64 u64_vec __attribute__((vector_size(UD_VECTOR_BYTES), may_alias, aligned(8)));
#endif

#endif
