"""undula.Circuit, against matrices that are written out here."""

import math
import threading

import numpy as np
import pytest
from scipy.linalg import expm, fractional_matrix_power
from scipy.stats import unitary_group

import undula
from circuit.helpers import distance
from undula import Circuit

PAULIS = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}


def pauli(label):
    return np.kron(PAULIS[label[0]], pauli(label[1:])) if label else np.eye(1)


def turn(angle, label):
    return expm(-0.5j * angle * pauli(label))


def random_state(qubits):
    state = np.random.default_rng(qubits).normal(size=(2**qubits, 2)) @ [1, 1j]
    return state / np.linalg.norm(state)


def stirred(qubits):
    return Circuit(qubits, initial_state=random_state(qubits))


def assert_acts_as(circuit, matrix, **options):
    truth = matrix @ random_state(circuit.num_qubits)
    assert distance(undula.statevector(circuit, **options), truth) < 1e-12


def under_control(matrix, value=1):
    """The control is the lowest bit."""
    chosen = np.diag([1 - value, value])
    return np.kron(matrix, chosen) + np.kron(np.eye(len(matrix)), np.eye(2) - chosen)


def along(angle):
    return math.cos(angle) * pauli("X") + math.sin(angle) * pauli("Y")


A, B, C = 0.7, -1.9, 2.3
SWAP = np.eye(4)[[0, 2, 1, 3]]
BEYOND_QISKIT = {
    ("gpi", A): along(A),
    ("gpi2", A): expm(-0.25j * math.pi * along(A)),
    ("ms", A, B, C): expm(-0.5j * C * np.kron(along(B), along(A))),
    ("xy", A): turn(-A / 2, "XX") @ turn(-A / 2, "YY"),
    ("pswap", A): SWAP * np.exp([0, 1j * A, 1j * A, 0]),
    ("cphaseshift00", A): np.diag(np.exp([1j * A, 0, 0, 0])),
    ("cphaseshift01", A): np.diag(np.exp([0, 0, 1j * A, 0])),
    ("cphaseshift10", A): np.diag(np.exp([0, 1j * A, 0, 0])),
    ("zzmax",): turn(math.pi / 2, "ZZ"),
    ("rxxyyzz", A, B, C): turn(A, "XX") @ turn(B, "YY") @ turn(C, "ZZ"),
}


@pytest.mark.parametrize("power", [1, -2, 11])
def test_the_gates_of_braket_and_tket(power):
    for (name, *angles), matrix in BEYOND_QISKIT.items():
        circuit = stirred(len(matrix) // 2)
        with circuit.raised_to(power):
            circuit.gate(name, range(circuit.num_qubits), angles)
        assert_acts_as(circuit, np.linalg.matrix_power(matrix, power))


def test_grover_finds_the_marked_states(backend):
    qubits, marked, rounds = 9, [5, "110000001", 5], 12
    circuit = Circuit(qubits)
    circuit.h(range(qubits))
    with circuit.raised_to(rounds):
        circuit.phase_oracle(marked)
        circuit.diffusion()
    found = undula.statevector(circuit, backend=backend)[[5, 0b110000001]]
    truth = math.sin((2 * rounds + 1) * math.asin(math.sqrt(2 / 512))) / math.sqrt(2)
    assert found == pytest.approx([truth, truth], abs=1e-12)


def test_the_fourier_transform_and_its_inverse():
    transform = np.fft.ifft(np.eye(32), norm="ortho")
    for inverse, matrix in (False, transform), (True, transform.conj()):
        circuit = stirred(6)
        with circuit.controlled(0, "0"):
            circuit.qft(range(1, 6), inverse=inverse)
        assert_acts_as(circuit, under_control(matrix, 0))


@pytest.mark.parametrize("label", ["III", "IYI", "XIX", "ZIY", "YXZ"])
def test_pauli_rotations_take_formulas_and_fractional_powers(label):
    circuit = stirred(4)
    angle = circuit.add_input("angle")
    with (
        circuit.raised_to(0.3),
        circuit.controlled(0, 0) if label == "IYI" else circuit.noiseless(),
    ):
        circuit.pauli_rotation(2 * angle, label, [1, 2, 3])
    root = fractional_matrix_power(turn(9, label), 0.3)
    truth = under_control(root, 0) if label == "IYI" else np.kron(root, np.eye(2))
    assert_acts_as(circuit, truth, inputs={angle: 4.5})


def test_a_root_of_a_sequence():
    dense, phases = unitary_group.rvs(8, random_state=1), np.exp(1j * np.arange(8))
    circuit = stirred(4)
    with circuit.raised_to(-0.6), circuit.controlled(0), circuit.named("all", [1, 2, 3]):
        circuit.unitary(dense, [1, 2, 3])
        circuit.unitary(phases, [1, 2, 3])
        circuit.phase_oracle(6, [1, 2, 3])
        circuit.diffusion([1, 2, 3])
    whole = (0.25 - np.eye(8)) @ np.diag(phases * np.where(np.arange(8) == 6, -1, 1)) @ dense
    assert_acts_as(circuit, under_control(fractional_matrix_power(whole, -0.6)))


@pytest.mark.parametrize("qubits", [1, 2, 5])
def test_a_root_of_a_cycle_takes_minus_one_to_i(qubits):
    size = 2**qubits
    circuit = stirred(qubits)
    with circuit.raised_to(0.5):
        circuit.unitary(np.roll(np.eye(size), 1, axis=0))
    waves = np.fft.fft(np.eye(size), norm="ortho")
    phases = -2 * np.pi * np.fft.fftfreq(size)
    assert_acts_as(circuit, waves.conj() @ np.diag(np.exp(0.5j * phases)) @ waves)


def test_modifiers_give_library_gates_and_keep_names_in_place():
    circuit = Circuit(7)
    with circuit.inverted(), circuit.controlled(6), circuit.named("outer", [0, 1]):
        circuit.s(0)
        with circuit.named("inner", [1]):
            circuit.gphase(0.5)
            circuit.rz(0.25, 1)
        circuit.cx(0, 1)
    circuit.mcx(range(6), 6)
    assert [(o.name, o.qubits, o.angles, o.controls, o.parts) for o in circuit.operations] == [
        ("outer", (6, 0, 1), (), 1, 5),
        ("ccx", (6, 0, 1), (), 0, 0),
        ("inner", (6, 1), (), 1, 2),
        ("crz", (6, 1), (-0.25,), 0, 0),
        ("p", (6,), (-0.5,), 0, 0),
        ("csdg", (6, 0), (), 0, 0),
        ("x", tuple(range(7)), (), 6, 0),
    ]


def test_a_state_with_zeros_is_prepared():
    state = random_state(7) * (np.arange(128) % 4 > 1)
    state /= np.linalg.norm(state)
    circuit = Circuit(7)
    circuit.prepare_state(state)
    assert distance(undula.statevector(circuit), state) < 1e-14


def test_formulas_follow_pythons_arithmetic():
    def formula(a, b):
        return 1 - (a - b) / (a * -b) + (-a) ** 2 - 2**a**b * np.float64(-3) + np.sin(abs(b) / 2)

    circuit = stirred(1)
    circuit.rx(formula(circuit.add_input("a b"), circuit.add_input("pi")), 0)
    assert circuit.inputs == ["a b", "pi"]
    assert_acts_as(circuit, turn(formula(0.4, -1.3), "X"), inputs=[0.4, -1.3])


def test_teleportation_and_a_counted_loop():
    circuit = Circuit(4, {"bell": 2, "out": 1, "turns": 3})
    circuit.add_variable("n")
    with circuit.while_loop("n < 9"):
        circuit.assign("n", "n + 1")
        with circuit.if_test("n % 2") as else_:
            circuit.ry(0.3, 0)
        with else_:
            circuit.continue_loop()
        with circuit.if_test(("n", 5)):
            circuit.break_loop()
    circuit.assign("turns", "n")
    circuit.h(1)
    circuit.cx([1, 0], [2, 1])
    circuit.h(0)
    circuit.measure([0, 1], [0, 1])
    for bit, mend in (1, circuit.x), (0, circuit.z):
        with circuit.if_test((bit, 1)):
            mend(2)
    circuit.ry(-0.9, 2)
    circuit.measure(2, 2)
    truth = {f"101 0 {bell:02b}": 0.25 for bell in range(4)}
    assert undula.simulate(circuit, probabilities=True).probabilities == pytest.approx(truth)


def test_appending_joins_registers_and_inputs_by_name():
    part = Circuit(2, {"flag": 1})
    part.add_variable("n", 2)
    part.rx(part.add_input("turn"), 0)
    part.measure(0, 0)
    part.assign("n", "n + 1")
    with part.if_test("flag[0] && n == 1"):
        part.unitary(PAULIS["X"], 1)
    circuit = Circuit.load("qreg q[4]; creg first[1]; x q[3];")
    circuit.add_input("unused")
    assert undula.simulate(circuit, 2, inputs=[0], quiet=True).counts == {"1000": 2}
    circuit.append(part, [2, 0])
    circuit.append(part, [1, 3])
    circuit.measure_all()
    assert circuit.registers == {"first": 1, "flag": 1, "meas": 4}
    assert undula.simulate(circuit, 2, inputs=[0, math.pi]).counts == {"0111 1 0": 2}


def test_a_circuit_is_copied_and_appended_to_itself():
    circuit, step = Circuit(2), turn(0.3, "XY") @ np.diag([1, 1, -1, 1])
    circuit.phase_oracle(2)
    circuit.unitary(turn(0.3, "XY"))
    circuit.append(circuit)
    start = stirred(2).copy()
    start.append(circuit)
    assert_acts_as(start, step @ step)


def test_errors_and_noiseless_gates():
    circuit = Circuit(2)
    circuit.x(0)
    with circuit.noiseless():
        circuit.x(1)
    circuit.error({"type": "amplitude_damping", "gamma": 0.25}, 1)
    circuit.measure_all()
    model = undula.NoiseModel()
    model.add([PAULIS["X"]], "x")
    found = undula.simulate(circuit, probabilities=True, noise=model).probabilities
    assert found == pytest.approx({"10": 0.75, "00": 0.25})


def within(block, *steps):
    with block:
        for step in steps:
            step()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda c: c.h([0, 9]), "no qubit 9"),
        (lambda c: c.h(-1), "-1 is no number"),
        (lambda c: c.cx(1, 1), "qubit 1 comes twice"),
        (lambda c: c.cx([0, 1], [2, 3, 4]), "in step"),
        (lambda c: c.cx(0), "takes 2 qubits"),
        (lambda c: c.rx(math.nan, 0), "finite"),
        (lambda c: c.rx(None, 0), "an angle is a real number"),
        (lambda c: c.rx("unknown", 0), "unknown"),
        (lambda c: c.gate("magic", 0), "no gate 'magic'"),
        (lambda c: c.unitary([[1, 1], [0, 1]], 0), "not unitary"),
        (lambda c: c.unitary(np.eye(64) + 1e-4 * np.eye(64, k=9), range(6)), "not unitary"),
        (lambda c: c.unitary(np.eye(4), 0), r"shape \(4, 4\)"),
        (lambda c: c.unitary([1, 2], 0), "modulus 2"),
        (lambda c: c.prepare_state([1, 1], 0), "norm 1.41"),
        (lambda c: c.phase_oracle(4, [0, 1]), "no value of 2"),
        (lambda c: c.pauli_rotation(1, "XQ", [0, 1]), "'XQ'"),
        (lambda c: c.measure([0, 1], [0, 1]), "no classical bit 1"),
        (lambda c: c.add_input("c"), "already"),
        (lambda c: c.assign("c + 1", 0), "cannot be assigned"),
        (lambda c: c.break_loop(), "no loop"),
        (lambda c: c.mcx([0, 1], 1), "qubit 1 comes twice"),
        (lambda c: c.append(Circuit(2, 2)), "register 'c'"),
        (lambda c: within(c.controlled(0), lambda: c.x(1), lambda: c.reset(1)), "a reset cannot"),
        (lambda c: within(c.named("g", 0), lambda: c.x(1)), "not among"),
        (lambda c: within(c.raised_to(0.5), lambda: c.h(range(9))), "more than 7 qubits"),
        (lambda c: within(c.raised_to(1e12), lambda: c.h([0, 1])), "the limit"),
        (lambda c: within(c.noiseless(), lambda: undula.simulate(c)), "still being built"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, words):
    circuit = Circuit(9, 1)
    circuit.x(0)
    before = circuit.operations
    with pytest.raises(undula.Error, match=words):
        mistake(circuit)
    assert circuit.operations == before
    circuit.measure(0, 0)
    assert undula.simulate(circuit, 3).counts == {"1": 3}


@pytest.mark.parametrize("angle", [2 * math.pi, -10 * math.pi, 11 * math.pi, 7.0])
@pytest.mark.parametrize("name", ["rx", "p", "crz", "rzx", "xy", "xx_minus_yy"])
def test_a_root_is_the_same_whether_its_angle_is_a_number_or_an_input(name, angle):
    circuits = stirred(3), stirred(3)
    for circuit, first in zip(circuits, (angle, circuits[1].add_input("a")), strict=True):
        with circuit.raised_to(0.3), circuit.controlled(2):
            qubits, more = range(1 + (name not in ("rx", "p"))), [B] * name.startswith("xx")
            circuit.gate(name, qubits, [first, *more])
    truth = undula.statevector(circuits[0])
    assert distance(undula.statevector(circuits[1], inputs=[angle]), truth) < 1e-12


def test_a_root_with_an_input_at_a_full_turn_and_its_gradient():
    circuit = stirred(1)
    with circuit.raised_to(0.5):
        circuit.rx(circuit.add_input("a"), 0)
    assert_acts_as(circuit, 1j * np.eye(2), inputs=[2 * math.pi])
    state = turn(0.5, "X") @ random_state(1)
    run = undula.expectation(circuit, "Z", inputs=[1.0], gradient=True)
    assert run.gradient == pytest.approx([0.5 * np.vdot(state, pauli("Y") @ state).real])


@pytest.mark.parametrize(("qubits", "power"), [(1, 1), (2, 1), (2, 50), (6, 1)])
@pytest.mark.parametrize("is_diagonal", [False, True])
def test_the_error_bound_covers_what_is_nearly_unitary(qubits, power, is_diagonal):
    exact = unitary_group.rvs(2**qubits, random_state=1)
    if is_diagonal:
        exact = np.diag(np.exp(1j * np.angle(exact[0])))
    given = exact * (1 + 3e-7)
    circuit = stirred(qubits)
    with circuit.raised_to(power):
        circuit.unitary(given.diagonal() if is_diagonal else given)
    run = undula.simulate(circuit, amplitudes=True)
    mean = undula.expectation(circuit, "Z0", method="density_matrix")
    for matrix in exact, given:
        truth = np.linalg.matrix_power(matrix, power) @ random_state(qubits)
        assert distance(run.amplitudes, truth) <= run.error_bound < 1e-3
        assert (
            abs(mean.value - (abs(truth) ** 2).reshape(-1, 2).sum(0) @ [1, -1]) < mean.error_bound
        )


def test_a_power_too_long_to_write_out_is_refused():
    circuit = Circuit(2)
    with pytest.raises(undula.LimitError, match="in a loop"), circuit.raised_to(2**24):
        circuit.h(0)
        circuit.cx(0, 1)


def test_stored_bits_are_outcomes():
    circuit = Circuit(1, 2)
    circuit.add_variable("v")
    circuit.assign("v", 2)
    with pytest.warns(undula.Notice, match="measures nothing"):
        assert undula.simulate(circuit, 3).counts == {"0": 3}
    circuit.assign("c", "v")
    assert undula.simulate(circuit, 3).counts == {"10": 3}


def test_a_circuit_cannot_change_while_it_runs(monkeypatch):
    circuit, refusals = Circuit(1), []

    def change():
        for method in circuit.x, circuit.reset, lambda _: circuit.append(Circuit(1)):
            try:
                method(0)
            except undula.InputError as error:
                refusals.append(str(error))

    def change_from_another_thread(_):
        thread = threading.Thread(target=change)
        thread.start()
        thread.join()

    monkeypatch.setattr("undula._options.notify", change_from_another_thread)
    assert undula.simulate(circuit, 2).counts == {"0": 2}  # which gives a notice as it runs
    assert ["while it runs" in message for message in refusals] == [True] * 3
    circuit.x(0)
    assert undula.statevector(circuit) == pytest.approx([0, 1])
