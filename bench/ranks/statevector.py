"""One state vector over ranks: the bytes sent, the peak memory, and the time beside threads."""

from __future__ import annotations

import json
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import undula
from bench import mpirun
from bench.circuit_workloads import Gate, as_qasm, workload
from bench.harness import Row

DIAGONAL = {"cz", "cu1", "rz"}
ROUNDS = 3


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def slices_per_gate(gates: list[Gate], local: int) -> float:
    """What a rank sends, on the mean, if each gate fetches its partner's amplitudes as it comes.

    Diagonal gates and controls are free here too. A control or a swap halves what is sent.
    """
    sent = 0.0
    for gate in gates:
        mixed = gate.qubits if gate.name == "swap" else gate.qubits[-1:]
        if gate.name not in DIAGONAL and max(mixed) >= local:
            sent += 1 if len(gate.qubits) == 1 else 0.5
    return sent


def measure(shape: str, qubits: int, calls: int, options: dict[str, Any]) -> dict[str, float]:
    """In a process of its own, or in each of some ranks. The small run starts MPI."""
    circuit = undula.Circuit.load(as_qasm(workload(shape, qubits), qubits))
    undula.simulate(as_qasm(workload(shape, 12), 12), backend="cpu", **options)
    seconds = []
    for _ in range(calls):
        start = time.perf_counter()
        result = undula.simulate(circuit, shots=1000, seed=1, backend="cpu", **options)
        seconds.append(time.perf_counter() - start)
    sent = re.search(r"each rank sent .*?(\d+) bytes", result.explain())
    return {
        "seconds": min(seconds),
        "sent": int(sent[1]) if sent else 0,
        "peak": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        "counts": hash(tuple((int(key, 2), n) for key, n in sorted(result.counts.items()))),
    }


def launch(ranks: int, shape: str, qubits: int, calls: int = 1, **options: Any) -> dict[str, float]:
    """The most of each figure over the ranks."""
    options["method"] = "distributed" if ranks > 1 else "statevector"
    program = [sys.executable, "-m", __name__, json.dumps([shape, qubits, calls, options])]
    command = mpirun.command(ranks, *program) if ranks > 1 else program
    found = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    return {name: max(own[name] for own in found) for name in found[0]}


def time_row(shape: str, precision: str, goal: float | None) -> Row:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(launch(2, shape, 24, 2, threads=1, precision=precision))
        theirs.append(launch(1, shape, 24, 2, threads=2, precision=precision))
    if precision == "double" and ours[0]["counts"] != theirs[0]["counts"]:
        raise AssertionError(f"{shape}24 has other counts on two ranks")
    seconds, peer_seconds = (min(run["seconds"] for run in runs) for runs in (ours, theirs))
    title = f"{shape}24 {precision}, 2 ranks of 1 thread"
    return Row(title, seconds, "1 process of 2 threads", peer_seconds, goal)


def rows(everything: bool) -> Iterator[Row]:
    for shape in ("qft", "qv", "brick", "qaoa") if everything else ("qft", "qv"):
        sent = launch(4, shape, 24, precision="double")["sent"]
        each = slices_per_gate(workload(shape, 24), 22) * 16 * 2**22
        goal = 3 if shape in ("qft", "qv") else None
        title = f"{shape}24 on 4 ranks: sent by each"
        yield Row(title, sent, "an exchange per gate", each, goal, unit=megabytes)
    for precision, amplitude_bytes in (("single", 8), ("double", 16)):
        peak = launch(4, "qft", 28, precision=precision)["peak"]
        allowed = 1.15 * amplitude_bytes * 2**26 + 100e6
        title = f"qft28 {precision} on 4 ranks: peak memory of each"
        yield Row(title, peak, "1.15 slices and 100 MB", allowed, 1, unit=megabytes)
    for precision in ("single", "double"):
        yield time_row("qv", precision, 1 / 1.4)
    for shape in ("brick", "qaoa", "qft") if everything else ():
        yield time_row(shape, "double", None)


if __name__ == "__main__":
    sys.stdout.write(json.dumps(measure(*json.loads(sys.argv[1]))) + "\n")
