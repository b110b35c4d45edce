"""Noise models: their format, where their errors go, and Aer's models."""

import json
import math

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Delay
from qiskit.circuit.library import CPhaseGate, CXGate, HGate, RXGate, XGate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Kraus, Pauli, random_quantum_channel, random_unitary
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer

import undula
from undula import noise

FLIP = noise.pauli({"X": 1})
QASM_3 = 'OPENQASM 3; include "stdgates.inc"; qubit[3] q; bit[3] c;'


def model_of(*errors, **head):
    return {"format_version": 1, "errors": list(errors), **head}


def outcome(body, model):
    """The one outcome of three qubits, all 0 at first."""
    run = undula.simulate(f"{QASM_3}{body} c = measure q;", noise=model, probabilities=True)
    ((key, probability),) = run.probabilities.items()
    assert probability == pytest.approx(1)
    return key


def aer_matrix(circuit, model):
    saving = circuit.copy()
    saving.save_density_matrix()
    simulator = AerSimulator(method="density_matrix", noise_model=model, fusion_enable=False)
    return simulator.run(saving).result().data()["density_matrix"].data


@pytest.mark.parametrize(
    ("error", "excited", "coherence"),
    [
        (noise.depolarizing(0.3), 0.7 * 0.2 + 0.15, 0.7),
        (noise.depolarizing(4 / 3), 0.6, -1 / 3),
        (noise.pauli({"X": 0.1, "Z": 0.2}), 0.9 * 0.2 + 0.1 * 0.8, 0.6),
        (noise.amplitude_damping(0.36), 0.64 * 0.2, 0.8),
        (noise.amplitude_damping(1, excited=0.25), 0.25, 0),
        (noise.phase_damping(0.36), 0.2, 0.8),
        (noise.thermal_relaxation(2, 3, 1, 0.1), 0.1 + 0.1 * math.exp(-1 / 2), math.exp(-1 / 3)),
        (noise.thermal_relaxation(math.inf, 3, 1), 0.2, math.exp(-1 / 3)),
        (noise.thermal_relaxation(math.inf, math.inf, 1), 0.2, 1),
        (noise.reset(0.1, 0.3), 0.6 * 0.2 + 0.3, 0.6),
        (noise.reset(0, 1), 1, 0),
        (noise.kraus([[[1, 0], [0, 0.6]], [[0, 0.8j], [0, 0]]]), 0.36 * 0.2, 0.6),
        ([noise.reset(1), FLIP], 1, 0),
    ],
)
def test_each_error_has_its_closed_form(error, excited, coherence):
    program = f"qreg q[1]; ry({2 * math.asin(0.2**0.5)!r}) q[0];"
    matrix = undula.density_matrix(program, noise=undula.NoiseModel().add(error, "ry"))
    truth = [[1 - excited, 0.4 * coherence], [0.4 * coherence, excited]]
    assert np.abs(matrix - truth).max() < 1e-15


@pytest.mark.parametrize(
    ("body", "errors", "key"),
    [
        ("z q;", [FLIP | {"gates": "z"}], "111"),
        ("z q;", [FLIP | {"gates": "z", "qubits": [0, 2]}], "101"),
        ("z q;", [FLIP | {"gates": "z"}, noise.reset(1) | {"gates": "z", "qubits": [1]}], "101"),
        ("z q[0];", [FLIP | {"gates": ["z", "z"]}], "001"),
        ("cz q[2], q[0];", [noise.pauli({"IX": 1}) | {"gates": "cz"}], "100"),
        ("cz q[2], q[0];", [FLIP | {"gates": "cz"}], "101"),
        ("cz q[2], q[0];", [FLIP | {"gates": "cz", "on": [1]}], "001"),
        ("cz q[2], q[0]; cz q[0], q[1];", [FLIP | {"gates": "cz", "qubits": [0, 1]}], "011"),
        ("x q[0]; swap q[0], q[1];", [noise.pauli({"XI": 1}) | {"gates": "swap"}], "000"),
        ("id q[1];", [FLIP | {"gates": "id"}], "010"),
        ("x q; reset q[1];", [FLIP | {"gates": "reset"}], "111"),
        ("", [FLIP | {"gates": "measure", "qubits": [2]}], "100"),
        ("x q[0];", [{"type": "readout", "probabilities": [[0, 1], [1, 0]]}], "110"),
        ("x q[0];", [{"type": "readout", "probabilities": [[0, 1], [1, 0]]}] * 2, "001"),
        # The gate's other names, unless it has errors under its own.
        ("U(0, 0, 0) q[0]; p(1) q[1];", [FLIP | {"gates": ["u3", "u1"]}], "011"),
        ("CX q[0], q[1];", [FLIP | {"gates": "cnot"}], "011"),
        (
            "u1(1) q[0]; p(1) q[1];",
            [FLIP | {"gates": "u1"}, noise.reset(1) | {"gates": "p"}],
            "001",
        ),
        ("ctrl @ x q[0], q[1]; inv @ s q[2];", [FLIP | {"gates": ["cx", "sdg"]}], "111"),
        ("ctrl(2) @ ry(1) q[0], q[1], q[2];", [FLIP | {"gates": "mcry"}], "111"),
        # The outermost name that the model knows.
        (
            "gate a r { z r; } gate b r, s { a r; z s; } b q[0], q[1];",
            [FLIP | {"gates": "z"}],
            "011",
        ),
        (
            "gate a r { z r; } gate b r, s { a r; z s; } b q[0], q[1];",
            [noise.reset(1) | {"gates": "a"}, FLIP | {"gates": "z"}],
            "010",
        ),
        (
            "gate a r { z r; } gate b r, s { a r; z s; } b q[0], q[1]; a q[2];",
            [noise.pauli({"IX": 1}) | {"gates": "b"}, FLIP | {"gates": "a"}],
            "101",
        ),
        # A gate that does not run has no error.
        ("z q[0]; c[0] = measure q[0]; if (!c[0]) z q[1]; z q[2];", [FLIP | {"gates": "z"}], "101"),
        ("c[0] = measure q[0]; if (!c[0]) z q[1]; else z q[2];", [FLIP | {"gates": "z"}], "010"),
    ],
)
def test_errors_go_where_they_are_attached(body, errors, key):
    assert outcome(body, model_of(*errors)) == key


def test_a_delay_relaxes_for_its_own_time():
    model = undula.NoiseModel(dt=1e-9).add(noise.thermal_relaxation(1e-6, 1e-6), "delay")
    program = QASM_3 + "x q; delay[1us] q[0]; delay[500dt] q[1]; delay[1us] q[1];"
    values = undula.expectation(program, ["IIZ", "IZI", "ZII"], noise=model).value
    assert values == pytest.approx([1 - 2 * math.exp(-t) for t in (1, 1.5, 0)], abs=1e-14)
    with pytest.raises(undula.InputError, match='give the model "dt"'):
        undula.density_matrix(program, noise=model_of(*json.loads(model.to_json())["errors"]))


def test_noise_that_misses_the_circuit_gets_a_notice():
    with pytest.warns(undula.Notice, match="changes nothing: its errors are on cx, "):
        assert outcome("x q[0];", undula.NoiseModel().add(FLIP, "cx")) == "001"
    with pytest.warns(undula.Notice, match='has errors for "Cx", but no standard gate'):
        outcome("x q[0];", undula.NoiseModel().add(FLIP, ["x", "Cx", "cnot", "mcx"]))
    device = undula.NoiseModel(["cx", "rz"]).add(FLIP, "cx", [0, 1])
    assert outcome("rz(1) q[0]; cx q[0], q[1];", device) == "011"
    with pytest.warns(undula.Notice, match="outside the noise model's basis .*: z, s;"):
        outcome("z q; s q; cx q[0], q[1];", device)
    with pytest.warns(undula.Notice, match="none for cx on qubits 1 and 2"):
        outcome("cx q[1], q[2]; cx q[0], q[1];", device)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ({"type": "depolarising"}, 'type is "depolarising"; give depolarizing, '),
        (noise.depolarizing(0.1) | {"qubit": [0]}, 'the key "qubit" is unknown'),
        (noise.depolarizing(1.2), "strength is 1.2; on 2 qubits use a number from 0 to 16/15"),
        (noise.depolarizing(-0.1), "strength is -0.1"),
        (noise.depolarizing("0.1"), 'strength is "0.1"; give a number'),
        (noise.depolarizing(0.1, width=3), "an error on 3 qubits cannot act on 2"),
        (noise.pauli({"X": 0.7, "Z": 0.7}), "add up to 1.4"),
        (noise.pauli({"X": 0.1, "ZZ": 0.1}), '"ZZ" is no Pauli string on 1 qubit'),
        (noise.amplitude_damping(2), "gamma is 2; use a number from 0 to 1"),
        (noise.thermal_relaxation(1, 3, 1), "t2 <= 2 t1"),
        (noise.thermal_relaxation(1, 1), "time is missing"),
        (noise.reset(0.6, 0.6), "either reset is 1.2"),
        (noise.kraus([[[0.7071, 0], [0, 0.7071]]] * 2), "off the identity by 1.92e-05"),
        (noise.kraus(np.eye(3)[None]), "a list of matrices"),
        (FLIP | {"qubits": [0, 0]}, "different whole numbers"),
        (FLIP | {"qubits": [0]}, "the 2 of cx in order"),
        (FLIP | {"on": [2]}, "the places here are 0 to 1"),
        (FLIP | {"gates": []}, "the name of a gate"),
    ],
)
def test_a_bad_error_is_refused_with_its_place(error, message):
    model = model_of(FLIP | {"gates": "x"}, {"gates": "cx"} | error)
    with pytest.raises(undula.InputError, match=r"^the noise model, errors\[1\]") as refusal:
        outcome("cx q[0], q[1];", model)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 1,\n "errors": [,]}', "line 2, column 13: this is not JSON"),
        ('{"format_version": 2, "errors": []}', "a later release"),
        ('{"errors": [{"type": "pauli"}]}', "format_version is missing"),
        ('{"format_version": 1, "error": []}', 'the key "error" is unknown'),
        ("[]", "the model is []; give an object"),
        (json.dumps(model_of({"type": "readout", "probabilities": [[1, 1], [0, 1]]})), "up to 2"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, message, tmp_path, cli):
    (tmp_path / "noise.json").write_text(text)
    arguments = "circuit", "-", "--noise", "noise.json"
    done = cli(*arguments, stdin="qreg q[1];", cwd=tmp_path, status=2)
    assert "noise.json" in done.stderr and message in done.stderr


def test_a_model_is_saved_and_read_in_every_form(tmp_path):
    model = undula.NoiseModel().add([np.array([[0, -1j], [1j, 0]])], "z", range(2))
    model.add_readout(1, 0, [2])
    path = tmp_path / "noise.json"
    model.save(path)
    text = path.read_text()
    path.write_text(text, encoding="utf-8-sig")
    for form in (model, path, str(path), text, json.loads(text), undula.NoiseModel.load(path)):
        assert outcome("z q;", form) == "111"
    assert undula.NoiseModel.load(text).to_json() == text
    with pytest.raises(TypeError, match="not float"):
        outcome("", 0.1)


def aer_model():
    relaxation = aer.thermal_relaxation_error(1, 0.7, 0.1, 0.2)
    mixture = [
        ([(RXGate(0.3), [0]), (CPhaseGate(1), [1, 0]), (CXGate(), [1, 0])], 0.2),
        ([(HGate(), [0])], 0.8),
    ]
    errors = {
        "h": aer.kraus_error(Kraus(random_quantum_channel(2, seed=1)).data),
        "u3": aer.reset_error(1),
        "s": aer.coherent_unitary_error(random_unitary(2, seed=2)),
        "pulse": aer.PauliError(["I", "Y"], [0.7, 0.3]),
        "cx": aer.depolarizing_error(0.1, 2).compose(relaxation.tensor(aer.reset_error(0.1))),
        "cz": aer.QuantumError(mixture),
        "rzz": aer.pauli_error([("XZ", 0.2), (Pauli("YI"), 0.1), ("II", 0.7)]),
        "ccx": aer.PauliLindbladError(["XIY", "IZI", "III"], [0.1, 0.2, 0.3]),
        "unitary": aer.amplitude_damping_error(0.2).tensor(aer.depolarizing_error(0.2, 2)),
    }
    model = aer.NoiseModel()
    for name, error in errors.items():
        model.add_all_qubit_quantum_error(error, name)
    model.add_quantum_error(aer.phase_amplitude_damping_error(0.1, 0.2), "h", [1], warnings=False)
    return model


def test_aers_errors_act_as_in_aer():
    circuit = QuantumCircuit(3)
    circuit.h(range(3))
    circuit.u(1, 2, 3, 0)
    circuit.s(1)
    circuit.append(XGate(label="pulse"), [2])
    circuit.append(HGate(label="ideal"), [0])
    circuit.cx(2, 0)
    circuit.cz(1, 2)
    circuit.rzz(1, 0, 1)
    circuit.ccx(1, 2, 0)
    circuit.unitary(random_unitary(8, seed=3), [2, 0, 1])
    model = aer_model()
    truth = aer_matrix(circuit, model)
    for form in (model, json.dumps(model.to_dict(serializable=True))):
        assert np.abs(undula.density_matrix(circuit, noise=form) - truth).max() < 1e-13


def test_a_devices_model_acts_as_in_aer():
    device = GenericBackendV2(4, coupling_map=[[0, 1], [1, 2], [2, 3]], seed=4)
    model = aer.NoiseModel.from_backend(device, temperature=80)
    circuit = QuantumCircuit(4)
    circuit.h(0)
    circuit.cx(0, 3)
    circuit.delay(20000, 0)
    circuit.ry(1, 1)
    circuit = transpile(circuit, device, seed_transpiler=1, initial_layout=range(4))
    circuit = QuantumCircuit(4).compose(circuit)
    circuit.delay(3, 1, unit="us")
    truth = aer_matrix(circuit, model)
    assert np.abs(undula.density_matrix(circuit, noise=model) - truth).max() < 1e-13

    circuit.measure_all()
    recorded = truth.diagonal().real.reshape((2,) * 4)
    for (qubit,), error in model._local_readout_errors.items():
        rows = np.moveaxis(recorded, 3 - qubit, -1) @ error.probabilities
        recorded = np.moveaxis(rows, -1, 3 - qubit)
    run = undula.simulate(circuit, noise=model, probabilities=True)
    assert list(run.probabilities.values()) == pytest.approx(recorded.ravel(), abs=1e-13)


def test_an_aer_error_narrower_than_its_gate_is_on_the_first_qubits():
    circuit = QuantumCircuit(3)
    circuit.unitary(random_unitary(8, seed=1), [2, 0, 1])
    circuit.append(CXGate(label="echoed"), [1, 0])
    model = aer.NoiseModel()
    model.add_all_qubit_quantum_error(aer.pauli_error([("XZ", 0.3), ("II", 0.7)]), "unitary")
    model.add_all_qubit_quantum_error(aer.amplitude_damping_error(0.3), "echoed")
    matrix = undula.density_matrix(circuit, noise=model)
    assert np.abs(matrix - aer_matrix(circuit, model)).max() < 1e-14


def test_a_device_relaxes_in_a_labelled_delay():
    model = aer.NoiseModel.from_backend(GenericBackendV2(2, seed=1))
    pause = Delay(30, "us")
    pause.label = "pause"
    circuit = QuantumCircuit(2)
    circuit.sx(1)
    circuit.append(pause, [1])
    matrix = undula.density_matrix(circuit, noise=model)
    assert np.abs(matrix - aer_matrix(circuit, model)).max() < 1e-14


def test_noise_that_cannot_be_taken_is_refused():
    model = aer.NoiseModel()
    model._custom_noise_passes.append(aer.LocalNoisePass(lambda *_: aer.reset_error(0.1)))
    with pytest.raises(undula.InputError, match="LocalNoisePass"):
        undula.density_matrix("qreg q[1]; x q;", noise=model)
    with pytest.raises(TypeError, match="with_noise"):
        undula.density_matrix("qreg q[1]; x q;", noise=pytest.importorskip("cirq").depolarize(0.1))


def test_errors_take_the_precision_of_their_gate():
    model = undula.NoiseModel().add([noise.amplitude_damping(0.01)] * 100, "x")
    run = undula.expectation(
        "qreg q[1]; x q;", "Z", noise=model, precision=["double"], fusion=False, backend="cpu"
    )
    assert abs(run.value - (1 - 2 * 0.99**100)) < 1e-13
