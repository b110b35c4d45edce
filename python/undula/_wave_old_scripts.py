"""The arguments of `out_field` in scripts for early versions of the NLSE package."""

from __future__ import annotations

import numpy as np

from undula import errors

_SPLITTINGS = {"single": "lie", "double": "strang"}


class _Unnamed(str):
    """A default that can be told from the same word given by the caller."""


LIE = _Unnamed("lie")


def refuse_old_order(step: object) -> None:
    if isinstance(step, (bool, np.bool_)):
        raise errors.InputTypeError(
            f"delta_z is {step}; the step stands where plot did in the old order (plot, precision, "
            f"verbose, ...), so name those arguments, as in plot={step}"
        )


def splitting_of(precision: str, splitting: str) -> str:
    if not isinstance(precision, str) or precision not in _SPLITTINGS:
        raise errors.InputError(
            f"precision is {precision!r}; in out_field it is an old name for the splitting, "
            "'single' or 'double', so give splitting instead"
        )
    if splitting is not LIE and splitting != _SPLITTINGS[precision]:
        raise errors.InputError(
            f"precision={precision!r} in out_field means splitting={_SPLITTINGS[precision]!r}, "
            f"not {splitting!r}; leave it out, and set the arithmetic by the field's dtype"
        )
    return _SPLITTINGS[precision]


def precision_notice(precision: str) -> str:
    return (
        f"precision={precision!r} in out_field is an old name for splitting="
        f"{_SPLITTINGS[precision]!r}; the field's dtype sets the precision of the arithmetic"
    )
