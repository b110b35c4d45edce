#include "circuit/settings.h"
#include "undula/circuit.h"

#define DENSE_OPTIONS "in_double|fusion|tile_qubits"

/* In the order of ud_circuit_method, after auto. */
static const undula_circuit_method_info methods[UD_METHOD_COUNT - 1] = {
    {"statevector", "Any circuit without noise, up to about 30 qubits.", DENSE_OPTIONS},
    {"density_matrix", "Any circuit with noise, exactly, up to about 15 qubits.", DENSE_OPTIONS},
    {"trajectories", "Any circuit with noise, as a mean over state vectors.", DENSE_OPTIONS},
    {"distributed", "Any circuit, as one state vector over 2, 4, 8, ... MPI ranks.",
     "fusion|tile_qubits|rank_count"},
    {"stabilizer", "Clifford gates with Pauli noise, at any width.", ""},
    {"near_clifford", "Clifford gates and a few rotations, exactly, at any width.", ""},
    {"stabilizer_mps", "Deep Clifford circuits with many rotations scattered in them.", "max_bond"},
    {"mps", "Wide circuits that entangle little.", "max_bond"},
    {"pauli_propagation", "Expectation values of wide circuits, with or without noise.",
     "max_terms|max_weight|min_coefficient"},
    {"sparse", "Arithmetic and oracles, which keep few amplitudes nonzero.",
     "max_terms|min_coefficient"},
};

const undula_circuit_method_info *undula_circuit_method_describe(size_t index)
{
    return index < UD_COUNT(methods) ? &methods[index] : NULL;
}
