"""String-Length beside cuPeriod, both in double precision."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bench.harness import Row
from bench.period._cuperiod import compare, same_power
from bench.period_workloads import HIGHEST, LOWEST, Curve, space, survey

# Where points tie in phase but for rounding, as on a regular cadence, their order is arbitrary.
TIED_TRIALS = 0.001


def row(name: str, curve: Curve, trials: int, goal: float | None = None) -> Row:
    frequency = np.linspace(LOWEST, HIGHEST, trials)
    check = same_power(outliers=TIED_TRIALS)
    return compare("String-Length", name, curve, frequency=frequency, check=check, goal=goal)


def rows(everything: bool) -> Iterator[Row]:
    yield row("survey", survey(), 30_000, goal=3)
    yield row("space", space(), 30_000, goal=3)
    if everything:
        yield row("survey", survey(), 300_000)
        yield row("survey", survey(9000), 30_000)
        yield row("survey", survey(90_000), 3000)
