"""`undula circuit` under mpirun, and how a job ends when a rank does not go along."""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import undula
from bench.circuit_workloads import as_qasm, workload

DISTRIBUTED = ("--method", "distributed", "--backend", "cpu")


def written(folder, shape, n):
    path = folder / f"{shape}{n}.qasm"
    path.write_text(as_qasm(workload(shape, n), n))
    return path


def test_rank_0_alone_reads_standard_input_prints_and_writes(mpirun, cli, tmp_path):
    path, state = written(tmp_path, "qv", 12), tmp_path / "state.npy"
    flags = ("--seed", 5, "--shots", 100, "--json", "--output", state)
    done = mpirun.cli(4, "circuit", "-", *flags, *DISTRIBUTED, stdin=path.read_text())
    printed = json.loads(done.stdout)
    assert printed["method"] == "distributed"
    np.testing.assert_allclose(np.load(state), undula.statevector(path), rtol=0, atol=1e-12)
    assert printed["counts"] == cli.json("circuit", path, *flags[:4])["counts"]


def test_three_ranks_get_a_clear_error(mpirun, tmp_path):
    path = written(tmp_path, "qv", 16)
    named = mpirun.cli(3, "circuit", path, *DISTRIBUTED, status=2)
    assert named.stderr.count("a power of two, such as 2 or 4, and not 3") == 1
    needed = mpirun.cli(3, "circuit", path, "--memory-limit", "600KiB", status=4)
    assert "these 3 cannot share it, as that is no power of two" in needed.stderr


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        ("qreg q[2]; nonsense q;", "rank 1: .*nonsense"),
        (None, "rank 1: cannot read"),
        (as_qasm(workload("qft", 12), 12), "same input and options, but theirs differ"),
    ],
)
def test_bad_input_on_one_rank_ends_all(mpirun, cli, tmp_path, theirs, message):
    for name, text in {"good": as_qasm(workload("qv", 12), 12), "bad": theirs}.items():
        (tmp_path / name).mkdir()
        if text:
            (tmp_path / name / "c.qasm").write_text(text)
    command = (cli.path, "circuit", "c.qasm", *DISTRIBUTED, "--output", "state.npy")
    good, bad = (("--wdir", tmp_path / name, *command) for name in ("good", "bad"))
    done = mpirun(1, *good, ":", "-n", 1, *bad, status=2)
    assert len(re.findall(message, done.stderr)) == 1
    assert not list(tmp_path.glob("*/*.npy"))


def test_one_rank_short_of_memory_ends_all(mpirun, cli, tmp_path):
    command = (cli.path, "circuit", written(tmp_path, "qv", 16), *DISTRIBUTED)
    done = mpirun(3, *command, ":", "-n", 1, *command, "--memory-limit", "100KiB", status=4)
    assert "rank 3: on each of 4 ranks, a state vector of 16 qubits" in done.stderr


ENDLESS = """
import os, sys, undula
from pathlib import Path
circuit = undula.Circuit.load(sys.argv[1])
while True:
    undula.simulate(circuit, method="distributed", backend="cpu")
    Path(f"pid{undula.rank()}-{os.getpid()}").touch()
"""


def test_a_killed_rank_ends_the_job(mpirun, tmp_path):
    job = mpirun.start(2, sys.executable, "-c", ENDLESS, written(tmp_path, "qv", 16), cwd=tmp_path)
    while not (marks := list(tmp_path.glob("pid1-*"))):
        assert job.poll() is None, job.communicate()
        time.sleep(0.02)
    os.kill(int(marks[0].name.split("-")[1]), signal.SIGKILL)
    assert "rank 1" in mpirun.finish(job, status=None).stderr


def test_python_ranks_that_go_their_own_ways(mpirun, tmp_path):
    done = mpirun.python(2, Path(__file__).with_name("own_ways.py"), written(tmp_path, "qv", 12))
    assert done.stdout.count("done") == 2


PEAK = """
import resource, sys, undula
result = undula.simulate(sys.argv[1], method="distributed", backend="cpu", precision="single")
assert sum(result.counts.values()) == 1024
sys.stdout.write(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}\\n")
"""


def test_28_qubits_on_4_ranks_take_little_more_than_their_slices(mpirun, tmp_path):
    done = mpirun.python(4, "-c", PEAK, written(tmp_path, "qft", 28))
    peaks, own_slice = [int(word) for word in done.stdout.split()], 8 * 2**26
    assert len(peaks) == 4
    assert own_slice < min(peaks) <= max(peaks) < 1.15 * own_slice + 100e6


UNSEEDED = """
import sys, qiskit, undula.qiskit
circuit = qiskit.QuantumCircuit.from_qasm_file(sys.argv[1])
result = undula.qiskit.UndulaSimulator(method="distributed").run(circuit, shots=20).result()
sys.stdout.write(f"{result.results[0].seed_simulator} {sorted(result.get_counts().items())}\\n")
"""


def test_an_unseeded_qiskit_job_is_one_job(mpirun, tmp_path):
    first, second = mpirun.python(2, "-c", UNSEEDED, written(tmp_path, "qv", 9)).stdout.splitlines()
    assert first == second
    assert int(first.split()[0]) >= 0
