"""Find the ground energy of an Ising ring by gradient descent on a circuit's inputs."""

import numpy as np

import undula

QUBITS = 8
STEPS = 300

hamiltonian = {f"Z{q} Z{(q + 1) % QUBITS}": -1 for q in range(QUBITS)}
hamiltonian |= {f"X{q}": -1 for q in range(QUBITS)}

ansatz = undula.Circuit(QUBITS)
ansatz.h(range(QUBITS))
for layer in range(QUBITS // 2):
    coupling, field = ansatz.add_input(f"coupling{layer}"), ansatz.add_input(f"field{layer}")
    for q in range(QUBITS):
        ansatz.rzz(coupling, q, (q + 1) % QUBITS)
    ansatz.rx(field, range(QUBITS))

# The same Circuit in every call is planned only once.
angles = np.ones(len(ansatz.inputs))
velocity = np.zeros_like(angles)
for _ in range(STEPS):
    energy = undula.expectation(ansatz, hamiltonian, inputs=angles, gradient=True)
    velocity = 0.9 * velocity - 0.02 * energy.gradient
    angles += velocity

exact = -2 / np.sin(np.pi / (2 * QUBITS))
print(f"circuit: the ground energy of {QUBITS} Ising spins, after {STEPS} steps of descent")
print(f"  {energy.value:.6f} (theory: {exact:.6f})")
