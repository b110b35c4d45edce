"""The workloads of PDM and CE."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.harness import Row
from bench.period._cuperiod import compare, same_power
from bench.period_workloads import HIGHEST, LOWEST, space, survey


def fold_rows(method: str, everything: bool) -> Iterator[Row]:
    # The two sides may round a point on a bin's edge differently.
    row = partial(compare, method, check=same_power(outliers=0.002))
    frequency = np.linspace(LOWEST, HIGHEST, 30_000)
    yield row("survey", survey(), frequency=frequency, goal=2)
    yield row("space", space(), frequency=frequency, goal=2)
    if everything:
        yield row("survey", survey(), frequency=frequency, cores=1)
        yield row("survey", survey(90), frequency=frequency)
        yield row("survey", survey(9000), frequency=frequency)
        yield row("survey", survey(), frequency=np.linspace(LOWEST, HIGHEST, 300_000))
        yield row("space, to 200 cycles a day", space(), frequency=np.linspace(LOWEST, 200, 30_000))
