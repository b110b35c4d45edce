"""A random circuit and its inverse leave a basis state as it was, by every method."""

import math
import random

import pytest

import undula
from circuit.helpers import GATES, HEADER, METHODS, gate_line
from seeds import SEEDS

CLIFFORD = ["x", "y", "z", "h", "h", "s", "sdg", "sx", "sxdg", "cx", "cx", "cy", "cz", "swap"]
# The most qubits, Clifford gates and other gates.
SIZES = dict.fromkeys(["auto", "statevector", "trajectories", "distributed"], (13, 40, 60))
SIZES |= {"density_matrix": (6, 20, 30), "stabilizer": (150, 900, 0)}
SIZES |= {"near_clifford": (80, 400, 3), "stabilizer_mps": (40, 200, 4), "mps": (11, 40, 30)}
SIZES |= {"pauli_propagation": (80, 300, 3), "sparse": (100, 50, 4)}
GIVES_AMPLITUDES = ["auto", "statevector", "distributed", "mps", "sparse"]


def random_angle(rng):
    """Quarter turns and angles near them take paths of their own."""
    near = rng.randrange(-8, 8) * math.pi / 2
    return rng.choice([near, near + 10 ** rng.uniform(-9, -2), rng.uniform(-7, 7), rng.random()])


def there_and_back(rng, method):
    """The circuit, and the key of the state that it leaves. The qubits change places half way, or
    simplifying would cancel every gate."""
    widest, cliffords, others = SIZES[method]
    n = rng.randint(3, widest)
    fitting = [name for name, (_, qubits) in GATES.items() if qubits <= (n if n < 14 else 3)]
    names = rng.choices(CLIFFORD, k=rng.randint(5, cliffords))
    names += rng.choices(fitting, k=rng.randint(0, others))
    rng.shuffle(names)
    lines = "".join(gate_line(rng, name, n, random_angle) for name in names)
    there = undula.Circuit.load(f"{HEADER}qreg q[{n}];\n{lines}")

    bits, places = [rng.randrange(2) for _ in range(n)], list(range(n))
    circuit = undula.Circuit(n)
    for qubit in range(n):
        circuit.gate("x" if bits[qubit] else "id", [qubit])
    circuit.append(there, places)
    for _ in range(n):
        i, j = rng.sample(range(n), 2)
        a, b = places[i], places[j]
        circuit.cx(a, b)
        circuit.h([a, b])
        circuit.cx(a, b)
        circuit.h([a, b])
        circuit.cx(a, b)
        places[i], places[j] = b, a
    with circuit.inverted():
        circuit.append(there, places)
    return circuit, "".join(str(bits[places.index(qubit)]) for qubit in reversed(range(n)))


def random_options(rng, method):
    options = {"method": method, "fusion": rng.random() < 0.5, "threads": rng.randint(1, 3)}
    if method in ("statevector", "density_matrix", "trajectories"):
        options["precision"] = rng.choice(["double", "single", "adaptive"])
        options["tile_qubits"] = rng.choice([None, rng.randint(5, 10)])
    return options


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ["auto", "distributed", *METHODS])
@pytest.mark.parametrize(
    "backend",
    ["reference", "cpu", pytest.param("opencl", marks=pytest.mark.thorough)],
    indirect=True,
)
def test_a_circuit_and_its_inverse_change_nothing(backend, method, seed):
    rng = random.Random(f"{method} {seed}")
    circuit, key = there_and_back(rng, method)
    options = random_options(rng, method) | {"backend": backend, "quiet": True}

    def assert_within_bound(run, error):
        assert method in ("auto", run.method)
        assert error <= run.error_bound + 4 * 2**-53  # the bound leaves out the last sum
        assert run.error_bound < (1e-7 if run.precision == "double" else 1e-3)

    qubits = rng.sample(range(len(key)), 3)
    run = undula.expectation(circuit, [f"{p}{q}" for p in "ZX" for q in qubits], **options)
    wanted = [1 - 2 * int(key[-1 - q]) for q in qubits] + [0] * 3
    assert_within_bound(run, abs(run.value - wanted).max())
    if method != "pauli_propagation":
        assert undula.simulate(circuit, 50, seed=seed, **options).counts == {key: 50}
    if method in GIVES_AMPLITUDES:
        run = undula.simulate(circuit, amplitudes=[key], **options)
        assert_within_bound(run, abs(run.amplitudes[0] - 1))
