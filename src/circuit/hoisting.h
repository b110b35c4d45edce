/* Moving gates ahead of the measurements that they do not depend on, so that they run once and not
 * in every branch. */
#ifndef UD_CIRCUIT_HOISTING_H
#define UD_CIRCUIT_HOISTING_H

#include "circuit/model.h"

/* The circuit has no calls. */
undula_status ud_hoist_gates(undula_circuit *circuit);

#endif
