"""What BLS and the binned TLS must both do."""

import csv
import platform
import signal
import threading
import time as clock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import regular
from period.transits import at_best, dips, planet, search

PERIODS = np.geomspace(5.9, 0.41, 60)
SCANS = {
    "circular": {"method": "BLS"},
    "astropy": {"method": "BLS", "wrap": "astropy", "objective": "likelihood"},
    "templates": {"method": "TLS"},
}
each_method = pytest.mark.parametrize("method", ["BLS", "TLS"])
each_scan = pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)


def hard_curves():
    """Those on which bounds are loose, or many boxes tie."""
    time, flux, error = planet()
    random = np.random.default_rng(5)
    wild = error * 10 ** random.uniform(-4, 4, error.size)
    heavy = np.where(np.arange(error.size) == 7, 1e-7, error)
    yield "wild errors", (time, random.normal(1, wild), wild)
    yield "one heavy point", (time, flux, heavy)
    yield "twenty points", planet(points=20)
    yield "two times", (time[0] + (np.arange(time.size) % 2), flux, error)
    yield "one outlier", (time, np.where(np.arange(time.size) == 7, 1e9, flux), error)
    yield "no noise", dips()


@each_scan
def test_fast_loops_find_the_references_dips(fast_backend, scan):
    for name, curve in hard_curves():
        result = search(curve, period=PERIODS, backend=fast_backend, **scan)
        expected = search(curve, period=PERIODS, backend="reference", **scan)
        assert_allclose(result.power, expected.power, 1e-12, 1e-9, err_msg=name)
        if scan["method"] == "BLS" or fast_backend == "cpu":
            for extra in ("t0", "duration"):
                assert_array_equal(result.extras[extra], expected.extras[extra], err_msg=name)


@each_scan
def test_a_long_curve_is_folded_at_several_periods_together(scan):
    """Neither the points nor the trials fill their last group."""
    curve, period = planet(points=270_001), np.linspace(2, 2.2, 11)
    result, expected = (
        search(curve, period=period, backend=backend, **scan) for backend in ("cpu", "reference")
    )
    assert_allclose(result.power, expected.power, rtol=1e-12)
    assert_array_equal(result.extras["t0"], expected.extras["t0"])


@each_method
def test_ctrl_c_stops_a_long_search(backend, method):
    curve = planet(points=65_000, baseline=1470.0)
    search(curve, method, period=[2], backend=backend)  # compiles the kernel
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    start = clock.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            search(curve, method, oversample=20, backend=backend)
    finally:
        timer.cancel()
    assert clock.monotonic() - start < 3


def run_program(cli, folder, curve, scan, *flags, **environment):
    """The spectrum that the program finds, and what it reports."""
    np.savetxt(folder / "star.csv", np.transpose(curve), "%.17g", ",", header="time,flux,flux_err")
    options = [f"--{name}={value}" for name, value in scan.items()]
    options += ["--min-period=1.9", "--max-period=2.3", "--save-periodogram", folder / "out.csv"]
    report = cli.json("period", folder / "star.csv", *options, *flags, env=environment)
    with open(folder / "out.csv") as table:
        return np.array([float(row["power"]) for row in csv.DictReader(table)]), report


@each_scan
def test_narrow_vectors_and_thread_counts_change_nothing(cli, tmp_path, scan):
    curve = planet(points=3000)
    expected = search(curve, min_period=1.9, max_period=2.3, backend="cpu", threads=1, **scan)
    narrowest = {"UNDULA_SIMD": "sse2"} if "x86" in platform.machine() else {}
    power, _ = run_program(cli, tmp_path, curve, scan, "--backend=cpu", "--threads=3", **narrowest)
    assert_allclose(power, expected.power, rtol=1e-9)


@each_scan
def test_a_small_device_without_doubles(cli, tmp_path, opencl, scan):
    """BLS has more bins there than local memory holds."""
    curve = planet(phase=0)
    limits = {"UNDULA_DEVICE_LIMITS": "double=0,local=16384,group=64"}
    power, report = run_program(cli, tmp_path, curve, scan, f"--backend={opencl}", **limits)
    assert report["backend"].startswith(opencl)
    expected = search(curve, min_period=1.9, max_period=2.3, backend="reference", **scan)
    assert_allclose(power, expected.power, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "scan", [{"method": "BLS", "bins-per-duration": 100}, {"method": "TLS", "n-phase-bins": 1024}]
)
def test_what_local_memory_cannot_hold_goes_to_the_cpu(cli, tmp_path, opencl, scan):
    limits = {"UNDULA_DEVICE_LIMITS": "local=16384"}
    _, report = run_program(cli, tmp_path, planet(), scan, f"--backend={opencl}", **limits)
    assert report["backend"] == "cpu"


@each_method
def test_single_precision_on_julian_dates(fast_backend, method):
    curve = planet(points=600, baseline=3000.0, period=0.7)
    options = {"min_period": 0.6999, "max_period": 0.7001, "backend": fast_backend}
    single, double = (search(curve, method, precision=p, **options) for p in ("single", "double"))
    assert single.best_period() == double.best_period() == pytest.approx(0.7, abs=1e-5)
    assert at_best(single)["t0"] == at_best(double)["t0"]


@each_method
def test_the_range_that_was_asked_for(backend, method):
    curve = dips(period=0.37, duration=0.03)
    with pytest.warns(undula.Notice, match="stops at 9.995 d, not at 15 d"):
        result = search(
            curve, method, min_period=0.25, max_period=15, oversample=1, backend=backend
        )
    assert result.best_period() == pytest.approx(0.37, abs=0.001)
    assert result.period[[0, -1]] == pytest.approx([9.995, 0.25], rel=0.001)


@each_method
@pytest.mark.parametrize(
    ("flux_unit", "error_unit"), [(1, 1e-3), (1, 1e3), (1e-8, 1e-8), (1e200, 1e200)]
)
def test_units_change_neither_period_nor_sde(backend, method, flux_unit, error_unit):
    time, flux, error = dips()
    options = {"period": np.linspace(2, 3, 41), "backend": backend}
    expected = at_best(search((time, flux, error), method, **options))
    best = at_best(search((time, flux * flux_unit, error * error_unit), method, **options))
    sde = "sde" if method == "BLS" else "power"
    assert best["period"] == expected["period"] == 2.5
    assert best[sde] == pytest.approx(expected[sde], rel=1e-9)
    assert best["depth"] == pytest.approx(expected["depth"] * flux_unit, rel=1e-9, abs=0)


@each_method
@pytest.mark.parametrize("unit", [1, 1e-8])
def test_bare_arrays_with_the_default_settings(method, unit):
    time, flux, error = dips()
    with pytest.warns(undula.Notice, match="taken as flux"):
        best = at_best(undula.periodogram((time + 2_457_000, flux * unit, error * unit), method))
    assert best["period"] == pytest.approx(2.5, abs=0.005)
    assert best["t0"] == pytest.approx(2_457_001, abs=0.03, rel=0)
    assert best["depth"] / unit == pytest.approx(0.01, rel=0.1)


@each_method
def test_magnitudes_become_flux(method):
    time, flux, error = planet()
    magnitudes = time, 20 - 2.5 * np.log10(flux), 2.5 / np.log(10) * error / flux
    result = undula.periodogram(magnitudes, method, period=PERIODS)
    expected = search((time, flux, error), method, period=PERIODS)
    assert_allclose(result.power, expected.power, atol=1e-8)
    assert_allclose(result.extras["depth"], 1e-8 * expected.extras["depth"], rtol=1e-8)


@each_method
def test_listed_trials_come_back(backend, method):
    result = search(regular(), method, period=[3, 5, 8, 13], backend=backend)
    assert_array_equal(result.period, [13, 8, 5, 3])
    assert result.best_period() == 8


@each_method
@pytest.mark.parametrize("frequency", [[0], [0, 1e-320, 1 / 2.1]])
def test_no_dip_at_frequency_zero(backend, method, frequency):
    result = search(planet(), method, frequency=frequency, backend=backend)
    assert_array_equal(result.extras["depth"] > 0, np.array(frequency) > 0.1)
    assert all(np.isfinite(column).all() for column in [result.power, *result.extras.values()])


@each_method
def test_a_constant_has_no_dip(backend, method):
    time, _, error = planet()
    with pytest.warns(undula.Notice, match="every value is 0.1"):
        result = search((time, np.full(300, 0.1), error), method, period=PERIODS, backend=backend)
    assert not result.power.any()
    assert not result.extras["depth"].any()
    assert result.best_periods() == []


@each_method
def test_what_is_refused(method):
    time, flux, error = planet()
    with pytest.raises(undula.InputError, match="above duration_max_frac"):
        search((time, flux), method, duration_min_frac=0.2)
    with pytest.raises(undula.InputError, match="power out of range"):
        search((time, flux * 1e300), method)
    error[3] = 1e-12
    with pytest.raises(undula.InputError, match="an error of 1e-12 leaves the other points no"):
        search((time, flux, error), method)


@each_method
def test_many_curves_in_one_launch(opencl, method):
    curves = [planet(50 + 40 * k, baseline=5.0 + 3 * k, period=1.1 + 0.2 * k) for k in range(5)]
    options = {"min_period": 1, "domain": "flux", "n_best": 1}
    batch = undula.batch_periodograms(curves, method, backend=opencl, **options)
    assert batch.n_done == len(curves)
    for row, curve in zip(batch.rows, curves, strict=True):
        best = at_best(search(curve, method, min_period=1, backend="reference"))
        assert row["backend"].startswith(opencl)
        assert row["best_period"] == best["period"]
        assert row["power_1"] == pytest.approx(best["power"], rel=1e-9)
