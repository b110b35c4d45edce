"""A split step of a saturated Kerr medium, beside cuFFT in place and two CuPy kernels."""

from __future__ import annotations

from typing import Any

import numpy as np

import undula
from bench.gpu_harness import Card, GpuRow, kernel, require_agreement, require_device, seconds_each
from bench.wave_workloads import INTENSITY, ISAT, N2, STEP, Field, beam, propagator

PITCH = 4e-6
CHECKED_STEPS = 8
FIELDS_IN_MEMORY = 8  # both sides' fields, factors and work areas, with room to spare
GOAL_WORKLOAD, GOAL = (2048, np.complex64), 2


class Peer:
    """Calls the plan itself, since at these speeds `cupy.fft`'s Python would show."""

    def __init__(self, simu: undula.NLSE, start: Field) -> None:
        import cupy
        from cupy.cuda import cufft
        from cupyx.scipy.fft import get_fft_plan

        real = start.real.dtype.type
        self.field = cupy.asarray(start)
        self.factor = cupy.asarray(propagator(simu).astype(start.dtype))
        self.plan = get_fft_plan(self.field)
        self.forward, self.inverse = cufft.CUFFT_FORWARD, cufft.CUFFT_INVERSE
        self.multiply, self.medium = kernel("multiply", real), kernel("medium", real)
        self.strengths = real(simu.k * N2 * INTENSITY * STEP), real(INTENSITY / ISAT)

    def advance(self, steps: int) -> None:
        field = self.field
        for _ in range(steps):
            self.plan.fft(field, field, self.forward)
            self.multiply(field.size, field, self.factor)
            self.plan.fft(field, field, self.inverse)
            self.medium(field.size, field, *self.strengths)


def fitting_side(card: Card, side: int, dtype: Any) -> int:
    if card.tiny:
        return 48 if side & (side - 1) else side // 64
    while FIELDS_IN_MEMORY * side**2 * np.dtype(dtype).itemsize > card.free_bytes:
        side //= 2
    return side


def step(card: Card, side: int, dtype: Any, fuse: bool | None = None) -> GpuRow:
    import cupy

    side = fitting_side(card, side, dtype)
    simu = undula.NLSE(0, 1, side * PITCH, N2, None, 0, side, side, ISAT, backend=card.backend)
    simu.fuse_propagator = bool(fuse)
    # Fringes make diffraction show within the steps that are checked.
    fringes = 1 + 0.3 * np.cos((0.4 * simu.XX + 0.2 * simu.YY) / PITCH)
    start = (beam(simu) * fringes).astype(dtype)

    def ours(steps: int) -> Field:
        field = simu.out_field(start, steps * STEP, STEP, verbose=False, normalize=False)
        require_device(simu.backend)
        if f": {steps} Lie steps" not in simu.explain():
            raise RuntimeError(f"Undula did not take {steps} steps: {simu.explain()}")
        return field

    peer = Peer(simu, start)
    peer.advance(CHECKED_STEPS)
    allowed = 1e-4 if dtype is np.complex64 else 1e-11
    require_agreement(ours(CHECKED_STEPS), cupy.asnumpy(peer.field), allowed)

    setting = "" if fuse is None else f", UNDULA_FUSE_PROPAGATOR={fuse:d}"
    how = [line for line in simu.explain().splitlines() if "method" in line or "propagator" in line]
    return GpuRow(
        f"Step, {side}x{side} {np.dtype(dtype).name}{setting}",
        seconds_each(ours, card.tiny),
        "CuPy",
        seconds_each(peer.advance, card.tiny),
        goal=GOAL if (side, dtype) == GOAL_WORKLOAD else None,
        least_bytes=2 * start.nbytes,
        note="; ".join(how),
    )
