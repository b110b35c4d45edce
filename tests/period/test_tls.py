"""The binned TLS against templates fitted to the points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.transits import at_best, dips, planet, search, template_fit

PERIODS = np.geomspace(5.9, 0.41, 20)
EXTRAS = ("sr", "depth", "duration", "t0")


def assert_fits(result, expected):
    expected = np.transpose(expected)
    for name, column in zip(EXTRAS[:3], expected, strict=False):
        assert_allclose(result.extras[name], column, rtol=1e-9, err_msg=name)
    assert_allclose(result.extras["t0"], expected[3], rtol=0, atol=1e-8)
    assert_allclose(result.power, (expected[0] - expected[0].mean()) / expected[0].std(), atol=1e-9)


def test_the_default_templates(backend):
    curve = planet(points=900, period=PERIODS[7], phase=0)
    result = search(curve, "TLS", period=PERIODS, backend=backend)
    assert result.backend.startswith(backend)
    assert result.best_period() == PERIODS[7]
    assert_fits(result, [template_fit(curve, period) for period in PERIODS])


def test_every_setting(backend):
    curve = planet()
    settings = {"n_phase_bins": 37, "duration_min_frac": 0.03, "duration_max_frac": 0.99}
    settings |= {"n_durations": 4, "limb_dark_u1": 0.9, "limb_dark_u2": -0.2}
    result = search(curve, "TLS", period=PERIODS, backend=backend, **settings)
    assert_fits(result, [template_fit(curve, p, 37, (1, 4, 11, 36), 0.9, -0.2) for p in PERIODS])


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 1e-4)])
def test_one_point_with_nearly_all_the_weight(fast_backend, precision, tolerance):
    """The variance of a template over it is 1e-7 of its mean square."""
    _, flux, error = curve = planet()
    flux[7], error[7] = 0.99, 3e-8
    result = search(curve, "TLS", period=PERIODS, backend=fast_backend, precision=precision)
    expected = [template_fit(curve, period)[0] for period in PERIODS]
    assert_allclose(result.extras["sr"], expected, rtol=tolerance)


@pytest.mark.parametrize(
    ("settings", "cycles"),
    [
        ({}, 0.01),
        ({"oversample": 1, "duration_min_frac": 0.04}, 0.05),
        ({"grid_oversample": 4}, 0.005),
    ],
)
def test_the_grid(settings, cycles):
    result = search(planet(), "TLS", **settings)
    assert_allclose(result.frequency[0], 2 / result.baseline)
    assert_allclose(np.diff(result.frequency), cycles / result.baseline)
    assert result.frequency[-1] < 2 <= result.frequency[-1] + cycles / result.baseline


def test_the_epoch_lies_among_julian_dates(backend):
    time, flux, error = dips()
    result = search((time + 2_457_000, flux, error), "TLS", min_period=2, backend=backend)
    best = at_best(result)
    assert best["period"] == pytest.approx(2.5, abs=0.005)
    assert best["t0"] == pytest.approx(2_457_001, abs=0.03, rel=0)


def test_a_long_gap_changes_no_duration(backend):
    time, flux, error = dips()
    curve = np.append(time, time + 500), np.tile(flux, 2), np.tile(error, 2)
    settings = {"period": [2, 2.25, 2.5, 2.75, 3], "n_durations": 20, "backend": backend}
    best = at_best(search(curve, "TLS", **settings))
    assert best["period"] == 2.5
    assert (best["duration"], best["depth"]) == pytest.approx((0.2, 0.01), rel=0.12)


def test_of_templates_that_fit_alike_the_first_wins(backend):
    time = np.append(0, np.arange(1, 32) + 0.3) / 32
    flux = np.where(np.arange(32) == 9, 0.9, 1.0)
    best = at_best(search((time, flux), "TLS", period=[1], backend=backend))
    assert_array_equal([best["duration"] * 256, best["t0"] * 256], [3, 72 + 1.5])


def test_too_few_bins_for_the_shortest_share():
    with pytest.warns(undula.Notice, match="raise n_phase_bins"):
        search(planet(), "TLS", period=PERIODS, n_phase_bins=16)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"limb_dark_u1": 0.9}, undula.InputError, "negative brightness"),
        ({"n_phase_bins": 65536}, undula.LimitError, "lower n_phase_bins"),
        ({"min_period": 1e-7}, undula.LimitError, "raise min_period"),
    ],
)
def test_what_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        search(planet(), "TLS", **options)
