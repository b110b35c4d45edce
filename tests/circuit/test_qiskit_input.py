"""A QuantumCircuit as input, and what Qiskit's exporter writes."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    Instruction,
    InverseModifier,
    Parameter,
    ParameterVector,
    PowerModifier,
    library,
)
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import (
    DensityMatrix,
    Kraus,
    Operator,
    SparseObservable,
    SparsePauliOp,
    Statevector,
    random_clifford,
    random_statevector,
    random_unitary,
)

import undula
from circuit.helpers import distance

STANDARD = [
    gate for gate in library.get_standard_gate_name_mapping().values() if isinstance(gate, Gate)
]


def assert_same_state(circuit, **options):
    assert distance(undula.statevector(circuit, **options), Statevector(circuit).data) < 1e-12


def stirred(qubits):
    """A state with no symmetry, on which any wrong matrix shows."""
    circuit = QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(1 + 0.2 * qubit, 0.7 * qubit + 0.3, 0, qubit)
    return circuit


def with_angles(gate, rng):
    return gate.base_class(*rng.uniform(-7, 7, len(gate.params)))


def assert_acts_as(operation):
    circuit = stirred(operation.num_qubits + 1)
    qubits = np.random.default_rng(1).permutation(circuit.num_qubits)[1:].tolist()
    truth = Statevector(circuit).evolve(operation, qubits)
    circuit.append(operation, qubits)
    assert distance(undula.statevector(circuit), truth.data) < 1e-12, operation


def test_every_standard_gate(backend):
    rng = np.random.default_rng(3)
    circuit = stirred(9)
    for gate in 2 * [*STANDARD, library.C3XGate()]:
        circuit.append(with_angles(gate, rng), rng.permutation(9)[: gate.num_qubits].tolist())
    assert_same_state(circuit, backend=backend)


@pytest.mark.parametrize("seed", range(12))
def test_random_circuits_keep_their_phase(seed):
    circuit = random_circuit(1 + seed, 12, seed=seed)
    circuit.global_phase = 0.37 * seed
    assert_same_state(circuit)


@pytest.mark.parametrize("seed", range(4))
def test_exported_text_agrees_up_to_a_phase(seed):
    circuit = random_circuit(6, 12, seed=seed)
    overlap = np.vdot(undula.statevector(qasm2.dumps(circuit)), Statevector(circuit).data)
    assert abs(overlap) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    "modifiers",
    [
        [InverseModifier()],
        [ControlModifier(2, 1)],
        [PowerModifier(-3), ControlModifier(1)],
        [ControlModifier(1, 0), PowerModifier(0.37), InverseModifier()],
    ],
    ids=["inverse", "open controls", "whole power", "fraction"],
)
def test_every_standard_gate_takes_modifiers(modifiers):
    rng = np.random.default_rng(4)
    circuit = stirred(6)
    for gate in STANDARD:
        modified = AnnotatedOperation(with_angles(gate, rng), modifiers)
        circuit.append(modified, rng.permutation(6)[: modified.num_qubits].tolist())
    assert_same_state(circuit)


def test_composite_and_open_controlled_gates():
    borrowed = QuantumCircuit(1, name="h", global_phase=0.4)
    borrowed.t(0)
    circuit = stirred(6)
    circuit.append(borrowed.to_gate(), [2])
    circuit.append(borrowed.to_instruction(label="again"), [1])
    borrowed.name = "own"  # Qiskit would control it by its name
    circuit.append(borrowed.to_gate().control(2, ctrl_state=2, annotated=False), [5, 0, 3])
    circuit.cx(0, 1, ctrl_state=0)
    circuit.cu(0.1, 0.2, 0.3, 0.4, 3, 2, ctrl_state=0)
    circuit.append(library.CUGate(0.1, 0.2, 0.3, 0.4).control(1, annotated=False), [4, 1, 0])
    for controls in range(3, 6):
        circuit.mcx(list(range(1, controls + 1)), 0)
    circuit.mcx([0, 1, 2], 4, ctrl_state=5)
    circuit.mcp(0.3, [0, 1, 2], 5)
    circuit.x(3, label="flip")
    circuit.barrier()
    circuit.delay(10, 0)
    assert_same_state(circuit)


class OwnMatrix(Gate):
    def __array__(self, dtype=None, copy=None):
        return random_unitary(4, seed=5).data


def evolution(*labels, time=0.8):
    return library.PauliEvolutionGate(SparsePauliOp(labels, 1 + np.arange(len(labels))), time)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda: library.UnitaryGate(random_unitary(8, seed=1)),
        lambda: library.UnitaryGate(random_unitary(64, seed=1)),
        lambda: library.UnitaryGate(Operator(library.RXXGate(2e-5))),
        lambda: library.UnitaryGate(Operator(library.RXXGate(2e-5))).control(1, annotated=True),
        lambda: library.UnitaryGate(random_unitary(16, seed=2)).power(0.3, annotated=True),
        lambda: library.HamiltonianGate(SparsePauliOp(["XY", "ZI"]).to_matrix(), 1e-5),
        lambda: library.DiagonalGate(np.exp(1j * np.arange(128) ** 2)),
        lambda: library.QFTGate(5),
        lambda: library.QFTGate(4).inverse(),
        lambda: library.QFTGate(3).inverse(annotated=True),
        lambda: library.PermutationGate([2, 0, 1, 3, 5, 4]),
        lambda: library.PauliGate("XYZI"),
        lambda: library.MCMTGate(library.RYGate(0.3), 2, 2),
        lambda: library.LinearFunction([[1, 1], [0, 1]]),
        lambda: library.StatePreparation(random_statevector(8, seed=3)),
        lambda: random_clifford(3, seed=2),
        lambda: OwnMatrix("own", 2, []),
        lambda: evolution("XXXXXX", "ZIIIII"),
        lambda: evolution("XYZXYZXYZ", "ZZ" + "I" * 7, "I" * 9, "I" * 7 + "YI"),
        lambda: evolution("XX", "YY", "II").control(1, annotated=True),
        lambda: library.PauliEvolutionGate(SparseObservable("1+r"), 0.4),
    ],
)
def test_library_operations_are_exact(make):
    assert_acts_as(make())


def test_a_product_formula_is_announced():
    time = Parameter("t")
    circuit = stirred(2)
    circuit.append(evolution("XX", "ZI", time=time), [0, 1])
    with pytest.warns(undula.Notice, match="product formula"):
        loaded = undula.Circuit.load(circuit)
    run = undula.simulate(loaded, amplitudes=True, inputs=[0.3])
    truth = Statevector(circuit.assign_parameters([0.3]).decompose("PauliEvolution"))
    assert distance(run.amplitudes, truth.data) < 1e-12
    assert run.error_bound == np.inf
    assert undula.expectation(loaded.copy(), "ZZ", inputs=[0.3]).error_bound == np.inf


def test_a_pauli_gate_is_one_gate_to_a_noise_model():
    circuit = QuantumCircuit(2)
    circuit.pauli("XX", [0, 1])
    circuit.x(0)
    noise = undula.NoiseModel().add(undula.noise.amplitude_damping(1), "x")
    assert undula.expectation(circuit, "ZI", noise=noise).value == pytest.approx(-1)


def test_states_are_prepared_and_initialised():
    states = [random_statevector(size, seed=size) for size in (8, 4)]
    circuit = QuantumCircuit(8)
    circuit.prepare_state(states[0], [4, 0, 2])
    circuit.initialize(states[1], [3, 1])
    circuit.initialize("+l", [5, 6])
    circuit.initialize(1, [7])
    assert_same_state(circuit)
    circuit = stirred(3)
    circuit.cx(0, 1)
    circuit.initialize(states[1], [2, 1])
    assert distance(undula.density_matrix(circuit), DensityMatrix(circuit).data) < 1e-12


def test_parameters_become_inputs_in_qiskits_order():
    x, odd, sin = ParameterVector("x", 11), Parameter("a b*2"), Parameter("sin")
    inner = QuantumCircuit(1, global_phase=x[3])
    inner.ry(x[3] / 3, 0)
    circuit = stirred(3)
    circuit.global_phase = 2 * odd
    circuit.rx(sum(x) - odd**2, 0)
    circuit.u(-(x[10] ** 2), (sin * 1e-5).sin() * 1e5, 0.25, 1)
    circuit.rzz(1 / (x[1] * x[2] + 3) - abs(x[0] - 2).log() + x[4].arctan().exp(), 0, 2)
    circuit.append(inner.to_gate().control(1, annotated=False), [1, 2])
    circuit.append(evolution("XYZ", "ZZZ", time=x[5] + odd), range(3))
    values = np.linspace(0.1, 0.9, circuit.num_parameters)
    assert undula.Circuit.load(circuit).inputs == [each.name for each in circuit.parameters]
    bound = circuit.assign_parameters(values)
    truth = Statevector(bound.decompose("PauliEvolution")).data
    assert distance(undula.statevector(circuit, inputs=values), truth) < 1e-12
    assert distance(undula.statevector(bound), truth) < 1e-12


def test_errors_in_the_circuit():
    damping = Kraus([[[1, 0], [0, 0.8]], [[0, 0.6], [0, 0]]])
    circuit = stirred(3)
    circuit.append(damping.tensor(Kraus(random_unitary(2, seed=1))), [2, 0])
    assert distance(undula.density_matrix(circuit), DensityMatrix(circuit).data) < 1e-12


def test_noise_goes_by_label_or_else_by_name():
    part = QuantumCircuit(1, name="part")
    part.z(0)
    circuit = QuantumCircuit(8)
    circuit.z(0)
    circuit.append(library.ZGate(label="quiet"), [1])
    circuit.append(library.SGate(label="loud"), [2])
    circuit.append(part.to_gate(), [3])
    circuit.unitary(np.eye(2), [4])
    circuit.unitary(np.eye(2), [5], label="quiet")
    circuit.append(library.SGate().repeat(2), [6])
    circuit.measure_all()
    model = undula.NoiseModel()
    model.add([[[0, 1], [1, 0]]], ["z", "loud", "unitary", "s*2"])
    assert undula.simulate(circuit, 3, noise=model, quiet=True).counts == {"01011101": 3}


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        (Gate("magic", 1, []), "'magic' has no definition"),
        (Instruction("probe", 1, 0, []), "'probe' has no definition"),
        (library.RXGate(Parameter("theta").sign()), "'sign'"),
        (library.HamiltonianGate(np.eye(2), Parameter("t")), "HamiltonianGate"),
    ],
)
def test_what_cannot_be_simulated_is_named(operation, words):
    circuit = QuantumCircuit(1)
    circuit.append(operation, [0])
    with pytest.raises(undula.InputError, match=words):
        undula.Circuit.load(circuit)


def test_what_is_no_circuit_is_refused():
    with pytest.raises(TypeError, match="not int"):
        undula.simulate(3)
