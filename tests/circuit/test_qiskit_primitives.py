"""undula.qiskit.SamplerV2 and EstimatorV2, against Qiskit's and Aer's."""

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import efficient_su2
from qiskit.primitives import StatevectorEstimator, StatevectorSampler
from qiskit.quantum_info import SparseObservable, SparsePauliOp, Statevector
from qiskit_aer import AerSimulator, primitives
from qiskit_aer.noise import NoiseModel, depolarizing_error

import undula
from circuit.helpers import assert_sampled_from
from undula.qiskit import EstimatorV2, SamplerV2, UndulaSimulator

ANSATZ = efficient_su2(3, reps=1)
OBSERVABLES = np.array([{"ZZI": 1}, {"XIY": 0.5, "III": 2}, {"IXX": -1}, {"YZI": 1, "ZII": 3}])


def angles(*shape):
    return np.random.default_rng(1).uniform(0, 6, (*shape, ANSATZ.num_parameters))


def noisy():
    model = NoiseModel()
    model.add_all_qubit_quantum_error(depolarizing_error(0.2, 2), "cx")
    return {"noise_model": model, "fusion_enable": False}


def test_bit_arrays_are_qiskits():
    turns = ParameterVector("t", 12)
    low, high = ClassicalRegister(2, "low"), ClassicalRegister(11, "high")
    circuit = QuantumCircuit(QuantumRegister(6), low, high)
    for index, turn in enumerate(turns):
        circuit.rx(turn, index % 6)
    circuit.measure(range(6), [12, 1, 9, 2, 10, 0])
    pubs = [
        (circuit, np.pi * np.random.default_rng(2).integers(2, size=(2, 3, 12))),
        (circuit, {turns: [np.pi] + [0] * 11}, 7),
    ]
    ours, qiskits = (kind().run(pubs, shots=4).result() for kind in (SamplerV2, StatevectorSampler))
    for mine, theirs in zip(ours, qiskits, strict=True):
        assert dict(mine.data) == dict(theirs.data)
        assert (mine.data.shape, mine.metadata["shots"]) == (
            theirs.data.shape,
            theirs.metadata["shots"],
        )


def test_registers_may_overlap():
    circuit = QuantumCircuit(3, 3)
    circuit.add_register(
        ClassicalRegister(name="ends", bits=[circuit.clbits[2], circuit.clbits[0]])
    )
    circuit.x(2)
    circuit.measure(range(3), range(3))
    data = SamplerV2(default_shots=2).run([circuit]).result()[0].data
    assert (data.c.get_counts(), data.ends.get_counts()) == ({"100": 2}, {"01": 2})


def test_samples_follow_the_state_and_the_seed():
    circuit = ANSATZ.measure_all(inplace=False)
    pub = circuit, [angles(), angles()]
    bits = SamplerV2(seed=3).run([pub]).result()[0].data.meas
    chances = Statevector(ANSATZ.assign_parameters(angles())).probabilities_dict()
    assert_sampled_from(bits.get_counts(), chances)
    assert bits[0] != bits[1]
    again = SamplerV2(options={"run_options": {"seed_simulator": 3}})
    assert again.run([pub]).result()[0].data.meas == bits


def test_a_circuit_that_measures_nothing_gives_zeros_or_a_notice():
    circuit = QuantumCircuit(1, 1)
    circuit.x(0)
    assert SamplerV2().run([circuit]).result()[0].data.c.get_counts() == {"0": 1024}
    with pytest.warns(undula.Notice, match="no classical register"):
        assert not SamplerV2().run([QuantumCircuit(1)]).result()[0].data


@pytest.mark.parametrize(
    ("observables", "rows"),
    [((), ()), ((4,), ()), ((), (3,)), ((4,), (4,)), ((4, 1), (3,)), ((2, 1, 2), (2, 3, 1))],
)
def test_broadcast_values_are_qiskits(observables, rows):
    asked = OBSERVABLES.reshape(observables).tolist() if observables else OBSERVABLES[1]
    pubs = [(ANSATZ, asked, angles(*rows))]
    ours, qiskits = (kind().run(pubs).result()[0] for kind in (EstimatorV2, StatevectorEstimator))
    np.testing.assert_allclose(ours.data.evs, qiskits.data.evs, atol=1e-13, strict=True)
    np.testing.assert_array_equal(ours.data.stds, qiskits.data.stds, strict=True)


def test_projectors_and_fixed_circuits():
    circuit = QuantumCircuit(2)
    circuit.ry(1, 0)
    pubs = [(circuit, SparseObservable("01")), (circuit, SparsePauliOp("ZX"))]
    values = [float(result.data.evs) for result in EstimatorV2().run(pubs).result()]
    assert values == pytest.approx([np.sin(0.5) ** 2, np.sin(1)])


def test_a_circuit_is_converted_again_only_once_it_changes(monkeypatch):
    loads, load = [], undula.Circuit.load
    monkeypatch.setattr(undula.Circuit, "load", lambda *a, **k: loads.append(1) or load(*a, **k))
    theta, circuit = Parameter("theta"), QuantumCircuit(1)

    def value(angle):
        return EstimatorV2().run([(circuit, "Z", [angle])]).result()[0].data.evs

    circuit.rx(theta, 0)
    assert [value(1), value(2), len(loads)] == pytest.approx([np.cos(1), np.cos(2), 1])
    circuit.assign_parameters({theta: 3 * theta}, inplace=True)
    assert value(1) == pytest.approx(np.cos(3))
    circuit.x(0)
    assert value(1) == pytest.approx(-np.cos(3))


def test_precision_is_gaussian_noise():
    pubs = [(QuantumCircuit(1), ["Z"] * 400)]
    data = EstimatorV2(default_precision=0.1, seed=2).run(pubs).result()[0].data
    assert (data.evs.mean(), data.evs.std()) == pytest.approx((1, 0.1), abs=0.02)
    assert (data.stds == 0.1).all()
    as_aers = EstimatorV2(options={"default_precision": 5, "run_options": {"seed_simulator": 2}})
    assert (as_aers.run(pubs, precision=0.1).result()[0].data.evs == data.evs).all()


def test_noisy_values_are_aers():
    pubs = [(ANSATZ, OBSERVABLES.tolist(), angles(2, 1))]
    options = {"backend_options": noisy() | {"method": "density_matrix"}}
    truth = primitives.EstimatorV2(options=options).run(pubs).result()[0].data.evs
    for estimator in (
        EstimatorV2(options=options),
        EstimatorV2.from_backend(UndulaSimulator(**noisy())),
        EstimatorV2.from_backend(AerSimulator(**noisy())),
    ):
        np.testing.assert_allclose(estimator.run(pubs).result()[0].data.evs, truth, atol=1e-12)
    options["run_options"] = {"method": "statevector", "shots": 4000}
    data = EstimatorV2(options=options, seed=1).run(pubs).result()[0].data
    assert (abs(data.evs - truth) < 5 * data.stds).all()
    assert data.stds.max() < 4 / 4000**0.5


def test_unknown_options_are_refused():
    with pytest.raises(undula.InputError, match="'shots'; it takes backend_options, run_options"):
        SamplerV2(options={"shots": 5})
