"""The picture of a wave solver's field."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._plot import new_axes
from undula._wave_media import INTENSITY, Condensate, Light, squared
from undula._wave_solver import Solver

_PANEL_WIDTH = 4.8
_TIME_UNITS = (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9), ("ps", 1e-12), ("fs", 1e-15))


@dataclass(frozen=True)
class _Axis:
    name: str
    unit: str
    start: float  # the first point, in that unit
    spacing: float
    count: int

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def points(self) -> NDArray[Any]:
        return self.start + self.spacing * np.arange(self.count)

    @property
    def edges(self) -> tuple[float, float]:
        return self.start - self.spacing / 2, self.start + (self.count - 0.5) * self.spacing

    def reciprocal(self) -> _Axis:
        """That of the spectrum, with zero in the middle."""
        spacing = math.tau / (self.count * self.spacing)
        start, unit = -(self.count // 2) * spacing, self.unit and f"rad/{self.unit}"
        return replace(self, name=f"K{self.name}", unit=unit, start=start, spacing=spacing)


def _time_unit(duration: float) -> tuple[str, float]:
    return next((unit for unit in _TIME_UNITS if duration >= unit[1]), _TIME_UNITS[-1])


def _axes_of(simu: Solver) -> list[_Axis]:
    """In the order x, y, third. Polaritons are in the user's own units."""
    axes = []
    for index, width in enumerate(simu.window):
        name, (unit, size) = "xyz"[index], ("mm", 1e-3)
        if index == 2 and isinstance(simu, Light):
            name, (unit, size) = "t", _time_unit(width)
        elif not isinstance(simu, (Light, Condensate)):
            unit, size = "", 1
        spacing = simu._spacing(index) / size
        axes.append(_Axis(name, unit, -width / size / 2, spacing, simu._count(index)))
    return axes


def _strength(simu: Solver, field: NDArray[Any]) -> tuple[NDArray[Any], str]:
    if isinstance(simu, Light):
        return 1e-4 * INTENSITY * squared(field), "intensity (W/cm²)"
    unit = f" (m⁻{'¹²³'[len(simu.window) - 1]})" if isinstance(simu, Condensate) else ""
    return squared(field), f"density{unit}"


def _place(simu: Solver, z: float) -> str:
    if isinstance(simu, Light):
        return f"z = {z * 1e3:.6g} mm"
    unit, size = _time_unit(z or 1) if isinstance(simu, Condensate) else ("", 1)
    return f"t = {z / size:.6g} {unit}".rstrip()


def _image(panel: Any, values: NDArray[Any], title: str, axes: list[_Axis], **style: Any) -> None:
    across, up = axes
    extent = *across.edges, *up.edges
    ratio = (extent[1] - extent[0]) / (extent[3] - extent[2])
    aspect = "equal" if across.unit == up.unit and 1 / 4 <= ratio <= 4 else "auto"
    image = panel.imshow(values, origin="lower", extent=extent, aspect=aspect, **style)
    panel.figure.colorbar(image, ax=panel)
    panel.set(xlabel=across.label, ylabel=up.label, title=title)
    panel.locator_params(nbins=5)


def _draw_pair(simu: Solver, panels: Any, name: str, field: Any, axes: list[_Axis]) -> None:
    """The strength and the phase of a line or a plane."""
    strength, title = _strength(simu, field)
    if field.ndim == 2:
        _image(panels[0], strength, name + title, axes, cmap="inferno", vmin=0)
        # Blending phases across their jump would invent the colours between.
        style = {"cmap": "twilight", "vmin": -math.pi, "vmax": math.pi, "interpolation": "nearest"}
        _image(panels[1], np.angle(field), f"{name}phase (rad)", axes, **style)
        return
    phase = np.angle(field)
    unwrapped, peak = np.unwrap(phase), np.argmax(strength)
    unwrapped += phase[peak] - unwrapped[peak]  # whole turns, gathered where there is no field
    curves = (strength, title), (unwrapped, "unwrapped phase (rad)")
    for panel, (values, label) in zip(panels, curves, strict=True):
        panel.plot(axes[0].points, values)
        panel.set(xlabel=axes[0].label, title=name + label)


def _views(simu: Solver, member: Any, axes: list[_Axis]) -> list[tuple[str, Any, list[_Axis]]]:
    """Lines or planes, each with its name and its axes."""
    if simu._components:
        names = ("beam 1", "beam 2") if isinstance(simu, Light) else ("exciton", "photon")
        return [(f"{name}: ", part, axes) for name, part in zip(names, member, strict=True)]
    if len(axes) < 3:
        return [("", member, axes)]
    x, y, third = axes
    return [
        ("xy: ", member[:, :, third.count // 2], [x, y]),
        (f"x{third.name}: ", member[y.count // 2].T, [x, third]),
    ]


def draw(simu: Solver, field: NDArray[Any], z: float | None) -> Any:
    if not field.size:
        raise errors.InputError(f"A has shape {field.shape}; give a batch of one member or more")
    member = field[(0,) * (field.ndim - len(simu._components + simu._counts))]
    axes = _axes_of(simu)
    views = _views(simu, member, axes)
    has_spectrum = len(views) == 1 and len(axes) == 2
    panels = new_axes(len(views), 2 + has_spectrum, _PANEL_WIDTH)
    for row, view in enumerate(views):
        _draw_pair(simu, panels[2 * row : 2 * row + 2], *view)
    if has_spectrum:
        spectrum = np.abs(np.fft.fftshift(np.fft.fft2(member.astype(np.complex128))))
        reciprocal = [axis.reciprocal() for axis in axes]
        relative = spectrum / (spectrum.max() or 1)
        _image(panels[2], relative, "|spectrum|, over its peak", reciprocal, vmin=0)
    figure = panels[0].figure
    if z is not None:
        figure.suptitle(_place(simu, z))
    return figure
