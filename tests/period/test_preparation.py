"""What is done to a curve before the search: conversion to flux, masks and detrending."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period import signals
from period.helpers import JULIAN, survey

TIME = signals.from_orbit(points=2000)
DIPS = signals.transit((TIME - JULIAN - 1) / 3.7)
_, FLUX, ERROR = signals.observe(np.random.default_rng(1), TIME, DIPS, 0.05)


def searched(data, method="BLS", **options):
    return undula.periodogram(data, method, period=[3.7], **options).curve


def test_magnitudes_become_flux_for_transits_only():
    curve = TIME, 14 - 2.5 * np.log10(FLUX), ERROR
    flux = searched(curve)
    assert flux.domain == "flux"
    assert_allclose(flux.value, 10**-5.6 * FLUX, rtol=1e-13)
    assert_allclose(flux.error, 0.4 * np.log(10) * flux.value * ERROR, rtol=1e-13)
    assert_array_equal(searched(curve, "GLS").value, curve[1])


@pytest.mark.parametrize("flux", [FLUX, 1e-8 * FLUX, 5e4 * FLUX, 1e200 * FLUX, 1e5 * (FLUX - 1)])
def test_bare_values_that_are_no_magnitudes_are_taken_as_flux(flux):
    with pytest.warns(undula.Notice, match="taken as flux; set domain"):
        assert_array_equal(searched((TIME, flux)).value, flux)
    assert_array_equal(searched((TIME, flux), domain="flux").value, flux)


def test_values_near_zero_are_taken_as_magnitudes_with_a_notice():
    with pytest.warns(undula.Notice, match="taken as magnitudes; set domain"):
        assert_allclose(searched((TIME, -2.5 * np.log10(FLUX))).value, FLUX)


def test_magnitudes_that_dip_as_flux_does_get_a_notice():
    with pytest.warns(undula.Notice, match="median 12, were taken as magnitudes; set domain"):
        assert_allclose(searched((TIME, 12 * FLUX)).value, 10 ** (-0.4 * 12 * FLUX))


def test_a_stated_domain_is_believed():
    assert_allclose(searched((TIME, FLUX), domain="magnitude").value, 10 ** (-0.4 * FLUX))
    with pytest.warns(undula.Notice, match="flux is relative"):
        curve = searched((TIME, 5000 - 2.5 * np.log10(FLUX)), domain="magnitude")
    assert_allclose(curve.value, FLUX / np.median(FLUX), rtol=1e-9)


def test_wild_magnitudes_do_not_take_all_the_weight():
    magnitude = 14 - 2.5 * np.log10(FLUX)
    magnitude[[5, 6]] = 99.99, -9999
    with pytest.warns(undula.Notice, match="left out 2 of 2000 rows"):
        result = undula.periodogram((TIME, magnitude, ERROR), "BLS", min_period=2)
    assert result.best_period() == pytest.approx(3.7, rel=0.01)


def test_masks_leave_out_exactly_their_windows():
    masks = {
        "mask_period": [3.7, 9],
        "mask_t0": [JULIAN - 36, JULIAN + 99],
        "mask_duration": [0.21, 0.99],
    }
    keep = np.ones(TIME.size, bool)
    for period, t0, duration in zip(*masks.values(), strict=True):
        keep &= period * signals.from_middle((TIME - t0) / period) > duration / 2
    result = undula.periodogram((TIME, FLUX), "GLS", **masks)
    assert_array_equal(result.curve.time, TIME[keep])
    assert f"masked {np.sum(~keep)} of 2000 rows" in result.explain()


@pytest.mark.parametrize("refine", [True, False])
def test_a_peak_masks_all_its_transits(refine):
    result = undula.periodogram((TIME, FLUX), "BLS", domain="flux", min_period=2)
    left = searched((TIME, FLUX), domain="flux", mask=result.best_periods(1, refine=refine)[0]).time
    assert not np.isin(left, TIME[DIPS < 0]).any()
    assert left.size > 0.88 * TIME.size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask_period": 3}, "have 1, 0 and 0 entries"),
        ({"mask_period": 3, "mask_t0": JULIAN, "mask_duration": 3}, "covers the whole"),
        ({"mask_period": 3, "mask_t0": np.nan, "mask_duration": 1}, "mask_t0"),
        ({"mask_period": 99, "mask_t0": JULIAN, "mask_duration": 98}, "usable points.* has 0"),
        ({"mask_period": 99, "mask_t0": JULIAN, "mask_duration": 98, "detrend": 1}, "has 0"),
        ({"mask": undula.Peak(2, 0.5, 1, 1, {})}, "no transit to mask"),
        ({"detrend": 0}, "detrend"),
        ({"detrend": 0.05}, "give a longer window"),
    ],
)
def test_refusals_say_why(options, message):
    with pytest.raises(undula.InputError, match=message):
        undula.periodogram((TIME, FLUX), **options)


@pytest.mark.parametrize(("t0", "message"), [(1.0, "same date"), (JULIAN - 5, "covers no point")])
def test_doubtful_masks_are_noticed(t0, message):
    with pytest.warns(undula.Notice, match=message):
        searched((TIME, FLUX), "GLS", mask_period=100, mask_t0=t0, mask_duration=1)


def spots(time):
    return 1 + 0.02 * np.sin(2 * np.pi * (time - JULIAN) / 13)


@pytest.mark.parametrize("scale", [1e-8, 1e200])
def test_detrending_divides_flux_and_spares_transits(scale):
    trend = scale * spots(TIME) * np.where(np.arange(TIME.size) < 1000, 1, 1.3)  # a jump at the gap
    flat = searched((TIME, FLUX * trend, ERROR * trend), domain="flux", detrend=0.6)
    change = flat.value - FLUX
    assert change.std() < 0.4 * ERROR.mean()
    assert np.abs(change).max() < 2 * ERROR.mean()
    assert abs(change[DIPS < 0].mean()) < 0.01 * 0.01  # a hundredth of the depth
    assert_allclose(flat.error, ERROR, rtol=2e-3)


@pytest.mark.parametrize("durations", [3, 10])
def test_a_shallow_transit_loses_about_its_share_of_the_window(durations):
    time = signals.from_orbit(points=40_000)
    dips = 0.2 * signals.box((time - JULIAN) / 5.01)
    flux = signals.observe(np.random.default_rng(1), time, dips, 1)[1]
    flat = searched((time, flux), domain="flux", detrend=0.2 * durations).value
    loss = (flat - flux)[dips < 0].mean() / 0.002
    assert loss == pytest.approx(1 / durations, abs=0.15)


def test_a_straight_trend_goes_exactly_and_magnitudes_keep_their_level():
    line = 15 + 0.01 * (TIME - JULIAN)
    flat = searched((TIME, line, ERROR), "GLS", detrend=2, quiet=True)
    assert_allclose(flat.value, np.median(line), atol=1e-10)
    assert_array_equal(flat.error, ERROR)


def test_bands_are_detrended_apart_in_any_order():
    bands = {"g": FLUX * spots(TIME), "r": 7 * FLUX / spots(TIME)}
    order = np.random.default_rng(2).permutation(2 * TIME.size)
    table = {
        "time": np.tile(TIME, 2)[order],
        "flux": np.concatenate(list(bands.values()))[order],
        "band": np.repeat(list(bands), TIME.size)[order],
    }
    together = searched(table, band="band", detrend=1)
    for name, flux in bands.items():
        band = together.bands[name]
        alone = searched((TIME, flux), domain="flux", detrend=1)
        assert_allclose(band.value[np.argsort(band.time)], alone.value, rtol=1e-13)


def test_flux_about_zero_is_not_divided_by():
    with pytest.warns(undula.Notice, match="subtracted, not divided"):
        flat = searched((TIME, FLUX + spots(TIME) - 2), domain="flux", detrend=0.6)
    assert (flat.value - FLUX).std() < 0.4 * ERROR.mean()


def test_points_with_no_neighbours_are_left_out():
    time = np.concatenate([TIME[:-2], TIME[-2:] + 3])
    with pytest.warns(undula.Notice, match="left out 2 of 2000 rows.* no trend"):
        assert_array_equal(searched((time, FLUX), "GLS", detrend=1).time, TIME[:-2])


def test_detrending_uncovers_a_pulsator():
    time, value, error = survey(900)
    curve = time, value + np.sin((time - JULIAN) / 150), error
    assert undula.periodogram(curve, min_period=0.5).best_period() > 100
    found = undula.periodogram(curve, min_period=0.5, detrend=60).best_period()
    assert found == pytest.approx(0.731, abs=1e-4)


def test_the_planets_of_k2_3_one_after_another(shared_data):
    """Periods from the Open Exoplanet Catalogue."""
    path = shared_data / "period" / "data" / "EPIC201367065.csv"
    options = {"domain": "flux", "detrend": 0.5, "min_period": 1, "max_period": 30}
    b = undula.periodogram(path, "BLS", **options).best_periods(1)[0]
    assert b.refined_period == pytest.approx(10.0546, abs=2e-3)
    c = undula.periodogram(path, "BLS", mask=b, **options).best_periods(1)[0]
    assert c.refined_period == pytest.approx(24.645, abs=0.01)
