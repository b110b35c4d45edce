"""The peaks of a periodogram."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from undula import errors
from undula._core import lib, text
from undula._period_options import period_options
from undula._pickling import public

# Masks are wider than the transit, and more so where only the grid's ephemeris is known.
_MASK_IN_FITTED_DURATIONS = 1.5
_MASK_IN_TRIAL_DURATIONS = 2.5


@public
@dataclass(frozen=True)
class Peak:
    """A trial that is better than its neighbours. What could not be fitted is NaN."""

    period: float
    frequency: float
    power: float
    rank: int
    """From 1."""
    extra: dict[str, float]
    """The periodogram's extras at this trial."""
    refined_period: float = math.nan
    """From a model fitted to the curve near the trial."""
    period_error: float = math.nan
    """The standard error of `refined_period`."""
    flags: tuple[str, ...] = ()
    """Doubts about the period, such as "insignificant", "daily_alias" or "prefers_double"."""
    echo_of: int | None = None
    """The rank of the better peak that this is an alias or a harmonic of."""
    preferred_period: float = math.nan
    """`refined_period`, unless the flags point to another."""
    refined_t0: float = math.nan
    """The middle of the first transit, to go with `refined_period`."""
    refined_duration: float = math.nan
    """From first to last contact."""
    refined_depth: float = math.nan
    """In the unit of the flux that was searched."""

    def to_dict(self) -> dict[str, Any]:
        """The fields and the extras, side by side."""
        fields = asdict(self)
        extra = fields.pop("extra")
        return {"rank": self.rank, **fields, "flags": list(self.flags), **extra}


def read_peak(peak: Any, rank: int, extra_names: Sequence[str]) -> Peak:
    """A copy of an `undula_peak *`."""
    return Peak(
        period=peak.period,
        frequency=peak.frequency,
        power=peak.power,
        rank=rank,
        extra={name: peak.extras[i] for i, name in enumerate(extra_names)},
        refined_period=peak.refined_period,
        period_error=peak.period_error,
        flags=tuple(text(peak.flags).split()),
        echo_of=peak.echo_of or None,
        preferred_period=peak.preferred_period,
        refined_t0=peak.refined_t0,
        refined_duration=peak.refined_duration,
        refined_depth=peak.refined_depth,
    )


def find_peaks(
    periodogram: Any, extra_names: Sequence[str], keywords: Mapping[str, Any]
) -> list[Peak]:
    """The peaks of an `undula_periodogram *`."""
    handle = period_options(keywords).make("undula_peaks", lib.undula_peaks_find, periodogram)
    peaks: list[Peak] = []
    while peak := lib.undula_peaks_describe(handle, len(peaks)):
        peaks.append(read_peak(peak, len(peaks) + 1, extra_names))
    return peaks


def mask_options(peaks: Peak | Iterable[Peak]) -> dict[str, list[float]]:
    """The options that leave out the transits of these peaks of BLS or TLS."""
    listed = peaks if isinstance(peaks, Iterable) else [peaks]
    columns = zip(*(_mask_of(peak) for peak in listed), strict=True)
    names = "mask_period", "mask_t0", "mask_duration"
    return {name: list(column) for name, column in zip(names, columns, strict=False)}


def _mask_of(peak: object) -> tuple[float, float, float]:
    if not isinstance(peak, Peak):
        raise errors.InputTypeError(
            f"mask takes peaks from best_periods(), not {type(peak).__name__}; "
            "or give mask_period, mask_t0 and mask_duration"
        )
    if math.isfinite(peak.refined_t0):
        width = _MASK_IN_FITTED_DURATIONS * peak.refined_duration
        return peak.refined_period, peak.refined_t0, width
    if not {"t0", "duration"} <= peak.extra.keys():
        raise errors.InputError(
            f"the peak at {peak.period:.6g} d has no transit to mask; use a peak of BLS or TLS"
        )
    return peak.period, peak.extra["t0"], _MASK_IN_TRIAL_DURATIONS * peak.extra["duration"]
