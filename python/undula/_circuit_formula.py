"""Angles that wait for the values of a circuit's inputs."""

from __future__ import annotations

import math
from typing import Any, SupportsFloat

from undula import errors
from undula._pickling import State, Stored, public

# How tightly the outermost operator binds, so that long sums need no brackets.
_SUM, _PRODUCT, _ATOM = range(3)


@public
class Formula(Stored):
    """An input from `Circuit.add_input`, or arithmetic on inputs and numbers.

    It takes + - * / ** and abs, and NumPy's sin, cos, tan, arcsin, arccos, arctan, exp, log and
    sqrt. As a string it is an OpenQASM 3 expression.
    """

    _derived = frozenset({"_text", "_binding"})

    def __init__(self, text: str, binding: int = _ATOM, name: str | None = None) -> None:
        self._text, self._binding = text, binding
        self.name = name
        """Of an input; otherwise None."""

    def _store(self) -> State:
        return {"text": self._text, "binding": self._binding}

    def _restore(self, state: State) -> None:
        self._text, self._binding = state["text"], state["binding"]

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Formula: {self._text}>"

    def __add__(self, other: Angle) -> Formula:
        return _join(self, "+", other, _SUM)

    def __radd__(self, other: Angle) -> Formula:
        return _join(other, "+", self, _SUM)

    def __sub__(self, other: Angle) -> Formula:
        return _join(self, "-", other, _SUM)

    def __rsub__(self, other: Angle) -> Formula:
        return _join(other, "-", self, _SUM)

    def __mul__(self, other: Angle) -> Formula:
        return _join(self, "*", other, _PRODUCT)

    def __rmul__(self, other: Angle) -> Formula:
        return _join(other, "*", self, _PRODUCT)

    def __truediv__(self, other: Angle) -> Formula:
        return _join(self, "/", other, _PRODUCT)

    def __rtruediv__(self, other: Angle) -> Formula:
        return _join(other, "/", self, _PRODUCT)

    def __pow__(self, other: Angle) -> Formula:
        return Formula(f"{_operand(self, _ATOM)} ** {_operand(other, _ATOM)}", _PRODUCT)

    def __rpow__(self, other: Angle) -> Formula:
        return Formula(_operand(other, _ATOM)) ** self

    def __neg__(self) -> Formula:
        return Formula(f"-{_operand(self, _ATOM)}", _PRODUCT)

    def __pos__(self) -> Formula:
        return self

    def __abs__(self) -> Formula:
        return Formula(f"abs({self})")

    def __getattr__(self, function: str) -> Any:
        """NumPy's functions look for a method of their own name."""
        if function not in FUNCTIONS:
            raise AttributeError(f"a Formula has no attribute {function!r}")
        return lambda: Formula(f"{function}({self})")


Angle = SupportsFloat | Formula | str
FUNCTIONS = {"sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt"}


def quoted(name: str) -> str:
    return f"`{name}`"


def angle_text(angle: Any) -> str:
    if isinstance(angle, (Formula, str)):
        return str(angle)
    try:
        number = float(angle)
    except (TypeError, OverflowError):
        raise errors.InputTypeError(
            f"an angle is a real number or a formula of the circuit's inputs, not {angle!r}"
        ) from None
    if not math.isfinite(number):
        raise errors.InputError(f"an angle is {number}; it must be finite")
    return repr(number)


def _operand(angle: Angle, binding: int) -> str:
    text = angle_text(angle)
    if isinstance(angle, Formula):
        return text if angle._binding >= binding else f"({text})"
    return f"({text})" if isinstance(angle, str) or text.startswith("-") else text


def _join(left: Angle, operator: str, right: Angle, binding: int) -> Formula:
    return Formula(f"{_operand(left, binding)} {operator} {_operand(right, binding + 1)}", binding)
