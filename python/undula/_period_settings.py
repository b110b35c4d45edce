"""Grids and settings as objects, and turning them into each method's keywords."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Literal

from numpy.typing import ArrayLike

from undula import errors
from undula._core import lib
from undula._methods import method_name, own_options
from undula._options import notify, own_name
from undula._period_options import period_options
from undula._pickling import public

__all__ = [
    "BLSSettings",
    "CESettings",
    "GLSSettings",
    "GridSpec",
    "MHAOVSettings",
    "PDMSettings",
    "StringLengthSettings",
    "TLSSettings",
]

# cuPeriod's fields that size its own buffers and files: no result depends on them.
_WITHOUT_EFFECT = {"batch_periods", "period_batch", "direct_freq_batch", "downsample_points"}
_ALIAS_TOLERANCE = "alias_freq_tolerance"  # cuPeriod's peaks do not depend on it either
# Each pair sets one thing, so either overrides both.
_RIVALS = (
    {"min_period", "maximum_frequency"},
    {"max_period", "minimum_frequency"},
    {"period", "frequency"},
)


@public
@dataclass(frozen=True)
class GridSpec:
    """Trials of your own, in any order: the same as `frequency=values` or `period=values`."""

    kind: Literal["frequency", "period"]
    values: ArrayLike
    uniform: bool = False
    """Not needed, since even spacing is recognised."""

    def __post_init__(self) -> None:
        if self.kind not in ("frequency", "period"):
            raise errors.InputError(f'kind is {self.kind!r}; use "frequency" or "period"')


def option_name(name: str) -> str:
    return own_name(lib.undula_period_options_create, name)


@lru_cache(maxsize=1024)
def _owners(option: str) -> set[str]:
    return {method for method, names in own_options().items() if option_name(option) in names}


def _is_foreign(option: str, methods: Iterable[str]) -> bool:
    """Whether only other methods have the option."""
    owners = _owners(option)
    return bool(owners) and owners.isdisjoint(methods)


class Settings:
    """Options of one method, to pass as one. They are checked when they are made."""

    method: ClassVar[str]

    def __init__(self, **options: Any) -> None:
        vars(self).update(options)
        for name in options:
            if name == "method" or _is_foreign(name, [self.method]):
                raise errors.InputError(f"{type(self).__name__} has no field {name!r}")
        period_options(self._keywords())
        if _ALIAS_TOLERANCE in options:
            notify(
                f"{_ALIAS_TOLERANCE} has no effect; peaks count as aliases within "
                "min_separation_rayleigh / baseline"
            )

    def _keywords(self) -> dict[str, Any]:
        unused = _WITHOUT_EFFECT | {_ALIAS_TOLERANCE}
        keywords = {name: v for name, v in vars(self).items() if name not in unused}
        if (device := keywords.pop("device", "auto")) != "auto":
            keywords.setdefault("backend", {"mps": "metal"}.get(device, device))
        return keywords

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


@public
class GLSSettings(Settings):
    method = "GLS"


@public
class BLSSettings(Settings):
    method = "BLS"


@public
class PDMSettings(Settings):
    method = "PDM"


@public
class CESettings(Settings):
    method = "CE"


@public
class StringLengthSettings(Settings):
    method = "STRINGLENGTH"


@public
class MHAOVSettings(Settings):
    method = "MHAOV"


@public
class TLSSettings(Settings):
    method = "TLS"


AnySettings = Settings | Mapping[str, Settings] | None


def _method_names(method: object) -> list[str]:
    if isinstance(method, str):
        method = method.split(",")
    if not isinstance(method, (list, tuple)) or not method:
        raise errors.InputTypeError(
            f'method must be a name, such as "GLS", or a list of names, not {method!r}'
        )
    return list(dict.fromkeys(map(method_name, method)))


def _settings_by_method(settings: object, methods: list[str]) -> dict[str, dict[str, Any]]:
    """A mapping may serve many calls, and so hold settings of methods that this one lacks."""
    if isinstance(settings, Settings):
        settings = {settings.method if settings.method in methods else methods[0]: settings}
    if not isinstance(settings, Mapping) or not all(
        isinstance(each, Settings) for each in settings.values()
    ):
        raise errors.InputTypeError(
            f"settings must be such as GLSSettings(...), or those by method, not {settings!r}"
        )
    for name, each in settings.items():
        if method_name(name) != each.method:
            raise errors.InputError(f"{type(each).__name__} are no settings for {name}")
    return {each.method: each._keywords() for each in settings.values()}


def _overridden(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    if not lower:
        return dict(upper)
    taken = set(map(option_name, upper))
    given = {option_name(name) for name, value in upper.items() if value is not None}
    taken = taken.union(*(rivals for rivals in _RIVALS if rivals & given))
    return {name: value for name, value in lower.items() if option_name(name) not in taken} | {
        **upper
    }


def keywords_by_method(
    method: object, grid: GridSpec | None, settings: AnySettings, options: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Each method's keywords. `options` override `grid`, and both override `settings`."""
    methods = _method_names(method)
    by_method = {} if settings is None else _settings_by_method(settings, methods)
    if grid is not None:
        if not isinstance(grid, GridSpec):
            raise errors.InputTypeError("grid must be a GridSpec; or give frequency= or period=")
        options = {grid.kind: grid.values, **options}
    result = {}
    for name in methods:
        # An option that none of the methods has goes to the first, for the library's notice.
        own = {
            option: value
            for option, value in options.items()
            if not _is_foreign(option, [name])
            or (name == methods[0] and _is_foreign(option, methods))
        }
        result[name] = _overridden(by_method.get(name, {}), own) | {"method": name}
    return result
