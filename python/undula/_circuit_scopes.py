"""A circuit's with-blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from undula import errors
from undula._circuit_formula import quoted
from undula._circuit_gates import Gates, Qubits, listed, numbers
from undula._core import encode, lib, text

Block = AbstractContextManager[None]
Condition = str | tuple[int | str, int]


class Scopes(Gates):
    """If a block raises an exception, the operations in it are dropped."""

    # For each open loop, the depths that a break and a continue go back to.
    _loops: tuple[tuple[int, int], ...] = ()

    @contextmanager
    def _scope(self, begin: Callable[..., int], *arguments: object) -> Iterator[None]:
        with self._lock:
            self._change(begin, *arguments)
            self._depth += 1
        try:
            yield
            self._change(lib.undula_circuit_end)
        except BaseException:
            with self._lock:
                lib.undula_circuit_cancel(self._handle)
            raise
        finally:
            self._depth -= 1

    def _block(self) -> Block:
        return self._scope(lib.undula_circuit_begin_block)

    @contextmanager
    def _iteration(self) -> Iterator[None]:
        """One pass through the loop that is the innermost scope."""
        outer = self._loops
        self._loops = (*outer, (self._depth - 1, self._depth))
        try:
            with self._block():
                yield
        finally:
            self._loops = outer

    def _exit_to(self, depth: int) -> None:
        self._change(lib.undula_circuit_add_exit, self._depth - depth)

    def controlled(self, controls: Qubits, ctrl_state: int | str | None = None) -> Block:
        """Gates that act only where the controls are all 1, or have the value `ctrl_state`: a
        number, or a string of 0 and 1, whose lowest or rightmost bit is the first control's."""
        qubits = listed(controls)
        value = (
            (1 << len(qubits)) - 1 if ctrl_state is None else basis_state(ctrl_state, len(qubits))
        )
        values = [value >> place & 1 for place in range(len(qubits))]
        return self._scope(lib.undula_circuit_begin_control, numbers(qubits), values, len(qubits))

    def inverted(self) -> Block:
        """Gates whose inverse is added instead."""
        return self.raised_to(-1)

    def raised_to(self, power: float) -> Block:
        """Gates that, taken together, are raised to a power, which may be a fraction."""
        return self._scope(lib.undula_circuit_begin_power, power)

    def named(self, name: str, qubits: Qubits) -> Block:
        """Gates that make up one gate on `qubits`, under a name that a noise model may know."""
        own = listed(qubits)
        return self._scope(lib.undula_circuit_begin_gate, encode(name), numbers(own), len(own))

    def noiseless(self) -> Block:
        """Operations that no noise model sees."""
        return self._scope(lib.undula_circuit_begin_noiseless)

    @contextmanager
    def if_test(self, condition: Condition) -> Iterator[Block]:
        """Operations that happen if a condition holds. It gives the block for the other case:

            with circuit.if_test("c[0] && !c[1]") as else_:
                circuit.x(0)
            with else_:
                circuit.z(0)

        A condition is an OpenQASM 3 expression, or a pair of a bit's number or a register's name,
        and the value that it must have.
        """
        with self._scope(lib.undula_circuit_begin_if, encode(self._condition_text(condition))):
            yield self._scope(lib.undula_circuit_begin_else)

    @contextmanager
    def while_loop(self, condition: Condition) -> Iterator[None]:
        """Operations that repeat while a condition holds."""
        test = encode(self._condition_text(condition))
        with self._scope(lib.undula_circuit_begin_while, test), self._iteration():
            yield

    def break_loop(self) -> None:
        """Leave the innermost loop."""
        self._exit_to(self._innermost_loop()[0])

    def continue_loop(self) -> None:
        """Go on with the next pass of the innermost loop."""
        self._exit_to(self._innermost_loop()[1])

    def _innermost_loop(self) -> tuple[int, int]:
        if not self._loops:
            raise errors.InputError("there is no loop to break or to continue")
        return self._loops[-1]

    @property
    def registers(self) -> dict[str, int]:
        """The size of each classical register, in the order of their bits."""
        sizes: dict[str, int] = {}
        with self._lock:
            while register := lib.undula_circuit_register(self._handle, len(sizes)):
                sizes[text(register.name)] = register.bits
        return sizes

    def _place_text(self, place: int | str) -> str:
        """Of a bit's number or a register's name."""
        if isinstance(place, str):
            return quoted(place)
        bit = numbers([place])[0]
        for name, size in self.registers.items():
            if bit < size:
                return f"{quoted(name)}[{bit}]"
            bit -= size
        raise errors.InputError(f"there is no classical bit {place}; add a register that holds it")

    def _condition_text(self, condition: Any) -> str:
        match condition:
            case str():
                return condition
            case (place, value) if hasattr(value, "__index__"):
                return f"{self._place_text(place)} == {int(value)}"
        raise errors.InputTypeError(
            f"a condition is text, or a pair of a bit or register and its value, not {condition!r}"
        )


def basis_state(state: Any, qubits: int) -> int:
    """From a number, or a string of 0 and 1."""
    if isinstance(state, str):
        if len(state) == qubits and not state.strip("01"):
            return int(state or "0", 2)
    elif hasattr(state, "__index__") and 0 <= int(state) < 1 << qubits:
        return int(state)
    raise errors.InputError(
        f"{state!r} is no value of {qubits} qubit(s); give a number below 2**{qubits},"
        f" or {qubits} of the digits 0 and 1"
    )
