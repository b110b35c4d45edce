"""MHAOV, against least squares by NumPy and against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import JULIAN, regular, survey


def sums_of_squares(time, value, frequency, harmonics):
    """The explained and the residual, at each frequency."""
    centred = value - value.mean()
    cycles = (frequency[:, None] * (time - time.min())) % 1
    angle = 2 * np.pi * cycles[..., None] * np.arange(1, harmonics + 1)
    design = np.concatenate([np.ones_like(angle[..., :1]), np.cos(angle), np.sin(angle)], axis=-1)
    basis, singular, _ = np.linalg.svd(design, full_matrices=False)
    along = (centred @ basis) * (singular > 1e-11 * singular[:, :1])
    residual = centred - (basis @ along[..., None])[..., 0]
    return (along**2).sum(axis=1), (residual**2).sum(axis=1)


def f_statistic(curve, frequency, harmonics=3):
    explained, residual = sums_of_squares(*curve[:2], frequency, harmonics)
    return explained / (2 * harmonics) / (residual / (curve[0].size - 2 * harmonics - 1))


def mhaov(curve, **options):
    return undula.periodogram(curve, "MHAOV", **options)


def test_power_is_the_f_statistic_through_a_daily_alias(backend):
    curve = survey(120, baseline=400)
    result = mhaov(curve, min_period=0.45, max_period=400, backend=backend)
    assert (result.backend, result.objective_sense, result.extras) == (backend, "max", {})
    assert backend == "reference" or "FFT" in result.explain()
    assert_allclose(result.power, f_statistic(curve, result.frequency), rtol=1e-7)
    assert result.best_period() == pytest.approx(0.731, rel=1e-3)


def test_an_uneven_grid_is_summed_directly(backend):
    curve = survey(333)
    result = mhaov(curve, period=np.geomspace(0.05, 900, 301), backend=backend)
    assert "direct sums" in result.explain()
    assert_allclose(result.power, f_statistic(curve, result.frequency), rtol=1e-7)


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize("harmonics", [1, 2, 7, 32])
@pytest.mark.parametrize("trials", [1, 41])
def test_any_number_of_harmonics(backend, harmonics, trials):
    curve, frequency = survey(120), 1.31 + np.arange(trials) / 7000
    result = mhaov(curve, frequency=frequency, n_harmonics=harmonics, backend=backend)
    assert_allclose(result.power, f_statistic(curve, frequency, harmonics), rtol=1e-7)


def test_a_device_leaves_many_harmonics_to_the_cpu(opencl):
    with pytest.warns(undula.Notice, match="at most 8 harmonics, and this has 9"):
        result = mhaov(survey(), frequency=[1.3], n_harmonics=9, backend=opencl)
    assert result.backend == "cpu"


@pytest.mark.parametrize("noise", [1e-2, 1e-4, 1e-6])
def test_a_tall_peak_keeps_its_digits(backend, noise):
    random = np.random.default_rng(2)
    time = random.uniform(0, 30, 200)
    value = np.sin(np.pi * time) + 0.4 * np.cos(3 * np.pi * time) + random.normal(0, noise, 200)
    frequency = 0.5 + np.arange(-150, 151) * 2.0**-14
    result = mhaov((time, value), frequency=frequency, backend=backend)
    assert result.power[150] > 10 / noise**2
    assert_allclose(result.power, f_statistic((time, value), frequency), rtol=1e-7)


def test_a_perfect_fit_is_finite(backend):
    result = mhaov(regular(), frequency=np.arange(1, 400) / 1024, backend=backend)
    assert np.isfinite(result.power).all()
    assert result.power[127] > 1e25


def test_frequencies_near_zero(backend):
    curve, frequency = survey(100), np.linspace(0.08, 2, 500) / 1500
    result = mhaov(curve, frequency=frequency, backend=backend)
    assert_allclose(result.power, f_statistic(curve, frequency), rtol=1e-7)


def test_singular_fits_use_the_waves_that_are_left(backend):
    curve = np.arange(60.0), np.random.default_rng(3).normal(size=60)
    frequency = np.arange(241) / 240  # which has 0, 1/6, 1/5, 1/4, 1/3, 1/2 and 1
    result = mhaov(curve, frequency=frequency, backend=backend)
    assert_allclose(result.power, f_statistic(curve, frequency), rtol=1e-7, atol=1e-20)


@pytest.mark.parametrize("start", [1325.3, JULIAN + 0.3, -JULIAN])
def test_the_rounding_of_times_is_not_taken_for_a_wave(backend, start):
    time, value = np.arange(60) / 10, np.random.default_rng(3).normal(size=60)
    frequency = np.arange(241) / 12
    singular = np.flatnonzero((np.arange(241) % 20 == 0) | (np.arange(241) % 24 == 0))
    power = mhaov((start + time, value), frequency=frequency, backend=backend).power
    exact = f_statistic((time, value), frequency[singular])
    assert_allclose(power[singular], exact, rtol=1e-5, atol=1e-20)
    reference = mhaov((start + time, value), frequency=frequency, backend="reference").power
    assert_allclose(power, reference, rtol=1e-7, atol=1e-20)


@pytest.mark.parametrize("listed", [False, True])
def test_single_precision_keeps_the_phase(fast_backend, listed):
    curve = survey(baseline=4000, period=0.0213)
    frequency = 1 / 0.0213 + np.linspace(-0.2, 0.2, 1001) * (1 + listed * np.linspace(0, 1, 1001))
    result = mhaov(curve, frequency=frequency, backend=fast_backend, precision="single")
    assert (result.backend, result.precision) == (fast_backend, "single")
    assert_allclose(result.power, f_statistic(curve, frequency), rtol=1e-3)
    assert result.best_period() == pytest.approx(0.0213, rel=1e-9)


def test_a_constant_curve_has_no_power(backend):
    index = np.arange(180)
    curve = index + 0.1 * np.sin(index), np.full(180, 0.1), 1.0 + index % 3
    with pytest.warns(undula.Notice, match="no period to find"):
        assert_array_equal(mhaov(curve, backend=backend).power, 0)


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 1e200])
def test_units_and_errors_do_not_matter(scale):
    time, value, error = survey()
    plain = mhaov((time - JULIAN - 5000, value), min_period=1.5)
    scaled = mhaov((time, value * scale, error**9), min_period=1.5)
    assert_allclose(scaled.power, plain.power, rtol=1e-9)


def test_too_few_points_for_the_harmonics_are_refused():
    with pytest.raises(undula.InputError, match="needs 22 usable points, and has 21"):
        mhaov(survey(21), n_harmonics=10)


def test_bands_are_fitted_apart_and_scaled_by_their_own_variance(backend):
    bands = {"g": survey(70, seed=1), "r": survey(40, seed=2), "u": survey(7, seed=3)}
    bands["r"][1][:] *= 1e4
    frequency = np.linspace(1.3, 1.4, 700)
    with pytest.warns(undula.Notice, match='left out band "u": it has 7 point'):
        result = mhaov(undula.MultiBandLightCurve(bands), frequency=frequency, backend=backend)
    explained, residual = sum(
        np.array(sums_of_squares(time, value / value.std(), frequency, 3))
        for time, value, _ in (bands["g"], bands["r"])
    )
    assert_allclose(result.power, explained / 12 / (residual / (110 - 14)), rtol=1e-7)


def test_a_constant_band_counts_for_nothing():
    varying, frequency = survey(70), np.linspace(1.3, 1.4, 70)
    time, _, error = survey(30, seed=2)
    both = undula.MultiBandLightCurve({"g": varying, "r": (time, np.full(30, 0.1), error)})
    assert_allclose(mhaov(both, frequency=frequency).power, f_statistic(varying, frequency), 1e-7)
