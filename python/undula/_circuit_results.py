"""The answers to questions about a circuit. They hold no handles, and so can be pickled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula._core import Report, Reported, array_from, ffi, text, view_of
from undula._pickling import State, Stored, public


class _Answer(Reported, Stored):
    method: str
    """The method that ran."""
    error_bound: float
    """On the 2-norm distance from the true state, or on the error of an expectation value. It
    leaves out the scatter of samples."""
    qubits: int
    shots: int
    """0 if nothing was sampled."""
    seed: int | None
    """With which the samples repeat."""

    _derived = frozenset({"_report"})

    def __init__(self, result: Any) -> None:
        self._report = Report.read(result.report)
        self.method = text(result.method)
        self.error_bound = result.error_bound
        self.qubits = result.qubits
        self.shots = result.shots
        self.seed = result.seed if self.shots else None

    def _store(self) -> State:
        return {"report": vars(self._report)}

    def _restore(self, state: State) -> None:
        self._report = Report(**state["report"])


@dataclass(eq=False)
class Outcomes:
    """As the library lists them. Strings for the keys are made only when they are asked for."""

    are_counts: bool
    stride: int
    joined_keys: bytes
    numbers: NDArray[Any]
    records: NDArray[np.int64] | None

    @classmethod
    def read(cls, result: Any) -> Outcomes:
        count, stride = result.outcome_count, result.key_stride
        numbers = ffi.buffer(result.counts or result.probabilities, count * 8)[:]
        return cls(
            bool(result.counts),
            stride,
            ffi.buffer(result.keys, count * stride)[:],
            np.frombuffer(numbers, np.int64 if result.counts else np.float64),
            array_from(result.memory, result.shots, np.int64, result) if result.memory else None,
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def amounts(self) -> NDArray[Any]:
        return self.numbers

    def letters(self) -> NDArray[np.uint8]:
        """A row for each key."""
        return np.frombuffer(self.joined_keys, np.uint8).reshape(-1, self.stride)[:, :-1]

    def keys(self) -> list[str]:
        keys: list[str] = self.joined_keys.decode("ascii").split("\0")
        keys.pop()
        return keys

    def bits(self) -> NDArray[np.bool_]:
        """A row for each key, with the first bit first."""
        letters = self.letters()[:, ::-1]
        is_bit = letters[0] != ord(" ")
        ones: NDArray[np.bool_] = (letters if is_bit.all() else letters[:, is_bit]) == ord("1")
        return ones

    def by_key(self) -> dict[str, Any]:
        return dict(zip(self.keys(), self.amounts().tolist(), strict=True))


@public
class CircuitResult(_Answer):
    """The outcomes of a circuit's measurements, or its amplitudes, or both.

    Keys are Qiskit's: every classical register, the last declared leftmost and bit 0 rightmost,
    with one space between.
    """

    _outcomes: Outcomes | None = None
    _amplitudes: NDArray[Any] | None = None
    _by_key: dict[str, Any] | None = None
    _memory: list[str] | None = None
    _records: NDArray[np.bool_] | None = None

    _derived = _Answer._derived | {"_outcomes", "_amplitudes", "_by_key", "_memory", "_records"}

    def __init__(self, outcomes: Any, state: Any) -> None:
        super().__init__(outcomes or state)
        if outcomes:
            self._outcomes = Outcomes.read(outcomes)
        if state:
            self._amplitudes = view_of(state.amplitudes, state)
            self.error_bound = max(self.error_bound, state.error_bound)
        if outcomes and state and state is not outcomes:
            self._report = self._report.followed_by(Report.read(state.report))

    def _store(self) -> State:
        outcomes = None if self._outcomes is None else vars(self._outcomes)
        return super()._store() | {"outcomes": outcomes, "amplitudes": self._amplitudes}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._outcomes = state["outcomes"] and Outcomes(**state["outcomes"])
        self._amplitudes = state["amplitudes"]

    def _listed(self, *, as_counts: bool, remedy: str) -> dict[str, Any]:
        outcomes = self._outcomes
        if outcomes is None or outcomes.are_counts != as_counts:
            raise AttributeError(f"this run gave {self._kind()}; {remedy}")
        if self._by_key is None:
            self._by_key = outcomes.by_key()
        return self._by_key

    def _kind(self) -> str:
        if self._outcomes is None:
            return "amplitudes"
        return "counts" if self._outcomes.are_counts else "probabilities"

    @property
    def counts(self) -> dict[str, int]:
        """How many shots gave each outcome."""
        return self._listed(as_counts=True, remedy="for counts, pass shots and not probabilities")

    @property
    def probabilities(self) -> dict[str, float]:
        """Each outcome's exact probability, from a run with `probabilities=True`."""
        return self._listed(as_counts=False, remedy="pass probabilities=True for probabilities")

    def _shots(self) -> tuple[Outcomes, NDArray[np.int64]]:
        if self._outcomes is None or self._outcomes.records is None:
            raise AttributeError(f"this run gave {self._kind()}; pass memory=True for each shot")
        return self._outcomes, self._outcomes.records

    @property
    def memory(self) -> list[str]:
        """Each shot's key, from a run with `memory=True`."""
        if self._memory is None:
            outcomes, order = self._shots()
            self._memory = np.array(outcomes.keys(), object)[order].tolist()
        return self._memory

    @property
    def records(self) -> NDArray[np.bool_]:
        """The same shots as Stim gives them: a row for each, with the first bit first."""
        if self._records is None:
            outcomes, order = self._shots()
            self._records = outcomes.bits()[order]
        return self._records

    @property
    def amplitudes(self) -> NDArray[np.complexfloating[Any, Any]]:
        """All of them, or those of the basis states that `amplitudes` listed, in that order."""
        if self._amplitudes is None:
            raise AttributeError(
                f"this run gave {self._kind()}; pass amplitudes=True, or a list of basis states"
            )
        return self._amplitudes

    def plot(self, *, axes: Any = None) -> Any:
        """A matplotlib figure with the histogram of the outcomes; of many, the likeliest. `axes`
        is a panel of your own to draw in."""
        from undula import _circuit_plot  # late, since few scripts draw

        return _circuit_plot.plot(self._outcomes, self.shots, axes)

    def __repr__(self) -> str:
        what = "amplitudes" if self._outcomes is None else f"{len(self._outcomes)} outcomes"
        return (
            f"<CircuitResult: {what} of {self.qubits} qubits, by {self.method} on {self.backend}>"
        )


@public
class DetectorResult(_Answer):
    """Two arrays with a row for each shot, as which it also unpacks. An entry is 1 where a parity
    differs from its value without noise."""

    detectors: NDArray[Any]
    logicals: NDArray[Any]
    """Stim's observables."""

    def __init__(self, result: Any, packed: bool) -> None:
        super().__init__(result)
        self.detectors = _bit_rows(result, result.detectors, result.detector_count, packed)
        self.logicals = _bit_rows(result, result.logicals, result.logical_count, packed)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.detectors, self.logicals))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> NDArray[Any]:
        return (self.detectors, self.logicals)[index]

    def __repr__(self) -> str:
        return f"<DetectorResult: {self.shots} shots, by {self.method} on {self.backend}>"


@public
class Expectation(_Answer):
    """Expectation values. Their axes are the rows of `inputs`, if it has rows, and then the
    observables, if they came in a list. With neither, `value` is a float."""

    value: Any
    standard_error: Any
    """Of `value`: 0 unless that is a mean over trajectories."""

    _derived = _Answer._derived | {"_gradient"}

    def __init__(self, result: Any, shape: tuple[int, ...]) -> None:
        super().__init__(result)
        self.value = _shaped(result.values, shape)
        self.standard_error = _shaped(result.standard_errors, shape)
        self._gradient = None
        gradient = result.gradient
        if gradient.rank:
            self._gradient = _shaped(gradient, (*shape, gradient.shape[gradient.rank - 1]))

    def _store(self) -> State:
        return super()._store() | {"gradient": self._gradient}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._gradient = state["gradient"]

    @property
    def gradient(self) -> NDArray[np.float64]:
        """The derivatives of `value`, along one more axis in the order of the circuit's inputs."""
        if self._gradient is None:
            raise AttributeError("this run gave no derivatives; pass gradient=True for them")
        return self._gradient  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        what = f"shape {self.value.shape}" if np.ndim(self.value) else repr(self.value)
        return f"<Expectation: {what}, by {self.method} on {self.backend}>"


def _shaped(array: Any, shape: tuple[int, ...]) -> Any:
    """A copy of an `undula_array` of doubles."""
    if not shape:
        return ffi.cast("double *", array.data)[0]
    copy = np.empty(shape)
    ffi.memmove(copy, array.data, copy.nbytes)
    return copy


def _bit_rows(result: Any, pointer: Any, count: int, packed: bool) -> NDArray[Any]:
    """Of a result's detectors or observables. Packed ones are the library's own memory."""
    shape = (result.shots, (count + 7) // 8)
    if not count:
        return np.empty(shape, np.uint8 if packed else np.bool_)
    rows = array_from(pointer, shape[0] * shape[1], np.uint8, result).reshape(shape)
    if packed:
        return rows
    return np.unpackbits(rows, axis=1, count=count, bitorder="little").view(np.bool_)
