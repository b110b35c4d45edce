"""The built-in absorbing edge takes what reaches it, and nothing else."""

import numpy as np
import pytest

import undula
from wave_helpers import SPLITTINGS, K, distance, make, run

SCHEMES = [{"splitting": name} for name in SPLITTINGS] + [{"method": "RK4"}]
HBAR_OVER_MASS = 6.62607015e-34 / (2 * np.pi) / 1.4446689899604e-25


def left(simu, start, z, **more):
    end = simu.out_field(start + 0j, z, normalize=False, **more)
    return np.sum(abs(end) ** 2) / np.sum(abs(start) ** 2)


@pytest.mark.parametrize("scheme", SCHEMES, ids=str)
@pytest.mark.parametrize("edge", ["built in", "the user's"])
def test_the_default_step_does_not_jump_the_edge(scheme, edge):
    simu = make(undula.NLSE_1d, "cpu", 4e-3, (512,))
    if edge == "built in":
        simu.absorber = 0.125
    else:
        simu.V = 1e-4j * (np.maximum(abs(simu.X) - 1.5e-3, 0) / 0.5e-3) ** 2
    assert left(simu, np.exp(-((simu.X / 2e-4) ** 2) + 1e5j * simu.X), 0.3222, **scheme) < 1e-6


def test_every_backend_absorbs(backend):
    simu = make(undula.NLSE_1d, backend, 4e-3, (256,), absorber=0.125)
    assert left(simu, np.exp(-((simu.X / 2e-4) ** 2) + 1e5j * simu.X), 0.3222) < 1e-6


# Wavelengths in points, for a layer of 51.
@pytest.mark.parametrize(
    ("wavelength", "most"), [(2.7, 1e-6), (6, 1e-6), (16, 1e-6), (26, 1e-4), (40, 1e-2)]
)
def test_what_is_left_over_the_range_of_speeds(wavelength, most):
    simu = make(undula.GPE_1d, "cpu", 1024e-6, (1024,), absorber=0.05)
    k = 2 * np.pi / (wavelength * simu.delta_X)
    start = np.exp(-((simu.X / 1.2e-4) ** 2) + 1j * k * simu.X)
    assert left(simu, start, 1.2e-3 / (HBAR_OVER_MASS * k)) < most


def test_a_beam_is_taken_in_a_corner():
    simu = make(undula.NLSE, "cpu", (2e-3, 3e-3), (96, 64), absorber=0.2)
    start = np.exp(-(simu.XX**2 + simu.YY**2) / 2.5e-4**2 + 1j * (4e4 * simu.XX - 6e4 * simu.YY))
    assert left(simu, start, 2.5e-3 * K / 4e4) < 1e-6


@pytest.mark.parametrize("dispersion", [1e-21, -1e-21])
def test_a_pulse_is_taken_at_the_ends_of_time(dispersion):
    simu = make(undula.NLSE_3d, "cpu", (1.0, 1e-10), (1, 1, 128), D0=dispersion, absorber=0.15)
    start = np.exp(-((simu.TT / 1e-11) ** 2) + 2e12j * simu.TT)
    assert left(simu, start, 0.07) < 1e-6


def test_each_colour_is_taken():
    simu = make(undula.CNLSE_1d, "cpu", 4e-3, (256,), absorber=0.125, wl2=3 * 780e-9)
    start = np.exp(-((simu.X / 2e-4) ** 2) + 1.3e5j * simu.X)
    assert left(simu, np.array([0 * start, start]), 4e-3 * K / 3 / 1.3e5) < 1e-6
    assert left(simu, np.array([start, 0 * start]), 4e-3 * K / 1.3e5) < 1e-6


def test_it_absorbs_backwards_too():
    simu = make(undula.NLSE_1d, "cpu", 4e-3, (256,), absorber=0.125)
    start = np.exp(-((simu.X / 2e-4) ** 2) + 1e5j * simu.X)
    assert left(simu, start, 0.3222, delta_z=-3e-4) < 1e-6


@pytest.mark.parametrize("rate", [None, 1e3])
def test_an_axis_without_dispersion_has_no_layer(rate):
    simu = make(undula.NLSE_3d, "cpu", (1.0, 1.0), (1, 1, 16), absorber=0.2, absorber_rate=rate)
    assert left(simu, np.ones((1, 1, 16)), 1.0) == pytest.approx(1, abs=1e-14)


def test_the_rate_is_the_loss_at_the_very_edge_and_adds_to_the_potential():
    simu = make(undula.NLSE_1d, "cpu", 1e3, (64,), absorber=0.25, absorber_rate=200, V=50j / K)
    depth = np.maximum(abs(simu.X) / 250 - 1, 0)
    rate = 50 + 200 * (np.sinh(3 * depth) / np.sinh(3)) ** 2
    assert abs(run(simu, np.ones(64), 0.01, 1)) ** 2 == pytest.approx(
        np.exp(-0.01 * rate), rel=1e-9
    )


def test_a_beam_that_stays_inside_does_not_feel_it():
    plain, edged = (make(undula.NLSE_1d, "cpu", 4e-3, (256,), absorber=a) for a in (0, 0.1))
    start = np.exp(-((plain.X / 2e-4) ** 2))
    assert distance(run(edged, start, 0.05, 50), run(plain, start, 0.05, 50)) < 1e-13


@pytest.mark.parametrize("edge", [{"absorber": 0.5}, {"absorber": -0.1}, {"absorber_rate": 1}])
def test_a_bad_edge_is_refused(edge):
    with pytest.raises(undula.InputError, match="absorber"):
        left(make(undula.NLSE_1d, "cpu", 1.0, (8,), **edge), np.ones(8), 1.0)


def test_a_long_yoshida_step_is_told_of_its_gain_in_the_edge():
    simu = make(undula.NLSE_1d, "cpu", 4e-3, (512,), absorber=0.1)
    start = np.exp(-((simu.X / 2e-4) ** 2))
    for step, splitting, is_told in (
        (0.01, "yoshida", True),
        (1e-3, "yoshida", False),
        (0.01, "strang", False),
    ):
        with pytest.warns(undula.Notice, match="used as given") as told:
            left(simu, start, 0.02, delta_z=step, splitting=splitting)
        assert ("backward steps then multiply" in str(told[0].message)) == is_told
