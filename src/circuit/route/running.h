/* Running a task's method on a backend. */
#ifndef UD_CIRCUIT_ROUTE_RUNNING_H
#define UD_CIRCUIT_ROUTE_RUNNING_H

#include "circuit/simulator.h"

const ud_simulator *ud_simulator_of(ud_circuit_method method);

/* Sets the shots that the task's method draws, and its seed. */
void ud_task_take_shots(ud_circuit_task *task, bool needs_shots);

typedef enum ud_run_kind {
    UD_RUN_WHOLE,  /* wherever the options say */
    UD_RUN_TRIAL,  /* on the host */
    UD_RUN_SAMPLE, /* a trial whose work is counted, so that ranks do not share it */
    UD_RUN_NOTHING /* but find the backend */
} ud_run_kind;

/* `reason` goes on from the method's name. */
undula_status ud_run_method(ud_circuit_task *task, ud_job *job, ud_run_kind kind,
                            const ud_estimate *estimate, const char *reason);

/* Rounds the result's amplitudes, if they are in double precision and single was asked for. */
void ud_narrow_amplitudes(const ud_circuit_task *task, const ud_job *job);
void ud_explain_samples(const ud_circuit_task *task, ud_job *job);
/* Gives a notice if the answer misses the tolerance, or with none if it is not exact. */
void ud_mention_truncation(const ud_circuit_task *task, const ud_job *job);

#endif
