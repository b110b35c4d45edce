"""Programs as the real Qiskit and Cirq write them, against those libraries' own answers."""

import itertools
from collections import defaultdict

import cirq
import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qasm3, transpile
from qiskit.circuit import Clbit, Parameter, ParameterVector, Qubit
from qiskit.circuit.classical import expr
from qiskit.circuit.library import DiagonalGate, GlobalPhaseGate, StatePreparation
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Statevector, random_statevector, random_unitary

import undula
from circuit.helpers import distance
from circuit.programs import outcomes


def distance_but_for_phase(state, truth):
    overlap = np.vdot(state, truth)
    return distance(state * overlap / abs(overlap), truth)


@pytest.mark.parametrize("dumps", [qasm2.dumps, qasm3.dumps], ids=["2", "3"])
@pytest.mark.parametrize("seed", range(3))
def test_qiskits_gates(dumps, seed):
    circuit = random_circuit(6, 20, max_operands=4, seed=seed)
    circuit.unitary(random_unitary(4, seed=seed), [3, 1])
    circuit.mcx([0, 2, 3, 5], 1, ctrl_state=5)
    circuit.delay(10, 2)
    circuit.delay(20, 0)
    circuit.pauli("XYZ", [4, 0, 2])
    circuit.append(StatePreparation(random_statevector(4, seed=seed)), [5, 2])
    state = undula.statevector(dumps(circuit))
    assert distance_but_for_phase(state, Statevector(circuit).data) < 1e-11


def test_qiskits_initialize_and_diagonal():
    circuit = QuantumCircuit(1)
    circuit.h(0)
    circuit.initialize([0.6, 0.8j])
    circuit.append(DiagonalGate([1, 1j]), [0])
    state = undula.density_matrix(qasm2.dumps(circuit))
    assert distance(state, np.outer([0.6, -0.8], [0.6, -0.8])) < 1e-11


def test_qiskits_loop_parameter_divides_as_a_real():
    circuit = QuantumCircuit(1)
    with circuit.for_loop(range(4)) as i:
        circuit.ry(i / 2, 0)
    assert undula.statevector(qasm3.dumps(circuit)) == pytest.approx([np.cos(1.5), np.sin(1.5)])


def test_qiskits_parameters():
    theta, alpha = ParameterVector("θ", 2), Parameter("α")
    circuit = QuantumCircuit(2)
    circuit.u(theta[0] / 2 - alpha**2, alpha.sin() * theta[1], 1 / alpha, 0)
    circuit.ryy(abs(theta[1]) + alpha.exp().log(), 0, 1)
    circuit.crx((alpha / 3).arccos() + alpha.sign() / 2, 1, 0)
    loaded = undula.Circuit.load(qasm3.dumps(circuit))
    assert loaded.inputs == ["α", "_θ_0_", "_θ_1_"]
    values = [0.7, 1.9, -0.4]
    truth = Statevector(circuit.assign_parameters(values)).data
    assert distance_but_for_phase(undula.statevector(loaded, inputs=values), truth) < 1e-11


def test_qiskits_physical_qubits():
    circuit = random_circuit(3, 5, seed=1)
    line = [[i, i + 1] for i in range(4)]
    placed = transpile(
        circuit, basis_gates=["rz", "sx", "cz"], coupling_map=line, initial_layout=[4, 2, 3]
    )
    program = qasm3.dumps(placed)
    assert "$4" in program
    assert distance_but_for_phase(undula.statevector(program), Statevector(placed).data) < 1e-11


def test_qiskits_overlapping_registers_and_gate_on_no_qubits():
    qubits, bits = [Qubit() for _ in range(3)], [Clbit() for _ in range(3)]
    low = ClassicalRegister(bits=bits[:2])
    circuit = QuantumCircuit(qubits, bits, low, ClassicalRegister(bits=bits[1:]))
    circuit.add_register(QuantumRegister(bits=qubits[:2]), QuantumRegister(bits=qubits[1:]))
    circuit.append(GlobalPhaseGate(0.3), [])
    circuit.x(0)
    circuit.measure(0, 1)
    with circuit.if_test((low, 2)):
        circuit.x(2)
    circuit.measure(2, 2)
    assert outcomes(qasm3.dumps(circuit, allow_aliasing=True)) == pytest.approx({"1 1 0": 1})


def test_qiskits_control_flow():
    c, d = ClassicalRegister(2, "c"), ClassicalRegister(3, "d")
    circuit = QuantumCircuit(QuantumRegister(3), c, d)
    circuit.ry(1.2, [0, 1])
    circuit.measure([0, 1], c)
    seen = circuit.add_var("seen", expr.bit_xor(c, 1))
    with circuit.if_test(expr.logic_and(c[0], expr.index(expr.bit_not(c), 1))) as otherwise:
        circuit.h(2)
    with otherwise, circuit.for_loop(range(1, 6, 2)):
        circuit.rx(0.4, 2)
    with circuit.switch(c) as case:
        with case(0, 3):
            circuit.x(1)
        with case(case.DEFAULT):
            circuit.cx(2, 1)
    with circuit.while_loop((c[0], 1)):
        circuit.h(0)
        circuit.measure(0, c[0])
    with circuit.if_test(expr.less(expr.bit_not(seen), 2)):
        circuit.x(0)
    circuit.measure(range(3), d)

    p, truth = np.sin(0.6) ** 2, defaultdict(float)
    for c0, c1, q2 in itertools.product((0, 1), repeat=3):
        chances = [(1 - p, p)[bit] for bit in (c0, c1, q2)]
        chances[2] = 0.5 if c0 and not c1 else chances[2]
        q1 = c1 ^ (1 if c0 == c1 else q2)
        truth[f"{q2}{q1}{c1} {c1}0"] += np.prod(chances)
    assert outcomes(qasm3.dumps(circuit)) == pytest.approx(truth)


def cirq_gates(rng):
    def turn():
        return rng.uniform(-2, 2)

    powered = [cirq.X, cirq.Y, cirq.Z, cirq.H, cirq.CZ, cirq.CNOT, cirq.SWAP, cirq.ISWAP]
    powered += [cirq.XX, cirq.YY, cirq.ZZ, cirq.CCX, cirq.CCZ]
    return [
        *(gate**power for gate in powered for power in (1, 0.5, -0.5, turn())),
        *(rotation(turn()) for rotation in (cirq.rx, cirq.ry, cirq.rz, cirq.ms, cirq.givens)),
        *(cirq.I, cirq.T, cirq.CSWAP, cirq.Y.controlled(), cirq.H.controlled()),
        cirq.FSimGate(turn(), turn()),
        cirq.PhasedXPowGate(phase_exponent=turn(), exponent=turn()),
        cirq.PhasedXZGate(x_exponent=turn(), z_exponent=turn(), axis_phase_exponent=turn()),
        cirq.MatrixGate(cirq.testing.random_unitary(2, random_state=int(rng.integers(99)))),
    ]


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_cirqs_gates(version, seed=0):
    rng, qubits = np.random.default_rng(seed), cirq.LineQubit.range(4)
    circuit = cirq.Circuit(
        gate(*rng.permutation(qubits)[: gate.num_qubits()])
        for gate in rng.permutation(cirq_gates(rng))
    )
    truth = circuit.final_state_vector(qubit_order=qubits[::-1], dtype=np.complex128)
    state = undula.statevector(circuit.to_qasm(precision=17, version=version))
    assert distance_but_for_phase(state, truth) < 1e-11


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_cirqs_conditions(version):
    a, b = cirq.LineQubit.range(2)
    circuit = cirq.Circuit(
        cirq.H(a),
        cirq.measure(a, key="first"),
        cirq.X(b).with_classical_controls("first"),
        cirq.reset(a),
        cirq.measure(a, b, key="both", invert_mask=(True,)),
    )
    assert outcomes(circuit.to_qasm(version=version)) == pytest.approx({"01 0": 0.5, "11 1": 0.5})
