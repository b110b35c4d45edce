/* Putting a noise model's errors into a circuit. */
#ifndef UD_CIRCUIT_NOISE_ATTACH_H
#define UD_CIRCUIT_NOISE_ATTACH_H

#include "circuit/model.h"
#include "runtime/job.h"

/* Derives a circuit with channels and misreadings. `name` stands for the JSON text in messages.
 * The job sets the budget, and the monitor gets the notices. */
undula_status ud_noise_attach(const undula_circuit *circuit, const char *json, size_t length,
                              const char *name, const ud_job *job, const ud_monitor *monitor,
                              undula_circuit **out);

#endif
