/* Adding channels to a circuit. Each checks its numbers, and gives the channel's index. */
#ifndef UD_CIRCUIT_NOISE_CHANNELS_H
#define UD_CIRCUIT_NOISE_CHANNELS_H

#include "circuit/model.h"

/* The identity takes the probability that the errors leave. */
undula_status ud_channel_pauli(undula_circuit *circuit, uint32_t qubits,
                               const ud_pauli_error *errors, size_t count, uint32_t *channel);
undula_status ud_channel_kraus(undula_circuit *circuit, uint32_t qubits, const ud_complex *matrices,
                               size_t count, uint32_t *channel);
/* `strength` is the share of the state that becomes fully mixed. */
undula_status ud_channel_depolarizing(undula_circuit *circuit, uint32_t qubits, double strength,
                                      uint32_t *channel);
/* `excited` is the population of 1 that it tends to. */
undula_status ud_channel_amplitude_damping(undula_circuit *circuit, double gamma, double excited,
                                           uint32_t *channel);
undula_status ud_channel_phase_damping(undula_circuit *circuit, double strength, uint32_t *channel);

/* Appends one error, written as in a noise model, on these qubits. */
undula_status ud_circuit_add_error(undula_circuit *circuit, const char *json,
                                   const uint32_t *qubits, size_t count);

#endif
