"""Noisy shots on two ranks of one thread, beside one process of two threads.

Both sides have one seed and must give the same counts. The time to start MPI is left out.
"""

from __future__ import annotations

import hashlib
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import undula
from bench import mpirun
from bench.harness import Row

ROUNDS = 3


class Workload(NamedTuple):
    method: str
    qubits: int
    layers: int
    error: float  # of each CX
    shots: int
    goal: float | None = None

    def circuit(self) -> undula.Circuit:
        circuit = undula.Circuit(self.qubits)
        for layer in range(self.layers):
            for qubit in range(self.qubits):
                circuit.ry(0.4 + 0.1 * qubit + layer, qubit)
            for qubit in range(layer % 2, self.qubits - 1, 2):
                circuit.cx(qubit, qubit + 1)
        circuit.measure_all()
        return circuit


WORKLOADS = (
    Workload("trajectories", 14, 12, 1e-2, 4000, goal=1 / 1.4),
    Workload("trajectories", 16, 12, 1e-4, 30_000),
    Workload("trajectories", 20, 8, 1e-2, 100),
    Workload("mps", 40, 6, 1e-2, 1000),
    Workload("near_clifford", 16, 12, 1e-2, 10_000),
)


def measure(work: Workload, threads: int, ranks: str) -> tuple[float, str]:
    """The least time, and a digest of the counts."""
    circuit, model = work.circuit(), undula.NoiseModel()
    model.add(undula.noise.depolarizing(work.error), "cx")
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run = undula.simulate(
            circuit,
            work.shots,
            noise=model,
            method=work.method,
            seed=1,
            backend="cpu",
            threads=threads,
            ranks=ranks,
        )
        times.append(time.perf_counter() - start)
    return min(times), hashlib.sha256(repr(sorted(run.counts.items())).encode()).hexdigest()


def compare(work: Workload) -> Row:
    command = mpirun.command(2, sys.executable, "-m", __name__, json.dumps(work))
    seconds, shared = json.loads(subprocess.check_output(command))
    peer_seconds, alone = measure(work, 2, "one")
    if shared != alone:
        raise AssertionError(f"the ranks' counts of {work} differ from one process's")
    title = f"{work.method}, {work.qubits} qubits, p = {work.error:g}: {work.shots:,} shots"
    return Row(f"{title} on 2 ranks", seconds, "one process, 2 threads", peer_seconds, work.goal)


def rows(everything: bool) -> Iterator[Row]:
    for work in WORKLOADS:
        if everything or work.goal:
            yield compare(work)


if __name__ == "__main__":
    found = measure(Workload(*json.loads(sys.argv[1])), 1, "all")
    if undula.rank() == 0:
        print(json.dumps(found))
