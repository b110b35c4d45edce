"""Qiskit's parameter expressions and classical expressions as the library's formulas."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from qiskit.circuit import Clbit, Parameter, ParameterExpression
from qiskit.circuit.classical import expr, types

from undula import errors
from undula._circuit_builder import Circuit
from undula._circuit_formula import FUNCTIONS, angle_text, quoted
from undula._core import lib

_WORD = 64
_NAME = re.compile(r"(?<![\w.])([^\W\d]\w*(?:\[\d+\])?)(\(?)")
_FUNCTIONS = {name.replace("arc", "a"): name for name in FUNCTIONS} | {"abs": "abs", "conj": ""}
_OPERATORS = {"BIT_AND": "&", "BIT_OR": "|", "BIT_XOR": "^", "LOGIC_AND": "&&", "LOGIC_OR": "||"}
_OPERATORS |= {
    "SHIFT_LEFT": "<<",
    "SHIFT_RIGHT": ">>",
    "ADD": "+",
    "SUB": "-",
    "MUL": "*",
    "DIV": "/",
}
_OPERATORS |= {"EQUAL": "==", "NOT_EQUAL": "!=", "LESS": "<", "LESS_EQUAL": "<="}
_OPERATORS |= {"GREATER": ">", "GREATER_EQUAL": ">="}

Bits = Mapping[Any, int]
"""The library's number for each bit or qubit of one of Qiskit's circuits."""


def angle(value: Any) -> str:
    if isinstance(value, Parameter):
        return quoted(value.name)
    if not isinstance(value, ParameterExpression) or not (parameters := value.parameters):
        return angle_text(value)
    names = {parameter.name: parameter.name for parameter in parameters}
    if not all(_NAME.fullmatch(name + "(") for name in names):
        stand_ins = {each: Parameter(f"x{each.uuid.hex}") for each in parameters}
        names = {new.name: old.name for old, new in stand_ins.items()}
        value = value.subs(stand_ins)

    def translate(word: re.Match[str]) -> str:
        known = _FUNCTIONS if word[2] else names
        if word[1] not in known:
            raise errors.InputError(f"'{word[1]}' in the angle {value} is not supported; bind it")
        return f"{known[word[1]]}(" if word[2] else quoted(known[word[1]])

    return _NAME.sub(translate, str(value))


def _width(kind: Any) -> int:
    if kind.kind is types.Bool:
        return 1
    if kind.kind is not types.Uint or kind.width > _WORD:
        raise errors.InputError(
            f"an expression of the type {kind} is not supported; use Bool, or Uint of up to 64 bits"
        )
    return int(kind.width)


def _low_bits(value: object, width: int) -> str:
    return f"uint[{width}]({value})"


class Classical:
    """The registers and variables of a circuit that is being converted."""

    def __init__(self, circuit: Circuit, source: Any, inputs: list[str]) -> None:
        self._circuit = circuit
        self._taken = set(inputs)
        self._registers: dict[tuple[int, ...], str] = {}
        self._bits: list[str] = []
        self.variables: dict[Any, str] = {}
        sizes = [(register.name, register.size) for register in source.cregs]
        if [bit for register in source.cregs for bit in register] != source.clbits:
            # Registers that overlap or leave bits out make keys of all the bits, with no spaces.
            sizes = [("c", source.num_clbits)]
        for name, size in sizes:
            own = self._declare(lib.undula_circuit_add_register, name, size)
            self._registers[tuple(range(len(self._bits), len(self._bits) + size))] = own
            self._bits += [f"{own}[{index}]" for index in range(size)]

    def _declare(self, add: Any, name: str, bits: int) -> str:
        free = name = name.replace("`", "'")
        while not free or free in self._taken:
            free = f"{name}_{len(self._taken)}" if free == name else f"{free}_"
        self._taken.add(free)
        self._circuit._declare(add, free, bits)
        return quoted(free)

    def declare_variables(self, source: Any) -> None:
        for variable in source.iter_input_vars():
            if variable not in self.variables:  # as a for_loop's is
                raise errors.InputError(
                    f"the input variable '{variable.name}' is not supported;"
                    " give it a value with add_var"
                )
        for variable in source.iter_declared_vars():
            if variable not in self.variables:
                add, width = lib.undula_circuit_add_variable, _width(variable.type)
                self.variables[variable] = self._declare(add, variable.name, width)

    def equals(self, target: Any, value: int, clbits: Bits) -> str:
        """For a bit, a register of any width, or an expression."""
        if isinstance(target, expr.Var) and not target.standalone:
            target = target.var
        if isinstance(target, expr.Expr):
            return f"{self.value(target, clbits)} == {value}"
        bits = self._numbers(target, clbits)
        if value >> len(bits):
            return "0"
        if bits in self._registers:
            return f"{self._registers[bits]} == {value}"
        tests = (f"{self._bits[bit]} == {value >> place & 1}" for place, bit in enumerate(bits))
        return " && ".join(tests) or "1"

    def condition(self, condition: Any, clbits: Bits) -> str:
        if isinstance(condition, tuple):
            return self.equals(condition[0], int(condition[1]), clbits)
        return self.value(condition, clbits)

    @staticmethod
    def _numbers(target: Any, clbits: Bits) -> tuple[int, ...]:
        return tuple(clbits[bit] for bit in ([target] if isinstance(target, Clbit) else target))

    def value(self, node: Any, clbits: Bits) -> str:
        """As an operand: with brackets, if it needs any."""
        width = _width(node.type)
        if isinstance(node, expr.Value):
            return _low_bits(int(node.value), width)
        if isinstance(node, expr.Var):
            return self.variables[node] if node.standalone else self._read(node.var, clbits)
        if isinstance(node, expr.Binary):
            return self._binary(node, width, clbits)
        if isinstance(node, expr.Index):
            return self._bit(node, clbits) or (
                f"({self.value(node.target, clbits)} >> {self.value(node.index, clbits)} & 1)"
            )
        if isinstance(node, expr.Cast) and node.type.kind is types.Bool:
            return f"(!({self.equals(node.operand, 0, clbits)}))"
        operand = self.value(node.operand, clbits)
        if isinstance(node, expr.Cast):
            return _low_bits(operand, width)
        return _low_bits(f"{-1 if node.op.name.endswith('NOT') else 0} - {operand}", width)

    def _read(self, target: Any, clbits: Bits) -> str:
        bits = self._numbers(target, clbits)
        shifted = (f"uint({self._bits[bit]}) << {place}" for place, bit in enumerate(bits))
        if len(bits) == 1:
            return self._bits[bits[0]]
        return self._registers.get(bits) or _low_bits(" | ".join(shifted) or 0, len(bits))

    def _bit(self, node: Any, clbits: Bits) -> str | None:
        """A fixed bit of a register, which may be of any width."""
        target, index = node.target, node.index
        if not isinstance(target, expr.Var) or target.standalone:
            return None
        if not isinstance(index, expr.Value) or index.value >= len(target.var):
            return None
        return self._bits[clbits[target.var[index.value]]]

    def _binary(self, node: Any, width: int, clbits: Bits) -> str:
        name = node.op.name
        if name in ("EQUAL", "NOT_EQUAL"):
            for one, other in (node.left, node.right), (node.right, node.left):
                if isinstance(other, expr.Value) and isinstance(other.value, int):
                    test = f"({self.equals(one, int(other.value), clbits)})"
                    return test if name == "EQUAL" else f"(!{test})"
        left, right = self.value(node.left, clbits), self.value(node.right, clbits)
        if name == "DIV" and width == _WORD:
            raise errors.InputError("a division of 64 bits is not supported; use 63 or fewer")
        return _low_bits(f"{left} {_OPERATORS[name]} {right}", width)

    def store(self, target: Any, value: str, clbits: Bits) -> None:
        if isinstance(target, expr.Index):
            if bit := self._bit(target, clbits):
                return self._circuit.assign(bit, value)
            old, at = self.value(target.target, clbits), self.value(target.index, clbits)
            changed = f"{old} ^ ((({old} >> {at} ^ {value}) & 1) << {at})"
            return self.store(target.target, changed, clbits)
        if target.standalone:
            return self._circuit.assign(self.variables[target], value)
        bits = self._numbers(target.var, clbits)
        if len(bits) == 1 or bits in self._registers:
            return self._circuit.assign(self._read(target.var, clbits), value)
        whole = self._declare(lib.undula_circuit_add_variable, "stored", _width(target.type))
        self._circuit.assign(whole, value)
        for place, number in enumerate(bits):
            self._circuit.assign(self._bits[number], f"{whole} >> {place}")
        return None
