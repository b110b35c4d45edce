/* What the host and the device share of the sort. */
#ifndef UD_PERIOD_PHASE_SORT_PARAMS_H
#define UD_PERIOD_PHASE_SORT_PARAMS_H

#include "runtime/kernel_types.h"

/* Words of local memory for each thread, before the buckets. Outside the sort, a kernel may use
 * them as it likes. */
#define UD_SORT_WORK_WORDS 6

typedef struct ud_sort_params {
    u32 most_points;     /* in a curve, rounded up to a multiple of 4 */
    u32 most_buckets;    /* for each thread; odd */
    u32 workspace_words; /* for each group: the sort's, if any, and then the kernel's own */
    u32 own_start;       /* where the kernel's own begin */
} ud_sort_params;

#endif
