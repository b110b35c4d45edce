"""Expectation values against Qiskit's, and the forms that an observable takes."""

import functools
import math

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import efficient_su2
from qiskit.quantum_info import DensityMatrix, Pauli, SparseObservable, SparsePauliOp, Statevector
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error

import undula
from circuit.helpers import HEADER, qiskit_circuit, qiskit_state, random_program
from circuit.pauli_sums import ising, molecule, random_sum

THREE = random_program(3, 20, seed=1)


def value(circuit, observable, **options):
    return undula.expectation(circuit, observable, **options).value


def values_of(state, observables):
    return np.array([state.expectation_value(observable).real for observable in observables])


@functools.cache
def random_case(n):
    program = random_program(n, 40, seed=n)
    observables = [random_sum(n, 40, n), random_sum(n, 300, n, "IZ"), random_sum(n, 1, n, "XY")]
    if n > 3:
        observables += [ising(n), molecule(n, 20, n)]
    return program, observables, values_of(Statevector(qiskit_state(program)), observables)


@pytest.mark.parametrize("n", [1, 2, 5, 9, 15])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("single", 2e-5)])
def test_sums_match_qiskit(backend, n, precision, tolerance):
    program, observables, truth = random_case(n)
    options = {"backend": backend, "precision": precision}
    together = undula.expectation(program, observables, **options)
    assert np.abs(together.value - truth).max() < min(tolerance, together.error_bound)
    assert not together.standard_error.any()
    # A sum alone takes another road, on which terms are added before they meet the state.
    assert value(program, observables[-1], fusion=False, **options) == pytest.approx(
        truth[-1], abs=tolerance
    )


@pytest.mark.parametrize("method", ["statevector", "density_matrix"])
def test_the_sign_of_y(backend, method):
    options = {"backend": backend, "method": method}
    assert value("qreg q[1]; rx(2) q[0];", "Y", **options) == pytest.approx(-math.sin(2))
    assert value("qreg q[2]; h q[0]; cx q[0], q[1];", "YY", **options) == pytest.approx(-1)


def test_a_density_matrix_matches_qiskit(backend):
    circuit = qiskit_circuit(random_program(5, 30, seed=3))
    circuit.append(amplitude_damping_error(0.3).to_instruction(), [1])
    circuit.append(depolarizing_error(0.2, 2).to_instruction(), [4, 0])
    circuit.swap(1, 3)
    _, observables, _ = random_case(5)
    run = undula.expectation(circuit, observables, backend=backend, method="density_matrix")
    truth = values_of(DensityMatrix(circuit), observables)
    assert np.abs(run.value - truth).max() < min(1e-13, run.error_bound)


def test_sums_do_not_depend_on_the_threads():
    program, observables, _ = random_case(15)
    one, three = (value(program, observables, threads=t, tile_qubits=12) for t in (1, 3))
    assert one.tolist() == three.tolist()


def test_sums_in_single_precision_lose_nothing(fast_backend):
    # Every amplitude is the same, so a running sum of floats would stall or drift.
    run = undula.expectation(
        "qreg q[20]; h q;", ["X0", "X19 X3", "Z7"], backend=fast_backend, precision="single"
    )
    assert run.value == pytest.approx([1, 1, 0], abs=1e-9)


def test_idle_qubits_are_left_out(backend):
    program = HEADER + "qreg q[500]; ry(1) q[457]; swap q[457], q[3]; cx q[3], q[57];"
    observables = ["Z57 Z499", "X3 X57 Z457", "X3 X57 X100", "2 Z0 - 0.5", "I" * 496 + "ZIII"]
    truth = [math.cos(1), math.sin(1), 0, 1.5, math.cos(1)]
    assert value(program, observables, backend=backend) == pytest.approx(truth, abs=1e-15)
    assert value("qreg q[2];", ["ZZ", "XI"], backend=backend).tolist() == [1, 0]


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_of_inputs(threads):
    circuit, observables = efficient_su2(8, reps=2), [ising(8), random_sum(8, 5, 1)]
    rows = np.random.default_rng(1).uniform(-4, 4, (40, circuit.num_parameters))
    run = undula.expectation(circuit, observables, inputs=rows, threads=threads, backend="cpu")
    assert run.value.shape == (40, 2)
    assert ("side by side" in run.explain()) == (threads > 1)
    for i in (0, 17, 39):
        truth = values_of(Statevector(circuit.assign_parameters(rows[i])), observables)
        assert run.value[i] == pytest.approx(truth, abs=1e-13)


def test_a_row_that_fails_stops_them_all():
    program = "OPENQASM 3; input float a; qubit[12] q; U(1 / a, 0, 0) q;"
    rows = np.arange(-50.0, 50)[:, None]
    with pytest.raises(undula.InputError, match=r"zero|finite"):
        undula.expectation(program, "Z0", inputs=rows, threads=3)


FORMS = [
    "0.5 ZYI - 2*X0 Z2 + 3",
    "+.5*Y1*Z2 + -2e0 Z2X0 I1 + 3 I",
    {"ZYI": 0.5, "X0 Z2": -2, "": 3},
    [("ZYI", 0.25), ("ZIX", -2 + 1e-17j), ("III", 3), ("Z2 Y1", 0.25)],
    [("ZYI", 0.5 + 1j), ("ZIX", -2), ("III", 3), ("ZYI", -1j)],
    SparsePauliOp(["ZYI", "-ZIX", "III"], [0.5, 2, 3]),
    SparseObservable.from_list([("ZYI", 0.5), ("0IX", -2), ("1IX", 2), ("III", 3)]),
]


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_sum(form):
    truth = Statevector(qiskit_state(THREE)).expectation_value(FORMS[5]).real
    assert value(THREE, form) == pytest.approx(truth, abs=1e-14)
    assert value(THREE, [form, Pauli("-III"), "-I"]) == pytest.approx([truth, -1, -1], abs=1e-14)


def test_cirqs_sums():
    cirq = pytest.importorskip("cirq")
    a, b = cirq.LineQubit(7), cirq.LineQubit(2)
    circuit = cirq.Circuit(cirq.rx(1)(a), cirq.ry(2)(b), cirq.CZ(a, b))
    observables = [0.5 * cirq.Y(a) * cirq.Z(b) - cirq.X(b) + 2, -cirq.Z(a)]
    truth = cirq.Simulator(dtype=np.complex128).simulate_expectation_values(circuit, observables)
    assert value(circuit, observables) == pytest.approx(np.real(truth), abs=1e-14)


@pytest.mark.parametrize(
    ("observable", "message"),
    [
        ("ZZ", "the observable is for 2 qubits, but the circuit has 3"),
        (["ZZZ", SparseObservable("XIII")], "observable 1 is for 4 qubits"),
        ("ZZZ + ZZ", "'ZZ' is for 2 qubits, but an earlier one is for 3"),
        ("Z0 X3", "names qubit 3, but the circuit has only 3"),
        ("Z1 X0 Y1", "names qubit 1 twice"),
        ("ZAZ", "'ZAZ' is not a Pauli label"),
        ("Z0 Z", "'Z0 Z' is not a Pauli label"),
        ("ZZZ +", "lacks a term at character 6"),
        ("", "lacks a term"),
        ({"ZZZ": math.nan}, "coefficient of 'ZZZ' is nan"),
        ({"ZZZ": 1, "XXX": 1e-6j}, "'XXX' is 1e-06j, so the observable is not Hermitian"),
        (Pauli("iXYZ"), "not Hermitian"),
        ({"ZZZ": "one"}, "coefficients must be numbers"),
        ({3: 1.0}, "a Pauli label is text"),
        ([], "is empty"),
        (QuantumCircuit(3), "not QuantumCircuit"),
    ],
)
def test_bad_observables_are_refused(observable, message):
    with pytest.raises(undula.InputError, match=message):
        undula.expectation(THREE, observable)


@pytest.mark.parametrize(
    ("observable", "remedy"), [(np.eye(2), "from_operator"), ([["Z", "X"], ["Z", "Y"]], "flat")]
)
def test_matrices_and_nested_lists_get_a_remedy(observable, remedy):
    with pytest.raises(TypeError, match=remedy):
        undula.expectation("qreg q[1];", observable)
