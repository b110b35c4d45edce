"""Aer's save instructions. Each is a question to the part of the circuit before it."""

from __future__ import annotations

import itertools
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import Initialize
from qiskit.quantum_info import DensityMatrix, Operator, SparsePauliOp, Statevector
from qiskit.result import ProbDistribution

import undula
from undula import errors
from undula._cached import cached_property
from undula._circuit_call import Call
from undula._circuit_results import Outcomes, _Answer
from undula._core import lib, view_of
from undula._qiskit_options import ask

# A density matrix of so few qubits comes from its Pauli strings, which needs none of the whole.
_MOST_QUBITS_BY_PAULIS = 5
# Of more, only the basis states that a save lists or finds are looked at.
_MOST_QUBITS_IN_FULL = 20
_ADDED_BY_AER = """
    save_amplitudes save_amplitudes_squared save_density_matrix save_expectation_value
    save_expectation_value_variance save_probabilities save_probabilities_dict save_state
    save_statevector save_statevector_dict save_unitary set_statevector
"""


def lend_methods() -> None:
    """Importing Aer gives QuantumCircuit these methods, and a script that has moved over no longer
    does that. So each starts as a stand-in that does."""

    def stand_in(name: str) -> Callable[..., Any]:
        def method(circuit: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                from qiskit_aer import library  # noqa: F401
            except ImportError as error:
                raise ImportError(f"{name} comes with Aer: pip install qiskit-aer") from error
            return getattr(circuit, name)(*arguments, **keywords)

        return method

    for name in _ADDED_BY_AER.split():
        if not hasattr(QuantumCircuit, name):
            setattr(QuantumCircuit, name, stand_in(name))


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
        self.measured = sorted(circuit.find_bit(qubit).index for qubit in _last_measured(circuit))
        self.qubits: int = circuit.num_qubits
        used = {q for item in circuit.data if not item.is_directive() for q in item.qubits}
        self.used = {circuit.find_bit(qubit).index for qubit in used}
        self.source = circuit.copy()
        self.circuit = undula.Circuit.load(circuit, quiet=True)  # the whole gives any notices

    @cached_property
    def averaged(self) -> undula.Circuit:
        """Undula's questions look before final measurements, and a save after them."""
        if not self.measured:
            return self.circuit
        circuit = self.circuit.copy()
        with circuit.noiseless():
            circuit.p(0, self.measured)
        return circuit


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
        if instruction.name == "set_statevector":
            _set_first_state(rest, instruction)
            prefix = None
            continue
        _check(instruction.operation, saves)
        prefix = prefix or _Prefix(rest)
        qubits = [circuit.find_bit(qubit).index for qubit in instruction.qubits]
        saves.append(Save(instruction.operation, qubits, prefix))
    return rest, saves


def _set_first_state(circuit: Any, instruction: Any) -> None:
    if not all(item.is_directive() for item in circuit.data):
        raise errors.InputError(
            "'set_statevector' is supported only at the start of a circuit; use initialize"
        )
    circuit.global_phase = 0
    circuit.append(Initialize(instruction.operation.params[0], normalize=True), instruction.qubits)


def _is_aers(operation: Any) -> bool:
    return type(operation).__module__.startswith("qiskit_aer")


def _check(operation: Any, earlier: Sequence[Save]) -> None:
    if operation.name not in _ANSWERS:
        raise errors.InputError(
            f"'{operation.name}' is not supported; of Aer's save and set instructions,"
            f" these are: set_statevector, {', '.join(_ANSWERS)}"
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
        self,
        save: Save,
        inputs: Mapping[str, float],
        keywords: dict[str, Any],
        options: Mapping[str, Any],
    ) -> None:
        self.operation, self.qubits, self.prefix = save
        self.threshold, self.method = options["zero_threshold"], options["method"]
        values = [inputs[name] for name in self.prefix.circuit.inputs]
        self.keywords: dict[str, Any] = keywords | {"inputs": values}
        self.exact = {k: v for k, v in self.keywords.items() if k not in ("method", "shots")}
        self.others = [q for q in range(self.prefix.qubits) if q not in self.qubits]
        self.runs: list[Any] = []
        self.follows_shot = False

    def _amplitudes(self, circuit: undula.Circuit, **more: Any) -> Any:
        self.runs.append(undula.simulate(circuit, amplitudes=True, **self.exact, **more))
        return self.runs[-1].amplitudes

    def _axes(self) -> list[int]:
        """Of a state with an axis for each qubit: those of the others, and then of the saved."""
        return [self.prefix.qubits - 1 - qubit for qubit in reversed(self.qubits + self.others)]

    def _grouped(self, vector: Any) -> Any:
        tensor = vector.reshape((2,) * self.prefix.qubits)
        return tensor.transpose(self._axes()).reshape(-1, 2 ** len(self.qubits))

    def _check_whole(self) -> None:
        if not self.prefix.used.issubset(self.qubits):
            raise errors.InputError(
                f"'{self.operation.name}' leaves out qubits that the circuit uses; give it all"
            )

    def vector(self) -> Any:
        self._check_whole()
        try:
            whole = self._amplitudes(self.prefix.averaged)
        except errors.InputError:  # chance decides it
            whole, self.follows_shot = self._amplitudes(self.prefix.circuit, collapse=True), True
        return self._grouped(whole)[0]

    def _listed_amplitudes(self) -> Any:
        """None if the whole state is small, or is needed since chance decides it."""
        if len(self.qubits) <= _MOST_QUBITS_IN_FULL or not self.prefix.used.issubset(self.qubits):
            return None
        states = [
            sum((int(index) >> place & 1) << qubit for place, qubit in enumerate(self.qubits))
            for index in self.operation.params
        ]
        try:
            self.runs.append(undula.simulate(self.prefix.averaged, amplitudes=states, **self.exact))
        except errors.InputError:
            return None
        return self.runs[-1].amplitudes

    def some_amplitudes(self) -> Any:
        listed = self._listed_amplitudes()
        return self.vector()[self.operation.params] if listed is None else listed

    def some_probabilities(self) -> Any:
        listed = self._listed_amplitudes()
        return self.probabilities()[self.operation.params] if listed is None else abs(listed) ** 2

    def unitary(self) -> Any:
        """Its columns lie side by side in what it makes of half of each of some Bell pairs."""
        self._check_whole()
        count, source = len(self.qubits), self.prefix.circuit
        if "noise" in self.exact or not all(o.is_gate or o.parts for o in source.operations):
            raise errors.InputError(
                f"'{self.operation.name}' gives no unitary after a measurement, a reset or noise"
            )
        pairs = undula.Circuit(count + self.prefix.qubits)
        pairs.h(range(count))
        places = np.argsort(self.qubits + self.others) + count
        layout = self.prefix.source.layout  # a transpiler may end qubits where they did not start
        starts = layout.initial_index_layout(filter_ancillas=True) if layout else []
        pairs.cx(range(count), places[starts if len(starts) == count else self.qubits].tolist())
        pairs.append(self.prefix.source, places.tolist())
        matrix = self._amplitudes(pairs)[: 4**count].reshape(2**count, -1)
        self.runs[-1].error_bound *= 2 ** (count / 2)
        return Operator(matrix * 2 ** (count / 2))

    def values(self, observables: list[Any]) -> Any:
        circuit = self.prefix.averaged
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
        keywords = dict(self.exact)
        call = Call(self.prefix.averaged, keywords.pop("inputs"), keywords)
        result = call.ask(lib.undula_circuit_density_matrix)
        self.runs.append(_Answer(result))
        whole = view_of(result.density_matrix, result)
        axes = [side + axis for side in (0, self.prefix.qubits) for axis in self._axes()]
        tensor = whole.reshape((2,) * len(axes)).transpose(axes)
        return tensor.reshape((len(whole) // size, size) * 2).trace(axis1=0, axis2=2)

    def probabilities(self) -> Any:
        try:
            vector = self._grouped(self._amplitudes(self.prefix.averaged))
            return (abs(vector.astype(complex, copy=False)) ** 2).sum(axis=0)
        except (errors.InputError, errors.LimitError):  # the state is mixed, or mostly idle
            outcomes, count = self._measured(), len(self.qubits)
        indices = (outcomes.letters()[:, :count] & 1) @ (1 << np.arange(count)[::-1])
        return np.bincount(indices, outcomes.amounts(), 2**count)

    def distribution(self) -> Any:
        count = len(self.qubits)
        if count <= _MOST_QUBITS_IN_FULL:
            return ProbDistribution(self.nonzero(self.probabilities()))
        sums: defaultdict[int, float] = defaultdict(float)
        for key, probability in self._measured().by_key().items():
            sums[int(key[:count], 2)] += probability
        return ProbDistribution({i: p for i, p in sums.items() if p > self.threshold})

    def _measured(self) -> Outcomes:
        """The saved qubits start each key."""
        circuit, count = self.prefix.circuit.copy(), len(self.qubits)
        with circuit.noiseless():
            circuit.measure(self.qubits, circuit.add_register(uuid.uuid4().hex, count))
        run = undula.simulate(circuit, probabilities=True, max_outcomes=10**12, **self.exact)
        outcomes, run._outcomes = run._outcomes, None
        assert isinstance(outcomes, Outcomes)
        self.runs.append(run)
        return outcomes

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
        if self.method == "density_matrix":
            return DensityMatrix(self.matrix())
        return self.unitary() if self.method == "unitary" else Statevector(self.vector())


_LABELS = {Statevector: "statevector", DensityMatrix: "density_matrix", Operator: "unitary"}

_ANSWERS: dict[str, Callable[[_Asker], Any]] = {
    "save_statevector": lambda asker: Statevector(asker.vector()),
    "save_statevector_dict": lambda asker: {
        hex(i): z for i, z in asker.nonzero(asker.vector()).items()
    },
    "save_state": _Asker.state,
    "save_unitary": _Asker.unitary,
    "save_density_matrix": lambda asker: DensityMatrix(asker.matrix()),
    "save_amplitudes": _Asker.some_amplitudes,
    "save_amplitudes_sq": _Asker.some_probabilities,
    "save_probabilities": _Asker.probabilities,
    "save_probabilities_dict": _Asker.distribution,
    "save_expval": lambda asker: float(asker.moments(1)[0]),
    "save_expval_var": _Asker.mean_and_variance,
}


def answer(
    saves: Sequence[Save],
    inputs: Mapping[str, float],
    keywords: dict[str, Any],
    options: Mapping[str, Any],
) -> tuple[dict[str, Any], list[Any], bool]:
    """The data by label; the results of the runs; and whether some of it is of the one shot that
    the seed gives with `collapse`."""
    data, runs, follows_shot = {}, [], False
    for save in saves:
        asker = _Asker(save, inputs, keywords, options)
        value, label = _ANSWERS[save.operation.name](asker), save.operation.label
        data[_LABELS[type(value)] if label == "_method_" else label] = value
        runs += asker.runs
        follows_shot |= asker.follows_shot
    return data, runs, follows_shot
