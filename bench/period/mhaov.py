"""MHAOV with three harmonics beside cuPeriod, both in double precision."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.harness import Row
from bench.period import _cuperiod
from bench.period_workloads import HIGHEST, LOWEST, space, survey

# cuPeriod does not centre the values, and its ridge tells where a fit is nearly singular.
compare = partial(_cuperiod.compare, "MHAOV", check=_cuperiod.same_power(1e-4, outliers=0.001))


def rows(everything: bool) -> Iterator[Row]:
    frequency = np.linspace(LOWEST, HIGHEST, 30_000)
    yield compare("survey", survey(), frequency=frequency, goal=3)
    yield compare("space", space(), frequency=frequency, goal=3)
    if everything:
        yield compare("survey, uneven", survey(), frequency=np.geomspace(LOWEST, HIGHEST, 30_000))
