"""Batches that are run in pieces by the tests, and how their results are compared."""

import numpy as np

import undula
from wave_helpers import make, speckle

LINE, SQUARE = (32,), (16, 32)
ARRAYS = ("snapshots", "z", "power", "peak", "centre", "width", "chemical_potential")
NUMBERS = ("steps", "delta_z", "power_in", "power_out", "seed")


def along(values, axes):
    return np.reshape(values, (-1, *[1] * axes))


def beams(backend="cpu"):
    """Two axes of a batch, and members that would choose very different steps alone."""
    potentials = 1e-6 * speckle((2, 1, *SQUARE), 3)
    loss = 30 * abs(speckle((3, *SQUARE), 4))
    simu = make(undula.NLSE, backend, 3e-3, SQUARE, V=potentials, alpha=loss, absorber=0.1)
    simu.n2, simu.power, simu.I_sat = along([1e-9, 0, -9e-9], 2), along([0.01, 0.05], 3), 5e6
    start = speckle((2, 3, *SQUARE))
    more = {"splitting": "strang", "snapshots": [4e-3, 1e-3], "measure_every": 3}
    return simu, lambda **own: simu.out_field(start, 4e-3, **more, **own)


def pairs(backend="cpu"):
    """In single precision, non-local, and with so many members that a piece has several."""
    frames = undula.PotentialFrames(1e-6 * speckle((3, 53, 1, *LINE), 5).real)
    simu = make(undula.CNLSE_1d, backend, 3e-3, LINE, V=frames, n2=1e-9, nl_length=2e-4)
    simu.omega = along(np.arange(53.0), 2)
    start = speckle((53, 2, *LINE)).astype(np.complex64)
    return simu, lambda **own: simu.out_field(start, 4e-3, method="RK4", measure_every=50, **own)


def cells(backend="cpu"):
    """One member is linear, and all leap over what lies beyond the medium."""
    simu = make(
        undula.NLSE_1d, backend, 3e-3, LINE, n2=along([0, 1e-9, 2e-9], 1), L=2e-3, power=100
    )
    start = speckle((3, *LINE))
    return simu, lambda **own: simu.out_field(start, 0.05, **own)


def cavities(backend="cpu", seed=7):
    simu = make(undula.DDGPE, backend, 50, SQUARE, g=1, gamma=1, omega=4, k_z=10)
    start = np.zeros((4, 2, *SQUARE), complex)
    more = {"pump": 0.1 * speckle((4, *SQUARE)), "noise": along([1, 1, 0, 2], 3), "seed": seed}
    return simu, lambda **own: simu.out_field(start, 0.5, measure_every=4, **more, **own)


def traps(backend="cpu"):
    """Ground states, of which some take more steps than others."""
    simu = make(undula.GPE_1d, backend, 40e-6, (64,), N=1e3, g=along([1e-5, 0, 1e-4, 1e-6], 1))
    simu.V = along([1, 3, 2, 0.5], 1) * 2e13 * simu.X**2
    return simu, lambda **own: simu.ground_state(measure_every=3, **own)


SCANS = {scan.__name__: scan for scan in (beams, pairs, cells, cavities, traps)}


def result(scan, ranks=None, **own):
    simu, call = scan
    simu.quiet, simu.ranks = True, ranks
    return call(verbose=False, **own), simu.last_run


def assert_near(found, expected, name):
    assert (found is None) == (expected is None), name
    if expected is not None:
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), name
        rounding = np.finfo(found.dtype).eps
        slack = 64 * rounding * np.nanmax(abs(expected))
        np.testing.assert_allclose(found, expected, 0, slack, err_msg=name)


def assert_alike(found, expected):
    assert_near(found[0], expected[0], "field")
    for name in ARRAYS:
        assert_near(getattr(found[1], name), getattr(expected[1], name), name)
    for name in NUMBERS:
        value = getattr(expected[1], name)
        assert abs((getattr(found[1], name) or 0) - (value or 0)) <= 1e-14 * abs(value or 0), name
