"""Amplitudes against Qiskit's Statevector and closed forms, phase included."""

import functools
import itertools
import math
import random
import re

import numpy as np
import pytest
from qiskit import transpile
from qiskit.quantum_info import Statevector

import undula
from circuit.helpers import (
    GATES,
    HEADER,
    distance,
    gate_line,
    qiskit_circuit,
    qiskit_state,
    random_program,
)


@functools.cache
def random_case(n):
    program = random_program(n, 150 if n < 17 else 60, seed=n)
    return program, qiskit_state(program)


@pytest.mark.parametrize("n", range(1, 21))
def test_random_circuits_match_qiskit(backend, n):
    program, truth = random_case(n)
    assert distance(undula.statevector(program, backend=backend), truth) < 1e-12


@pytest.mark.parametrize("n", [3, 12, 18])
def test_single_precision(backend, n):
    program, truth = random_case(n)
    state = undula.statevector(program, backend=backend, precision="single")
    assert state.dtype == np.complex64
    assert distance(state, truth) < 3e-6


@pytest.mark.parametrize("name", GATES)
def test_each_gate_has_qiskits_matrix(name):
    program = random_program(5, 0, seed=1) + gate_line(random.Random(2), name, 5)
    assert distance(undula.statevector(program), qiskit_state(program)) < 1e-14


def right_angle(rng):
    return rng.randrange(-8, 9) * math.pi / 4


def nearly_right_angle(rng):
    return right_angle(rng) + rng.choice([0, 1e-15, -1e-12, 1e-8])


# Each family takes other roads through fusion and planning.
FAMILIES = {
    "all": (GATES, None),
    "rotations": (["u3", "rx", "h", "cz", "cp", "rzz", "cx"], None),
    "phases": (["h", "p", "cp", "crz", "rzz", "swap"], None),
    "reversible": (["x", "cx", "ccx", "cswap", "c3x", "t"], None),
    "right angles": (GATES, right_angle),
    "nearly right angles": (["u3", "rx", "ry", "cx", "rxx", "cu3"], nearly_right_angle),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_tiling_gives_the_same_state(fast_backend, family):
    for n in (3, 9, 13):
        program = random_program(n, 400, n, *FAMILIES[family])
        truth = qiskit_state(program)
        for tile in (1, 8, 10, 12, 20):
            for fusion in (True, False):
                options = {"backend": fast_backend, "tile_qubits": tile, "fusion": fusion}
                assert distance(undula.statevector(program, **options), truth) < 1e-12


@pytest.mark.parametrize("turn", ["ry(1e-8) q[0];", "rx(1e-9) q[1];", "rxx(1e-8) q[0],q[1];"])
def test_a_gate_close_to_a_swap_is_not_taken_for_one(fast_backend, turn):
    program = f"{HEADER}qreg q[2]; h q; h q; cx q[0],q[1]; cx q[1],q[0]; cx q[0],q[1]; {turn}"
    state = undula.statevector(program, backend=fast_backend)
    assert distance(state, qiskit_state(program)) < 1e-15


def test_qubits_that_join_late_or_never(fast_backend):
    program = HEADER + "qreg q[18]; h q[17]; cz q[17],q[9]; cx q[12],q[3]; cx q[17],q[7]; t q[7];"
    state = undula.statevector(program, backend=fast_backend, tile_qubits=8)
    assert distance(state, qiskit_state(program)) < 1e-15


def pauli_rotations(rng, n):
    """Ladders of CX around phases, some of them under X."""
    for _ in range(40):
        qubits = rng.sample(range(n), rng.randrange(2, 7))
        turns = [f"{rng.choice(['h', 'sx', 'x', 'y', 't'])} q[{q}];" for q in qubits]
        ladder = [f"cx q[{a}],q[{b}];" for a, b in itertools.pairwise(qubits)]
        yield from (*turns, *ladder, f"rz({rng.random()}) q[{qubits[-1]}];", *reversed(ladder))


@pytest.mark.parametrize("basis", [None, "cx", "cz", "ecr"])
def test_pauli_rotations_and_toffolis_however_transpiled(fast_backend, basis):
    program = random_program(11, 30, 3, ["x", "ccx"]) + "".join(
        pauli_rotations(random.Random(3), 11)
    )
    circuit = qiskit_circuit(program)
    if basis:
        circuit = transpile(circuit, basis_gates=["rz", "sx", "x", basis], optimization_level=1)
    state = undula.statevector(circuit, backend=fast_backend, tile_qubits=9)
    assert distance(state, Statevector(circuit).data) < 1e-12


def test_arithmetic_on_a_basis_state_is_done_while_planning():
    lines = ["qreg q[20]; x q[0]; x q[1];"]
    lines += [f"ccx q[{q}],q[{q + 1}],q[{q + 2}]; cx q[{q + 2}],q[{q}];" for q in range(18)]
    result = undula.simulate("".join(lines), backend="cpu", quiet=True)
    assert result.counts == {"11" + "0" * 18: 1024}
    assert int(re.search(r"as (\d+) steps", result.explain())[1]) <= 2


def test_no_gates(backend):
    state = undula.statevector("qreg q[17];", backend=backend)
    assert state[0] == 1
    assert not state[1:].any()


def test_fourier_transform_of_a_basis_state(fast_backend):
    n, value = 22, 1234567
    lines = [f"qreg q[{n}];"] + [f"x q[{q}];" for q in range(n) if value >> q & 1]
    lines.append("h q; h q;")  # so that the planner does not know the controls
    for top in reversed(range(n)):
        lines.append(f"h q[{top}];")
        lines += [f"cu1(pi/{2 ** (top - q)}) q[{q}],q[{top}];" for q in range(top)]
    lines += [f"swap q[{q}],q[{n - 1 - q}];" for q in range(n // 2)]
    truth = np.exp(2j * np.pi * (np.arange(2**n) * value % 2**n) / 2**n) / 2 ** (n / 2)
    assert distance(undula.statevector("\n".join(lines), backend=fast_backend), truth) < 1e-13


@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_long_circuit_stays_within_its_error_bound(fast_backend, precision):
    """Long enough for several plans, and for rotations to outgrow a float many times over."""
    program = random_program(4, 40_000, 5, ["u3", "h", "cz", "ccx", "swap"])
    options = {"backend": fast_backend, "precision": precision}
    error = distance(
        undula.statevector(program, **options), undula.statevector(program, backend="reference")
    )
    assert error < {"single": 1e-4, "double": 1e-11}[precision]
    assert error < undula.simulate(program, quiet=True, **options).error_bound


@pytest.mark.parametrize(
    "limits", ["double=0", "local=16384", "group=64", "local=16384,group=16", "memory=65536"]
)
def test_small_devices_answer_or_hand_over(opencl, cli, tmp_path, limits):
    program, truth = random_case(14)
    output = tmp_path / "state.npy"
    arguments = ("circuit", "-", "--backend", opencl, "--output", output)
    result = cli.json(*arguments, stdin=program, env={"UNDULA_DEVICE_LIMITS": limits})
    assert result["backend"].startswith(
        "cpu" if limits.startswith(("double", "memory")) else opencl
    )
    assert distance(np.load(output), truth) < 1e-12
