"""Random dynamic programs with noise, and their answers by density matrices in NumPy."""

import random
from collections import defaultdict

import numpy as np
from scipy.stats import chi2

X, Z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])
FIXED = {
    "x": X,
    "y": 1j * X @ Z,
    "h": (X + Z) / np.sqrt(2),
    "t": np.diag([1, np.exp(0.25j * np.pi)]),
    "cx": np.eye(4)[[0, 3, 2, 1]],  # the first qubit is the low bit
    "cz": np.diag([1, 1, 1, -1]),
    "swap": np.eye(4)[[0, 2, 1, 3]],
}
PROJECTORS = [np.diag([1, 0]), np.diag([0, 1])]


def matrix_of(name, angle):
    if name in FIXED:
        return FIXED[name]
    return np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * FIXED[name[1]]


def random_kraus(seed, qubits, count, strength):
    """The blocks of an isometry that is about this far from doing nothing."""
    rng, side = np.random.default_rng(seed), 2**qubits
    tall = strength * rng.normal(size=(count * side, side, 2)) @ [1, 1j]
    tall[:side] += np.eye(side)
    left, _, right = np.linalg.svd(tall, full_matrices=False)
    return list((left @ right).reshape(count, side, side))


def random_statements(rng, n, bits, length, depth=0, loops=False):
    """Tuples that start with their kind. Every loop measures until it finds a 0."""
    body = []
    for _ in range(length):
        kind, qubit, bit = rng.random(), rng.randrange(n), rng.randrange(bits)
        if kind < 0.6:
            name = rng.choice(["rx", "ry", "ry", *FIXED] if n > 1 else ["rx", "ry", "h", "t"])
            wide = len(matrix_of(name, 0)) == 4
            body.append(("gate", name, rng.uniform(0, 6), rng.sample(range(n), 1 + wide)))
        elif kind < 0.8:
            body.append(("measure", qubit, bit))
        elif kind < 0.86:
            body.append(("reset", qubit))
        elif kind < 0.89:
            body.append(("assign", bit, rng.randrange(bits)))
        elif kind < 0.92 and loops and not depth:
            turn = ("gate", "ry", rng.uniform(0.5, 1), [qubit])
            body.append(("while", bit, [("reset", qubit), turn, ("measure", qubit, bit)]))
        elif depth < 2:
            sides = [random_statements(rng, n, bits, rng.randrange(3), depth + 1) for _ in "ab"]
            body.append(("if", bit, *sides))
    return body


def random_dynamic(seed, n, bits, length, loops=False):
    rng = random.Random(seed)
    start = [("gate", "ry", rng.uniform(0.5, 2.5), [q]) for q in range(n) if rng.random() < 0.8]
    end = [("measure", rng.randrange(n), bit) for bit in range(bits) if rng.random() < 0.6]
    return [*start, ("measure", 0, 0), *random_statements(rng, n, bits, length, 0, loops), *end]


def _text(body):
    for kind, *rest in body:
        if kind == "gate":
            name, angle, qubits = rest
            head = name if name in FIXED else f"{name}({angle!r})"
            yield f"{head} {', '.join(f'q[{q}]' for q in qubits)};"
        elif kind == "if":
            first, second = ("\n".join(_text(side)) for side in rest[1:])
            yield f"if (c[{rest[0]}]) {{ {first} }} else {{ {second} }}"
        elif kind == "while":
            yield f"while (c[{rest[0]}]) {{ {' '.join(_text(rest[1]))} }}"
        else:
            yield {
                "measure": "c[{1}] = measure q[{0}];",
                "reset": "reset q[{0}];",
                "assign": "c[{0}] = c[{0}] ^ c[{1}];",
            }[kind].format(*rest)


def program_of(body, n, bits):
    head = f'OPENQASM 3; include "stdgates.inc"; qubit[{n}] q; bit[{bits}] c;\n'
    return head + "\n".join(_text(body))


class Mixture:
    """For each value of the bits, the density matrix that goes with it."""

    def __init__(self, n, errors=None, misreading=(0, 0)):
        self.n, self.errors, self.misreading = n, errors or {}, misreading

    def apply(self, rho, matrices, qubits):
        index = np.arange(2**self.n)
        own = sum((index >> q & 1) << k for k, q in enumerate(qubits))
        rest = index & ~sum(1 << q for q in qubits)
        wholes = [m[own[:, None], own] * (rest[:, None] == rest) for m in matrices]
        return sum(m @ rho @ m.conj().T for m in wholes)

    def disturb(self, rho, name, qubits):
        return self.apply(rho, self.errors[name], qubits) if name in self.errors else rho

    def follow(self, value, rho, kind, *rest):
        if kind == "gate":
            name, angle, qubits = rest
            rho = self.apply(rho, [matrix_of(name, angle)], qubits)
            yield value, self.disturb(rho, name, qubits)
        elif kind == "reset":
            rho = self.apply(rho, [PROJECTORS[0], X @ PROJECTORS[1]], rest)
            yield value, self.disturb(rho, kind, rest)
        elif kind == "measure":
            qubit, bit = rest
            rho = self.disturb(rho, kind, [qubit])
            for true, chance in enumerate(self.misreading):
                part = self.apply(rho, [PROJECTORS[true]], [qubit])
                yield value & ~(1 << bit) | true << bit, (1 - chance) * part
                yield value & ~(1 << bit) | (1 - true) << bit, chance * part
        elif kind == "assign":
            yield value ^ (value >> rest[1] & 1) << rest[0], rho
        elif kind == "if":
            yield from self.run(rest[1 if value >> rest[0] & 1 else 2], {value: rho}).items()
        else:
            parts = {value: rho}
            while parts:
                yield from ((v, part) for v, part in parts.items() if not v >> rest[0] & 1)
                parts = self.run(rest[1], {v: p for v, p in parts.items() if v >> rest[0] & 1})

    def run(self, body, parts=None):
        if parts is None:
            parts = {0: np.diag(np.eye(2**self.n, dtype=complex)[0])}
        for statement in body:
            sums = defaultdict(int)
            for before in parts.items():
                for value, rho in self.follow(*before, *statement):
                    sums[value] += rho
            parts = {value: rho for value, rho in sums.items() if rho.trace().real > 1e-19}
        return parts

    def probabilities(self, body, bits):
        return {f"{value:0{bits}b}": rho.trace().real for value, rho in self.run(body).items()}


def largest_gap(probabilities, truth):
    return max(abs(probabilities.get(key, 0) - truth.get(key, 0)) for key in probabilities | truth)


def p_value(counts, truth):
    """Of Pearson's test, with the rarest outcomes pooled. An impossible outcome gives 0."""
    if any(truth.get(key, 0) < 1e-15 for key in counts):
        return 0
    shots, pools = sum(counts.values()), [[0, 0]]
    for key in sorted(truth, key=truth.get):
        if pools[-1][0] >= 30:
            pools.append([0, 0])
        pools[-1][0] += shots * truth[key]
        pools[-1][1] += counts.get(key, 0)
    score = sum((seen - expected) ** 2 / expected for expected, seen in pools)
    return chi2.sf(score, len(pools) - 1) if len(pools) > 1 else 1
