"""Beams whose propagation is known exactly."""

import math

import numpy as np
import pytest
from scipy.special import lambertw

import undula
from wave_helpers import (
    INTENSITY,
    SPLITTINGS,
    WAVELENGTH,
    K,
    distance,
    gaussian,
    intensity,
    make,
    power,
    run,
    solver,
    speckle,
)

WAIST = 100e-6
RAYLEIGH = K * WAIST**2 / 2

# A soliton of n2 = 1e-9 and peak intensity PEAK has this width, and gains half a radian per PERIOD.
PEAK = 1e5
WIDTH = 1 / (K * math.sqrt(1e-9 * PEAK))
PERIOD = K * WIDTH**2


def line_solver(backend, window, size, **parameters):
    return make(undula.NLSE_1d, backend, window, (size,), **parameters)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex128, 1e-12), (np.complex64, 1e-6)])
def test_gaussian_beam_diffracts(backend, dtype, tolerance):
    simu = solver(backend, 2e-3, (128, 128))
    field = simu.out_field(gaussian(simu, WAIST).astype(dtype), RAYLEIGH)
    amplitude = math.sqrt(2 / (math.pi * WAIST**2) / INTENSITY)
    wanted = amplitude * np.exp(-(simu.XX**2 + simu.YY**2) / WAIST**2 / (1 + 1j)) / (1 + 1j)
    assert (field.dtype, simu.backend) == (dtype, backend)
    assert distance(field, wanted) < tolerance


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_every_splitting_diffracts_by_the_whole_distance(backend, splitting):
    simu = line_solver(backend, 2e-3, 128)
    field = run(simu, np.exp(-(simu.X**2) / WAIST**2), RAYLEIGH, 7, splitting)
    assert field[64] == pytest.approx(0.5**0.25 * np.exp(-1j * math.pi / 8), abs=1e-12)


def test_rk4_diffracts_by_the_whole_distance(backend):
    """It is unstable on this grid in fewer than 144 steps, and says so."""
    simu = line_solver(backend, 2e-3, 128)
    start = np.exp(-(simu.X**2) / WAIST**2 + 0j)
    field = simu.out_field(start, RAYLEIGH, RAYLEIGH / 200, method="RK4", normalize=False)
    assert field[64] == pytest.approx(0.5**0.25 * np.exp(-1j * math.pi / 8), abs=1e-9)
    with pytest.warns(undula.Notice) as notices:
        simu.out_field(start, RAYLEIGH, RAYLEIGH / 7, method="RK4")
    assert "RK4 is at the edge of its stability" in str(notices[0].message)


@pytest.mark.parametrize("size", [63, 64])
def test_odd_and_even_grids_agree(backend, size):
    simu = line_solver(backend, 2e-3, size)
    field = run(simu, np.exp(-(simu.X**2) / WAIST**2), RAYLEIGH, 1)
    wanted = np.exp(-(simu.X**2) / WAIST**2 / (1 + 1j)) / np.sqrt(1 + 1j)
    assert abs(field - wanted).max() < 1e-11


@pytest.mark.parametrize("axis", ["XX", "YY"])
def test_box_excludes_its_right_edge(backend, axis):
    simu = solver(backend, 1e-3, (8, 8))
    position = getattr(simu, axis)
    assert (position.min(), position.max()) == pytest.approx((-0.5e-3, 0.375e-3))
    wave = np.exp(1j * math.tau * position / 1e-3)
    turned = np.exp(-0.1j * (math.tau / 1e-3) ** 2 / (2 * K))
    assert abs(run(simu, wave, 0.1, 1) / wave - turned).max() < 1e-12


@pytest.mark.parametrize(("along", "across"), [("XX", "YY"), ("YY", "XX")])
def test_tilted_beam_walks(backend, along, across):
    simu = solver(backend, (2e-3, 2.2e-3), (128, 128))
    tilted = gaussian(simu, WAIST) * np.exp(2e4j * getattr(simu, along))
    weights = intensity(run(simu, tilted, RAYLEIGH, 3))
    assert np.average(getattr(simu, along), weights=weights) == pytest.approx(100e-6, rel=1e-12)
    assert abs(np.average(getattr(simu, across), weights=weights)) < 1e-16


def test_grating_images_itself(backend):
    simu = line_solver(backend, 4 * 100e-6, 64)
    grating = np.exp(np.cos(math.tau * simu.X / 100e-6))
    assert distance(run(simu, grating, 2 * 100e-6**2 / WAVELENGTH, 5), grating) < 1e-12


def flat_beam_factor(backend, z=0.01, steps=10, splitting="strang", **medium):
    """What a medium multiplies a flat beam of 1e4 W/m^2 by."""
    simu = solver(backend, 0.01, (8, 8), **medium)
    field = run(simu, np.ones((8, 8)), z, steps, splitting, normalize=True)
    return field / math.sqrt(1e4 / INTENSITY)


@pytest.mark.parametrize("splitting", SPLITTINGS)
@pytest.mark.parametrize("isat", [math.inf, 1e4])
def test_beer_lambert_law(backend, splitting, isat):
    left = 1 / math.e if isat == math.inf else lambertw(1).real
    wanted = math.sqrt(left) * np.exp(1j * K * 1e-9 * 1e4 * (1 - left) / 100)
    factor = flat_beam_factor(backend, splitting=splitting, n2=1e-9, alpha=100, Isat=isat)
    assert abs(factor - wanted).max() < 1e-12


def test_alpha_is_the_loss_of_intensity(backend):
    factor = flat_beam_factor(backend, z=1000, alpha=0.2e-4 * math.log(10))
    assert abs(factor) ** 2 == pytest.approx(10**-0.02, rel=1e-12)


def test_potential_turns_and_absorbs(backend):
    factor = flat_beam_factor(backend, V=1e-5 + 2e-5j)
    assert abs(factor - np.exp(0.5j * K * (1e-5 + 2e-5j) * 0.01)).max() < 1e-12


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_medium_ends_at_its_length_and_the_potential_goes_on(backend, splitting):
    medium = {"n2": 1e-9, "alpha": 100, "V": 1e-5, "L": 0.01}
    factor = flat_beam_factor(backend, 0.02, 0.02 / 3e-3, splitting, **medium)
    phase = K * 1e-9 * 1e4 * (1 - 1 / math.e) / 100 + K / 2 * 1e-5 * 0.02
    assert abs(factor - np.exp(-0.5 + 1j * phase)).max() < 1e-12


def soliton(simu):
    return math.sqrt(PEAK / INTENSITY) / np.cosh(simu.X / WIDTH)


@pytest.mark.parametrize(
    ("splitting", "order", "error"),
    [("lie", 1, 2e-2), ("strang", 2, 1.2e-3), ("yoshida", 4, 2.6e-5)],
)
def test_soliton_shows_each_order(backend, splitting, order, error):
    simu = line_solver(backend, 60 * WIDTH, 256, n2=1e-9)
    wanted = soliton(simu) * np.exp(2.5j)
    coarse, fine = (
        distance(run(simu, soliton(simu), 5 * PERIOD, steps, splitting), wanted)
        for steps in (100, 200)
    )
    assert coarse == pytest.approx(error, rel=0.05)
    assert math.log2(coarse / fine) == pytest.approx(order, abs=0.05)


@pytest.mark.parametrize(("splitting", "order"), [("strang", 2), ("yoshida", 4)])
def test_saturated_loss_keeps_the_order(fast_backend, splitting, order):
    simu = line_solver(fast_backend, 60 * WIDTH, 256, n2=1e-9, alpha=0.2 / PERIOD, Isat=PEAK)
    simu.V = 2e-7j * (simu.X / WIDTH) ** 2
    coarse, middle, fine = (
        run(simu, soliton(simu), 5 * PERIOD, steps, splitting) for steps in (100, 200, 400)
    )
    observed = math.log2(distance(coarse, middle) / distance(middle, fine))
    assert observed == pytest.approx(order, abs=0.1)


def test_saturated_loss_is_solved_and_not_frozen(fast_backend):
    simu = line_solver(fast_backend, 60 * WIDTH, 256, n2=1e-9, alpha=0.2 / PERIOD, Isat=PEAK)
    fine = run(simu, soliton(simu), 5 * PERIOD, 800, "yoshida")
    errors = [distance(run(simu, soliton(simu), 5 * PERIOD, n), fine) for n in (100, 200, 400)]
    assert errors == pytest.approx([6.4e-5, 1.6e-5, 4.0e-6], rel=0.05)


def test_breather_peaks_sixteenfold(fast_backend):
    simu = line_solver(fast_backend, 60 * WIDTH, 1024, n2=1e-9)
    field = run(simu, 2 * soliton(simu), math.pi * PERIOD / 4, 500, "yoshida")
    assert intensity(field).max() == pytest.approx(16 * PEAK, rel=1e-5)


@pytest.mark.parametrize(
    ("n2", "nl_length", "gain"),
    [(-1e-9, 0, math.cos(5**0.5)), (1e-9, 0, math.cosh(3**0.5)), (-1e-9, WIDTH, math.cos(3**0.5))],
)
def test_ripple_on_a_bright_background(fast_backend, n2, nl_length, gain):
    simu = line_solver(fast_backend, 4 * math.pi * WIDTH, 16, n2=n2, nl_length=nl_length)
    ripple = np.cos(simu.X / WIDTH)
    start = math.sqrt(PEAK / INTENSITY) * (1 + 1e-6 * ripple)
    field = run(simu, start, 2 * PERIOD, 200, "yoshida")
    assert (intensity(field) * ripple).mean() / (1e-6 * PEAK) == pytest.approx(
        gain, abs=2e-9 if nl_length else 1e-8
    )


def test_self_focusing_follows_the_variance_law(fast_backend):
    balance = WAVELENGTH**2 / (math.tau * 1e-9)
    simu = solver(fast_backend, 2e-3, (128, 128), n2=1e-9, power=balance / 2)
    field = run(simu, gaussian(simu, WAIST), RAYLEIGH, 400, normalize=True)
    variance = np.average(simu.XX**2 + simu.YY**2, weights=intensity(field))
    assert variance == pytest.approx(0.75 * WAIST**2, rel=4e-6)


def townes_profile(simu, scale):
    """The solution of R = laplacian(R) + R^3, by Petviashvili's iteration."""
    operator = 1 + scale**2 * (simu.Kxx**2 + simu.Kyy**2)
    profile = 2 * gaussian(simu, scale).real
    for _ in range(80):
        spectrum, cubed = np.fft.fft2(profile), np.fft.fft2(profile**3)
        ratio = np.vdot(spectrum, operator * spectrum).real / np.vdot(spectrum, cubed).real
        profile = np.fft.ifft2(ratio**1.5 * cubed / operator).real
    return profile


def test_townes_soliton_keeps_its_shape(backend):
    scale = 50e-6
    simu = solver(backend, 25 * scale, (128, 128), n2=1e-9)
    profile = townes_profile(simu, scale)
    start = profile / math.sqrt(2 * K**2 * 1e-9 * scale**2 * INTENSITY)
    assert profile.max() == pytest.approx(2.20620, abs=1e-5)
    assert power(simu, start) == pytest.approx(90.16e-6, rel=1e-4)
    field = run(simu, start, K * scale**2, 100, "yoshida")
    assert distance(field, start * np.exp(0.5j)) < 5e-6


def harmonic_trap(backend, **parameters):
    """A trap whose rays repeat every 2 pi cm, and its ground state's waist."""
    simu = solver(backend, 0.8e-3, (64, 64), **parameters)
    simu.V = -(simu.XX**2 + simu.YY**2) / 0.01**2
    return simu, math.sqrt(2 * 0.01 / K)


def test_trap_holds_its_ground_state(backend):
    simu, waist = harmonic_trap(backend)
    state = gaussian(simu, waist)
    assert distance(run(simu, state, 0.01, 100, "yoshida"), state * np.exp(-1j)) < 1e-9


def test_trapped_beam_swings_whatever_its_nonlinearity(fast_backend):
    simu, waist = harmonic_trap(fast_backend, n2=-1e-9, power=1e-4)
    field = run(simu, gaussian(simu, waist, 50e-6), math.pi * 0.01, 400, normalize=True)
    assert np.average(simu.XX, weights=intensity(field)) == pytest.approx(-50e-6, rel=2e-9)


@pytest.mark.parametrize("watts", [0.001, 0.1, 10])
def test_lossless_medium_keeps_power(backend, watts):
    simu = line_solver(backend, 2e-3, 128, n2=-1e-9, power=watts)
    field = run(simu, np.exp(-(simu.X**2) / WAIST**2), 0.01, 100, normalize=True)
    assert intensity(field).sum() * simu.delta_X == pytest.approx(watts, rel=1e-13)


def test_single_precision_power_does_not_drift(fast_backend):
    simu = solver(fast_backend, 8e-3, (256, 256), n2=-1.6e-9)
    field = run(simu, gaussian(simu, 1e-3), 0.01, 1000, dtype=np.complex64, normalize=True)
    assert power(simu, field) == pytest.approx(1, rel=1e-5)


def test_rounding_of_the_loss_does_not_add_up(fast_backend):
    gain = 1 - 1000.49 * 2**-24  # rounded alike 1000 times, it would take 6e-5 too little power
    simu = solver(fast_backend, 1e-3, (32, 32), alpha=-2 * math.log(gain) / 1e-3)
    field = run(simu, speckle((32, 32)), 1, 1000, dtype=np.complex64, normalize=True)
    assert power(simu, field) == pytest.approx(gain**2000, rel=1e-5)
