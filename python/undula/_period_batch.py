"""Searching many light curves."""

from __future__ import annotations

import glob
import json
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from undula import errors
from undula._core import check, encode, ffi, lib, message_text, text
from undula._options import Options, RowCounter, keep_exception
from undula._period_batch_parquet import (
    holds_results,
    is_count,
    is_text,
    parquet_by_lines,
    parquet_path,
)
from undula._period_curve import (
    ColumnMap,
    LightCurve,
    MultiBandLightCurve,
    curve_handle,
    period_options,
)
from undula._period_settings import AnySettings, GridSpec, keywords_by_method
from undula._period_table import ParquetParts, is_table, table_columns
from undula._period_table_parquet import is_parquet
from undula._pickling import public
from undula._ranks import one_writer

if TYPE_CHECKING:
    from undula._period_batch_lender import Lender

__all__ = ["BatchSummary", "batch_periodograms"]

_PATH = (str, os.PathLike)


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


def _on_curve_notice(context: Any, message: Any) -> None:
    ffi.from_handle(context).notices.append(ffi.string(message))


def _on_table_part(context: Any, columns: Any, rows: Any) -> int:
    columns[0], rows[0] = ffi.from_handle(context).take()
    return 0


def _on_batch_tend(context: Any, waiting: int) -> int:
    ffi.from_handle(context).tend(waiting)
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_batch_row)
ffi.def_extern(error=1, onerror=keep_exception)(_on_table_part)
ffi.def_extern(error=1, onerror=keep_exception)(_on_batch_tend)
ffi.def_extern(onerror=keep_exception)(_on_curve_notice)


class _Reading(Options):
    """Options for making curves, whose notices go to their rows instead of becoming warnings."""

    def __init__(self, options: Options) -> None:
        vars(self).update(vars(options))
        self.notices: list[bytes] = []
        self.interruption: BaseException | None = None

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        context = ffi.new_handle(self)
        lib.undula_options_on_notice(self.handle, lib._on_curve_notice, context)
        status = function(*arguments)
        if self.interruption is not None:
            raise self.interruption
        check(status)

    def notify(self, message: str) -> None:
        self.notices.append(message.encode("utf-8", "replace"))


def _is_pair(entry: object) -> bool:
    """Whether it is (key, curve), and not (time, value)."""
    is_two = isinstance(entry, (tuple, list)) and len(entry) == 2
    return is_two and isinstance(entry[0], (str, bytes, int, np.integer))  # type: ignore[index]


def _names_id_column(inputs: object) -> bool:
    """Whether it is (table, column), and not two inputs."""
    if not (isinstance(inputs, tuple) and len(inputs) == 2 and isinstance(inputs[1], str)):
        return False
    if isinstance(inputs[0], _PATH):
        return not os.path.exists(inputs[1]) and not set(inputs[1]) & set("./*?")
    return is_table(inputs[0])


def _entries(inputs: Any, has_ids: bool) -> Iterable[Any]:
    if isinstance(inputs, _PATH):
        pattern = os.fspath(inputs)
        if os.path.exists(pattern) or not ("**" in pattern or is_parquet(pattern)):
            return [inputs]
        found = sorted(filter(os.path.isfile, glob.iglob(pattern, recursive=True)))
        if not found:
            raise errors.MissingFileError(f"no file matches {pattern}")
        return found
    if isinstance(inputs, (LightCurve, MultiBandLightCurve)) or (has_ids and is_table(inputs)):
        return [inputs]
    if isinstance(inputs, Mapping):
        return [(key if isinstance(key, bytes) else str(key), inputs[key]) for key in inputs]
    if is_table(inputs):
        raise errors.InputError("a table of many curves needs its ids: give (table, column)")
    if not isinstance(inputs, Iterable):
        raise errors.InputTypeError(
            "inputs must be a path, a pattern, (table, id column), or curves in a list, a dict or "
            f"a generator, not {type(inputs).__name__}"
        )
    return inputs


def _add_failure(batch: Any, key: bytes, error: Exception) -> int:
    return int(
        lib.undula_period_batch_add_failure(batch, key, str(error).encode("utf-8", "replace"))
    )


class _Feeder:
    """Gives the library one input at a time."""

    def __init__(self, options: Options, has_ids: bool, sink: Path | None) -> None:
        self._reading = _Reading(options)
        self._has_ids = has_ids
        self._sink = sink

    def add(self, batch: Any, index: int, entry: Any) -> int:
        key = None
        if _is_pair(entry):
            key, entry = entry
            key = encode(key if isinstance(key, bytes) else str(key))
        if isinstance(entry, _PATH) and not is_parquet(entry):
            return int(lib.undula_period_batch_add_path(batch, key or ffi.NULL, encode(entry)))
        if is_parquet(entry) and self._is_sink(entry):
            if holds_results(Path(entry)):
                return 0  # a rerun's pattern takes in what the first run wrote
            raise errors.InputError(f"{entry} is both a light curve and an output")
        if self._has_ids and is_parquet(entry):
            try:
                parts = ParquetParts(entry)
            except errors.InputError as error:
                return _add_failure(batch, encode(Path(entry).stem), error)
            status = lib.undula_period_batch_add_table_parts(
                batch, parts.count, lib._on_table_part, ffi.new_handle(parts)
            )
            if parts.interruption is not None:
                raise parts.interruption
            return int(status)
        if self._has_ids and is_table(entry):
            table = table_columns(entry, getattr(self._reading, "given", ()))
            return int(
                lib.undula_period_batch_add_table(batch, table.columns, table.count, table.rows)
            )
        if key is None:
            key = encode(Path(entry).stem if is_parquet(entry) else str(index))
        self._reading.notices.clear()
        try:
            curve = curve_handle(entry, self._reading)
        except (errors.InputError, errors.LimitError) as error:
            return _add_failure(batch, key, error)
        return int(
            lib.undula_period_batch_add_curve(batch, key, curve, b"\n".join(self._reading.notices))
        )

    def _is_sink(self, path: Any) -> bool:
        sink = self._sink
        return sink is not None and sink.exists() and Path(path).resolve() == sink.resolve()


def _run(
    entries: Iterable[Any],
    searches: Sequence[Options],
    output: Mapping[str, Any],
    feeder: _Feeder,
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
    if _names_id_column(inputs):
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
    entries = _entries(inputs, has_ids)

    if sink is not None and not isinstance(sink, _PATH):
        raise errors.InputTypeError(f"sink must be a path, not {sink!r}")
    parquet = parquet_path(Path(sink)) if sink else None
    feeder = _Feeder(period_options(next(iter(keywords.values())), columns), has_ids, parquet)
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
    if isinstance(inputs, _PATH) and results.lacks_file and counts[0] == 1:
        raise errors.MissingFileError(results.errors[0][1])
    rows, place = (results.rows, None) if sink is None else (None, os.fspath(sink))
    asked_of = tuple(keywords), backend or "auto"
    return BatchSummary(
        *counts, *asked_of, place, results.errors, rows, time.perf_counter() - started
    )
