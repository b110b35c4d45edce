"""A beam in a saturated Kerr medium, and the diffraction of one step."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import undula

Field = NDArray[Any]
Solver = undula.NLSE | undula.NLSE_3d | undula.CNLSE

STEP, N2, ISAT = 1e-5, -1.6e-9, 1e5
INTENSITY = 299792458.0 * 8.8541878188e-12 / 2  # of a field of 1 V/m


def beam(simu: Solver) -> Field:
    """A Gaussian that just saturates the medium."""
    profile = np.exp(-(simu.XX**2 + simu.YY**2) / (simu.window[0] / 4) ** 2)
    return math.sqrt(ISAT / INTENSITY) * profile


def propagator(simu: Solver) -> Field:
    """It includes the scale that a bare pair of transforms leaves out."""
    phase = -STEP * (simu.Kxx**2 + simu.Kyy**2) / (2 * simu.k)
    return np.exp(1j * phase) / phase.size
