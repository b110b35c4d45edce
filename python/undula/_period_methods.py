"""The list of methods."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from undula import errors
from undula._core import check, encode, ffi, lib, text
from undula.runtime import devices

__all__ = ["MethodInfo", "list_methods"]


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


def list_methods() -> list[MethodInfo]:
    """Every method of `periodogram`. Like `devices`, it starts every driver."""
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
