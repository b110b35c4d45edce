"""Each period method on a GPU, for one curve and for a batch, beside our CPU and cuPeriod's GPU.

All three take curves from host memory and work in double precision. For one curve they leave the
powers there, and for a batch the best peak of each.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import undula
from bench.gpu_harness import Card, require_device, seconds_of
from bench.harness import duration
from bench.period_workloads import HIGHEST, LONGEST, LOWEST, SHORTEST, Curve, survey, transiting

# By method, the curves of a batch: a few seconds' work for the CPU.
BATCHES = {"GLS": 4096, "BLS": 64, "PDM": 1024, "CE": 1024, "StringLength": 256, "MHAOV": 2048}
BATCHES["TLS"] = 128
TRANSIT_METHODS = "BLS", "TLS"
PEER_GOAL, CPU_GOAL = 2, 10
ENOUGH_SECONDS, MOST_ROUNDS = 1.0, 10
HEADING = (
    "| Workload | Undula | On `cpu` | Ratio | cuPeriod's GPU | Ratio | Goal |\n"
    "|---|--:|--:|--:|--:|--:|--:|"
)


@dataclass(frozen=True)
class MethodRow:
    workload: str
    is_batch: bool
    seconds: float
    cpu_seconds: float
    peer_seconds: float | None
    has_goal: bool

    def line(self) -> tuple[str, bool]:
        """The row's line, and whether it misses its goal."""
        cells = [self.workload, duration(self.seconds)]
        for other in (self.cpu_seconds, self.peer_seconds):
            cells += [duration(other), f"{other / self.seconds:.2f}"] if other else ["", ""]
        goal, missed = "", False
        if self.has_goal and self.peer_seconds:
            goal, missed = f"{PEER_GOAL}x cuPeriod", self.peer_seconds < PEER_GOAL * self.seconds
        elif self.has_goal and self.is_batch:
            goal, missed = f"{CPU_GOAL}x `cpu`", self.cpu_seconds < CPU_GOAL * self.seconds
        return f"| {' | '.join([*cells, goal + ' MISSED' * missed])} |", missed


class Search:
    """One method's workload, as each side is asked for it."""

    def __init__(self, method: str, tiny: bool) -> None:
        self.method, self.finds_transits = method, method in TRANSIT_METHODS
        self.points = 300 if tiny else 900
        self.domain = "flux" if self.finds_transits else "magnitude"
        # Each side lays out the grid from these, since cuPeriod's batch ignores a listed one.
        self.settings: dict[str, Any]
        if self.finds_transits:
            shortest, longest = (2.34, 2.35) if tiny else (SHORTEST, LONGEST)
            self.settings = {"min_period_days": shortest, "max_period_days": longest}
        else:
            lowest, highest = (0.8, 0.82) if tiny else (LOWEST, HIGHEST)
            self.settings = {"minimum_frequency": lowest, "maximum_frequency": highest}
            self.settings["samples_per_peak"] = 3
        if method == "TLS":
            self.settings["grid_duration_frac"] = 0.02  # which version 1.2 would not choose

    def curves(self, count: int) -> list[Curve]:
        """Each lacks another few of the points."""
        curve = survey(self.points)
        whole = np.array(transiting(curve) if self.finds_transits else curve)
        random = np.random.default_rng(1)
        gaps = [random.choice(self.points, 9 * bool(i), replace=False) for i in range(count)]
        return [tuple(np.ascontiguousarray(np.delete(whole, gap, 1))) for gap in gaps]

    def ours(self, curves: list[Curve], backend: str) -> list[float]:
        options = self.settings | {"backend": backend, "precision": "double", "domain": self.domain}
        if len(curves) == 1:
            result = undula.periodogram(curves[0], self.method, **options)
            rows = [{"backend": result.backend, "best_period": result.best_period()}]
        else:
            options |= {"n_best": 1, "refine": False, "quiet": True}
            rows = undula.batch_periodograms(curves, self.method, **options).rows
        for served in {row["backend"] for row in rows} if backend != "cpu" else ():
            require_device(served)
        return [row["best_period"] for row in rows]

    def theirs(self, curves: list[Curve]) -> list[float]:
        import cuperiod

        options = {"settings": getattr(cuperiod, f"{self.method}Settings")(**self.settings)}
        data = [
            cuperiod.LightCurve(*curve, domain=cuperiod.Domain(self.domain)) for curve in curves
        ]
        if len(curves) == 1:
            return [
                cuperiod.periodogram(data[0], self.method, backend="gpu", **options).best_period()
            ]
        summary = cuperiod.batch_periodograms(data, self.method, device="gpu", n_best=1, **options)
        return [row["best_period"] for row in sorted(summary.rows, key=lambda row: int(row["key"]))]


def timed(call: Callable[[], list[float]], expected: list[float], side: str) -> float:
    """The least time of a call that has found the expected periods."""
    periods = call()
    if len(periods) != len(expected) or np.mean(np.isclose(periods, expected, rtol=1e-3)) < 0.95:
        raise RuntimeError(f"{side} finds other periods than our CPU")
    times = [seconds_of(call)]
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_ROUNDS:
        times.append(seconds_of(call))
    return min(times)


def peer_has_gpu(method: str) -> bool:
    if not find_spec("cuperiod"):
        return False
    import cuperiod

    (about,) = (each for each in cuperiod.list_methods() if each.name == method.upper())
    return bool({"cupy", "cufinufft"}.intersection(about.available_backends))


def method_rows(card: Card, method: str) -> list[MethodRow]:
    search, rows = Search(method, card.tiny), []
    has_peer = not card.tiny and peer_has_gpu(method)
    for count in (1, 3 if card.tiny else BATCHES[method]):
        curves = search.curves(count)
        expected = search.ours(curves, "cpu")
        seconds = timed(partial(search.ours, curves, card.backend), expected, card.backend)
        cpu_seconds = timed(partial(search.ours, curves, "cpu"), expected, "cpu")
        peer = timed(partial(search.theirs, curves), expected, "cuPeriod") if has_peer else None
        workload = f"{method}, {count} curve(s) of {search.points} points"
        rows.append(MethodRow(workload, count > 1, seconds, cpu_seconds, peer, not card.tiny))
    return rows
