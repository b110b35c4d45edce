"""Choosing, counting and guarding steps."""

import math
import re
import warnings

import numpy as np
import pytest

import undula
from wave_helpers import (
    INTENSITY,
    SPLITTINGS,
    K,
    distance,
    gaussian,
    intensity,
    make,
    run,
    solver,
    speckle,
)

FLAT = np.ones((8, 8), np.complex128)


def chosen_step(simu):
    return float(re.search(r"step: (\S+) m", simu.explain())[1])


@pytest.mark.parametrize(
    ("z", "step", "count"), [(1, 0.1, 10), (0.3, 0.1, 3), (0.35, 0.1, 4), (1e-12, 0.1, 1)]
)
def test_steps_land_on_z(fast_backend, z, step, count):
    simu = solver(fast_backend, 1, (8, 8), n2=1e-7)
    field = simu.out_field(FLAT, z, step)
    assert (simu.last_run.steps, simu.last_run.delta_z) == (count, step)
    assert np.angle(field) == pytest.approx(K * 1e-7 * z, rel=1e-12, abs=1e-15)


def test_no_distance_only_normalises(backend):
    simu = solver(backend, 0.01, (8, 8), n2=1e-9, alpha=5)
    assert intensity(simu.out_field(FLAT, 0)) == pytest.approx(1e4, rel=1e-14)


@pytest.mark.parametrize("splitting", ["strang", "yoshida"])
def test_negative_step_undoes_a_run(backend, splitting):
    simu = solver(backend, 2e-3, (32, 32), n2=-1e-9, alpha=50, Isat=1e4)
    simu.V = 1e-5j * gaussian(simu, 2e-4)
    start = 3e3 * gaussian(simu, 3e-4)
    there = run(simu, start, 0.01, 20, splitting)
    assert distance(there, start) > 0.1
    assert distance(run(simu, there, 0.01, -20, splitting), start) < 1e-12


@pytest.mark.parametrize(
    ("medium", "splitting", "step"),
    [
        ({}, "lie", 0.01),
        ({"alpha": 1000}, "lie", 0.01),
        ({"n2": 1e-12}, "lie", 0.001),
        ({"n2": -1e-8}, "lie", 0.1 / (K * 1e-4)),
        ({"n2": 1e-8, "Isat": 1e4, "V": -3e-4}, "lie", 0.1 / (K * 2e-4)),
        ({"n2": 1e-12, "alpha": 100}, "strang", 0.9 * 0.025 / 100),
        ({"n2": 1e-12, "alpha": 100}, "yoshida", 0.9 * 0.025 / 100 / 1.702414),
        ({"V": 1e-2j}, "strang", 0.001),
        ({"V": 1e-2j}, "yoshida", 0.9 / (0.1756036 * K * 1e-2)),
    ],
)
def test_default_step(medium, splitting, step):
    simu = solver("cpu", 0.01, (8, 8), **medium)
    simu.out_field(FLAT, 0.01, splitting=splitting)
    assert chosen_step(simu) == pytest.approx(step, rel=1e-5)


def test_default_step_crosses_free_space_at_once():
    simu = solver("cpu", 2e-3, (32, 32), n2=-1e-9, power=1e-2, L=0.01, quiet=True)
    simu.out_field(gaussian(simu, 3e-4), 1.0)
    assert simu.last_run.steps == 1 + math.ceil(0.01 / simu.last_run.delta_z)


def test_default_step_of_rk4():
    """The Gaussian's mean of K^2 is 1 / waist^2."""
    simu = make(undula.NLSE_1d, "cpu", 2e-3, (64,), alpha=3, n2=1e-9, power=1e-2)
    start = np.exp(-((simu.X / 2e-4) ** 2) + 0j)
    simu.out_field(start, 0.01, method="RK4")
    level = 1e-2 / (2e-4 * math.sqrt(math.pi))
    rate = K * 1e-9 * level + 3 + 1 / (2 * K * 2e-4**2)
    assert simu.last_run.delta_z == pytest.approx(min(0.02 / rate, 0.001), rel=0.01)
    simu.out_field(start, 0.1, method="RK4")
    assert simu.last_run.delta_z == pytest.approx(0.02 / rate, rel=0.01)


@pytest.mark.parametrize("isat", [math.inf, 1e6])
def test_default_step_allows_for_gain(isat):
    simu = solver("cpu", 0.01, (8, 8), n2=1e-9, alpha=-100, Isat=isat)
    simu.out_field(FLAT, 0.05)
    assert simu.last_run.delta_z == pytest.approx(
        0.1 / (K * 1e-9) * (math.exp(-5) / 1e4 + 1 / isat)
    )


def test_gain_that_an_absorber_takes_back_shortens_no_step():
    simu = solver("cpu", 0.01, (8, 8), n2=1e-9, alpha=-100, V=100j / K)
    assert intensity(simu.out_field(FLAT, 1)) == pytest.approx(1e4)
    assert simu.last_run.delta_z == pytest.approx(0.9 * 0.025 / 100)


@pytest.mark.parametrize("scheme", [{"splitting": "strang"}, {"method": "RK4"}])
@pytest.mark.parametrize("in_frames", [False, True])
def test_default_step_allows_for_a_trap_that_is_off_at_both_ends(scheme, in_frames):
    simu = make(undula.NLSE_1d, "cpu", 2e-3, (64,), quiet=True)
    trap, start = -((simu.X / 0.02) ** 2), np.exp(-((simu.X / 2e-4) ** 2) + 0j)
    simu.V = undula.PotentialFrames([0 * trap, trap, 0 * trap])
    if not in_frames:
        simu.V = lambda z: trap * math.sin(math.pi * z / 0.01)
    wanted = run(simu, start, 0.01, 200, "yoshida")
    assert distance(simu.out_field(start, 0.01, normalize=False, **scheme), wanted) < 1e-3


@pytest.mark.parametrize(("force", "potential"), [(1, 0), (3000, 0), (1, 300)])
def test_default_step_allows_for_a_drive_that_fills_an_empty_cavity(force, potential):
    medium = {"gamma": 0.1, "g": 0.1, "omega": 7.75, "omega_exc": 2270, "omega_cav": 2267.4}
    simu = make(undula.DDGPE, "cpu", 200, (2, 2), k_z=27, V=potential, **medium)
    empty = np.zeros((2, 2, 2), complex)
    field = simu.out_field(empty, 2, splitting="strang", pump=force)
    assert simu.last_run.steps < (200 if (force, potential) == (1, 0) else 1e4)
    assert distance(field, run(simu, empty, 2, 2e4, "yoshida", pump=force)) < 5e-3


@pytest.mark.parametrize(
    ("medium", "step"), [({"V": -600j / K, "n2": 1e-9}, None), ({"V": lambda z: z / 5}, 1e-3)]
)
def test_a_step_that_the_run_outgrows_is_told_of(medium, step):
    simu = solver("cpu", 0.01, (8, 8), **medium)
    with pytest.warns(
        undula.Notice, match=r"by the run's end .* by (32|8.1) rad in a step of 0.001"
    ):
        simu.out_field(FLAT, 0.01, step)
    simu.out_field(FLAT, 0.01, 2e-5)


def test_tolerance_holds_for_a_field_of_any_size_in_single_precision(fast_backend):
    simu = make(undula.NLSE_1d, fast_backend, 4e-3, (256,), quiet=True)
    simu.V, start = -((simu.X / 0.02) ** 2), np.exp(-((simu.X / 4e-4) ** 2))
    wanted = run(simu, start, 0.01, 200, "yoshida")
    for scale in (1e-26, 1e-12, 1, 1e19):
        field = run(simu, scale * start, 0.01, 10, dtype=np.complex64, tolerance=1e-5)
        assert distance(field.astype(complex) / scale, wanted) < 1e-4


@pytest.mark.parametrize("sign", [1, -1])
def test_tolerance_holds_for_snapshots_across_the_mediums_end(fast_backend, sign):
    medium = {"n2": -1e-9, "alpha": 100, "Isat": 1e4, "L": 0.013}
    simu = make(undula.NLSE_1d, fast_backend, 4e-3, (256,), **medium)
    start, places = 4e3 * np.exp(-((simu.X / 4e-4) ** 2)), [1e-3, 0.013, 0.0171, 0.02]
    run(simu, start, 0.02, sign, tolerance=1e-7, snapshots=places)
    record = simu.last_run
    for z, field in zip(places, record.snapshots, strict=True):
        assert distance(field, run(simu, start, z, 50 * sign, "yoshida")) < 1e-7 * record.steps


def test_tolerance_follows_a_breather(fast_backend):
    width = 1 / (K * 1e-2)
    simu = make(undula.NLSE_1d, fast_backend, 40 * width, (256,), n2=1e-9, quiet=True)
    start, period = (
        2 * math.sqrt(1e5 / INTENSITY) / np.cosh(simu.X / width),
        K * width**2 * math.pi / 2,
    )
    field = run(simu, start, period, 100, "yoshida", tolerance=1e-9, measure_every=1)
    steps = np.diff(simu.last_run.z)[1:-1]
    assert abs(simu.last_run.z[steps.argmin()] / period - 0.5) < 0.15
    assert steps.max() > 2 * steps.min()
    assert distance(field, run(simu, start, period, 2000, "yoshida")) < 1e-9 * len(steps)


def test_tolerance_that_cannot_be_met_is_refused():
    simu = solver("cpu", 0.01, (8, 8), n2=1e-9)
    with pytest.raises(ValueError, match="lost in the rounding of single precision"):
        simu.out_field(FLAT.astype(np.complex64), 0.01, tolerance=1e-8)


def test_default_step_does_not_jump_an_absorbing_edge(fast_backend):
    simu = make(undula.NLSE_1d, fast_backend, 4e-3, (512,))
    simu.V = 1e-4j * (np.maximum(abs(simu.X) - 1.5e-3, 0) / 0.5e-3) ** 2
    field = simu.out_field(np.exp(-((simu.X / 2e-4) ** 2) + 1e5j * simu.X), 0.3222)
    assert intensity(field).sum() * simu.delta_X < 1e-6


def test_unsafe_step_is_used_as_given_and_the_default_is_stable(fast_backend):
    width = 1 / (K * 1e-2)
    simu = make(undula.NLSE_1d, fast_backend, 64 * width, (256,), n2=-1e-9)
    noise = np.random.default_rng(3).normal(size=256)
    start = math.sqrt(1e5 / INTENSITY) * (1 + 1e-8 * noise + 0j)
    z, fastest = 100 * K * width**2, simu.Kx.min() ** 2 / (2 * K)
    with (
        pytest.warns(undula.Notice, match="the step is unstable"),
        pytest.warns(undula.Notice, match="used as given, but is above .* finest mode"),
    ):
        unstable = simu.out_field(start, z, 3.3 / fastest, splitting="strang", normalize=False)
    assert np.ptp(intensity(unstable)) > 1e4
    assert np.ptp(intensity(run(simu, start, z, z * fastest / 3))) < 1
    assert np.ptp(intensity(simu.out_field(start, z, splitting="strang", normalize=False))) < 1


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_zero_potential_equals_none(backend, splitting):
    simu = solver(backend, 2e-3, (32, 32), n2=-1e-9, alpha=30, Isat=1e4)
    start = 3e3 * gaussian(simu, 3e-4)
    without = run(simu, start, 0.01, 10, splitting)
    simu.V = np.zeros((32, 32), np.complex64)
    assert np.array_equal(run(simu, start, 0.01, 10, splitting), without)


@pytest.mark.parametrize("medium", [{"alpha": -1e4}, {"V": -1e-3j, "Isat": 1e4}])
def test_overflow_stops_the_run_and_spoils_no_later_one(backend, medium):
    shape = (16, 16) if backend == "opencl" else (13, 21)
    simu = solver(backend, 0.01, shape, n2=1e-9, **medium)
    with pytest.raises(undula.RunError, match="infinite or NaN by z = ") as caught:
        run(simu, np.ones(shape), 100, 1e5)
    assert float(re.search(r"z = (\S+) m", str(caught.value))[1]) < 1
    assert np.isfinite(run(simu, np.ones(shape), 1e-4, 2)).all()


def test_overflow_in_the_last_step_is_caught(backend):
    gain = np.zeros((8, 8), complex)
    gain[5, 3] = -1j
    with pytest.raises(undula.RunError, match="infinite or NaN"):
        run(solver(backend, 0.01, (8, 8), V=gain), FLAT, 1, 1, "lie")


@pytest.mark.parametrize(("scale", "alpha"), [(1e-36, 0), (1, 200), (1e-36, -50)])
def test_underflow_in_single_precision_is_noticed(fast_backend, scale, alpha):
    simu = solver(fast_backend, 0.01, (8, 8), alpha=alpha)
    with pytest.warns(undula.Notice, match="single precision loses digits"):
        run(simu, scale * FLAT, 1, 1, dtype=np.complex64)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        field = run(simu, scale * FLAT, 1, 1)
    assert distance(field, scale * math.exp(-alpha / 2) * FLAT) < 1e-14


def test_faintest_field_without_a_notice_keeps_its_digits(fast_backend):
    simu = solver(fast_backend, 2e-3, (256, 256))
    start = 2e-28 * speckle((256, 256))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        single = run(simu, start, 1e-3, 4, dtype=np.complex64)
    assert distance(single, run(simu, start, 1e-3, 4)) < 2e-6


def test_backward_run_meets_the_medium_first():
    simu = solver("cpu", 2e-3, (32, 32), n2=-1e-9, L=0.01)
    start = 3e3 * gaussian(simu, 3e-4)
    there = run(simu, start, 0.03, 30)
    assert distance(run(simu, there, 0.03, -30), start) > 1e-3
    at_exit = run(solver("cpu", 2e-3, (32, 32)), there, 0.02, -1)
    assert distance(run(simu, at_exit, 0.01, -10), start) < 1e-12


def test_endless_run_is_refused():
    with pytest.raises(undula.LimitError, match=r"1e\+20 steps"):
        solver("cpu", 1, (8, 8)).out_field(FLAT, 1, 1e-20)
