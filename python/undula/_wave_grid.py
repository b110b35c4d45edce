"""The grids of the wave solvers: positions and wavenumbers, in float64."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import native_array
from undula._wave_parameters import Extent, PointCount

Grid = NDArray[np.float64]


class _Window(Extent):
    def checked(self, solver: Any, value: Any) -> tuple[float, ...]:
        widths = native_array(value, "window", np.float64).ravel().tolist()
        spread = solver._window_forms.get(len(widths))
        if spread is None:
            count = "1 value" if len(widths) == 1 else f"{len(widths)} values"
            raise errors.InputError(f"window has {count}; give {solver._window_remedy}")
        super().checked(solver, value)
        return tuple(widths[index] for index in spread)


class Line:
    """One axis. The other grids add theirs to it, and all number them x, y, third."""

    __slots__ = ()
    _counts: ClassVar[tuple[str, ...]] = ("NX",)  # in the order of a field's axes
    # By the number of widths given, which of them each axis takes.
    _window_forms: ClassVar[dict[int, tuple[int, ...]]] = {1: (0,)}
    _window_remedy = "one width"

    window = _Window("window")
    NX = PointCount(None)

    @property
    def delta_X(self) -> float:
        return self._spacing(0)

    @property
    def X(self) -> Grid:
        """Positions along x. The box's left edge is among them, and its right edge is not."""
        return self._positions(0)

    @property
    def Kx(self) -> Grid:
        """Wavenumbers along x, in the order of `numpy.fft`."""
        return self._wavenumbers(0)

    @property
    def XX(self) -> Grid:
        """`X` at every point of the grid. The other names with a doubled letter are alike."""
        return self._everywhere(self.X, 0)

    @property
    def Kxx(self) -> Grid:
        return self._everywhere(self.Kx, 0)

    @property
    def _grid_shape(self) -> tuple[int, ...]:
        return tuple(getattr(self, name) for name in self._counts)

    def _count(self, axis: int) -> int:
        return int(getattr(self, "N" + "XYZ"[axis]))

    def _spacing(self, axis: int) -> float:
        return float(self.window[axis] / self._count(axis))

    def _positions(self, axis: int) -> Grid:
        count = self._count(axis)
        return (np.arange(count) - count / 2) * self._spacing(axis)

    def _wavenumbers(self, axis: int) -> Grid:
        return math.tau * np.fft.fftfreq(self._count(axis), self._spacing(axis))

    def _along(self, values: Grid, axis: int) -> Grid:
        """Shaped to broadcast over a field."""
        return values.reshape([-1 if name[1] == "XYZ"[axis] else 1 for name in self._counts])

    def _everywhere(self, values: Grid, axis: int) -> Grid:
        return np.broadcast_to(self._along(values, axis), self._grid_shape).copy()


class Plane(Line):
    __slots__ = ()
    _counts: ClassVar[tuple[str, ...]] = ("NY", "NX")
    _window_forms: ClassVar[dict[int, tuple[int, ...]]] = {1: (0, 0), 2: (0, 1)}
    _window_remedy = "one width, or one each for x and y"

    NY = PointCount(None)

    delta_Y = property(lambda self: self._spacing(1))
    Y = property(lambda self: self._positions(1))
    Ky = property(lambda self: self._wavenumbers(1))
    YY = property(lambda self: self._everywhere(self.Y, 1))
    Kyy = property(lambda self: self._everywhere(self.Ky, 1))


class Volume(Plane):
    __slots__ = ()
    _counts = ("NY", "NX", "NZ")
    _window_forms: ClassVar = {1: (0, 0, 0), 2: (0, 0, 1), 3: (0, 1, 2)}
    _window_remedy = "one width, or one each for x, y and z"

    NZ = PointCount(None)

    delta_Z = property(lambda self: self._spacing(2))
    Z = property(lambda self: self._positions(2))
    Kz = property(lambda self: self._wavenumbers(2))
    ZZ = property(lambda self: self._everywhere(self.Z, 2))
    Kzz = property(lambda self: self._everywhere(self.Kz, 2))


class PlaneInTime(Plane):
    __slots__ = ()
    _counts = ("NY", "NX", "NZ")
    _window_forms: ClassVar = {2: (0, 0, 1), 3: (0, 1, 2)}
    _window_remedy = "a width and a duration, or two widths and a duration"

    NZ = PointCount(None)

    delta_T = property(lambda self: self._spacing(2))
    T = property(lambda self: self._positions(2))
    Omega = property(lambda self: self._wavenumbers(2), doc="Angular frequencies along time.")
    TT = property(lambda self: self._everywhere(self.T, 2))
