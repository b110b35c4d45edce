"""The binned TLS beside cuPeriod's, on one grid and in double precision."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.harness import Row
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

STEP = 0.05  # cycles in the baseline, as for BLS


def check(ours: Any, theirs: Any) -> None:
    """We fit the baseline too, which raises `sr` by about the share of the weight in transit."""
    assert ours.best_period() == theirs.best_period()
    np.testing.assert_allclose(ours.best_period(), TRANSIT_PERIOD, rtol=0.005)
    low, high = np.percentile(ours.extras["sr"] / theirs.extras["sr"], [1, 99])
    assert 1 <= low <= high < 1.25, f"sr is {low} to {high} times cuPeriod's"


def beside_cuperiod(name: str, curve: Curve, goal: float | None) -> Row:
    step = STEP / np.ptp(curve[0])
    frequency = 1 / LONGEST + step * np.arange((1 / SHORTEST - 1 / LONGEST) / step)
    return compare("TLS", name, curve, frequency=frequency, domain="flux", check=check, goal=goal)


def rows(everything: bool) -> Iterator[Row]:
    yield beside_cuperiod("survey", transiting(survey()), goal=3)
    yield beside_cuperiod("space", transiting(space()), goal=3)
    if everything:
        yield beside_cuperiod("survey", transiting(survey(9000)), goal=None)
