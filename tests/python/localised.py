"""A script for test_locales.py: all that is read, written and said, in each locale that is named
and then in "C". It runs in a folder of inputs, and prints a line of JSON for each."""

import hashlib
import json
import locale
import os
import pickle
import re
import sys
import warnings
from pathlib import Path

import numpy as np

import undula

QASM = """OPENQASM 3.0; include "stdgates.inc"; input float theta; qubit[3] q;
const float x = 1.5e-1; rx(x + .25 * theta) q[0]; pow(0.5) @ cx q[0], q[1]; ry(sin(2.5)) q[2];"""
STIM = "x_error(0.125) 0\ndepolarize1(2.5e-1) 1\niswap 0 1\nM 0 1\nobservable_include(0) rec[-1]"
SEARCH = {"min_period": "0.55", "max_period": 3.5, "n_best": 2}


def told(result):
    """Its explanation, less what a clock has measured."""
    return re.sub(r"[\d.e+-]+ m?s\b", "", result.explain())


def digest(array):
    return hashlib.sha256(np.ascontiguousarray(array)).hexdigest()


def tables():
    for path in sorted(Path("tables").iterdir()):
        result = undula.periodogram(path, **SEARCH)
        yield digest(result.power), digest(result.curve.time), told(result)
    yield undula.periodogram("tables/binary.fits", hdu="lightcurve", time="time").n_samples
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        for _ in range(2):
            methods = ["GLS", "BLS", "STRING-LENGTH"]
            yield repr(undula.batch_periodograms("tables", methods, sink=name, **SEARCH))
        yield digest(np.fromfile(name, np.uint8))
        os.remove(name)


def beam(backend="CPU", side=24, **keywords):
    solver = undula.NLSE(0.5, 1e-3, 1.5e-3, -1.5e-9, None, 0, side, side, backend=backend)
    start = np.exp(-(solver.XX**2 + solver.YY**2) / 1e-7).astype(complex)
    return solver, solver.out_field(start, 0.025, 0.0125, splitting="YOSHIDA", **keywords)


def waves():
    for _ in range(2):
        solver, field = beam(checkpoint="saved")
        yield digest(field), told(solver), digest(np.fromfile("saved", np.uint8))
    os.remove("saved")


def circuits():
    model = undula.NoiseModel().add(undula.noise.depolarizing(0.0625), "rx")
    model.save("noise.json")
    yield Path("noise.json").read_text()
    for method in ("DENSITY_MATRIX", "pauli_propagation"):
        options = {"noise": "noise.json", "method": method, "memory_limit": "1.5GiB"}
        run = undula.expectation(QASM, "0.5 ZIZ - 2.5e-1 IYX", inputs=[0.75], **options)
        yield run.value, told(run)
    built = undula.Circuit.load(QASM)
    built.rz(0.125 * built.add_input("phi") + 1.5, 0)
    yield digest(undula.statevector(pickle.loads(pickle.dumps(built)), inputs=[0.5, 0.25]))
    yield str(undula.analyze(QASM, inputs=[0.5]))
    yield digest(undula.sample_detectors(STIM, 100, seed=1).logicals)


def refusals():
    for call in (
        lambda: undula.periodogram("tables/plain.csv", min_period=-0.5),
        lambda: undula.periodogram("tables/plain.csv", min_period="0,5"),
        lambda: undula.periodogram("tables/plain.csv", MIN_PERIOD=2.5, max_period=1.5),
        lambda: undula.periodogram("tables/plain.csv", min_period=0.01, memory_limit=1536),
        lambda: undula.simulate("X_ERROR(1.5) 0\nM 0"),
        lambda: undula.simulate("H 0\n", noise='{"format_version": 1, "errors": {"a": 0.5}}'),
        lambda: undula.simulate("H 0\n", noise='{"format_version": 1.5, "errors": []}'),
    ):
        try:
            yield call()
        except undula.Error as error:
            yield str(error)


def kernels():
    """The cache's entries are named for their sources."""
    for ask in (
        lambda backend: beam(backend)[1],
        lambda backend: undula.periodogram("tables/plain.csv", backend=backend, **SEARCH).power,
        lambda backend: undula.statevector(QASM, inputs=[0.75], backend=backend),
    ):
        wanted = ask("cpu")
        np.testing.assert_allclose(ask("opencl"), wanted, rtol=0, atol=1e-8 * abs(wanted).max())
    yield sorted(path.name for path in Path(os.environ["UNDULA_CACHE_DIR"]).rglob("*"))


parts = [globals()[name] for name in sys.argv[1].split()]
for letters, numbers in [*(pair.split() for pair in sys.argv[2:]), ("C", "C")]:
    locale.setlocale(locale.LC_CTYPE, letters)
    locale.setlocale(locale.LC_NUMERIC, numbers)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        said = [line for part in parts for line in part()]
    assert locale.setlocale(locale.LC_NUMERIC) == numbers
    assert (locale.localeconv()["decimal_point"] == ".") == (numbers == "C")
    print(json.dumps([*said, *(str(notice.message) for notice in notices)]))
