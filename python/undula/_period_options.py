"""The period solver's options, from keywords that may carry units."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from undula import errors
from undula._core import lib
from undula._options import Options
from undula._pickling import public


@public
@dataclass(frozen=True)
class ColumnMap:
    """Which columns of a table to use, by name or by number from 1. The rest are found by name."""

    time: str | int | None = None
    value: str | int | None = None
    error: str | int | None = None
    band: str | int | None = None


class PeriodOptions(Options):
    """The period solver's options, which remember the names that were given."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        super().__init__(lib.undula_period_options_create, keywords)
        self.keywords = keywords
        self.given = {name.lower() for name, value in keywords.items() if value is not None}


def period_options(keywords: Mapping[str, Any], columns: ColumnMap | None = None) -> PeriodOptions:
    if columns is not None:
        if not isinstance(columns, ColumnMap):
            raise errors.InputTypeError(f"columns must be a ColumnMap, not {columns!r}")
        chosen = {name: value for name, value in vars(columns).items() if value is not None}
        keywords = {**keywords, **{n: v for n, v in chosen.items() if keywords.get(n) is None}}
    return PeriodOptions({name: _plain_option(name, value) for name, value in keywords.items()})


def _plain_option(name: str, value: Any) -> Any:
    if name == "bands" and isinstance(value, (list, tuple, set, np.ndarray)):
        return ",".join(map(str, value))
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise errors.InputError(f"{name} has masked entries; leave them out or fill them in")
    if getattr(value, "unit", None) is not None:
        value = getattr(value, "quantity", value)  # a table's column has one
    if not hasattr(value, "to_value"):
        return value
    unit = "1/d" if "frequency" in name else "d" if "period" in name else ""
    try:
        return value.to_value(unit)
    except ValueError as error:
        raise errors.InputError(f"{name} has the wrong unit: {error}") from None
