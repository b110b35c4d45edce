"""Timing one of our methods beside cuPeriod's numba backend, on the same curve, grid and cores."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

import cuperiod
import numba
import numpy as np

import undula
from bench import harness
from bench.harness import Row, best_times
from bench.period_workloads import Array, Curve

PEER_SECONDS = 2.0  # about the most to spend on repeating the peer's call
WARM_UP_POINTS = 200

Check = Callable[[Any, Any], None]  # takes our periodogram and cuPeriod's


def same_power(tolerance: float = 1e-7, outliers: float = 0.0) -> Check:
    """Both find the same best trial, and the same power at all but a share of the trials."""

    def check(ours: Any, theirs: Any) -> None:
        np.testing.assert_allclose(ours.frequency, theirs.frequency, rtol=1e-12)
        np.testing.assert_allclose(ours.best_period(), theirs.best_period(), rtol=1e-9)
        differs = ~np.isclose(ours.power, theirs.power, rtol=tolerance, atol=tolerance)
        assert differs.mean() <= outliers, f"{differs.sum()} of {differs.size} powers differ"

    return check


def compare(
    method: str,
    name: str,
    curve: Curve,
    *,
    frequency: Array | None = None,
    settings: Mapping[str, Any] | None = None,
    our_options: Mapping[str, Any] | None = None,
    domain: str = "magnitude",
    check: Check | None = None,
    cores: int | None = None,
    goal: float | None = None,
) -> Row:
    """`settings` go to both sides. Without `frequency`, each lays out the grid from them."""
    cores = cores or harness.cores()
    numba.set_num_threads(cores)
    options = {"backend": "cpu", "threads": cores, "domain": domain}
    options |= {**(settings or {}), **(our_options or {})}
    peer_options = {"backend": "numba", "settings": peer_settings(method, settings or {})}
    if frequency is not None:
        options["frequency"] = frequency
        even = bool(np.allclose(np.diff(frequency, 2), 0, atol=1e-12))
        peer_options["grid"] = cuperiod.GridSpec("frequency", frequency, uniform=even)

    def ours() -> Any:
        return undula.periodogram(curve, method, **options)

    def theirs(step: int = 1) -> Any:
        columns = (np.ascontiguousarray(column[::step]) for column in curve)
        data = cuperiod.LightCurve(*columns, domain=cuperiod.Domain(domain))
        return cuperiod.periodogram(data, method, **peer_options)

    theirs(max(curve[0].size // WARM_UP_POINTS, 1))  # compiles its loops
    start = time.perf_counter()
    expected = theirs()
    peer_seconds = time.perf_counter() - start
    result = ours()
    (check or same_power())(result, expected)

    rounds = min(int(PEER_SECONDS / peer_seconds), 5)
    calls = {"ours": ours, "theirs": theirs} if rounds else {"ours": ours}
    seconds = best_times(calls, rounds=rounds or 2)
    sizes = f"{curve[0].size} points, {result.power.size} trials, {cores} thread(s)"
    peer_seconds = min(peer_seconds, seconds.get("theirs", peer_seconds))
    return Row(f"{method}, {name}, {sizes}", seconds["ours"], "cuPeriod, numba", peer_seconds, goal)


def peer_settings(method: str, settings: Mapping[str, Any]) -> Any:
    """Such as `cuperiod.PDMSettings(**settings)`."""
    return getattr(cuperiod, f"{method.replace('-', '')}Settings")(**settings)
