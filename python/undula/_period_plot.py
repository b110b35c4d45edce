"""The picture of a search: its spectrum, and the curve folded at a peak."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from undula import errors
from undula._period_curve import LightCurve
from undula._period_peaks import Peak
from undula._plot import new_axes, plain, use_log_x

if TYPE_CHECKING:
    from undula.period import Periodogram

_COLUMNS = 4000  # of a spectrum; a longer one is drawn by the extremes of each
_FEW_POINTS = 2000
_SURE_ERRORS = 10  # times the median


def _draw_spectrum(axes: Any, result: Periodogram, marked: float) -> None:
    shown = np.isfinite(result.period) & np.isfinite(result.power)
    period, power = result.period[shown][::-1], result.power[shown][::-1]
    logarithmic = period.size > 1 and period[-1] > 3 * period[0]
    if period.size > 2 * _COLUMNS:
        edges = (np.geomspace if logarithmic else np.linspace)(period[0], period[-1], _COLUMNS)
        starts = np.unique(np.searchsorted(period, edges[:-1]))
        extremes = [pick.reduceat(power, starts) for pick in (np.minimum, np.maximum)]
        period, power = period[starts].repeat(2), np.column_stack(extremes).ravel()
    if math.isfinite(marked):
        axes.axvline(marked, color="C1", linestyle="--", linewidth=0.8)
    axes.plot(period, power, linewidth=0.8, marker="." if period.size < 50 else None)
    better = "lower" if result.objective_sense == "min" else "higher"
    if logarithmic:
        use_log_x(axes, period[-1] / period[0])
    axes.set(xlabel="period (d)", ylabel=result.statistic)
    axes.set_title(f"{result.method} ({better} is better)")


def _fold_of(at: Peak | float) -> tuple[float, float]:
    """The period, and the middle of a transit or NaN."""
    if not isinstance(at, Peak):
        if not 0 < at < math.inf:
            raise errors.InputError(f"cannot fold at a period of {at}; give a positive one")
        return at, math.nan
    if math.isfinite(at.refined_period):
        return at.refined_period, at.refined_t0
    return at.period, at.extra.get("t0", math.nan)


def _frame_values(axes: Any, bands: Sequence[LightCurve]) -> int:
    """Lets no point stretch the axis whose error is more than the range of the surer points.
    Returns how many are left outside."""
    if any(band.error is None for band in bands):
        return 0
    value, error = (
        np.concatenate([getattr(b, name) for b in bands]) for name in ("value", "error")
    )
    is_sure = error <= _SURE_ERRORS * np.median(error)
    framed = value[is_sure | (error <= np.ptp(value[is_sure]))]
    margin = 0.05 * np.ptp(framed)
    low, high = framed.min() - margin, framed.max() + margin
    outside = int(np.count_nonzero((value < low) | (value > high))) if low < high else 0
    if outside:
        axes.set_ylim(low, high)
    return outside


def _draw_fold(axes: Any, result: Periodogram, period: float, transit: float) -> None:
    curve = result.curve
    bands = {"": curve} if isinstance(curve, LightCurve) else dict(curve.bands)
    first_time = min(band.time.min() for band in bands.values())
    epoch, first_phase = (transit, -0.5) if math.isfinite(transit) else (first_time, 0)
    many = result.n_samples > _FEW_POINTS
    dots = []
    for band in bands.values():
        phase = ((band.time - epoch) / period - first_phase) % 1 + first_phase
        dots += axes.plot(phase, band.value, ".", markersize=1 if many else 4, rasterized=many)
    if not isinstance(curve, LightCurve):
        # Named afterwards, since an older matplotlib leaves out a name that starts with "_".
        legend = axes.legend(dots, ["band"] * len(bands))
        for label, name in zip(legend.get_texts(), bands, strict=True):
            label.set_text(plain(name))
    domain = "flux" if next(iter(bands.values())).domain == "flux" else "magnitude"
    outside = _frame_values(axes, list(bands.values()))
    axes.yaxis.set_inverted(domain == "magnitude")
    axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 9))
    label = f"{domain} ({outside} uncertain point(s) lie outside)" if outside else domain
    axes.set(xlim=(first_phase, first_phase + 1), xlabel="phase", ylabel=label)
    axes.set_title(f"folded at {period:.9g} d, with phase 0 at {epoch:.12g}", fontsize="medium")


def plot(results: Sequence[Periodogram], at: Peak | float | None, axes: Any) -> Any:
    """A row of two panels for each result."""
    axes = new_axes(len(results), 2) if axes is None else np.ravel(axes)
    if len(axes) != 2 * len(results):
        raise errors.InputError(f"axes has {len(axes)} panel(s); give {2 * len(results)}")
    for result, spectrum, folded in zip(results, axes[::2], axes[1::2], strict=True):
        chosen = next(iter(result.best_periods(1)), None) if at is None else at
        period, transit = (math.nan, math.nan) if chosen is None else _fold_of(chosen)
        _draw_spectrum(spectrum, result, period)
        if chosen is None:
            folded.set_title("no peak to fold at")
        else:
            _draw_fold(folded, result, period, transit)
    return axes[0].figure
