"""Qiskit's V2 primitives."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BaseEstimatorV2, BasePrimitiveJob, BaseSamplerV2, containers
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.providers import JobStatus

import undula
from undula import _observables, errors
from undula._circuit_batch import Entry, find_expectations
from undula._qiskit_backend import UndulaSimulator
from undula._qiskit_options import ask
from undula._qiskit_run import Experiment, Run, metadata


@dataclass
class SamplerOptions:
    backend_options: dict[str, Any] = field(default_factory=dict)
    run_options: dict[str, Any] = field(default_factory=dict)


@dataclass
class EstimatorOptions(SamplerOptions):
    default_precision: float = 0.0


class _Job(BasePrimitiveJob):  # type: ignore[misc]
    """It is done from the start."""

    def __init__(self, results: list[Any]) -> None:
        super().__init__(str(uuid.uuid4()))
        self._result = containers.PrimitiveResult(results, metadata={"version": 2})

    def result(self) -> Any:
        return self._result

    def status(self) -> Any:
        return JobStatus.DONE

    def done(self) -> bool:
        return True

    def running(self) -> bool:
        return False

    in_final_state = done
    cancelled = cancel = running


class _Primitive:
    def __init__(self, kind: type, options: Mapping[str, Any] | None, seed: Any) -> None:
        names = [entry.name for entry in fields(kind)]
        for name in (options or {}).keys() - names:
            raise errors.InputError(f"options has {name!r}; it takes {', '.join(names)}")
        self._options = kind(**options or {})
        self._seed = seed
        self._backend = UndulaSimulator(**self._options.backend_options)

    @classmethod
    def from_backend(cls, backend: Any, **keywords: Any) -> Any:
        """With a simulator's options, or a device's noise."""
        primitive = cls(**keywords)
        own = primitive.options.backend_options
        is_ready = isinstance(backend, UndulaSimulator) and not own
        primitive._backend = backend if is_ready else UndulaSimulator.from_backend(backend, **own)
        return primitive

    @property
    def options(self) -> Any:
        """`backend_options` made the simulator; `run_options` go to each of its runs."""
        return self._options

    @property
    def seed(self) -> Any:
        return self._seed

    def _begin(self) -> Run:
        seed = {} if self._seed is None else {"seed_simulator": self._seed}
        return Run(vars(self._backend.options), self._options.run_options | seed)


def _rows(pub: Any, experiment: Experiment) -> NDArray[np.float64]:
    names, values = experiment.inputs, pub.parameter_values
    return np.reshape(values.as_array(names) if names else (), (values.size, len(names)))


def _about(pub: Any, runs: list[Any]) -> dict[str, Any]:
    return {"circuit_metadata": pub.circuit.metadata, "simulator_metadata": metadata(runs)}


class SamplerV2(_Primitive, BaseSamplerV2):  # type: ignore[misc]
    """Takes the place of Aer's, and of Qiskit's `StatevectorSampler`.

    `options` may hold `backend_options` and `run_options`, both of which are `UndulaSimulator`'s.
    """

    def __init__(
        self,
        *,
        default_shots: int = 1024,
        seed: int | np.random.Generator | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(SamplerOptions, options, seed)
        self._default_shots = default_shots

    @property
    def default_shots(self) -> int:
        return self._default_shots

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> _Job:
        """It returns when the job is done, and raises any error itself."""
        shots = self._default_shots if shots is None else shots
        coerced = [SamplerPub.coerce(pub, shots) for pub in pubs]
        run = self._begin()
        works = [_samplings(run, pub) for pub in coerced]
        with closing(run.results_of([work for own in works for work in own])) as results:
            pairs = zip(coerced, works, strict=True)
            return _Job([_gather(run, pub, islice(results, len(own))) for pub, own in pairs])


def _samplings(run: Run, pub: Any) -> list[Callable[[], Any]]:
    experiment = run.load(pub.circuit)
    return [
        partial(run.sample, experiment, inputs, run.next_seed(), shots=pub.shots, memory=True)
        for inputs in (_rows(pub, experiment) if experiment.has_outcomes else ())
    ]


def _gather(run: Run, pub: Any, results: Iterable[Any]) -> Any:
    circuit = pub.circuit
    if not circuit.cregs:
        run.notify("a circuit has no classical register, so its result is empty; add measurements")
    columns = {r.name: [-1 - circuit.find_bit(bit).index for bit in r] for r in circuit.cregs}
    arrays = {
        name: np.zeros((pub.size, pub.shots, (len(places) + 7) // 8), np.uint8)
        for name, places in columns.items()
    }
    runs: list[Any] = []
    for row, result in enumerate(results):
        outcomes, result._outcomes = result._outcomes, None
        runs.append(result)
        letters = outcomes.letters()
        bits = letters[:, letters[0] != ord(" ")] & 1
        for name, places in columns.items():
            packed = np.packbits(bits[:, places], axis=1, bitorder="little")[:, ::-1]
            arrays[name][row] = packed.take(outcomes.records, axis=0)
    data = {
        name: containers.BitArray(array.reshape(*pub.shape, *array.shape[1:]), len(columns[name]))
        for name, array in arrays.items()
    }
    return containers.SamplerPubResult(
        containers.DataBin(**data, shape=pub.shape), {"shots": pub.shots, **_about(pub, runs)}
    )


class EstimatorV2(_Primitive, BaseEstimatorV2):  # type: ignore[misc]
    """Takes the place of Aer's, and of Qiskit's `StatevectorEstimator`.

    At a precision of 0 the values are exact, unless they are means over trajectories. Any other is
    the standard deviation of Gaussian noise that is added to them. `options` may hold
    `default_precision`, and `UndulaSimulator`'s `backend_options` and `run_options`.
    """

    def __init__(
        self,
        *,
        default_precision: float | None = None,
        seed: int | np.random.Generator | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(EstimatorOptions, options, seed)
        if default_precision is not None:
            self._options.default_precision = default_precision

    @property
    def default_precision(self) -> float:
        return float(self._options.default_precision)

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> _Job:
        """It returns when the job is done, and raises any error itself."""
        precision = self.default_precision if precision is None else precision
        coerced = [EstimatorPub.coerce(pub, precision) for pub in pubs]
        run = self._begin()
        plans = [_plan(run, pub) for pub in coerced]
        asked = [question for plan in plans for question in plan.questions]
        question, options = partial(ask, undula.expectation), run.options
        runs = iter(find_expectations(question, asked, options["executor"], options["quiet"]))
        return _Job([_estimate(plan, list(islice(runs, len(plan.places)))) for plan in plans])


def _blocks(pub: Any) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
    """Rows of values that are asked for the same observables; those; and the places of the
    answers, a row for each row."""
    if not pub.size:
        return
    everywhere = np.zeros(pub.shape, int)
    rows, observables = (
        (np.arange(part.size).reshape(part.shape) + everywhere).ravel()
        for part in (pub.parameter_values, pub.observables)
    )
    places = np.argsort(rows, kind="stable").reshape(pub.parameter_values.size, -1)
    firsts = observables[places[:, 0]]  # in a broadcast, the first observable settles the rest
    for first in dict.fromkeys(firsts.tolist()):
        chosen = np.flatnonzero(firsts == first)
        yield chosen, observables[places[chosen[0]]], places[chosen]


@dataclass
class _Plan:
    pub: Any
    questions: list[tuple[Entry, Any]] = field(default_factory=list)
    places: list[NDArray[Any]] = field(default_factory=list)
    """Of the answers to each."""
    seed: int | None = None
    """Of the noise that is added."""


def _plan(run: Run, pub: Any) -> _Plan:
    experiment, plan = run.load(pub.circuit), _Plan(pub)
    inputs, observables = _rows(pub, experiment), pub.observables.sparse_observables_array().ravel()
    for rows, asked, places in _blocks(pub):
        entry = Entry(experiment.circuit, inputs[rows], run.keywords_for_averages(run.next_seed()))
        plan.questions.append((entry, _observables.read(observables[asked])))
        plan.places.append(places)
    plan.seed = run.next_seed() if pub.precision else None
    return plan


def _estimate(plan: _Plan, runs: list[Any]) -> Any:
    pub = plan.pub
    values, deviations = np.empty(pub.size), np.empty(pub.size)
    for places, found in zip(plan.places, runs, strict=True):
        values[places], deviations[places] = found.value, found.standard_error
    if pub.precision:
        values = np.random.default_rng(plan.seed).normal(values, pub.precision)
        deviations = np.hypot(deviations, pub.precision)
    data = {"evs": values.reshape(pub.shape), "stds": deviations.reshape(pub.shape)}
    return containers.PubResult(
        containers.DataBin(**data, shape=pub.shape),
        {"target_precision": pub.precision, **_about(pub, runs)},
    )
