"""Agreement with answers computed elsewhere: NumPy, SciPy and the shared oracle."""

import importlib.util
import platform
import sys
from dataclasses import astuple

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import undula
from wave_helpers import INTENSITY, SPLITTINGS, K, distance, gaussian, make, run, solver, speckle

TOLERANCES = [(np.complex128, 1e-13), (np.complex64, 2e-6)]


@pytest.fixture(scope="module")
def oracle(shared_data):
    spec = importlib.util.spec_from_file_location("wave_oracle", shared_data / "wave/oracle.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def both_answers(oracle, simu, splitting):
    """Through a medium that ends between steps, and on beyond it."""
    start = gaussian(simu, 4e-4, 2e-4) * np.exp(1e4j * simu.YY)
    beam = oracle.Beam(simu.power, simu.n2, simu.alpha, simu.I_sat)
    settings = {"potential": simu.V, "length": simu.L, "splitting": splitting}
    wanted = oracle.nlse(start, 2e-3, 2e-3 / 12.5, simu.window, beam, **settings)
    return run(simu, start, 2e-3, 12.5, splitting, normalize=True), wanted


@pytest.mark.parametrize("splitting", SPLITTINGS)
@pytest.mark.parametrize("shape", [(256, 256), (120, 250), (127, 127)])
def test_lossless_runs_match_the_oracle(oracle, backend, shape, splitting):
    simu = solver(backend, (4e-3, 3e-3), shape, n2=-1.6e-9, power=0.3, Isat=1e6, L=1.5e-3)
    simu.V = -1e-4 * gaussian(simu, 3e-4, -1e-4).real
    assert distance(*both_answers(oracle, simu, splitting)) < 1e-12


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_lossy_runs_match_the_oracle(oracle, backend, splitting):
    simu = solver(backend, 3e-3, (32, 64), n2=-1e-9, power=0.1, Isat=2e5, L=1.5e-3, alpha=200)
    simu.V = (-1e-4 + 3e-5j) * gaussian(simu, 3e-4, -1e-4)
    assert distance(*both_answers(oracle, simu, splitting)) < 1e-9  # the oracle's own error


@pytest.mark.parametrize("splitting", SPLITTINGS)
@pytest.mark.parametrize("shape", [(32,), (16, 32)])
@pytest.mark.parametrize(
    ("loss", "nl_length", "tolerance"), [(0, 0, 1e-12), (0, 2e-4, 1e-12), (200, 0, 1e-9)]
)
def test_coupled_runs_match_the_oracle(
    oracle, backend, splitting, shape, loss, nl_length, tolerance
):
    window = (3e-3, 4e-3)[: len(shape)]
    watts = 2e4 * np.prod(window)
    first = oracle.Beam(watts, -1e-9, loss, 2e5)
    second = oracle.Beam(2 * watts, 2e-9, loss / 3, 1e5, 795e-9)
    shared = {"n12": 1.5e-9, "omega": 700, "nl_length": nl_length}
    potential = 1e-4 * speckle(shape, 2).real + 1e-7j * loss * abs(speckle(shape, 3))
    simu = make(
        undula.CNLSE if len(shape) == 2 else undula.CNLSE_1d, backend, window, shape, **shared
    )
    simu.power, simu.n2, simu.alpha, simu.I_sat, simu.wl = astuple(first)
    simu.power2, simu.n22, simu.alpha2, simu.I_sat2, simu.wl2 = astuple(second)
    simu.V, simu.L, simu.quiet = potential, 1.5e-3, True
    start = speckle((2, *shape))
    shared |= {"potential": potential, "length": simu.L, "splitting": splitting}
    wanted = oracle.cnlse(start, 2e-3, 2e-3 / 12.5, window, [first, second], **shared)
    assert distance(run(simu, start, 2e-3, 12.5, splitting, normalize=True), wanted) < tolerance


def diffraction_error(backend, shape, dtype):
    simu = solver(backend, (shape[1] * 5e-6, shape[0] * 6e-6), shape)
    start = speckle(shape).astype(dtype)
    factor = np.exp(-2e-4j * (simu.Kxx**2 + simu.Kyy**2) / (2 * K))
    wanted = np.fft.ifft2(np.fft.fft2(start.astype(np.complex128)) * factor)
    return distance(run(simu, start, 2e-4, 2, dtype=dtype), wanted)


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES)
@pytest.mark.parametrize("simd", ["", "narrowest"])
def test_cpu_diffracts_every_size_as_numpy_does(dtype, tolerance, simd, monkeypatch):
    if simd:
        monkeypatch.setenv("UNDULA_SIMD", narrowest_instruction_set())
    for size in [*range(1, 130), 243, 343, 500, 625, 1000, 1021, 1024, 2048, 2310, 4096, 16384]:
        for shape in ((size, 1 + size % 19), (1 + size % 23, size)):
            assert diffraction_error("cpu", shape, dtype) < tolerance, shape


def narrowest_instruction_set():
    return {"x86_64": "sse2", "aarch64": "neon", "arm64": "neon"}.get(platform.machine(), "generic")


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES)
def test_device_diffracts_every_power_of_two_as_numpy_does(opencl, dtype, tolerance):
    for bits in range(3, 12):
        for shape in ((1 << bits, 16), (8, 1 << bits)):
            assert diffraction_error(opencl, shape, dtype) < tolerance, shape
    assert diffraction_error(opencl, (1, 1), dtype) < tolerance


def integrate_points(start, potential, z, n2, alpha, isat):
    """The equation without diffraction, for the logarithm of the field."""

    def rate(_, logarithm):
        level = INTENSITY * abs(start) ** 2 * np.exp(2 * logarithm.real)
        return (1j * K * n2 * level - alpha / 2) / (1 + level / isat) + 0.5j * K * potential

    solved = solve_ivp(rate, (0, z), 0j * start, "DOP853", rtol=1e-13, atol=1e-14)
    return start * np.exp(solved.y[:, -1])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex128, 1e-11), (np.complex64, 2e-5)])
@pytest.mark.parametrize("isat", [1e4, np.inf])
@pytest.mark.parametrize("absorbing", [False, True])
@pytest.mark.parametrize("loss", [0, 1e-9, 3e-4, 0.02, 0.1, 0.11, 1, 12, -0.1, -4])
def test_one_step_solves_the_medium(backend, dtype, tolerance, isat, absorbing, loss):
    """With a step of 1 m in a box so wide that nothing diffracts; `loss` is then alpha."""
    absorption = np.array([0, 1e-7, -loss, 0.01, -0.01, 0.7, -1.5, 3]) * absorbing
    potential = ((0.3 + 1j * absorption) / K)[:, None] * np.ones(8)
    start = np.sqrt(np.logspace(2, 5.5, 8) / INTENSITY) * np.exp(1j * np.arange(8))[:, None]
    n2 = 1e-7 / K
    simu = solver(backend, 1e9, (8, 8), n2=n2, alpha=loss, Isat=isat, V=potential)
    wanted = integrate_points(start.ravel(), potential.ravel(), 1, n2, loss, isat).reshape(8, 8)
    assert abs(run(simu, start, 1, 1, "lie", dtype) / wanted - 1).max() < tolerance


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("isat", [1e3, np.inf])
def test_hard_wall_absorbs_all_that_meets_it(backend, dtype, isat):
    wall = np.where(np.arange(8) < 4, 1e3j, 0)
    simu = solver(backend, 1e9, (8, 8), n2=1e-12, alpha=1, Isat=isat, V=wall)
    field = run(simu, np.full((8, 8), 1e4), 1, 1, "lie", dtype)
    assert abs(field[:, :4]).max() == 0
    assert abs(field[:, 4:]).min() > 6e3
