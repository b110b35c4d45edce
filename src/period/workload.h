/* A search, as the runtime sees it. */
#ifndef UD_PERIOD_WORKLOAD_H
#define UD_PERIOD_WORKLOAD_H

#include "period/method.h"

extern const ud_job_kind *const ud_period_kinds[]; /* NULL ends it */

/* What a planned search costs, in flops that would take as long. */
double ud_search_flops(const undula_periodogram *planned);
/* Adds a planned search to others of its method, which start as zeros. */
void ud_workload_add_search(ud_workload *work, size_t searches_so_far, const ud_job *job,
                            const undula_periodogram *planned);
/* What its hot loop does at each trial and point, for a profile. 0 for a search by transform. */
double ud_search_flops_per_pair(const undula_periodogram *planned);

#endif
