"""A Cirq circuit as a `Circuit`. The first of its sorted qubits is qubit 0."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import add, mul
from typing import Any

import cirq
import sympy

from undula import errors
from undula._circuit_builder import Circuit
from undula._circuit_cirq_gates import library_gates
from undula._circuit_formula import FUNCTIONS, Formula, quoted
from undula._core import lib

_WIDEST_AS_MATRIX = 3
_WIDEST_WITHOUT_PARTS = 10
_WIDEST_KEY_IN_ARITHMETIC = 63
_FUNCTIONS = {name.replace("arc", "a"): name for name in FUNCTIONS}
_JOINING = {
    sympy.And: " && ",
    sympy.Or: " || ",
    sympy.Xor: " ^ ",
    sympy.Add: " + ",
    sympy.Mul: " * ",
}


def convert(source: Any) -> Circuit:
    converter = _Converter(source)
    converter.add(source.all_operations())
    return converter.circuit


def _refusal(what: object, remedy: str) -> errors.InputError:
    return errors.InputError(f"{what} is not supported; {remedy}")


def _angle(value: Any) -> Any:
    if not isinstance(value, sympy.Basic):
        return value
    if not value.free_symbols:
        return float(value)
    if value.is_Symbol:
        return Formula(quoted(value.name))
    parts = [_angle(part) for part in value.args]
    if value.is_Add or value.is_Mul:
        return reduce(add if value.is_Add else mul, parts)
    if value.is_Pow:
        return parts[0] ** parts[1]
    if isinstance(value, sympy.Abs):
        return abs(parts[0])
    if (function := type(value).__name__) not in _FUNCTIONS:
        raise _refusal(f"'{function}' in the angle {value}", "resolve its parameters first")
    return getattr(parts[0], _FUNCTIONS[function])()


class _Converter:
    def __init__(self, source: Any) -> None:
        qubits = sorted(source.all_qubits())
        for qubit in qubits:
            if qubit.dimension != 2:
                raise _refusal(f"the qudit {qubit}", "use qubits")
        self.circuit = Circuit(len(qubits))
        self._numbers = {qubit: number for number, qubit in enumerate(qubits)}
        self._taken = set(cirq.parameter_names(source))
        for operation in source.all_operations():
            if isinstance(operation.gate, cirq.PhasedFSimGate):  # which does not name its own
                self._taken.update(cirq.parameter_names(cirq.decompose_once(operation)))
        for name in sorted(self._taken):
            self.circuit.add_input(name)
        self._clbits = 0
        # For each key, the register and the size of each of its measurements so far.
        self._records: dict[str, list[tuple[str, int]]] = {}

    def add(self, operations: Iterable[Any]) -> None:
        for operation in operations:
            self._add_operation(operation.untagged)

    def _add_operation(self, operation: Any) -> None:
        gate = operation.gate
        if any(qubit not in self._numbers for qubit in operation.qubits):
            raise _refusal(f"the spare qubit of {operation}", "decompose the circuit first")
        qubits = [self._numbers[qubit] for qubit in operation.qubits]
        if (parts := library_gates(gate, qubits)) is not None:
            for name, on, angles in parts:
                self.circuit._add_gates(name, on, [_angle(angle) for angle in angles])
        elif isinstance(operation, cirq.ClassicallyControlledOperation):
            tests = sorted(f"({self._condition(each)})" for each in operation.classical_controls)
            with self.circuit.if_test(" && ".join(tests) or "1"):
                self.add([operation.without_classical_controls()])
        elif isinstance(gate, cirq.MeasurementGate):
            self._add_measurement(gate, qubits)
        elif isinstance(gate, cirq.ResetChannel):
            self.circuit.reset(qubits)
        elif isinstance(gate, cirq.QuantumFourierTransformGate) and gate == type(gate)(len(qubits)):
            self.circuit.qft(qubits[::-1])
        elif isinstance(operation, cirq.ControlledOperation):
            self._add_controlled(operation.control_values, qubits, operation.sub_operation)
        elif isinstance(gate, cirq.ControlledGate):
            targets = operation.qubits[gate.num_controls() :]
            self._add_controlled(gate.control_values, qubits, gate.sub_gate.on(*targets))
        else:
            self._add_other(operation, qubits)

    def _add_controlled(self, values: Any, qubits: list[int], operation: Any) -> None:
        if not cirq.has_unitary(operation) and not cirq.is_parameterized(operation):
            raise _refusal(f"a control on {operation}", "only gates can be controlled")
        for bits in sorted(set(values.expand())):
            state = sum(bit << place for place, bit in enumerate(bits))
            with self.circuit.controlled(qubits[: len(bits)], state):
                self.add([operation])

    def _add_other(self, operation: Any, qubits: list[int]) -> None:
        """Cirq's matrices have their first qubit as the most significant bit."""
        if isinstance(operation, cirq.CircuitOperation):
            if operation.repeat_until is not None or cirq.is_parameterized(operation.repetitions):
                raise _refusal(
                    "repeat_until, or a symbol for repetitions,", "give a number of them"
                )
            return self.add(cirq.decompose_once(operation))
        is_whole = len(qubits) <= _WIDEST_AS_MATRIX or isinstance(operation.gate, cirq.MatrixGate)
        if is_whole and cirq.has_unitary(operation):
            return self.circuit.unitary(cirq.unitary(operation), qubits[::-1])
        if (parts := cirq.decompose_once(operation, None)) is not None:
            return self.add(parts)
        if len(qubits) <= _WIDEST_WITHOUT_PARTS and cirq.has_unitary(operation):
            return self.circuit.unitary(cirq.unitary(operation), qubits[::-1])
        if cirq.is_measurement(operation):
            raise _refusal(f"the key of {operation}", "leave it out")
        if cirq.has_unitary(operation) or not cirq.has_kraus(operation):
            raise _refusal(operation, "replace it with gates, or resolve its parameters")
        return self.circuit.error(list(cirq.kraus(operation)), qubits[::-1])

    def _add_measurement(self, gate: Any, qubits: list[int]) -> None:
        if gate.confusion_map:
            raise _refusal(
                f"the confusion_map of '{gate.key}'", "use a noise model's readout error"
            )
        records = self._records.setdefault(gate.key, [])
        name = f"{gate.key}_{len(records)}" if records else gate.key
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        self.circuit._declare(lib.undula_circuit_add_register, name, len(qubits))
        bits = range(self._clbits, self._clbits + len(qubits))
        self._clbits += len(qubits)
        records.append((quoted(name), len(qubits)))
        for place, inverts in enumerate(gate.full_invert_mask()):
            self.circuit.measure(qubits[place], bits[place])
            if inverts:  # straight after it, so that the measurement can still be a final one
                self.circuit.assign(f"{quoted(name)}[{place}]", f"!{quoted(name)}[{place}]")

    def _record(self, key: object, index: int = -1) -> tuple[str, int]:
        try:
            return self._records[str(key)][index]
        except LookupError:
            raise errors.InputError(f"a condition reads '{key}' before it is measured") from None

    def _number(self, key: object, index: int = -1) -> str:
        """To Cirq, the first qubit of a measurement is the most significant bit."""
        name, size = self._record(key, index)
        if size > _WIDEST_KEY_IN_ARITHMETIC:
            raise _refusal(f"arithmetic on the {size} bits of '{key}'", "use 63 or fewer")
        return f"({' + '.join(f'{name}[{bit}] * {1 << size - 1 - bit}' for bit in range(size))})"

    def _condition(self, condition: Any) -> str:
        if isinstance(condition, cirq.KeyCondition):
            return f"{self._record(condition.key, condition.index)[0]} != 0"
        if isinstance(condition, cirq.SympyCondition):
            return self._expression(condition.expr)
        if type(condition).__name__ != "BitMaskKeyCondition":
            raise _refusal(f"the condition {condition}", "use a key, or a SymPy expression")
        value = self._number(condition.key, condition.index)
        masked = value if condition.bitmask is None else f"({value} & {condition.bitmask})"
        return f"{masked} {'==' if condition.equal_target else '!='} {condition.target_value}"

    def _expression(self, node: Any) -> str:
        if node.is_Symbol:
            return self._number(node.name)
        if node.is_Integer or node in (sympy.true, sympy.false):
            return f"({int(node) if node.is_Integer else int(bool(node))})"
        if isinstance(node, sympy.Indexed) and node.indices[0].is_Integer:
            name, size = self._record(node.base.name)
            index = int(node.indices[0])
            return f"{name}[{index + size if index < 0 else index}]"
        parts = [self._expression(part) for part in node.args]
        if isinstance(node, sympy.logic.boolalg.BooleanFunction):
            parts = [f"({part} != 0)" for part in parts]
        if isinstance(node, sympy.Not):
            return f"(!{parts[0]})"
        joint = f" {node.rel_op} " if node.is_Relational else _JOINING.get(type(node))
        if isinstance(node, sympy.Mod):
            joint = " % "
        if joint is None:
            raise _refusal(f"{node} in a condition", "use whole numbers, +, *, % and comparisons")
        return f"({joint.join(parts)})"
