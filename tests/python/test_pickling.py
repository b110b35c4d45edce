"""Pickles and copies do all that their originals did, in this release and in later ones."""

import copy
import pickle
import pickletools
import typing
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

import undula
import wave_helpers
from circuit.programs import random_classical_program
from period.helpers import survey
from undula import noise

STORED = Path(__file__).with_name("version_1.pickle")
STIM = """
R 0 1 2
REPEAT 3 {
    DEPOLARIZE2(0.1) 0 1
    CX 0 1 2 1
    MR(0.05) 1
    CX rec[-1] 2
    DETECTOR rec[-1]
}
M !0 2
OBSERVABLE_INCLUDE(0) rec[-1] rec[-2]
"""


def pickled(thing):
    data = pickle.dumps(thing)
    words = [word for _, word, _ in pickletools.genops(data) if isinstance(word, str)]
    assert [word for word in words if word.startswith("undula._")] == []
    return pickle.loads(data)


@pytest.fixture(params=[pickled, copy.copy, copy.deepcopy])
def twin_of(request):
    return request.param


def in_bands():
    curves = {name: undula.LightCurve(*survey(40, 30, 2.3, seed)) for seed, name in enumerate("rg")}
    return undula.MultiBandLightCurve(curves, {"name": "star"})


def every_operation():
    circuit = undula.Circuit(4, {"a": 2, "b": 2}, initial_state=[0.6, 0.8j])
    theta = circuit.add_input("θ")
    circuit.add_variable("n", 3)
    circuit.h(range(4))
    circuit.u(np.sin(theta) / 2, 0.3, theta**2, 1)
    circuit.unitary([[0, 1j], [1, 0]], 2)
    circuit.unitary(np.exp(1j * np.arange(4)), [3, 0])
    circuit.phase_oracle([1, 6])
    with circuit.controlled(0, 0), circuit.inverted():
        circuit.diffusion([1, 2])
        circuit.iswap(1, 3)
    with circuit.named("mine", [0, 1]):
        circuit.cx(0, 1)
    with circuit.noiseless():
        circuit.cx(1, 2)
    circuit.error(noise.amplitude_damping(0.3), 1)
    circuit.error(noise.depolarizing(0.2), [2, 3])
    circuit.measure([0, 1], [0, 1])
    with circuit.while_loop("a[0] && n < 2"):
        circuit.assign("n", "n + 1")
        circuit.rx("n * 0.7", 2)
    with circuit.if_test(("a", 2)) as otherwise:
        circuit.reset(3)
    with otherwise:
        circuit.ry(theta, 3)
    circuit.measure([2, 3], [2, 3])
    return circuit


def noise_model():
    return undula.NoiseModel().add(noise.depolarizing(0.1), ["cx", "mine"]).add_readout(0.02, 0.05)


def everything(periodogram):
    curve = periodogram.curve
    return {
        "whole": periodogram.to_dict(include_raw=True),
        "others": [peak.to_dict() for peak in periodogram.best_periods(7, 0.5, True)],
        "extras": periodogram.extras,
        "curve": (type(curve), curve.time, curve.value, curve.error, curve.domain),
        "words": (repr(periodogram), periodogram.explain(), periodogram.statistic),
        "more": (periodogram.meta, periodogram.seconds),
    }


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("GLS", {"n_best": 2, "refine": False}),
        ("GLS", {"bands": "r,g", "mb_fap_bootstrap": 5}),
        ("BLS", {"bands": "r,g"}),
        ("TLS", {}),
        ("TLS", {"algorithm": "hippke"}),
        ("PDM", {"period": np.geomspace(9, 1, 200)}),
        ("CE", {"frequency": np.linspace(0, 1, 200)}),
        ("MHAOV", {}),
        ("STRINGLENGTH", {}),
    ],
)
def test_periodograms(method, options):
    curve = in_bands() if "bands" in options else survey(80, 30, 2.3)
    limits = {} if options.keys() & {"period", "frequency"} else {"min_period": 2, "max_period": 3}
    result = undula.periodogram(curve, method, backend="cpu", quiet=True, **limits, **options)
    result.label = "mine"
    wanted = everything(result)
    for twin in pickled(pickled(result)), copy.copy(result), copy.deepcopy(result):
        assert_equal(everything(twin), wanted)
        assert twin.label == "mine" and not twin.power.flags.writeable


def test_a_flat_periodogram_still_has_no_peaks():
    flat = undula.periodogram((np.arange(30.0), np.ones(30)), ["GLS", "PDM"], quiet=True)
    assert pickled(flat).best_periods() == {"GLS": [], "PDM": []}


def test_a_curve_remembers_what_was_assumed_of_it_and_gives_no_notice_again(twin_of):
    time, value, _ = survey(80, 30)
    time[0] = 0
    with pytest.warns(undula.Notice, match="lies far"):
        curve = undula.LightCurve(time, value / 15, meta={"id": 7})
    twin = twin_of(curve)
    assert twin.meta == {"id": 7} and twin.error is None
    with pytest.warns(undula.Notice, match="flux"):
        searched = undula.periodogram(twin, "BLS", period=[2, 3], backend="cpu").curve
    assert_equal(searched.value, curve.value)
    assert_equal(twin_of(in_bands()).stacked(), in_bands().stacked())


def test_circuits(twin_of):
    circuit, model = every_operation(), noise_model()
    circuit.label = "mine"
    twin, twin_model = twin_of(circuit), twin_of(model)
    assert repr(pickled(twin.operations)) == repr(circuit.operations)
    assert (twin.inputs, twin.registers, twin.label) == (["θ"], {"a": 2, "b": 2}, "mine")
    for one, its_model in (circuit, model), (twin, twin_model):  # either grows by itself
        its_model.add(noise.phase_damping(0.2), "rx")
        one.rx(twin_of(one.add_input("more") * 2) / 3, 0)
        with one.if_test("n == 1"):
            one.measure(0, 0)
        with pytest.raises(undula.InputError, match="θ"):
            one.add_input("θ")
    asked = {"probabilities": True, "inputs": [0.4, 0.5]}
    wanted = undula.simulate(circuit, noise=model, **asked).probabilities
    assert undula.simulate(twin, noise=twin_model, **asked).probabilities == wanted


def test_a_circuit_with_an_open_scope_is_refused():
    circuit = undula.Circuit(2)
    with circuit.controlled(0), pytest.raises(undula.InputError, match="open scopes"):
        pickle.dumps(circuit)


def test_circuits_that_were_read():
    stim = undula.Circuit.load(STIM)
    wanted = undula.sample_detectors(stim, 200, seed=1)
    assert_equal(tuple(undula.sample_detectors(pickled(stim), 200, seed=1)), tuple(wanted))
    for seed in range(20):
        text, outcomes = random_classical_program(seed)
        if outcomes:
            run = undula.simulate(pickled(undula.Circuit.load(text)), probabilities=True)
            assert run.probabilities == pytest.approx(outcomes)


def test_published_circuits(shared_data):
    read = 0
    for path in sorted((shared_data / "circuit" / "data").glob("*/*.[qs][at][si]m*")):
        try:
            circuit = undula.Circuit.load(path, quiet=True)
        except undula.InputError:
            continue
        assert pickle.dumps(pickled(circuit)) == pickle.dumps(circuit)
        read += 1
    assert read > 30


def test_answers_about_circuits(twin_of):
    circuit = undula.Circuit(2)
    circuit.ry(circuit.add_input("x"), [0, 1])
    circuit.measure_all()
    run = undula.simulate(circuit, 50, inputs=[1], memory=True, amplitudes=True)
    values = undula.expectation(circuit, ["ZZ", "XI"], inputs=[[1], [2]], gradient=True)
    asked = [
        (run, "counts memory records amplitudes seed method error_bound"),
        (undula.simulate(circuit, inputs=[1], probabilities=True), "probabilities backend"),
        (values, "value gradient standard_error seconds"),
        (undula.sample_detectors(STIM, 9, bit_packed=True), "detectors logicals shots"),
        (undula.analyze(circuit, inputs=[1]), "method reason estimates depth symmetries"),
    ]
    for answer, names in asked:
        twin = twin_of(answer)
        assert twin.explain() == answer.explain()
        for name in names.split():
            assert_equal(getattr(twin, name), getattr(answer, name))


@pytest.mark.parametrize("name", [name for name in undula.wave.__all__ if name[:2].isupper()])
def test_wave_solvers_keep_their_last_run(name):
    kind = getattr(undula, name)
    frames = undula.PotentialFrames([0, 1e-9])
    simu = wave_helpers.make(kind, None, (1, 1)[: len(kind._counts)], (8,) * len(kind._counts))
    simu.V, simu.quiet = frames, True
    start, powers = wave_helpers.speckle(kind._components + simu._grid_shape), np.zeros(4)
    asked = {"delta_z": 2.5e-4, "measure_every": 1}
    wanted = simu.out_field(start, 1e-3, callback=undula.norm(1, powers), **asked)
    twin, watch = pickled((simu, undula.norm(1, np.zeros(4))))
    assert (twin.explain(), twin.backend) == (simu.explain(), simu.backend)
    assert_equal(twin.last_run.width, simu.last_run.width)
    assert_equal(twin.out_field(start, 1e-3, callback=watch, **asked), wanted)
    assert_equal(watch.keywords["out"], powers)


def test_plain_records_and_errors():
    curve = survey(80, 30)
    records = [
        undula.batch_periodograms([curve, curve[:1]], max_period=1, min_period=0.5),
        undula.periodogram(curve).best_periods(1),
        undula.BLSSettings(min_period=2),
        undula.GridSpec("period", [1, 2]),
        undula.ColumnMap("t"),
        undula.Domain.FLUX,
        undula.multiband_fap(curve, n_bootstrap=3),
        undula.devices(),
        undula.list_methods(),
        undula.list_methods("circuit"),
        undula.Verification(True, [undula.VerificationRow(*"abcdef", None, 0, 1, 2)]),
        undula.TuningRow("wave", "job", "single", 8, "cpu", "", 0.1),
    ]
    assert repr(pickled(records)) == repr(records)
    assert pickled(records[0]).rows[0]["period_1"] == records[0].rows[0]["period_1"]
    for kind in vars(undula.errors).values():
        if isinstance(kind, type) and issubclass(kind, Exception):
            assert type(kind.__new__(kind)) is kind  # as Dask's pickles make it
            error = kind("why")
            error.key = "star"
            twin = pickled(error)
            assert (type(twin), str(twin), twin.key) == (kind, "why", "star")


def test_renamed_classes_keep_their_annotations():
    assert typing.get_type_hints(undula.BatchSummary)["rows"] == list[dict[str, typing.Any]] | None


def test_the_qiskit_backend_and_primitives():
    from qiskit import QuantumCircuit

    from undula.qiskit import EstimatorV2, SamplerV2, UndulaSimulator

    circuit = QuantumCircuit(2)
    circuit.ry(1, [0, 1])
    estimator = EstimatorV2(default_precision=0.1, seed=1)
    means = [e.run([(circuit, "ZZ")]).result()[0].data.evs for e in (estimator, pickled(estimator))]
    circuit.measure_all()
    model = undula.NoiseModel().add_readout(0.1, 0.2)
    backend = UndulaSimulator(seed_simulator=3, noise_model=model, basis_gates=["ry", "cx"])
    assert set(backend.target) == set(pickled(backend).target)
    counts = [b.run(circuit).result().get_counts() for b in (backend, pickled(backend))]
    sampler = SamplerV2.from_backend(backend)
    bits = [s.run([circuit]).result()[0].data.meas for s in (sampler, pickled(sampler))]
    assert means[0] == means[1] and counts[0] == counts[1] and bits[0] == bits[1]


def stored_things():
    """What version_1.pickle holds."""
    circuit = every_operation()
    simu = undula.NLSE_1d(0, 1, 1e-2, -1e-9, None, 0, 8, backend="cpu", quiet=True)
    simu.out_field(np.ones(8, complex), 1e-3, 1e-4, measure_every=5)
    return {
        "periodogram": undula.periodogram(in_bands(), "BLS", period=np.linspace(2, 2.6, 13)),
        "circuit": circuit,
        "stim": undula.Circuit.load(STIM),
        "noise": noise_model(),
        "run": undula.simulate(circuit, inputs=[0.4], noise=noise_model(), probabilities=True),
        "solver": simu,
    }


def test_pickles_of_version_1_open():
    old, new = pickle.loads(STORED.read_bytes()), stored_things()
    peaks = [one["periodogram"].best_periods(1)[0] for one in (old, new)]
    assert peaks[0].extra == pytest.approx(peaks[1].extra, rel=1e-4)
    assert peaks[0].period == peaks[1].period
    assert old["periodogram"].curve.band_names == ("r", "g")
    again = undula.simulate(old["circuit"], inputs=[0.4], noise=old["noise"], probabilities=True)
    assert again.probabilities == pytest.approx(old["run"].probabilities)
    assert again.probabilities == pytest.approx(new["run"].probabilities)
    rates = [
        np.hstack(undula.sample_detectors(one["stim"], 10**5, seed=1)).mean(0) for one in (old, new)
    ]
    assert rates[0] == pytest.approx(rates[1], abs=0.01)
    assert old["solver"].to_dict() == new["solver"].to_dict()
    assert old["solver"].last_run.power == pytest.approx(new["solver"].last_run.power)


def restored(thing, **changes):
    twin = type(thing).__new__(type(thing))
    twin.__setstate__(thing.__getstate__() | changes)
    return twin


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


@pytest.mark.parametrize("name", ["circuit", "stim", "periodogram", "curve"])
def test_newer_and_damaged_states_are_refused(name):
    thing = in_bands() if name == "curve" else stored_things()[name]
    data = thing.__getstate__()["packed"]
    heading, _, rest = data[:-4].partition(b"\0\1")
    for changes in {"format_version": 2}, {"packed": sealed(heading + b"\0\2" + rest)}:
        with pytest.raises(undula.InputError, match=r" 2, and this release reads"):
            restored(thing, **changes)
    flipped = [data[:i] + bytes([data[i] ^ 4]) + data[i + 1 :] for i in range(0, len(data), 7)]
    cut = [sealed(data[:i]) for i in range(0, len(data) - 4, 3)]
    for damaged in [b"", None, sealed(data), sealed(b"undula other\0\1" + rest), *flipped, *cut]:
        with pytest.raises(undula.InputError, match="damaged"):
            restored(thing, packed=damaged)
