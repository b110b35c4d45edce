"""Split steps beside the same steps in scipy.fft, numba and FFTW.

Undula's time is that of a whole call divided by its steps, so it includes taking the field in,
looking for what to warn of, and handing it back. The peers' times are those of the bare loop body,
on one thread or on all, whichever is faster.
"""

from __future__ import annotations

import cmath
import functools
import math
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import undula
from bench.harness import Row, best_times
from bench.wave_peers import THREADS, Medium, OnFftw, OnScipy, Peer, media, non_local_medium
from bench.wave_workloads import INTENSITY, ISAT, N2, STEP, Field, beam, propagator

WINDOW = 8e-3
STEPS = 40
SCIPY_STEP, FFTW_PAIR, FFTW_STEP = (
    "scipy.fft and numba step",
    "FFTW's bare 2D pair",
    "FFTW and numba step",
)
OWN = N2 * INTENSITY * STEP / 780e-9  # the turns of a step, per unit of |E|^2
SATURATION = INTENSITY / ISAT
ON_CPU: dict[str, Any] = {"backend": "cpu", "threads": THREADS}


@dataclass(frozen=True)
class Workload:
    simu: Any
    start: Field
    factor: Field
    medium: Callable[[Peer], Medium]
    step: float = STEP
    keywords: dict[str, Any] = field(default_factory=lambda: {"normalize": False})

    def run(self, steps: int = STEPS, splitting: str = "strang") -> Field:
        result: Field = self.simu.out_field(
            self.start,
            steps * self.step,
            delta_z=self.step,
            splitting=splitting,
            verbose=False,
            **self.keywords,
        )
        return result

    def peer(self, kind: type[Peer], threads: int) -> Any:
        peer = kind(self.start, self.factor, len(self.simu.window), threads)
        peer.medium = self.medium(peer)
        for _ in range(2):
            peer.step()
        check_agreement(self.run(2, "lie"), peer.field)
        return peer


def check_agreement(ours: Field, theirs: Field) -> None:
    if not abs(ours - theirs).max() < 100 * np.finfo(ours.dtype).eps * abs(ours).max():
        raise RuntimeError(f"the steps disagree on {ours.shape} {ours.dtype}")


def kerr_medium(peer: Peer) -> Medium:
    real = peer.field.real.dtype.type
    return functools.partial(media(real).kerr, peer.field.ravel(), real(OWN), real(SATURATION))


def plane_solver(side: int, n2: Any = N2, **more: Any) -> undula.NLSE:
    return undula.NLSE(0, 1, WINDOW, n2, None, 0, side, side, ISAT, **ON_CPU, **more)


def plane(side: int, dtype: Any) -> Workload:
    simu = plane_solver(side)
    return Workload(simu, beam(simu).astype(dtype), propagator(simu), kerr_medium)


def line(size: int, dtype: Any) -> Workload:
    window = size * WINDOW / 1024
    simu = undula.NLSE_1d(0, 1, window, N2, None, 0, size, ISAT, **ON_CPU)
    start = np.exp(-((4 * simu.X / window) ** 2)) / math.sqrt(SATURATION)
    factor = np.exp(-1j * STEP * simu.Kx**2 / (2 * simu.k)) / size
    return Workload(simu, start.astype(dtype), factor, kerr_medium)


def volume(side: int, dtype: Any) -> Workload:
    duration, dispersion = 2e-11, 2e-23
    simu = undula.NLSE_3d(
        0, 1, (WINDOW, duration), N2, dispersion, 0, None, 0, side, side, side, ISAT, **ON_CPU
    )
    start = beam(simu) * np.exp(-((4 * simu.T / duration) ** 2))
    factor = propagator(simu) * np.exp(0.5j * STEP * dispersion * simu.Omega**2)
    return Workload(simu, start.astype(dtype), factor, kerr_medium)


def two_beams(side: int, dtype: Any) -> Workload:
    simu = undula.CNLSE(0, 1, WINDOW, N2, N2 / 3, None, 0, side, side, ISAT, **ON_CPU)
    start = np.stack([beam(simu), np.roll(beam(simu), side // 8, axis=1) / 2])

    def medium(peer: Peer) -> Medium:
        real = peer.field.real.dtype.type
        strengths = map(real, (OWN, OWN / 3, SATURATION))
        return functools.partial(media(real).two_beams, *peer.field.reshape(2, -1), *strengths)

    return Workload(simu, start.astype(dtype), np.stack([propagator(simu)] * 2), medium)


def non_local(side: int, dtype: Any) -> Workload:
    length = WINDOW / 100
    simu = plane_solver(side, nl_length=length)
    blur = 1 / (1 + length**2 * (simu.Kxx**2 + simu.Kyy**2))[:, : side // 2 + 1] / side**2
    medium = functools.partial(non_local_medium, blur=blur, own=OWN, saturation=SATURATION)
    return Workload(simu, beam(simu).astype(dtype), propagator(simu), medium)


def polaritons(side: int, dtype: Any) -> Workload:
    """In micrometres and picoseconds. The peer diffracts the photons alone, as Undula does."""
    step, gamma, g, rabi, exciton, cavity, k_z = 2**-10, 0.1, 0.02, 7.75, 2270, 2267.4, 27
    simu = undula.DDGPE(
        gamma, 1, side / 2, g, rabi, 0, exciton, cavity, 0.26, k_z, NX=side, NY=side, **ON_CPU
    )
    pump = np.exp(-(simu.XX**2 + simu.YY**2) / (side / 8) ** 2).astype(dtype)
    photon = cavity * np.sqrt(1 + (simu.Kxx**2 + simu.Kyy**2) / k_z**2)
    factor = np.exp(-1j * step * (photon - simu.omega_pump - 0.5j * gamma)) / side**2
    decay = cmath.exp(-1j * step * (exciton - simu.omega_pump - 0.5j * gamma))
    own = g * math.expm1(-gamma * step) / gamma / math.tau

    def medium(peer: Peer) -> Medium:
        real = peer.field.real.dtype.type
        arrays = *peer.field.reshape(2, -1), (-1j * step * pump).ravel()
        numbers = real(own), dtype(decay), dtype(cmath.exp(0.5j * rabi * step))
        return functools.partial(media(real).polaritons, *arrays, *numbers)

    return Workload(simu, np.stack([pump, pump / 2]), factor, medium, step, {"pump": pump})


def peer_call(workload: Workload, name: str, threads: int) -> Callable[[], object]:
    peer = workload.peer(OnScipy if name == SCIPY_STEP else OnFftw, threads)
    if name == FFTW_PAIR:
        peer.field[...] = 0  # the bare pair is not scaled, so all else would overflow
    call: Callable[[], object] = peer.bare_pair if name == FFTW_PAIR else peer.step
    return call


Goals = dict[str, float | None]
Timing = Callable[[str, Any], Iterator[Row]]


def against_peers(make: Callable[[int, Any], Workload], side: int, goals: Goals) -> Timing:
    def time_it(title: str, dtype: Any) -> Iterator[Row]:
        workload, thread_counts = make(side, dtype), sorted({1, THREADS})
        calls: dict[str, Callable[[], object]] = {"ours": workload.run}
        for name in goals:
            calls |= {f"{name} {n}": peer_call(workload, name, n) for n in thread_counts}
        times = best_times(calls)
        for name, goal in goals.items():
            best = min(times[f"{name} {threads}"] for threads in thread_counts)
            yield Row(title, times["ours"] / STEPS, name, best, goal)

    return time_it


def scan(title: str, dtype: Any) -> Iterator[Row]:
    strengths = N2 * np.linspace(0.5, 1.5, 64)
    member, whole = plane(128, dtype), plane(1024, dtype)
    start = np.stack([member.start] * strengths.size)
    batch = Workload(plane_solver(128, strengths[:, None, None]), start, member.factor, kerr_medium)
    for n2, result in zip(strengths, batch.run(2), strict=True):
        member.simu.n2 = n2
        check_agreement(result, member.run(2))
    whole.run(2)
    times = best_times({"batch": batch.run, "whole": whole.run})
    yield Row(title, times["batch"] / STEPS, "Undula at 1024x1024", times["whole"] / STEPS, 1 / 1.2)


FIRST_CALL = f"""
import sys, time, numpy, undula
profile = numpy.exp(-numpy.linspace(-4, 4, 1024) ** 2)
start = numpy.outer(profile, profile).astype(sys.argv[1])
began = time.perf_counter()
simu = undula.NLSE(0, 1, {WINDOW}, {N2}, None, 0, Isat={ISAT}, backend="cpu")
simu.out_field(start, {STEP}, {STEP}, splitting="strang", verbose=False)
print(time.perf_counter() - began)
"""


def first_call(title: str, dtype: Any) -> Iterator[Row]:
    """In a new process: planning, and one step."""
    seconds = subprocess.check_output([sys.executable, "-c", FIRST_CALL, np.dtype(dtype).name])
    yield Row(title, float(seconds), "the most allowed", 0.5, 1)


FAST: Goals = {SCIPY_STEP: 3, FFTW_PAIR: 1.3}
FAIR: Goals = {FFTW_STEP: 1.5}
FREE: Goals = {FFTW_STEP: None}
WITH_GOALS: dict[str, Timing] = {
    "Strang step, 256x256": against_peers(plane, 256, FAIR),
    "Strang step, 512x512": against_peers(plane, 512, FAST),
    "Strang step, 1000x1000": against_peers(plane, 1000, FAIR),
    "Strang step, 1024x1024": against_peers(plane, 1024, FAST),
    "Strang step, 2048x2048": against_peers(plane, 2048, FAST),
    "Strang step, 1D 65536": against_peers(line, 65536, FAIR),
    "Strang step, 128x128x128": against_peers(volume, 128, FAIR),
    "Two components, 1024x1024": against_peers(two_beams, 1024, FAIR),
    "Scan of 64 members, 128x128": scan,
    "First call, 1024x1024": first_call,
}
OTHERS: dict[str, Timing] = {
    "Strang step, 1021x1021": against_peers(plane, 1021, FREE),
    "Non-local step, 1024x1024": against_peers(non_local, 1024, FREE),
    "Polariton step, 1024x1024": against_peers(polaritons, 1024, FREE),
}


def rows(everything: bool, words: Sequence[str] = ()) -> Iterator[Row]:
    """With `words`, the rows whose titles have them all, goal or no goal."""
    timings = WITH_GOALS | OTHERS if everything or words else WITH_GOALS
    for dtype in (np.complex64, np.complex128):
        for name, timing in timings.items():
            title = f"{name} {np.dtype(dtype).name}"
            if {word.lower() for word in words} <= set(title.lower().replace(",", "").split()):
                yield from timing(title, dtype)
