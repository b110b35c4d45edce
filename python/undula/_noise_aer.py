"""Aer's noise models and errors as entries of a model. Nothing here imports Aer."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from undula import errors

_AER_KEYS = {"gates": "operations", "qubits": "gate_qubits"}
_DEFAULT_BASIS = {"id", "rz", "sx", "cx"}
_READ_AS_THEY_ARE = {"id", "x", "y", "z", "pauli", "reset", "unitary", "kraus"}

# A device's errors take seconds to write out, and Aer never changes one that it has made.
_texts: dict[int, str] = {}


def is_a(value: object, package: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(value).__mro__
    )


def key_in(entry: dict[str, Any], key: str) -> str:
    """Aer has its own words for where an error is attached."""
    return _AER_KEYS.get(key, key) if entry.get("type") in ("qerror", "plerror") else key


def is_error(value: object) -> bool:
    return (
        is_a(value, "qiskit_aer", "BaseQuantumError")
        or is_a(value, "qiskit", "QuantumChannel")
        or is_a(value, "qiskit", "Instruction")
    )


def as_error(error: Any) -> dict[str, Any] | None:
    """None if it is no error of Aer's, and no channel or instruction of Qiskit's."""
    error = getattr(error, "_quantum_error", error)
    if not is_error(error):
        return None
    if is_a(error, "qiskit_aer", "QuantumError"):
        terms = [_instructions(circuit) for circuit in error.circuits]
        # The library takes an error to be as wide as the qubits that it names.
        terms[0].append({"name": "id", "qubits": [error.num_qubits - 1]})
        return {"type": "qerror", "instructions": terms, "probabilities": error.probabilities}
    if is_a(error, "qiskit_aer", "BaseQuantumError"):
        return {k: v for k, v in error.to_dict().items() if k not in ("id", "operations")}
    return {"type": "kraus", "matrices": _matrices(error)}


def _matrices(operation: Any) -> Any:
    from qiskit.quantum_info import Kraus

    if getattr(operation, "name", None) == "kraus":
        return operation.params
    return Kraus(getattr(operation, "_quantum_error", operation)).data


def _instructions(circuit: Any) -> list[dict[str, Any]]:
    places = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    found = []
    for step in circuit.data:
        entry = {"name": step.name, "qubits": [places[qubit] for qubit in step.qubits]}
        if step.name in ("barrier", "delay"):
            continue
        if step.name not in _READ_AS_THEY_ARE:
            entry |= {"name": "kraus", "params": _matrices(step.operation)}
        elif step.name in ("pauli", "unitary", "kraus"):
            entry["params"] = step.operation.params
        found.append(entry)
    return found


def _text(error: Any, encode: Callable[[object], str]) -> str:
    if id(error) in _texts:
        return _texts[id(error)]
    text = encode(as_error(error))
    if is_a(error, "qiskit_aer", "QuantumError"):
        _texts[id(error)] = text
        weakref.finalize(error, _texts.pop, id(error), None)
    return text


def _attachments(model: Any, idling: Iterable[int]) -> Iterator[tuple[Any, str, Any]]:
    for name, error in model._default_quantum_errors.items():
        yield error, name, None
    for name, by_qubits in model._local_quantum_errors.items():
        for qubits, error in by_qubits.items():
            yield error, name, qubits
    # A qubit's relaxation is on given qubits, but must not replace an error on every delay.
    if (error := model._default_quantum_errors.get("delay")) is not None:
        for qubit in idling:
            if (qubit,) not in model._local_quantum_errors.get("delay", ()):
                yield error, "delay", (qubit,)


def entries(model: Any, idling: Iterable[int], encode: Callable[[object], str]) -> Iterator[str]:
    """The JSON of each of the model's errors."""
    for error, name, qubits in _attachments(model, idling):
        # Where a name has gates of several widths, Aer puts an error on their first qubits.
        place = {"gate_qubits": [qubits]} if qubits else {"on": range(error.num_qubits)}
        where = {"operations": [name], **place}
        yield encode(where).removesuffix("}") + ", " + _text(error, encode).removeprefix("{")
    if model._default_readout_error is not None:
        yield encode(model._default_readout_error.to_dict())
    for qubits, error in model._local_readout_errors.items():
        yield encode(error.to_dict() | {"gate_qubits": [qubits]})


def device_basis(model: Any) -> list[str] | None:
    """None for a model that was given no basis, and has just gathered one from its errors."""
    basis = set(model.basis_gates)
    if basis >= _DEFAULT_BASIS and basis <= _DEFAULT_BASIS | set(model.noise_instructions):
        return None
    return sorted(basis) or None


def idling_qubits(model: Any) -> tuple[dict[int, tuple[float, float, float]], float | None]:
    """T1, T2 and the excited population of each qubit that relaxes during delays; and dt."""
    idling, dt = None, None
    for step in model._custom_noise_passes:
        on_delays = [kind.__name__ for kind in getattr(step, "_ops", ())] == ["Delay"]
        if idling is None and on_delays and is_a(step, "qiskit_aer", "RelaxationNoisePass"):
            qubits = enumerate(zip(step._t1s, step._t2s, step._p1s, strict=True))
            idling = {qubit: times for qubit, times in qubits if min(times[:2]) < math.inf}
            dt = step._dt or None
        else:
            raise errors.InputError(
                f"the noise model holds a {type(step).__name__}, which cannot be taken as errors"
                " on gates; run that pass on the circuit, and give the model without it"
            )
    return idling or {}, dt
