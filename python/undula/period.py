"""Finding periods in light curves. Times and periods are in days, frequencies in cycles a day."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from undula import _period_plot, errors
from undula._cached import cached_property
from undula._core import Report, Reported, check, encode, ffi, lib, text
from undula._methods import method_name
from undula._period_curve import (
    LightCurve,
    MultiBandLightCurve,
    curve_from_handle,
    curve_handle,
    read_only,
)
from undula._period_options import ColumnMap, period_options
from undula._period_peaks import Peak, find_peaks, mask_options
from undula._period_settings import AnySettings, GridSpec, keywords_by_method, option_name
from undula._pickling import State, Stored, packed, public, unpacked

__all__ = ["MultiResult", "Peak", "Periodogram", "periodogram"]

_PEAK_OPTIONS = {"n_best", "min_separation_rayleigh", "alias_diverse", "harmonic_max", "refine"}


@public
class Periodogram(Reported, Stored):
    """The result of `periodogram`. Its arrays are read-only, in order of rising frequency."""

    method: str
    statistic: str
    """What the power is, in words."""
    objective_sense: str
    """Which powers are the better: "max" or "min"."""
    n_samples: int
    """The points that were used."""
    baseline: float
    size: int
    """The number of trials."""
    min_period: float
    max_period: float
    """With `min_period`, the range that was searched."""
    meta: dict[str, Any]
    """That of the light curve."""

    _derived = frozenset(
        {"_handle", "_info", "_report", "_peak_keywords", "_extra_names"}
        | {"power", "frequency", "period", "extras", "curve"}
    )

    def __init__(self, handle: Any, keywords: Mapping[str, Any], meta: Mapping[str, Any]) -> None:
        self._hold(handle)
        info = self._info
        self._report = Report.read(info.report)
        named = {option_name(name): value for name, value in keywords.items()}
        self._peak_keywords = {name: named[name] for name in _PEAK_OPTIONS & named.keys()}
        self.method = text(info.method)
        self.statistic = text(info.statistic)
        self.objective_sense = text(info.objective_sense)
        self.n_samples = info.n_samples
        self.baseline = info.baseline
        self.size = info.count
        limits = info.maximum_frequency, info.minimum_frequency
        self.min_period, self.max_period = (1 / limit if limit else math.inf for limit in limits)
        self.meta = dict(meta)

    def _hold(self, handle: Any) -> None:
        self._handle, self._info = handle, lib.undula_periodogram_describe(handle)

    def _store(self) -> State:
        return {
            "packed": packed(lib.ud_periodogram_pack, self._handle),
            "report": vars(self._report),
            "peak_options": self._peak_keywords,
        }

    def _restore(self, state: State) -> None:
        self._hold(unpacked("undula_periodogram", lib.ud_periodogram_unpack, state["packed"]))
        self._report, self._peak_keywords = Report(**state["report"]), state["peak_options"]

    @cached_property
    def power(self) -> NDArray[np.float64]:
        return read_only(self._info.power, self.size, self._handle)

    @cached_property
    def frequency(self) -> NDArray[np.float64]:
        return self._column("frequency")

    @cached_property
    def period(self) -> NDArray[np.float64]:
        return self._column("period")

    @cached_property
    def extras(self) -> dict[str, NDArray[np.float64]]:
        """What else the method knows of each trial, such as "fap" (NaN except at peaks) or "t0"."""
        return {name: self._column(name) for name in self._extra_names}

    @cached_property
    def curve(self) -> LightCurve | MultiBandLightCurve:
        """The curve as it was searched: after any conversion to flux, mask and detrending."""
        return curve_from_handle(self._info.curve, self._handle)

    @cached_property
    def _extra_names(self) -> list[str]:
        return [text(self._info.extra_names[i]) for i in range(self._info.extra_count)]

    def _column(self, name: str) -> NDArray[np.float64]:
        values = np.empty(self.size)
        out = ffi.from_buffer("double[]", values)
        check(lib.undula_periodogram_column(self._handle, encode(name), 0, values.size, out))
        values.flags.writeable = False
        return values

    def best_periods(
        self,
        n: int | None = None,
        min_separation_rayleigh: float | None = None,
        alias_diverse: bool | None = None,
        harmonic_max: int | None = None,
        *,
        refine: bool | None = None,
    ) -> list[Peak]:
        """Up to `n` peaks, the best first. None stands for what the search was given, or else for
        the option's default."""
        keywords = {
            "n_best": n,
            "min_separation_rayleigh": min_separation_rayleigh,
            "alias_diverse": alias_diverse,
            "harmonic_max": harmonic_max,
            "refine": refine,
        }
        given = {name: value for name, value in keywords.items() if value is not None}
        return find_peaks(self._handle, self._extra_names, self._peak_keywords | given)

    def best_period(self) -> float:
        """The period of the best peak, as it stands on the grid; NaN if there is no peak."""
        peaks = self.best_periods(1, refine=False)
        return peaks[0].period if peaks else math.nan

    def downsample(self, n_points: int = 2000) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The frequency and power of the best trial in each of up to `n_points` equal blocks."""
        if not isinstance(n_points, (int, np.integer)) or n_points < 1:
            raise errors.InputError(f"n_points is {n_points!r}; give a whole number from 1")
        blocks = min(n_points, self.size)
        starts = np.arange(blocks + 1) * self.size // blocks
        score = -self.power if self.objective_sense == "min" else self.power
        best = [a + score[a:b].argmax() for a, b in pairwise(starts)]
        return self.frequency[best], self.power[best]

    def to_dict(self, *, n_best: int | None = None, include_raw: bool = False) -> dict[str, Any]:
        """The result in plain Python types; with `include_raw`, its whole spectrum too."""
        names = "method", "backend", "objective_sense", "n_samples", "baseline"
        result = {name: getattr(self, name) for name in (*names, "min_period", "max_period")}
        result["n_trials"] = self.size
        result["peaks"] = [peak.to_dict() for peak in self.best_periods(n_best)]
        if include_raw:
            result |= {
                name: getattr(self, name).tolist() for name in ("frequency", "period", "power")
            }
        return result

    def plot(self, at: Peak | float | None = None, *, axes: Any = None) -> Any:
        """A matplotlib figure of the spectrum, and of the curve folded at a peak or a period: by
        default the best peak. `axes` are two panels of your own to draw in."""
        return _period_plot.plot([self], at, axes)

    def __repr__(self) -> str:
        return (
            f"<{self.method} periodogram of {self.n_samples} points at {self.size} periods "
            f"from {self.min_period:.6g} to {self.max_period:.6g} d, on {self.backend}>"
        )


@public
class MultiResult(Mapping[str, Periodogram]):
    """One curve's periodograms by method, whose name may be spelt as for `periodogram`."""

    def __init__(self, results: Mapping[str, Periodogram]) -> None:
        self.results = dict(results)

    def __getitem__(self, method: str) -> Periodogram:
        try:
            return self.results[method_name(method)]
        except errors.InputError:
            raise KeyError(method) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def seconds(self) -> float:
        """The time that the library took for all of them."""
        return sum(result.seconds for result in self.values())

    def explain(self) -> str:
        """What was chosen for each, and why."""
        return "\n\n".join(f"{name}\n{result.explain()}" for name, result in self.items())

    def best_periods(self, n: int | None = None, **keywords: Any) -> dict[str, list[Peak]]:
        return {name: result.best_periods(n, **keywords) for name, result in self.items()}

    def to_dict(self, **keywords: Any) -> dict[str, dict[str, Any]]:
        return {name: result.to_dict(**keywords) for name, result in self.items()}

    def plot(self, at: Peak | float | None = None, *, axes: Any = None) -> Any:
        """As `Periodogram.plot`, with a row for each method."""
        return _period_plot.plot(list(self.values()), at, axes)

    def __repr__(self) -> str:
        return f"<MultiResult of {', '.join(self)}>"


def _refuse_columns(data: object, keywords: Mapping[str, Any]) -> None:
    if not isinstance(data, (tuple, list, LightCurve, MultiBandLightCurve)):
        return
    for name, value in keywords.items():
        if value is not None and option_name(name) in ("time", "value", "error"):
            raise errors.InputError(
                f"{name} chooses a table's column, and data is no table; pass the arrays wanted"
            )


@overload
def periodogram(data: Any, method: str = ..., **options: Any) -> Periodogram: ...
@overload
def periodogram(data: Any, method: list[str] | tuple[str, ...], **options: Any) -> MultiResult: ...


def periodogram(
    data: Any,
    method: str | list[str] | tuple[str, ...] = "GLS",
    *,
    grid: GridSpec | None = None,
    settings: AnySettings = None,
    columns: ColumnMap | None = None,
    mask: Peak | Iterable[Peak] | None = None,
    **options: Any,
) -> Periodogram | MultiResult:
    """Search a light curve for periods, by one method or by each of a list.

    `data` is (time, value), (time, value, error), a path, a table (a DataFrame, an astropy table,
    a dict of columns), a LightCurve or a MultiBandLightCurve. `mask` leaves out the transits of
    peaks found before. `options` are those of `undula period`, such as `min_period`, `max_period`,
    `frequency` and `backend`; they override `settings`.
    """
    if isinstance(method, str):
        method_name(method)  # one name, not several between commas
    if mask is not None:
        masks = mask_options(mask)
        if twice := masks.keys() & options.keys():
            raise errors.InputError(f"mask and {min(twice)} both set the mask; give one")
        options |= masks
    by_method = keywords_by_method(method, grid, settings, options)
    curve, results = None, {}
    for name, keywords in by_method.items():
        chosen = period_options(keywords, columns)
        _refuse_columns(data, (vars(columns) if columns else {}) | keywords)
        curve = curve or curve_handle(data, chosen)
        handle = chosen.make("undula_periodogram", lib.undula_periodogram_compute, curve)
        meta = data.meta if isinstance(data, (LightCurve, MultiBandLightCurve)) else {}
        results[name] = Periodogram(handle, keywords, meta)
    return results.popitem()[1] if isinstance(method, str) else MultiResult(results)
