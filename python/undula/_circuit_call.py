"""One call's questions to the library about one circuit."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from undula import errors
from undula._circuit_binding import Inputs, input_values
from undula._circuit_input import load
from undula._core import encode, ffi, lib
from undula._options import Options
from undula._precision import in_double, take_policy
from undula.noise import as_option


class Call:
    """A loaded circuit, and the options that its questions share."""

    def __init__(
        self,
        circuit: object,
        inputs: Inputs | None,
        keywords: dict[str, object],
        *,
        takes_rows: bool = False,
        analyzes: bool = False,
    ) -> None:
        if analyzes:
            keywords["analyze"] = True
        elif keywords.get("analyze"):
            raise errors.InputError(
                "analyze=True gives no answer; call undula.analyze, or pass describe=True"
            )
        noise, policy = keywords.pop("noise", None), take_policy(keywords)
        self._options = options = Options(lib.undula_circuit_options_create, keywords)
        if noise is not None:
            options.set("noise", as_option(noise))
        self._circuit = load(circuit, options)
        self._handle = self._circuit._handle
        if policy is not None:
            options.set("in_double", in_double(policy, self._circuit))
        self.rows: tuple[int, ...] = ()
        values = self._circuit._unchanged(input_values, self._handle, inputs)
        if values is None:
            return
        self.rows = values.shape[:-1]
        if self.rows and not takes_rows:
            raise errors.InputError(
                f"inputs has the shape {values.shape}, but only simulate and expectation take rows"
                " of values; give one value for each input"
            )
        if len(self.rows) > 1:
            values = values.reshape(math.prod(self.rows), values.shape[-1])
        options.set("inputs", values)

    def ask(self, question: Callable[..., int], *arguments: object) -> Any:
        make, kind = self._options.make, "undula_circuit_result"
        result = self._circuit._unchanged(make, kind, question, self._handle, *arguments)
        if self._circuit._is_approximate:
            result.error_bound = math.inf
        return result

    def ask_with(self, keywords: dict[str, object], question: Callable[..., int]) -> Any:
        """With options for this question alone."""
        for name, value in keywords.items():
            self._options.set(name, value)
        result = self.ask(question)
        for name in keywords:
            self._options.set(name, None)
        return result

    def ask_amplitudes(self, states: Any) -> Any:
        if states is True:
            return self.ask(lib.undula_circuit_statevector)
        if isinstance(states, (str, bytes)) or not isinstance(states, Iterable):
            raise errors.InputTypeError(
                f"amplitudes is {states!r}; give True, or a list of basis states"
            )
        qubits = lib.undula_circuit_qubits(self._handle)
        labels = [ffi.new("char[]", _basis_label(state, qubits)) for state in states]
        return self.ask(lib.undula_circuit_amplitudes, labels, len(labels))


def _basis_label(state: Any, qubits: int) -> bytes:
    if isinstance(state, str):
        return encode(state)
    try:
        index = operator.index(state)
    except TypeError:
        raise errors.InputTypeError(
            f"a basis state is an index or a string of 0 and 1, not {type(state).__name__}"
        ) from None
    if index < 0 or index.bit_length() > qubits:
        raise errors.InputError(
            f"{index:#x} is no basis state of {qubits} qubit(s); use 0 to 2**{qubits} - 1"
        )
    return f"{index:0{qubits}b}".encode() if qubits else b""
