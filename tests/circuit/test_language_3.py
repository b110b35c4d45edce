"""OpenQASM 3: its gates, its classical values and its flow."""

import cmath
import math
import re

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import RXGate, SGate, TdgGate, UGate, XGate
from qiskit.quantum_info import Statevector

import undula
from circuit.helpers import distance
from circuit.programs import outcomes, random_classical_program

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'


def names_of(program):
    return [operation.name for operation in undula.Circuit.load(program).operations]


def test_modifiers_match_qiskit():
    program = """qubit[4] q; h q; t q[1]; ry(0.4) q[2:3];
        gate twist(a) x, y { gphase(a); ctrl @ U(a, 1, 2) x, y; pow(2 * a) @ rx(1) x; }
        negctrl @ ctrl(2) @ inv @ s q[3], q[0], q[2], q[1];
        ctrl @ gphase(0.3) q[2];
        pow(1/2) @ ctrl @ x q[0], q[3];
        pow(-3) @ t q[0];
        ctrl @ inv @ twist(0.7) q[1], q[3], q[0];
        gphase(0.2);"""
    twist = QuantumCircuit(2, global_phase=0.7)
    twist.append(UGate(0.7, 1, 2).control(), [0, 1])
    twist.append(RXGate(1.4), [0])
    truth = QuantumCircuit(4, global_phase=0.2)
    truth.h(range(4))
    truth.t(1)
    truth.ry(0.4, [2, 3])
    truth.append(SGate().inverse().control(3, ctrl_state="110", annotated=True), [3, 0, 2, 1])
    truth.p(0.3, 2)
    truth.append(XGate().power(0.5).control(annotated=True), [0, 3])
    truth.append(TdgGate().power(3), [0])
    truth.append(twist.to_gate().inverse().control(annotated=True), [1, 3, 0])
    assert distance(undula.statevector(HEADER + program), Statevector(truth).data) < 1e-14


@pytest.mark.parametrize(
    ("statements", "ones"),
    [
        ("x q[1:2:5];", "101010"),
        ("x q[4:];", "110000"),
        ("x q[:1]; x q[-1];", "100011"),
        ("x q[{0, 3}];", "001001"),
        ("x q[0]; cx q[0:2], q[5:-1:3];", "100001"),
        ("let r = q[4:5] ++ q[{2, 0}] ++ q[1]; let s = r[1:3]; x s[:2:];", "100001"),
        ("const int n = 2; for i in [0:n:5] { let one = q[i]; i one; x one; }", "010101"),
        ('bit[6] s = "001101"; for int i in [0:5] if (s[i]) x q[i]; s = 0;', "001101"),
        (
            "array[int, 2, 2] a = {{0, 1}, {4, 3}}; x q[a[1, 0]]; for int i in a[0] x q[i];",
            "010011",
        ),
        ("gate g a, b { for int i in [0:2] { x b; } } g q[0], q[5];", "100000"),
        ("def f(qubit[2] p, int i) { x p[i]; } f(q[{4, 2}], 1);", "000100"),
        (
            "def f(int n) -> int { if (n < 2) return 1; return n * f(n - 1); } x q[f(3) - 1];",
            "100000",
        ),
        ("int i; while (i < 6 && !bool(q_is[i])) i += 1; x q[i - 1];", "100000"),
        ("@my.note 'a\nbox [1us] { x q[0]; delay[10dt] q; nop q[1]; barrier; }", "000001"),
        (
            "stretch w; duration d = durationof({ x q[1]; }) + 2µs; delay[w + d] q[0], q[1];",
            "000000",
        ),
        ("x q[0]; end; x q[1]; gate g a { } g q;", "000001"),
        (
            """array[int, 2] a = {0, 5}; array[int, 2, 3] b; b[1] = a[1:1] ++ a; a = b[1, 0:1];
            a[1:-1:0] = a; x q[a[0]]; x q[b[1, 2] - 1];""",
            "010001",
        ),
        (
            """if (false) { const int[8] n = 2; ctrl @ pow(n) @ x q[0], q[1]; delay[n * 1 us] q;
            bit b = measure q[0]; measure q[1] -> b; let r = q[0] ++ q[1]; b ^= bit(n); }
            x q[2];""",
            "000100",
        ),
        ("float sin = 1; int opaque = int(3 * sin(sin)); x q[opaque];", "000100"),
        ("x[20ns] q[0]; x[1dt] q[1]; rx(pi)[2 * 3us] q[2];", "000111"),
    ],
    ids=range(20),
)
def test_qubits_are_picked(statements, ones):
    state = undula.statevector(f"{HEADER}qubit[6] q; uint[6] q_is; {statements}")
    assert abs(state[int(ones, 2)]) == pytest.approx(1)


def test_an_array_is_passed_by_reference():
    program = """qubit q; bit c; bit[8] total; array[uint[8], 3] a = {1, 2, 3};
        def double(mutable array[uint[8], #dim = 1] x) { for int i in [0:sizeof(x) - 1] x[i] *= 2; }
        h q; c = measure q; if (c) double(a); total = a[0] + a[1 + c];"""
    assert outcomes(program) == pytest.approx({"00000011 0": 0.5, "00001000 1": 0.5})


# With n = 5 and m = -3, in 8 bits.
VALUES = [
    ("7 / 2 + 7 % 4 + 2 ** 3 ** 2 / 64 - -2 ** 2", 18),
    ("m / 2 + (m >> 1) + mod(m, 4)", -2),
    ("0x1F ^ 0b1_01 | 0o40 & 1_000", 58),
    ("1 + n << 2 > 23 == true", 1),
    ("~n", 10),
    ("n << 2", 4),
    ("n + uint[4](12)", 1),
    ("n + 12", 17),
    ("int[3](n) + uint[2](m)", -2),
    ("rotl(n, 3) + rotr(n, 2) + popcount(m)", 22),
    ("n[2] + 2 * n[1:2] + 16 * m[{7, 1}]", 21),
    ("int(-2.7 * n) + int(ceiling(n / 2.0)) + int(floor(m / 2.0))", -12),
    ("n > 4 && m < 0 || 1 / (n - 5) > 0", 1),
    ("bit[8](angle[8](n * π / 4) + angle[8](tau * 0.75))", 96),
    ("bit[8](angle[4](π / 2) * n / 2 << 1)", 4),
    ("angle[4](n * pi) == pi", 1),
    ("bit[8](angle[4](angle[8](bit[8](n * 8))))", 2),
    ("bit[8](angle[4](angle[8](bit[8](n * 8 + 16))))", 4),
    ("(n ^ 3)[1] + 2 * (~n)[-1] + 4 * uint[8](m)[n] + 8 * (~bit[100](n))[99]", 15),
    ("~(bit[4](n) / 2 + 1) + 16 * int(bit[4](n) * 2 << 1)", 76),
    ("(bit[4](n) + 20 << 1) + (bit[4](n) + int(n) << 1)", 70),
    ("uint[64](m) > 2 ** 62", 1),
    ("uint[64](m) % 251", (2**64 - 3) % 251),
    ("uint[64](m) / n >> 56", (2**64 - 3) // 5 >> 56),
    ("uint[64](m) / uint[64](m - 1) + 2 * (n / uint[64](m))", 1),
    ("popcount(~bit[100](n) & (bit[100](m) ^ 0xF0000000000000000))", 93),
    ("int(10 * sqrt(n) * log(euler) + abs(m) * sign(m))", 19),
]


@pytest.mark.parametrize("is_measured", [False, True])
def test_values_are_the_same_whenever_they_are_known(is_measured):
    one = "measure q" if is_measured else "1"
    program = f"qubit q; x q; int one = {one}; uint[4] n = 5 * one; int[8] m = -3 * one;"
    program += "".join(f"bit[8] r{i} = int({text});\n" for i, (text, _) in enumerate(VALUES))
    (key,) = outcomes(program + "bit last = measure q;")
    assert [int(bits, 2) for bits in key.split()[:0:-1]] == [value % 256 for _, value in VALUES]


@pytest.mark.parametrize("seed", range(40))
def test_flow_matches_python(seed):
    program, truth = random_classical_program(seed)
    while truth is None:
        seed += 1000
        program, truth = random_classical_program(seed)
    assert outcomes(program) == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize("one", ["1", "measure q"])
def test_operands_are_read_from_the_left(one):
    program = f"""qubit q; x q; array[int, 1] a; a[0] = {one};
        def bump(mutable array[int, 1] b) -> int {{ b[0] += 4; return 2; }}
        bit[3] sum = a[0] + bump(a); bit last = measure q;"""
    assert outcomes(program) == pytest.approx({"1 011": 1})


def test_a_vast_loop_may_break_late():
    program = "qubit q; for int i in [0:10 ** 12] { if (i == 500000) { x q; break; } }"
    assert names_of(program) == ["x"]


def test_a_loop_may_be_costly_in_one_round_only():
    program = "qubit q; for int i in [0:99999] if (i == 0) for int j in [0:299999] { } x q;"
    assert names_of(program) == ["x"]


def test_a_vast_loop_that_a_measurement_breaks_is_left_to_the_run():
    program = """qubit q; bit[2] tries;
        for int i in [1:10 ** 12] { tries = i; h q; if (measure q || i == 3) break; }"""
    assert outcomes(program) == pytest.approx({"01": 0.5, "10": 0.25, "11": 0.25})


def test_what_is_known_leaves_only_gates():
    program = """qubit[2] q; int n = 1; uint[2] pick = 2;
        def twice(bit[2] s, qubit p) -> float { if (s[1]) x p; return 0.5; }
        while (n < 4) { n *= 2; switch (n) { case 2 { continue; } default { h q[1]; } } }
        for int i in [0:1000000000000] { if (pick[i]) break; rz(twice("10", q[i])) q[i]; }"""
    assert names_of(program) == ["h", "x", "rz"]


def test_a_counter_stays_known_in_a_loop_that_a_run_may_leave():
    program = """qubit[3] q; bit[3] c; bit[2] tries; h q; int i = 0;
        while (i < 3) { c[i] = measure q[i]; if (c[i]) break; i += 1; }
        tries = i;"""
    truth = {"00 001": 0.5, "01 010": 0.25, "10 100": 0.125, "11 000": 0.125}
    assert outcomes(program) == pytest.approx(truth)


def test_a_measured_angle_drives_iterative_phase_estimation():
    program = """qubit q; qubit r; x r; angle[4] c; bit[4] digits;
        for int i in [3:-1:0] {
            c >>= 1; reset q; h q; ctrl @ pow(2 ** i) @ p(11 * tau / 16) q, r;
            inv @ p(c) q; h q; measure q -> c[3];
        }
        digits = bit[4](c);"""
    assert outcomes(program) == pytest.approx({"1011": 1})


def test_bits_may_be_assigned_from_themselves():
    program = """qubit[3] q; bit[3] c; bit[2] d; x q[0]; c = measure q;
        c[2:-1:0] = c; let e = d[1] ++ c[0:1]; e = c >> 1; d[0] = c[int(c[0]) - 2];"""
    assert outcomes(program) == pytest.approx({"01 101": 1})


def test_inputs_reach_angles_conditions_and_loops():
    program = """input float[64] θ; input angle _φ_0_; input int n; qubit q;
        gate g(a, b) t { rx(a * b / 2) t; }
        float half = θ / 2;
        for int i in [1:n] g(half, sin(_φ_0_)) q;
        if (θ > 1) rx(1) q;"""
    circuit = undula.Circuit.load(program)
    assert circuit.inputs == ["θ", "_φ_0_", "n"]
    for theta, n in [(0.6, 3), (1.2, 0)]:
        angle = n * theta * math.sin(2) / 4 + (theta > 1)
        value = undula.expectation(circuit, "Z", inputs=[theta, 2, n]).value
        assert value == pytest.approx(math.cos(angle))


def test_a_measurement_that_is_kept_nowhere_still_collapses():
    with pytest.warns(undula.Notice, match="every qubit"):
        assert outcomes("qubit q; h q; measure q; h q;") == pytest.approx({"0": 0.5, "1": 0.5})


def test_a_physical_qubit_keeps_its_number():
    state = undula.statevector("OPENQASM 3; x $3; cnot $3, $1;")
    assert state.tolist() == np.eye(16)[0b1010].tolist()


def test_without_a_version_line_the_words_tell_the_version():
    assert undula.statevector("qreg q[1]; x q; p(3^2/2) q;")[1] == pytest.approx(cmath.exp(4.5j))
    with pytest.warns(undula.Notice, match="line 1, column 22: .* 1/2 is 0"):
        state = undula.statevector("gate g a { p((3 ^ 6) / 2) a; } qubit q; x q; g q;")
    assert state[1] == pytest.approx(cmath.exp(2j))


def test_calls_and_delays_are_kept_for_noise():
    program = "gate g a { x a; } qubit q; g q; i q; delay[20dt] q; delay[1.5us] q;"
    operations = undula.Circuit.load(program).operations
    assert [operation.name for operation in operations] == ["g", "x", "id", "delay", "delay"]
    assert [operation.angles[0] for operation in operations[3:]] == [-20, 1.5e-6]


PAULIS = {"I": np.eye(2), "X": np.eye(2)[::-1], "Y": np.array([[0, -1j], [1j, 0]])}
PAULIS["Z"] = np.diag([1, -1])
LOWERING, STAYING = np.array([[0, 0.3**0.5], [0, 0]]), np.diag([1, 0.7**0.5])


def pauli_mixture(**chances):
    chances["I" * len(next(iter(chances)))] = 1 - sum(chances.values())
    matrices = {label: [PAULIS[letter] for letter in label] for label in chances}
    return [
        p**0.5 * (np.kron(*m) if len(m := matrices[k]) > 1 else m[0]) for k, p in chances.items()
    ]


@pytest.mark.parametrize(
    ("pragma", "kraus"),
    [
        ("noise bit_flip(0.1)", pauli_mixture(X=0.1)),
        ("noise phase_flip(0.1)", pauli_mixture(Z=0.1)),
        ("noise pauli_channel(0.1, 0.2, 0.3)", pauli_mixture(X=0.1, Y=0.2, Z=0.3)),
        ("noise depolarizing(0.3)", pauli_mixture(X=0.1, Y=0.1, Z=0.1)),
        ("noise two_qubit_dephasing(0.3)", pauli_mixture(IZ=0.1, ZI=0.1, ZZ=0.1)),
        (
            "noise two_qubit_depolarizing(0.3)",
            pauli_mixture(**{a + b: 0.02 for a in "IXYZ" for b in "IXYZ" if a + b != "II"}),
        ),
        ("noise amplitude_damping(0.3)", [STAYING, LOWERING]),
        ("noise phase_damping(0.3)", [STAYING, np.diag([0, 0.3**0.5])]),
        (
            "noise generalized_amplitude_damping(0.3, 0.64)",
            [0.8 * STAYING, 0.8 * LOWERING, 0.6 * STAYING[::-1, ::-1], 0.6 * LOWERING.T],
        ),
        ("noise kraus([[0.6, 0], [0, 0.6]], [[0, -0.8im], [0.8im, 0]])", pauli_mixture(Y=0.64)),
        (
            "unitary([[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0.6 - 0.8im], [0, 0, 1.0im, 0]])",
            [np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0.6 - 0.8j], [0, 0, 1j, 0]])],
        ),
    ],
    ids=lambda value: value.split("(")[0] if isinstance(value, str) else "",
)
def test_brakets_noise_and_matrices(pragma, kraus):
    start = "qubit[2] q; U(1, 2, 3) q[0]; cnot q[0], q[1]; U(2, 1, 0) q;\n"
    targets = "q[1], q[0]" if len(kraus[0]) == 4 else "q[0]"
    state = undula.statevector(start)
    images = [np.kron(np.eye(4 // len(matrix)), matrix) @ state for matrix in kraus]
    program = f"{start}#pragma braket {pragma} {targets}\n#pragma braket verbatim\nbox{{ }}"
    truth = sum(np.outer(image, image.conj()) for image in images)
    assert distance(undula.density_matrix(program), truth) < 1e-14


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("#pragma braket result expectation x(q[0]) @ z(q[1])", "call expectation()"),
        ("#pragma braket result state_vector", "call statevector()"),
        ("pragma someone's own", "ignored"),
        ("output int n;", "not reported"),
        ("delay[10dt + 1ns] q;", "no known length"),
    ],
)
def test_notices(line, words):
    with pytest.warns(undula.Notice, match=f"line 2, column .*{re.escape(words)}"):
        assert undula.statevector(f"qubit[2] q;\n{line}\nx q;").tolist() == [0, 0, 0, 1]
