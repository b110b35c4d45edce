"""Ctrl-C stops every method, and the long phases before one starts. All times are the CPU's."""

import signal
import time
from functools import partial

import numpy as np
import pytest

import undula
from period.helpers import survey

NOISE = undula.NoiseModel().add(undula.noise.depolarizing(0.01), "cx")


def search(method, points=20_000, **options):
    options = options or {"min_period": 0.05}
    return partial(undula.periodogram, survey(points), method, **options)


def layers(qubits, depth):
    circuit = undula.Circuit(qubits)
    for layer in range(depth):
        circuit.u(0.3 + layer, 0.5, 0.7, range(qubits))
        circuit.cx(range(layer % 2, qubits - 1, 2), range(layer % 2 + 1, qubits, 2))
    return circuit


def sample(method, qubits, **options):
    return partial(undula.simulate, layers(qubits, 100), 10**6, method=method, **options)


def deep():
    circuit = undula.Circuit(2)
    with circuit.raised_to(2_000_000):
        circuit.u(1, 2, 3, 0)
        circuit.cx(0, 1)
    return partial(undula.expectation, circuit, "ZZ")


JOBS = {
    "MHAOV": lambda: search("MHAOV", min_period=0.005, n_harmonics=16),
    "PDM": lambda: search("PDM"),
    "CE": lambda: search("CE"),
    "hippke": lambda: search("TLS", algorithm="hippke"),
    "bootstrap": lambda: search("GLS", min_period=1, mb_fap_bootstrap=10**6),
    "sorting trials": lambda: search("GLS", frequency=np.random.default_rng(1).random(10**7)),
    "sorting times": lambda: search("PDM", 3_000_000),
    "density_matrix": lambda: sample("density_matrix", 11, noise=NOISE),
    "trajectories": lambda: sample("trajectories", 14, noise=NOISE),
    "near_clifford": lambda: sample("near_clifford", 22),
    "stabilizer_mps": lambda: sample("stabilizer_mps", 30),
    "mps": lambda: sample("mps", 30),
    "sparse": lambda: sample("sparse", 20),
    "choosing a method": deep,
}


@pytest.mark.parametrize("name", JOBS)
def test_it_stops_soon(name):
    job = JOBS[name]()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            job(backend="cpu", threads=1, quiet=True)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - start < 1.5


def test_a_list_that_is_sorted_in_parts_is_in_order():
    trials = np.random.default_rng(1).integers(1, 400_000, 600_001) / 1e5
    found = undula.periodogram(survey(10), frequency=trials, backend="cpu", quiet=True)
    np.testing.assert_array_equal(found.frequency, np.sort(trials))
