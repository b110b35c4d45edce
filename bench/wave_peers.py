"""Split steps in numba, on the transforms of scipy.fft or FFTW.

They are Lie steps, which cost no more than merged Strang steps would. A medium is one fused loop.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pyfftw
import scipy.fft

from bench.wave_workloads import Field

# OpenMP's idle workers would spin, and take the cores from the transforms' own threads.
numba.config.THREADING_LAYER = "workqueue"  # type: ignore[attr-defined]
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

Loop = Callable[..., None]
Medium = Callable[[], None]

inlined: Any = numba.njit(inline="always", fastmath=True, error_model="numpy")
parallel: Callable[[Loop], Loop] = numba.njit(parallel=True, fastmath=True, error_model="numpy")


@parallel
def multiply(spectrum: Field, factor: Field) -> None:
    for i in numba.prange(spectrum.size):
        spectrum[i] *= factor[i]


@parallel
def attenuate(spectrum: Field, factor: Field) -> None:
    for i in numba.prange(spectrum.size):
        spectrum[i] = complex(spectrum[i].real * factor[i], spectrum[i].imag * factor[i])


def _squared(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag


squared = inlined(_squared)


@parallel
def find_density(field: Field, density: Field) -> None:
    for i in numba.prange(field.size):
        density[i] = squared(field[i])


def compile_turn(real: Any) -> Callable[[complex, float], complex]:
    """Rotation by some turns. A library call for the sine would stop a loop from vectorising."""
    terms = 6 if real is np.float32 else 10
    odd, even = (
        tuple(real((-1) ** (n // 2) * math.pi**n / math.factorial(n)) for n in powers)
        for powers in (range(2 * terms - 1, 0, -2), range(2 * terms, -1, -2))
    )
    zero, one, two = real(0), real(1), real(2)

    def turn(value: complex, turns: float) -> complex:
        halves = two * (turns - np.rint(turns))
        nearest = np.rint(halves)
        x, sign = halves - nearest, one - two * abs(nearest)
        square, sine, cosine = x * x, zero, even[0]
        for n in range(terms):
            sine = sine * square + odd[n]
            cosine = cosine * square + even[n + 1]
        sine, cosine = sign * x * sine, sign * cosine
        return complex(
            value.real * cosine - value.imag * sine, value.real * sine + value.imag * cosine
        )

    compiled: Callable[[complex, float], complex] = numba.njit(fastmath=True, forceinline=True)(
        turn
    )
    return compiled


@dataclass(frozen=True)
class Media:
    """Phases are in turns, and coefficients per unit of |E|^2."""

    kerr: Loop
    blurred_kerr: Loop
    two_beams: Loop
    polaritons: Loop


@functools.cache
def media(real: Any) -> Media:
    turn, one = compile_turn(real), real(1)

    def kerr(field: Field, own: float, saturation: float) -> None:
        for i in numba.prange(field.size):
            density = squared(field[i])
            field[i] = turn(field[i], own * density / (one + saturation * density))

    def blurred_kerr(field: Field, density: Field, own: float, saturation: float) -> None:
        for i in numba.prange(field.size):
            field[i] = turn(field[i], own * density[i] / (one + saturation * density[i]))

    def two_beams(a: Field, b: Field, own: float, cross: float, saturation: float) -> None:
        for i in numba.prange(a.size):
            first, second = squared(a[i]), squared(b[i])
            share = one / (one + saturation * (first + second))
            a[i] = turn(a[i], share * (own * first + cross * second))
            b[i] = turn(b[i], share * (own * second + cross * first))

    def polaritons(
        excitons: Field, photons: Field, drive: Field, own: float, decay: complex, mixing: complex
    ) -> None:
        cosine, sine = mixing.real, mixing.imag
        for i in numba.prange(excitons.size):
            x, c = decay * turn(excitons[i], own * squared(excitons[i])), photons[i]
            excitons[i] = complex(cosine * x.real + sine * c.imag, cosine * x.imag - sine * c.real)
            c = complex(cosine * c.real + sine * x.imag, cosine * c.imag - sine * x.real)
            photons[i] = c + drive[i]

    return Media(*map(parallel, (kerr, blurred_kerr, two_beams, polaritons)))


def fftw_plans(values: Field, spectrum: Field, rank: int, threads: int) -> tuple[Any, Any]:
    """Planning overwrites both arrays."""
    axes = range(values.ndim - rank, values.ndim)
    flags = ["FFTW_MEASURE", "FFTW_DESTROY_INPUT"]
    return (
        pyfftw.FFTW(values, spectrum, axes, "FFTW_FORWARD", flags, threads),
        pyfftw.FFTW(spectrum, values, axes, "FFTW_BACKWARD", flags, threads),
    )


class Peer:
    """A field and its step. `factor` is the diffraction of the field's last planes."""

    def __init__(self, start: Field, factor: Field, rank: int, threads: int) -> None:
        self.field: Field = pyfftw.empty_aligned(start.shape, start.dtype)
        self.factor = factor.astype(start.dtype).ravel()
        self.moving = self.field.ravel()[-factor.size :].reshape(factor.shape)
        self.threads = threads
        self.medium: Medium = lambda: None
        self.plan(rank)
        self.field[...] = start

    def plan(self, rank: int) -> None:
        raise NotImplementedError

    def diffract(self) -> None:
        raise NotImplementedError

    def step(self) -> None:
        numba.set_num_threads(self.threads)  # type: ignore[no-untyped-call]
        self.diffract()
        self.medium()


class OnScipy(Peer):
    def plan(self, rank: int) -> None:
        self.axes = tuple(range(-rank, 0))

    def diffract(self) -> None:
        """Both transforms work in place."""
        scipy.fft.fftn(self.moving, None, self.axes, "backward", True, self.threads)
        multiply(self.moving.ravel(), self.factor)
        scipy.fft.ifftn(self.moving, None, self.axes, "forward", True, self.threads)


class OnFftw(Peer):
    def plan(self, rank: int) -> None:
        # FFTW transforms one long line faster out of place.
        apart = pyfftw.empty_aligned(self.moving.shape, self.moving.dtype) if rank == 1 else None
        self.spectrum = self.moving if apart is None else apart
        self.forward, self.backward = fftw_plans(self.moving, self.spectrum, rank, self.threads)

    def diffract(self) -> None:
        self.forward.execute()
        multiply(self.spectrum.ravel(), self.factor)
        self.backward.execute()

    def bare_pair(self) -> None:
        self.forward.execute()
        self.backward.execute()


def non_local_medium(peer: Peer, blur: Field, own: float, saturation: float) -> Medium:
    """The density goes through real transforms. `blur` is on their modes, with their scale."""
    field, real = peer.field.ravel(), peer.field.real.dtype.type
    density = pyfftw.empty_aligned(peer.field.shape, real)
    spectrum = pyfftw.empty_aligned(blur.shape, field.dtype)
    forward, backward = fftw_plans(density, spectrum, blur.ndim, peer.threads)
    factor, strengths = blur.astype(real).ravel(), (real(own), real(saturation))

    def medium() -> None:
        find_density(field, density.ravel())
        forward.execute()
        attenuate(spectrum.ravel(), factor)
        backward.execute()
        media(real).blurred_kerr(field, density.ravel(), *strengths)

    return medium
