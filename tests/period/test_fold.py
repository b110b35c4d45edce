"""What PDM and CE share: folding, on every backend."""

import csv
import platform
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.fold_helpers import defined_power, dense, sawtooth
from period.helpers import JULIAN, regular, survey

pytestmark = pytest.mark.parametrize("method", ["PDM", "CE"])

FREQUENCY = np.linspace(0.1037, 3.0011, 203)
BY_EDGES = "folded by the bins' edges"


def search(curve, method, **options):
    if not {"frequency", "period", "min_period"} & set(options):
        options["frequency"] = FREQUENCY
    return undula.periodogram(curve, method, **{"backend": "cpu"} | options)


def assert_as_defined(curve, result, **settings):
    expected = defined_power(result.method, curve, result.period, **settings)
    assert_allclose(result.power, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("points", [20, 33, 301, 5000])
def test_the_definition(method, backend, points):
    curve = survey(points)
    result = search(curve, method, backend=backend)
    assert (result.backend.split(":")[0], result.objective_sense) == (backend, "min")
    assert_as_defined(curve, result)


def test_the_oracle(method, backend, shared_data):
    oracle = runpy.run_path(shared_data / "period" / "oracle.py")
    time, value, _ = curve = survey()
    expected = oracle["pdm" if method == "PDM" else "conditional_entropy"](time, value, FREQUENCY)
    assert_allclose(search(curve, method, backend=backend).power, expected, rtol=1e-9)


def test_real_stars(method, fast_backend, shared_data):
    folder = shared_data / "period" / "data"
    with (folder / "expected.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["method"] == method]
    assert len(rows) == 2
    for row in rows:
        limits = {"min_period": float(row["period_min"]), "max_period": float(row["period_max"])}
        result = search(folder / row["file"], method, backend=fast_backend, **limits)
        assert result.power.size == int(row["n_trials"])
        assert_allclose(result.period[result.power.argmin()], float(row["best_period"]), rtol=1e-8)
        assert_allclose(result.power.min(), float(row["best_power"]), rtol=1e-8)


@pytest.mark.parametrize("trials", [1, 7, 9, 65])
def test_a_list_of_periods(method, backend, trials):
    curve, periods = survey(), np.geomspace(0.0317, 9001, trials)
    result = search(curve, method, period=periods, backend=backend)
    assert_array_equal(result.period, periods[::-1])
    assert_as_defined(curve, result)


@pytest.mark.parametrize("simd", [None, "sse2"])
@pytest.mark.parametrize("frequency", [np.arange(1, 200) / 60, 1e4 + np.arange(50) / 30])
def test_the_host_rounds_points_on_edges_as_defined(method, frequency, simd, monkeypatch):
    use_simd(monkeypatch, simd)
    curve = np.arange(130.0), np.random.default_rng(1).normal(size=130)
    for backend in "reference", "cpu":
        assert_as_defined(curve, search(curve, method, frequency=frequency, backend=backend))


def use_simd(monkeypatch, simd):
    if simd and platform.machine() != "x86_64":
        pytest.skip(f"this processor has no {simd}")
    if simd:
        monkeypatch.setenv("UNDULA_SIMD", simd)


@pytest.mark.parametrize("simd", [None, "sse2"])
@pytest.mark.parametrize("kind", ["even", "random", "nights", "repeated"])
def test_folding_by_edges_changes_nothing(method, kind, simd, monkeypatch):
    use_simd(monkeypatch, simd)
    curve, frequency = dense(kind), np.r_[np.arange(0, 200) / 240, np.arange(1, 50) / 1.5]
    result = search(curve, method, frequency=frequency)
    assert BY_EDGES in result.explain()
    assert_as_defined(curve, result)
    by_points = search(curve, method, frequency=result.frequency[:100])
    assert BY_EDGES not in by_points.explain()
    assert_array_equal(by_points.power, result.power[:100])


def test_folding_by_edges_sorts_the_points(method):
    time, value = dense("repeated")
    order, frequency = np.random.default_rng(1).permutation(time.size), np.arange(1100) / 1200
    result = search((time[order], value[order]), method, frequency=frequency)
    assert BY_EDGES in result.explain()
    assert_allclose(result.power, search((time, value), method, frequency=frequency).power, 1e-12)


def test_more_points_than_sixteen_bits_count(method, fast_backend):
    time, value = dense("random", 70_000)
    value[0] = 100  # leaves all the others in one level
    frequency = np.r_[0, np.linspace(0.01, 1, 150), 2000.1]
    for curve in (time, value), (time[1:], value[1:]):
        result = search(curve, method, frequency=frequency, backend=fast_backend)
        expected = defined_power(method, curve, [*result.period[::30], 1 / 2000.1])
        assert_allclose(np.r_[result.power[::30], result.power[-1]], expected, rtol=1e-9)


def test_any_number_of_threads(method):
    frequency = np.linspace(0, 40, 3001)
    one, *others = (
        search(dense("even"), method, frequency=frequency, threads=n) for n in (1, 2, 5)
    )
    for other in others:
        assert_array_equal(other.power, one.power)


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1e200, 0), (2.0**-1000, 0), (1, 1e6)])
def test_units_errors_and_order_do_not_matter(method, backend, scale, offset):
    time, value, error = survey()
    value = np.round(value * 2**20) / 2**20
    expected = search((time, value), method, backend=backend).power
    changed = (time - 2 * JULIAN)[::-1], (scale * value + offset)[::-1], error**20
    assert_allclose(search(changed, method, backend=backend).power, expected, rtol=1e-9)


def test_single_precision_on_julian_dates(method, fast_backend):
    days = 15 * np.arange(200) + 3 * np.sin(np.arange(200))
    curve, frequency = (JULIAN + days, np.sin(40 * np.pi * days)), np.linspace(19.99, 20.01, 301)
    result = search(curve, method, frequency=frequency, precision="single", backend=fast_backend)
    assert result.frequency[result.power.argmin()] == pytest.approx(20)
    assert_allclose(result.power, defined_power(method, curve, result.period), atol=5e-6)


def test_a_constant_curve_has_no_peak(method, backend):
    index = np.arange(180)
    curve = index + 0.1 * np.sin(index), np.full(180, 0.1), 1.0 + index % 3
    with pytest.warns(undula.Notice, match="no period to find"):
        result = search(curve, method, backend=backend)
    assert_array_equal(result.power, 1 if method == "PDM" else 0)
    assert result.best_periods() == []


def test_a_perfect_fold_is_zero(method, backend):
    """The frequency 1/3 is rounded down, which must not split the points at phase 0."""
    time = np.arange(90.0)
    curve = time, np.array([0.1, 0.7, 0.3])[np.arange(90) % 3]
    settings = {"n_bins": 4, "n_covers": 2} if method == "PDM" else {}
    result = search(curve, method, period=[2.9, 3, 3.1], backend=backend, **settings)
    assert 0 <= result.power[1] < 1e-28
    assert result.best_period() == 3


@pytest.mark.parametrize("trials", [17, 1601])
def test_a_grid_from_zero(method, backend, trials):
    result = search(regular(), method, frequency=np.linspace(0, 0.4, trials), backend=backend)
    assert np.isfinite(result.power).all()
    expected = defined_power(method, regular(), [np.inf, 8])
    assert_allclose(result.power[[0, (trials - 1) * 5 // 16]], expected, atol=1e-12)
    assert all(np.isfinite(peak.period) for peak in result.best_periods())


def test_the_default_grid_finds_a_sawtooth(method):
    days = np.random.default_rng(5).uniform(0, 60, 400)
    result = undula.periodogram(sawtooth(days), method)
    assert result.frequency[-1] == pytest.approx(2.5 / np.median(np.diff(np.sort(days))), rel=1e-3)
    assert result.best_period() == pytest.approx(1.2345, rel=0.003)


def test_the_last_point_is_on_an_edge_all_along_the_default_grid(method, backend):
    curve = survey(40, baseline=20.0)
    assert_as_defined(curve, undula.periodogram(curve, method, backend=backend))


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize(
    ("cadence", "grid"),
    [
        (1, {"frequency": np.arange(200) / 60}),
        (1, {"frequency": 1e4 + np.arange(50) / 30}),
        (1, {"frequency": 7e9 + np.arange(50) / 30}),
        (0.1, {"frequency": np.linspace(0, 1e5 + 1 / 3, 101)}),
        (0.02, {"period": np.arange(1, 200) / 100}),
        (1 / 48, {"min_period": 0.05}),
        (0.1, {"minimum_frequency": 0, "min_period": 0.3}),
        (1e-90, {"min_period": 3e-90}),
    ],
)
def test_a_device_rounds_points_on_edges_as_defined(method, opencl, precision, cadence, grid):
    curve = cadence * np.arange(121.0), np.random.default_rng(1).normal(size=121)
    result = search(curve, method, backend=opencl, precision=precision, **grid)
    expected = defined_power(method, curve, result.period)
    assert_allclose(result.power, expected, atol=1e-12 if precision == "double" else 5e-6)


def test_bands_are_averaged(method, backend):
    sizes = {"g": 80, "r": 35, "i": 12, "z": 9}
    bands = {name: survey(size, seed=size)[:2] for name, size in sizes.items()}
    table = {
        "time": np.concatenate([time for time, _ in bands.values()]),
        "mag": np.concatenate([k + k * mag for k, (_, mag) in enumerate(bands.values(), 1)]),
        "band": np.repeat(list(sizes), list(sizes.values())),
    }
    with pytest.warns(undula.Notice, match="z"):
        result = search(table, method, band="band", backend=backend)
    powers = [defined_power(method, bands[name], result.period) for name in "gri"]
    weights = [70, 25, 2] if method == "PDM" else [80, 35, 12]
    assert result.n_samples == 127
    assert_allclose(result.power, np.average(powers, axis=0, weights=weights), rtol=1e-9)


def test_curves_of_unequal_sizes_share_a_launch(method, opencl):
    curves = [survey(points, days) for points, days in ((41, 30.0), (333, 200.0), (77, 90.0))]
    options = {"min_period": 0.5}
    rows = undula.batch_periodograms(curves, method, backend=opencl, **options).rows
    for curve, row in zip(curves, rows, strict=True):
        assert row["backend"].startswith("opencl")
        assert row["power_1"] == pytest.approx(search(curve, method, **options).power.min(), 1e-9)


def test_a_small_device(method, cli, opencl, tmp_path):
    """It has no doubles, and room for a few tables, then for one, then for none."""
    curve, path, saved = survey(), tmp_path / "star.txt", tmp_path / "power.csv"
    np.savetxt(path, np.transpose(curve))
    name = "n_bins" if method == "PDM" else "n_phase_bins"
    limits = {"UNDULA_DEVICE_LIMITS": "double=0,local=16384,group=64"}
    for bins in 40, 350, 1000:
        flags = [f"--{name.replace('_', '-')}={bins}", "--period=0.731,1.113,7.77"]
        flags += ["--method", method, "--backend=opencl", "--save-periodogram", saved]
        done = cli("period", path, *flags, env=limits)
        assert ("local memory" in done.stderr) == (bins == 1000)
        found = np.genfromtxt(saved, delimiter=",", names=True)
        expected = defined_power(method, curve, found["period"], **{name: bins})
        assert_allclose(found["power"], expected, atol=5e-6)


def test_an_index_that_outgrows_the_caches_is_not_made_for_few_trials(method):
    """Its look-ups would cost more than folding the points."""
    result = search(dense("nights", 1_000_000), method, frequency=np.linspace(0.1, 200, 140))
    assert BY_EDGES not in result.explain()
