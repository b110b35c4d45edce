"""Grover's search for one number among 65536, with the builder."""

import math

import undula

QUBITS = 16
WANTED = 0xBEEF
ROUNDS = int(math.pi / 4 * 2 ** (QUBITS / 2))

circuit = undula.Circuit(QUBITS)
circuit.h(range(QUBITS))
for _ in range(ROUNDS):
    circuit.phase_oracle([WANTED])
    circuit.diffusion()
circuit.measure_all()

run = undula.simulate(circuit, shots=1000, seed=1)
found = max(run.counts, key=run.counts.get)
print(f"circuit: Grover's search of {2**QUBITS} numbers, in {ROUNDS} rounds")
print(f"  found {int(found, 2):#x} in {run.counts[found]} of {run.shots} shots")
