"""BLS against astropy, against boxes fitted to the points, and on cases that others got wrong."""

import csv

import numpy as np
import pytest
from astropy.timeseries import BoxLeastSquares
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import medfilt

import undula
from period.transits import at_best, box_fit, circular_snr, dips, planet, search

PERIODS = np.geomspace(5.9, 0.41, 150)
DURATIONS = [0.05, 0.02, 0.2]
FIVE_TRIALS = {"period": [2, 2.25, 2.5, 2.75, 3], "duration": [0.2]}


def assert_same_epochs(ours, theirs, period):
    assert_allclose((ours - theirs + period / 2) % period, period / 2, rtol=0, atol=1e-8)


@pytest.mark.parametrize("objective", ["snr", "likelihood"])
def test_astropys_scan(backend, objective):
    curve = planet()
    expected = BoxLeastSquares(*curve).power(PERIODS, DURATIONS, objective=objective, oversample=7)
    options = {"objective": objective, "wrap": "astropy", "bins_per_duration": 7}
    result = search(curve, "BLS", period=PERIODS, duration=DURATIONS, backend=backend, **options)
    assert result.backend.startswith(backend)
    assert_allclose(result.power, expected.power, rtol=1e-8)
    for name in ("depth", "depth_snr", "duration"):
        assert_allclose(result.extras[name], expected[name], rtol=1e-8, err_msg=name)
    assert_same_epochs(result.extras["t0"], expected.transit_time, PERIODS)
    sde = (expected.power - expected.power.mean()) / expected.power.std()
    assert_allclose(result.extras["sde"], sde, atol=1e-8)


def test_points_on_edges_fall_as_in_astropy(backend):
    time = 0.02 * np.arange(1000)
    flux = np.random.default_rng(0).normal(1, 0.001, time.size)
    period = np.arange(400, 100, -3) / 100
    expected = BoxLeastSquares(time, flux).power(period, [0.1, 0.2], objective="snr")
    options = {"period": period, "duration": [0.1, 0.2], "backend": backend}
    assert_allclose(search((time, flux), "BLS", wrap="astropy", **options).power, expected.power)


def test_the_backend_called_astropy_has_its_scan():
    def power(**options):
        return search(planet(phase=0), "BLS", period=PERIODS, duration=DURATIONS, **options).power

    assert_array_equal(power(backend="AstroPy"), power(backend="reference", wrap="astropy"))
    assert_array_equal(power(backend="astropy", wrap="circular"), power(backend="reference"))
    assert (power(backend="astropy") != power(backend="reference")).any()


def test_the_circular_scan(backend):
    curve = planet(points=120, period=PERIODS[60], phase=0)
    periods = PERIODS[::6]
    result = search(curve, "BLS", period=periods, duration=DURATIONS, backend=backend)
    assert_allclose(result.power, [circular_snr(curve, p, DURATIONS) for p in periods], rtol=1e-9)

    t0, duration = (result.extras[name][:, None] for name in ("t0", "duration"))
    after_start = (curve[0] - t0 + duration / 2 + 2e-9) % periods[:, None]
    depth, snr = box_fit(curve, after_start < duration)
    assert_allclose(result.extras["depth"], depth, rtol=1e-9)
    assert_allclose(result.power, snr, rtol=1e-9)


def test_a_long_box_across_phase_zero_is_whole(backend):
    """The last bin is a tenth as long as the others."""
    period, time = 2.002, np.arange(20_000) * 0.00113
    inside = (time + 0.302) % period < 0.6
    curve = time, 1 - 0.01 * inside, np.full(time.size, 0.001)
    options = {"period": [period], "duration": [0.2, 0.6], "backend": backend}
    best = at_best(search(curve, "BLS", **options))
    assert best["power"] == pytest.approx(box_fit(curve, inside[None])[1][0], rel=1e-9)
    assert (best["depth"], best["duration"], best["t0"]) == pytest.approx((0.01, 0.6, 2.0))
    assert search(curve, "BLS", wrap="astropy", **options).power[0] < 0.8 * best["power"]


def test_the_default_grid_and_durations(backend):
    time, *rest = curve = planet(points=100, baseline=11.0)
    result = search(curve, "BLS", min_period=0.7, wrap="astropy", backend=backend)
    step, longest = 0.025 / np.ptp(time), np.ptp(time) / 2
    frequency, power = [], []
    for low, high in [(2.8, longest), (1.4, 2.8), (0.7, 1.4)]:
        trials = 1 / high + step * np.arange(np.ceil((1 / low - 1 / high) / step))
        durations = np.geomspace(max(0.01 * low, 0.01), 0.12 * low, 8)
        frequency += [*trials]
        power += [*BoxLeastSquares(time, *rest).power(1 / trials, durations, "snr").power]
    assert_array_equal(result.frequency, frequency)
    assert_allclose(result.power, power, rtol=1e-8)


def test_listed_periods_take_their_segments_durations(backend):
    curve = planet(points=100)
    settings = {"duration_min_frac": 0.02, "duration_max_frac": 0.08, "n_durations": 3}
    settings |= {"segment_factor": 3, "min_duration_days": 0, "bins_per_duration": 4}
    result = search(curve, "BLS", period=[0.31, 0.9, 1.0, 11.0], backend=backend, **settings)
    assert_array_equal(result.period, [11, 1, 0.9, 0.31])
    shares = np.array([0.02, 0.04, 0.08])
    lows = 0.31 * np.array([27, 3, 1, 1])
    expected = [
        circular_snr(curve, p, shares * low, 4) for p, low in zip(result.period, lows, strict=True)
    ]
    assert_allclose(result.power, expected, rtol=1e-9)


def test_the_least_duration_gives_way_to_the_longest_share():
    result = search(planet(), "BLS", period=[0.05, 0.07])
    assert_allclose(result.extras["duration"], 0.12 * 0.05)


@pytest.mark.parametrize("wrap", ["circular", "astropy"])
def test_periods_shorter_than_a_duration(backend, wrap):
    curve = planet(points=100)
    options = {"period": [0.01, 0.31, 2.1], "wrap": wrap, "backend": backend}
    with pytest.warns(undula.Notice, match="only with the durations shorter than itself"):
        result = search(curve, "BLS", duration=[0.05, 0.5], **options)
    alone = search(curve, "BLS", duration=[0.05], **options | {"period": [0.31]})
    assert result.power[0] > 0
    assert_array_equal(result.power[1:], [alone.power[0], 0])
    assert result.extras["duration"][2] == 0


def test_bands_add_their_squares(backend):
    curves = {"g": planet(seed=1), "r": planet(points=60, seed=2), "i": planet(points=3, seed=4)}
    options = {"period": PERIODS, "objective": "likelihood", "backend": backend}
    bands = {name: undula.LightCurve(*curve, domain="flux") for name, curve in curves.items()}
    result = undula.periodogram(undula.MultiBandLightCurve(bands), "BLS", **options)
    parts = [search(curve, "BLS", min_detections=3, **options).extras for curve in curves.values()]
    snr = np.array([part["depth_snr"] for part in parts])
    assert_allclose(result.power, (snr**2).sum(axis=0), rtol=1e-12)
    assert_allclose(result.extras["depth_snr"], np.sqrt(result.power))
    assert result.extras["sde"].std() == pytest.approx(1)
    for name in ("depth", "duration", "t0"):
        strongest = np.choose(snr.argmax(axis=0), [part[name] for part in parts])
        assert_array_equal(result.extras[name], strongest)


def test_unusable_points_are_left_out(backend):
    time, flux, error = dips()
    flux[7], error[9] = np.nan, 0
    with pytest.warns(undula.Notice, match="left out 2 of 1000"):
        result = search((time, flux, error), "BLS", backend=backend, **FIVE_TRIALS)
    assert (result.n_samples, result.best_period()) == (998, 2.5)
    assert result.power.max() == pytest.approx(85.78, abs=0.005)
    assert np.isfinite(result.power).all()


@pytest.mark.parametrize("shift", [0, -100, 2_457_000])
def test_epochs_lie_among_the_times(backend, shift):
    time, flux, error = (column[::-1] for column in dips())
    best = at_best(search((time + shift, flux, error), "BLS", backend=backend, **FIVE_TRIALS))
    assert (best["period"], best["depth"]) == pytest.approx((2.5, 0.01))
    assert best["power"] == pytest.approx(85.79, abs=0.005)
    assert best["t0"] == pytest.approx(shift + 1, abs=1e-8, rel=0)


def test_a_long_gap_changes_no_duration(backend):
    time, flux, error = dips()
    curve = np.append(time, time + 500), np.tile(flux, 2), np.tile(error, 2)
    best = at_best(search(curve, "BLS", backend=backend, **FIVE_TRIALS))
    assert (best["duration"], best["depth"]) == pytest.approx((0.2, 0.01))
    assert best["power"] == pytest.approx(121.33, abs=0.005)


def test_more_bins_than_vectors_can_number(fast_backend):
    options = {"period": [600.0], "duration": [0.01, 0.03]}
    curve = planet(baseline=2000.0)
    result = search(curve, "BLS", backend=fast_backend, **options)
    assert_allclose(result.power, search(curve, "BLS", backend="reference", **options).power)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"duration": []}, undula.InputError, "1 to 1024 durations"),
        ({"duration": [0.1, -1]}, undula.InputError, "duration"),
        ({"duration": [90]}, undula.InputError, "no shorter than the longest period"),
        ({"duration": [1e-7]}, undula.LimitError, "try longer durations"),
        ({"period": [1e-9], "duration": [1e-13]}, undula.InputError, "lost in the baseline"),
        ({"min_period": 1e-7}, undula.LimitError, "raise min_period"),
        ({"segment_factor": 1}, undula.InputError, "segment_factor"),
    ],
)
def test_what_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        search(planet(), "BLS", **options)


def test_listed_durations_replace_the_shares():
    with pytest.warns(undula.Notice, match="n_durations has no effect"):
        search(dips(), "BLS", n_durations=3, **FIVE_TRIALS)


def test_a_real_planet(shared_data, fast_backend):
    folder, name = shared_data / "period" / "data", "EPIC206154641.csv"
    with open(folder / "expected.tsv") as table:
        rows = csv.DictReader(table, delimiter="\t")
        row = next(row for row in rows if (row["file"], row["method"]) == (name, "BLS"))
    time, flux = np.loadtxt(folder / name, delimiter=",", unpack=True)
    options = {"min_period": 1, "max_period": 10, "wrap": "astropy", "backend": fast_backend}
    result = search((time, flux / medfilt(flux, 25)), "BLS", **options)
    best = at_best(result)
    assert result.power.size == int(row["n_trials"])
    assert best["period"] == pytest.approx(float(row["best_period"]), rel=1e-8)
    assert best["power"] == pytest.approx(float(row["best_power"]), rel=1e-8)
    for extra, value in (pair.split("=") for pair in row["extras"].split(";")):
        assert best[extra] == pytest.approx(float(value), rel=1e-8 if extra == "t0" else 5e-4)
