"""False-alarm probabilities of GLS, from resampled curves."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula import errors
from undula._core import Report, lib
from undula._period_curve import curve_handle, read_only
from undula._period_options import period_options
from undula._period_settings import GLSSettings, GridSpec, keywords_by_method
from undula._pickling import public

__all__ = ["MultibandFAP", "multiband_fap"]


@public
@dataclass(frozen=True, eq=False)
class MultibandFAP:
    """The result of `multiband_fap`."""

    null_max: NDArray[np.float64]
    """Each resampled curve's highest power, in rising order."""
    n_bootstrap: int
    seed: int
    model: str
    backend: str
    seconds: float = math.nan
    _explanation: str = field(default="", repr=False)

    def explain(self) -> str:
        """What was chosen for the run, and why."""
        return self._explanation

    def fap(self, power: ArrayLike) -> Any:
        """The chance that a curve with no period reaches this power anywhere on the grid."""
        reaching = self.n_bootstrap - np.searchsorted(self.null_max, power)
        return np.where(np.isnan(power), np.nan, (1 + reaching) / (1 + self.n_bootstrap))[()]

    def level(self, fap: float) -> float:
        """The power above which the chance of a false alarm is at most `fap`."""
        if not 0 < fap < 1:
            raise errors.InputError(f"fap is {fap}; use a probability between 0 and 1")
        chances = np.arange(1, self.n_bootstrap + 1) / (self.n_bootstrap + 1)
        rank = int(np.searchsorted(chances, fap, side="right"))
        if not rank:
            raise errors.InputError(
                f"a fap of {fap} needs n_bootstrap of {math.ceil(1 / fap) - 1} or more, "
                f"and it is {self.n_bootstrap}"
            )
        return float(self.null_max[-rank])


def multiband_fap(
    data: Any,
    settings: GLSSettings | None = None,
    *,
    grid: GridSpec | None = None,
    n_bootstrap: int = 500,
    seed: int = 0,
    **options: Any,
) -> MultibandFAP:
    """Calibrate GLS powers, by redrawing (value, error) pairs within each band at the same times.

    `data`, `settings`, `grid` and `options` are those of `periodogram`. One band will do.
    """
    options |= {"mb_fap_bootstrap": n_bootstrap, "mb_fap_seed": seed}
    keywords = keywords_by_method("GLS", grid, settings, options)["GLS"]
    chosen = period_options(keywords)
    if not n_bootstrap:
        raise errors.InputError(f"n_bootstrap is {n_bootstrap}; use 1 or more")
    curve = curve_handle(data, chosen)
    handle = chosen.make("undula_periodogram", lib.undula_periodogram_compute, curve)
    info = lib.undula_periodogram_describe(handle)
    maxima = read_only(info.bootstrap_maxima, info.bootstrap_count, handle)
    model = str(keywords.get("mb_model") or "offsets").lower()
    ran = Report.read(info.report)
    return MultibandFAP(maxima, maxima.size, seed, model, ran.backend, ran.seconds, ran.explanation)
