"""The inputs of a catalogue, in their many forms, as the library takes them."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from undula import errors
from undula._core import check, encode, ffi, lib
from undula._options import Options, keep_exception
from undula._period_batch_parquet import holds_results
from undula._period_curve import LightCurve, MultiBandLightCurve, curve_handle
from undula._period_table import ParquetParts, is_table, table_columns
from undula._period_table_parquet import is_parquet

PATH = (str, os.PathLike)


def _on_curve_notice(context: Any, message: Any) -> None:
    ffi.from_handle(context).notices.append(ffi.string(message))


def _on_table_part(context: Any, columns: Any, rows: Any) -> int:
    columns[0], rows[0] = ffi.from_handle(context).take()
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_table_part)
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


def names_id_column(inputs: object) -> bool:
    """Whether it is (table, column), and not two inputs."""
    if not (isinstance(inputs, tuple) and len(inputs) == 2 and isinstance(inputs[1], str)):
        return False
    if isinstance(inputs[0], PATH):
        return not os.path.exists(inputs[1]) and not set(inputs[1]) & set("./*?")
    return is_table(inputs[0])


def entries_of(inputs: Any, has_ids: bool) -> Iterable[Any]:
    if isinstance(inputs, PATH):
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


class Feeder:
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
        if isinstance(entry, PATH) and not is_parquet(entry):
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
