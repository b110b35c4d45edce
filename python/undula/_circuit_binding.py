"""The values of a circuit's inputs, from a sequence or by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula import errors
from undula._core import lib, native_array, text

Inputs = ArrayLike | Mapping[Any, ArrayLike]

_MOST_LISTED = 8


def input_values(circuit: Any, inputs: Any) -> NDArray[np.float64] | None:
    """For the handle `circuit`, an array whose last axis is its inputs; or None for no values."""
    if inputs is None:
        if lib.undula_circuit_input(circuit, 0):
            raise _missing(input_names(circuit))
        return None
    inputs = getattr(inputs, "param_dict", inputs)  # Cirq's ParamResolver
    if hasattr(inputs, "param_tuples"):  # Cirq's Sweep
        points = [dict(point) for point in inputs.param_tuples()]
        inputs = {key: [point[key] for point in points] for key in inputs.keys}
    if isinstance(inputs, Mapping):
        return _by_name(input_names(circuit), inputs)
    values = native_array(inputs, "inputs", np.float64)
    if not values.ndim:
        values = values.reshape(1)
    count = values.shape[-1]
    too_many = count and not lib.undula_circuit_input(circuit, count - 1)
    if too_many or lib.undula_circuit_input(circuit, count):
        names = input_names(circuit)
        raise errors.InputError(
            f"inputs gives {count} value(s){' in each row' if values.ndim > 1 else ''},"
            f" but {_what_it_has(names)}"
        )
    return values if values.shape != (0,) else None


def is_one_row(inputs: Any) -> bool:
    """Whether that is plain without the circuit."""
    if isinstance(inputs, np.ndarray):
        return inputs.ndim < 2
    values = inputs.values() if isinstance(inputs, Mapping) else inputs
    is_listed = isinstance(inputs, (Mapping, list, tuple))
    return inputs is None or (is_listed and all(isinstance(one, (int, float)) for one in values))


def input_names(circuit: Any) -> list[str]:
    names: list[str] = []
    while name := lib.undula_circuit_input(circuit, len(names)):
        names.append(text(name))
    return names


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _what_it_has(names: Sequence[str]) -> str:
    return f"the circuit has {len(names)} input(s)" + (f": {_listed(names)}" if names else "")


def _missing(names: Sequence[str]) -> errors.InputError:
    return errors.InputError(
        f"the circuit's input(s) {_listed(names)} have no value; pass inputs={{{names[0]!r}: ...}},"
        " or all the values in order"
    )


def _name_of(key: Any) -> str:
    """Qiskit's Parameter and ParameterVector, and sympy's Symbol, all have a `name`."""
    name = key if isinstance(key, str) else getattr(key, "name", None)
    if not isinstance(name, str):
        raise errors.InputTypeError(
            f"an input goes by its name, Parameter or Symbol, not by the {type(key).__name__} {key}"
        )
    return name


def _spread(names: set[str], inputs: Mapping[Any, Any]) -> dict[str, Any]:
    """By name, with a vector's values, along their last axis, given to "x[0]", "x[1]" and so on."""
    given: dict[str, Any] = {}
    for key, value in inputs.items():
        name = _name_of(key)
        pairs = [(name, value)]
        if name not in names and f"{name}[0]" in names:
            columns = np.moveaxis(np.atleast_1d(native_array(value, name, np.float64)), -1, 0)
            pairs = [(f"{name}[{index}]", column) for index, column in enumerate(columns)]
        for name, value in pairs:
            if name in given:
                raise errors.InputError(f"inputs gives {name} twice; give it once")
            given[name] = value
    return given


def _by_name(names: list[str], inputs: Mapping[Any, Any]) -> NDArray[np.float64] | None:
    known = set(names)
    given = _spread(known, inputs)
    if unknown := [name for name in given if name not in known]:
        raise errors.InputError(f"inputs gives {_listed(unknown)}, but {_what_it_has(names)}")
    if len(given) < len(names):
        raise _missing([name for name in names if name not in given])
    if not names:
        return None
    values = [given[name] for name in names]
    if all(isinstance(value, float) for value in values):
        return np.array(values)
    columns = [native_array(given[name], f"the input {name}", np.float64) for name in names]
    try:
        return np.stack(np.broadcast_arrays(*columns), axis=-1)
    except ValueError:
        shapes = {column.shape: name for name, column in zip(names, columns, strict=True)}
        clashing = _listed([f"{name} has the shape {shape}" for shape, name in shapes.items()])
        raise errors.InputError(
            f"of the inputs, {clashing}; give each one value, or as many as the others"
        ) from None
