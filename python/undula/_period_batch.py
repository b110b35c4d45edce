"""Searching many light curves."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from undula import errors
from undula._core import ffi, lib, message_text, text
from undula._options import Options, RowCounter, keep_exception
from undula._period_batch_inputs import PATH, Feeder, entries_of, names_id_column
from undula._period_batch_parquet import (
    is_count,
    is_text,
    parquet_by_lines,
    parquet_path,
)
from undula._period_options import ColumnMap, period_options
from undula._period_settings import AnySettings, GridSpec, keywords_by_method
from undula._pickling import public
from undula._ranks import one_writer

if TYPE_CHECKING:
    from undula._period_batch_lender import Lender

__all__ = ["BatchSummary", "batch_periodograms"]


@public
@dataclass
class BatchSummary:
    """What `batch_periodograms` did. A row is one method's result for one curve."""

    n_inputs: int
    """Curves."""
    n_done: int
    n_failed: int
    n_skipped: int
    """Rows that the sink held already."""
    methods: tuple[str, ...]
    device: str
    """The backend that was asked for. Each row names the one that ran."""
    sink: str | None
    errors: list[tuple[str, str]] = field(default_factory=list)
    """The key and the message of each failure."""
    rows: list[dict[str, Any]] | None = field(default=None, repr=False)
    """In the order of the inputs; None if they went to a sink."""
    seconds: float = field(default=math.nan, compare=False, repr=False)

    @property
    def backend(self) -> str:
        """The same as `device`."""
        return self.device


class _Results:
    """What the library hands over."""

    def __init__(self, counter: RowCounter | None) -> None:
        self._counter = counter
        self.rows: list[dict[str, Any]] = []
        self.errors: list[tuple[str, str]] = []
        self.lacks_file = False
        self.interruption: BaseException | None = None
        self._decoder = json.JSONDecoder(object_hook=self._object)
        # For each list of names: one copy for the rows to share, and those whose null is a NaN.
        self._layouts: dict[tuple[str, ...], tuple[tuple[str, ...], list[str]]] = {}

    def take(self, row: Any) -> None:
        if self._counter:
            self._counter.count()
        key = os.fsdecode(ffi.string(row.key))
        if row.status:
            self.errors.append((key, message_text(row.error)))
            self.lacks_file = text(row.error_cause) == "missing_file"
        elif line := ffi.string(row.json):
            found: dict[str, Any] = self._decoder.raw_decode(line.decode())[0]
            found["key"], found["file"] = key, os.fsdecode(ffi.string(row.file))
            self.rows.append(found)

    def _object(self, members: dict[str, Any]) -> dict[str, Any]:
        columns = tuple(members)
        if columns not in self._layouts:
            self._layouts[columns] = columns, [name for name in columns if not _may_be_none(name)]
        shared, numeric = self._layouts[columns]
        found = dict(zip(shared, members.values(), strict=True))
        for name in numeric:
            if found[name] is None:
                found[name] = math.nan
        return found


def _may_be_none(column: str) -> bool:
    return column == "echo_of" or is_count(column) or is_text(column)


def _on_batch_row(context: Any, row: Any) -> int:
    ffi.from_handle(context).take(row)
    return 0


def _on_batch_tend(context: Any, waiting: int) -> int:
    ffi.from_handle(context).tend(waiting)
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_batch_row)
ffi.def_extern(error=1, onerror=keep_exception)(_on_batch_tend)


def _run(
    entries: Iterable[Any],
    searches: Sequence[Options],
    output: Mapping[str, Any],
    feeder: Feeder,
    lender: Lender | None,
) -> tuple[_Results, tuple[int, int, int, int]]:
    counter = None if isinstance(entries, Sized) else searches[0].count_instead()
    results = _Results(counter)
    context = ffi.new_handle(results)
    out = ffi.new("undula_period_batch **")
    expected = len(entries) if isinstance(entries, Sized) else 0
    handles = [search.handle for search in searches]
    chosen = Options(lib.undula_period_batch_options_create, output)

    def feed() -> int:
        status: int = lib.undula_period_batch_create(
            handles, len(handles), chosen.handle, expected, lib._on_batch_row, context, out
        )
        if lender and not status:
            status = lender.take_over(out[0], output)
        for index, entry in enumerate(() if status else entries):
            if status := feeder.add(out[0], index, entry):
                break
        status = status or lib.undula_period_batch_finish(out[0])
        if interruption := results.interruption or (lender and lender.interruption):
            raise interruption
        return status

    try:
        searches[0].call(feed)
        done = lib.undula_period_batch_summarize(out[0])
        return results, (done.n_inputs, done.n_done, done.n_failed, done.n_skipped)
    finally:
        lib.undula_period_batch_destroy(out[0])
        if counter:
            counter.close_bar()


def batch_periodograms(
    inputs: Any,
    method: str | Sequence[str] = "GLS",
    *,
    backend: str | None = None,
    device: str | None = None,
    workers: int | None = None,
    grid: GridSpec | None = None,
    settings: AnySettings = None,
    columns: ColumnMap | None = None,
    domain: str | None = None,
    band_column: str | None = None,
    sink: str | os.PathLike[str] | None = None,
    n_best: int | None = None,
    store_raw: bool = False,
    resume: bool = True,
    chunk_size: int | None = None,
    wide: bool = True,
    downsample_points: int | None = None,
    shard: str | None = None,
    executor: Any = None,
    **options: Any,
) -> BatchSummary:
    """Search many light curves, in parallel and in bounded memory.

    `inputs` is a path, a folder, a pattern or (table, id column); or a list, dict or generator of
    what `periodogram` takes, each of which may be a pair (key, curve). A curve that fails is listed
    in `errors`, and the others go on.

    `sink` is a .csv, .jsonl or .parquet file, or a folder for Parquet. With `resume`, the curves
    that it holds are skipped, or fail if their points have changed since. Without a sink the rows
    are returned. A `wide` row has the keys period_1, period_2 and so on; otherwise it lists its
    peaks, as `undula period` does.

    `shard="I/N"` searches one of N parts of the curves, into a file beside the sink; a call without
    it joins those files. Under `mpirun` the ranks share the curves, and all get the same result.

    `options` are those of `periodogram` and of `best_periods`. `device` stands for `backend`,
    `workers` for `threads`, and `sink` for `output`. `chunk_size` has no effect, since launches are
    sized by their bytes.

    An `executor`, of `concurrent.futures` or a Dask client, does the searching, and `threads` are
    then those of each of its tasks. The rows and the sink stay here.
    """
    del chunk_size
    started = time.perf_counter()
    if (path := options.pop("output", None)) is not None:
        if sink is not None:
            raise errors.InputError("sink and output are one option; give only one of them")
        sink = path
    if names_id_column(inputs):
        inputs, options["id_column"] = inputs
    if device is not None and backend in (None, "auto"):
        backend = device
    named = {"backend": backend, "workers": workers, "domain": domain, "band_column": band_column}
    named |= {"n_best": n_best}
    if workers is not None and options.get("threads") is not None:
        raise errors.InputError("workers and threads are one option; give only one of them")
    for name, value in named.items():
        if value is not None:
            options["threads" if name == "workers" else name] = value
    keywords = keywords_by_method(options.pop("methods", method), grid, settings, options)
    searches = [period_options(each, columns) for each in keywords.values()]
    has_ids = options.get("id_column") is not None
    entries = entries_of(inputs, has_ids)

    if sink is not None and not isinstance(sink, PATH):
        raise errors.InputTypeError(f"sink must be a path, not {sink!r}")
    parquet = parquet_path(Path(sink)) if sink else None
    feeder = Feeder(period_options(next(iter(keywords.values())), columns), has_ids, parquet)
    if downsample_points is None:
        each = settings.values() if isinstance(settings, Mapping) else [settings]
        asked = (getattr(one, "downsample_points", 0) for one in each)
        downsample_points = max(asked, default=0) or None
    output: dict[str, object] = {"resume": resume, "store_raw": store_raw, "shard": shard}
    output |= {"downsample_points": downsample_points, "wide": wide or parquet is not None}
    with ExitStack() as stack:
        lender = None
        if executor is not None:
            from undula._period_batch_lender import Lender  # late, since most batches have none

            lender = stack.enter_context(Lender(executor, searches))
        path = sink
        if sink and parquet:
            packs = stack.enter_context(one_writer(searches[0], sink)) and shard is None
            path = stack.enter_context(parquet_by_lines(Path(sink), parquet, resume, packs))
        results, counts = _run(entries, searches, output | {"output": path}, feeder, lender)
    if isinstance(inputs, PATH) and results.lacks_file and counts[0] == 1:
        raise errors.MissingFileError(results.errors[0][1])
    rows, place = (results.rows, None) if sink is None else (None, os.fspath(sink))
    asked_of = tuple(keywords), backend or "auto"
    return BatchSummary(
        *counts, *asked_of, place, results.errors, rows, time.perf_counter() - started
    )
