"""Ranks stay of one mind where their jobs, seeds or layouts could part them."""

import numpy as np
import pytest
from scipy.stats import unitary_group

import undula
from bench.circuit_workloads import as_qasm, workload
from circuit.helpers import random_program
from ranks.test_distributed import DISTRIBUTED, NOISE, ask_ranks, partly_measured, turned

ONE_ASKS = """
import sys, undula
if undula.rank() == 1:
    try:
        undula.simulate(sys.argv[1], memory_limit="900KiB")
    except undula.InputError as error:
        print(error)
"""


def test_a_rank_that_makes_no_call_does_not_leave_another_waiting_to_start(mpirun):
    told = mpirun.python(2, "-c", ONE_ASKS, as_qasm(workload("qv", 16), 16)).stdout
    assert "one has ended without it; if another rank has more memory, name the method" in told


IMPORTED_BY_A_CHILD = """
import multiprocessing
def count():
    import undula
    return undula.rank_count()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(count) == 1
assert count() == 2
"""


def test_a_child_is_no_rank_even_if_it_imports_first(mpirun):
    mpirun.python(2, "-c", IMPORTED_BY_A_CHILD)


def in_two_parts():
    circuit = undula.Circuit(34)
    circuit.append(random_program(18, 900, seed=1), range(18))
    circuit.append(random_program(16, 900, seed=2), range(18, 34))
    circuit.measure_all()
    return circuit


def with_branches_that_meet():
    """They reach one state by different exchanges."""
    rng = np.random.default_rng(1)
    circuit = turned(12, 2)
    for turn in range(4):
        circuit.reset(turn)
        circuit.h(turn)
        circuit.measure(turn, 0)
        with circuit.if_test((0, 1)):
            circuit.x(turn)
            for _ in range(3):
                matrix = unitary_group.rvs(2**6, random_state=rng)
                qubits = [int(qubit) for qubit in rng.permutation(12)[:6]]
                circuit.unitary(matrix, qubits)
                circuit.unitary(matrix.conj().T, qubits)
        circuit.append(turned(12, seed=turn))
    return circuit


def test_parts_have_one_seed_and_branches_merge(mpirun, tmp_path):
    parts, meeting, label = in_two_parts(), with_branches_that_meet(), "XZYXZYXZYXZY"
    few = {"shots": 50, "backend": "cpu"}
    asked = {
        "parts": ("simulate", (parts,), few | {"memory_limit": "2MiB"}),
        "meeting": ("expectation", (meeting, label), DISTRIBUTED),
    }
    answers = ask_ranks(mpirun, 4, tmp_path, asked)
    counts = undula.simulate(parts, **few, seed=answers[0]["parts"].seed).counts
    alone = undula.expectation(meeting, label, method="statevector", backend="cpu")
    for own in answers:
        assert "1 by statevector, 1 by distributed" in own["parts"].explain()
        assert own["parts"].counts == counts
        assert own["meeting"].value == pytest.approx(alone.value, abs=1e-12)
        assert branches_of(own["meeting"]) == branches_of(alone)
    assert "merged" in branches_of(alone)


def branches_of(result):
    return next(line for line in result.explain().splitlines() if line.startswith("branches"))


def test_a_checkpoint_says_that_distributed_keeps_none(tmp_path):
    kept = {"noise": NOISE, "shots": 2, "checkpoint": tmp_path / "run.ck"}
    with pytest.warns(UserWarning, match="the method distributed keeps none"):
        undula.simulate(partly_measured(4, range(4)), **kept, **DISTRIBUTED)


def test_more_ranks_are_suggested_with_the_method_that_takes_them():
    with pytest.raises(undula.LimitError, match=r"\(mpirun -n 2\) by the method distributed"):
        undula.simulate(
            as_qasm(workload("qv", 16), 16), method="statevector", memory_limit="900KiB"
        )


def test_a_noise_model_on_standard_input_is_refused_before_any_answer(mpirun):
    done = mpirun.cli(2, "circuit", "c.qasm", "--noise", "-", stdin="{}", status=2)
    assert "standard input reaches rank 0 alone" in done.stderr
