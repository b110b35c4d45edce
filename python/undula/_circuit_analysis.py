"""What a circuit is like, and what each method would cost. It can be pickled."""

from __future__ import annotations

from typing import Any, NamedTuple

from undula._core import Report, text
from undula._pickling import State, Stored, public


class Estimate(NamedTuple):
    """One of `Analysis.estimates`."""

    is_out: bool
    """The method cannot answer, fit or meet the tolerance."""
    seconds: float
    bytes: float
    """Both are NaN where they are not known."""
    note: str
    """Why it is out, or what decides its cost."""


@public
class Analysis(Stored):
    """From `analyze`. Printing it shows all of it. Times are by a model of two cores."""

    method: str | None
    """The one that would run, or None if none can answer."""
    reason: str
    backend: str
    seconds: float
    bytes: float
    estimates: dict[str, Estimate]
    """By method."""

    qubits: int
    simulated_qubits: int
    """That are left once it is simplified for the question."""
    gates: int
    depth: int
    non_clifford: int
    """Gates, by their matrices."""
    clifford_share: float
    entanglement_bound: int
    """On log2 of the Schmidt rank, across any cut in qubit order."""
    parts: int
    """Sets of qubits that no operation joins, idle ones left out."""
    coupled_pairs: int
    max_degree: int
    connectivity: str
    """Its shape in a word, such as "line" or "all-to-all"."""
    symmetries: tuple[str, ...]
    """What its gates conserve."""

    _derived = frozenset({"_explanation"})

    def __init__(self, result: Any) -> None:
        found, traits = result.analysis, result.analysis.traits
        report = Report.read(result.report)
        self.method = text(result.method) if result.method else None
        self.reason, self.seconds, self.bytes = text(found.reason), found.seconds, found.bytes
        self.backend, self._explanation = report.backend, report.explanation
        self.estimates = {
            text(one.method): Estimate(bool(one.is_out), one.seconds, one.bytes, text(one.note))
            for one in found.estimates[0 : found.estimate_count]
        }
        self.qubits, self.simulated_qubits = traits.qubits, traits.simulated_qubits
        self.gates, self.depth, self.parts = traits.gates, traits.depth, traits.parts
        self.non_clifford, self.clifford_share = traits.non_clifford, traits.clifford_share
        self.entanglement_bound = traits.entanglement_bound
        self.coupled_pairs, self.max_degree = traits.coupled_pairs, traits.max_degree
        self.connectivity = text(traits.connectivity)
        self.symmetries = tuple(filter(None, text(traits.symmetries).split(", ")))

    def _store(self) -> State:
        return {"explanation": self._explanation}

    def _restore(self, state: State) -> None:
        self._explanation = state["explanation"]

    def explain(self) -> str:
        """The choice, the traits, and each method's estimate or the reason it is out."""
        return self._explanation

    __str__ = explain

    def __repr__(self) -> str:
        if self.method is None:
            return f"<Analysis: no method can answer for {self.qubits} qubits>"
        return f"<Analysis: {self.qubits} qubits by {self.method}, in about {self.seconds:.2g} s>"
