"""qsim, Aer and Qulacs. Each is timed by its simulation alone, in one of its settings."""

from __future__ import annotations

import ctypes
import os
import re
import tempfile
import time
from collections.abc import Callable
from typing import Any, Protocol

import cirq
import numpy as np
import qsimcirq
import qulacs
from qiskit import QuantumCircuit, qasm2
from qiskit_aer import AerSimulator
from qulacs.circuit import QuantumCircuitOptimizer

from bench.circuit_workloads import Gate, as_qasm
from bench.harness import PAUSE, cores

SHOTS = 1000


class Peer(Protocol):
    name: str
    settings: tuple[int, ...]  # the most qubits in a fused gate; 1 for none wider than given

    def __init__(self, gates: list[Gate], n: int) -> None: ...
    def seconds(self, fusion: int) -> float: ...
    def state(self) -> Any: ...


def as_cirq(gates: list[Gate], n: int) -> cirq.Circuit:
    """The same circuit up to a global phase, with qubit 0 least significant."""
    makers: dict[str, Callable[..., cirq.Gate]] = {
        "h": lambda: cirq.H,
        "cx": lambda: cirq.CX,
        "cz": lambda: cirq.CZ,
        "swap": lambda: cirq.SWAP,
        "rx": cirq.rx,
        "rz": cirq.rz,
        "cu1": lambda angle: cirq.CZ ** (angle / np.pi),
        "u3": lambda theta, phi, lam: cirq.MatrixGate(
            cirq.unitary(cirq.rz(phi)) @ cirq.unitary(cirq.ry(theta)) @ cirq.unitary(cirq.rz(lam))
        ),
    }
    line = cirq.LineQubit.range(n)[::-1]
    return cirq.Circuit(makers[g.name](*g.angles)(*(line[q] for q in g.qubits)) for g in gates)


def printed_by(call: Callable[[], object]) -> str:
    """What compiled code writes to standard output."""
    with tempfile.TemporaryFile("w+") as capture:
        original = os.dup(1)
        os.dup2(capture.fileno(), 1)
        try:
            call()
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(original, 1)
            os.close(original)
        capture.seek(0)
        return capture.read()


class Qsim:
    """In single precision; the time that it reports for its gates."""

    name, settings = "qsim", (2, 3, 4, 5)

    def __init__(self, gates: list[Gate], n: int) -> None:
        self.circuit = as_cirq(gates, n)
        self.n = n

    def seconds(self, fusion: int) -> float:
        options = qsimcirq.QSimOptions(
            max_fused_gate_size=fusion, cpu_threads=cores(), denormals_are_zeros=True, verbosity=3
        )
        simulator = qsimcirq.QSimSimulator(options)
        time.sleep(PAUSE)
        printed = printed_by(lambda: simulator.compute_amplitudes(self.circuit, [0]))
        return float(re.findall(r"(?m)^(?:simu )?time is (\S+) seconds", printed)[0])

    def state(self) -> Any:
        return np.array(qsimcirq.QSimSimulator().compute_amplitudes(self.circuit, range(2**self.n)))


def as_qiskit(program: str) -> QuantumCircuit:
    return qasm2.loads(program, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def run_aer(circuit: QuantumCircuit, fusion: int = 1, shots: int = SHOTS, **options: object) -> Any:
    """Aer's result for one experiment, whose `time_taken` leaves out its Python and conversions."""
    if fusion > 1:
        options |= {"fusion_max_qubit": fusion, "fusion_threshold": 1}
    simulator = AerSimulator(fusion_enable=fusion > 1, max_parallel_threads=cores(), **options)
    time.sleep(PAUSE)
    result = simulator.run(circuit, shots=shots, seed_simulator=1).result()
    if not result.success:
        raise RuntimeError(f"Aer failed: {result.status}")
    return result.results[0]


class Aer:
    """In double precision; its own clock for fusion, allocation, the gates and the shots."""

    name, settings = "Aer", (1, 2, 3, 4, 5)

    def __init__(self, gates: list[Gate], n: int) -> None:
        self.circuit = as_qiskit(as_qasm(gates, n))

    def seconds(self, fusion: int) -> float:
        return run_aer(self.circuit, fusion, method="statevector").time_taken

    def state(self) -> Any:
        circuit = self.circuit.remove_final_measurements(inplace=False)
        circuit.save_statevector()
        return np.asarray(run_aer(circuit, method="statevector").data.statevector)


def qulacs_gate(gate: Gate) -> Any:
    if gate.name == "cu1":
        phase = qulacs.gate.DenseMatrix(gate.qubits[1], np.diag([1, np.exp(1j * gate.angles[0])]))
        phase.add_control_qubit(gate.qubits[0], 1)
        return phase
    names = {"cx": "CNOT", "rx": "RotX", "ry": "RotY", "rz": "RotZ"}
    return getattr(qulacs.gate, names.get(gate.name, gate.name.upper()))(*gate.qubits, *gate.angles)


class Qulacs:
    """In double precision; its gates, without its optimizer's time, allocation or shots."""

    name, settings = "Qulacs", (1, 2, 3, 4, 5)

    def __init__(self, gates: list[Gate], n: int) -> None:
        self.circuit = qulacs.QuantumCircuit(n)
        for gate in gates:
            self.circuit.add_gate(qulacs_gate(gate))
        self.n = n

    def seconds(self, fusion: int) -> float:
        circuit, optimizer = self.circuit.copy(), QuantumCircuitOptimizer()
        if fusion > 1:
            optimizer.optimize_light(circuit)  # after which the blocks below come out fewer
        optimizer.optimize(circuit, fusion)
        state = qulacs.QuantumState(self.n)
        time.sleep(PAUSE)
        start = time.perf_counter()
        circuit.update_quantum_state(state)
        return time.perf_counter() - start

    def state(self) -> Any:
        state = qulacs.QuantumState(self.n)
        self.circuit.update_quantum_state(state)
        return state.get_vector()
