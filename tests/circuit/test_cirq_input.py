"""A Cirq circuit as input."""

import cirq
import numpy as np
import pytest
import sympy

import undula
from circuit.helpers import distance

Q = cirq.LineQubit.range(5)
POWERS = [
    getattr(cirq, f"{name}PowGate")
    for name in ["X", "Y", "Z", "H", "CZ", "CX", "Swap", "ISwap", "XX", "YY", "ZZ", "CCZ", "CCX"]
]


def gates_of(a, b):
    return [
        *(kind(exponent=a, global_shift=shift) for kind in POWERS for shift in (0, -0.5, 0.3)),
        cirq.rx(a),
        cirq.rz(b),
        cirq.PhasedXPowGate(exponent=a, phase_exponent=b, global_shift=0.2),
        cirq.PhasedXZGate(x_exponent=a, z_exponent=b, axis_phase_exponent=a * b),
        cirq.FSimGate(a, b),
        cirq.PhasedISwapPowGate(exponent=a, phase_exponent=b),
        cirq.ControlledGate(cirq.Y**a, control_values=[0, 1]),
        cirq.ControlledGate(cirq.rx(b), control_values=cirq.SumOfProducts([[0, 1], [1, 1]])),
    ]


FIXED = [
    *(kind(exponent=t) for kind in POWERS for t in (1, 0.5, -0.5, 0.25, -0.25)),
    cirq.CSWAP,
    cirq.IdentityGate(2),
    cirq.WaitGate(cirq.Duration(nanos=5)),
    cirq.GlobalPhaseGate(1j),
    cirq.QuantumFourierTransformGate(4),
    cirq.QuantumFourierTransformGate(4, without_reverse=True),
    cirq.MatrixGate(cirq.testing.random_unitary(16, random_state=1)),
    cirq.QubitPermutationGate([1, 3, 0, 2]),
    cirq.DensePauliString("XYZX", coefficient=-1),
    cirq.DiagonalGate(np.arange(16.0)),
    cirq.ms(0.4),
]


def scattered(gates):
    rng = np.random.default_rng(2)
    stirring = [cirq.X(qubit) ** (0.2 + 0.1 * qubit.x) for qubit in Q]
    placed = [gate.on(*(Q[i] for i in rng.permutation(5)[: gate.num_qubits()])) for gate in gates]
    return cirq.Circuit(stirring, placed)


def cirq_state(circuit):
    return circuit.unitary(qubit_order=Q[::-1])[:, 0]


def test_gates_keep_their_phases(backend):
    circuit = scattered(gates_of(0.37, -1.2) + FIXED)
    circuit.append(cirq.CircuitOperation(scattered(FIXED[3:6]).freeze(), repetitions=-2))
    circuit.append(cirq.H(Q[0]).with_tags("tag").controlled_by(Q[3]))
    assert distance(undula.statevector(circuit, backend=backend), cirq_state(circuit)) < 1e-11


def test_symbols_become_inputs():
    t, s = sympy.symbols("t s")
    circuit = scattered(gates_of(t, sympy.sin(s) / 2 - t**2)).freeze()
    assert undula.Circuit.load(circuit).inputs == ["s", "t"]
    values = {"t": 0.37, "s": 1.9}
    truth = cirq_state(cirq.resolve_parameters(circuit, values))
    assert distance(undula.statevector(circuit, inputs=values), truth) < 1e-11


def test_channels_and_resets():
    pair = cirq.asymmetric_depolarize(error_probabilities={"XZ": 0.2, "IY": 0.1, "II": 0.7})
    channels = [cirq.depolarize(0.1), cirq.amplitude_damp(0.3), pair, cirq.ResetChannel()]
    circuit = scattered([cirq.CX, *channels, cirq.X.with_probability(0.3), cirq.phase_damp(0.2)])
    simulator = cirq.DensityMatrixSimulator(dtype=np.complex128)
    truth = simulator.simulate(circuit, qubit_order=Q[::-1]).final_density_matrix
    assert distance(undula.density_matrix(circuit), truth) < 1e-11


def test_keys_and_classical_controls():
    m = sympy.Symbol("m")
    conditions = [
        "m",
        sympy.Eq(m, 4),
        (m > 4) | (m < 2),
        sympy.IndexedBase("m")[0],
        cirq.BitMaskKeyCondition("m", bitmask=3, target_value=0, equal_target=True),
    ]
    circuit = cirq.Circuit(cirq.X(Q[0]), cirq.measure(*Q[:3], key="m"))
    for condition in conditions:
        circuit.append(cirq.X(Q[4]).with_classical_controls(condition))
        circuit.append(cirq.measure(Q[4], key="again"))
    circuit.append(
        cirq.measure(Q[0], Q[3], key="inverted", invert_mask=(True, True)), cirq.InsertStrategy.NEW
    )
    records = cirq.Simulator().run(circuit).records
    rows = [row for key in ("m", "again", "inverted") for row in records[key][0]]
    truth = " ".join("".join(map(str, row)) for row in rows)[::-1]
    assert undula.simulate(circuit, 4).counts == {truth: 4}


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        (cirq.IdentityGate(qid_shape=[3]).on(cirq.LineQid(0, 3)), "qudit"),
        (cirq.measure(Q[0], confusion_map={(0,): np.eye(2)}), "confusion_map"),
        (cirq.KrausChannel([np.eye(2)], key="k").on(Q[0]), "the key of"),
        (cirq.X(Q[0]).with_classical_controls("never"), "'never' before it is measured"),
        (cirq.rx(sympy.gamma(sympy.Symbol("t"))).on(Q[0]), "'gamma'"),
    ],
)
def test_what_is_not_taken_is_named(operation, words):
    with pytest.raises(undula.InputError, match=words):
        undula.Circuit.load(cirq.Circuit(operation))


def test_an_inverted_measurement_is_still_a_final_one():
    circuit = cirq.Circuit(
        cirq.H(Q[0]), cirq.X(Q[1]), cirq.measure(*Q[:3], key="m", invert_mask=(False, True, True))
    )
    run = undula.simulate(circuit, probabilities=True, amplitudes=True)
    assert run.probabilities == pytest.approx({"100": 0.5, "101": 0.5})
    assert abs(run.amplitudes[2:4]) ** 2 == pytest.approx([0.5, 0.5])
    assert "branches" not in run.explain()
    assert set(undula.simulate(circuit, collapse=True).counts) < {"100", "101"}
    noise = undula.NoiseModel().add_readout(zero_as_one=0, one_as_zero=0.25)
    chances = undula.simulate(circuit, probabilities=True, noise=noise).probabilities
    assert chances == pytest.approx(
        {"100": 15 / 32, "101": 9 / 32, "110": 5 / 32, "111": 3 / 32}, abs=1e-14
    )


def test_symbols_in_phases_and_a_sweep():
    a = sympy.Symbol("a")
    circuit = cirq.Circuit(
        cirq.H(Q[0]), cirq.I(Q[1]), cirq.PhasedFSimGate(a, 0.1, 0.2, 0.3, 0.4)(*Q[:2])
    )
    for more in [], [cirq.DiagonalGate([a, 0.2, 0.3, 2 * a])(*Q[:2])]:
        circuit.append(more)
        bound = cirq.resolve_parameters(circuit, {a: 0.7})
        truth = bound.unitary(qubit_order=Q[1::-1])[:, 0]
        assert distance(undula.statevector(circuit, inputs=[0.7]), truth) < 1e-12
    run = undula.expectation(cirq.Circuit(cirq.X(Q[0]) ** a), "Z", inputs=cirq.Linspace(a, 0, 1, 3))
    assert run.value == pytest.approx([1, 0, -1])
