"""What is the device engine's own: its choice of path, its pieces, and single precision."""

import numpy as np
import pytest

import undula
from wave_helpers import K, distance, gaussian, make, run, speckle

PLANE, CUBE = (64, 64), (16, 16, 16)


def total(field):
    return (abs(field.astype(np.complex128)) ** 2).sum()


@pytest.mark.parametrize(
    ("kind", "shape", "parameters", "method"),
    [
        (undula.NLSE, (3, *PLANE), {}, "one kernel per diffraction"),
        (undula.NLSE, PLANE, {"n2": np.full(PLANE, 1e-3)}, "one kernel per diffraction"),
        (undula.CNLSE_1d, (2, 256), {}, "one kernel per diffraction"),
        (undula.GPE_3d, CUBE, {}, "two kernels per diffraction"),
        (undula.NLSE, PLANE, {"n2": 1e-3, "nl_length": 1e-4}, "because the medium is non-local"),
        (undula.NLSE, (1, 1), {}, "powers of two from 8"),
    ],
)
def test_the_method_is_explained(opencl, kind, shape, parameters, method):
    rank = {"1d": 1, "3d": 3}.get(kind.__name__[-2:], 2)
    solvers = [make(kind, on, 2e-3, shape[-rank:], **parameters) for on in (opencl, "reference")]
    assert distance(*(run(simu, speckle(shape), 1e-3, 2) for simu in solvers)) < 1e-14
    assert method in solvers[0].explain()


def test_a_librarys_transforms_keep_the_power_in_single_precision(opencl):
    """Left alone they take 2e-7 a step from a spot and none from a flat field."""
    simu = make(undula.NLSE, opencl, 2e-3, (256, 256), n2=-1e-9, nl_length=2e-5)
    for field, steps in (gaussian(simu, 3e-4), 150), (np.ones((256, 256)), 50):
        start = (3e3 * field).astype(np.complex64)
        end = run(simu, start, 1e-4 * steps, steps, dtype=np.complex64)
        assert total(end) == pytest.approx(total(start), rel=1.4e-7 * steps)
    assert "whole-array" in simu.explain()


def test_the_rounding_of_a_gain_and_a_rabi_turn_does_not_add_up(opencl):
    """Rounded whole, either factor could put the power out by 1.2e-4."""
    alpha, omega = np.linspace(0.1, 0.4, 4), np.linspace(10, 40, 4)
    simu = make(undula.CNLSE_1d, opencl, 2e-3, (256,), omega=omega[:, None, None])
    simu.alpha = simu.alpha2 = alpha[:, None, None]
    start = speckle((4, 2, 256)).astype(np.complex64)
    end = run(simu, start, 1, 2000, dtype=np.complex64)
    kept = [total(after) / total(before) for after, before in zip(end, start, strict=True)]
    assert kept == pytest.approx(list(np.exp(-alpha)), rel=2e-5)


@pytest.mark.parametrize("isat", [np.inf, 1e12])
def test_a_loss_of_about_one_rounding_a_step_adds_up(opencl, isat):
    """A flat field passes through the transforms unchanged, so only the loss is rounded."""
    steps, start = 2000, np.full((4, 256), 1.1 - 0.7j, np.complex64)
    alpha = steps * np.array([0, 2e-8, 2e-7, -5e-8])
    simu = make(undula.NLSE_1d, opencl, 1e-2, (256,), alpha=alpha[:, None], Isat=isat, quiet=True)
    end = run(simu, start, 1, steps, dtype=np.complex64)
    lost = [np.log(total(before) / total(after)) for after, before in zip(end, start, strict=True)]
    assert lost == pytest.approx(list(alpha), rel=0.02)


def test_a_strong_loss_keeps_its_digits(opencl):
    simu = make(undula.NLSE, opencl, 2e-3, PLANE, alpha=40)
    end = run(simu, np.ones(PLANE), 1, 1, "lie", np.complex64)
    assert end == pytest.approx(np.full(PLANE, np.exp(-20)), rel=3e-6, abs=0)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_member_is_exactly_what_it_is_alone(opencl, dtype):
    """Though its neighbours need other ways of solving the medium, and more lines go together."""
    alpha, isat = np.array([[0, 50, 0, 50], [np.inf, np.inf, 1e-3, 1e-3]])[..., None, None]
    absorber = np.array([0, 0, 0, 1j])[:, None, None] * abs(speckle(PLANE)) / K
    start = speckle((4, *PLANE))

    def propagate(field, **parameters):
        simu = make(undula.NLSE, opencl, 2e-3, PLANE, n2=1e-2, **parameters)
        return run(simu, field, 1e-3, 3, dtype=dtype)

    together = propagate(start, alpha=alpha, Isat=isat, V=absorber)
    for i in range(3):
        assert np.array_equal(together[i], propagate(start[i], alpha=alpha[i], Isat=isat[i]))


@pytest.mark.parametrize("shape", [(256,), (64, 1), (1, 16, 16), (16, 1, 1), (16, 1, 16)])
def test_a_potential_that_repeats_is_copied_in_pieces(opencl, shape):
    kind, grid = {1: (undula.GPE_1d, (256,)), 2: (undula.GPE, PLANE), 3: (undula.GPE_3d, CUBE)}[
        len(shape)
    ]
    potential = 1e3 * speckle(shape).real
    solvers = [make(kind, on, 2e-5, grid, V=potential) for on in (opencl, "reference")]
    assert distance(*(run(simu, speckle(grid), 1e-4, 2) for simu in solvers)) < 1e-14


def test_dense_atoms_stay_within_single_precision(opencl):
    """The sums of a ground state's search pass 1e38 here."""

    def relax(backend, dtype):
        simu = make(undula.GPE_3d, backend, 2e-7, CUBE, N=1e4, g=1e-18)
        squared = simu.XX**2 + simu.YY**2 + simu.ZZ**2
        simu.V = 5e21 * squared
        state = simu.ground_state(np.exp(-squared / 1e-15).astype(dtype))
        run(simu, state, 1e-8, 4, dtype=dtype, measure_every=2)
        return abs(state), simu.last_run.peak, simu.last_run.width

    for got, wanted in zip(relax(opencl, "c8"), relax("reference", "c16"), strict=True):
        assert distance(got.astype(float), wanted) < 1e-4
