#include "circuit/build/modify.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define PENDING { return ud_fail(UNDULA_EFAILED, "%s is not written", __func__); }
undula_status ud_modify_control(undula_circuit *circuit, size_t first, const uint32_t *controls,
                                const uint8_t *values, size_t count) PENDING
undula_status ud_modify_power(undula_circuit *circuit, size_t first, double power) PENDING
undula_status ud_circuit_add_matrix(undula_circuit *circuit, const ud_complex *matrix,
                                    const uint32_t *qubits, size_t count) PENDING
