"""Many circuits, or many rows of values for one, here or on an executor."""

from __future__ import annotations

import itertools
import math
import operator
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from undula import _observables, errors
from undula._circuit_binding import input_values
from undula._circuit_builder import Circuit
from undula._circuit_input import load
from undula._circuit_results import Expectation
from undula._core import lib
from undula._executors import Workers, results_of
from undula._options import Options
from undula._precision import in_double, take_policy
from undula.noise import as_option, as_text

_SEEDS = 2**63
_SEED_STRIDE = 0x9E3779B97F4A7C15
_ROW = re.compile(r"(?<=\brow )\d+(?= of inputs: )")  # as the library names one


class Entry(NamedTuple):
    """One circuit of a batch, in a form that needs no file and no other package."""

    circuit: Circuit
    values: NDArray[np.float64]
    """Its last axis is the inputs."""
    keywords: dict[str, Any]
    label: str = ""
    """What starts a message about it."""
    first_row: int = 0
    """Among all the rows of its circuit, if it has only some."""

    @property
    def rows(self) -> NDArray[np.float64]:
        return self.values.reshape(math.prod(self.values.shape[:-1]), self.values.shape[-1])

    def each_row(self) -> Iterator[Entry]:
        for index, row in enumerate(self.rows):
            named = f"row {index} of inputs: " if self.values.ndim > 1 else ""
            yield self._replace(values=row, label=self.label + named)

    def with_seed(self, seed: int | None) -> Entry:
        return self._replace(keywords=self.keywords | {"seed": seed})


def seeds(seed: Any) -> Iterator[int]:
    """One for each run of a batch, starting with the batch's own."""
    if isinstance(seed, np.random.Generator):
        seed = seed.integers(_SEEDS)
    try:
        first = secrets.randbits(53) if seed is None else operator.index(seed)
    except TypeError:
        raise errors.InputTypeError(f"the seed is {seed!r}; give a whole number") from None
    return ((first + i * _SEED_STRIDE) % _SEEDS for i in itertools.count())


def _seeds_if_any(seed: Any) -> Iterator[int | None]:
    """Without one each run draws its own, on which MPI ranks then agree."""
    return itertools.repeat(None) if seed is None else seeds(seed)


@contextmanager
def _naming(label: str, first_row: int = 0) -> Iterator[None]:
    try:
        yield
    except errors.Error as error:
        if label or first_row:
            error.args = (label + _ROW.sub(lambda row: str(first_row + int(row[0])), str(error)),)
        raise


def _inputs_of_each(inputs: Any, count: int) -> Sequence[Any]:
    if inputs is None or isinstance(inputs, Mapping):
        return [inputs] * count
    if not isinstance(inputs, (list, tuple)) and not getattr(inputs, "ndim", 0):
        raise errors.InputTypeError(f"inputs is {inputs!r}; give a list, with each circuit's")
    if len(inputs) != count:
        raise errors.InputError(
            f"inputs has {len(inputs)} entries for {count} circuit(s); give one for each, or one "
            "mapping for all"
        )
    return inputs if isinstance(inputs, (list, tuple)) else list(np.asarray(inputs))


def entries_of(circuits: Any, inputs: Any, keywords: dict[str, Any], executor: Any) -> list[Entry]:
    """Of a list of circuits, or of one."""
    keywords = dict(keywords)
    noise, policy = keywords.pop("noise", None), take_policy(keywords)
    options = Options(lib.undula_circuit_options_create, keywords)
    if noise is not None:
        keywords["noise"] = as_option(noise) if executor is None else as_text(noise)
    if policy is not None and not callable(policy):
        policy = list(policy)
    is_list = isinstance(circuits, (list, tuple))
    sources = circuits if is_list else [circuits]
    loaded: dict[int, tuple[Circuit, dict[str, Any]]] = {}
    entries = []
    for index, own in enumerate(_inputs_of_each(inputs, len(sources)) if is_list else [inputs]):
        source, label = sources[index], f"circuit {index}: " if is_list else ""
        with _naming(label):
            if id(source) not in loaded:
                circuit = load(source, options)
                flags = {} if policy is None else {"in_double": in_double(policy, circuit)}
                loaded[id(source)] = circuit, keywords | flags
            circuit, chosen = loaded[id(source)]
            values = circuit._unchanged(input_values, circuit._handle, own)
        entries.append(Entry(circuit, np.empty(0) if values is None else values, chosen, label))
    if keywords.get("checkpoint") is not None and sum(len(entry.rows) for entry in entries) > 1:
        raise errors.InputError("checkpoint is for one run, not a batch; give each its own call")
    return entries


def _ask(question: Callable[..., Any], entry: Entry, *subjects: Any) -> Any:
    with _naming(entry.label, entry.first_row):
        return question(entry.circuit, *subjects, inputs=entry.values, **entry.keywords)


def ask_each_row(
    question: Callable[..., Any], entries: Sequence[Entry], keywords: dict[str, Any], executor: Any
) -> list[Any]:
    """A run for each row of each entry, each with a seed of its own."""
    own_seeds = _seeds_if_any(keywords.get("seed"))
    works = (
        partial(_ask, question, row.with_seed(next(own_seeds)))
        for entry in entries
        for row in entry.each_row()
    )
    count = sum(len(entry.rows) for entry in entries)
    return list(results_of(works, count, executor, keywords.get("quiet")))


def with_observables(
    entries: Sequence[Entry], sources: Any, observables: object, seed: Any
) -> list[tuple[Entry, Any]]:
    """Each entry also gets a seed of its own, if the batch has one."""
    listed = sources if isinstance(sources, (list, tuple)) else [sources]
    names_qubits = any(hasattr(source, "all_qubits") for source in listed)  # as Cirq's do
    shared = observables if names_qubits else _observables.read(observables)
    return [
        (entry.with_seed(own), _observables.read(shared, source))
        for entry, source, own in zip(entries, listed, _seeds_if_any(seed), strict=False)
    ]


def find_expectations(
    question: Callable[..., Expectation],
    asked: Sequence[tuple[Entry, Any]],
    executor: Any,
    quiet: object,
) -> list[Expectation]:
    """For each entry and its observables. Rows share their entry's seed, as in one run."""
    if executor is None:
        works = (partial(_ask, question, *pair) for pair in asked)
        return list(results_of(works, len(asked), None, quiet))
    started, total = time.perf_counter(), sum(len(entry.rows) for entry, _ in asked)
    with Workers(executor, quiet=quiet) as workers:
        parts = [_parts_of(entry, workers, total) for entry, _ in asked]
        works = (
            partial(_ask, question, part, observables)
            for own, (_, observables) in zip(parts, asked, strict=True)
            for part in own
        )
        answers = iter(list(workers.each(works, sum(map(len, parts)))))
    seconds = time.perf_counter() - started
    return [
        _joined(list(itertools.islice(answers, len(own))), entry.values.shape[:-1], seconds)
        for own, (entry, _) in zip(parts, asked, strict=True)
    ]


def _parts_of(entry: Entry, workers: Workers, total: int) -> list[Entry]:
    rows, entry = entry.rows, entry.with_seed(next(seeds(entry.keywords.get("seed"))))
    pieces = workers.pieces(len(rows), len(rows) / max(total, 1))
    if len(pieces) == 1:
        return [entry]
    return [entry._replace(values=rows[piece], first_row=piece.start) for piece in pieces]


def _joined(parts: list[Expectation], rows: tuple[int, ...], seconds: float) -> Expectation:
    whole = parts[0]
    if len(parts) == 1:
        return whole
    for name in ("value", "standard_error", "_gradient"):
        if getattr(whole, name) is not None:
            joined = np.concatenate([getattr(part, name) for part in parts])
            setattr(whole, name, joined.reshape(rows + joined.shape[1:]))
    whole.error_bound = max(part.error_bound for part in parts)
    ways = ", ".join(dict.fromkeys(f"by {part.method} on {part.backend}" for part in parts))
    heading = f"executor: {math.prod(rows)} rows in {len(parts)} tasks, {ways}; the first follows"
    explanation = f"{heading}\n{whole.explain()}"
    whole._report = replace(whole._report, explanation=explanation, seconds=seconds)
    return whole
