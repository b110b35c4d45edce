"""A Qiskit circuit as a `Circuit`: its instructions in order, and its control flow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qiskit.circuit import CASE_DEFAULT, Parameter

from undula import _circuit_qiskit_gates, errors
from undula._circuit_builder import Circuit
from undula._circuit_qiskit_formulas import Bits, Classical, angle
from undula._core import check, encode, lib

_MOST_OPERATIONS = 10**9


def convert(source: Any, notify: Callable[[str], None], starts_at_zero: bool) -> Circuit:
    converter = Converter(source, notify, starts_at_zero)
    converter.add_circuit(source, range(source.num_qubits), range(source.num_clbits))
    return converter.circuit


def _inputs_of(source: Any) -> list[Any]:
    """An older Qiskit counts the variable of a for_loop among the circuit's parameters."""
    if not source.parameters or not source.has_control_flow_op():
        return list(source.parameters)
    counters: set[Any] = set()
    free = _free_parameters(source, counters)
    return [each for each in source.parameters if each in free or each not in counters]


def _free_parameters(source: Any, counters: set[Any]) -> set[Any]:
    """Those used outside any loop that counts in them. The loops' variables join `counters`."""
    free = set(getattr(source.global_phase, "parameters", ()))
    for instruction in source.data:
        operation = instruction.operation
        if instruction.is_control_flow():
            counter = {operation.params[1]} if operation.name == "for_loop" else set()
            counters |= counter
            free.update(*(_free_parameters(b, counters) - counter for b in operation.blocks))
        else:
            values = getattr(operation, "params", ())
            free.update(*(getattr(value, "parameters", ()) for value in values))
    return free


class Converter:
    def __init__(self, source: Any, notify: Callable[[str], None], starts_at_zero: bool) -> None:
        self.circuit = Circuit(source.num_qubits)
        self.notify = notify
        # The qubits that are sure to be 0 still.
        self.fresh = set(range(source.num_qubits) if starts_at_zero else ())
        self._inputs = [parameter.name for parameter in _inputs_of(source)]
        for name in self._inputs:
            check(lib.undula_circuit_add_input(self.circuit._handle, encode(name)))
        self._classical = Classical(self.circuit, source, self._inputs)

    def add_circuit(self, source: Any, qubits: Any, clbits: Any = ()) -> None:
        """Runs of standard gates go to the library at once, and no gate object is made for them."""
        qubit_numbers = dict(zip(source.qubits, qubits, strict=True))
        clbit_numbers = dict(zip(source.clbits, clbits, strict=True))
        number_of = qubit_numbers.__getitem__
        if source.num_vars:
            self._classical.declare_variables(source)
        if source.global_phase != 0:
            with self.circuit.noiseless():
                self.add_gates("gphase", [], [source.global_phase])

        names: list[str] = []
        operands: list[Any] = []
        angles: list[Any] = []
        measured: list[int] = []
        for instruction in source.data:
            name = instruction.name
            if instruction.is_standard_gate() and instruction.label is None:
                if measured:
                    self._add_measurements(measured)
                names.append(name)
                operands += instruction.qubits
                angles += instruction.params
                continue
            if name == "barrier" and instruction.is_directive():
                continue
            if names:
                self.add_gates(" ".join(names), list(map(number_of, operands)), angles)
                names, operands, angles = [], [], []
            if name == "measure" and len(instruction.clbits) == len(instruction.qubits) == 1:
                measured += number_of(instruction.qubits[0]), clbit_numbers[instruction.clbits[0]]
                continue
            self._add_measurements(measured)
            self._add_instruction(
                instruction, list(map(number_of, instruction.qubits)), clbit_numbers
            )
        self.add_gates(" ".join(names), list(map(number_of, operands)), angles)
        self._add_measurements(measured)

    def add_gates(self, names: str, qubits: list[int], angles: list[Any]) -> None:
        """By the names of Qiskit's standard gates."""
        names = names.replace("global_phase", "gphase").replace("mcx", "c3x")
        self.circuit._add_gates(names, qubits, list(map(angle, angles)) if self._inputs else angles)
        if self.fresh:
            self.fresh.difference_update(qubits)

    def _add_measurements(self, pairs: list[int]) -> None:
        """Takes qubits and their bits, by turns, out of the list."""
        if pairs:
            arguments = pairs[::2], pairs[1::2], len(pairs) // 2
            check(lib.undula_circuit_add_measurements(self.circuit._handle, *arguments))
            pairs.clear()

    def _add_instruction(self, instruction: Any, qubits: list[int], clbits: Bits) -> None:
        operation = instruction.operation
        own = [clbits[clbit] for clbit in instruction.clbits]
        if operation.name in ("break_loop", "continue_loop"):
            getattr(self.circuit, operation.name)()
        elif instruction.is_control_flow():
            self._add_control_flow(operation, qubits, own, clbits)
        elif operation.name == "store" and instruction.is_directive():
            value = self._classical.value(operation.rvalue, clbits)
            self._classical.store(operation.lvalue, value, clbits)
        else:
            _circuit_qiskit_gates.add(self, operation, qubits, own)
            self.fresh.difference_update(qubits)

    def _add_control_flow(
        self, operation: Any, qubits: list[int], own: list[int], clbits: Bits
    ) -> None:
        def add(block: Any) -> None:
            self.add_circuit(block, qubits, own)

        if operation.name == "if_else":
            with self.circuit.if_test(
                self._classical.condition(operation.condition, clbits)
            ) as else_:
                add(operation.blocks[0])
            for block in operation.blocks[1:]:
                with else_:
                    add(block)
        elif operation.name == "while_loop":
            self.fresh.difference_update(qubits)
            with self.circuit.while_loop(self._classical.condition(operation.condition, clbits)):
                add(operation.blocks[0])
        elif operation.name == "for_loop":
            self._unroll(operation, add)
        elif operation.name == "switch_case":
            self._add_switch(operation, clbits, add)
        elif operation.name == "box":
            add(operation.blocks[0])
        else:
            raise errors.InputError(f"the control flow '{operation.name}' is not supported")

    def _unroll(self, loop: Any, add: Callable[[Any], None]) -> None:
        values, variable, body = loop.params
        if not isinstance(values, (range, tuple, list)):
            raise errors.InputError(f"a for_loop over {values} is not supported; use a while_loop")
        if values[_MOST_OPERATIONS // max(len(body.data), 1) :]:
            raise errors.LimitError(f"a for_loop makes more than {_MOST_OPERATIONS} operations")
        binds = isinstance(variable, Parameter) and body.has_parameter(variable)
        with self.circuit._block():
            for value in values:
                self._classical.variables[variable] = f"({value})"
                with self.circuit._iteration():
                    add(body.assign_parameters({variable: value}) if binds else body)

    def _add_switch(self, operation: Any, clbits: Bits, add: Callable[[Any], None]) -> None:
        depth = self.circuit._depth
        with self.circuit._block():
            for labels, block in operation.cases_specifier():
                if CASE_DEFAULT in labels:
                    add(block)
                    break
                tests = (self._classical.equals(operation.target, int(n), clbits) for n in labels)
                with self.circuit.if_test(" || ".join(tests)):
                    add(block)
                    self.circuit._exit_to(depth)
