"""The density matrix, with every kind of error, against Qiskit, Aer and closed forms."""

import math
import random

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import SwapGate
from qiskit.quantum_info import (
    DensityMatrix,
    Kraus,
    Pauli,
    SparsePauliOp,
    SuperOp,
    random_quantum_channel,
    random_statevector,
    random_unitary,
)
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer

import undula
from circuit.helpers import GATES, HEADER, assert_sampled_from, qiskit_circuit, random_program
from undula import noise

# Qiskit gives these another name, or none that is a gate's.
NAMES = [name for name in GATES if name not in ("U", "CX", "rc3x", "c3x", "c3sqrtx", "c4x")]


def random_error(rng, width):
    """The same error from Undula's functions and from Aer's."""
    p, q = rng.uniform(0, 0.2), rng.random()
    labels = {"".join(rng.choices("IXYZ", k=width)): p / 4 for _ in range(3)}
    labels["I" * width] = 0
    labels["I" * width] = 1 - sum(labels.values())
    kraus = Kraus(random_quantum_channel(2**width, rank=2, seed=rng.randrange(1000))).data
    t2 = rng.uniform(0.3, 2)
    strength = rng.choice([p, p, 1])
    choices = [
        lambda: (noise.depolarizing(strength), aer.depolarizing_error(strength, width)),
        lambda: (noise.pauli(labels), aer.pauli_error(list(labels.items()))),
        lambda: (noise.kraus(kraus), aer.kraus_error(kraus)),
        lambda: (noise.amplitude_damping(p, q), aer.amplitude_damping_error(p, q)),
        lambda: (noise.phase_damping(p), aer.phase_damping_error(p)),
        lambda: (noise.thermal_relaxation(1, t2, p, q), aer.thermal_relaxation_error(1, t2, p, q)),
        lambda: (noise.reset(p * q, p), aer.reset_error(p * q, p)),
        lambda: (noise.depolarizing(p, width=1), aer.depolarizing_error(p, 1)),
    ]
    return rng.choice(choices)()


def random_noise(seed, names):
    rng = random.Random(seed)
    model, errors = undula.NoiseModel(), {}
    for name in names:
        for _ in range(rng.choice([0, 1, 1, 2]) if name != "u3" else 1):
            ours, theirs = random_error(rng, GATES[name][1])
            model.add(ours, name)
            errors.setdefault(name, []).append(Kraus(theirs.to_quantumchannel()))
    # Each name has a rule, so that none takes the errors of the same gate's other names.
    return model.add(noise.phase_damping(0), names), errors


def qiskit_matrix(program, errors):
    circuit = qiskit_circuit(program)
    state = DensityMatrix.from_int(0, (2,) * circuit.num_qubits)
    for step in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
        state = state.evolve(step.operation, qubits)
        for error in errors.get(step.name, ()):
            for at in range(0, len(qubits), error.num_qubits):
                state = state.evolve(error, qubits[at : at + error.num_qubits])
    return state


def reading(qubits):
    lines = [f"measure q[{qubit}] -> c[{bit}];" for bit, qubit in enumerate(qubits)]
    return f"creg c[{len(qubits)}];" + "".join(lines)


def as_vector(probabilities, bits):
    vector = np.zeros(2**bits)
    vector[[int(key, 2) for key in probabilities]] = list(probabilities.values())
    return vector


def check_random_circuit(n, gates, seed, names, runs):
    program = random_program(n, gates, seed, names)
    model, errors = random_noise(seed, [name for name in names if f"\n{name}(" in program])
    truth = qiskit_matrix(program, errors)
    rng = random.Random(seed)
    read = rng.sample(range(n), rng.randint(1, n))
    label = "".join(rng.choices("IXYZ", k=n))
    for options in runs:
        options = {"noise": model, "method": "density_matrix", **options}
        assert np.abs(undula.density_matrix(program, **options) - truth.data).max() < 1e-12
        run = undula.simulate(program + reading(read), probabilities=True, **options)
        miss = np.abs(as_vector(run.probabilities, len(read)) - truth.probabilities(read)).sum()
        assert miss < 1e-11 and miss < run.error_bound + 1e-13
        value = undula.expectation(program, label, **options).value
        assert abs(value - truth.expectation_value(SparsePauliOp(label))) < 1e-11


@pytest.mark.parametrize(("n", "gates"), [(1, 12), (2, 25), (4, 40), (6, 14)])
def test_random_circuits_match_qiskit(n, gates, backend):
    runs = [{"backend": backend, "fusion": fusion} for fusion in (True, False)]
    check_random_circuit(n, gates, n + len(backend), NAMES, runs)


def test_an_initial_state_and_wide_operations_and_errors(backend):
    start, turn = random_statevector(32, seed=1), random_unitary(8, seed=2)
    channel = Kraus(random_quantum_channel(8, rank=3, seed=3))
    circuit = undula.Circuit(5, initial_state=start.data)
    circuit.swap(0, 3)
    circuit.error(channel, [4, 0, 2])
    circuit.unitary(turn.data, [1, 4, 3])
    circuit.error(noise.pauli({"XIYZ": 0.3}), [3, 1, 0, 2])
    circuit.diffusion([2, 1])
    circuit.error(noise.depolarizing(0.2), [0, 1, 4])
    truth = DensityMatrix(start).evolve(SwapGate(), [0, 3]).evolve(channel, [4, 0, 2])
    truth = truth.evolve(turn, [1, 4, 3])
    truth = 0.7 * truth + 0.3 * truth.evolve(Pauli("XIYZ"), [3, 1, 0, 2])
    truth = truth.evolve(np.full((4, 4), 0.5) - np.eye(4), [2, 1])
    truth = 0.8 * truth + 0.2 * truth.evolve(
        SuperOp(np.outer(*[np.eye(8).ravel()] * 2) / 8), [0, 1, 4]
    )
    assert np.abs(undula.density_matrix(circuit, backend=backend) - truth.data).max() < 1e-14


def test_a_state_that_grows_and_shrinks_over_many_tiles(fast_backend):
    runs = [{"backend": fast_backend, "tile_qubits": 8}]
    check_random_circuit(7, 24, 3, ["u3", "cx", "rzz", "swap"], runs)


def test_real_entries_are_packed_in_pairs(fast_backend):
    check_random_circuit(6, 60, 8, ["u3", "cx", "crx"], [{"backend": fast_backend}])
    options = {"noise": BRICK_NOISE, "backend": fast_backend}
    assert "two to a complex number" in undula.expectation(bricks(6, 16), "Z0", **options).explain()


def bricks(n, depth):
    rng = random.Random(n)
    lines = [HEADER, f"qreg q[{n}];"]
    for layer in range(depth):
        lines += [f"u3({rng.random() * 3},{rng.random() * 6},1) q[{q}];" for q in range(n)]
        lines += [f"cz q[{q}],q[{q + 1}];" for q in range(layer % 2, n - 1, 2)]
    return "".join(lines)


BRICK_NOISE = (
    undula.NoiseModel()
    .add([noise.depolarizing(0.01), noise.amplitude_damping(0.05)], "u3")
    .add(noise.depolarizing(0.05), "cz")
)


def test_outcomes_of_a_shallow_circuit_take_little_memory():
    program = bricks(9, 4) + reading(range(9))
    diagonal = undula.density_matrix(program, noise=BRICK_NOISE).diagonal().real
    run = undula.simulate(program, noise=BRICK_NOISE, probabilities=True, memory_limit="1MiB")
    assert np.abs(as_vector(run.probabilities, 9) - diagonal).max() < 1e-14
    with pytest.raises(undula.LimitError, match=r"a density matrix of 9 qubits .* needs 4 MiB"):
        undula.density_matrix(program, noise=BRICK_NOISE, memory_limit="1MiB")


def test_a_wide_noisy_chain_has_its_closed_form():
    n, p = 40, 0.02
    program = f"qreg q[{n}]; x q[0];" + "".join(f"cx q[{q}],q[{q + 1}];" for q in range(n - 1))
    model = undula.NoiseModel().add(noise.pauli({"X": p}), "cx", on=[1])
    run = undula.simulate(program + reading([n - 1]), noise=model, probabilities=True)
    assert run.probabilities["1"] == pytest.approx((1 + (1 - 2 * p) ** (n - 1)) / 2, abs=1e-13)
    with pytest.raises(undula.LimitError, match=r"2\^84 bytes"):
        undula.density_matrix(program, noise=model)


def test_counts_repeat_on_every_backend_and_agree_with_trajectories(fast_backend):
    program = bricks(6, 3) + reading([4, 0, 3])
    options = {"noise": BRICK_NOISE, "shots": 4000, "seed": 5}
    exact = undula.simulate(program, noise=BRICK_NOISE, probabilities=True).probabilities
    counts = undula.simulate(
        program, method="density_matrix", backend=fast_backend, **options
    ).counts
    plain = undula.simulate(
        program, method="density_matrix", backend="reference", fusion=False, **options
    )
    assert counts == plain.counts
    assert_sampled_from(counts, exact)
    assert_sampled_from(undula.simulate(program, method="trajectories", **options).counts, exact)


def test_auto_takes_the_cheaper_method():
    def method(n, depth, shots, **options):
        program = bricks(n, depth) + reading(range(n))
        return undula.simulate(program, shots, noise=BRICK_NOISE, **options).method

    assert method(14, 2, 1000) == method(6, 20, 1000) == "density_matrix"
    assert method(11, 20, 10) == method(14, 2, 1000, memory_limit="1MiB") == "trajectories"


def test_single_precision_stays_within_its_bound(fast_backend):
    program = bricks(7, 6) + reading(range(7))
    exact = undula.simulate(program, noise=BRICK_NOISE, probabilities=True).probabilities
    run = undula.simulate(
        program, noise=BRICK_NOISE, probabilities=True, precision="single", backend=fast_backend
    )
    miss = np.abs(as_vector(run.probabilities, 7) - as_vector(exact, 7)).sum()
    assert 1e-10 < miss < run.error_bound < 1e-3


def test_the_sign_of_y_and_the_conjugate_on_the_columns(backend):
    options = {"method": "density_matrix", "backend": backend}
    value = undula.expectation("qreg q[1]; rx(2) q[0];", "Y", **options).value
    assert value == pytest.approx(-math.sin(2), abs=1e-14)
    value = undula.expectation("qreg q[2]; h q[0]; cx q[0],q[1];", "YY", **options).value
    assert value == pytest.approx(-1, abs=1e-14)
    program = "qreg q[2]; x q[1]; h q[0]; cu1(pi/2) q[1],q[0]; sdg q[0]; h q[0];" + reading([0])
    for model in (None, undula.NoiseModel().add(noise.amplitude_damping(1e-30), "h")):
        run = undula.simulate(program, probabilities=True, noise=model, **options)
        assert run.probabilities == {"0": pytest.approx(1, abs=1e-14)}


def test_resets_and_conditions_match_aer(backend):
    circuit = QuantumCircuit(3, 2)
    circuit.ry(1.1, 0)
    circuit.cx(0, 1)
    circuit.reset(0)
    circuit.h(2)
    circuit.cx(2, 0)
    circuit.cx(1, 2)
    model = aer.NoiseModel()
    model.add_all_qubit_quantum_error(aer.amplitude_damping_error(0.1, 0.3), ["reset", "h"])
    model.add_all_qubit_quantum_error(aer.depolarizing_error(0.1, 2), "cx")
    saving = circuit.copy()
    saving.save_density_matrix()
    simulator = AerSimulator(method="density_matrix", noise_model=model, fusion_enable=False)
    before = simulator.run(saving).result().data()["density_matrix"]
    assert (
        np.abs(undula.density_matrix(circuit, noise=model, backend=backend) - before.data).max()
        < 1e-13
    )

    circuit.measure(1, 0)
    with circuit.if_test((circuit.clbits[0], 1)):
        circuit.h(0)
    hadamard = np.array([[1, 1], [1, -1]]) / 2**0.5
    zero = before.evolve(Kraus([np.diag([1, 0])]), [1])
    one = before.evolve(Kraus([np.diag([0, 1])]), [1]).evolve(hadamard, [0])
    one = one.evolve(aer.amplitude_damping_error(0.1, 0.3).to_quantumchannel(), [0])
    ours = undula.density_matrix(circuit, noise=model, backend=backend)
    assert np.abs(ours - zero.data - one.data).max() < 1e-13


def test_wide_errors_that_repeat_and_alternate():
    channels = [Kraus(random_quantum_channel(8, rank=2, seed=seed)) for seed in (1, 2)]
    model = undula.NoiseModel().add(channels[0], "ccx").add(channels[1], "cswap")
    circuit, truth = QuantumCircuit(4), DensityMatrix.from_int(0, (2,) * 4)
    for turn, which in enumerate([0, 0, 1, 0, 1, 1]):
        qubits = [(turn + 3 * i) % 4 for i in range(3)]
        (circuit.ccx, circuit.cswap)[which](*qubits)
        truth = truth.evolve(circuit[-1].operation, qubits).evolve(channels[which], qubits)
    assert np.abs(undula.density_matrix(circuit, noise=model) - truth.data).max() < 1e-14
