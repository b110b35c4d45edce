"""Finding periods in light curves. Times and periods are in days, frequencies in cycles a day."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula import errors
from undula._core import Report, Reported, check, encode, ffi, lib, text
from undula._period_curve import ColumnMap, LightCurve, curve_handle, period_options, read_only
from undula._period_peaks import Peak, find_peaks

__all__ = [
    "ColumnMap",
    "GLSSettings",
    "GridSpec",
    "LightCurve",
    "Peak",
    "Periodogram",
    "periodogram",
]


@dataclass(frozen=True)
class GridSpec:
    """Trials of your own, in any order: the same as `frequency=values` or `period=values`."""

    kind: Literal["frequency", "period"]
    values: ArrayLike

    def __post_init__(self) -> None:
        if self.kind not in ("frequency", "period"):
            raise errors.InputError(f'kind is {self.kind!r}; use "frequency" or "period"')


class GLSSettings:
    """Options to pass as one, checked when they are made."""

    def __init__(self, **options: Any) -> None:
        period_options(options)
        vars(self).update(options)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Periodogram(Reported):
    """The result of `periodogram`. Its arrays are read-only, in order of rising frequency."""

    method: str
    objective_sense: str
    """Which powers are the better: "max" or "min"."""
    n_samples: int
    """The points that were used."""
    baseline: float

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._info = info = lib.undula_periodogram_describe(handle)
        self._report = Report.read(info.report)
        self.method = text(info.method)
        self.objective_sense = text(info.objective_sense)
        self.n_samples = info.n_samples
        self.baseline = info.baseline

    @cached_property
    def power(self) -> NDArray[np.float64]:
        return read_only(self._info.power, self._info.count, self._handle)

    @cached_property
    def frequency(self) -> NDArray[np.float64]:
        return self._column("frequency")

    @cached_property
    def period(self) -> NDArray[np.float64]:
        return self._column("period")

    @cached_property
    def extras(self) -> dict[str, NDArray[np.float64]]:
        """What else the method knows of each trial. For GLS, "fap": NaN except at peaks."""
        return {name: self._column(name) for name in self._extra_names}

    @cached_property
    def _extra_names(self) -> list[str]:
        return [text(self._info.extra_names[i]) for i in range(self._info.extra_count)]

    def _column(self, name: str) -> NDArray[np.float64]:
        values = np.empty(self._info.count)
        out = ffi.from_buffer("double[]", values)
        check(lib.undula_periodogram_column(self._handle, encode(name), 0, values.size, out))
        values.flags.writeable = False
        return values

    def best_periods(
        self,
        n: int = 10,
        min_separation_rayleigh: float | None = None,
        alias_diverse: bool | None = None,
        harmonic_max: int | None = None,
    ) -> list[Peak]:
        """Up to `n` peaks, the best first. None stands for an option's default."""
        keywords = {
            "n_best": n,
            "min_separation_rayleigh": min_separation_rayleigh,
            "alias_diverse": alias_diverse,
            "harmonic_max": harmonic_max,
        }
        return find_peaks(self._handle, self._extra_names, keywords)

    def best_period(self) -> float:
        """The period of the best peak, as it stands on the grid; NaN if there is no peak."""
        peaks = self.best_periods(1)
        return peaks[0].period if peaks else math.nan

    def __repr__(self) -> str:
        limits = self._info.maximum_frequency, self._info.minimum_frequency
        shortest, longest = (1 / limit if limit else math.inf for limit in limits)
        return (
            f"<{self.method} periodogram of {self.n_samples} points at {self._info.count} periods "
            f"from {shortest:.6g} to {longest:.6g} d, on {self.backend}>"
        )


_PEAK_OPTIONS = frozenset({"n_best", "min_separation_rayleigh", "alias_diverse", "harmonic_max"})


def periodogram(
    data: Any,
    method: str = "GLS",
    *,
    grid: GridSpec | None = None,
    settings: GLSSettings | None = None,
    columns: ColumnMap | None = None,
    **options: Any,
) -> Periodogram:
    """Search a light curve for periods.

    `data` is (time, value), (time, value, error), a path, a table (a DataFrame, an astropy table,
    a dict of columns) or a LightCurve. `options` are those of `undula period`, such as
    `min_period`, `max_period`, `frequency` and `backend`; they override `settings`.
    """
    if not isinstance(method, str):
        raise errors.InputTypeError(f'method must be one name, such as "GLS", not {method!r}')
    if settings is not None:
        if not isinstance(settings, GLSSettings):
            raise errors.InputTypeError(f"settings must be a GLSSettings, not {settings!r}")
        options = vars(settings) | options
    if grid is not None:
        if not isinstance(grid, GridSpec):
            raise errors.InputTypeError("grid must be a GridSpec; or give frequency= or period=")
        options = {grid.kind: grid.values} | options
    if misplaced := _PEAK_OPTIONS.intersection(options):
        raise errors.InputError(f"{min(misplaced)} ranks peaks: set it in best_periods()")

    chosen = period_options(options | {"method": method}, columns)
    column_options = (vars(columns) if columns else {}) | options
    named = [name for name in ("time", "value", "error") if column_options.get(name) is not None]
    if named and isinstance(data, (tuple, list, LightCurve)):
        raise errors.InputError(
            f"{named[0]} chooses a table's column, and data is no table; pass the arrays wanted"
        )
    curve = curve_handle(data, chosen)
    return Periodogram(chosen.make("undula_periodogram", lib.undula_periodogram_compute, curve))
