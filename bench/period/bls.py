"""BLS beside cuPeriod and astropy, in double precision.

The peers both scan as astropy does, so the answers are compared with wrap="astropy". Our time is
that of the default scan, which tries more boxes.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from astropy.timeseries import BoxLeastSquares

import undula
from bench import harness
from bench.harness import Row, best_times
from bench.period._cuperiod import compare
from bench.period_workloads import (
    LONGEST,
    SHORTEST,
    TRANSIT_PERIOD,
    Curve,
    space,
    survey,
    transiting,
)

SETTINGS = {"min_period_days": SHORTEST, "max_period_days": LONGEST, "grid_oversample": 1}


def ours(curve: Curve, **options: Any) -> undula.Periodogram:
    options |= SETTINGS
    return undula.periodogram(curve, "BLS", domain="flux", backend="cpu", **options)


def beside_cuperiod(name: str, curve: Curve, goal: float | None) -> Row:
    def check(circular: Any, theirs: Any) -> None:
        # Its grid strays from even steps by rounding, which moves a few points across an edge.
        result = ours(curve, wrap="astropy")
        np.testing.assert_allclose(result.frequency, theirs.frequency, rtol=1e-10)
        assert np.isclose(result.power, theirs.power, rtol=1e-7).mean() > 0.998
        np.testing.assert_allclose(circular.best_period(), TRANSIT_PERIOD, rtol=0.005)

    return compare("BLS", name, curve, settings=SETTINGS, domain="flux", check=check, goal=goal)


def beside_astropy(name: str, curve: Curve, cores: int, goal: float | None) -> Row:
    """astropy has one thread. It takes each segment of periods with that segment's durations."""
    expected = ours(curve, wrap="astropy")
    model, power = BoxLeastSquares(*curve), []
    start = time.perf_counter()
    for low in LONGEST / 2 ** np.arange(1, np.log2(LONGEST / SHORTEST) + 1):
        periods = expected.period[(low < expected.period) & (expected.period <= 2 * low)]
        durations = np.geomspace(max(0.01 * low, 0.01), 0.12 * low, 8)
        power.append(model.power(periods, durations, objective="snr").power)
    peer_seconds = time.perf_counter() - start
    np.testing.assert_allclose(expected.power, np.concatenate(power), rtol=1e-8)

    seconds = best_times({"ours": partial(ours, curve, threads=cores)}, rounds=3)["ours"]
    sizes = f"{curve[0].size} points, {expected.power.size} trials, {cores} thread(s)"
    return Row(f"BLS, {name}, {sizes}", seconds, "astropy", peer_seconds, goal)


def rows(everything: bool) -> Iterator[Row]:
    yield beside_cuperiod("survey", transiting(survey()), goal=3)
    yield beside_cuperiod("space", transiting(space()), goal=3)
    yield beside_astropy("survey", transiting(survey()), harness.cores(), goal=25)
    if everything:
        yield beside_astropy("survey", transiting(survey()), 1, goal=None)
        yield beside_astropy("space", transiting(space()), harness.cores(), goal=None)
        yield beside_cuperiod("survey", transiting(survey(9000)), goal=None)
