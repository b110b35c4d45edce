"""Grids, peaks, the forms of input, and what is refused."""

import gc

import numpy as np
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table
from astropy.time import Time
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import astropy_model, regular, survey


@pytest.mark.parametrize("options", [{}, {"samples_per_peak": 11, "nyquist_factor": 2.5}])
def test_the_default_grid_is_astropys_from_one_cycle_in_the_baseline(options):
    curve = survey()
    result = undula.periodogram(curve, **options)
    lowest = 1 / np.ptp(curve[0])
    expected = astropy_model(*curve).autofrequency(minimum_frequency=lowest, **options)
    assert_allclose(result.frequency, expected, rtol=1e-14)
    assert_array_equal(result.period, 1 / result.frequency)


def test_regular_sampling_stops_at_its_nyquist_frequency_unless_told():
    time = np.random.default_rng(0).permutation(np.delete(np.arange(500) / 48, slice(200, 260)))
    curve = time, np.sin(9 * time)
    assert undula.periodogram(curve).frequency[-1] == pytest.approx(24, abs=0.01)
    assert undula.periodogram(curve, nyquist_factor=5).frequency[-1] > 100
    assert undula.periodogram(curve, min_period=0.01).frequency[-1] == pytest.approx(100, abs=0.01)


def is_echo(other, f, tolerance):
    near = [abs(f + sign * a) for a in (1.0027379, 2.0054758, 1 / 365.25) for sign in (1, -1)]
    near += [f / m for m in range(2, 9)]
    harmonic = any(abs(other - m * f) <= m * tolerance for m in range(2, 9))
    return harmonic or any(abs(other - x) <= tolerance for x in near)


@pytest.mark.parametrize("alias_diverse", [False, True])
@pytest.mark.parametrize("separation", [0, 3, 40])
def test_peaks_are_taken_greedily(alias_diverse, separation):
    result = undula.periodogram(survey(), min_period=0.2)
    power, tolerance = result.power, separation / result.baseline
    padded = np.pad(power, 1, constant_values=-1)
    maxima = np.flatnonzero((power > padded[:-2]) & (power >= padded[2:]))
    taken = []
    for f in result.frequency[maxima[np.argsort(-power[maxima])]]:
        close = any(abs(f - g) <= tolerance for g in taken)
        echo = any(is_echo(f, g, tolerance) or is_echo(g, f, tolerance) for g in taken)
        if not close and not (alias_diverse and echo):
            taken.append(f)
        if len(taken) == 12:
            break
    peaks = result.best_periods(12, separation, alias_diverse)
    assert [(peak.rank, peak.frequency) for peak in peaks] == list(enumerate(taken, 1))


@pytest.mark.parametrize("periods", [[8], [8, 9, 10], [6.5, 7, 8], [8, 8, 8]])
def test_the_ends_of_the_grid_can_be_peaks(periods):
    assert [p.period for p in undula.periodogram(regular(), period=periods).best_periods()] == [8]


def test_every_form_of_data_gives_the_same_power(tmp_path):
    time, value, error = survey()
    expected = undula.periodogram((time, value, error)).power
    columns = {"note": ["a"] * 300, "MagErr": error, "HJD": time, "Mag": value}
    Table(columns).write(tmp_path / "star.ecsv")
    Table(columns).write(tmp_path / "star.tbl", format="ascii.ipac")
    forms = [
        [time.tolist(), value.tolist(), error.tolist()],
        (Time(time, format="jd"), value * units.mag, error * units.mag),
        columns,
        Table(columns),
        Table(columns).as_array(),
        QTable(columns | {"HJD": (time - time.min()) * 24 * units.hour}),
        tmp_path / "star.ecsv",
        str(tmp_path / "star.tbl"),
        undula.LightCurve(time, value, error),
        undula.LightCurve.from_file(tmp_path / "star.ecsv"),
    ]
    for data in forms:
        assert_allclose(undula.periodogram(data).power, expected, atol=1e-11)


def test_masked_points_are_left_out():
    time, value, _ = survey()
    for masked in (np.ma.array, MaskedColumn):
        with pytest.warns(undula.Notice, match="left out 30 of 300"):
            curve = undula.LightCurve(time, masked(value, mask=np.arange(300) < 30))
        assert_array_equal(curve.value, value[30:])


def test_settings_grids_and_columns_as_objects():
    time, value, error = survey()
    result = undula.periodogram(
        {"a": time, "b": value, "c": error},
        "g-l-s",
        columns=undula.ColumnMap(time="a", value="b", error=3),
        grid=undula.GridSpec("period", [12, 24] * units.hour),
        settings=undula.GLSSettings(fit_mean=False),
    )
    plain = undula.periodogram((time, value, error), period=[0.5, 1], fit_mean=False)
    assert_array_equal(result.power, plain.power)
    assert (result.method, result.objective_sense, result.n_samples) == ("GLS", "max", 300)
    with pytest.raises(undula.InputError, match="fit_mean"):
        undula.GLSSettings(fit_maen=False)


def test_a_tables_column_of_trials_keeps_its_unit():
    trials = Table({"period": [12, 24] * units.hour})["period"]
    assert undula.periodogram(survey(), period=trials).period.tolist() == [1, 0.5]


def test_one_error_serves_all_points():
    time, value, _ = survey()
    assert_allclose(
        undula.periodogram((time, value, 0.1)).power,
        undula.periodogram((time, value)).power,
        atol=1e-13,
    )


def test_arrays_outlive_their_result():
    power = undula.periodogram(survey()).power
    gc.collect()
    others = [undula.periodogram(survey(seed=2)) for _ in range(3)]
    assert_array_equal(power, undula.periodogram(survey()).power)
    assert not np.array_equal(power, others[0].power)


T, Y = regular()


@pytest.mark.parametrize(
    ("data", "options", "kind", "message"),
    [
        ((T[:9], Y[:9]), {}, undula.InsufficientDataError, "needs 10 usable points.* has 9"),
        (([], []), {}, undula.InsufficientDataError, "has 0"),
        ((0 * T, Y), {}, undula.InsufficientDataError, "every point has the time 0"),
        ((T, Y[1:]), {}, undula.InputError, "64 entries but value has 63"),
        ((T, Y + 1j), {}, undula.InputError, "value is complex"),
        ((T, Y.reshape(8, 8)), {}, undula.InputError, r"shape \(8, 8\)"),
        ((T,), {}, undula.InputError, "1 parts"),
        (T, {}, TypeError, "not ndarray"),
        ({"t": T, "a": Y, "b": Y}, {}, undula.ColumnResolutionError, '"value".*: t, a, b'),
        ({"t": T + 1j, "mag": Y}, {}, undula.ColumnResolutionError, "one real number"),
        ((T, Y), {"method": "fourier"}, undula.UnknownMethodError, "GLS"),
        ((T, Y), {"min_period": 5, "max_period": 2}, undula.InputError, "exchange"),
        ((T, Y), {"min_period": 100}, undula.InputError, "give both"),
        ((T, Y), {"min_period": 1, "maximum_frequency": 1}, undula.InputError, "give one"),
        ((T, Y), {"min_period": 1 * units.m}, undula.InputError, "wrong unit"),
        ((T, Y), {"frequency": [1], "period": [1]}, undula.InputError, "give one"),
        ((T, Y), {"frequency": []}, undula.InputError, "one or more"),
        ((T, Y), {"frequency": [1, -1]}, undula.InputError, "-1"),
        ((T, Y), {"frequency": [1, np.nan]}, undula.InputError, "nan"),
        ((T, Y), {"period": [1e-300]}, undula.InputError, "no phase"),
        ((T, Y), {"period": np.ma.masked_less([1, 8], 2)}, undula.InputError, "masked"),
        ((T, Y, T + 1), {"error": "none"}, undula.InputError, "no table"),
        ((T, Y), {"columns": undula.ColumnMap(time=2)}, undula.InputError, "no table"),
        ((T, Y), {"min_period": 1e-7}, undula.LimitError, "limit is 2.5e"),
        ((T, Y), {"min_period": 1e-5, "memory_limit": "10MB"}, undula.LimitError, "bytes"),
    ],
)
def test_refusals_say_why(data, options, kind, message):
    with pytest.raises(kind, match=message):
        undula.periodogram(data, **options)


@pytest.mark.parametrize("place", [None, 1, 8191, 8192, 149_998])
def test_one_uneven_trial_in_a_long_list_is_kept(place):
    frequency = np.linspace(0.1, 2, 150_000)
    if place:
        frequency[place] += 1e-7
    found = undula.periodogram((T[:20], Y[:20]), frequency=frequency, backend="cpu", threads=2)
    assert np.array_equal(found.frequency, frequency)
    assert ("not evenly spaced" in found.explain()) == bool(place)


def test_limits_beside_a_listed_grid_are_noticed():
    with pytest.warns(undula.Notice, match="min_period has no effect"):
        undula.periodogram((T, Y), period=[8], min_period=10)
