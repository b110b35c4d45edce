"""Every solver and scheme converges, at its order, to the equation as SciPy integrates it."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.constants import hbar
from scipy.integrate import solve_ivp

import undula
from wave_helpers import INTENSITY, K, distance, make, run

SCHEMES = {
    "lie": ({"splitting": "lie"}, 1),
    "strang": ({"splitting": "strang"}, 2),
    "yoshida": ({"splitting": "yoshida"}, 4),
    "RK4": ({"splitting": "lie", "method": "RK4"}, 4),
}
BOX = 20.0
# With these units, the optical equation has coefficients near 1 over a distance of 1.
LENGTH, AMPLITUDE = K**-0.5, INTENSITY**-0.5


def axes(shape):
    """Positions and wavenumbers in boxes of width BOX, in the order of the array."""
    positions = [(np.arange(n) / n - 0.5) * BOX for n in shape]
    waves = [math.tau * np.fft.fftfreq(n, BOX / n) for n in shape]
    return np.meshgrid(*positions, indexing="ij"), np.meshgrid(*waves, indexing="ij")


def bump(shape, width, shift=0.0):
    """Lopsided, so that a swapped axis shows."""
    positions = axes(shape)[0]
    return np.exp(-sum((x - shift * (i + 1)) ** 2 for i, x in enumerate(positions)) / width**2)


def beam(shape, shift=0.4):
    return bump(shape, 3.5, shift) * np.exp(1j * math.tau / BOX * axes(shape)[0][-1])


def filtered(values, response):
    last = range(-response.ndim, 0)
    return np.fft.ifftn(np.fft.fftn(values, axes=last) * response, axes=last)


def squared_wavenumber(shape):
    return sum(k**2 for k in axes(shape)[1])


def absorbing_well(shape):
    return (1.2 + 0.8j) * bump(shape, 4, -0.5)


def one_beam(kind, shape, nl_length=0.0, maps=False, varying=None):
    n2, alpha, isat = 1.5, 0.7, 0.9
    if maps:
        n2, alpha, isat = n2 * bump(shape, 6, 1), alpha * bump(shape, 5, -1), isat + bump(shape, 3)
    k2, well = squared_wavenumber(shape), absorbing_well(shape)
    diffraction, window, more = k2 / (2 * 1.3), BOX * LENGTH, {}
    if kind is undula.NLSE_3d:
        omega = axes(shape)[1][2]
        k2 = k2 - omega**2
        diffraction, window, more = k2 / (2 * 1.3) - 0.6 * omega**2 / 2, (window, BOX), {"D0": 0.6}

    def potential(z):
        return well * {None: 1, "function": math.cos(3 * z), "frames": 1 - 1.5 * z}[varying]

    def rate(z, field):
        level = filtered(abs(field) ** 2, 1 / (1 + nl_length**2 * k2)).real
        local = 0.5j * potential(z) + (1j * n2 * level - alpha / 2) / (1 + level / isat)
        return local * field - 1j * filtered(field, diffraction)

    given = well / K
    if varying == "function":
        given = lambda z: potential(z) / K  # noqa: E731
    if varying == "frames":
        given = undula.PotentialFrames([potential(z) / K for z in (0, 0.3, 1)], [0, 0.3, 1])
    more |= {"n2": n2 / K, "alpha": alpha, "Isat": isat, "V": given, "background_index": 1.3}
    return kind, window, beam(shape), AMPLITUDE, rate, more | {"nl_length": nl_length * LENGTH}


def two_beams(kind, shape, nl_length=0.0):
    k2, well, column = squared_wavenumber(shape), absorbing_well(shape), (2, *[1] * len(shape))
    k, own, alpha, isat = (
        np.reshape(pair, column) for pair in ((1, 0.8), (1.5, -0.9), (0.7, 0.2), (0.9, 2))
    )

    def rate(_, field):
        level = filtered(abs(field) ** 2, 1 / (1 + nl_length**2 * k2)).real
        s = 1 / (1 + (level / isat).sum(axis=0))
        local = 0.5j * k * well + s * (1j * k * (own * level + 0.6 * level[::-1]) - alpha / 2)
        return local * field - 0.5j * filtered(field, k2) / k - 0.5j * 1.7 * field[::-1]

    parameters = {"n2": 1.5 / K, "n22": -0.9 / K, "n12": 0.6 / K, "alpha": 0.7, "alpha2": 0.2}
    parameters |= {"Isat": 0.9, "I_sat2": 2, "k2": 0.8 * K, "omega": 1.7, "V": well / K}
    start = np.stack([beam(shape), 0.7j * beam(shape, -0.8)])
    return (
        kind,
        BOX * LENGTH,
        start,
        AMPLITUDE,
        rate,
        parameters | {"nl_length": nl_length * LENGTH},
    )


def condensate(kind, shape, nl_length=0.0):
    k2, well = squared_wavenumber(shape), absorbing_well(shape).conj()

    def rate(_, field):
        density = filtered(abs(field) ** 2, 1 / (1 + nl_length**2 * k2)).real
        energy = well + (1.4 * density - 0.25j) / (1 + density / 1.1)
        return -1j * (filtered(field, k2 / (2 * 0.9)) + energy * field)

    parameters = {"g": 1.4, "gamma": 0.5, "sat": 1.1, "m": 0.9 * hbar, "V": well}
    return kind, BOX, beam(shape), 1, rate, parameters | {"nl_length": nl_length}


def polaritons(shape):
    k2, well, pump = squared_wavenumber(shape), absorbing_well(shape).conj(), bump(shape, 4, 1)
    exciton, cavity, rabi, k_z = 5.5, 5, 1.8, 2.5
    frame = (exciton + cavity) / 2 - math.hypot(exciton - cavity, rabi) / 2 + 0.3

    def rate(_, field):
        x, c = field
        s = 1 / (1 + abs(x) ** 2 / 0.9 + abs(c) ** 2 / 2)
        of_x = exciton - frame + well + s * (1.2 * abs(x) ** 2 - 0.5 * abs(c) ** 2 - 0.35j)
        of_c = -frame + well - s * (0.4 * abs(c) ** 2 + 0.5 * abs(x) ** 2 + 0.1j)
        bent = filtered(c, cavity * np.sqrt(1 + k2 / k_z**2))
        return -1j * np.stack([of_x * x + rabi / 2 * c, bent + of_c * c + rabi / 2 * x + pump])

    parameters = {"g": 1.2, "g12": 0.5, "g2": 0.4, "gamma": 0.7, "gamma2": 0.2, "Isat": 0.9}
    parameters |= {"I_sat2": 2, "omega": rabi, "omega_exc": exciton, "omega_cav": cavity}
    parameters |= {"k_z": k_z, "detuning": 0.3, "V": well, "pump": pump}
    return undula.DDGPE, BOX, np.stack([beam(shape), beam(shape, -1)]), 1, rate, parameters


LINE, SQUARE, CUBE = (32,), (16, 32), (16, 16, 16)
CASES = {
    "NLSE": lambda: one_beam(undula.NLSE, SQUARE),
    "NLSE_1d": lambda: one_beam(undula.NLSE_1d, LINE),
    "NLSE_3d": lambda: one_beam(undula.NLSE_3d, CUBE),
    "non-local": lambda: one_beam(undula.NLSE, SQUARE, nl_length=1.5),
    "non-local pulse": lambda: one_beam(undula.NLSE_3d, CUBE, nl_length=1.5),
    "uneven medium": lambda: one_beam(undula.NLSE, SQUARE, maps=True),
    "potential as a function": lambda: one_beam(undula.NLSE_1d, LINE, varying="function"),
    "potential in frames": lambda: one_beam(undula.NLSE, SQUARE, varying="frames"),
    "CNLSE": lambda: two_beams(undula.CNLSE, SQUARE),
    "CNLSE_1d": lambda: two_beams(undula.CNLSE_1d, LINE),
    "non-local pair": lambda: two_beams(undula.CNLSE_1d, LINE, nl_length=1.5),
    "GPE": lambda: condensate(undula.GPE, SQUARE),
    "GPE_1d": lambda: condensate(undula.GPE_1d, LINE),
    "GPE_3d": lambda: condensate(undula.GPE_3d, CUBE, nl_length=1),
    "DDGPE": lambda: polaritons(SQUARE),
}


@cache
def solved(case):
    start, _, rate = CASES[case]()[2:5]

    def flat_rate(z, values):
        return rate(z, values.reshape(start.shape)).ravel()

    path = solve_ivp(flat_rate, (0, 1), start.ravel(), "DOP853", t_eval=[1], rtol=1e-13, atol=1e-13)
    return path.y.reshape(start.shape)


def set_up(case, backend):
    """The solver, and a function that gives the error of a run."""
    kind, window, start, unit, _, parameters = CASES[case]()
    drive = {"pump": parameters.pop("pump")} if "pump" in parameters else {}
    grid = start.shape[1:] if "omega" in parameters else start.shape
    simu = make(kind, backend, window, grid, quiet=True, **parameters)

    def error(steps, **keywords):
        return distance(run(simu, unit * start, 1, steps, **drive, **keywords) / unit, solved(case))

    return simu, error


@pytest.mark.parametrize("case", CASES)
def test_each_scheme_keeps_its_order(backend, case):
    _, error = set_up(case, backend)
    for name, (scheme, order) in SCHEMES.items():
        coarse, fine = error(14, **scheme), error(28, **scheme)
        assert math.log2(coarse / fine) == pytest.approx(order, abs=0.15), name
        assert fine < 2 * 28.0**-order, name


@pytest.mark.parametrize("case", CASES)
def test_single_precision_solves_the_same_equation(fast_backend, case):
    _, error = set_up(case, fast_backend)
    for name in ("yoshida", "RK4"):
        assert error(28, dtype=np.complex64, **SCHEMES[name][0]) < 1e-5, name


@pytest.mark.parametrize("case", ["NLSE", "CNLSE_1d", "non-local", "potential in frames", "DDGPE"])
@pytest.mark.parametrize("name", ["strang", "yoshida", "RK4"])
def test_tolerance_bounds_the_error_without_waste(fast_backend, case, name):
    simu, error = set_up(case, fast_backend)
    scheme, order = SCHEMES[name]
    counts = []
    for tolerance in (10.0 ** -(3 + order + more) for more in (1, 3)):
        found = error(1, tolerance=tolerance, **scheme)  # the first try is far too long
        counts.append(simu.last_run.steps)
        assert tolerance / 100 < found / simu.last_run.steps < tolerance
    assert counts[1] / counts[0] == pytest.approx(100 ** (1 / (order + 1)), rel=0.4)
