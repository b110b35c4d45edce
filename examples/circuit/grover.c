/* Grover's search for one number among 65536, with the builder. */
#include <stdio.h>

#include <undula/circuit.h>

enum { QUBITS = 16, ROUNDS = 201 }; /* pi/4 times the square root of 2^QUBITS */

static undula_status build(undula_circuit *circuit, uint64_t wanted)
{
    uint32_t all[QUBITS];
    for (uint32_t qubit = 0; qubit < QUBITS; qubit++) all[qubit] = qubit;

    undula_status status = undula_circuit_add_register(circuit, "found", QUBITS);
    for (int qubit = 0; qubit < QUBITS && !status; qubit++)
        status = undula_circuit_add_gates(circuit, "h", &all[qubit], 1, NULL, 0);
    for (int i = 0; i < ROUNDS && !status; i++) {
        status = undula_circuit_add_phase_oracle(circuit, &wanted, 1, all, QUBITS);
        if (!status) status = undula_circuit_add_diffusion(circuit, all, QUBITS);
    }
    return status ? status : undula_circuit_add_measurements(circuit, all, all, QUBITS);
}

int main(void)
{
    undula_circuit *circuit = NULL;
    undula_circuit_result *result = NULL;

    undula_status status = undula_circuit_create(QUBITS, &circuit);
    if (!status) status = build(circuit, 0xBEEF);
    if (!status) status = undula_circuit_simulate(circuit, NULL, &result);

    if (status) fprintf(stderr, "%s\n", undula_last_error());
    for (size_t i = 0; !status && i < result->outcome_count; i++)
        printf("%s  %lld\n", result->keys + i * result->key_stride, (long long)result->counts[i]);
    undula_circuit_result_destroy(result);
    undula_circuit_destroy(circuit);
    return status != UNDULA_OK;
}
