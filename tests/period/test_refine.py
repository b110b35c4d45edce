"""Refined periods, and whether their errors are honest."""

import csv
from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import undula
from period import signals
from period.helpers import JULIAN, regular, survey
from period.signals import from_orbit, from_the_ground, star


def near(curve, method, period, **options):
    """The best peak of a short search around a period."""
    reach = (0.5 if method in ("BLS", "TLS") else 3) / np.ptp(curve[0])
    limits = {"min_period": 1 / (1 / period + reach), "max_period": 1 / (1 / period - 1.07 * reach)}
    result = undula.periodogram(curve, method, domain="flux", threads=1, **limits, **options)
    return result.best_periods(1)[0]


def deviations(method, shape, sampling, noise, spoil=lambda curve, random: curve):
    random, found = np.random.default_rng(5), []
    for period in random.uniform(2.3, 2.9, 150):
        peak = near(spoil(star(random, shape, period, sampling, noise), random), method, period)
        found.append((peak.refined_period - period) / peak.period_error)
    return np.array(found)


def assert_unit_spread(found):
    """150 normal numbers have a mean of 0 +- 0.08 and a deviation of 1 +- 0.06."""
    assert abs(found.mean()) < 0.3
    assert 0.7 < found.std() < 1.3


dense = partial(from_the_ground, points=900)


@pytest.mark.parametrize("noise", [0.02, 0.3])
@pytest.mark.parametrize(
    ("method", "shape", "sampling"),
    [
        ("GLS", signals.sinusoid, partial(from_the_ground, points=30)),
        ("GLS", signals.sinusoid, from_orbit),
        ("GLS", signals.sawtooth, from_the_ground),
        ("MHAOV", signals.sawtooth, from_orbit),
        ("PDM", signals.binary, from_the_ground),
        ("BLS", signals.box, dense),
        ("BLS", signals.transit, dense),
        ("BLS", signals.transit, from_orbit),
    ],
)
def test_errors_are_honest(method, shape, sampling, noise):
    assert_unit_spread(deviations(method, shape, sampling, noise))


@pytest.mark.parametrize(("method", "shape"), [("GLS", signals.sawtooth), ("BLS", signals.transit)])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda curve, _: curve[:2],
        lambda curve, _: (*curve[:2], curve[2] / 30),
        lambda curve, random: (*curve[:2], random.permutation(curve[2])),
    ],
    ids=["absent", "too small", "shuffled"],
)
def test_errors_are_honest_when_the_curves_are_not(method, shape, spoil):
    assert_unit_spread(deviations(method, shape, dense, 0.15, spoil))


def test_errors_allow_for_correlated_noise():
    def redden(curve, random):
        drift = np.convolve(random.normal(0, 0.001, curve[0].size + 9), np.ones(10), "valid")
        return curve[0], curve[1] + drift, curve[2]

    assert_unit_spread(deviations("GLS", signals.sinusoid, from_orbit, 0.2, redden))


def test_a_sinusoids_period_is_the_least_squares_one_with_the_textbook_error():
    time, value, error = survey(2000)
    days = time - time.min()

    def squares(frequency):
        angle = 2 * np.pi * frequency * days
        design = np.column_stack([np.ones(days.size), np.cos(angle), np.sin(angle)])
        return np.linalg.lstsq(design / error[:, None], value / error, rcond=None)[1][0]

    offset = minimize_scalar(lambda x: squares(1 / 0.731 + x), bracket=(-1e-5, 1e-5)).x
    weight = error**-2.0
    spread = np.sum(weight * (days - np.average(days, weights=weight)) ** 2)
    expected_error = np.sqrt(2 / spread) / (2 * np.pi * 0.2) * 0.731**2
    peak = undula.periodogram((time, value, error), min_period=0.5).best_periods(1)[0]
    assert peak.period_error == pytest.approx(expected_error, rel=0.1)
    assert abs(peak.refined_period - 1 / (1 / 0.731 + offset)) < 0.05 * expected_error


@pytest.mark.parametrize("method", ["GLS", "PDM", "CE", "string-length", "MHAOV"])
def test_a_curve_without_noise_gives_its_period_to_rounding(method):
    time = np.random.default_rng(2).uniform(-50, 50, 200)
    angle = 2 * np.pi * time / 1.2345678
    peak = near((time, np.sin(angle) + 0.3 * np.cos(3 * angle)), method, 1.2345678)
    assert peak.refined_period == pytest.approx(1.2345678, rel=1e-10)
    assert 0 < peak.period_error < 1e-10
    assert peak.flags == ()
    assert np.isnan([peak.refined_t0, peak.refined_duration, peak.refined_depth]).all()


@pytest.mark.parametrize(("method", "shape"), [("GLS", signals.sawtooth), ("BLS", signals.transit)])
def test_units_and_the_order_of_rows_do_not_matter(method, shape):
    time, flux, error = star(np.random.default_rng(3), shape, 2.6, dense, 0.2)
    plain, order = near((time, flux, error), method, 2.6), np.argsort(time)
    for scale in (1e-8, 1e200):
        other = near((time[order] - 3e6, scale * flux[order], scale * error[order]), method, 2.6)
        assert abs(other.refined_period - plain.refined_period) < 0.01 * plain.period_error
        assert other.period_error == pytest.approx(plain.period_error, rel=0.01)


@pytest.mark.parametrize(("method", "shape"), [("GLS", signals.sawtooth), ("BLS", signals.transit)])
def test_bands_may_differ_in_level_and_amplitude(method, shape):
    random, found = np.random.default_rng(4), []
    for period in random.uniform(2.3, 2.9, 150):
        parts = []
        for band, (level, amplitude) in enumerate([(0, 1), (-40, 0.5), (300, 2)]):
            time = from_the_ground(random)
            signal = level + amplitude * shape((time - JULIAN) / period)
            parts.append([*signals.observe(random, time, signal, 0.2), np.full(time.size, band)])
        table = dict(zip(["time", "flux", "flux_err", "band"], np.hstack(parts), strict=True))
        limits = {"min_period": period - 0.003, "max_period": period + 0.0035}
        peak = undula.periodogram(table, method, band="band", **limits).best_periods(1)[0]
        found.append((peak.refined_period - period) / peak.period_error)
    assert_unit_spread(np.array(found))


@pytest.mark.parametrize(
    ("method", "options"), [("BLS", {}), ("TLS", {}), ("TLS", {"algorithm": "hippke"})]
)
def test_a_trapezoids_shape_is_recovered(method, options):
    time = from_orbit(points=4000)
    distance = 7.3 * signals.from_middle((time - JULIAN - 2.2) / 7.3)
    dip = np.clip((0.125 - distance) / 0.05, 0, 1)
    curve = signals.observe(np.random.default_rng(1), time, -dip, 0.01)
    peak = near((curve[0], 500 * curve[1], 500 * curve[2]), method, 7.3, quiet=True, **options)
    assert peak.refined_period == pytest.approx(7.3, abs=1e-4)
    assert peak.refined_t0 == pytest.approx(JULIAN + 2.2, abs=1e-3)
    assert peak.refined_duration == pytest.approx(0.25, abs=2e-3)
    assert peak.refined_depth == pytest.approx(5, rel=5e-3)


def test_a_box_whose_edges_fall_between_the_points_keeps_its_width():
    time = 0.01 + 0.02 * np.arange(1000)
    flux = np.where(2.5 * signals.from_middle((time - 1) / 2.5) < 0.1, 0.99, 1)
    peak = near((time, flux), "BLS", 2.5)
    assert (peak.refined_period, peak.refined_t0) == pytest.approx((2.5, 1), abs=1e-4)
    assert peak.refined_duration == pytest.approx(0.2, abs=0.005)
    assert peak.refined_depth == pytest.approx(0.01)


def test_one_transit_gives_no_period():
    time = np.concatenate([from_orbit(points=200), from_orbit(points=200) + 24])
    curve = signals.observe(
        np.random.default_rng(1), time, -1.0 * (abs(time - time[50]) < 0.1), 0.1
    )
    peak = undula.periodogram(curve, "BLS", domain="flux", period=[10, 10.01]).best_periods(1)[0]
    assert np.isnan([peak.refined_period, peak.period_error, peak.refined_t0]).all()


@pytest.mark.parametrize(
    "periods", [[0.7311], [0.72, 0.7305, 0.7318, 0.9], np.arange(0.7, 1, 1e-3)]
)
def test_grids_that_do_not_resolve_the_peak(periods):
    peak = undula.periodogram(survey(), period=periods).best_periods(1)[0]
    assert abs(peak.refined_period - 0.731) < 3 * peak.period_error < 2e-5


def test_a_trial_with_no_signal_near_it_gives_no_period():
    for curve, period in ((survey(), 0.9), (regular(), 6.2)):
        peak = undula.periodogram(curve, period=[period]).best_periods(1)[0]
        assert np.isnan([peak.refined_period, peak.period_error, peak.preferred_period]).all()


@pytest.mark.parametrize("method", ["GLS", "PDM", "BLS"])
def test_every_peak_stays_on_itself(method):
    curve = star(np.random.default_rng(6), signals.binary, 2.6, from_orbit)
    result = undula.periodogram(curve, method, domain="flux", min_period=0.2, max_period=10)
    peaks = [peak for peak in result.best_periods(40, 0) if np.isfinite(peak.refined_period)]
    assert len(peaks) > 25
    for peak in peaks:
        assert abs(1 / peak.refined_period - peak.frequency) * result.baseline < 1.1
        assert 0 < peak.period_error < peak.refined_period


@pytest.mark.filterwarnings("ignore::undula.Notice")
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("EPIC201367065_detrended.csv", "BLS"),
        ("hlsp_tess-data-alerts_tess_phot_00025155310-s01_tess_v1_lc.fits", "BLS"),
        ("kplr010666592-2009131110544_slc.fits", "BLS"),
        ("LINEAR_11375941.csv", "GLS"),
        ("M3.V006.lc", "PDM"),
        ("OGLE-LMC-CEP-0227.dat", "GLS"),
        ("sdss_s82_27887.csv", "GLS-offsets"),
        ("sdss_s82_4099.csv", "GLS-offsets"),
    ],
)
def test_published_periods_are_nearer_than_on_the_grid(shared_data, name, method):
    folder = shared_data / "period" / "data"
    with (folder / "expected.tsv").open() as lines:
        rows = csv.DictReader(lines, delimiter="\t")
        row = next(row for row in rows if (row["file"], row["method"]) == (name, method))
    options = {"period_min": float(row["period_min"]), "period_max": float(row["period_max"])}
    if method == "GLS-offsets":
        options["band"] = "band"
    peak = undula.periodogram(folder / name, method[:3], **options).best_periods(1)[0]
    miss = abs(peak.refined_period - float(row["published_period"]))
    assert miss < abs(peak.period - float(row["published_period"])) / 3
    assert miss < 3 * peak.period_error
    assert peak.flags == ()
