"""PDM beside cuPeriod, both in double precision."""

from __future__ import annotations

from collections.abc import Iterator

from bench.harness import Row
from bench.period._fold import fold_rows


def rows(everything: bool) -> Iterator[Row]:
    return fold_rows("PDM", everything)
