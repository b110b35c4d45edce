/* Each shot's detectors and logical observables, in place of counts. */
#ifndef UD_CIRCUIT_SHOTS_DETECTORS_H
#define UD_CIRCUIT_SHOTS_DETECTORS_H

#include "circuit/task.h"
#include "runtime/ranks/tickets.h"

/* Refuses the options that have no meaning for them. */
undula_status ud_detectors_check(const ud_circuit_task *task);
/* What the result's rows take, for the shots of the task's settings. */
double ud_detectors_bytes(const ud_circuit_task *task);
undula_status ud_detectors_reserve(const ud_circuit_task *task, const ud_job *job);

/* A *row* has a bit for each detector and then for each observable, and spare bits of 0. */
static inline size_t ud_detectors_width(const undula_circuit *circuit)
{
    return circuit->detectors.sums.count + circuit->logicals.sums.count;
}

/* Gives the result its rows, unwritten. */
undula_status ud_detectors_open(const ud_circuit_task *task, const ud_job *job);
/* Writes the rows of `count` shots from number `first`. They are `stride` words apart. */
void ud_detectors_put(const undula_circuit_result *result, uint64_t first, size_t count,
                      const uint64_t *rows, size_t stride);
/* Writes the result's rows of these shots, or reads them. */
void ud_detectors_pass(ud_parcel *parcel, const undula_circuit_result *result,
                       const ud_tickets *shots);
/* Gives every rank the rows of rank 0. */
undula_status ud_detectors_broadcast(const ud_circuit_task *task, ud_ranks *ranks);
/* The row of some classical bits. */
void ud_detectors_of_bits(const undula_circuit *circuit, const uint64_t *bits, uint64_t *row);

/* The row that the circuit gives without its channels and misreadings, by running that on the
 * calling thread. If chance decides it, it is the commonest of some shots with a fixed seed. */
undula_status ud_detectors_noiseless(const ud_circuit_task *task, ud_job *job, uint64_t *row);

#endif
