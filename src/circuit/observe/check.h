/* The self-check of expectation values and gradients. */
#ifndef UD_CIRCUIT_OBSERVE_CHECK_H
#define UD_CIRCUIT_OBSERVE_CHECK_H

#include "circuit/model.h"
#include "runtime/check.h"

/* Appends gates with inputs to a circuit of 15 qubits or more, and keeps values and a gradient. */
undula_status ud_check_observables(undula_circuit *circuit, undula_options *options,
                                   ud_check_answer *answer);

#endif
