"""A wave solver's attributes, and the library's options that they stand for."""

from __future__ import annotations

import functools
import math
import numbers
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from undula import errors
from undula._core import lib
from undula._options import Options

_REQUIRED = object()


@dataclass(frozen=True, eq=False)
class PotentialFrames:
    """A potential that changes linearly between frames, which lie along the first axis of `values`.

    `positions` is where they stand, in rising order; without it, evenly from 0 to the run's end.
    """

    values: ArrayLike
    positions: ArrayLike | None = None


class Parameter:
    """An attribute that is checked when it is assigned. A callback may change it during a run.

    `option` is the library's name for it, if the library needs it. `keyword` is the constructor's,
    if that is not the attribute's own. `initial` is the library's default, which is read until
    something is assigned. `optional` allows None.
    """

    def __init__(
        self,
        option: str | None,
        initial: object = _REQUIRED,
        *,
        keyword: str = "",
        optional: bool = False,
    ) -> None:
        self.option, self.initial, self.keyword = option, initial, keyword
        self.optional = optional or initial is None

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.keyword = name, self.keyword or name

    def __get__(self, solver: Any, owner: type | None = None) -> Any:
        return self if solver is None else solver._values.get(self.name, self.initial)

    def __set__(self, solver: Any, value: Any) -> None:
        if value is None and not self.optional:
            raise errors.InputTypeError(f"{self.name} is None; give it a value")
        solver._values[self.name] = self.checked(solver, value)

    def checked(self, solver: Any, value: Any) -> Any:
        Options(lib.undula_wave_options_create, self.options(value))
        return value

    def options(self, value: Any) -> dict[str, object]:
        return {self.option: unmasked(value, self.name)} if self.option else {}

    def shape(self, value: Any) -> tuple[int, ...]:
        """As it broadcasts against a field."""
        return np.shape(value) if self.option else ()


class Unbatched(Parameter):
    """One that does not broadcast."""

    def shape(self, value: Any) -> tuple[int, ...]:
        return ()


class Setting(Parameter):
    """One that is read only when a run starts."""


class Norm(Setting):
    """What the input is scaled to."""


class Extent(Unbatched):
    """One that makes the grid, and so cannot change during a run."""


class PointCount(Extent):
    def checked(self, solver: Any, value: Any) -> int:
        try:
            count = operator.index(value)
        except TypeError:
            raise errors.InputTypeError(f"{self.name} is {value!r}; give a whole number") from None
        if count < 1:
            raise errors.InputError(f"{self.name} is {count}; give 1 or more")
        return count


class Potential(Parameter):
    """An array, frames, or a function of position, which is no option and is left to the run."""

    def options(self, value: Any) -> dict[str, object]:
        steady, frames, positions = None, None, None
        if isinstance(value, PotentialFrames):
            frames, positions = unmasked(value.values, self.name), value.positions
        elif not callable(value):
            steady = unmasked(value, self.name)
        return {"potential": steady, "potential_frames": frames, "frame_positions": positions}

    def shape(self, value: Any) -> tuple[int, ...]:
        if isinstance(value, PotentialFrames):
            return tuple(np.shape(value.values)[1:])
        return tuple(np.shape(value(0.0) if callable(value) else value))


class Wavenumber:
    """Another view of the wavelength of this name."""

    def __init__(self, wavelength: str) -> None:
        self._wavelength = wavelength

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, solver: Any, owner: type | None = None) -> Any:
        if solver is None:
            return self
        # What was assigned reads back exactly, which it would not after two divisions.
        wavelength, assigned = getattr(solver, self._wavelength), solver._values.get(self._name)
        return assigned if assigned and math.tau / assigned == wavelength else math.tau / wavelength

    def __set__(self, solver: Any, value: float) -> None:
        if not isinstance(value, numbers.Real):
            raise errors.InputTypeError(f"{self._name} is {value!r}; give one number")
        if not 0 < value < math.inf:
            raise errors.InputError(f"{self._name} is {value}; give a positive wavenumber in 1/m")
        setattr(solver, self._wavelength, math.tau / float(value))
        solver._values[self._name] = float(value)


class OptionName:
    """A parameter under the name that the command line and C have for it."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter

    def __get__(self, solver: Any, owner: type | None = None) -> Any:
        return self if solver is None else getattr(solver, self.parameter.name)

    def __set__(self, solver: Any, value: Any) -> None:
        setattr(solver, self.parameter.name, value)


def add_option_names(kind: Any) -> None:
    """To a class with a constructor, as attributes and as that constructor's keywords."""
    keywords = {}
    for parameter in parameters_of(kind).values():
        if parameter.option not in (None, parameter.name):
            setattr(kind, parameter.option, OptionName(parameter))
            keywords[parameter.option] = parameter.keyword
    construct = kind.__init__

    @functools.wraps(construct)
    def translating(solver: Any, *arguments: Any, **given: Any) -> None:
        for option in given.keys() & keywords.keys():
            if keywords[option] in given:
                raise errors.InputTypeError(
                    f"{keywords[option]} and {option} are one option; give only one of them"
                )
            given[keywords[option]] = given.pop(option)
        construct(solver, *arguments, **given)

    kind.__init__ = translating


def parameters_of(kind: type) -> dict[str, Parameter]:
    members = {name: item for base in reversed(kind.__mro__) for name, item in vars(base).items()}
    return {name: item for name, item in members.items() if isinstance(item, Parameter)}


def unmasked(values: Any, name: str) -> Any:
    """Conversion would drop a mask, and use whatever lies under it."""
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise errors.InputError(f"{name} has masked points; give them values, as {name}.filled(0)")
    return values


def detached(value: Any) -> Any:
    """`value`, in a form that later edits of it do not reach."""
    return np.array(value) if isinstance(value, (np.ndarray, list)) else value
