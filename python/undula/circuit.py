"""Asking questions of quantum circuits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._circuit_analysis import Analysis, Estimate
from undula._circuit_binding import Inputs, is_one_row
from undula._circuit_builder import Circuit, CircuitLike, Operation
from undula._circuit_call import Call
from undula._circuit_formula import Formula
from undula._circuit_results import CircuitResult, DetectorResult, Expectation
from undula._core import lib, view_of

__all__ = [
    "Analysis",
    "Circuit",
    "CircuitResult",
    "DetectorResult",
    "Estimate",
    "Expectation",
    "Formula",
    "Operation",
    "analyze",
    "density_matrix",
    "expectation",
    "sample_detectors",
    "simulate",
    "statevector",
]

# Pickles name a class by its module, which must therefore be one that stays.
Estimate.__module__ = Operation.__module__ = __name__

ComplexArray = NDArray[np.complexfloating[Any, Any]]


Circuits = list[Any] | tuple[Any, ...]


@overload
def simulate(circuit: Circuits, shots: int | None = ..., **options: Any) -> list[CircuitResult]: ...
@overload
def simulate(
    circuit: CircuitLike, shots: int | None = ..., *, inputs: None = ..., **options: Any
) -> CircuitResult: ...
@overload
def simulate(
    circuit: CircuitLike, shots: int | None = ..., *, inputs: Any, **options: Any
) -> Any: ...


def simulate(
    circuit: CircuitLike | Circuits,
    shots: int | None = None,
    *,
    inputs: Inputs | None = None,
    amplitudes: bool | Iterable[str | int] = False,
    collapse: bool = False,
    executor: Any = None,
    **options: Any,
) -> CircuitResult | list[CircuitResult]:
    """Sample a circuit's measurements, or with `probabilities=True` give their distribution.

    `circuit` is OpenQASM or Stim text, a path, a `Circuit`, or Qiskit's, Cirq's or Stim's. If it
    measures nothing, every qubit is measured. `inputs` gives the values of its parameters, in the
    order of `Circuit.inputs` or by name. Other options include `seed`, `memory`, `method`, `noise`,
    `backend`, `precision` and `tolerance`.

    `amplitudes` is True for the state before the final measurements, or lists basis states, as
    indices or as strings with qubit 0 rightmost. Outcomes then take a second run, which is made
    only if `shots`, `probabilities` or `memory` is given.

    `collapse=True` follows one shot through all its measurements and noise instead. `amplitudes`
    are then those of the state that it leaves, and `counts` has its outcome.

    A list of circuits, with a list of their `inputs`, or rows of `inputs`, give a list of results,
    each with a seed of its own. They run on `executor`: one of `concurrent.futures`, or a Dask
    client.
    """
    if shots is not None:
        options["shots"] = shots
    if isinstance(amplitudes, Iterator):
        amplitudes = list(amplitudes)
    question = partial(_simulate, amplitudes=amplitudes, collapse=collapse)
    return _each_row(question, circuit, inputs, options, executor)  # type: ignore[no-any-return]


def _each_row(
    question: Callable[..., Any], circuit: Any, inputs: Any, options: dict[str, Any], executor: Any
) -> Any:
    """The answer, or a list of them for a batch."""
    is_list = isinstance(circuit, (list, tuple))
    if not is_list and executor is None and is_one_row(inputs):
        return question(circuit, inputs=inputs, **options)
    from undula import _circuit_batch  # late, since most calls ask of one circuit

    entries = _circuit_batch.entries_of(circuit, inputs, options, executor)
    answers = _circuit_batch.ask_each_row(question, entries, options, executor)
    return answers if is_list or entries[0].values.ndim > 1 else answers[0]


def _simulate(
    circuit: CircuitLike, inputs: Inputs | None, amplitudes: Any, collapse: bool, **options: object
) -> CircuitResult:
    lists_none = amplitudes is False or amplitudes is None
    if collapse:
        call = Call(circuit, inputs, options | {"collapse": True})
        state = call.ask_amplitudes(True if lists_none else amplitudes)
        return CircuitResult(state, state)
    if lists_none:
        return CircuitResult(Call(circuit, inputs, options).ask(lib.undula_circuit_simulate), None)
    sampling = {name: options.pop(name, None) for name in ("shots", "probabilities", "memory")}
    call = Call(circuit, inputs, options)
    outcomes = None
    if sampling["shots"] is not None or any(sampling.values()):
        outcomes = call.ask_with(sampling, lib.undula_circuit_simulate)
    return CircuitResult(outcomes, call.ask_amplitudes(amplitudes))


def statevector(
    circuit: CircuitLike, *, inputs: Inputs | None = None, **options: object
) -> ComplexArray:
    """The amplitudes before a circuit's final measurements, in Qiskit's order and phase.

    Qubit 0 is the least significant bit of the index. The array is complex128, or complex64 with
    `precision="single"` and where `"adaptive"` or a policy ends in single. For its error bound too,
    use `simulate(circuit, amplitudes=True)`. With `collapse=True` it is the state that one shot
    leaves after all its measurements and noise.
    """
    result = Call(circuit, inputs, options).ask(lib.undula_circuit_statevector)
    return view_of(result.amplitudes, result)


def density_matrix(
    circuit: CircuitLike, *, inputs: Inputs | None = None, **options: object
) -> ComplexArray:
    """The density matrix before a circuit's final measurements, with any `noise`, averaged over
    the outcomes of earlier measurements. Qubit 0 is the least significant bit of both indices."""
    result = Call(circuit, inputs, options).ask(lib.undula_circuit_density_matrix)
    return view_of(result.density_matrix, result)


@overload
def expectation(circuit: Circuits, observable: object, **options: Any) -> list[Expectation]: ...
@overload
def expectation(circuit: CircuitLike, observable: object, **options: Any) -> Expectation: ...


def expectation(
    circuit: CircuitLike | Circuits,
    observable: object,
    *,
    inputs: Inputs | None = None,
    executor: Any = None,
    **options: Any,
) -> Expectation | list[Expectation]:
    """The expectation value of a sum of Pauli strings, or of each in a list, before a circuit's
    final measurements.

    An observable is a label such as "ZZI" or "Z0 Z57", a mapping from labels to coefficients, or a
    `SparsePauliOp`. `gradient=True` adds the derivatives by the inputs. `inputs` may hold many rows
    of values, which run in one call.

    A `Circuit` keeps its plan from one call to the next, whatever the values of its inputs. So in
    a loop, pass the same one, from `Circuit.load`: any other form is read and planned every time.

    A list of circuits gives a list of results. An `executor` shares out the circuits and the rows.
    """
    from undula import _observables  # late, to keep `import undula` quick

    is_list = isinstance(circuit, (list, tuple))
    if is_list or executor is not None:
        from undula import _circuit_batch

        entries = _circuit_batch.entries_of(circuit, inputs, options, executor)
        asked = _circuit_batch.with_observables(entries, circuit, observable, options.get("seed"))
        found = _circuit_batch.find_expectations(expectation, asked, executor, options.get("quiet"))
        return found if is_list else found[0]
    observables, is_single = _observables.handles(observable, circuit)
    call = Call(circuit, inputs, options, takes_rows=True)
    result = call.ask(lib.undula_circuit_expectation, observables, len(observables))
    return Expectation(result, call.rows if is_single else (*call.rows, len(observables)))


@overload
def sample_detectors(
    circuit: Circuits, shots: int | None = ..., **options: Any
) -> list[DetectorResult]: ...
@overload
def sample_detectors(
    circuit: CircuitLike, shots: int | None = ..., **options: Any
) -> DetectorResult: ...


def sample_detectors(
    circuit: CircuitLike | Circuits,
    shots: int | None = None,
    *,
    bit_packed: bool = False,
    inputs: Inputs | None = None,
    executor: Any = None,
    **options: Any,
) -> DetectorResult | list[DetectorResult]:
    """The detectors and the observables of a Stim circuit. The result unpacks as two arrays with a
    row for each shot.

    An entry is True where a parity differs from its value without noise. With `bit_packed`, rows
    are of uint8, eight entries to each and the low bit first. A list of circuits and an
    `executor` are as for `simulate`.
    """
    if shots is not None:
        options["shots"] = shots
    question = partial(_sample_detectors, bit_packed=bit_packed)
    return _each_row(question, circuit, inputs, options, executor)  # type: ignore[no-any-return]


def _sample_detectors(
    circuit: CircuitLike, inputs: Inputs | None, bit_packed: bool, **options: object
) -> DetectorResult:
    result = Call(circuit, inputs, options).ask(lib.undula_circuit_sample_detectors)
    return DetectorResult(result, bit_packed)


def analyze(
    circuit: CircuitLike,
    shots: int | None = None,
    *,
    observable: object = None,
    amplitudes: bool | Iterable[str | int] = False,
    detectors: bool = False,
    inputs: Inputs | None = None,
    **options: object,
) -> Analysis:
    """Describe a circuit, and say which method would answer a question and what each would cost.

    The question is counts, or else one of `probabilities=True`, an `observable` as for
    `expectation`, `amplitudes` as for `simulate`, and `detectors=True`. Other options are those of
    the run. If no method can answer, that is no error: `method` is None, and `reason` says why.
    """
    has_states = amplitudes is not False and amplitudes is not None
    asked = {
        "probabilities": options.get("probabilities"),
        "observable": observable is not None,
        "amplitudes": has_states,
        "detectors": detectors,
    }
    if len(names := [name for name, is_asked in asked.items() if is_asked]) > 1:
        raise errors.InputError(f"analyze takes one question, not {' and '.join(names)}")
    if shots is not None:
        options["shots"] = shots
    call = Call(circuit, inputs, options, takes_rows=observable is not None, analyzes=True)
    if observable is not None:
        from undula import _observables

        handles, _ = _observables.handles(observable, circuit)
        return Analysis(call.ask(lib.undula_circuit_expectation, handles, len(handles)))
    if has_states or options.get("collapse"):
        return Analysis(call.ask_amplitudes(amplitudes if has_states else True))
    question = lib.undula_circuit_sample_detectors if detectors else lib.undula_circuit_simulate
    return Analysis(call.ask(question))
