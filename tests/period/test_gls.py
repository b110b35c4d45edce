"""The GLS statistic and its false-alarm probabilities, against astropy and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import JULIAN, astropy_model, exact_power, extended_power, regular, survey


def assert_near(power, expected, tolerance):
    assert_allclose(power, expected, rtol=0, atol=tolerance, equal_nan=False)


@pytest.mark.parametrize("fit_mean", [True, False])
@pytest.mark.parametrize("columns", [2, 3])
def test_power_is_astropys_on_julian_dates(backend, fit_mean, columns):
    curve = survey(150)[:columns]
    result = undula.periodogram(curve, min_period=0.45, fit_mean=fit_mean, backend=backend)
    assert (result.backend, result.precision) == (backend, "double")
    assert_near(result.power, exact_power(curve, result.frequency, fit_mean=fit_mean), 1e-9)
    assert result.best_period() == pytest.approx(0.731, rel=1e-4)


def test_an_uneven_grid_is_summed_directly(backend):
    curve = survey()
    result = undula.periodogram(curve, period=np.geomspace(0.05, 900, 777), backend=backend)
    assert "direct sums" in result.explain()
    assert_near(result.power, exact_power(curve, result.frequency), 1e-10)


def test_a_nearly_even_grid_is_not_taken_for_even():
    curve, frequency = survey(), np.linspace(1, 2, 2000)
    assert "FFT" in undula.periodogram(curve, frequency=frequency, backend="cpu").explain()
    frequency[737] += 1e-9
    result = undula.periodogram(curve, frequency=frequency, backend="cpu")
    assert_near(result.power, exact_power(curve, frequency), 1e-10)


@pytest.mark.parametrize("samples_per_peak", [0.01, 0.9, 2, 40, 3000])
@pytest.mark.parametrize(("points", "trials"), [(17, 33), (100, 7001), (1500, 1000)])
def test_any_step_and_size(fast_backend, samples_per_peak, points, trials):
    curve = survey(points)
    frequency = 1.3 + np.arange(trials) / (samples_per_peak * 1500)
    result = undula.periodogram(curve, frequency=frequency, backend=fast_backend)
    assert_near(result.power, exact_power(curve, frequency), 5e-9)


@pytest.mark.parametrize("nufft_eps", [1e-3, 1e-7, 1e-9, 1e-12])
def test_power_is_good_to_five_times_nufft_eps(nufft_eps):
    curve = survey(10, baseline=30)  # with few points, their errors do not average out
    frequency = np.linspace(0.01, 3, 50_000)
    result = undula.periodogram(curve, frequency=frequency, nufft_eps=nufft_eps, backend="cpu")
    exact = undula.periodogram(curve, frequency=frequency, backend="reference")
    assert "FFT" in result.explain()
    assert_near(result.power, exact.power, 5 * nufft_eps)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_frequencies_near_zero(backend, precision):
    time, value, error = survey(100)
    curve = time, value + ((time - JULIAN) / 900 - 1) ** 2, error
    frequency = np.linspace(1e-3, 1.5, 1500) / 1500
    result = undula.periodogram(curve, frequency=frequency, backend=backend, precision=precision)
    tolerance = 5e-9 if precision == "double" else 1e-4
    assert_near(result.power, extended_power(curve, frequency), tolerance)


def test_frequencies_beside_a_regular_cadences_singular_ones(backend):
    _, value, error = survey(200)
    curve = JULIAN + np.arange(200) / 4, value, error
    for singular in (2, 4):
        frequency = singular + np.linspace(-0.02, 0.02, 400)
        result = undula.periodogram(curve, frequency=frequency, backend=backend)
        assert_near(result.power, extended_power(curve, frequency), 5e-9)


def test_a_singular_fit_uses_the_wave_that_is_left(backend):
    time = np.arange(64.0)
    alternating = (-1) ** time
    curve = time, alternating + np.sqrt(2) * np.cos(2 * np.pi * time / 8)
    result = undula.periodogram(curve, frequency=np.arange(641) / 320, backend=backend)
    assert_near(result.power[[0, 40, 160, 320, 480, 640]], [0, 0.5, 0.5, 0, 0.5, 0], 1e-9)


def test_one_point_may_outweigh_the_rest(backend):
    curve = survey(40, baseline=50)
    curve[2][3] = 1e-6
    result = undula.periodogram(curve, min_period=0.5, backend=backend)
    assert_near(result.power, extended_power(curve, result.frequency), 5e-9)


@pytest.mark.parametrize("fit_mean", [True, False])
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("tiny", [1e-12, 1e-15, 1e-20])
def test_a_vanishing_error_pins_the_fit_to_its_point(backend, tiny, copies, fit_mean):
    time, value, error = survey(100)
    frequency = np.linspace(10, 10.1, 300)
    angle = 2 * np.pi * frequency[:, None] * (time[1:] - time[0])
    waves = np.stack([np.sin(angle), np.cos(angle) - 1][: 1 + fit_mean], axis=-1)
    signal = (value[1:] - value[0]) / error[1:]
    basis = np.linalg.qr(waves / error[1:, None]).Q
    expected = ((signal @ basis) ** 2).sum(axis=1) / (signal @ signal)

    error[0] = tiny
    curve = [np.r_[[column[0]] * (copies - 1), column] for column in (time, value, error)]
    result = undula.periodogram(curve, frequency=frequency, fit_mean=fit_mean, backend=backend)
    assert_near(result.power, expected, 5e-9)


def test_an_error_that_leaves_the_rest_no_weight_is_refused():
    curve = survey()
    curve[2][3] = 1e-200
    with pytest.raises(undula.InputError, match="an error of 1e-200"):
        undula.periodogram(curve)


@pytest.mark.parametrize("listed", [False, True])
def test_single_precision_keeps_the_phase(fast_backend, listed):
    curve = survey(baseline=4000, period=0.0213)
    frequency = 1 / 0.0213 + np.linspace(-0.2, 0.2, 5001) * (1 + listed * np.linspace(0, 1, 5001))
    result = undula.periodogram(
        curve, frequency=frequency, backend=fast_backend, precision="single"
    )
    assert (result.backend, result.precision) == (fast_backend, "single")
    assert_near(result.power, exact_power(curve, frequency), 1e-5)
    assert result.best_period() == pytest.approx(0.0213, rel=1e-9)


@pytest.mark.parametrize("listed", [False, True])
def test_single_precision_with_many_points(fast_backend, listed):
    time = np.arange(400_000) / 4e3
    curve = time, np.sin(time) + 0.1 * np.sin(1e3 * time**2)
    frequency = np.geomspace(0.1, 0.2, 20) if listed else np.linspace(0.01, 0.3, 200)
    single = undula.periodogram(
        curve, frequency=frequency, backend=fast_backend, precision="single"
    )
    double = undula.periodogram(curve, frequency=frequency, backend="cpu")
    assert_near(single.power, double.power, 1e-4)


@pytest.mark.parametrize("points", [1500, 30_000, 1_200_000])
def test_single_precision_with_points_crowded_into_few_cells(fast_backend, points):
    random = np.random.default_rng(0)
    visits = np.arange(30) + random.random(30)
    values = np.sin(visits) + 0.1 * random.normal(size=30)
    frequency = np.linspace(0.159, 0.1591, 200)
    curve = np.repeat(visits, points // 30), np.repeat(values, points // 30)
    result = undula.periodogram(
        curve, frequency=frequency, backend=fast_backend, precision="single"
    )
    assert "FFT" in result.explain()
    assert_near(result.power, exact_power((visits, values), frequency), 2e-5)


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 1e300])
def test_units_of_the_values_do_not_matter(scale):
    time, value, error = survey()
    scaled = undula.periodogram((time, value * scale, error * scale))
    assert_near(scaled.power, undula.periodogram((time, value, error)).power, 1e-12)


@pytest.mark.parametrize("method", ["GLS", "MHAOV"])
@pytest.mark.parametrize("samples_per_peak", [1, 5, 500])
def test_threads_change_nothing(method, samples_per_peak):
    frequency = 1.3 + np.arange(30_000) / (samples_per_peak * 1500)
    one, *others = (
        undula.periodogram(survey(), method, frequency=frequency, threads=n, backend="cpu").power
        for n in (1, 2, 5, 16)
    )
    assert_array_equal(others, [one] * 3)


@pytest.mark.parametrize("method", ["baluev", "davies", "naive"])
@pytest.mark.parametrize("points", [12, 100, 400])
def test_false_alarms_are_astropys(method, points):
    curve = survey(points, baseline=200)
    result = undula.periodogram(curve, min_period=0.5, fap_method=method)
    power, fap = result.power, result.extras["fap"]
    padded = np.pad(power, 1, constant_values=-1)
    is_peak = (power > padded[:-2]) & (power >= padded[2:])
    assert_array_equal(np.isfinite(fap), is_peak)

    expected = astropy_model(*curve).false_alarm_probability(
        power[is_peak],
        method=method,
        samples_per_peak=5,
        minimum_frequency=result.frequency[0],
        maximum_frequency=result.frequency[-1],
    )
    assert_allclose(fap[is_peak], expected, rtol=1e-9)
    assert result.best_periods(1)[0].extra == {"fap": fap[power.argmax()]}


def test_false_alarms_can_be_left_out():
    result = undula.periodogram(regular(), fap_method="none")
    assert result.extras == {}
    assert result.best_periods(1)[0].extra == {}


@pytest.mark.parametrize("options", [{}, {"fit_mean": False}, {"mb_model": "flex"}])
def test_the_rounding_of_julian_dates_makes_no_peak(backend, options):
    """On this cadence it repeats every three points, which beats with 24 a day to give 8."""
    time = np.arange(240) / 48
    value = np.sin(16 * np.pi * time + 1)
    frequency = np.arange(1, 481) / 10
    result = undula.periodogram(
        (JULIAN + time, value), frequency=frequency, backend=backend, **options
    )
    assert_near(result.power[[79, 239, 479]], [1, 0, 0], 1e-8)
