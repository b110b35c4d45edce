"""The Clifford frame over a chain, against Stim's tableaux, Qiskit, NumPy and closed forms."""

import math
import random
import re
import time

import numpy as np
import pytest
from qiskit.quantum_info import SparsePauliOp, Statevector, random_statevector

import undula
from bench.doped_clifford import DopedClifford, label_of
from circuit.helpers import HEADER, gate_line, qiskit_circuit, qiskit_state, random_program
from circuit.mixtures import (
    Mixture,
    largest_gap,
    p_value,
    program_of,
    random_dynamic,
    random_kraus,
)
from undula import noise

FORCED = {"method": "stabilizer_mps"}
BACKENDS = ["reference", "cpu"]
CLIFFORD = ["h", "s", "sx", "y", "cx", "cx", "cz", "swap"]

pytestmark = pytest.mark.filterwarnings("ignore:.*noise model:undula.Notice")


def doped(n, t_gates, unmoved, layers=30, count=4):
    """A program, observables that have values, and those."""
    circuit = DopedClifford(n, layers, t_gates, seed=t_gates)
    found = []
    while len(found) < count:  # with more rotations than qubits, paths can cancel
        string = circuit.telling_string(unmoved * (len(found) % 2))
        if value := circuit.value(string):
            found.append((label_of(string), value))
    labels, truth = zip(*found, strict=True)
    return circuit.program(), list(labels), np.array(truth)


@pytest.mark.parametrize("backend", BACKENDS)
def test_100_qubits_with_60_t_gates(backend):
    program, labels, truth = doped(100, 60, unmoved=55, layers=100, count=12)
    assert abs(truth).max() > 0.3
    assert truth.min() < 0 < truth.max()
    start = time.process_time()
    run = undula.expectation(program, [*labels, "Z0"], backend=backend, **FORCED)
    assert time.process_time() - start < 10
    assert run.method == "stabilizer_mps"
    assert run.value == pytest.approx([*truth, 0], rel=1e-12, abs=0)
    assert run.error_bound < 1e-11


@pytest.mark.parametrize(
    ("n", "t_gates", "backend", "uses_chain"),
    [(30, 33, "reference", True), (70, 82, "cpu", False), (130, 140, "cpu", False)],
)
def test_more_t_gates_than_qubits(n, t_gates, backend, uses_chain):
    program, labels, truth = doped(n, t_gates, unmoved=n - 8)
    run = undula.expectation(program, labels, backend=backend, **FORCED)
    assert ("largest bond" in run.explain()) == uses_chain
    assert run.value == pytest.approx(truth, rel=1e-9, abs=0)
    assert abs(run.value - truth).max() <= run.error_bound < 1e-9


@pytest.mark.parametrize(("n", "layers"), [(300, 12), (600, 12), (1100, 4), (1100, 14)])
def test_rows_of_every_length(n, layers):
    program, labels, truth = doped(n, 80, unmoved=70, layers=layers)
    assert undula.expectation(program, labels, **FORCED).value == pytest.approx(truth, rel=1e-9)


def sprinkled(seed, n, rotations, angle=None):
    """Clifford gates, with this many rotations among them."""
    rng, lines = random.Random(seed), [f"{HEADER}qreg q[{n}];\n"]
    for _ in range(rotations):
        lines += [gate_line(rng, rng.choice(CLIFFORD), n) for _ in range(n)]
        lines.append(gate_line(rng, rng.choice(["rx", "ry", "rz", "rzz"]), n, angle))
    return "".join(lines)


def random_sums(seed, n, count=3, terms=40):
    rng = random.Random(seed)
    return [
        {"".join(rng.choices("IXYZ", k=n)): rng.uniform(-1, 1) for _ in range(terms)}
        for _ in range(count)
    ]


def values_in(state, sums):
    operators = [SparsePauliOp.from_list(each.items()) for each in sums]
    return np.array([Statevector(state).expectation_value(each).real for each in operators])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("n", "rotations"), [(2, 3), (4, 7), (6, 60), (8, 12), (10, 24)])
def test_sums_of_strings(backend, n, rotations):
    program, sums = sprinkled(n, n, rotations), random_sums(n, n)
    truth = values_in(qiskit_state(program), sums)
    assert abs(truth).max() > 1e-3
    run = undula.expectation(program, sums, backend=backend, **FORCED)
    assert abs(run.value - truth).max() <= run.error_bound < 1e-9


def test_threads_share_one_string_and_change_nothing():
    program, sums = sprinkled(1, 12, 42), random_sums(1, 12, count=1, terms=2)
    runs = [undula.expectation(program, sums, threads=count, **FORCED) for count in (1, 3)]
    assert "taken back" in runs[0].explain()
    assert runs[0].value == runs[1].value
    assert runs[0].value == pytest.approx(values_in(qiskit_state(program), sums), abs=1e-14)


def test_a_chain_is_kept_where_its_bonds_stay_far_below_their_bound():
    angles = np.linspace(0.1, 0.4, 30)
    star = "".join(f"rzz({angle}) q[0],q[{k + 1}];" for k, angle in enumerate(angles))
    run = undula.expectation(f"qreg q[31]; ry(1) q; {star}", "X0", **FORCED)
    assert "largest bond 2," in run.explain()
    truth = math.sin(1) * np.prod(np.cos(angles) + 1j * math.cos(1) * np.sin(angles)).real
    assert run.value == pytest.approx(truth, abs=1e-13)


def test_more_terms_than_are_read_at_once():
    program, sums = sprinkled(2, 7, 12), random_sums(2, 7, count=2, terms=2500)
    run = undula.expectation(program, sums, **FORCED)
    assert run.value == pytest.approx(values_in(qiskit_state(program), sums), abs=1e-12)


def test_rows_of_inputs_and_gradients():
    gates = "h q; rz(a) q; cx q[0], q[1]; ry(2 * a) q[1]; cx q[1], q[2]; rx(a) q; cz q[0], q[2];"
    program = f'OPENQASM 3; include "stdgates.inc"; input float a; qubit[3] q; {gates}'
    asked = {"inputs": [[0], [0.3], [math.pi / 2], [2]], "gradient": True}
    ours, dense = (
        undula.expectation(program, random_sums(3, 3), method=method, **asked)
        for method in ("stabilizer_mps", "statevector")
    )
    assert ours.value == pytest.approx(dense.value, abs=1e-12)
    assert ours.gradient == pytest.approx(dense.gradient, abs=1e-12)


def test_a_first_state():
    first = random_statevector(16, seed=1)
    circuit, sums = undula.Circuit(6, initial_state=first.data), random_sums(4, 6)
    gates = "h q[5]; cx q[5],q[1]; t q[1]; cx q[0],q[4]; h q[4]; t q[4]; cx q[2],q[5];"
    for name, *qubits in re.findall(r"(\w+) q\[(\d)](?:,q\[(\d)])?", gates):
        getattr(circuit, name)(*(int(qubit) for qubit in qubits if qubit))
    state = first.expand(Statevector.from_label("00"))
    truth = values_in(state.evolve(qiskit_circuit(f"{HEADER}qreg q[6]; {gates}")), sums)
    assert undula.expectation(circuit, sums, **FORCED).value == pytest.approx(truth, abs=1e-13)


def measuring(program, qubits):
    lines = (f"measure q[{qubit}] -> c[{bit}];" for bit, qubit in enumerate(qubits))
    return f"{program}creg c[{len(qubits)}];{''.join(lines)}"


def chances_in(state, qubits):
    chances = Statevector(state).probabilities(qubits)
    return {f"{index:0{len(qubits)}b}": chance for index, chance in enumerate(chances)}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("n", "rotations", "measured"), [(3, 1, 3), (7, 3, 7), (8, 5, 4), (8, 30, 8), (9, 14, 2)]
)
def test_outcomes(backend, n, rotations, measured):
    program, qubits = sprinkled(n, n, rotations), random.Random(n).sample(range(n), measured)
    truth, program = chances_in(qiskit_state(program), qubits), measuring(program, qubits)
    run = undula.simulate(program, probabilities=True, backend=backend, **FORCED)
    assert largest_gap(run.probabilities, truth) < 1e-13
    run = undula.simulate(program, 20000, seed=1, backend=backend, **FORCED)
    assert p_value(run.counts, truth) > 1e-5


def test_outcomes_of_many_words():
    """Each of 70 biased coins is copied to a neighbour, under a fair coin that flips them all."""
    n, chance = 70, math.sin(0.3) ** 2
    registers = f"qreg a[{n}]; qreg b[{n}]; qreg f[1]; creg c[{n}]; creg d[{n}];"
    gates = "ry(0.6) a; cx a, b; h f; cx f[0], b; measure a -> c; measure b -> d;"
    counts = undula.simulate(registers + gates, 2000, seed=1, **FORCED).counts
    pairs = [[int(part, 2) for part in key.split()] for key in counts for _ in range(counts[key])]
    assert {d ^ c for d, c in pairs} == {0, 2**n - 1}
    assert sum(d == c for d, c in pairs) == pytest.approx(1000, abs=5 * 500**0.5)
    ones = [sum(c >> q & 1 for _, c in pairs) for q in range(n)]
    assert ones == pytest.approx([2000 * chance] * n, abs=5 * (2000 * chance) ** 0.5)


def kraus_model():
    errors = {"ry": random_kraus(1, 1, 3, 0.2), "cx": random_kraus(2, 2, 2, 0.1)}
    model = undula.NoiseModel()
    for gate, matrices in errors.items():
        model.add(noise.kraus(matrices), gate)
    return model, errors


@pytest.mark.parametrize("seed", range(10, 16))
def test_measurements_and_channels_on_the_way(seed):
    n, bits = 4, 3
    body = random_dynamic(seed, n, bits, 40, loops=seed % 3 == 0)
    program = program_of(body, n, bits)
    run = undula.simulate(program, probabilities=True, **FORCED)
    assert largest_gap(run.probabilities, Mixture(n).probabilities(body, bits)) < 1e-11

    model, errors = kraus_model()
    runs = [
        undula.simulate(program, 1500, seed=1, noise=model, threads=t, **FORCED) for t in (1, 3)
    ]
    assert runs[0].counts == runs[1].counts
    assert p_value(runs[0].counts, Mixture(n, errors).probabilities(body, bits)) > 1e-5


def test_values_with_pauli_noise():
    program, sums = sprinkled(5, 5, 9), random_sums(5, 5)
    asked = {"noise": undula.NoiseModel().add(noise.depolarizing(0.03, 2), "cx"), "seed": 1}
    truth = undula.expectation(program, sums, method="density_matrix", **asked).value
    one, three = (undula.expectation(program, sums, threads=t, **asked, **FORCED) for t in (1, 3))
    assert one.value == pytest.approx(three.value, abs=1e-14)  # a mean repeats to rounding
    assert (abs(one.value - truth) < 5 * one.standard_error).all()
    assert (abs(values_in(qiskit_state(program), sums) - truth) > 5 * one.standard_error).any()


@pytest.mark.parametrize("limit", [{"max_bond": 2}, {"max_bond": 6}, {"tolerance": 0.2}], ids=str)
def test_the_error_is_within_its_bound(limit):
    n, gaps = 8, []
    for seed in range(3):
        program = sprinkled(seed, n, 50, lambda rng: rng.gauss(0, 0.1))
        truth = chances_in(qiskit_state(program), range(n))
        run = undula.simulate(
            measuring(program, range(n)), probabilities=True, quiet=True, **FORCED, **limit
        )
        gaps.append(sum(abs(run.probabilities.get(key, 0) - p) for key, p in truth.items()) / 2)
        assert gaps[-1] <= run.error_bound <= limit.get("tolerance", math.inf)
    assert max(gaps) > 1e-6


def test_what_it_cannot_answer():
    with pytest.raises(undula.InputError, match="stabilizer_mps gives no amplitudes"):
        undula.simulate(random_program(3, 5, 1), amplitudes=True, **FORCED)
    with pytest.raises(undula.LimitError, match=r"more than \d+ outcomes"):
        undula.simulate(
            "qreg q[40]; creg c[40]; h q; t q; measure q -> c;", probabilities=True, **FORCED
        )
    program = measuring(sprinkled(1, 24, 80), range(24))
    with pytest.raises(undula.LimitError, match=r"bonds have reached.*set max_bond"):
        undula.simulate(program, memory_limit="1MiB", **FORCED)
