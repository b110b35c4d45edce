"""The peaks of a periodogram."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from undula._core import lib
from undula._period_curve import period_options


@dataclass(frozen=True)
class Peak:
    """A trial that is better than its neighbours."""

    period: float
    frequency: float
    power: float
    rank: int
    """From 1."""
    extra: dict[str, float]
    """The periodogram's extras at this trial."""


def find_peaks(
    periodogram: Any, extra_names: Sequence[str], keywords: Mapping[str, Any]
) -> list[Peak]:
    """The peaks of an `undula_periodogram *`."""
    handle = period_options(keywords).make("undula_peaks", lib.undula_peaks_find, periodogram)
    peaks: list[Peak] = []
    while peak := lib.undula_peaks_describe(handle, len(peaks)):
        extra = {name: peak.extras[i] for i, name in enumerate(extra_names)}
        peaks.append(Peak(peak.period, peak.frequency, peak.power, len(peaks) + 1, extra))
    return peaks
