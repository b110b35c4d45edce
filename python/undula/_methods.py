"""The lists of methods."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar, overload

from undula import errors
from undula._core import check, encode, ffi, lib, text
from undula._pickling import public

__all__ = ["CircuitMethodInfo", "MethodInfo", "WaveMethodInfo", "list_methods"]


@public
@dataclass(frozen=True)
class MethodInfo:
    """A way to search for periods."""

    name: str
    summary: str
    objective_sense: str
    """Which powers are the better: "max" or "min"."""
    supports_multiband: bool
    natural_domain: str
    """"flux", to which it converts magnitudes, or "any"."""
    options: tuple[str, ...]
    """Those that not every method has."""
    all_backends: tuple[str, ...]
    available_backends: tuple[str, ...]


@dataclass(frozen=True)
class _BriefInfo:
    name: str
    summary: str
    options: tuple[str, ...]
    """Those that not every method has."""


@public
class WaveMethodInfo(_BriefInfo):
    """A way to propagate a wave."""


@public
class CircuitMethodInfo(_BriefInfo):
    """A way to simulate a circuit."""


_Brief = TypeVar("_Brief", bound=_BriefInfo)


@overload
def list_methods(solver: Literal["period"] = ...) -> list[MethodInfo]: ...
@overload
def list_methods(solver: Literal["wave"]) -> list[WaveMethodInfo]: ...
@overload
def list_methods(solver: Literal["circuit"]) -> list[CircuitMethodInfo]: ...
def list_methods(solver: str = "period") -> list[Any]:
    """Every method of `periodogram`, for which it starts every driver, as `devices` does; or with
    "wave" or "circuit", every method of `out_field` or of `simulate`."""
    if solver == "period":
        return _period_methods()
    if solver == "wave":
        return _brief_methods(WaveMethodInfo, lib.undula_wave_method_describe)
    if solver == "circuit":
        return _brief_methods(CircuitMethodInfo, lib.undula_circuit_method_describe)
    raise errors.InputError(f'solver is {solver!r}; use "period", "wave" or "circuit"')


def _brief_methods(kind: type[_Brief], describe: Callable[[int], Any]) -> list[_Brief]:
    methods: list[_Brief] = []
    while info := describe(len(methods)):
        options = tuple(filter(None, text(info.options).split("|")))
        methods.append(kind(text(info.name), text(info.summary), options))
    return methods


def _period_methods() -> list[MethodInfo]:
    from undula.runtime import devices  # late, since a search does without it

    found = [(device.backend.partition(":")[0], device.available) for device in devices()]
    methods: list[MethodInfo] = []
    while info := lib.undula_period_method_describe(len(methods)):
        methods.append(
            MethodInfo(
                name=text(info.name),
                summary=text(info.summary),
                objective_sense=text(info.objective_sense),
                supports_multiband=bool(info.supports_multiband),
                natural_domain=text(info.natural_domain),
                options=own_options()[text(info.name)],
                all_backends=tuple(dict.fromkeys(name for name, _ in found)),
                available_backends=tuple(dict.fromkeys(name for name, works in found if works)),
            )
        )
    return methods


@cache
def own_options() -> dict[str, tuple[str, ...]]:
    """By method, the options that not every method has."""
    options: dict[str, tuple[str, ...]] = {}
    while info := lib.undula_period_method_describe(len(options)):
        options[text(info.name)] = tuple(text(info.options).split("|"))
    return options


def method_name(name: object) -> str:
    """The library's spelling of a method's name."""
    if not isinstance(name, str):
        raise errors.InputTypeError(f'a method is a name, such as "GLS", not {name!r}')
    out = ffi.new("undula_period_method_info **")
    check(lib.undula_period_method_find(encode(name), out))
    return text(out[0].name)
