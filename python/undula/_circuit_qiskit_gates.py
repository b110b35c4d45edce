"""Qiskit's operations other than plain standard gates, each as exactly as it can be given."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np
import qiskit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlledGate,
    ControlModifier,
    Delay,
    Gate,
    InverseModifier,
    ParameterExpression,
    Reset,
    library,
)
from qiskit.quantum_info import Clifford, SparseObservable, SparsePauliOp

from undula import errors
from undula._circuit_qiskit_formulas import angle

if TYPE_CHECKING:
    from undula._circuit_qiskit import Converter

_WIDEST_COMPUTED_MATRIX = 10
_ERRORS = {"kraus", "quantum_channel", "qerror_loc"}
# The library takes a duration in seconds, or minus a number of dt.
_DURATIONS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12, "dt": -1.0}
_SELF_NAMING = (library.UnitaryGate, library.DiagonalGate, library.QFTGate)
_STANDARD = {
    (gate.base_class, gate.name)
    for gate in (*library.get_standard_gate_name_mapping().values(), library.C3XGate())
    if isinstance(gate, Gate)
}


def add(to: Converter, operation: Any, qubits: list[int], clbits: list[int]) -> None:
    """Under the names that a noise model may know it by. As in Aer, a label hides the name of a
    gate that needs no definition."""
    circuit = to.circuit
    if isinstance(operation, Reset):
        return circuit.reset(qubits)
    if operation.name in _ERRORS and not isinstance(operation, Gate):
        return circuit.error(operation, qubits)
    if isinstance(operation, library.Initialize):
        return _add_initialize(to, operation, qubits)

    label = getattr(operation, "label", None)
    is_plain = isinstance(operation, (*_SELF_NAMING, Delay)) or _is_standard(operation)
    if not (label if is_plain else _is_unitary(operation)):
        return _add_action(to, operation, qubits, clbits)
    if isinstance(operation, Delay):  # a device's qubits relax in it, whatever its label
        with circuit.named(str(label), qubits):
            return _add_delay(to, operation, qubits)
    with (
        circuit.named(label, qubits) if label else nullcontext(),
        circuit.noiseless() if is_plain else circuit.named(operation.name, qubits),
    ):
        return _add_action(to, operation, qubits, clbits)


def _is_standard(operation: Any) -> bool:
    """Open controls change the name, and a user's own gate may borrow one."""
    return (getattr(operation, "base_class", None), operation.name) in _STANDARD


def _is_unitary(operation: Any) -> bool:
    if isinstance(operation, (Gate, AnnotatedOperation, Clifford, Delay)):
        return True
    definition = getattr(operation, "definition", None)
    return definition is not None and all(
        part.is_standard_gate() or part.name == "barrier" or _is_unitary(part.operation)
        for part in definition.data
    )


def _is_unbound(value: Any) -> bool:
    return isinstance(value, ParameterExpression) and bool(value.parameters)


def _add_action(to: Converter, operation: Any, qubits: list[int], clbits: list[int]) -> None:
    circuit = to.circuit
    if _is_standard(operation):
        to.add_gates(operation.name, qubits, operation.params)
    elif isinstance(operation, Delay):
        _add_delay(to, operation, qubits)
    elif isinstance(operation, library.UnitaryGate):
        circuit.unitary(operation.params[0], qubits)
    elif isinstance(operation, library.DiagonalGate):
        circuit.unitary(operation.params, qubits)
    elif isinstance(operation, library.QFTGate) and qubits:
        circuit.qft(qubits)
    elif isinstance(operation, ControlledGate) and _is_its_base_under_controls(operation):
        _add_controlled(to, operation, qubits)
    elif isinstance(operation, AnnotatedOperation):
        _add_annotated(to, operation, qubits)
    elif isinstance(operation, library.PauliEvolutionGate):
        _add_evolution(to, operation, qubits)
    elif isinstance(operation, library.PauliGate):
        with circuit.noiseless():  # Aer runs it whole
            to.add_circuit(operation.definition, qubits)
    elif isinstance(operation, library.PermutationGate):
        _add_permutation(to, operation.pattern, qubits)
    elif operation.name == "state_preparation" and to.fresh >= {*qubits} and _has_state(operation):
        circuit.prepare_state(operation.params, qubits)
    elif _has_own_matrix(operation):
        circuit.unitary(operation.to_matrix(), qubits)
    else:
        to.add_circuit(_definition(operation), qubits, clbits)


def _add_delay(to: Converter, delay: Any, qubits: list[int]) -> None:
    if delay.unit in _DURATIONS:
        to.add_gates("delay", qubits, [delay.duration * _DURATIONS[delay.unit]])
    else:
        to.notify("a delay whose duration is an expression or a stretch is taken to last no time")


def _is_its_base_under_controls(gate: Any) -> bool:
    """Some have spare qubits. And binding parameters leaves the definition of a base as it was."""
    base = gate.base_gate
    if base is None or gate.num_qubits != gate.num_ctrl_qubits + base.num_qubits:
        return False
    if type(base) is not Gate or base.definition is None:
        return True
    return list(base.params) == list(base.definition.parameters)


def _add_controlled(to: Converter, gate: Any, qubits: list[int]) -> None:
    controls, targets = qubits[: gate.num_ctrl_qubits], qubits[gate.num_ctrl_qubits :]
    with to.circuit.controlled(controls, gate.ctrl_state):
        if isinstance(gate.base_gate, library.UGate) and gate.params[3:]:  # cu has a phase too
            to.add_gates("u gphase", targets, gate.params)
        else:
            _add_action(to, gate.base_gate, targets, [])


def _add_annotated(to: Converter, operation: Any, qubits: list[int]) -> None:
    to.fresh.difference_update(qubits)
    with ExitStack() as scopes:
        for modifier in reversed(operation.modifiers):
            if isinstance(modifier, ControlModifier):
                count = modifier.num_ctrl_qubits
                scopes.enter_context(to.circuit.controlled(qubits[:count], modifier.ctrl_state))
                qubits = qubits[count:]
            else:
                power = -1 if isinstance(modifier, InverseModifier) else float(modifier.power)
                scopes.enter_context(to.circuit.raised_to(power))
        _add_action(to, operation.base_op, qubits, [])


def _add_evolution(to: Converter, gate: Any, qubits: list[int]) -> None:
    parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
    as_paulis = SparsePauliOp.from_sparse_observable
    operator = SparsePauliOp.sum(
        [as_paulis(p) if isinstance(p, SparseObservable) else p for p in parts]
    )
    if _terms_commute(operator):
        for letters, places, weight in operator.to_sparse_list():
            turn = angle(2 * float(weight.real) * gate.time)
            to.circuit.pauli_rotation(turn, letters[::-1], [qubits[place] for place in places])
    elif len(qubits) <= _WIDEST_COMPUTED_MATRIX and not _is_unbound(gate.time):
        energies, states = np.linalg.eigh(operator.to_matrix())
        phases = np.exp(-1j * float(gate.time) * energies)
        to.circuit.unitary(states * phases @ states.conj().T, qubits)
    else:
        to.notify(
            "a PauliEvolutionGate whose terms do not commute is exact only with a bound time and"
            f" on up to {_WIDEST_COMPUTED_MATRIX} qubits; this one runs as Qiskit's product"
            " formula, so error_bound is infinite"
        )
        to.circuit._is_approximate = True
        to.add_circuit(gate.definition, qubits)


def _terms_commute(operator: Any) -> bool:
    x, z = operator.paulis.x.astype(np.float32), operator.paulis.z.astype(np.float32)
    if not x.any():
        return True
    return not any(((x @ z_row + z @ x_row) % 2).any() for x_row, z_row in zip(x, z, strict=True))


def _add_permutation(to: Converter, pattern: Any, qubits: list[int]) -> None:
    """Place k takes what was at pattern[k]."""
    swapped: list[int] = []
    done = set()
    for start in range(len(qubits)):
        place = start
        while place not in done and pattern[place] != start:
            done.add(place)
            swapped += qubits[place], qubits[pattern[place]]
            place = pattern[place]
        done.add(place)
    to.add_gates("swap " * (len(swapped) // 2), swapped, [])


def _has_state(operation: Any) -> bool:
    """Its parameters are amplitudes, not a label or a number."""
    kinds = library.StatePreparation, library.Initialize
    return isinstance(operation, kinds) and len(operation.params) == 1 << operation.num_qubits


def _add_initialize(to: Converter, operation: Any, qubits: list[int]) -> None:
    with to.circuit.noiseless():
        to.circuit.reset(qubits)
    with to.circuit.named(operation.label or operation.name, qubits), to.circuit.noiseless():
        if _has_state(operation):
            to.circuit.prepare_state(operation.params, qubits)
        else:
            _add_action(to, operation.definition.data[-1].operation, qubits, [])


def _has_own_matrix(operation: Any) -> bool:
    """A gate's definition may only come close to its matrix; those of Qiskit's library do not."""
    if not isinstance(operation, Gate) or any(map(_is_unbound, operation.params)):
        return False
    if not hasattr(operation, "__array__") and type(operation).to_matrix is Gate.to_matrix:
        return False
    if isinstance(operation, library.HamiltonianGate):
        return True
    is_qiskits = operation.base_class.__module__.startswith("qiskit.circuit.")
    is_narrow = operation.num_qubits <= _WIDEST_COMPUTED_MATRIX
    return (is_narrow and not is_qiskits) or operation.definition is None


def _definition(operation: Any) -> Any:
    if isinstance(operation, Clifford):
        return operation.to_circuit()
    if isinstance(operation, library.HamiltonianGate):
        raise errors.InputError("the time of a HamiltonianGate cannot be an input; bind it")
    if operation.name == "roerror":
        raise errors.InputError("a ReadoutError in a circuit is not supported; use a noise model")
    if (definition := getattr(operation, "definition", None)) is not None:
        return definition
    alone = qiskit.QuantumCircuit(operation.num_qubits, operation.num_clbits)
    alone.append(operation, alone.qubits, alone.clbits)
    try:
        gates = qiskit.transpile(
            alone, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
        )
    except qiskit.QiskitError:
        gates = alone
    if operation.name in gates.count_ops():
        raise errors.InputError(
            f"'{operation.name}' has no definition in terms of other gates;"
            " remove it, or replace it with gates"
        )
    return gates
