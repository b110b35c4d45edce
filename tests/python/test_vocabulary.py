"""What has one name in one solver, language or command has it in the others."""

import dataclasses
import json
import pickle

import numpy as np
import pytest

import undula
from undula._core import ffi

TIMES = np.sort(np.random.default_rng(1).uniform(0, 30, 50))
CURVE = TIMES, np.sin(3 * TIMES)
BELL = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; h q[0]; cx q[0],q[1];'


def beam(**keywords):
    return undula.NLSE_1d(0, 1, 1e-2, -1e-9, NX=32, quiet=True, **keywords)


def last_run():
    solver = beam(V=None, L=0)
    solver.out_field(np.ones(32, complex), 1e-3)
    return solver.last_run


RESULTS = {
    "periodogram": lambda: undula.periodogram(CURVE),
    "methods": lambda: undula.periodogram(CURVE, ["GLS", "PDM"]),
    "false alarms": lambda: undula.multiband_fap(CURVE, n_bootstrap=2),
    "wave": last_run,
    "counts": lambda: undula.simulate(BELL, quiet=True),
    "value": lambda: undula.expectation(BELL, "ZZ"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_has_its_time_and_its_reasons(kind):
    result = pickle.loads(pickle.dumps(RESULTS[kind]()))
    assert result.seconds > 0
    assert "backend cpu" in result.explain()


@pytest.mark.parametrize(
    ("kind", "struct"),
    [
        (undula.Device, "undula_device_info"),
        (undula.VerificationRow, "undula_verify_row"),
        (undula.TuningRow, "undula_tune_row"),
        (undula.WaveMethodInfo, "undula_wave_method_info"),
        (undula.CircuitMethodInfo, "undula_circuit_method_info"),
    ],
)
def test_a_record_has_the_fields_of_its_struct(kind, struct):
    assert {field.name for field in dataclasses.fields(kind)} == dict(
        ffi.typeof(struct).fields
    ).keys()


def test_the_listed_wave_methods_are_those_that_the_option_takes(cli):
    methods = undula.list_methods("wave")
    with pytest.raises(undula.UnknownMethodError, match=", ".join(m.name for m in methods) + "$"):
        beam(V=None, L=0).out_field(np.ones(32, complex), 1e-3, method="other")
    printed = [json.loads(line) for line in cli("methods", "wave", "--json").stdout.splitlines()]
    assert [(m["name"], tuple(m["options"])) for m in printed] == [
        (m.name, m.options) for m in methods
    ]
    assert all(method.summary in cli("methods").stdout for method in methods)


def test_a_wave_solver_takes_the_names_of_the_options():
    old = beam(V=1e-6, L=0.5, wvl=1e-6, Isat=9)
    new = beam(potential=1e-6, medium_length=0.5, wavelength=1e-6, isat=9)
    assert new.to_dict() == old.to_dict()
    new.potential = None
    assert (new.V, new.wavelength) == (None, 1e-6)
    assert repr(new).startswith("<NLSE_1d solver of 32 points, on ")
    gas = undula.GPE_1d(0, atoms=100, window=1e-4, g=0, potential=None, mass=1e-25)
    assert (gas.N, gas.m) == (100, 1e-25)
    with pytest.raises(undula.InputTypeError, match="wvl and wavelength are one option"):
        beam(V=None, L=0, wvl=1e-6, wavelength=2e-6)


def test_a_catalogue_takes_output_and_tells_its_backend_and_time(tmp_path):
    path = tmp_path / "rows.csv"
    summary = undula.batch_periodograms([CURVE], output=path, backend="cpu")
    assert (summary.sink, summary.backend, summary.n_done) == (str(path), "cpu", 1)
    assert summary.seconds > 0 and path.exists()
    with pytest.raises(undula.InputError, match="sink and output are one option"):
        undula.batch_periodograms([CURVE], output=path, sink=path)


def test_a_bootstrap_takes_seed():
    def chances(**seed):
        noise = np.random.default_rng(2).normal(size=TIMES.size)
        found = undula.periodogram((TIMES, noise), mb_fap_bootstrap=30, **seed).best_periods()
        return [peak.extra["fap"] for peak in found]

    assert chances(seed=5) == chances(mb_fap_seed=5) != chances(seed=6)
