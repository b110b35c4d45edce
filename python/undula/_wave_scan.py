"""A wave solver's batch on an executor, in parts that take the step and the noise of the whole."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import ffi, lib, native_array
from undula._executors import Workers
from undula._wave_parameters import unmasked
from undula._wave_record import WaveRecord, read_record
from undula._wave_run import Run, new_wave

if TYPE_CHECKING:
    from undula._wave_solver import Solver

_DESCRIPTION = 16  # numbers
_LARGEST_PART = 256 << 20  # bytes, unless one member has more
_ALONG_THE_RUN = ("snapshots", "frame_positions", "pump_profile", "probe_profile")
_ON_ONE_COMPONENT = ("pump", "probe")
_BY_ROW = ("power", "peak", "centre", "width")


@dataclass(frozen=True)
class _Members:
    """Some of a batch, in C order."""

    batch: tuple[int, ...]
    rank: int
    """Of one member."""
    piece: slice

    def of(self, values: Any, leading: int = 0) -> Any:
        """Their part of what broadcasts against the field, after some `leading` axes."""
        shape = np.shape(values)
        outer, own = shape[:leading], shape[leading:][-self.rank :]
        along = shape[leading : len(shape) - len(own)]
        if math.prod(along) == 1:
            return np.reshape(values, outer + own) if along else values
        aligned = np.reshape(values, outer + (1,) * (len(self.batch) - len(along)) + along + own)
        places = np.unravel_index(np.arange(self.piece.start, self.piece.stop), self.batch)
        whole = np.broadcast_to(aligned, outer + self.batch + own)
        return whole[(slice(None),) * leading + places]

    def of_option(self, name: str, value: Any) -> Any:
        if name in _ALONG_THE_RUN:
            return value
        if name in _ON_ONE_COMPONENT:
            return replace(self, rank=self.rank - 1).of(value)
        return self.of(value, leading=int(name == "potential_frames"))

    def of_potential(self, potential: Callable[[float], Any], z: float) -> Any:
        return self.of(unmasked(potential(z), f"V({z:g})"))


def run_on(executor: Any, simu: Solver, run: Run, relaxes: bool, start: NDArray[Any]) -> WaveRecord:
    """Fills in the run's field."""
    started, rank = time.perf_counter(), len(simu._components + simu._counts)
    batch, member = start.shape[:-rank], start.shape[-rank:]
    count = math.prod(batch)
    field = run.field.reshape(count, *member)
    with Workers(executor, quiet=simu.quiet, progress=run.options.shows_progress) as workers:
        description = workers.here(partial(_describe, run, relaxes, start))
        pieces = workers.pieces(count, fewest=math.ceil(start.nbytes / _LARGEST_PART))
        parts = (_Members(batch, rank, piece) for piece in pieces)
        works = (_work(simu, run, description, relaxes, start, part) for part in parts)

        def records() -> Iterator[WaveRecord]:
            for piece, (values, record) in zip(
                pieces, workers.each(works, len(pieces)), strict=True
            ):
                field[piece] = values
                yield record

        whole = _joined(records(), pieces, batch)
    heading = f"executor: {count} member(s) in {len(pieces)} part(s); the first follows"
    explanation, seconds = f"{heading}\n{whole.explain()}", time.perf_counter() - started
    return replace(whole, _report=replace(whole._report, explanation=explanation, seconds=seconds))


def _describe(run: Run, relaxes: bool, start: NDArray[Any]) -> list[float]:
    for name in run.keywords.keys() & {"checkpoint", "shard"}:
        raise errors.InputError(f"{name} does not go with an executor; leave out one of them")
    if run.has_hooks:
        raise errors.InputError(
            "a callback sees the whole batch, so it does not go with an executor; use snapshots, "
            "measure_every or the keywords of a drive, or give each worker a solver of its own"
        )
    description = ffi.new("double[]", _DESCRIPTION)
    run.options.set("ranks", "one")
    run.execute(lambda *a: lib.ud_wave_describe_batch(*a, relaxes, description), new_wave(), start)
    return list(description)


def _work(
    simu: Solver,
    run: Run,
    description: list[float],
    relaxes: bool,
    start: NDArray[Any],
    members: _Members,
) -> Callable[[], tuple[NDArray[Any], WaveRecord]]:
    """It holds only its own members, and of the solver only what a run asks it."""
    stand_in = simu._public_class.__new__(simu._public_class)
    stand_in._start({name: simu._values[name] for name in ("backend", *simu._counts)})
    if callable(simu.V):
        stand_in._values["V"] = partial(members.of_potential, simu.V)
    keywords = {name: members.of_option(name, value) for name, value in run.keywords.items()}
    own = start.reshape(-1, *start.shape[-members.rank :])[members.piece]
    if all(np.array_equal(member, own[0]) for member in own[1:]):  # as in most scans
        own = own[:1]
    return partial(_run_part, stand_in, keywords, description, members.piece, relaxes, own)


def _run_part(
    simu: Solver,
    keywords: dict[str, Any],
    description: list[float],
    piece: slice,
    relaxes: bool,
    start: NDArray[Any],
) -> tuple[NDArray[Any], WaveRecord]:
    shape = (piece.stop - piece.start, *start.shape[1:])
    start = native_array(np.broadcast_to(start, shape), "the part")
    wave, run = new_wave(), Run(simu, keywords, np.empty_like(start))
    lib.ud_wave_run_as_part(wave, description, piece.start)
    run.execute(lib.undula_wave_ground_state if relaxes else lib.undula_wave_propagate, wave, start)
    return run.field, read_record(wave, None)


def _joined(
    records: Iterator[WaveRecord], pieces: list[slice], batch: tuple[int, ...]
) -> WaveRecord:
    parts, snapshots = [], None
    for piece, record in zip(pieces, records, strict=True):
        if (own := record.snapshots) is not None:  # which are too large to hold twice
            if snapshots is None:
                snapshots = np.empty((len(own), pieces[-1].stop, *own.shape[2:]), own.dtype)
            snapshots[:, piece] = own
        parts.append(replace(record, snapshots=None))
    longest = max(parts, key=lambda part: part.steps)
    arrays: dict[str, Any] = {} if snapshots is None else {"snapshots": snapshots}
    if longest.z is not None:
        # A part that has found its ground states stays as it is.
        rows = np.arange(len(longest.z))
        for name in _BY_ROW:
            padded = [getattr(part, name).take(rows, 0, mode="clip") for part in parts]
            arrays[name] = np.concatenate(padded, 1)
    arrays = {n: a.reshape(a.shape[:1] + batch + a.shape[2:]) for n, a in arrays.items()}
    if longest.chemical_potential is not None:
        joined = np.concatenate([part.chemical_potential for part in parts])
        joined = joined.reshape(batch + joined.shape[1:])
        arrays["chemical_potential"] = joined if joined.ndim else joined.item()
    power_in, power_out = (
        math.fsum(getattr(p, n) for p in parts) for n in ("power_in", "power_out")
    )
    seed = next((part.seed for part in parts if part.seed is not None), None)  # some have no noise
    longest = replace(longest, members=range(pieces[-1].stop), seed=seed)
    return replace(
        longest, _report=parts[0]._report, power_in=power_in, power_out=power_out, **arrays
    )
