"""Observables for the tests."""

import itertools

import numpy as np
from qiskit.quantum_info import SparsePauliOp


def random_sum(n, terms, seed, letters="IXYZ"):
    rng = np.random.default_rng(seed)
    labels = ["".join(rng.choice(list(letters), n)) for _ in range(terms)]
    return SparsePauliOp(labels, rng.normal(size=terms))


def ising(n):
    couplings = [("ZZ", [q, q + 1], 1 + q / n) for q in range(n - 1)]
    return SparsePauliOp.from_sparse_list(couplings + [("X", [q], 0.7) for q in range(n)], n)


def molecule(n, excitations, seed):
    """Fermions after a Jordan-Wigner transform: terms share X masks, and conserve particles."""
    rng = np.random.default_rng(seed)
    lower = [
        SparsePauliOp(["I" * (n - q - 1) + end + "Z" * q for end in "XY"], [0.5, 0.5j])
        for q in range(n)
    ]
    terms = [rng.normal() * lower[p].adjoint() @ lower[p + 1] for p in range(n - 1)]
    for _ in range(excitations):
        p, q, r, s = (lower[i] for i in rng.integers(n, size=4))
        terms.append(rng.normal() * p.adjoint() @ q.adjoint() @ r @ s)
    pairs = [("ZZ", pair, rng.normal()) for pair in itertools.combinations(range(n), 2)]
    half = SparsePauliOp.sum([*terms, SparsePauliOp.from_sparse_list(pairs, n)])
    return (half + half.adjoint()).simplify()
