/* Adding channels to a circuit. Each checks its numbers, and gives the channel's index. */
#ifndef UD_CIRCUIT_NOISE_CHANNELS_H
#define UD_CIRCUIT_NOISE_CHANNELS_H

#include "circuit/model.h"

#define UD_PAULI_ERROR_MAX_QUBITS 32
/* How far from 1 a user's probabilities may add up. They are then made to add up exactly. */
#define UD_PROBABILITY_SLACK 1e-8

/* `name` stands for the value in the message. */
undula_status ud_check_probability(const char *name, double value);

/* The identity takes the probability that the errors leave. The channel lists it first, and each
 * string once, but none that has no chance. */
undula_status ud_channel_pauli(undula_circuit *circuit, uint32_t qubits,
                               const ud_pauli_error *errors, size_t count, uint32_t *channel);
/* It gives a Pauli mixture where the matrices make one. */
undula_status ud_channel_kraus(undula_circuit *circuit, uint32_t qubits, const ud_complex *matrices,
                               size_t count, uint32_t *channel);
/* `strength` is the share of the state that becomes fully mixed. */
undula_status ud_channel_depolarizing(undula_circuit *circuit, uint32_t qubits, double strength,
                                      uint32_t *channel);
/* `excited` is the population of 1 that it tends to. */
undula_status ud_channel_amplitude_damping(undula_circuit *circuit, double gamma, double excited,
                                           uint32_t *channel);
undula_status ud_channel_phase_damping(undula_circuit *circuit, double strength, uint32_t *channel);
/* The chances that the qubit is reset to 0, and to 1. */
undula_status ud_channel_reset(undula_circuit *circuit, const double to[2], uint32_t *channel);

typedef struct ud_relaxation {
    double t1, t2; /* either may be infinite */
    double excited;
} ud_relaxation;

undula_status ud_channel_relaxation(undula_circuit *circuit, ud_relaxation qubit, double time,
                                    uint32_t *channel);

/* Appends the channel as an operation, unless it does nothing. */
undula_status ud_circuit_add_channel(undula_circuit *circuit, uint32_t channel,
                                     const uint32_t *qubits);

/* Appends one error, or a list of them, written as in a noise model, on these qubits. */
undula_status ud_circuit_add_error(undula_circuit *circuit, const char *json,
                                   const uint32_t *qubits, size_t count);

#endif
