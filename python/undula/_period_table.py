"""Tables of any library, as the columns that the C library takes."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import encode, ffi, lib
from undula._period_table_parquet import is_parquet, read_parquet, stated_units
from undula._period_table_values import Mask, in_days, numbers, unit_of, unmasked

_ROWS_IN_PART = 32768
_CHOOSING_OPTIONS = {
    "time",
    "value",
    "error",
    "band",
    "band_column",
    "bands",
    "quality",
    "id_column",
}


def is_table(data: Any) -> bool:
    """Whether `table_columns` takes it."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return (
        is_parquet(data)
        or any(hasattr(data, name) for name in ("keys", "column_names", "get_columns"))
        or (hasattr(data, "time") and hasattr(data, "flux"))
    )


def _of_dataframe(frame: Any) -> list[tuple[Any, Any]]:
    """Its columns, then the levels of its index that have a name or hold times."""
    named = list(frame.items())
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and values.dtype.kind in "mM":
            name = "time"
        if name is not None and name not in frame.columns:
            named.append((name, values))
    return named


def _of_lightkurve(curve: Any, given: Collection[str]) -> list[tuple[Any, Any]]:
    """Its `flux` is what the user has worked on, and its flags have been applied already, so the
    mission's own columns are offered only on request."""
    named = {"time": curve.time, "flux": curve.flux}
    error = getattr(curve, "flux_err", None)
    if error is not None and np.isfinite(numbers(error, "flux_err")).any():
        named["flux_err"] = error
    if hasattr(curve, "keys") and _CHOOSING_OPTIONS.intersection(given):
        for name in curve.keys():  # noqa: SIM118
            option = "value" if name.endswith("flux") else "quality" if "quality" in name else None
            if name not in ("time", "flux", "flux_err") and option in (None, *given):
                named[name] = curve[name]
    return list(named.items())


def _named_columns(table: Any, given: Collection[str]) -> list[tuple[Any, Any]]:
    if isinstance(table, np.ndarray):
        return [(name, table[name]) for name in table.dtype.names or ()]
    if hasattr(table, "ndim") and hasattr(table, "iloc"):  # which raises in older astropy tables
        if table.ndim == 1:
            table = table.to_frame("value" if table.name is None else table.name)
        return _of_dataframe(table)
    if hasattr(table, "column_names"):
        return list(zip(table.column_names, table.columns, strict=True))
    if hasattr(table, "get_columns"):
        return [(column.name, column) for column in table.get_columns()]
    if hasattr(table, "time") and hasattr(table, "flux"):
        return _of_lightkurve(table, given)
    return [(name, table[name]) for name in table.keys()]  # noqa: SIM118


def _word(entry: object) -> bytes:
    if isinstance(entry, bytes):
        return entry
    if (
        entry is None
        or str(entry) in ("<NA>", "NaT")
        or (isinstance(entry, float) and entry != entry)
    ):
        return b""
    return str(entry).encode("utf-8", "replace")


class TableColumns:
    """`columns`, `count` and `rows` for the library, valid while this object lives."""

    def __init__(self, named: list[tuple[Any, Any]], units: Mapping[str, str]) -> None:
        self.count = len(named)
        self.columns = ffi.new("undula_column[]", max(self.count, 1))
        self._kept: list[Any] = []
        lengths = {}
        constants = []
        for column, (name, values) in zip(self.columns, named, strict=False):
            column.name = self._keep(ffi.new("char[]", encode(str(name))))
            if (unit := unit_of(values) or units.get(name)) is not None:
                column.unit = self._keep(ffi.new("char[]", encode(unit)))
            try:
                array, mask = unmasked(in_days(values))
            except (TypeError, ValueError):
                continue  # it keeps the type OTHER, and is an error only if it is used
            if array.ndim == 1:
                lengths[name] = len(array)
                self._fill(column, array, mask)
            elif array.ndim == 0 and mask is None and array.dtype.kind in "iuf":
                constants.append((column, array))
        self.rows = max(lengths.values(), default=0)
        for name, length in lengths.items():
            if length != self.rows:
                longest = max(lengths, key=lengths.__getitem__)
                raise errors.InputError(
                    f"{longest} has {self.rows} entries but {name} has {length}; give one per point"
                )
        for column, array in constants:
            self._fill(column, np.full(self.rows, array), None)

    def _keep(self, pointer: Any) -> Any:
        self._kept.append(pointer)
        return pointer

    def _share(self, array: NDArray[Any], dtype: Any) -> Any:
        return self._keep(ffi.from_buffer("uint8_t[]", np.require(array, dtype, ["C", "A"])))

    def _fill(self, column: Any, array: NDArray[Any], mask: Mask) -> None:
        kind = array.dtype.kind
        dtype: Any
        if kind in "OSUT":
            column.type, dtype, array = lib.UNDULA_COLUMN_TEXT, np.uintp, self._texts(array)
        elif kind == "f" and array.itemsize <= 4:
            column.type, dtype = lib.UNDULA_COLUMN_FLOAT32, np.float32
        elif kind == "f":
            column.type, dtype = lib.UNDULA_COLUMN_FLOAT64, np.float64
        elif kind == "u":
            column.type, dtype = lib.UNDULA_COLUMN_UINT64, np.uint64
        elif kind in "ib":
            column.type, dtype = lib.UNDULA_COLUMN_INT64, np.int64
        else:
            return
        column.data = self._share(array, dtype)
        if mask is not None:
            column.missing = self._share(mask, np.uint8)

    def _texts(self, array: NDArray[Any]) -> NDArray[np.intp]:
        """The address of each entry's text, which is written once however often it occurs."""
        entries = array.tolist()
        try:
            distinct = dict.fromkeys(entries, 0)
        except TypeError:  # lists and the like
            entries = list(map(str, entries))
            distinct = dict.fromkeys(entries, 0)
        letters = bytearray(1)
        for entry in distinct:
            distinct[entry] = len(letters)
            letters += _word(entry) + b"\0"
        start = int(ffi.cast("intptr_t", self._keep(ffi.from_buffer(letters))))
        return start + np.fromiter(map(distinct.__getitem__, entries), np.intp, len(entries))


def table_columns(table: Any, given: Collection[str] = ()) -> TableColumns:
    """`given` holds the names of the options that the caller set."""
    if is_parquet(table):
        (table,) = read_parquet(table)
    return TableColumns(_named_columns(table, given), stated_units(table))


class ParquetParts:
    """A Parquet file, some rows at a time, so that memory does not grow with its length."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._parts = map(table_columns, read_parquet(path, _ROWS_IN_PART))
        self._part: TableColumns | None = next(self._parts)
        self._has_begun = False
        self.count = self._part.count
        self.interruption: BaseException | None = None

    def take(self) -> tuple[Any, int]:
        """The next columns, or NULL at the end, and their rows."""
        if self._has_begun:
            self._part = next(self._parts, None)
        self._has_begun = True
        return (self._part.columns, self._part.rows) if self._part else (ffi.NULL, 0)
