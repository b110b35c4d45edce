"""The choice of method, on the circuits that rules of thumb send the wrong way."""

import math
import random
import re

import numpy as np
import pytest

import undula
from bench import circuit_workloads as shapes
from bench import routing_workloads as wide
from bench.circuit_workloads import Gate, as_qasm
from circuit.helpers import DENSE_METHODS, WIDE_METHODS, assert_sampled_from, qiskit_state
from undula import noise

LIKELY = math.cos(math.pi / 8) ** 2

LISTED = [*DENSE_METHODS, "distributed", *WIDE_METHODS]


def chosen(program, **options):
    """The method that runs, which is also what an analysis foretells."""
    run = undula.simulate(program, seed=1, **options)
    assert undula.analyze(program, **options).method == run.method
    return run.method


def test_width_alone_says_nothing():
    assert chosen(as_qasm(wide.ghz(255), 255)) in ("stabilizer", "sparse")
    analysis = undula.analyze(
        as_qasm(shapes.workload("qv", 30), 30), precision="single", memory_limit="9GiB"
    )
    assert (analysis.method, analysis.bytes) == ("statevector", 8 << 30)


def test_the_share_of_entangling_gates_says_nothing():
    assert chosen(as_qasm(shapes.workload("qv", 18), 18)) == "statevector"
    assert chosen(as_qasm(wide.w_state(118), 118)) in ("mps", "sparse")
    assert chosen(as_qasm(wide.brick(60, 4), 60)) == "mps"


def test_noise_goes_by_its_kind():
    pauli, damping = wide.model(noise.depolarizing(0.01), "cx"), noise.amplitude_damping(0.01)
    assert chosen(as_qasm(wide.doped(12, 20, 0), 12), **pauli) == "stabilizer"
    program, options = as_qasm(wide.doped(14, 10, 0), 14), wide.model(damping, "h")
    assert chosen(program, shots=100, **options) == "trajectories"
    assert undula.analyze(program, **options).estimates["stabilizer"].is_out


def test_one_t_gate_on_a_wide_state_is_sampled():
    turn = [Gate("h", (0,)), Gate("t", (0,))]
    program = as_qasm(turn + wide.ghz(100), 100)
    run = undula.simulate(program, 4000, seed=1)
    assert_sampled_from(run.counts, {"0" * 100: LIKELY, "1" * 100: 1 - LIKELY})
    assert undula.analyze(program).estimates["pauli_propagation"].is_out
    spread = as_qasm([*wide.ghz(100), Gate("t", (0,)), *wide.doped(100, 10, 0)], 100)
    assert chosen(spread) in ("near_clifford", "stabilizer_mps")


def test_many_t_gates_on_few_qubits_and_padding():
    gates = wide.doped(12, 20, 39)
    padded = gates + [Gate("h", (0,))] * 400
    assert chosen(as_qasm(gates, 12)) == chosen(as_qasm(padded, 12)) == "statevector"


def test_toffolis_on_a_basis_state():
    gates = wide.reversible(75, 0, 1080)
    bits = [0] * 75
    for gate in gates:
        bits[gate.qubits[-1]] ^= gate.name != "id" and all(bits[q] for q in gate.qubits[:-1])
    key = "".join(map(str, bits[::-1]))
    assert undula.simulate(as_qasm(gates, 75), 10).counts == {key: 10}
    assert chosen(as_qasm(wide.reversible(75, 8, 1080), 75)) == "sparse"


def test_cliffords_are_known_by_their_matrices():
    quarter = (round(math.pi / 2, 10),)
    spelled = {"h": [("rz", quarter), ("sx", ()), ("rz", quarter)], "s": [("rz", quarter)]}
    gates = [
        Gate(name, gate.qubits, angles)
        for gate in wide.doped(60, 10, 0)
        for name, angles in spelled.get(gate.name, [(gate.name, ())])
    ]
    run = undula.simulate(as_qasm(gates, 60))
    assert run.method == "stabilizer"
    assert 1e-11 < run.error_bound < 1e-8
    with pytest.raises(undula.InputError, match="the method stabilizer cannot"):
        undula.simulate(as_qasm(gates, 60), method="stabilizer", tolerance=1e-12)


def test_a_long_circuit_on_few_qubits_is_left_to_the_state_vector():
    run = undula.simulate(as_qasm(shapes.mixed_gates(4, 1506), 4))
    assert (run.method, run.precision) == ("statevector", "double")


def test_a_tight_tolerance_is_kept():
    program = as_qasm(wide.brick(16, 5), 16).replace("measure q -> c;", "")
    truth = qiskit_state(program)[:4]
    run = undula.simulate(program, amplitudes=range(4), tolerance=1e-10)
    assert np.linalg.norm(run.amplitudes - truth) <= run.error_bound <= 1e-10


def weakly_entangled(n):
    rng = random.Random(n)
    layer = [Gate("rx", (q,), (0.2,)) for q in range(n)]
    pairs = [Gate("rzz", pair, (0.01,)) for _ in range(3) for pair in shapes.random_pairs(rng, n)]
    return as_qasm((layer + pairs) * 4, n)


def test_it_approximates_only_within_a_tolerance():
    program = weakly_entangled(16)
    exact = undula.expectation(program, "Z0", max_bond=1, max_terms=2)
    assert exact.error_bound < 1e-10
    rough = undula.expectation(program, "Z0", tolerance=1e-3, memory_limit="900KiB")
    assert rough.method not in DENSE_METHODS
    assert abs(rough.value - exact.value) <= rough.error_bound <= 1e-3


def test_a_forced_limit_gives_a_notice():
    with pytest.warns(undula.Notice, match="cut the state"):
        undula.simulate(weakly_entangled(8), method="mps", max_bond=1)
    with pytest.warns(undula.Notice, match="over the tolerance"):
        undula.simulate(weakly_entangled(8), method="mps", max_bond=1, tolerance=1e-9)


def test_what_nothing_can_answer_is_refused_with_its_bytes():
    program = as_qasm(shapes.workload("qv", 24), 24)
    with pytest.raises(undula.LimitError, match=r"268435456 bytes.*no other method"):
        undula.simulate(program, memory_limit="1MiB")
    analysis = undula.analyze(program, memory_limit="1MiB")
    assert (analysis.method, analysis.bytes) == (None, 1 << 28)
    assert list(analysis.estimates) == LISTED
    assert all(estimate.is_out and estimate.note for estimate in analysis.estimates.values())


def test_a_mean_over_trajectories_needs_shots():
    program = as_qasm(shapes.workload("qv", 12), 12)
    options = wide.model(noise.amplitude_damping(0.001), "u3") | {"memory_limit": "1MiB"}
    with pytest.raises(undula.LimitError, match="density matrix"):
        undula.expectation(program, "Z0", **options)
    with pytest.warns(undula.Notice, match="mean over trajectories"):
        assert undula.expectation(program, "Z0", shots=20, **options).standard_error > 0


@pytest.mark.parametrize(
    ("method", "question", "reason"),
    [
        ("stabilizer", {}, "Clifford"),
        ("pauli_propagation", {}, "expectation"),
        ("near_clifford", {"amplitudes": [0]}, "amplitudes"),
        ("mps", {"in_double": [1] * 6}, "in_double"),
    ],
)
def test_a_forced_method_that_cannot_answer_is_an_error(method, question, reason):
    program = "qreg q[2]; creg c[2]; h q[0]; t q[0]; h q[0]; cx q[0],q[1]; measure q -> c;"
    with pytest.raises(undula.InputError, match=f"the method {method} .*{reason}"):
        undula.simulate(program, method=method, **question)


def test_an_angle_that_no_shot_meets_needs_no_value():
    program = """OPENQASM 3; include "stdgates.inc"; input float a; qubit[40] q; h q[0];
        for int i in [1:39] cx q[i - 1], q[i]; if (a > 0) rx(pi * sqrt(a)) q[0];"""
    labels = ["Z0 Z39", "X" * 40]
    values = undula.expectation(program, labels, inputs=[[-1], [1]]).value
    assert values == pytest.approx(np.array([[1, 1], [-1, 1]]))
    with pytest.raises(undula.InputError, match=r"sqrt|finite"):
        undula.expectation(program.replace("a > 0", "a < 0"), labels, inputs=[[-1], [1]])


def test_a_refusal_names_the_limit_that_a_wide_method_met():
    program = as_qasm(wide.doped(600, 4, 0), 600)
    with pytest.raises(undula.LimitError, match="list of outcomes"):
        undula.simulate(program, 10**6, memory_limit="8MiB")


def test_the_choice_does_not_follow_the_threads():
    program = as_qasm(wide.brick(20, 7), 20)
    runs = [undula.simulate(program, seed=2, threads=threads) for threads in (1, 2, 5)]
    assert all((run.method, run.counts) == (runs[0].method, runs[0].counts) for run in runs)


def test_a_named_device_takes_what_it_can_and_hands_over_the_rest(opencl):
    run = undula.simulate(as_qasm(wide.ghz(20), 20), backend=opencl)
    assert (run.method, run.backend) == ("statevector", "opencl")
    with pytest.warns(undula.Notice, match="runs on the CPU alone"):
        run = undula.simulate(as_qasm(wide.doped(100, 5, 0), 100), backend=opencl)
    assert (run.method, run.backend) == ("stabilizer", "cpu")


def test_the_explanation_has_the_traits_and_then_every_method(cli):
    shown = cli("circuit", "-", "--explain", stdin=as_qasm(wide.w_state(40), 40))
    text = shown.stdout + shown.stderr
    assert re.findall(r"^ *(\w+): ", text[text.index("methods:") :], re.M)[:10] == LISTED
    assert text.index("depth") < text.index("methods:")


def test_a_sample_of_noisy_shots_stands_for_the_rest():
    program, options = (
        as_qasm(wide.brick(18, 8), 18),
        wide.model(noise.amplitude_damping(0.01), "u3"),
    )
    runs = [undula.simulate(program, 500, seed=1, threads=threads, **options) for threads in (1, 3)]
    forced = undula.simulate(program, 500, seed=1, method="mps", **options)
    assert all((run.method, run.counts) == ("mps", forced.counts) for run in runs)
