"""Ranking peaks, and their flags."""

import json
from collections import Counter
from functools import partial

import numpy as np
import pytest

import undula
from period import signals
from period.helpers import JULIAN, regular, survey
from period.signals import from_orbit, from_the_ground, star

SIDEREAL, YEARLY = 1.0027379, 1 / 365.25
SHORT = {"min_period": 0.05, "max_period": 2}
dense = partial(from_the_ground, points=900)


def peaks_of(curve, method="GLS", count=10, limits=(0.3, 10)):
    options = {"min_period": limits[0], "max_period": limits[1], "domain": "flux", "threads": 1}
    return undula.periodogram(curve, method, **options).best_periods(count)


def best_near(curve, method, period):
    reach = (0.2 if method == "BLS" else 1.5) / np.ptp(curve[0])
    return peaks_of(curve, method, 1, 1 / (1 / period + np.array([reach, -1.1 * reach])))[0]


def eclipses(phase, second=0.7):
    return signals.transit(phase, 0.02) + second * signals.transit(phase - 0.5, 0.02)


def flags_near(method, shape, searched, sampling, noise):
    """Of 40 stars, where the search is near `searched` times the period."""
    random = np.random.default_rng(11)
    return Counter(
        best_near(star(random, shape, period, sampling, noise), method, searched * period).flags
        for period in random.uniform(2.1, 2.4, 40)
    )


@pytest.mark.parametrize("method", ["GLS", "PDM"])
def test_a_long_list_has_every_maximum_in_order(method):
    result = undula.periodogram(survey(60, 200), method, min_period=0.2)
    score = np.pad(result.power * (1 if method == "GLS" else -1), 1, constant_values=-np.inf)
    maxima = np.flatnonzero((score[1:-1] > score[:-2]) & (score[1:-1] >= score[2:]))
    expected = result.frequency[maxima[np.argsort(-score[maxima + 1], kind="stable")]]
    assert [peak.frequency for peak in result.best_periods(10_000, 0)] == expected.tolist()


def test_diverse_peaks_are_the_best_that_echo_no_better_one():
    result = undula.periodogram(survey(200, 600), min_period=0.2)
    tolerance, taken = 2.9 / result.baseline, []

    def echoes(other, f):
        near = [f / m for m in range(1, 9)]
        near += [abs(f + sign * a) for a in (SIDEREAL, 2 * SIDEREAL, YEARLY) for sign in (1, -1)]
        return any(abs(other - x) <= tolerance for x in near) or any(
            abs(other - m * f) <= m * tolerance for m in range(2, 9)
        )

    for peak in result.best_periods(10_000, 0, refine=False):
        if not any(echoes(peak.frequency, f) or echoes(f, peak.frequency) for f in taken):
            taken.append(peak.frequency)
    listed = result.best_periods(10_000, 2.9, alias_diverse=True, refine=False)
    assert len(taken) > 20
    assert [peak.frequency for peak in listed] == taken


def test_a_peak_does_not_depend_on_how_many_are_listed():
    result = undula.periodogram(survey(25), min_period=0.2)
    listed = [repr(peak) for peak in result.best_periods(30)]
    for count in (1, 2, 9):
        assert [repr(peak) for peak in result.best_periods(count)] == listed[:count]


def test_refinement_can_be_turned_off():
    result = undula.periodogram(survey(), min_period=0.2)
    plain = result.best_periods(refine=False)
    assert [peak.period for peak in plain] == [peak.period for peak in result.best_periods()]
    assert all(np.isnan(peak.refined_period) and not peak.flags for peak in plain)


def test_a_peak_as_a_dict():
    peak = undula.periodogram(survey(), min_period=0.2).best_periods(2)[1]
    fields = json.loads(json.dumps(peak.to_dict()))
    assert (fields["rank"], fields["flags"], fields["echo_of"]) == (2, ["daily_alias"], 1)
    assert (fields["fap"], fields["period"]) == (peak.extra["fap"], peak.period)


def test_aliases_and_harmonics_name_their_peak():
    peaks = peaks_of(star(np.random.default_rng(1), signals.sawtooth, 0.731, dense), count=30)
    true = 1 / 0.731
    for frequency, flag in [
        (true - 1, "daily_alias"),
        (true + 1, "daily_alias"),
        (2 - true, "daily_alias"),
        (2 * true, "half_period"),
    ]:
        (echo,) = [peak for peak in peaks if abs(peak.frequency - frequency) < 5e-4]
        assert (echo.flags, echo.echo_of) == ((flag,), 1)
        assert echo.preferred_period == peaks[0].refined_period
    assert (peaks[0].flags, peaks[0].echo_of) == ((), None)


def test_seasons_make_yearly_aliases():
    sampling = partial(from_the_ground, baseline=2500)
    peaks = peaks_of(star(np.random.default_rng(1), signals.sinusoid, 40, sampling), limits=(5, 99))
    for peak in peaks[1:3]:
        assert abs(peak.frequency - 1 / 40) == pytest.approx(YEARLY, rel=0.05)
        assert (peak.flags, peak.echo_of) == (("yearly_alias",), 1)


def test_a_transits_echoes_are_named():
    peaks = peaks_of(star(np.random.default_rng(1), signals.transit, 3.3, from_orbit), "BLS")
    words = {round(peak.period / 3.3, 2): peak.flags for peak in peaks}
    assert (words[0.5], words[2], words[0.33]) == (
        ("half_period",),
        ("double_period",),
        ("harmonic",),
    )


def test_from_orbit_nothing_is_daily():
    time = from_orbit()
    waves = sum(np.sin(2 * np.pi * f * time) / f for f in (1, 1.41, 2.41))
    peaks = peaks_of(signals.observe(np.random.default_rng(1), time, waves, 0.3), count=3)
    assert [round(peak.frequency, 1) for peak in peaks] == [1, 1.4, 2.4]
    assert [peak.flags for peak in peaks] == [(), (), ()]


@pytest.mark.parametrize(
    ("period", "flag"),
    [(1, "near_day"), (1 / SIDEREAL, "near_day"), (0.5, "near_day"), (365.25, "near_year")],
)
def test_the_samplings_own_periods(period, flag):
    curve = star(np.random.default_rng(1), signals.sinusoid, period, dense, 0.05)
    assert flag in best_near(curve, "GLS", period).flags


def test_a_peak_at_the_edge():
    curve = star(np.random.default_rng(1), signals.sinusoid, 3, from_orbit)
    assert peaks_of(curve, limits=(1, 2.9))[0].flags == ("edge",)
    assert peaks_of(curve, limits=(3.1, 9))[0].flags == ("edge",)
    assert peaks_of(curve, limits=(2.7, 3.3))[0].flags == ()


@pytest.mark.parametrize("sampling", [dense, from_orbit])
@pytest.mark.parametrize(
    ("method", "shape", "searched", "flags"),
    [
        ("GLS", signals.sinusoid, 1, ()),
        ("GLS", signals.sawtooth, 1, ()),
        ("GLS", signals.binary, 0.5, ("prefers_double",)),
        ("PDM", signals.binary, 1, ()),
        ("PDM", signals.sawtooth, 2, ("prefers_half",)),
        ("MHAOV", signals.sinusoid, 3, ("prefers_fraction",)),
        ("PDM", signals.sawtooth, 5, ("prefers_fraction",)),
        ("BLS", signals.transit, 1, ()),
        ("BLS", eclipses, 0.5, ("prefers_double",)),
        ("BLS", eclipses, 1, ()),
        ("BLS", signals.transit, 3, ("prefers_fraction",)),
    ],
)
def test_the_true_period_is_preferred_nine_times_in_ten(method, shape, searched, flags, sampling):
    random, right = np.random.default_rng(8), 0
    for period in random.uniform(1.1, 1.3, 40) * (2 if method == "BLS" else 1):
        peak = best_near(star(random, shape, period, sampling, 0.03), method, searched * period)
        right += peak.flags == flags and peak.preferred_period == pytest.approx(period, rel=1e-3)
    assert right >= 36


@pytest.mark.parametrize(
    ("method", "shape", "sampling", "noise"),
    [
        ("PDM", partial(signals.binary, second=0.6), from_the_ground, 0.8),
        ("PDM", partial(signals.binary, second=0.8), from_the_ground, 0.5),
        ("PDM", partial(signals.binary, second=0.9), from_the_ground, 0.2),
        ("BLS", partial(eclipses, second=0.8), from_orbit, 0.2),
    ],
)
def test_a_weak_binary_is_not_halved(method, shape, sampling, noise):
    flags = flags_near(method, shape, 1, sampling, noise)
    assert flags.keys() <= {(), ("ambiguous_half",)}
    assert flags["ambiguous_half",] >= 25


@pytest.mark.parametrize(
    ("method", "shape", "sampling", "noise", "flag"),
    [
        ("BLS", signals.transit, from_orbit, 0.03, "prefers_half"),
        ("BLS", signals.transit, from_orbit, 0.3, "ambiguous_half"),
        ("PDM", signals.sinusoid, from_the_ground, 0.03, "prefers_half"),
        ("PDM", signals.sinusoid, from_the_ground, 0.5, "ambiguous_half"),
        ("PDM", signals.sawtooth, from_the_ground, 0.5, "prefers_half"),  # no eclipse is lopsided
    ],
)
def test_twice_the_period_is_halved_where_no_binary_could_hide(
    method, shape, sampling, noise, flag
):
    assert flags_near(method, shape, 2, sampling, noise)[flag,] >= 36


@pytest.mark.parametrize(
    ("method", "sampling"),
    [("GLS", partial(from_the_ground, points=30)), ("MHAOV", dense), ("BLS", from_orbit)],
)
def test_noise_is_insignificant_and_prefers_nothing(method, sampling):
    random = np.random.default_rng(12)
    curves = (star(random, np.zeros_like, 1, sampling) for _ in range(60))
    peaks = [peaks_of(curve, method, 1, (2, 10))[0] for curve in curves]
    fitted = [peak for peak in peaks if np.isfinite(peak.refined_period)]
    assert len(fitted) > 50
    assert sum("insignificant" not in peak.flags for peak in fitted) <= 3
    assert all(peak.preferred_period == peak.refined_period for peak in fitted)


def test_significance_follows_the_false_alarm_probability():
    random, faps = np.random.default_rng(13), {True: [], False: []}
    for noise in np.linspace(1, 4, 100):
        peak = peaks_of(star(random, signals.sinusoid, 2.3, noise=noise), count=1)[0]
        faps["insignificant" in peak.flags].append(peak.extra["fap"])
    assert np.quantile(faps[True], 0.1) > 1e-3
    assert np.quantile(faps[False], 0.9) < 1e-2


def test_a_slow_change_is_not_taken_for_a_period_near_a_day(shared_data):
    path = shared_data / "period" / "data" / "obs_ASASSN.ecsv"
    options = {"band": "Filter", "bands": "V", "min_period": 1.5, "max_period": 300, "quiet": True}
    peak = undula.periodogram(path, **options).best_periods(1)[0]
    assert "ambiguous_alias" in peak.flags
    assert peak.preferred_period == peak.refined_period > 200


@pytest.mark.parametrize("method", ["MHAOV", "string-length"])
def test_an_even_cadence_prefers_the_period_that_it_resolves(method):
    result = undula.periodogram(regular(), method, frequency=np.arange(1, 65) / 64)
    assert result.best_periods(1)[0].preferred_period == pytest.approx(8)


def test_a_search_wholly_above_nyquist_keeps_its_period():
    peak = undula.periodogram(regular(), min_period=1.05, max_period=1.3).best_periods(1)[0]
    assert "ambiguous_alias" in peak.flags
    assert peak.preferred_period == pytest.approx(8 / 7)


@pytest.mark.parametrize("sampling", [from_the_ground, from_orbit])
def test_outliers_and_trends_do_not_double_a_period(sampling):
    random, flags = np.random.default_rng(9), Counter()
    for period in random.uniform(1.1, 1.3, 200):
        time, flux, error = star(random, signals.sawtooth, period, sampling, 0.1)
        flux[random.integers(0, time.size, 3)] += random.normal(0, 0.02, 3)
        flux += 0.005 * (time - JULIAN) / np.ptp(time)
        flags.update(best_near((time, flux, error), "GLS", period).flags)
    assert flags.total() <= 2


def test_a_wrong_alias_is_seldom_left_unflagged():
    random, wrong, unflagged, corrected = np.random.default_rng(10), 0, 0, 0
    for period in random.uniform(0.55, 0.8, 150):
        curve = star(random, signals.sawtooth, period, partial(from_the_ground, points=40), 0.2)
        peak = peaks_of(curve, count=1)[0]
        if abs(peak.period - period) > 1e-3:
            wrong += 1
            unflagged += "ambiguous_alias" not in peak.flags
            corrected += abs(peak.preferred_period - period) < 1e-3
        else:
            assert "prefers_alias" not in peak.flags
    assert wrong >= 5
    assert unflagged <= 0.2 * wrong
    assert corrected >= 0.5 * wrong


def test_a_period_outside_the_range_is_found_from_its_alias():
    peak = peaks_of(survey(), limits=(2, 100))[0]
    assert "prefers_alias" in peak.flags
    assert peak.preferred_period == pytest.approx(0.731, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "method", "options", "flag", "published", "within"),
    [
        ("LINEAR_14752041.csv", "GLS", {}, "prefers_double", 17.5 / 24, 0.05 / 24),
        ("LINEAR_11375941.csv", "string-length", SHORT, "prefers_fraction", 0.1075058, 1e-6),
        ("M3.V006.lc", "string-length", {}, "prefers_half", 0.514333, 5e-5),
        ("M3.V006.lc", "GLS", {}, "prefers_alias", 0.514333, 5e-5),
        ("sdss_s82_1013184.csv", "GLS", {"band": "band"}, "ambiguous_alias", 0.6143183, 1e-5),
    ],
)
def test_real_stars_whose_best_peak_is_wrong(
    shared_data, name, method, options, flag, published, within
):
    path = shared_data / "period" / "data" / name
    result = undula.periodogram(path, method, **{"min_period": 0.2, "max_period": 1.2, **options})
    peak = result.best_periods(1)[0]
    assert peak.period != pytest.approx(published, rel=0.01)
    assert flag in peak.flags
    assert peak.preferred_period == pytest.approx(published, abs=within)
