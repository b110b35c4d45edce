/* A circuit as bytes (base/parcel.h), which are released with ud_free. */
#ifndef UD_CIRCUIT_PACKING_H
#define UD_CIRCUIT_PACKING_H

#include "undula/circuit.h"

undula_status ud_circuit_pack(const undula_circuit *circuit, char **bytes, size_t *length);
undula_status ud_circuit_unpack(const char *bytes, size_t length, undula_circuit **out);

#endif
