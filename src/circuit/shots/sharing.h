/* Whether ranks share a task's shots. It goes by modelled times, so that all decide alike. */
#ifndef UD_CIRCUIT_SHOTS_SHARING_H
#define UD_CIRCUIT_SHOTS_SHARING_H

#include "circuit/task.h"

/* If a job of this length would join the ranks, gives all one seed, and has them join for each of
 * its runs, so that they choose a method alike. */
undula_status ud_sharing_meet(ud_circuit_task *task, ud_job *job, double seconds);
/* Likewise, with chance or without: a part that joins takes rank 0's seed, so all parts must. */
undula_status ud_sharing_meet_before_parts(ud_circuit_task *task, ud_job *job, double seconds);
/* Before a method runs, which may take so long: lets it draw in instalments, and joins the ranks if
 * they would gain by that. */
undula_status ud_sharing_allow(ud_circuit_task *task, ud_job *job, double seconds);
/* For ranks that have joined, and shots that give so many bytes. */
bool ud_sharing_pays(const ud_circuit_task *task, const ud_job *job, double bytes);
/* After a trial that each has run by itself, whose work varies with their threads: gives all the
 * highest. It returns `status`, which is the same on all. */
undula_status ud_sharing_agree_on_effort(ud_circuit_task *task, ud_job *job, undula_status status);

#endif
