"""What the backend and the primitives share: one job's settings, and its circuits."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from qiskit import QuantumCircuit

import undula
from undula import _qiskit_options, _qiskit_saves, errors, noise
from undula._circuit_batch import seeds
from undula._core import lib
from undula._executors import results_of
from undula._options import Options


def _measures(circuit: Any) -> bool:
    """If it does not, Aer gives no counts, where Undula would measure every qubit."""
    if not circuit.num_clbits:
        return False
    if "measure" in circuit.count_ops():
        return True
    operations = (instruction.operation for instruction in circuit.data if instruction.clbits)
    return any(
        inner is not None and _measures(inner)
        for operation in operations
        for inner in getattr(operation, "blocks", None) or [getattr(operation, "definition", None)]
    )


class Experiment:
    """A QuantumCircuit, converted."""

    def __init__(self, source: Any, quiet: bool | None) -> None:
        rest, self.saves = _qiskit_saves.split(source)
        self.circuit = undula.Circuit.load(rest, quiet=quiet)
        self.inputs = self.circuit.inputs
        self.has_outcomes = _measures(rest)


def _contents(circuit: Any) -> list[Any] | None:
    """All that a conversion depends on; or None if an instruction could change unseen."""
    contents = [list(circuit.qubits), list(circuit.clbits), circuit.cregs[:], circuit.global_phase]
    for item in circuit.data:
        name = item.name
        if not item.is_standard_gate() and name not in ("measure", "barrier"):
            return None
        contents += name, item.label, item.qubits, item.clbits, item.params
    return contents


# By a circuit's id, for as long as it lives. An optimiser sends the same one in job after job.
_kept: dict[int, tuple[list[Any], Experiment]] = {}


def _convert(source: Any, quiet: bool | None) -> Experiment:
    if not isinstance(source, QuantumCircuit):
        raise errors.InputTypeError(f"give QuantumCircuits, not {type(source).__name__}")
    contents = _contents(source) if source.num_parameters else None
    if contents is None:
        return Experiment(source, quiet)
    kept = _kept.get(id(source))
    if kept is None:
        weakref.finalize(source, _kept.pop, id(source), None)
    if kept is None or kept[0] != contents:
        kept = _kept[id(source)] = contents, Experiment(source, quiet)
    return kept[1]


class Run:
    """One job."""

    def __init__(self, options: Mapping[str, Any], fields: Mapping[str, Any]) -> None:
        known = {name: value for name, value in fields.items() if name in _qiskit_options.DEFAULTS}
        self.options = _qiskit_options.updated(options, known)
        self.keywords = _qiskit_options.keywords(self.options)
        for name in fields.keys() - known.keys():  # as Aer passes over them, old scripts have them
            self.notify(f"{_qiskit_options.unknown_option(name)}, so it was ignored")
        if self.options["noise_model"] is not None:
            spell = noise.as_option if self.options["executor"] is None else noise.as_text
            self.keywords["noise"] = spell(self.options["noise_model"])
        self._seeds = seeds(self.options["seed_simulator"])
        self._experiments: dict[int, Experiment] = {}

    def __getstate__(self) -> dict[str, Any]:
        """What a worker needs, which is given its circuit and its seed."""
        left_out = dict.fromkeys(["executor", "noise_model", "target", "seed_simulator"])
        return {"options": self.options | left_out, "keywords": self.keywords}

    def results_of(self, works: Sequence[Callable[[], Any]]) -> Generator[Any, None, None]:
        return results_of(works, len(works), self.options["executor"], self.options["quiet"])

    def notify(self, message: str) -> None:
        Options(lib.undula_circuit_options_create, {"quiet": self.options["quiet"]}).notify(message)

    def load(self, circuit: Any) -> Experiment:
        """The caller holds the job's circuits until it ends, so no two share an id."""
        if id(circuit) not in self._experiments:
            self._experiments[id(circuit)] = _convert(circuit, self.options["quiet"])
        return self._experiments[id(circuit)]

    def next_seed(self) -> int | None:
        """None where ranks would each draw their own, and so seem to have different jobs."""
        is_left = self.options["seed_simulator"] is None and undula.rank_count() > 1
        return None if is_left else next(self._seeds)

    def sample(self, experiment: Experiment, inputs: Any, seed: int | None, **more: Any) -> Any:
        more |= self.keywords | {"inputs": inputs, "seed": seed}
        return _qiskit_options.ask(undula.simulate, experiment.circuit, **more)

    def keywords_for_averages(self, seed: int | None) -> dict[str, Any]:
        """Only trajectories have a use for shots."""
        keywords = self.keywords | {"seed": seed}
        may_sample = "noise" in keywords or keywords["method"] != "auto"
        if may_sample and self.options["shots"] != _qiskit_options.DEFAULTS["shots"]:
            keywords["shots"] = self.options["shots"]
        return keywords


def metadata(runs: list[Any]) -> dict[str, Any]:
    """Of the results that make up one answer."""
    if not runs:
        return {}
    return {
        "method": runs[0].method,
        "backend": runs[0].backend,
        "device": runs[0].device,
        "precision": runs[0].precision,
        "error_bound": max(run.error_bound for run in runs),
        "time_taken": sum(run.seconds for run in runs),
        "explanation": runs[0].explain(),
    }
