"""TLS with algorithm="hippke", against NumPy statements of its parts and a peer's results."""

import csv
from functools import cache

import numpy as np
import pytest
from astropy.io import fits
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import JULIAN

GM, SUN, JUPITER = 6.673e-11 * 1.989e30 * 86400**2, 695508000, 69911000
BOX = {"planet": 0.1, "orbit": 26.9, "impact": 0, "u1": 0, "u2": 0}
EXTRAS = ("t0", "duration", "depth", "chi2")


def search(curve, backend="cpu", **settings):
    result = undula.periodogram(
        curve, "TLS", algorithm="hippke", domain="flux", backend=backend, **settings
    )
    assert result.backend.startswith(backend)
    return result


def dips(period=2.5, width=0.2):
    """Twenty days without noise, with dips of 1% at 1 + k periods."""
    time = np.r_[0, 0.01 + 0.02 * np.arange(1, 1000)]
    inside = np.abs((time - 1 + period / 2) % period - period / 2) < width / 2
    return time, 1 - 0.01 * inside, np.full(1000, 0.001)


def noisy(points, depth=0.004, spread=3, seed=5):
    """In no order, on Julian dates, with errors that differ by up to `spread` times."""
    random = np.random.default_rng(seed)
    days, error = 30 * random.random(points), 0.002 * spread ** random.random(points)
    flux = 1 - depth * (np.abs(days % 3.21 - 1) < 0.06) + random.normal(0, error)
    return JULIAN + days, 500 * flux, 500 * error


@cache
def template(planet=0.03, orbit=23.1, impact=0.318495, u1=0.4804, u2=0.1867):
    """The light behind the planet's disc, summed over strips of it; from contact to contact."""
    slant = orbit**2 - impact**2
    contact = np.arcsin(np.sqrt(((1 + planet) ** 2 - impact**2) / slant))
    distance = np.sqrt(impact**2 + slant * np.sin(np.linspace(0, contact, 513)) ** 2)[:, None, None]
    angle = np.pi * (np.arange(150)[:, None] + 0.5) / 150
    y = planet * np.cos(angle)
    left = distance - planet * np.sin(angle)
    length = np.clip(np.sqrt(1 - y**2) - left, 0, 2 * planet * np.sin(angle))
    nodes, weights = np.polynomial.legendre.leggauss(20)
    x = left + length * (nodes + 1) / 2
    limb = 1 - np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    light = ((1 - u1 * limb - u2 * limb**2) * weights * length * np.sin(angle)).sum(axis=(1, 2))
    return np.r_[light[:0:-1], light] / light.max()


def duty(metres, mass, period):
    return min(0.12, metres * np.cbrt(4 * period / (np.pi * GM * mass)) / period)


def expected_fits(curve, periods, shape, step=1.1, margin=0.01, least_dip=1e-5):
    """Every window, by brute force: a row of EXTRAS for each period."""
    time, flux, error = curve
    count, days, median = time.size, time - time.min(), np.median(flux)
    shortest, longest = (0.13 * SUN, 0.1), (3.5 * SUN + 2 * JUPITER, 1)
    least, most = duty(*shortest, max(periods)), duty(*longest, min(periods))
    widest = (int(most * count) + 1) // 2 * 2
    duties = np.r_[least * step ** np.arange(np.log(most / least) / np.log(step)), most]
    widths = np.unique(np.maximum(duties / most * widest, 3).astype(int))
    rows = []
    for period in periods:
        order = np.tile(np.argsort(days / period % 1, kind="stable"), 2)
        phase = days[order] / period % 1 + np.repeat([0, 1], count)
        dip, weight = 1 - flux[order] / median, (median / error[order]) ** 2
        low = np.floor(duty(*shortest, period) * count)
        high = np.ceil(duty(*longest, period) * count * (1 + period / days.max()))
        fits = []
        for width in widths[(widths >= low) & (widths <= high)]:
            g = np.interp(np.linspace(0, 1, width), np.linspace(0, 1, shape.size), shape)
            stride = max(1, int(width * margin))
            x, d, w = (sliding_window_view(a, width)[:count:stride] for a in (phase, dip, weight))
            depth = d.mean(axis=1) / (2 - (2 - g.mean()) / (2 - g.max()))
            change = (w * ((d - depth[:, None] * g) ** 2 - d**2)).sum(axis=1)
            i = np.where(d.mean(axis=1) > least_dip, change, np.inf).argmin()
            fits.append((change[i], np.median(x[i]) % 1 * period, np.ptp(x[i]) * period, depth[i]))
        change, middle, duration, depth = min(fits)
        rows.append((time.min() + middle, duration, depth, (weight * dip**2).sum() / 2 + change))
    return np.array(rows)


def assert_fits(result, expected):
    t0, duration, depth, chi2 = (result.extras[name] for name in EXTRAS)
    assert_allclose(t0, expected[:, 0], rtol=0, atol=1e-8)
    assert_allclose(duration, expected[:, 1], rtol=1e-9)
    assert_allclose(depth, expected[:, 2], rtol=2e-5)
    assert_allclose(chi2, expected[:, 3], rtol=2e-6)


@pytest.mark.parametrize("points", [90, 2100])
def test_fits_are_the_best_of_all_windows(backend, points):
    curve, periods = noisy(points), [14, 3.21, 1.7, 0.45]
    assert_fits(search(curve, backend, period=periods), expected_fits(curve, periods, template()))


@pytest.mark.parametrize(
    ("settings", "geometry", "rules"),
    [
        ({"transit_template": "grazing"}, {"impact": 0.99}, {}),
        ({"transit_template": "box"}, BOX, {}),
        ({"u": [0.9]}, {"u1": 0.9, "u2": 0}, {}),
        ({"u": [-1.0, 0.2]}, {"u1": -1.0, "u2": 0.2}, {}),
        ({"duration_grid_step": 1.5, "T0_fit_margin": 0.1}, {}, {"step": 1.5, "margin": 0.1}),
        ({"transit_depth_min": 2e-3, "T0_fit_margin": 0}, {}, {"least_dip": 2e-3, "margin": 0}),
    ],
)
def test_settings(fast_backend, settings, geometry, rules):
    curve, periods = noisy(600), [5.5, 3.21]
    result = search(curve, fast_backend, period=periods, **settings)
    assert_fits(result, expected_fits(curve, periods, template(**geometry), **rules))


def hard_curves():
    time, flux, error = noisy(700, depth=0)
    flare = np.where(np.arange(700) == 5, 1e6, flux)
    return {
        "noise": (time, flux, error),
        "no errors": (time, flux),
        "errors of six orders": (time, noisy(700, depth=0.01)[1], noisy(700, spread=1e6)[2]),
        "a wild value": (time, flare, error),
        "a wild value that is flagged": (time, flare, np.where(flare > 1e5, 1e9, error)),
        "a trend": (time, flux + time - JULIAN, error),
        "duplicate times": (time.round(1), flux, error),
        "twenty points": (time[:20], flux[:20], error[:20]),
        "wide windows": noisy(2500),
    }


@pytest.mark.parametrize("name", hard_curves())
def test_the_bounds_never_pass_over_the_best_window(fast_backend, name):
    curve = hard_curves()[name]
    frequency = np.r_[0, np.geomspace(0.04, 9, 100_000 // curve[0].size + 10)[:150], 10]
    exact, fast = (search(curve, b, frequency=frequency) for b in ("reference", fast_backend))
    assert_allclose(fast.extras["depth_snr"], exact.extras["depth_snr"], rtol=1e-9)
    assert_allclose(fast.extras["t0"], exact.extras["t0"], rtol=0, atol=1e-8)
    assert exact.extras["depth"][0] == 0 and np.isfinite(fast.power).all()


@pytest.mark.parametrize(("points", "depth"), [(3000, 0), (9000, 0.004), (140_000, 0)])
def test_long_windows_get_a_closer_look_that_misses_nothing(points, depth):
    curve = noisy(points, depth)
    settings = {
        "period": [3.21, *np.geomspace(0.3, 5, 40_000 // points)],
        "duration_grid_step": 1.3,
    }
    exact, fast = (search(curve, backend, **settings) for backend in ("reference", "cpu"))
    for name in EXTRAS:
        assert_array_equal(fast.extras[name], exact.extras[name])


def test_peaks_are_refined_in_flux_and_can_be_masked():
    time, random = np.arange(6000) / 225, np.random.default_rng(0)
    dip = 0.004 * (np.abs(time % 3.1 - 1) < 0.05) + 0.002 * (np.abs(time % 4.7 - 2) < 0.06)
    curve = JULIAN + time, 5000 * (1 - dip + random.normal(0, 0.0005, time.size))
    limits = {"min_period": 2.8, "max_period": 5}
    first = search(curve, **limits).best_periods(1)[0]
    second = search(curve, mask=first, **limits).best_periods(1)[0]
    for peak, period, t0, depth in [(first, 3.1, 1, 0.004), (second, 4.7, 2, 0.002)]:
        assert_allclose(peak.refined_period, period, atol=0.002)
        assert_allclose(peak.refined_t0, JULIAN + t0, rtol=0, atol=0.005)
        assert_allclose([peak.extra["depth"], peak.refined_depth / 5000], depth, rtol=0.1)


@pytest.mark.parametrize("star", [{}, {"R_star": 0.5, "M_star": 1.4, "oversampling_factor": 1.5}])
def test_the_grid_is_ofirs(star):
    curve = noisy(100)
    radius, pull, days = SUN * star.get("R_star", 1), GM * star.get("M_star", 1), np.ptp(curve[0])
    step = np.cbrt(4 * np.pi**2 / pull) * radius / np.pi / days / star.get("oversampling_factor", 3)
    frequency = (np.cbrt(2 / days) + np.arange(20_000) * step / 3) ** 3
    count = np.searchsorted(frequency, np.sqrt(pull / (3 * radius) ** 3) / 2 / np.pi) + 1
    assert_allclose(search(curve, **star).frequency, frequency[:count], rtol=1e-12)
    inside = frequency[(frequency >= 1 / 5) & (frequency < 1 / 0.3)]
    limited = search(curve, period_min=0.3, period_max=5, **star)
    assert_allclose(limited.frequency, inside, rtol=1e-12)


@pytest.mark.parametrize(("trials", "oversampling"), [(182, 3), (183, 3), (9000, 1)])
def test_the_sde_takes_off_a_running_median(trials, oversampling):
    periods = np.linspace(1, 9, trials)
    result = search(noisy(100), period=periods, oversampling_factor=oversampling)
    residue, window = result.extras["chi2"].min() / result.extras["chi2"], 30 * oversampling + 1
    assert_allclose(result.extras["sr"], residue, rtol=1e-14)
    if trials > 2 * window:
        medians = np.median(sliding_window_view(residue, window), axis=1)
        residue -= np.pad(medians, window // 2, "edge")
    assert_allclose(result.power, (residue - residue.mean()) / residue.std(), atol=1e-10)


def test_stellar_limits_hold_the_durations():
    settings = {"period": [5.003]}
    long, short = dips(5.003, 0.5), dips(5.003, 0.06)
    assert search(long, R_star_max=1, **settings).extras["duration"][0] < 0.22
    assert search(long, **settings).extras["duration"][0] > 0.45
    assert search(short, R_star_min=1, M_star_min=1, **settings).extras["duration"][0] > 0.11
    assert search(short, **settings).extras["duration"][0] < 0.08


NEAR = {"min_period": 2.1, "max_period": 3}


@pytest.mark.parametrize("shift", [2457000, -100])
def test_the_epoch_is_among_the_observations(backend, shift):
    time, flux, error = dips()
    peak = search((time[::-1] + shift, flux[::-1], error), backend, **NEAR).best_periods(1)[0]
    assert_allclose(peak.period, 2.5, atol=0.005)
    assert_allclose(peak.extra["t0"], shift + 1, rtol=0, atol=0.03)


def test_a_long_gap_leaves_the_duration(backend):
    time, flux, error = dips()
    curve = np.r_[time, time + 500], np.tile(flux, 2), np.tile(error, 2)
    trials = {"min_period": 2, "max_period": 3}
    if backend != "cpu":
        trials = {"period": np.linspace(2.499, 2.501, 21)}
    peak = search(curve, backend, **trials).best_periods(1)[0]
    assert_allclose(peak.period, 2.5, atol=2e-4)
    assert_allclose(peak.extra["duration"], 0.2, rtol=0.15)
    # The template is round, so its bottom lies below the box's.
    assert_allclose(peak.extra["depth"], 0.01 / template().mean(), rtol=0.15)
    assert_allclose(peak.refined_depth, 0.01, rtol=0.01)


def test_the_range_is_the_users_or_there_is_a_notice(fast_backend):
    coarse = {} if fast_backend == "cpu" else {"oversampling_factor": 1, "duration_grid_step": 1.4}
    with pytest.warns(undula.Notice, match="stops at 9.995 d, not at 15 d"):
        result = search(dips(0.37, 0.03), fast_backend, min_period=0.25, max_period=15, **coarse)
    assert_allclose(result.best_period(), 0.37, atol=0.001)
    assert_allclose([result.period.min(), result.period.max()], [0.25, 9.995], rtol=2e-3)


def test_the_scale_of_flux_and_errors_changes_nothing(backend):
    time, flux, error = dips()
    trials = NEAR if backend == "cpu" else {"period": [2, 2.25, 2.5, 2.75, 3]}
    plain = search((time, flux, error), backend, **trials)
    for of_flux, of_error in [(1, 1e-3), (1, 1e3), (1e-8, 1e-8), (1e200, 1e200)]:
        result = search((time, flux * of_flux, error * of_error), backend, **trials)
        assert_allclose(result.power, plain.power, atol=1e-9)
        assert_allclose(result.extras["depth"], plain.extras["depth"], rtol=1e-9)
        ratio = (of_flux / of_error) ** 2
        assert_allclose(result.extras["chi2"], plain.extras["chi2"] * ratio, rtol=1e-9)


def test_skewed_noise_without_errors_hides_no_transit():
    """Here no model comes down to a chi-squared of N, where transitleastsquares stops."""
    time, random = np.arange(8000) / 400, np.random.default_rng(2)
    flux = 1 + 0.001 * random.exponential(size=time.size) - 0.001 * (time % 2.5 < 0.1)
    result = search((time, flux), **NEAR)
    assert result.extras["chi2"].min() > time.size
    assert_allclose(result.best_period(), 2.5, atol=0.005)


def test_no_dips_give_no_peak(backend):
    time, flux, error = dips()
    with pytest.warns(undula.Notice, match="every value is 0.1"):
        constant = search((time, np.full(1000, 0.1)), backend, period=[2, 2.5])
    with pytest.warns(undula.Notice, match="lower transit_depth_min"):
        shallow = search((time, flux, error), backend, transit_depth_min=0.02, period=[2, 2.5])
    for result in (constant, shallow):
        assert not result.power.any() and result.best_periods() == []
        assert all(np.isfinite(result.extras[name]).all() for name in EXTRAS)


def test_threads_change_no_bit():
    one, three = (search(noisy(300), threads=threads) for threads in (1, 3))
    assert_array_equal(one.power, three.power)


def test_single_precision_changes_nothing_on_the_cpu():
    curve = noisy(800, depth=0.01)
    assert_array_equal(search(curve, precision="single").power, search(curve).power)


@pytest.mark.parametrize(
    ("backend_name", "environment"),
    [
        ("cpu", {"UNDULA_SIMD": "sse2"}),
        ("opencl", {"UNDULA_DEVICE_LIMITS": "double=0,local=16384,group=64"}),
    ],
)
def test_the_least_hardware(cli, request, tmp_path, backend_name, environment):
    if backend_name == "opencl":
        request.getfixturevalue("opencl")
    curve, periods = noisy(2500), np.linspace(1, 9, 12)
    np.savetxt(tmp_path / "star.txt", np.column_stack(curve))
    np.save(tmp_path / "trials.npy", periods)
    report = cli.json(
        *("period", tmp_path / "star.txt", "--method", "tls", "--algorithm", "hippke"),
        *("--domain", "flux", "--backend", backend_name, "--period", tmp_path / "trials.npy"),
        *("--save-periodogram", tmp_path / "out.csv"),
        env=environment,
    )
    assert report["backend"].startswith(backend_name)
    power = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)["power"]
    assert_allclose(power, search(curve, "reference", period=periods).power, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (-2, {}, "the median flux is -1"),
        (1e200 * (np.arange(1000) == 3), {}, r"the flux 1e\+200 lies over"),
        (0, {"R_star_min": 2}, "R_star is 1, below R_star_min, which is 2"),
        (0, {"M_star": 2, "M_star_max": 1.5}, "M_star is 2, above M_star_max"),
        (0, {"u": [0.1, 0.2, 0.3]}, "u has 3 coefficients"),
        (0, {"u": [0.8, 0.5]}, "darker than black"),
        (0, {"min_period": 2.5, "max_period": 2.500001}, "no trial period lies between"),
        (0, {"R_star": 100}, "cannot show 2 transit"),
    ],
)
def test_refusals(change, settings, message):
    time, flux, error = dips()
    with pytest.raises(undula.InputError, match=message):
        search((time, flux + change, error), **settings)


def test_few_trials_come_with_a_notice():
    with pytest.warns(undula.Notice, match="the SDE compares only"):
        search(dips(), min_period=2.4, max_period=2.6)


def prepared(folder, row):
    names = [row[role] for role in ("time", "value", "error") if row[role] != "-"]
    if row["file"].endswith(".csv"):
        columns = np.loadtxt(folder / row["file"], delimiter=",").T
    else:
        columns = np.array([fits.getdata(folder / row["file"], 1)[name] for name in names], float)
    columns = columns[:, np.isfinite(columns).all(axis=0) & (columns[2:] > 0).all(axis=0)]
    if "medfilt25" in row["preparation"]:
        columns[1] /= np.median(sliding_window_view(np.pad(columns[1], 12), 25), axis=1)
    if "mag2flux" in row["preparation"]:
        columns[1] = 10 ** (-0.4 * columns[1])
    return tuple(columns)


@pytest.mark.filterwarnings("ignore:the search stops at")
def test_the_results_of_transitleastsquares(shared_data):
    folder = shared_data / "period" / "data"
    with open(folder / "expected.tsv") as stream:
        rows = [r for r in csv.DictReader(stream, delimiter="\t") if r["method"] == "TLS-reference"]
    assert len(rows) == 6
    for row in rows:
        limits = {name: float(row[name]) for name in ("period_min", "period_max")}
        result = search(prepared(folder, row), **limits)
        peak = result.best_periods(1)[0]
        theirs = {k: float(v) for k, v in (item.split("=") for item in row["extras"].split(";"))}
        assert result.power.size == int(row["n_trials"])
        assert_allclose(peak.period, float(row["best_period"]), rtol=1e-8)
        assert_allclose(peak.power, float(row["best_power"]), rtol=0.005)
        assert_allclose(peak.extra["t0"], theirs["t0"], rtol=0, atol=0.011)
        assert_allclose(peak.extra["duration"], theirs["duration"], rtol=0.1)
        assert_allclose(peak.extra["depth"], theirs["depth"], rtol=0.002)


@pytest.mark.filterwarnings("ignore::undula.Notice")
@pytest.mark.parametrize(
    ("method", "settings"), [("TLS", {"algorithm": "hippke"}), ("StringLength", {})]
)
def test_unlike_curves_share_a_launch(opencl, method, settings):
    """Their grids differ, so some of the launch's groups have no trial."""
    curves = []
    for points, share in [(60, 1), (900, 0.5), (333, 0.8), (21, 0.3)]:
        time, flux, error = noisy(points)
        curves.append(((time - JULIAN) * share, flux, error))
    settings = {"domain": "flux", "min_period": 2, **settings}
    on_cpu, on_device = (
        undula.batch_periodograms(curves, method, backend=name, **settings).rows
        for name in ("cpu", opencl)
    )
    assert len(on_cpu) == len(curves)
    for ours, theirs in zip(on_cpu, on_device, strict=True):
        assert theirs["backend"].startswith(opencl)
        numbers = [name for name, value in ours.items() if isinstance(value, float)]
        assert numbers
        assert_allclose([theirs[n] for n in numbers], [ours[n] for n in numbers], rtol=1e-9)
