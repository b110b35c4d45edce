"""Seeded circuits of familiar shapes, as lists of gates and as OpenQASM 2."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Gate(NamedTuple):
    name: str
    qubits: tuple[int, ...]
    angles: tuple[float, ...] = ()


def random_turns(rng: random.Random, qubits: Iterable[int]) -> list[Gate]:
    """A Haar-random gate on each qubit."""
    return [
        Gate("u3", (q,), (math.acos(rng.uniform(1, -1)), *(rng.uniform(0, math.tau) for _ in "ab")))
        for q in qubits
    ]


def random_pairs(rng: random.Random, n: int) -> list[tuple[int, int]]:
    order = sorted(range(n), key=lambda _: rng.random())
    return [(order[i], order[i + 1]) for i in range(0, n - 1, 2)]


def quantum_volume(rng: random.Random, n: int) -> list[Gate]:
    """n layers of general gates on random pairs, each written with three CX."""
    gates: list[Gate] = []
    for _ in range(n):
        for pair in random_pairs(rng, n):
            gates += random_turns(rng, pair)
            for _ in range(3):
                gates += [Gate("cx", pair), *random_turns(rng, pair)]
    return gates


def brickwork(rng: random.Random, n: int, layers: int = 20) -> list[Gate]:
    gates: list[Gate] = []
    for layer in range(layers):
        gates += random_turns(rng, range(n))
        gates += [Gate("cz", (q - 1, q)) for q in range(1 + layer % 2, n, 2)]
    return gates


def fourier(rng: random.Random, n: int) -> list[Gate]:
    """The transform of a random product state."""
    gates = random_turns(rng, range(n))
    for top in range(n - 1, -1, -1):
        gates.append(Gate("h", (top,)))
        gates += [Gate("cu1", (top - d, top), (math.pi / 2**d,)) for d in range(1, top + 1)]
    return gates + [Gate("swap", (q, n - 1 - q)) for q in range(n // 2)]


def max_cut(rng: random.Random, n: int, layers: int = 2) -> list[Gate]:
    """QAOA on a ring with a random matching, which makes a 3-regular graph."""
    ring = [(q, (q + 1) % n) for q in range(n)]
    matching = ring
    while any(abs(a - b) in (1, n - 1) for a, b in matching):
        matching = random_pairs(rng, n)
    gates = [Gate("h", (q,)) for q in range(n)]
    for _ in range(layers):
        cost, mixing = rng.uniform(0, math.pi), rng.uniform(0, math.pi)
        for edge in ring + matching:
            gates += [Gate("cx", edge), Gate("rz", edge[1:], (cost,)), Gate("cx", edge)]
        gates += [Gate("rx", (q,), (mixing,)) for q in range(n)]
    return gates


SHAPES: dict[str, Callable[[random.Random, int], list[Gate]]] = {
    "qv": quantum_volume,
    "brick": brickwork,
    "qft": fourier,
    "qaoa": max_cut,
    "noisy": functools.partial(brickwork, layers=4),
}
SEEDS = {"qft": 2026, "qv": 2027, "brick": 2028, "qaoa": 2029, "noisy": 2030}
# In Aer's definitions: depolarizing and then damping after each u3, and depolarizing after each cz.
DEPOLARIZING_U3, DAMPING_U3, DEPOLARIZING_CZ = 1e-3, 2e-3, 1e-2


def workload(shape: str, n: int) -> list[Gate]:
    """Only `random()` is drawn from, whose sequence Python keeps from version to version."""
    return SHAPES[shape](random.Random(SEEDS[shape]), n)


def mixed_gates(n: int, count: int) -> list[Gate]:
    """Common gates on random qubits."""
    rng = random.Random(count)
    shapes = {"h": (1, 0), "rx": (1, 1), "rz": (1, 1), "u3": (1, 3), "cx": (2, 0), "cz": (2, 0)}
    gates = []
    for name in rng.choices(list(shapes), k=count):
        qubits, angles = shapes[name]
        turns = tuple(rng.uniform(0, math.tau) for _ in range(angles))
        gates.append(Gate(name, tuple(rng.sample(range(n), qubits)), turns))
    return gates


def ansatz(n: int, layers: int) -> list[Gate]:
    """Layers of ry and rz on every qubit, each angle a parameter, and of cx along a line."""
    rng = random.Random(n)
    gates: list[Gate] = []
    for _ in range(layers):
        gates += [Gate(name, (q,), (rng.random(),)) for q in range(n) for name in ("ry", "rz")]
        gates += [Gate("cx", (q, q + 1)) for q in range(n - 1)]
    return gates


def feedback(n: int, rounds: int) -> str:
    """Brickwork, with a measurement, a conditional gate and a reset after every two layers."""
    rng = random.Random(n)
    lines = [*declarations(n), *(f"creg m{i}[1];" for i in range(rounds))]
    for i in range(rounds):
        lines += map(statement, brickwork(rng, n, 2))
        lines += [f"measure q[{i % n}] -> m{i}[0];", f"if (m{i} == 1) h q[{(i + 1) % n}];"]
        lines.append(f"reset q[{i % n}];")
    return "\n".join([*lines, "measure q -> c;", ""])


def declarations(n: int) -> list[str]:
    return ["OPENQASM 2.0;", 'include "qelib1.inc";', f"qreg q[{n}];", f"creg c[{n}];"]


def statement(gate: Gate) -> str:
    arguments = f"({','.join(map(repr, gate.angles))})" if gate.angles else ""
    return f"{gate.name}{arguments} {','.join(f'q[{q}]' for q in gate.qubits)};"


def as_qasm(gates: Iterable[Gate], n: int) -> str:
    return "\n".join([*declarations(n), *map(statement, gates), "measure q -> c;", ""])
