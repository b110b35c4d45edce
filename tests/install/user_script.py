"""A user's script, to be run and type-checked against an installed package: STAR.fits DEEP.qasm."""

import sys
from pathlib import Path

import numpy as np

import undula


def best_period(path: str) -> float:
    return undula.periodogram(path, min_period=0.1).best_period()


def transmission(alpha: float, z: float) -> float:
    """On a grid that is no power of two, which FFTW transforms."""
    beam = np.ones((60, 60), complex)
    cells = (undula.NLSE(loss, 1e-3, 1e-2, -1e-9, None, z, 60, 60) for loss in (alpha, 0))
    lossy, clear = (np.sum(np.abs(cell.out_field(beam, z, z / 100)) ** 2) for cell in cells)
    return float(lossy / clear)


def bell_counts() -> dict[str, int]:
    bell = "qreg q[2]; creg c[2]; h q[0]; cx q[0], q[1]; measure q -> c;"
    return undula.simulate(bell, shots=100, seed=1).counts


def error_of_mps(path: str) -> float:
    """So fine a tolerance takes LAPACK."""
    close = undula.statevector(Path(path), method="mps", tolerance=1e-8)
    return float(np.linalg.norm(close - undula.statevector(Path(path))))


assert abs(best_period(sys.argv[1]) - 0.7312) < 1e-3
assert abs(transmission(100, 0.01) - np.exp(-1)) < 1e-9
assert bell_counts().keys() == {"00", "11"}
assert error_of_mps(sys.argv[2]) <= 1e-8
print(Path("/proc/self/maps").read_text())
