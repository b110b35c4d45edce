"""The method `distributed` on real ranks, beside one process and Qiskit."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import unitary_group

import undula
from bench.circuit_workloads import as_qasm, feedback, workload
from circuit.helpers import measured, qiskit_state, random_program
from undula import noise

N = 13
RANDOM = random_program(N, 300, seed=1)
DISTRIBUTED = {"method": "distributed", "backend": "cpu"}


def turned(n, clbits=0, seed=0):
    """An entangled state with no symmetry."""
    rng = np.random.default_rng(seed)
    circuit = undula.Circuit(n, clbits)
    for _ in range(2):
        for qubit in range(n):
            circuit.u(*rng.uniform(0, 6, 3), qubit)
        for first, second in rng.permutation(n)[: n // 2 * 2].reshape(-1, 2):
            circuit.cx(int(first), int(second))
    return circuit


def wide_operations():
    rng = np.random.default_rng(2)
    circuit = turned(N)
    circuit.unitary(np.exp(1j * rng.uniform(0, 6, 2**6)), [12, 0, 11, 10, 5, 3])
    circuit.phase_oracle([3, 77, 126], [10, 12, 1, 11, 2, 3, 4])
    circuit.unitary(unitary_group.rvs(2**6, random_state=1), [12, 11, 0, 10, 7, 2])
    circuit.unitary(unitary_group.rvs(2**5, random_state=2), [9, 8, 6, 1, 12])
    circuit.diffusion()
    for control in (0, 9, 12):
        others = [qubit for qubit in range(N) if qubit != control]
        with circuit.controlled([control]):
            circuit.diffusion(others[-4:])
            circuit.diffusion(others)
            circuit.unitary(np.exp(1j * rng.uniform(0, 6, 2**7)), others[-7:])
            circuit.phase_oracle([5], others[-6:])
    circuit.pauli_rotation(0.7, "ZXYZZIZZXZZIZ")
    circuit.mcx([12, 11, 3, 4], 10, ctrl_state=0b0110)
    return circuit


def partly_measured(n, qubits):
    circuit = turned(n, len(qubits))
    circuit.measure(qubits, range(len(qubits)))
    return circuit


def with_feedback():
    circuit = turned(N, N)
    circuit.measure([12, 3, 11, 0], [0, 1, 2, 3])
    with circuit.if_test((0, 1)):
        circuit.h(10)
    circuit.reset(12)
    circuit.append(turned(N, seed=5))
    circuit.measure(range(4, N), range(4, N))
    return circuit


def repeated_until_success():
    circuit = turned(11, 2)
    circuit.measure(10, 0)
    with circuit.while_loop((0, 1)):
        circuit.h(10)
        circuit.measure(10, 0)
    circuit.measure(9, 1)
    return circuit


def ansatz():
    circuit = turned(11)
    for qubit in (10, 0):
        circuit.rx(circuit.add_input(f"a{qubit}"), qubit)
    circuit.append(turned(11, seed=3))
    return circuit


def pauli_sums():
    rng = np.random.default_rng(4)
    labels = ["".join(rng.choice(list("IXYZ"), N)) for _ in range(30)]
    full = ["".join(rng.choice(list("XY"), N)) for _ in range(6)]
    return [dict(zip(labels, rng.normal(size=30), strict=True)), "X" * N, "Y" * N, "Z" * N, *full]


NOISE = (
    undula.NoiseModel().add(noise.depolarizing(0.02), "cx").add(noise.amplitude_damping(0.05), "u")
)
START = unitary_group.rvs(2**10, random_state=3)[0]
STARTED = undula.Circuit(N, initial_state=np.kron(START, START[:8] / np.linalg.norm(START[:8])))
STARTED.append(turned(N))

STATES = {
    "random": (RANDOM, {}),
    "unfused": (RANDOM, {"fusion": False}),
    "small tiles": (RANDOM, {"tile_qubits": 8}),
    "reference": (RANDOM, {"backend": "reference"}),
    "adaptive": (RANDOM, {"precision": "adaptive"}),
    "fewer qubits than ranks can share": (random_program(9, 80, seed=2), {}),
    "two qubits": (random_program(2, 10, seed=3, names=["h", "cx", "t"]), {}),
    "wide operations": (wide_operations(), {}),
    "initial state": (STARTED, {}),
    "one shot": (with_feedback(), {"collapse": True, "seed": 3}),
    **{s: (as_qasm(workload(s, 14), 14), {}) for s in ("qv", "qft", "qaoa")},
}
COUNTS = {
    "all": (measured(RANDOM, N), {"shots": 3000}),
    "two levels": (partly_measured(19, range(19)), {"shots": 500}),
    **{f"{k} of 19": (partly_measured(19, range(k)), {"shots": 500}) for k in (1, 2, 4, 12)},
    "many shots": (partly_measured(N, [0, 5, 12, 7, 3, 9]), {"shots": 10**9}),
    "feedback": (with_feedback(), {"shots": 200}),
    "rounds of feedback": (feedback(12, 3), {"shots": 100}),
    "loop": (repeated_until_success(), {"shots": 100}),
    "noise": (partly_measured(11, range(11)), {"shots": 30, "noise": NOISE}),
}
PROBABILITIES = {
    "all": (measured(RANDOM, N), {}),
    "likeliest": (partly_measured(N, range(N)), {"max_outcomes": 20}),
    "fewer bits than ranks": (partly_measured(N, [4, 2]), {}),
    "likeliest of those": (partly_measured(N, [4, 2]), {"max_outcomes": 1}),
    "feedback": (with_feedback(), {}),
    "loop": (repeated_until_success(), {}),
}
VALUES = {
    "sums": ((turned(N), pauli_sums()), {}),
    "rows": ((ansatz(), "X" * 11), {"inputs": [[0.1, 0.2], [2, 3]], "gradient": True}),
    "feedback": ((with_feedback(), pauli_sums()[0]), {}),
    "noise": ((turned(10), "XYZXYZXYZX"), {"noise": NOISE, "shots": 20, "seed": 1}),
}
QUESTIONS = {
    **{("state", k): ("statevector", (c,), o) for k, (c, o) in STATES.items()},
    **{("counts", k): ("simulate", (c,), o | {"seed": 7}) for k, (c, o) in COUNTS.items()},
    **{
        ("probabilities", k): ("simulate", (c,), o | {"probabilities": True})
        for k, (c, o) in PROBABILITIES.items()
    },
    **{("values", k): ("expectation", a, o) for k, (a, o) in VALUES.items()},
    ("amplitudes", "some"): ("simulate", (RANDOM,), {"amplitudes": [0, 2**N - 1, 4097, 4097, 77]}),
}


def ask_ranks(mpirun, count, folder, questions):
    """Each rank's answers."""
    (folder / "questions").write_bytes(pickle.dumps(questions))
    mpirun.python(count, Path(__file__).with_name("ask_circuits.py"), folder)
    return [pickle.loads((folder / f"answers{rank}").read_bytes()) for rank in range(count)]


def ask_alone(function, arguments, options):
    method = "trajectories" if "noise" in options else "statevector"
    exact = {"method": method, "backend": "cpu", "precision": "double", "quiet": True}
    return getattr(undula, function)(*arguments, **options | exact)


def assert_same(name, got, wanted):
    assert not isinstance(got, Exception), (name, got)
    close = {"rtol": 0, "atol": 1e-12, "err_msg": str(name)}
    if name[0] == "state":
        np.testing.assert_allclose(got, wanted, **close)
        return
    assert got.method == "distributed"
    if name[0] == "counts":
        assert got.counts == wanted.counts, name
    elif name[0] == "probabilities":
        assert got.probabilities == pytest.approx(wanted.probabilities, abs=1e-12), name
    elif name[0] == "amplitudes":
        np.testing.assert_allclose(got.amplitudes, wanted.amplitudes, **close)
    else:
        np.testing.assert_allclose(got.value, wanted.value, **close)
        if hasattr(wanted, "gradient"):
            np.testing.assert_allclose(got.gradient, wanted.gradient, **close)


@pytest.mark.parametrize("count", [2, 4, pytest.param(8, marks=pytest.mark.thorough)])
def test_every_rank_gets_the_answers_of_one_process(mpirun, tmp_path, count):
    asked = {name: (f, a, DISTRIBUTED | o) for name, (f, a, o) in QUESTIONS.items()}
    asked["single"] = (
        "simulate",
        (RANDOM,),
        DISTRIBUTED | {"amplitudes": True, "precision": "single"},
    )
    asked["unseeded"] = ("simulate", (measured(RANDOM, N),), DISTRIBUTED)
    answers = ask_ranks(mpirun, count, tmp_path, asked)
    for name, question in QUESTIONS.items():
        wanted = ask_alone(*question)
        for own in answers:
            assert_same(name, own[name], wanted)

    truth = qiskit_state(RANDOM)
    np.testing.assert_allclose(answers[-1]["state", "random"], truth, rtol=0, atol=1e-12)
    single = answers[-1]["single"]
    assert single.amplitudes.dtype == np.complex64
    assert np.linalg.norm(single.amplitudes - truth) <= single.error_bound < 1e-4
    seed = answers[0]["unseeded"].seed
    repeated = ask_alone("simulate", (measured(RANDOM, N),), {"seed": seed})
    assert all(own["unseeded"].counts == repeated.counts for own in answers)


def test_slices_on_a_device(mpirun, tmp_path, opencl):
    names = [("state", "qv"), ("counts", "all"), ("counts", "feedback"), ("values", "sums")]
    on_device = DISTRIBUTED | {"backend": opencl}
    asked = {name: (*QUESTIONS[name][:2], QUESTIONS[name][2] | on_device) for name in names}
    for own in ask_ranks(mpirun, 2, tmp_path, asked):
        assert own[names[1]].backend == opencl
        for name in names:
            assert_same(name, own[name], ask_alone(*QUESTIONS[name]))


def test_one_process_is_one_rank():
    for name in [("state", "wide operations"), ("counts", "feedback"), ("values", "sums")]:
        function, arguments, options = QUESTIONS[name]
        got = getattr(undula, function)(*arguments, **options | DISTRIBUTED)
        assert_same(name, got, ask_alone(*QUESTIONS[name]))


def planned_bytes(circuit, ranks):
    found = undula.analyze(circuit, method="distributed", rank_count=ranks)
    return int(re.search(r"(\d+) bytes\)? each", found.estimates["distributed"].note)[1])


def test_phases_and_controls_on_rank_bits_send_nothing():
    circuit = undula.Circuit(20)
    circuit.h(range(20))
    for _ in range(3):
        for top in (19, 18):
            for qubit in range(18):
                circuit.crx(0.3, top, qubit)
                circuit.cx(qubit, top)
                circuit.rz(0.4, top)
                circuit.cx(qubit, top)
            circuit.cp(0.2, 19, 18)
    circuit.measure_all()
    assert planned_bytes(circuit, 4) == 0


def test_auto_takes_it_where_needed_or_quicker_and_sends_what_was_planned(mpirun, tmp_path):
    deep, brief = as_qasm(workload("qv", 18), 18), as_qasm(workload("qv", 10), 10)
    options = {"seed": 1, "backend": "cpu"}
    asked = {
        "brief": ("simulate", (brief,), options),
        "told": ("simulate", (brief,), options | {"ranks": "all"}),
        "needed": ("simulate", (deep,), options | {"memory_limit": "2MiB"}),
        "kept apart": ("simulate", (deep,), options | {"memory_limit": "2MiB", "ranks": "one"}),
        "too large": ("simulate", (deep,), options | {"memory_limit": "600KiB"}),
        "quicker": ("analyze", (as_qasm(workload("qv", 26), 26),), options),
        "no gain": ("analyze", (deep,), options),
    }
    for own in ask_ranks(mpirun, 4, tmp_path, asked):
        assert own["brief"].method == own["no gain"].method == "statevector"
        assert own["told"].method == own["needed"].method == own["quicker"].method == "distributed"
        assert own["needed"].counts == ask_alone("simulate", (deep,), options).counts
        assert f"({planned_bytes(deep, 4)} bytes)" in own["needed"].explain().split("rank sent")[1]
        assert "4 ranks, each with this much memory, would hold it" in str(own["kept apart"])
        assert isinstance(own["too large"], undula.LimitError)
        assert "8 ranks, each with this much memory, would hold it" in str(own["too large"])


def test_a_circuit_too_large_for_one_process_is_refused_with_the_ranks_that_hold_it(cli, tmp_path):
    path = tmp_path / "qv.qasm"
    path.write_text(as_qasm(workload("qv", 36), 36))
    refusal = cli("circuit", path, "--method", "statevector", "--memory-limit", "20GiB", status=4)
    assert "64 ranks, each with this much memory, would hold it (mpirun -n 64)" in refusal.stderr


def test_a_plan_for_45_qubits():
    circuit = as_qasm(workload("qft", 45), 45)
    found = undula.analyze(circuit, method="distributed", rank_count=4096, memory_limit="200GiB")
    assert found.method == "distributed"
    assert found.bytes == 16 * 2**33
    assert found.bytes < planned_bytes(circuit, 4096) < 2 * found.bytes


def test_a_rank_count_goes_with_analyze_and_is_a_power_of_two():
    with pytest.raises(undula.InputError, match="goes with analyze"):
        undula.simulate(RANDOM, rank_count=4)
    with pytest.raises(undula.InputError, match="power of two, such as 4 or 8, and not 6"):
        undula.analyze(RANDOM, method="distributed", rank_count=6)
