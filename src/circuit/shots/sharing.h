/* Whether ranks share a task's shots. It goes by modelled times, so that all decide alike. */
#ifndef UD_CIRCUIT_SHOTS_SHARING_H
#define UD_CIRCUIT_SHOTS_SHARING_H

#include "circuit/task.h"

/* Before a method runs, which may take so long: lets it draw in instalments, and joins the ranks if
 * they would gain by that. */
undula_status ud_sharing_allow(ud_circuit_task *task, ud_job *job, double seconds);
/* For ranks that have joined, and shots that give so many bytes. */
bool ud_sharing_pays(const ud_circuit_task *task, const ud_job *job, double bytes);
/* Gives all ranks one seed, if a job of this length would join them. */
undula_status ud_sharing_agree_on_seed(ud_circuit_task *task, ud_job *job, double seconds);

#endif
