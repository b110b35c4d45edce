"""The parameters that the solvers of light share, and those of condensates."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from undula._wave_parameters import Norm, Parameter, Wavenumber
from undula._wave_solver import Solver

INTENSITY = 299792458.0 * 8.8541878188e-12 / 2  # W/m^2 of 1 V/m
RUBIDIUM = 1.4446689899604e-25  # 87 u, in kg
_HBAR = 6.62607015e-34 / math.tau

Pair = tuple[NDArray[Any], NDArray[Any]]


def squared(field: NDArray[Any]) -> NDArray[np.float64]:
    total: NDArray[np.float64] = np.square(field.real, dtype=np.float64)
    total += np.square(field.imag, dtype=np.float64)
    return total


def felt(simu: Solver, field: NDArray[Any]) -> NDArray[np.float64]:
    """|field|^2, through the response of a non-local medium. Time is never filtered."""
    density, rank = squared(field), len(simu._counts)
    if simu.nl_kernel is None and not simu.nl_length:
        return density
    space = range(min(rank, 2) if isinstance(simu, Light) else rank)
    if simu.nl_kernel is None:
        squares = sum(simu._along(simu._wavenumbers(axis), axis) ** 2 for axis in space)
        response = 1 / (1 + simu.nl_length**2 * squares)
    else:
        weights, sizes = np.asarray(simu.nl_kernel, np.float64), simu._grid_shape[: len(space)]
        places = [np.arange(count) - count // 2 for count in weights.shape]
        centred = np.zeros(sizes)
        centred[np.ix_(*places)] = weights / weights.sum()
        response = np.fft.fftn(centred).reshape(sizes + (1,) * (rank - len(space)))
    axes = [axis - rank for axis in space]
    return np.fft.ifftn(np.fft.fftn(density, axes=axes) * response, axes=axes).real


def components_of(simu: Solver, values: NDArray[Any]) -> list[NDArray[Any]]:
    """Views that keep the axis of the components, since parameters broadcast against that too."""
    return np.split(values, 2, axis=-1 - len(simu._counts))


def pair_interaction(
    simu: Solver, density: NDArray[Any], matrix: list[list[ArrayLike]], limits: list[ArrayLike]
) -> NDArray[Any]:
    """For each component, s times its row of `matrix` applied to the two densities."""

    def as_seen_by(component: int, value: ArrayLike) -> NDArray[Any]:
        return components_of(simu, np.broadcast_to(value, density.shape))[component]

    parts = list(enumerate(components_of(simu, density)))
    saturation = 1 + sum(part / as_seen_by(m, limits[m]) for m, part in parts)
    rows = [sum(as_seen_by(j, matrix[j][m]) * part for m, part in parts) for j in (0, 1)]
    return np.concatenate([row / saturation for row in rows], axis=-1 - len(simu._counts))


class Light(Solver):
    __slots__ = ()

    alpha = Parameter("alpha")
    n2 = Parameter("n2")
    L = Parameter("medium_length")
    I_sat = Parameter("isat", keyword="Isat")
    wl = Parameter("wavelength", keyword="wvl")
    k = Wavenumber("wl")
    background_index = Parameter("background_index", 1)

    @property
    def _medium_length(self) -> float:
        return float(self.L or math.inf)

    def _length(self) -> float:
        diffraction = self.background_index * self.k * self._waist**2
        return float(self.L if self._medium_length < math.inf else diffraction)

    def _interaction(self, field: NDArray[Any]) -> Pair:
        intensity = INTENSITY * felt(self, field)
        index = self.n2 * intensity / (1 + intensity / self.I_sat)
        return index, self.k * index


class TwoBeams(Light):
    __slots__ = ()
    _components = (2,)

    power = Norm("power")
    n12 = Parameter("n12")
    omega = Parameter("omega", None)
    power2 = Norm("power2")
    n22 = Parameter("n22")
    alpha2 = Parameter("alpha2")
    I_sat2 = Parameter("isat2")
    wl2 = Parameter("wavelength2")
    k2 = Wavenumber("wl2")

    def _construct_pair(self, arguments: dict[str, Any]) -> None:
        self._construct(
            arguments, power2="power", n22="n2", alpha2="alpha", I_sat2="I_sat", wl2="wl"
        )

    def _gaussian(self, dtype: DTypeLike) -> NDArray[Any]:
        """With the sign that Rabi coupling favours, since the other is stationary too."""
        field = super()._gaussian(dtype)
        omega = np.asarray(0 if self.omega is None else self.omega)
        is_second = np.arange(2).reshape(2, *[1] * len(self._counts)) == 1
        return np.where(is_second & (omega > 0), -field, field)

    def _interaction(self, field: NDArray[Any]) -> Pair:
        matrix = [[self.n2, self.n12], [self.n12, self.n22]]
        index = pair_interaction(
            self, INTENSITY * felt(self, field), matrix, [self.I_sat, self.I_sat2]
        )
        return index, index * np.reshape([self.k, self.k2], (2, *[1] * len(self._counts)))


class Condensate(Solver):
    __slots__ = ()

    gamma = Parameter("gamma")
    N = Norm("atoms")
    g = Parameter("g")
    m = Parameter("mass")
    sat = Parameter("isat")

    def _length(self) -> float:
        return float(self.m * self._waist**2 / _HBAR)

    def _interaction(self, field: NDArray[Any]) -> Pair:
        density = felt(self, field)
        shift = self.g * density / (1 + density / self.sat)
        return shift, shift
