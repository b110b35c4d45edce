/* Bringing the ranks together for one run of a method. They leave when that run ends. */
#ifndef UD_CIRCUIT_JOINING_H
#define UD_CIRCUIT_JOINING_H

#include "circuit/task.h"

/* About what starting MPI takes. */
#define UD_SECONDS_TO_JOIN 0.2

/* Fills in `task->ranks`, and gives all rank 0's seed. Where they are not needed, they stay alone
 * if sharing a run of so many modelled seconds would not pay, or if their tasks differ. */
undula_status ud_task_join(ud_circuit_task *task, ud_job *job, double seconds, bool is_needed);

/* Of the wired circuit, the question and the method; not of the options or the seed. */
uint64_t ud_task_fingerprint(const ud_circuit_task *task);

#endif
