/* A circuit's result, with the report that it owns. */
#ifndef UD_CIRCUIT_RESULT_H
#define UD_CIRCUIT_RESULT_H

#include "undula/circuit.h"

/* A zeroed result, and the report that it points to. */
undula_status ud_result_create(undula_circuit_result **out, undula_report **report);
/* Frees the answer, for another attempt to fill in. */
void ud_result_clear(undula_circuit_result *result);

#endif
