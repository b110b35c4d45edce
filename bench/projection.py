"""Print the table of docs/clusters.md: the planner's traffic for circuits too large to run."""

from __future__ import annotations

import re

import undula
from bench.circuit_workloads import as_qasm, workload

LOCAL_QUBITS = 33
BYTES_PER_SECOND = 10e9


def cells(shape: str, qubits: int) -> list[str]:
    circuit = as_qasm(workload(shape, qubits), qubits)
    ranks = 2 ** (qubits - LOCAL_QUBITS)
    found = undula.analyze(circuit, method="distributed", rank_count=ranks, memory_limit="200GiB")
    note = found.estimates["distributed"].note
    sent, exchanges = map(int, re.findall(r"(\d+) bytes\) each in (\d+)", note)[0])
    return [str(exchanges), f"{sent / 2**30:,.0f} GiB", f"{sent / BYTES_PER_SECOND:.0f} s"]


def main() -> None:
    print("| Qubits | Ranks | qft: exchanges | Sent | Time | qv: exchanges | Sent | Time |")
    print("|--:" * 8 + "|")
    for qubits in range(36, 45, 2):
        row = [str(qubits), str(2 ** (qubits - LOCAL_QUBITS))]
        print("|", " | ".join(row + cells("qft", qubits) + cells("qv", qubits)), "|")


if __name__ == "__main__":
    main()
