"""What is CE's own. test_fold.py has the rest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import undula
from period.fold_helpers import defined_power, dense
from period.helpers import survey

PERIODS = np.geomspace(0.2113, 31.7, 41)


def test_a_closed_form(backend):
    """Half of the points share a bin and a level, and the others are split evenly in two."""
    time = np.arange(40) / 4 + np.r_[0, np.full(39, 0.1)]
    curve = time, np.tile([0.0, 0, 1, 2], 10)
    result = undula.periodogram(curve, "CE", period=[1], n_phase_bins=2, backend=backend)
    assert result.power[0] == pytest.approx(np.log(2) / 2, rel=1e-12)


@pytest.mark.parametrize(("bins", "levels"), [(2, 2), (3, 4), (7, 5), (64, 3), (4, 300), (50, 50)])
def test_settings(backend, bins, levels):
    curve, settings = survey(), {"n_phase_bins": bins, "n_mag_bins": levels}
    result = undula.periodogram(curve, "CE", period=PERIODS, backend=backend, **settings)
    assert_allclose(result.power, defined_power("CE", curve, result.period, **settings), rtol=1e-9)


@pytest.mark.parametrize(("bins", "levels"), [(2, 2), (7, 17), (5, 64)])
def test_settings_when_folding_by_edges(bins, levels):
    curve, settings = dense("even"), {"n_phase_bins": bins, "n_mag_bins": levels}
    result = undula.periodogram(
        curve, "CE", frequency=np.arange(150) / 140, backend="cpu", **settings
    )
    assert "edges" in result.explain()
    assert_allclose(result.power, defined_power("CE", curve, result.period, **settings), rtol=1e-9)


def test_values_on_the_edges_of_levels(backend):
    time, value, _ = survey()
    curve = time, np.round(value, 2)
    result = undula.periodogram(curve, "CE", period=PERIODS, backend=backend)
    assert_allclose(result.power, defined_power("CE", curve, result.period), rtol=1e-9)


@pytest.mark.parametrize("points", [65535, 65536])
def test_every_point_in_one_phase_bin(points):
    value = np.r_[1.0, np.zeros(points - 1)]
    result = undula.periodogram((np.arange(points), value), "CE", frequency=[0], domain="flux")
    expected = (np.log(points) - (points - 1) * np.log1p(-1 / points)) / points
    assert result.power[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_phase_bins": 1}, "n_phase_bins"),
        ({"n_mag_bins": 1}, "n_mag_bins"),
        ({"n_phase_bins": 2000, "n_mag_bins": 600}, "n_phase_bins times n_mag_bins is 2000 x 600"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        undula.periodogram(survey(), "CE", **settings)
