"""GLS of several bands, against astropy and least squares by NumPy, and its bootstrap."""

import numpy as np
import pytest
from astropy.timeseries import LombScargleMultiband
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import JULIAN, exact_power, survey

EVEN = np.linspace(0.995, 1.4, 400)  # through the daily alias
UNEVEN = 1 / np.geomspace(0.1, 3000, 60)


def colours(sizes=(60, 33, 17)):
    bands = {}
    for k, points in enumerate(sizes):
        time, value, error = survey(points, baseline=200, seed=k)
        bands[f"b{k}"] = time, value * (1 + k) - 3 * k, error * (1 + k / 2)
    return bands


def gls(bands, **options):
    return undula.periodogram(undula.MultiBandLightCurve(bands), **options)


def stacked(bands):
    time, value, error = map(np.concatenate, zip(*bands.values(), strict=True))
    return time - JULIAN, value, error, np.repeat(list(bands), [b[0].size for b in bands.values()])


def offsets_power(bands, frequency):
    time, value, error, band = stacked(bands)
    constants = band[:, None] == np.array(list(bands))

    def chi_squared(design):
        basis = np.linalg.qr(design / error[:, None]).Q
        return ((value / error - basis @ (basis.T @ (value / error))) ** 2).sum()

    angles = 2 * np.pi * (frequency[:, None] * time % 1)
    fitted = [chi_squared(np.column_stack([constants, np.cos(a), np.sin(a)])) for a in angles]
    return 1 - np.array(fitted) / chi_squared(constants)


def flex_power(bands, frequency, **settings):
    time, value, error, band = stacked(bands)
    model = LombScargleMultiband(time, value, band, error, **settings)
    return model.power(frequency, method="flexible")


def assert_near(power, expected, tolerance=5e-9):
    assert_allclose(power, expected, rtol=0, atol=tolerance, equal_nan=False)


@pytest.mark.parametrize("frequency", [EVEN, UNEVEN[::-1]], ids=["even", "uneven"])
def test_offsets_fit_one_sinusoid_and_a_constant_for_each_band(backend, frequency):
    bands = colours((60, 33, 1, 17))
    result = gls(bands, frequency=frequency, backend=backend)
    assert (result.backend, result.n_samples, result.extras) == (backend, 111, {})
    assert_near(result.power, offsets_power(bands, frequency))


def test_offsets_near_zero_frequency_and_with_one_heavy_band(backend):
    bands, frequency = colours(), np.linspace(1e-4, 0.01, 300)
    bands["b1"][2][:] *= 1e-4
    result = gls(bands, frequency=frequency, backend=backend)
    assert_near(result.power, offsets_power(bands, frequency))


def test_perband_weighs_each_band_by_its_chi_squared(backend):
    bands = colours()
    weights = [
        (((value - np.average(value, weights=error**-2)) / error) ** 2).sum()
        for _, value, error in bands.values()
    ]
    expected = np.average([exact_power(band, EVEN) for band in bands.values()], 0, weights)
    result = gls(bands, frequency=EVEN, mb_model="perband", backend=backend)
    assert result.extras == {}
    assert_near(result.power, expected)


@pytest.mark.parametrize("frequency", [EVEN, UNEVEN[::-1]], ids=["even", "uneven"])
def test_flex_is_astropys(backend, frequency):
    bands = colours((60, 33, 2, 17))
    result = gls(bands, frequency=frequency, mb_model="flex", backend=backend)
    assert (result.backend, result.extras) == (backend, {})
    assert_near(result.power, flex_power(bands, frequency))


@pytest.mark.parametrize("backend", ["reference", "cpu"])
@pytest.mark.parametrize(
    "settings",
    [
        {"nterms_base": 3, "nterms_band": 1},
        {"nterms_base": 2, "nterms_band": 0, "reg_base": 1e-4},
        {"nterms_base": 0, "nterms_band": 2},
        {"nterms_base": 1, "nterms_band": 2, "reg_base": 0.01, "reg_band": 0.05},
        {"reg_band": 1e9},
        {"reg_base": 3.0, "reg_band": 40.0, "regularize_by_trace": False},
    ],
    ids=str,
)
def test_flex_with_other_terms_and_ridges(backend, settings):
    bands, frequency = colours(), np.linspace(1.05, 1.4, 150)
    options = {f"mb_{name}": value for name, value in settings.items()}
    result = gls(bands, frequency=frequency, mb_model="flex", backend=backend, **options)
    assert_near(result.power, flex_power(bands, frequency, **settings))
    assert "redone" not in result.explain()


@pytest.mark.parametrize(("model", "own_terms"), [("offsets", 0), ("perband", 1)])
def test_flex_without_a_ridge_is_a_simpler_model(backend, model, own_terms):
    bands, common = colours(), {"frequency": EVEN, "backend": backend}
    flex = gls(bands, mb_model="flex", mb_nterms_band=own_terms, mb_reg_band=0, **common)
    assert_near(flex.power, gls(bands, mb_model=model, **common).power)


@pytest.mark.parametrize("model", ["offsets", "perband", "flex"])
def test_single_precision_and_other_units(model):
    bands, common = colours(), {"mb_model": model, "min_period": 0.3}
    scaled = {name: (time, 1e200 * v, 1e200 * e) for name, (time, v, e) in bands.items()}
    double, single = gls(bands, **common), gls(scaled, precision="single", **common)
    assert_near(single.power, double.power, 1e-4)
    assert single.best_period() == double.best_period() == pytest.approx(0.731, rel=1e-3)


@pytest.mark.parametrize(
    ("star", "period", "power"),
    [(1013184, 0.380149651, 0.653263999), (4099, 0.641745525, 0.768653353)],
)
def test_stripe_82(shared_data, fast_backend, star, period, power):
    path = shared_data / "period" / "data" / f"sdss_s82_{star}.csv"
    result = undula.periodogram(
        path, band="band", min_period=0.2, max_period=1.2, backend=fast_backend
    )
    assert (result.best_period(), result.power.max()) == pytest.approx((period, power), abs=2e-9)


def test_what_cannot_be_fitted_is_refused():
    with pytest.raises(undula.InputError, match="both 0"):
        gls(colours(), mb_model="flex", mb_nterms_base=0, mb_nterms_band=0)
    at_once = {f"b{k}": (np.full(8, float(k)), np.arange(8.0)) for k in range(2)}
    with pytest.raises(undula.InputError, match="no band has points at two times"):
        gls(at_once)


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({"fap_method": "baluev"}, "set mb_fap_bootstrap"),
        ({"mb_nterms_base": 2}, "unless mb_model is flex"),
        ({"mb_model": "flex", "fit_mean": False}, "fit_mean has no effect"),
    ],
)
def test_settings_without_effect_get_a_notice(options, notice):
    with pytest.warns(undula.Notice, match=notice):
        assert gls(colours(), **options).extras == {}


def calibrate(bands, samples, **options):
    curve = undula.MultiBandLightCurve(bands)
    return undula.multiband_fap(curve, n_bootstrap=samples, **options)


@pytest.mark.parametrize("model", ["offsets", "perband", "flex"])
@pytest.mark.parametrize("frequency", [EVEN, UNEVEN], ids=["even", "uneven"])
def test_the_bootstrap_is_the_same_everywhere(fast_backend, model, frequency):
    common = {"frequency": frequency, "mb_model": model, "seed": 5}
    exact = calibrate(colours(), 7, backend="reference", **common).null_max
    assert np.unique(exact).size == 7
    assert_near(calibrate(colours(), 7, backend=fast_backend, threads=3, **common).null_max, exact)


def test_false_alarms_count_the_maxima_that_reach_a_peak():
    result = gls(colours(), frequency=EVEN, mb_fap_bootstrap=99, mb_fap_seed=4)
    maxima = calibrate(colours(), 99, frequency=EVEN, seed=4).null_max
    assert not np.array_equal(maxima, calibrate(colours(), 99, frequency=EVEN).null_max)
    fap = result.extras["fap"]
    peaks = np.isfinite(fap)
    assert_array_equal(fap[peaks], (1 + (maxima >= result.power[peaks, None]).sum(axis=1)) / 100)
    assert result.best_periods(1)[0].extra == {"fap": 0.01}
    assert result.explain().count("FFT") == 1


def test_the_bootstrap_is_that_of_numpy_in_distribution():
    bands, random, frequency = colours(), np.random.default_rng(0), np.linspace(1.1, 1.4, 200)
    maxima = []
    for _ in range(600):
        drawn = {name: random.integers(0, b[0].size, b[0].size) for name, b in bands.items()}
        sample = {name: (t, v[drawn[name]], e[drawn[name]]) for name, (t, v, e) in bands.items()}
        maxima.append(gls(sample, frequency=frequency, backend="cpu").power.max())
    calibration = calibrate(bands, 2000, frequency=frequency, backend="cpu")
    shares = np.array([0.1, 0.5, 0.9])
    assert_near(calibration.fap(np.quantile(maxima, 1 - shares)), shares, 0.07)  # 3 sigma


def test_the_bootstrap_of_one_band_is_near_baluevs_formula():
    time, _, _ = survey(200, baseline=100)
    curve = time + 3 * np.sin(np.arange(200)), np.random.default_rng(1).normal(size=200)
    by_formula = undula.periodogram(curve, min_period=0.2).best_periods(1)[0].extra["fap"]
    resampled = undula.periodogram(curve, min_period=0.2, mb_fap_bootstrap=1000, backend="cpu")
    assert resampled.best_periods(1)[0].extra["fap"] == pytest.approx(by_formula, rel=0.25)


def test_false_alarms_of_noise_are_uniform():
    random, chances = np.random.default_rng(0), []
    for seed in range(400):
        bands = {k: (random.uniform(0, 50, 25), random.normal(ord(k), 1, 25)) for k in "gr"}
        result = gls(bands, frequency=EVEN, mb_fap_bootstrap=9, mb_fap_seed=seed, backend="cpu")
        chances.append(result.extras["fap"][result.power.argmax()])
    shares = np.array([0.1, 0.5, 0.9])
    assert_near((np.array(chances)[:, None] <= shares).mean(axis=0), shares, 0.075)  # 3 sigma


def test_a_level_is_the_power_above_which_false_alarms_are_that_rare():
    calibration = calibrate(colours(), 199, frequency=EVEN)
    for chance in (0.005, 0.01, 0.29, 0.5):
        level = calibration.level(chance)
        assert calibration.fap(level) > chance >= calibration.fap(np.nextafter(level, 1))
    with pytest.raises(undula.InputError, match="needs n_bootstrap of 999"):
        calibration.level(0.001)
