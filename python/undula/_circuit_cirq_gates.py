"""Cirq's gates as the library's, with their global phases. Their angles may be symbols."""

from __future__ import annotations

import cmath
from collections.abc import Callable
from math import isclose, pi
from typing import Any

import cirq
import sympy

Part = tuple[str, list[int], list[Any]]
"""The names of library gates, all their qubits, and all their angles."""


def _phase(angle: Any) -> list[Part]:
    return [] if angle == 0 else [("gphase", [], [angle])]


def _rotation(name: str) -> Callable[[Any, list[int]], Part]:
    return lambda turn, qubits: (name, qubits, [turn])


def _doubly_controlled_phase(turn: Any, qubits: list[int]) -> Part:
    a, b, c = qubits
    return "cp cx cp cx cp", [b, c, a, b, b, c, a, b, a, c], [turn / 2, -turn / 2, turn / 2]


def _about_x(phase: Callable[[Any, list[int]], Part]) -> Callable[[Any, list[int]], Part]:
    def between_hadamards(turn: Any, qubits: list[int]) -> Part:
        names, operands, angles = phase(turn, qubits)
        return f"h {names} h", [qubits[-1], *operands, qubits[-1]], angles

    return between_hadamards


def _hadamard_power(turn: Any, qubits: list[int]) -> Part:
    return "ry p ry", qubits * 3, [-pi / 4, turn, pi / 4]


def _swap_power(turn: Any, qubits: list[int]) -> Part:
    a, b = qubits
    return "cx h cp h cx", [b, a, b, a, b, b, b, a], [turn]


# For each class with an exponent t: the gates that it is at some exponents; what it is at an angle
# of pi t; and the share of that angle which is then left over as a global phase.
_POWERS: dict[type, tuple[dict[float, str], Callable[[Any, list[int]], Part], float]] = {
    cirq.XPowGate: ({1: "x", 0.5: "sx", -0.5: "sxdg"}, _rotation("rx"), 0.5),
    cirq.YPowGate: ({1: "y"}, _rotation("ry"), 0.5),
    cirq.ZPowGate: ({1: "z", 0.5: "s", -0.5: "sdg", 0.25: "t", -0.25: "tdg"}, _rotation("p"), 0),
    cirq.HPowGate: ({1: "h"}, _hadamard_power, 0),
    cirq.CZPowGate: ({1: "cz"}, _rotation("cp"), 0),
    cirq.CXPowGate: ({1: "cx"}, _about_x(_rotation("cp")), 0),
    cirq.SwapPowGate: ({1: "swap"}, _swap_power, 0),
    cirq.ISwapPowGate: ({1: "iswap"}, _rotation("xy"), 0),
    cirq.XXPowGate: ({}, _rotation("rxx"), 0.5),
    cirq.YYPowGate: ({}, _rotation("ryy"), 0.5),
    cirq.ZZPowGate: ({}, _rotation("rzz"), 0.5),
    cirq.CCZPowGate: ({1: "ccz"}, _doubly_controlled_phase, 0),
    cirq.CCXPowGate: ({1: "ccx"}, _about_x(_doubly_controlled_phase), 0),
}


def _power(gate: Any, kind: type, qubits: list[int]) -> list[Part]:
    named, general, leftover = _POWERS[kind]
    exponent, shift = gate.exponent, gate.global_shift
    turn = pi * exponent
    if shift == -0.5 and kind is cirq.ZPowGate:
        return [("rz", qubits, [turn])]
    if shift == 0 and exponent in named:
        return [(named[exponent], qubits, [])]
    return [general(turn, qubits), *_phase(turn * (shift + leftover))]


def _phased_x(exponent: Any, axis: Any, shift: float, qubits: list[int]) -> list[Part]:
    return [("r", qubits, [pi * exponent, pi * axis]), *_phase(pi * exponent * (shift + 0.5))]


def library_gates(gate: Any, qubits: list[int]) -> list[Part] | None:
    """None for a gate that is not known here. A user's subclass may have a matrix of its own."""
    if not type(gate).__module__.startswith("cirq."):
        return None
    for kind in type(gate).__mro__:
        if kind in _POWERS:
            return _power(gate, kind, qubits)
    if isinstance(gate, cirq.PhasedXPowGate):
        return _phased_x(gate.exponent, gate.phase_exponent, gate.global_shift, qubits)
    if isinstance(gate, cirq.PhasedXZGate):
        turned = _phased_x(gate.x_exponent, gate.axis_phase_exponent, 0, qubits)
        return [*turned, ("p", qubits, [pi * gate.z_exponent])]
    if isinstance(gate, cirq.FSimGate):
        return [("xy cp", qubits * 2, [-2 * gate.theta, -gate.phi])]
    if isinstance(gate, cirq.GlobalPhaseGate) and isinstance(gate.coefficient, sympy.Pow):
        base, exponent = gate.coefficient.args
        if base.is_number and isclose(abs(complex(base)), 1, rel_tol=1e-15):
            return _phase(cmath.phase(complex(base)) * exponent)
    if isinstance(gate, cirq.CSwapGate):
        return [("cswap", qubits, [])]
    if isinstance(gate, cirq.IdentityGate):
        return [("id " * len(qubits), qubits, [])]
    if isinstance(gate, cirq.WaitGate):
        return [("delay", [qubit], [gate.duration.total_nanos() * 1e-9]) for qubit in qubits]
    return None
