"""Ten times the points, or the trials, must cost at most twelve times the time.

Each row sets the larger search beside ten runs of the smaller, so its goal is 10 / 12.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import undula
from bench.harness import Row, best_times
from bench.period_workloads import HIGHEST, LOWEST, survey, transiting

GOAL = round(10 / 12, 3)
POINTS, TRIALS = 900, 30_000
TRANSIT_TRIALS = 3000
METHODS: dict[str, dict[str, Any]] = {
    **{name: {"method": name} for name in ("GLS", "PDM", "CE", "String-Length", "MHAOV")},
    **{name: {"method": name, "domain": "flux"} for name in ("BLS", "TLS")},
    "Hippke TLS": {"method": "TLS", "domain": "flux", "algorithm": "hippke"},
}


def search(options: dict[str, Any], more_points: int, more_trials: int) -> partial[Any]:
    """More trials cover the same range more finely, so that each is the same work."""
    curve = survey(POINTS * more_points)
    frequency = np.linspace(LOWEST, HIGHEST, TRIALS * more_trials)
    if "domain" in options:
        curve, frequency = transiting(curve), np.linspace(0.25, 2, TRANSIT_TRIALS * more_trials)
    return partial(undula.periodogram, curve, frequency=frequency, backend="cpu", **options)


def rows(everything: bool) -> Iterator[Row]:
    for name, options in METHODS.items():
        sizes = {"small": (1, 1), "points": (10, 1), "trials": (1, 10)}
        calls = {size: search(options, *factors) for size, factors in sizes.items()}
        seconds = best_times(calls, rounds=3)
        for size in ("points", "trials"):
            workload = f"{name}, ten times the {size}"
            yield Row(workload, seconds[size], "ten of the small", 10 * seconds["small"], GOAL)
