"""What is PDM's own. test_fold.py has the rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undula
from period.fold_helpers import defined_power, dense
from period.helpers import survey

PERIODS = np.geomspace(0.2113, 31.7, 41)


def test_a_closed_form(backend):
    """Bins of {0, 2} and {10, 12}, ten of each value: scatter 40 of a total of 1040."""
    time = np.arange(40) / 4 + np.r_[0, np.full(39, 0.1)]
    curve = time, np.tile([0.0, 2, 10, 12], 10)
    result = undula.periodogram(curve, "PDM", period=[1], n_bins=2, n_covers=1, backend=backend)
    assert result.power[0] == pytest.approx((40 / 38) / (1040 / 39), rel=1e-12)


@pytest.mark.parametrize(("bins", "covers"), [(2, 1), (2, 7), (5, 2), (16, 1), (100, 9), (3, 256)])
def test_settings(backend, bins, covers):
    curve, settings = survey(), {"n_bins": bins, "n_covers": covers}
    result = undula.periodogram(curve, "PDM", period=PERIODS, backend=backend, **settings)
    assert_allclose(result.power, defined_power("PDM", curve, result.period, **settings), rtol=1e-9)


@pytest.mark.parametrize(("bins", "covers"), [(2, 1), (7, 5)])
def test_settings_when_folding_by_edges(bins, covers):
    curve, settings = dense("even"), {"n_bins": bins, "n_covers": covers}
    result = undula.periodogram(
        curve, "PDM", frequency=np.arange(150) / 140, backend="cpu", **settings
    )
    assert "edges" in result.explain()
    assert_allclose(result.power, defined_power("PDM", curve, result.period, **settings), rtol=1e-9)


def test_the_most_cells():
    curve, settings = survey(2000), {"n_bins": 65536, "n_covers": 16}
    result = undula.periodogram(curve, "PDM", period=PERIODS[:3], backend="cpu", **settings)
    assert_allclose(result.power, defined_power("PDM", curve, result.period, **settings), rtol=1e-9)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("noise", [1e-2, 1e-4, 1e-8])
def test_a_tiny_theta_keeps_its_digits(fast_backend, precision, noise):
    time = np.arange(4000.0)
    value = np.cos(np.pi * time) + np.random.default_rng(1).normal(0, noise, time.size)
    options = {"period": [2], "backend": fast_backend, "precision": precision}
    result = undula.periodogram((time, value), "PDM", **options)
    assert_allclose(result.power, defined_power("PDM", (time, value), [2]), rtol=1e-7)


@pytest.mark.parametrize("points", [4095, 4096, 1_000_000])
def test_the_largest_sum_fits(fast_backend, points):
    """Half of the points are high and share a bin, and all of them round alike."""
    time = np.arange(float(points))
    value = np.cos(np.pi * time) + 0.1 * (time % 3)
    result = undula.periodogram((time, value), "PDM", period=[2], backend=fast_backend)
    assert "redone" not in result.explain()
    assert_allclose(result.power, defined_power("PDM", (time, value), [2]), rtol=1e-7)


def test_theta_is_infinite_where_no_bin_has_two_points(backend):
    time = np.arange(20.0)
    curve = time, np.sin(time)
    result = undula.periodogram(curve, "PDM", period=[5, 20.1], n_bins=50, backend=backend)
    assert result.power[0] == np.inf
    assert result.best_period() == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_bins": 1}, "n_bins"),
        ({"n_covers": 0}, "n_covers"),
        ({"n_bins": 65536, "n_covers": 17}, "n_bins times n_covers is 65536 x 17"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        undula.periodogram(survey(), "PDM", **settings)
