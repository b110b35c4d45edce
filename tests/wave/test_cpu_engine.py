"""The CPU engine's memory, its rounding, and its grids that are larger than a cache."""

import math
import subprocess
import sys

import numpy as np
import pytest

import undula
from wave_helpers import distance, intensity, make, run, speckle

# Prints the growth of the peak resident memory during a run, in fields.
MEASURE_PEAK = """
import sys, numpy, undula
def peak():
    with open("/proc/self/status") as status:
        return 1024 * int(next(line for line in status if line.startswith("VmHWM")).split()[1])
simu, field = eval(sys.argv[1]), numpy.ones(eval(sys.argv[2]), numpy.complex64)
simu.backend, simu.threads, simu.quiet = "cpu", 2, True
before = peak()
simu.out_field(field, 2e-6, delta_z=1e-6, splitting="strang", verbose=False)
print((peak() - before) / field.nbytes)
"""
LIGHT = "1, 1, 0.01, 1e-9"
RUNS = {
    "plane": (f"NLSE({LIGHT}, numpy.full((2048, 2048), 1e-6), 0, 2048, 2048)", (2048, 2048)),
    "non-local": (
        f"NLSE({LIGHT}, numpy.full((2048, 2048), 1e-6), 0, 2048, 2048, nl_length=1e-4)",
        (2048, 2048),
    ),
    "line": (f"NLSE_1d({LIGHT}, None, 0, 1 << 22)", (1 << 22,)),
    "volume": ("GPE_3d(0, 1, 1e-4, 1e-15, None, NX=128, NY=256, NZ=128)", (256, 128, 128)),
    "pair": (f"CNLSE({LIGHT}, 1e-9, None, 0, 2048, 1024)", (2, 1024, 2048)),
    "scan": (f"NLSE({LIGHT}, None, 0, 128, 128)", (256, 128, 128)),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_needs_at_most_two_fields_beyond_input_and_output(name):
    solver, shape = RUNS[name]
    command = [sys.executable, "-c", MEASURE_PEAK, f"undula.{solver}", str(shape)]
    beyond_output = float(subprocess.check_output(command)) - 1
    assert 0.9 < beyond_output <= 2


def test_slabs_that_threads_share_diffract_as_numpy_does():
    shape, z = (3, 540, 500), 1e-3
    simu = make(undula.NLSE_3d, "cpu", (1e-3, 1e-5, 1e-11), shape, D0=1e-25)
    field = speckle(shape)
    rate = (simu.Kxx**2 + simu.Kyy**2) / simu.k - simu.D0 * simu.Omega**2
    wanted = np.fft.ifftn(np.fft.fftn(field) * np.exp(-0.5j * z * rate))
    results = []
    for simu.threads in (1, 3):
        simu.quiet = True
        results.append(run(simu, field, z, 3))
    assert distance(results[0], wanted) < 1e-13
    assert np.array_equal(*results)


@pytest.mark.parametrize("splitting", ["strang", "yoshida"])
@pytest.mark.parametrize("isat", [math.inf, 1e12])
@pytest.mark.parametrize("loss", [2e-8, 2e-7, -5e-8])
def test_a_loss_of_about_one_rounding_a_step_adds_up(loss, isat, splitting):
    """A flat field passes through the transforms unchanged, so only the loss is rounded."""
    steps, field = 10_000, np.full((8, 8), 1.1 + 0.7j, np.complex64)
    simu = make(undula.NLSE, "cpu", 1e-2, (8, 8), alpha=loss * steps, Isat=isat, quiet=True)
    left = intensity(run(simu, field, 1, steps, splitting, np.complex64)) / intensity(field)
    assert -np.log(left) == pytest.approx(loss * steps, rel=0.02)
