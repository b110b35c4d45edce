"""Observables, from whatever users keep them in."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import adopt, check, encode, ffi, lib, native_array

__all__ = ["Observables", "handles", "read"]

# Labels, each ended by a NUL, and their coefficients.
_Terms = tuple[bytes, Any]

# An imaginary part below this share of the largest coefficient is rounding.
_ROUNDING = 1e-12
_LETTERS = np.frombuffer(b"IXZY", np.uint8)
_SPARSE_LETTERS = np.frombuffer(b"IZXY", np.uint8)
_PHASES = np.array([1, -1j, -1, 1j])
_MOST_PROJECTORS = 20


class Observables(NamedTuple):
    """In a form that needs no other package."""

    sums: list[str | _Terms]
    is_single: bool
    """One was given, rather than a list."""


def handles(observables: object, circuit: object = None) -> tuple[list[Any], bool]:
    """The `undula_observable *` of each, and whether a single one was given."""
    sums, is_single = read(observables, circuit)
    return [_handle(terms) for terms in sums], is_single


def read(observables: object, circuit: object = None) -> Observables:
    """Cirq's observables name qubits, not numbers, so they need the Cirq `circuit`."""
    if isinstance(observables, Observables):
        return observables
    if _is(observables, "qiskit.quantum_info", "Operator") or (
        isinstance(observables, np.ndarray) and observables.dtype.kind in "iufc"
    ):
        raise errors.InputTypeError(
            "an observable is a sum of Pauli strings, not a matrix; convert it with Qiskit's"
            " SparsePauliOp.from_operator"
        )
    if isinstance(observables, np.ndarray):
        observables = observables.tolist()
    elif _is(observables, "qiskit.quantum_info", "PauliList"):
        observables = list(observables)  # type: ignore[call-overload]
    if not isinstance(observables, (list, tuple)) or _is_term_list(observables):
        return Observables([_sum(observables, circuit)], True)
    if _is_term(observables):
        return Observables([_sum([observables], circuit)], True)
    if not observables:
        raise errors.InputError("the list of observables is empty; give at least one")
    return Observables([_sum(observable, circuit) for observable in observables], False)


def _is(value: object, module: str, name: str) -> bool:
    """Without importing anything."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_term(value: object) -> bool:
    return isinstance(value, (list, tuple)) and len(value) == 2 and isinstance(value[1], Number)


def _is_term_list(value: object) -> bool:
    return isinstance(value, (list, tuple)) and len(value) > 0 and _is_term(value[0])


def _sum(observable: Any, circuit: object) -> str | _Terms:
    return observable if isinstance(observable, str) else _real(*_terms(observable, circuit))


def _handle(observable: str | _Terms) -> Any:
    out = ffi.new("undula_observable **")
    if isinstance(observable, str):
        check(lib.undula_observable_parse(encode(observable), out))
        return adopt(out, lib.undula_observable_destroy)
    labels, coefficients = observable
    check(lib.undula_observable_create(out))
    handle = adopt(out, lib.undula_observable_destroy)
    values = ffi.from_buffer("double[]", coefficients)
    check(lib.undula_observable_add_terms(handle, labels, values, len(coefficients)))
    return handle


def _terms(observable: Any, circuit: object) -> _Terms:
    if _is(observable, "qiskit.quantum_info", "SparsePauliOp"):
        return _from_paulis(observable.paulis, observable.coeffs)
    if _is(observable, "qiskit.quantum_info", "Pauli"):
        return _from_paulis(observable, 1.0)
    if _is(observable, "qiskit.quantum_info", "SparseObservable"):
        return _from_sparse_observable(observable)
    if _is(observable, "cirq", "PauliString"):
        return _from_cirq([observable], circuit)
    if _is(observable, "cirq", "PauliSum"):
        return _from_cirq(list(observable), circuit)
    if isinstance(observable, Mapping):
        return _joined(list(observable)), list(observable.values())
    if _is_term_list(observable):
        try:
            labels = [label for label, _ in observable]
        except (TypeError, ValueError):
            raise errors.InputTypeError("each term must be a label and a coefficient") from None
        return _joined(labels), [coefficient for _, coefficient in observable]
    if isinstance(observable, (list, tuple)):
        raise errors.InputTypeError("a list of observables cannot be nested; give one flat list")
    raise errors.InputTypeError(
        "an observable is a Pauli label, a sum as text, a dict or list of labels and coefficients,"
        " Qiskit's Pauli, SparsePauliOp or SparseObservable, or Cirq's PauliString or PauliSum,"
        f" not {type(observable).__name__}"
    )


def _joined(labels: Sequence[Any]) -> bytes:
    try:
        joined = "\0".join([*labels, ""]).encode("utf-8", "backslashreplace")
    except TypeError:
        odd = next(label for label in labels if not isinstance(label, str))
        raise errors.InputTypeError(f"a Pauli label is text such as 'ZZI', not {odd!r}") from None
    if joined.count(0) != len(labels):
        raise errors.InputError("a Pauli label holds a NUL character")
    return joined


def _from_paulis(paulis: Any, coefficients: Any) -> _Terms:
    codes = np.atleast_2d(paulis.x.view(np.uint8) + 2 * paulis.z.view(np.uint8))
    letters = np.zeros((len(codes), codes.shape[1] + 1), np.uint8)
    letters[:, :-1] = _LETTERS.take(codes[:, ::-1])
    return letters.tobytes(), coefficients * _PHASES[np.atleast_1d(paulis.phase)]


def _from_sparse_observable(observable: Any) -> _Terms:
    is_projector = np.asarray(observable.bit_terms) >= len(_SPARSE_LETTERS)
    if is_projector.any():
        ends = np.asarray(observable.boundaries)
        most = np.diff(np.concatenate(([0], np.cumsum(is_projector)))[ends]).max()
        if most > _MOST_PROJECTORS:
            raise errors.LimitError(
                f"a term has {most} projectors, which make 2^{most} Pauli strings;"
                f" use at most {_MOST_PROJECTORS}, or ask for probabilities"
            )
        observable = observable.as_paulis()
    digits = len(str(observable.num_qubits))
    names = "".join(f" {qubit:0{digits}}" for qubit in range(observable.num_qubits)).encode()
    factors = np.frombuffer(names, np.uint8).reshape(-1, digits + 1)[np.asarray(observable.indices)]
    factors[:, 0] = _SPARSE_LETTERS.take(np.asarray(observable.bit_terms))
    ends = np.asarray(observable.boundaries, np.int64)[1:] * (digits + 1)
    labels = np.insert(factors.ravel(), ends, 0).tobytes()
    # A dense label has the width checked against the circuit's.
    return labels + _joined(["I" * observable.num_qubits]), np.append(observable.coeffs, 0)


def _from_cirq(strings: Sequence[Any], circuit: Any) -> _Terms:
    if not _is(circuit, "cirq", "AbstractCircuit"):
        raise errors.InputTypeError(
            "Cirq's observables need the Cirq circuit, which numbers their qubits;"
            " pass that, or use labels such as 'Z0 Z1'"
        )
    numbers = {qubit: number for number, qubit in enumerate(sorted(circuit.all_qubits()))}
    try:
        labels = ["".join(f"{p}{numbers[q]}" for q, p in string.items()) for string in strings]
    except KeyError as missing:
        raise errors.InputError(
            f"the observable acts on {missing.args[0]}, which is not in the circuit"
        ) from None
    return _joined(labels), [string.coefficient for string in strings]


def _real(labels: bytes, coefficients: Any) -> tuple[bytes, NDArray[np.float64]]:
    values = native_array(coefficients, "coefficients")
    if values.ndim != 1:
        raise errors.InputTypeError("each label takes one number as its coefficient")
    if values.dtype.kind == "c":
        if np.count_nonzero(values.imag):
            _check_hermitian(labels, values)
        values = values.real
    return labels, native_array(values, "coefficients", np.float64)


def _check_hermitian(labels: bytes, values: NDArray[Any]) -> None:
    allowed = _ROUNDING * np.abs(values[np.isfinite(values)]).max(initial=0)
    if np.abs(values.imag).max() <= allowed:
        return
    # In a product of operators that was not simplified, imaginary parts cancel between terms.
    totals: dict[bytes, complex] = {}
    for label, value in zip(labels.split(b"\0"), values.tolist(), strict=False):
        totals[label] = totals.get(label, 0) + value
    for label, total in totals.items():
        if not abs(total.imag) <= allowed:
            raise errors.InputError(
                f"the coefficient of {label.decode()!r} is {total}, so the observable is not"
                " Hermitian; ask for its real and imaginary parts as two observables"
            )
