"""Aer's save instructions. Each is a question to the part of the circuit before it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from qiskit.quantum_info import DensityMatrix, Kraus, SparsePauliOp, Statevector
from qiskit.result import ProbDistribution

import undula
from undula import errors
from undula._qiskit_options import ask

# A density matrix of so few qubits comes from its Pauli strings, which needs none of the whole.
_MOST_QUBITS_BY_PAULIS = 5
_DEPHASING = [np.diag([1, 0]), np.diag([0, 1])]


class Save(NamedTuple):
    operation: Any
    qubits: list[int]
    prefix: _Prefix


def _last_measured(circuit: Any) -> set[Any]:
    """The qubits on which nothing follows a measurement."""
    measured: set[Any] = set()
    for instruction in circuit.data:
        if instruction.is_directive():
            continue
        measured.difference_update(instruction.qubits)
        if instruction.name == "measure":
            measured.update(instruction.qubits)
        elif instruction.clbits and (inner := getattr(instruction.operation, "definition", None)):
            measured.update(
                instruction.qubits[inner.find_bit(q).index] for q in _last_measured(inner)
            )
    return measured


class _Prefix:
    """A circuit up to some saves."""

    def __init__(self, circuit: Any) -> None:
        circuit = circuit.copy()
        measured = _last_measured(circuit)
        # Undula's questions look before final measurements, and a save after them.
        for qubit in sorted(circuit.find_bit(qubit).index for qubit in measured):
            circuit.append(Kraus(_DEPHASING).to_instruction(), [qubit])
        self.ends_in_measurement = bool(measured)
        self.qubits: int = circuit.num_qubits
        used = {q for item in circuit.data if not item.is_directive() for q in item.qubits}
        self.used = {circuit.find_bit(qubit).index for qubit in used}
        self.circuit = undula.Circuit.load(circuit, quiet=True)  # the whole gives any notices


def split(circuit: Any) -> tuple[Any, list[Save]]:
    """The circuit without its saves, and those."""
    if not any(name.startswith(("save_", "set_")) for name in circuit.count_ops()):
        return circuit, []
    rest = circuit.copy_empty_like()
    saves: list[Save] = []
    prefix = None
    for instruction in circuit.data:
        if not (instruction.name.startswith(("save_", "set_")) and _is_aers(instruction.operation)):
            rest._append(instruction)
            prefix = None
            continue
        _check(instruction.operation, saves)
        prefix = prefix or _Prefix(rest)
        qubits = [circuit.find_bit(qubit).index for qubit in instruction.qubits]
        saves.append(Save(instruction.operation, qubits, prefix))
    return rest, saves


def _is_aers(operation: Any) -> bool:
    return type(operation).__module__.startswith("qiskit_aer")


def _check(operation: Any, earlier: Sequence[Save]) -> None:
    if operation.name not in _ANSWERS:
        raise errors.InputError(
            f"'{operation.name}' is not supported; of Aer's save and set instructions,"
            f" these are: {', '.join(_ANSWERS)}"
        )
    if operation._subtype not in ("single", "average"):
        raise errors.InputError(
            f"'{operation.name}' is not supported with pershot, conditional or unnormalized;"
            " leave them out"
        )
    if any(save.operation.label == operation.label for save in earlier):
        raise errors.InputError(
            f"two save instructions have the label {operation.label!r}; give each its own"
        )


class _Asker:
    """The questions of one save."""

    def __init__(
        self, save: Save, inputs: Mapping[str, float], keywords: dict[str, Any], threshold: float
    ) -> None:
        self.operation, self.qubits, self.prefix = save
        self.threshold = threshold
        values = [inputs[name] for name in self.prefix.circuit.inputs]
        self.keywords: dict[str, Any] = keywords | {"inputs": values}
        self.exact = {k: v for k, v in self.keywords.items() if k not in ("method", "shots")}
        self.others = [q for q in range(self.prefix.qubits) if q not in self.qubits]
        self.runs: list[Any] = []

    def _whole_vector(self) -> Any:
        if self.prefix.ends_in_measurement:
            raise errors.InputError(
                f"'{self.operation.name}' follows a measurement, after which the state differs from"
                " shot to shot; save before it, or use save_density_matrix"
            )
        self.runs.append(undula.simulate(self.prefix.circuit, amplitudes=True, **self.exact))
        return self.runs[-1].amplitudes

    def _axes(self) -> list[int]:
        """Of a state with an axis for each qubit: those of the others, and then of the saved."""
        return [self.prefix.qubits - 1 - qubit for qubit in reversed(self.qubits + self.others)]

    def _grouped_vector(self) -> Any:
        tensor = self._whole_vector().reshape((2,) * self.prefix.qubits)
        return tensor.transpose(self._axes()).reshape(-1, 2 ** len(self.qubits))

    def vector(self) -> Any:
        if not self.prefix.used.issubset(self.qubits):
            raise errors.InputError(
                f"'{self.operation.name}' leaves out qubits that the circuit uses; give it all"
            )
        return self._grouped_vector()[0]

    def values(self, observables: list[Any]) -> Any:
        circuit = self.prefix.circuit
        self.runs.append(ask(undula.expectation, circuit, observables, **self.keywords))
        return self.runs[-1].value

    def placed(self, label: str) -> str:
        """A label on the saved qubits, as one on the circuit's."""
        letters = ["I"] * self.prefix.qubits
        for qubit, letter in zip(self.qubits, reversed(label), strict=True):
            letters[-1 - qubit] = letter
        return "".join(letters)

    def matrix(self) -> Any:
        size = 2 ** len(self.qubits)
        if self.others and len(self.qubits) <= _MOST_QUBITS_BY_PAULIS:
            labels = list(map("".join, itertools.product("IXYZ", repeat=len(self.qubits))))
            values = self.values([self.placed(label) for label in labels])
            return SparsePauliOp(labels, values / size).to_matrix()
        whole = undula.density_matrix(self.prefix.circuit, **self.exact)
        axes = [side + axis for side in (0, self.prefix.qubits) for axis in self._axes()]
        tensor = whole.reshape((2,) * len(axes)).transpose(axes)
        return tensor.reshape((len(whole) // size, size) * 2).trace(axis1=0, axis2=2)

    def probabilities(self) -> Any:
        try:
            return (abs(self._grouped_vector().astype(complex, copy=False)) ** 2).sum(axis=0)
        except (errors.InputError, errors.LimitError):  # the state is mixed, or mostly idle
            return self.matrix().diagonal().real.clip(min=0).astype(float)

    def nonzero(self, values: Any) -> dict[int, Any]:
        kept = np.flatnonzero(abs(values) > self.threshold)
        return dict(zip(kept.tolist(), values[kept].tolist(), strict=True))

    def moments(self, count: int) -> Any:
        """Aer keeps each Pauli string with its coefficients in the operator and in its square."""
        terms = [(self.placed(label), pair) for label, pair in self.operation.params]
        return self.values([{label: pair[i] for label, pair in terms} for i in range(count)])

    def mean_and_variance(self) -> Any:
        mean, square = self.moments(2)
        return np.array([mean, square - mean**2])

    def state(self) -> Any:
        if self.keywords.get("method") == "density_matrix":
            return DensityMatrix(self.matrix())
        return Statevector(self.vector())


_ANSWERS: dict[str, Callable[[_Asker], Any]] = {
    "save_statevector": lambda asker: Statevector(asker.vector()),
    "save_statevector_dict": lambda asker: {
        hex(i): z for i, z in asker.nonzero(asker.vector()).items()
    },
    "save_state": _Asker.state,
    "save_density_matrix": lambda asker: DensityMatrix(asker.matrix()),
    "save_amplitudes": lambda asker: asker.vector()[asker.operation.params],
    "save_amplitudes_sq": lambda asker: asker.probabilities()[asker.operation.params],
    "save_probabilities": _Asker.probabilities,
    "save_probabilities_dict": lambda asker: ProbDistribution(asker.nonzero(asker.probabilities())),
    "save_expval": lambda asker: float(asker.moments(1)[0]),
    "save_expval_var": _Asker.mean_and_variance,
}


def answer(
    saves: Sequence[Save], inputs: Mapping[str, float], keywords: dict[str, Any], threshold: float
) -> tuple[dict[str, Any], list[Any]]:
    """The data by label, and the results of the runs. Dicts leave out what is below `threshold`."""
    data, runs = {}, []
    for save in saves:
        asker = _Asker(save, inputs, keywords, threshold)
        value, label = _ANSWERS[save.operation.name](asker), save.operation.label
        if label == "_method_":
            label = "statevector" if isinstance(value, Statevector) else "density_matrix"
        data[label] = value
        runs += asker.runs
    return data, runs
