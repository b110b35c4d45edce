"""String-Length, and through it the sort by phase that it shares with Hippke and Heller's TLS."""

import signal
import threading
import time as clock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import JULIAN, regular, survey

METHOD = "string-length"
SMALL_DEVICE = {"UNDULA_DEVICE_LIMITS": "double=0,local=16384,group=64"}


def expected(time, value, frequency):
    """The definition, a trial at a time."""
    height = (value - value.min()) / np.ptp(value) / 2
    lengths = []
    for trial in frequency:
        phase = (time - time.min()) / (1 / trial if trial else np.inf) % 1
        order = np.argsort(phase, kind="stable")
        x, h = phase[order], height[order]
        lengths.append(np.hypot(np.diff(x, append=x[0] + 1), np.diff(h, append=h[0])).sum())
    return np.array(lengths)


def check(time, value, frequency, backend):
    result = undula.periodogram((time, value), METHOD, frequency=frequency, backend=backend)
    assert result.backend.startswith(backend)
    assert_allclose(result.power, expected(time, value, result.frequency), rtol=1e-11)
    return result


def orbit(points, seed=3):
    """Two minutes apart on Julian dates, so that phases nearly tie at whole frequencies."""
    time = JULIAN + np.arange(points) / 720
    noise = np.random.default_rng(seed).normal(0, 0.01, points)
    return time, np.sin(2 * np.pi * time / 0.4321) + noise


def test_a_square_wave_has_a_known_length(backend):
    time = np.arange(40.0)
    value = (time % 8 < 4).astype(float)
    result = undula.periodogram((time, value), METHOD, period=[8.0], backend=backend)
    assert_allclose(result.power, 6 / 8 + 2 * np.hypot(1 / 8, 1 / 2), rtol=1e-14)


def test_it_finds_the_period_of_a_survey_curve(backend):
    time, value, _ = survey()
    result = check(time, value, np.linspace(1.35, 1.4, 400), backend)
    assert result.objective_sense == "min"
    assert_allclose(result.best_period(), 0.731, rtol=1e-4)


@pytest.mark.parametrize("points", [20, 31, 127, 128, 129, 1025, 4097])
def test_any_number_of_points(backend, points):
    time, value, _ = survey(points)
    check(time, value, [0.013, 0.77, 1.0, 1.0027, 2.0, 31.4], backend)


@pytest.mark.parametrize("points", [700, 9000])
def test_phases_that_tie_or_differ_in_their_last_bits(backend, points):
    time, value = orbit(points)
    frequency = [0, 1e-300, 1e-9, 0.5, 3, 6, 6 + 1e-9, 45, 240, 360, 720, 720 - 1e-8, 1440]
    check(time, value, frequency, backend)
    shuffled = np.random.default_rng(0).permutation(points)
    check(time[shuffled], value[shuffled], frequency, backend)


def test_duplicate_times_keep_their_input_order(backend):
    time, value, _ = survey(600)
    frequency = np.linspace(0, 3, 40)
    forward = check(np.repeat(time[:200], 3), value, frequency, backend)
    backward = check(np.repeat(time[:200], 3)[::-1], value[::-1], frequency, backend)
    assert not np.allclose(forward.power, backward.power, rtol=1e-4)


def test_a_curve_too_long_for_local_memory(fast_backend):
    time, value = orbit(300_000)
    result = check(time, value, [1 / 0.4321, 0.37, 6], fast_backend)
    assert fast_backend == "cpu" or "global memory" in result.explain()


@pytest.mark.parametrize("points", [131_072, 131_073])
def test_a_curve_that_is_dealt_into_runs(points):
    """Some frequencies leave most runs empty, and some fill a run's last page to the brim."""
    time, value = orbit(points)
    frequency = [0, 1e-9, 0.013, 0.37, 6, 45, 360, 720, 720 - 1e-8, 33.3]
    check(time, value, frequency, "cpu")
    check(np.random.default_rng(0).integers(0, 4096, points) / 8, value, frequency, "cpu")
    check(np.arange(points) // 256 / 16, value, [0, 1, 2, 1 / 16], "cpu")


@pytest.mark.parametrize(
    ("settings", "points"),
    [
        ({"method": METHOD, "backend": "cpu"}, 500_000),
        ({"method": "TLS", "algorithm": "hippke", "backend": "cpu"}, 100_000),
        # One of these trials takes minutes.
        (
            {"method": "TLS", "algorithm": "hippke", "backend": "reference", "T0_fit_margin": 0},
            300_000,
        ),
    ],
)
def test_ctrl_c_stops_a_search(settings, points):
    time, value = orbit(points)
    timer = threading.Timer(0.4, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = clock.perf_counter()
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            undula.periodogram(
                (time, 9 + value), domain="flux", period=np.linspace(1, 2, 100_000), **settings
            )
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert clock.perf_counter() - start < 3


def test_crowded_phases_cost_no_more_than_a_comparison_sort(fast_backend):
    """A quadratic sort would take 10^10 steps for each of these trials."""
    random = np.random.default_rng(4)
    time = random.integers(0, 1000, 300_000) + 1e-10 * random.random(300_000)
    value = random.random(time.size)
    undula.periodogram((time, value), METHOD, frequency=[0.3171], backend=fast_backend)
    start = clock.perf_counter()
    check(time, value, [0, 1] if fast_backend == "cpu" else [1], fast_backend)
    assert clock.perf_counter() - start < 10


def test_a_grid_from_zero_never_lists_an_infinite_period(backend):
    coarse = check(*regular(), np.linspace(0, 0.4, 17), backend)
    assert all(np.isfinite(peak.period) for peak in coarse.best_periods(20))
    assert_allclose(coarse.best_period(), 8)


@pytest.mark.parametrize("scale", [1e-8, 1e200, -3])
def test_units_negative_times_and_errors_change_nothing(backend, scale):
    time, value, error = survey()
    settings = {"frequency": np.linspace(0.1, 2, 50), "backend": backend}
    plain = undula.periodogram((time, value), METHOD, **settings)
    moved = undula.periodogram((time - JULIAN - 700, value * scale, error), METHOD, **settings)
    assert_allclose(moved.power, plain.power, rtol=1e-12)


def test_a_constant_has_length_one_and_no_peak(backend):
    j = np.arange(180)
    with pytest.warns(undula.Notice, match="every value is 0.1"):
        result = undula.periodogram(
            (j + 0.1 * np.sin(j), np.full(180, 0.1)), METHOD, min_period=3, backend=backend
        )
    assert_allclose(result.power, 1, rtol=1e-13)
    assert result.best_periods() == []


def test_threads_change_no_bit():
    powers = [
        undula.periodogram(survey(), METHOD, min_period=0.7, backend="cpu", threads=threads).power
        for threads in (1, 3)
    ]
    assert_array_equal(*powers)


def test_single_precision_on_julian_dates(fast_backend):
    time, value, _ = survey()
    frequency = np.linspace(1.35, 1.4, 400)
    result = undula.periodogram(
        (time, value), METHOD, frequency=frequency, backend=fast_backend, precision="single"
    )
    assert_allclose(result.power, expected(time, value, frequency), rtol=1e-5)


@pytest.mark.parametrize(
    ("backend_name", "environment"), [("cpu", {"UNDULA_SIMD": "sse2"}), ("opencl", SMALL_DEVICE)]
)
def test_the_least_hardware(cli, request, tmp_path, backend_name, environment):
    if backend_name == "opencl":
        request.getfixturevalue("opencl")
    time, value, _ = survey(2501)
    frequency = np.array([0, 0.25, 0.7312, 1, 1.368])
    np.savetxt(tmp_path / "star.txt", np.c_[time, value])
    np.save(tmp_path / "trials.npy", frequency)
    report = cli.json(
        *("period", tmp_path / "star.txt", "--method", METHOD, "--backend", backend_name),
        *("--frequency", tmp_path / "trials.npy", "--save-periodogram", tmp_path / "out.csv"),
        env=environment,
    )
    assert report["backend"].startswith(backend_name)
    power = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)["power"]
    assert_allclose(power, expected(time, value, frequency), rtol=1e-5)


def test_bands_are_averaged_by_their_points(backend):
    time, value, _ = survey(420)
    band = np.repeat(["g", "r", "i", "z"], [300, 105, 8, 7])
    frequency = np.linspace(0, 2, 30)
    table = {"time": time, "mag": value + (band == "r"), "band": band}
    with pytest.warns(undula.Notice, match="z"):
        result = undula.periodogram(
            table, METHOD, band="band", frequency=frequency, backend=backend
        )
    lengths = [expected(time[band == b], value[band == b], frequency) for b in "gri"]
    assert_allclose(result.power, np.average(lengths, axis=0, weights=[300, 105, 8]), rtol=1e-11)
