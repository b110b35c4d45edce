/* Whether a circuit that was stored keeps the promises of model.h, on which every method relies. */
#ifndef UD_CIRCUIT_SOUNDNESS_H
#define UD_CIRCUIT_SOUNDNESS_H

#include "circuit/model.h"

/* Its indices must be known to lie within their lists. */
undula_status ud_circuit_is_sound(const undula_circuit *circuit, bool *is_sound);

#endif
