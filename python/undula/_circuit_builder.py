"""Building a circuit, operation by operation."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from numpy.typing import ArrayLike

from undula._circuit_binding import input_names
from undula._circuit_formula import Angle, Formula, angle_text, quoted
from undula._circuit_gates import Qubits, listed, numbers, side_by_side
from undula._circuit_scopes import Scopes, basis_state
from undula._core import adopt, array_view, check, encode, ffi, lib, native_array, text
from undula._options import Options
from undula._pickling import State, Stored, packed, public, unpacked
from undula.noise import error_json


class _QuantumCircuit(Protocol):
    """Qiskit's, which is not imported."""

    @property
    def global_phase(self) -> Any: ...


class _CirqCircuit(Protocol):
    def all_operations(self) -> Any: ...


class _StimCircuit(Protocol):
    @property
    def num_detectors(self) -> int: ...


class Operation(NamedTuple):
    """One of `Circuit.operations`."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[float, ...]
    """NaN for a formula."""
    controls: int
    """How many of the first qubits are controls beyond what the name says."""
    is_gate: bool
    """It is unitary, and has no parts."""
    is_inverse: bool
    parts: int
    """Of a named gate: how many of the next operations make it up."""


@public
class Circuit(Scopes, Stored):
    """A quantum circuit, with the methods that Qiskit's has for gates.

        circuit = undula.Circuit(2, 2)
        circuit.h(0)
        circuit.crx(2 * circuit.add_input("theta"), 0, 1)
        circuit.measure([0, 1], [0, 1])

    Qubits and classical bits go by number. In a list of qubits, the first is the least significant
    bit of a matrix's or a state's index, and None stands for all. `clbits` is the size of one
    register, "c", or a mapping from names to sizes. `initial_state` has the amplitudes of the first
    qubits. A method that fails leaves the circuit as it was, and all fail while it runs.
    """

    _derived = frozenset({"_handle", "_lock", "_users", "_depth", "_loops", "_is_approximate"})

    def __init__(
        self,
        qubits: int,
        clbits: int | Mapping[str, int] = 0,
        *,
        initial_state: ArrayLike | None = None,
    ) -> None:
        out = ffi.new("undula_circuit **")
        check(lib.undula_circuit_create(numbers([qubits])[0], out))
        self._hold(adopt(out, lib.undula_circuit_destroy))
        if clbits:
            for name, bits in (clbits if isinstance(clbits, Mapping) else {"c": clbits}).items():
                self._declare(lib.undula_circuit_add_register, name, bits)
        if initial_state is not None:
            state = native_array(initial_state, "initial_state")
            self._change(lib.undula_circuit_set_initial_state, array_view(state))

    @staticmethod
    def load(source: CircuitLike, **options: object) -> Circuit:
        """A new circuit from any form that `simulate` takes."""
        from undula._circuit_input import load

        checked = Options(lib.undula_circuit_options_create, options)
        return source.copy() if isinstance(source, Circuit) else load(source, checked)

    @classmethod
    def _around(cls, handle: Any) -> Circuit:
        circuit = cls.__new__(cls)
        circuit._hold(handle)
        return circuit

    def copy(self) -> Circuit:
        """A circuit that does the same, and can be changed by itself."""
        circuit = Circuit(self.num_qubits)
        circuit.append(self)
        return circuit

    def _store(self) -> State:
        data = self._unchanged(packed, lib.ud_circuit_pack, self._handle)
        return {"packed": data, "is_approximate": self._is_approximate}

    def _restore(self, state: State) -> None:
        self._hold(unpacked("undula_circuit", lib.ud_circuit_unpack, state["packed"]))
        self._is_approximate = state["is_approximate"]

    def __repr__(self) -> str:
        return f"<Circuit: {self.num_qubits} qubit(s), {self.num_clbits} classical bit(s)>"

    @property
    def num_qubits(self) -> int:
        return int(lib.undula_circuit_qubits(self._handle))

    @property
    def num_clbits(self) -> int:
        return sum(self.registers.values())

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs, in the order in which a run takes their values."""
        with self._lock:
            return input_names(self._handle)

    @property
    def operations(self) -> list[Operation]:
        """What the circuit has become, with its definitions and modifiers worked out."""
        found: list[Operation] = []
        with self._lock:
            while info := lib.undula_circuit_operation(self._handle, len(found)):
                qubits = tuple(ffi.unpack(info.qubits, info.qubit_count)) if info.qubits else ()
                angles = tuple(ffi.unpack(info.angles, info.angle_count))
                kind = (info.controls, bool(info.is_gate), bool(info.is_inverse), info.parts)
                found.append(Operation(text(info.name), qubits, angles, *kind))
        return found

    def _declare(self, add: Callable[..., int], name: str, bits: int) -> None:
        self._change(add, encode(name), numbers([bits])[0])

    def _chosen(self, qubits: Qubits | None) -> list[int]:
        return listed(range(self.num_qubits) if qubits is None else qubits)

    def _add(self, add: Callable[..., int], qubits: Qubits | None, *arguments: object) -> None:
        on = self._chosen(qubits)
        self._change(add, *arguments, numbers(on), len(on))

    def add_register(self, name: str, bits: int) -> range:
        """Add a classical register, and give the numbers of its bits."""
        first = self.num_clbits
        self._declare(lib.undula_circuit_add_register, name, bits)
        return range(first, first + bits)

    def add_variable(self, name: str, bits: int = 32) -> None:
        """An unsigned integer for conditions and `assign`, at first 0, which results leave out."""
        self._declare(lib.undula_circuit_add_variable, name, bits)

    def add_input(self, name: str) -> Formula:
        """A real number for use in angles, whose value each run is given."""
        self._change(lib.undula_circuit_add_input, encode(name))
        return Formula(quoted(name), name=name)

    def mcx(self, controls: Qubits, target: int, ctrl_state: int | str | None = None) -> None:
        """X under any number of controls. For any other gate there is `controlled`."""
        with self.controlled(controls, ctrl_state):
            self.x(target)

    def mcp(
        self, angle: Angle, controls: Qubits, target: int, ctrl_state: int | str | None = None
    ) -> None:
        """A phase under any number of controls."""
        with self.controlled(controls, ctrl_state):
            self.p(angle, target)

    def unitary(self, matrix: ArrayLike, qubits: Qubits | None = None) -> None:
        """Any unitary matrix or, given one row, the matrix with that diagonal."""
        entries = native_array(matrix, "the matrix")
        self._add(lib.undula_circuit_add_unitary, qubits, array_view(entries))

    def prepare_state(self, state: ArrayLike, qubits: Qubits | None = None) -> None:
        """A unitary that takes the qubits from 0 to the state with these amplitudes."""
        amplitudes = native_array(state, "the state")
        self._add(lib.undula_circuit_add_preparation, qubits, array_view(amplitudes))

    def qft(self, qubits: Qubits | None = None, *, inverse: bool = False) -> None:
        """The quantum Fourier transform, as Qiskit's QFTGate."""
        with self.raised_to(-1 if inverse else 1):
            self._add(lib.undula_circuit_add_qft, qubits)

    def phase_oracle(
        self, marked: int | str | Iterable[int | str], qubits: Qubits | None = None
    ) -> None:
        """-1 on each marked basis state: a number, or a string with the first qubit rightmost."""
        on = self._chosen(qubits)
        each = marked if isinstance(marked, Iterable) and not isinstance(marked, str) else [marked]
        states = numbers([basis_state(state, len(on)) for state in each], "uint64_t")
        self._add(lib.undula_circuit_add_phase_oracle, on, states, len(states))

    def diffusion(self, qubits: Qubits | None = None) -> None:
        """Grover's reflection 2|s><s| - 1 about the uniform superposition s."""
        self._add(lib.undula_circuit_add_diffusion, qubits)

    def pauli_rotation(self, angle: Angle, paulis: str, qubits: Qubits | None = None) -> None:
        """exp(-i angle P / 2) for a label such as "XIZ", with the first qubit rightmost."""
        arguments = encode(paulis), encode(angle_text(angle))
        self._add(lib.undula_circuit_add_pauli_rotation, qubits, *arguments)

    def measure(self, qubits: Qubits, clbits: Qubits) -> None:
        """Measure each qubit into its classical bit."""
        rows = side_by_side([qubits, clbits])
        columns = [numbers([row[side] for row in rows]) for side in (0, 1)]
        self._change(lib.undula_circuit_add_measurements, *columns, len(rows))

    def measure_all(self, *, add_bits: bool = True) -> None:
        """Measure every qubit into a new register, "meas", or else into the first bits."""
        qubits = bits = range(self.num_qubits)
        if add_bits:
            taken = self.registers
            names = (f"meas{number or ''}" for number in itertools.count())
            bits = self.add_register(next(n for n in names if n not in taken), len(qubits))
        self.measure(qubits, bits)

    def reset(self, qubits: Qubits) -> None:
        """Put each qubit to 0."""
        self._add(lib.undula_circuit_add_resets, qubits)

    def barrier(self, *qubits: Qubits) -> None:
        """Adds nothing, as a barrier changes no result."""

    def error(self, error: object, qubits: Qubits) -> None:
        """An error at this point: one from `undula.noise`, one of Aer's, or Kraus matrices."""
        self._add(lib.undula_circuit_add_error, qubits, encode(error_json(error)))

    def assign(self, target: int | str, value: int | str) -> None:
        """Give a bit by its number, or a variable, register or "c[2]" by its name, the value of an
        OpenQASM 3 expression."""
        place = target if isinstance(target, str) else self._place_text(target)
        formula = str(int(value)) if isinstance(value, int) else str(value)
        self._change(lib.undula_circuit_add_assignment, encode(place), encode(formula))

    def append(self, other: CircuitLike, qubits: Qubits | None = None) -> None:
        """Add all that another circuit does, on these qubits or on the same ones. Its registers
        and inputs are those of the same name, which are added if they are missing."""
        from undula._circuit_input import load

        options = Options(lib.undula_circuit_options_create, {})
        part = load(other, options, starts_at_zero=False)
        on = [] if qubits is None else listed(qubits)
        places = ffi.NULL if qubits is None else numbers(on)
        arguments = lib.undula_circuit_append, part._handle, places, len(on)
        if part is self:
            self._change(*arguments)
        else:
            part._unchanged(self._change, *arguments)
        self._is_approximate |= part._is_approximate


CircuitLike = (
    str | bytes | os.PathLike[str] | Circuit | _QuantumCircuit | _CirqCircuit | _StimCircuit
)
