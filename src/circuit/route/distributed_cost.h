/* What the method distributed would cost, and whether auto is to take it. */
#ifndef UD_CIRCUIT_ROUTE_DISTRIBUTED_COST_H
#define UD_CIRCUIT_ROUTE_DISTRIBUTED_COST_H

#include "circuit/simulator.h"

/* As a simulator's `estimate`. Its bytes are those of one rank. */
undula_status ud_distributed_estimate(const ud_circuit_task *task, const ud_job *job,
                                      ud_estimate *estimate);

#endif
