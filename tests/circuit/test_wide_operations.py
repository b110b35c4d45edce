"""Matrices, diagonals, oracles and diffusion on any qubits and under any controls."""

import numpy as np
import pytest

import undula

QUBITS = 10


def act(state, matrix, targets, controls):
    axes = [QUBITS - 1 - q for q in [*controls, *targets[::-1]]]
    view = np.moveaxis(state.reshape((2,) * QUBITS), axes, range(len(axes)))[(1,) * len(controls)]
    view[...] = (matrix @ view.reshape(len(matrix), -1)).reshape(view.shape)


@pytest.mark.parametrize("width", [1, 2, 3, 5, 6, 8])
def test_each_is_its_matrix(backend, width):
    rng = np.random.default_rng(width)
    size = 2**width
    state = rng.normal(size=2**QUBITS) + 1j * rng.normal(size=2**QUBITS) + 0.5
    state /= np.linalg.norm(state)
    circuit = undula.Circuit(QUBITS, initial_state=state)

    unitary = np.linalg.qr(rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size)))[0]
    phases, marked = np.exp(6j * rng.random(size)), rng.random(size) < 0.4
    for add, matrix in [
        (lambda on: circuit.unitary(unitary, on), unitary),
        (lambda on: circuit.unitary(phases, on), np.diag(phases)),
        (lambda on: circuit.phase_oracle(np.flatnonzero(marked), on), np.diag(1 - 2.0 * marked)),
        (circuit.diffusion, 2 / size - np.eye(size)),
    ]:
        for control_count in (0, 2):
            order = rng.permutation(QUBITS).tolist()
            targets, controls = order[:width], order[width : width + control_count]
            with circuit.controlled(controls):
                add(targets)
            act(state, matrix, targets, controls)

    for precision, most in (("single", 2e-6), ("double", 5e-15)):
        result = undula.simulate(circuit, amplitudes=True, backend=backend, precision=precision)
        assert np.linalg.norm(result.amplitudes - state) < min(result.error_bound, most)
