#include "circuit/noise/attach.h"
#include "circuit/noise/channels.h"
#include "circuit/dense/density.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
undula_status ud_noise_attach(const undula_circuit *circuit, const char *json, size_t length,
                              const char *name, const ud_monitor *monitor, undula_circuit **out) PENDING
undula_status ud_channel_pauli(undula_circuit *circuit, uint32_t qubits,
                               const ud_pauli_error *errors, size_t count, uint32_t *channel) PENDING
undula_status ud_channel_kraus(undula_circuit *circuit, uint32_t qubits, const ud_complex *matrices,
                               size_t count, uint32_t *channel) PENDING
undula_status ud_channel_depolarizing(undula_circuit *circuit, uint32_t qubits, double strength,
                                      uint32_t *channel) PENDING
undula_status ud_channel_amplitude_damping(undula_circuit *circuit, double gamma, double excited,
                                           uint32_t *channel) PENDING
undula_status ud_channel_phase_damping(undula_circuit *circuit, double strength, uint32_t *channel) PENDING
undula_status ud_circuit_add_error(undula_circuit *circuit, const char *json,
                                   const uint32_t *qubits, size_t count) PENDING
static undula_status reserve(const ud_carrier_setup *setup, double *bytes) PENDING
static void close_it(ud_carrier *carrier) {}
const ud_carrier_kind ud_density_carrier = {.is_mixed = true, .reserve = reserve, .close = close_it};
