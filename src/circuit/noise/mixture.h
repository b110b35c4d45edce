/* Aer's form of an error: lists of instructions, of which chance picks one. */
#ifndef UD_CIRCUIT_NOISE_MIXTURE_H
#define UD_CIRCUIT_NOISE_MIXTURE_H

#include "circuit/noise/fields.h"

/* Reads "instructions" and "probabilities". The channel is on the qubits up to the last named. */
undula_status ud_mixture_read(undula_circuit *circuit, const json_t *error, uint32_t *channel);

/* Of an instruction "pauli": appends its qubits, and gives its checked label. */
undula_status ud_mixture_pauli(const json_t *instruction, ud_index_list *qubits,
                               const char **label);

#endif
