"""The library's gates as methods, with Qiskit's names and order of arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from undula import errors
from undula._circuit_formula import Angle, angle_text
from undula._circuit_handle import Holder
from undula._core import encode, ffi, lib

Qubits = int | Iterable[int]
_One = Callable[[Qubits], None]
_Two = Callable[[Qubits, Qubits], None]
_Three = Callable[[Qubits, Qubits, Qubits], None]
_TurnOne = Callable[[Angle, Qubits], None]
_TurnTwo = Callable[[Angle, Qubits, Qubits], None]


def listed(qubits: Qubits) -> list[int]:
    return list(qubits) if isinstance(qubits, Iterable) else [qubits]


def numbers(values: Sequence[int], kind: str = "uint32_t") -> Any:
    """The numbers of qubits or bits, for C."""
    try:
        return ffi.new(f"{kind}[]", values)
    except (TypeError, OverflowError):
        if len(values) > 1:
            for value in values:
                numbers([value], kind)
        raise errors.InputError(
            f"{values[0]!r} is no number of a qubit, bit or state; use a whole number from 0 up"
        ) from None


def side_by_side(arguments: Sequence[Qubits]) -> list[tuple[int, ...]]:
    """One row for each gate: lists go in step, and a single qubit goes with each of the others."""
    columns = [listed(argument) for argument in arguments]
    lengths = {len(column) for column in columns} - {1}
    if len(lengths) > 1:
        raise errors.InputError(f"lists of {sorted(lengths)} qubits or bits cannot go in step")
    rows = lengths.pop() if lengths else 1
    return list(zip(*(c * rows if len(c) == 1 else c for c in columns), strict=True))


def _method(name: str, angles: int = 0) -> Any:
    def add(self: Gates, *arguments: Any) -> None:
        qubits = arguments[angles:]
        for qubit in qubits:
            if type(qubit) is not int:
                rows = side_by_side(qubits)
                flat = [number for row in rows for number in row]
                return self._add_gates(f"{name} " * len(rows), flat, arguments[:angles] * len(rows))
        return self._add_gates(name, qubits, arguments[:angles])

    add.__name__ = name
    add.__doc__ = f"The gate {name}: {angles} angle(s), then its qubits, or lists of them."
    return add


class Gates(Holder):
    """Angles come first, then controls, then targets."""

    def _add_gates(self, names: str, qubits: Sequence[int], angles: Sequence[Any]) -> None:
        values: Any
        try:
            add, values = lib.undula_circuit_add_gates, ffi.new("double[]", angles)
        except (TypeError, OverflowError):
            add = lib.undula_circuit_add_formula_gates
            values = [ffi.new("char[]", encode(angle_text(angle))) for angle in angles]
        self._change(add, names.encode(), numbers(qubits), len(qubits), values, len(angles))

    def gate(self, name: str, qubits: Qubits, angles: Iterable[Angle] = ()) -> None:
        """Any gate of the library by its name, those without a method too."""
        encode(name)
        self._add_gates(name, listed(qubits), list(angles))

    id: _One = _method("id")
    x: _One = _method("x")
    y: _One = _method("y")
    z: _One = _method("z")
    h: _One = _method("h")
    s: _One = _method("s")
    sdg: _One = _method("sdg")
    t: _One = _method("t")
    tdg: _One = _method("tdg")
    sx: _One = _method("sx")
    sxdg: _One = _method("sxdg")
    p: _TurnOne = _method("p", 1)
    rx: _TurnOne = _method("rx", 1)
    ry: _TurnOne = _method("ry", 1)
    rz: _TurnOne = _method("rz", 1)
    r: Callable[[Angle, Angle, Qubits], None] = _method("r", 2)
    u: Callable[[Angle, Angle, Angle, Qubits], None] = _method("u", 3)
    cx: _Two = _method("cx")
    cy: _Two = _method("cy")
    cz: _Two = _method("cz")
    ch: _Two = _method("ch")
    cs: _Two = _method("cs")
    csdg: _Two = _method("csdg")
    csx: _Two = _method("csx")
    swap: _Two = _method("swap")
    iswap: _Two = _method("iswap")
    dcx: _Two = _method("dcx")
    ecr: _Two = _method("ecr")
    cp: _TurnTwo = _method("cp", 1)
    crx: _TurnTwo = _method("crx", 1)
    cry: _TurnTwo = _method("cry", 1)
    crz: _TurnTwo = _method("crz", 1)
    rxx: _TurnTwo = _method("rxx", 1)
    ryy: _TurnTwo = _method("ryy", 1)
    rzz: _TurnTwo = _method("rzz", 1)
    rzx: _TurnTwo = _method("rzx", 1)
    cu: Callable[[Angle, Angle, Angle, Angle, Qubits, Qubits], None] = _method("cu", 4)
    ccx: _Three = _method("ccx")
    ccz: _Three = _method("ccz")
    cswap: _Three = _method("cswap")
    rccx: _Three = _method("rccx")
    gphase: Callable[[Angle], None] = _method("gphase", 1)
