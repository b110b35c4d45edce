"""A script for Qiskit Aer, in which only the imports have changed. It needs Qiskit."""

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter

from undula.qiskit import EstimatorV2  # was: from qiskit_aer.primitives import EstimatorV2
from undula.qiskit import UndulaSimulator as AerSimulator  # was: from qiskit_aer import ...

theta = Parameter("theta")
pair = QuantumCircuit(2)
pair.ry(theta, 0)
pair.cx(0, 1)

backend = AerSimulator(seed_simulator=1)
bell = transpile(pair.assign_parameters([np.pi / 2]).measure_all(inplace=False), backend)
print(backend.run(bell, shots=1000).result().get_counts())

angles = np.linspace(0, np.pi, 5)
print(EstimatorV2().run([(pair, "XX", angles[:, None])]).result()[0].data.evs.round(6))
