"""A precision for each gate, chosen by the user."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula import errors

Policy = Callable[[int, str, tuple[int, ...], tuple[float, ...]], str] | Iterable[str]


def take_policy(keywords: dict[str, Any]) -> Policy | None:
    """Remove `precision` from the keywords, if it is a policy and not one of the option's words."""
    given = keywords.get("precision")
    if isinstance(given, type):  # which is callable
        raise errors.InputError(f'precision is the type {given.__name__}; use "single" or "double"')
    if isinstance(given, (str, bytes)) or not (callable(given) or isinstance(given, Iterable)):
        return None
    if keywords.get("in_double") is not None:
        raise errors.InputError("precision and in_double are both policies; give only one of them")
    policy: Policy = keywords.pop("precision")
    return policy


def in_double(policy: Policy, circuit: Any) -> NDArray[np.float64]:
    """The option of that name for a `Circuit`. A policy numbers the gates alone."""
    operations = circuit.operations
    places = [place for place, operation in enumerate(operations) if operation.is_gate]
    gates = [operations[place] for place in places]
    if callable(policy):
        words = [policy(i, gate.name, gate.qubits, gate.angles) for i, gate in enumerate(gates)]
    else:
        words = list(policy)
    if len(words) != len(gates):
        raise errors.InputError(
            f"precision has {len(words)} entries, but the circuit has {len(gates)} gates;"
            " give one for each of Circuit.operations that is a gate"
        )
    for index, word in enumerate(words):
        if not isinstance(word, str) or word not in ("single", "double"):
            raise errors.InputError(
                f"precision is {word!r} for gate {index} ({gates[index].name});"
                ' use "single" or "double"'
            )
    flags = np.zeros(len(operations))
    flags[places] = [word == "double" for word in words]
    return flags
