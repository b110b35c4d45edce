"""Parquet for a batch. The library works on JSON Lines beside it, and so resumes it like any other.

While those lines or their journal exist they hold every row, and the Parquet file is out of date.
"""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from undula import errors
from undula._core import lib

_TEXT = {"key", "file", "method", "backend", "precision", "notices", "settings", "undula_format"}
_GROUP_BYTES = 4 << 20  # of JSON, for each row group


def is_text(column: str) -> bool:
    return column in _TEXT or column.startswith("flags_")


def is_count(column: str) -> bool:
    return column == "checksum" or column.startswith(("n_", "echo_of_"))


def parquet_path(sink: Path) -> Path | None:
    """The Parquet file that a sink stands for; None for a sink of text."""
    if sink.is_dir() or not (sink.suffix or sink.exists() or str(sink) == "-"):
        return sink / "part-00000.parquet"
    return sink if sink.suffix.lower() in (".parquet", ".pq") else None


def _pyarrow() -> Any:
    try:
        import pyarrow  # late, since it is slow to load and optional
        import pyarrow.parquet
    except ImportError:
        raise errors.InputError(
            "writing Parquet needs pyarrow; pip install pyarrow, or name a .csv or .jsonl file"
        ) from None
    return pyarrow


@contextmanager
def _locked(lock: Path, sink: Path) -> Iterator[None]:
    while True:
        with lock.open("a") as file:
            try:
                # If the system has no locks, the library says so in a notice.
                if lib.ud_file_lock(file.fileno(), False) == errno.EWOULDBLOCK:
                    raise errors.RunError(
                        f"another run is writing {sink}; wait for it, or name another output"
                    )
                if not (lock.exists() and os.path.samestat(lock.stat(), os.fstat(file.fileno()))):
                    continue  # its last holder removed it meanwhile
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return
            finally:
                lib.ud_file_unlock(file.fileno())


@contextmanager
def _whole(path: Path, draft: Path) -> Iterator[IO[bytes]]:
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode & 0o777)
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or draft  # a failed write names no file
        raise
    finally:
        draft.unlink(missing_ok=True)


def holds_results(path: Path) -> bool:
    arrow = _pyarrow()
    with path.open("rb") as file:
        try:
            schema = arrow.parquet.read_schema(file)
        except arrow.ArrowException:
            return False
    return "undula_format" in schema.names and all(map(_is_ours, schema))


def _unpack(path: Path, lines: IO[bytes]) -> None:
    if not holds_results(path):
        raise errors.InputError(
            f"{path} exists, and is not a table of results to add to; name another output, "
            "or give resume=False to replace it"
        )
    with path.open("rb") as file:
        for rows in _pyarrow().parquet.ParquetFile(file).iter_batches(64):
            lines.writelines(f"{json.dumps(row)}\n".encode() for row in rows.to_pylist())


def _type_of(column: str) -> Any:
    arrow = _pyarrow()
    if column.startswith("pgram_"):
        return arrow.list_(arrow.float64())
    if is_text(column):
        return arrow.string()
    return arrow.int64() if is_count(column) else arrow.float64()


def _is_ours(field: Any) -> bool:
    return bool(field.type == _type_of(field.name))


def _pack(lines: Path, file: IO[bytes]) -> None:
    arrow = _pyarrow()
    with lines.open("rb") as rows:
        columns: dict[str, object] = {}
        for row in rows:
            columns |= json.loads(row)
        schema = arrow.schema([(column, _type_of(column)) for column in columns])
        rows.seek(0)
        with arrow.parquet.ParquetWriter(file, schema) as writer:
            while group := rows.readlines(_GROUP_BYTES):
                parsed = json.loads(b"[%b]" % b",".join(group))
                table = arrow.Table.from_pylist(parsed, schema)
                # astropy cannot read a null among strings.
                filled = [
                    table[name].fill_null("") if is_text(name) else table[name] for name in columns
                ]
                writer.write_table(arrow.Table.from_arrays(filled, schema=schema))


def _refuse_if_newer(path: Path, left: list[Path]) -> None:
    if all(path.stat().st_mtime_ns > each.stat().st_mtime_ns for each in left):
        raise errors.InputError(
            f"{path} has changed since a run that was cut short left "
            f"{' and '.join(map(str, left))}; remove what you do not want"
        )


@contextmanager
def parquet_by_lines(sink: Path, path: Path, resume: bool, packs: bool) -> Iterator[Path]:
    """The JSON Lines file that the library is to write, and that then becomes `path`.

    Unless this call `packs`, that is left to another rank, or to the call that joins the shards.
    """
    _pyarrow()
    try:
        if path != sink:
            sink.mkdir(exist_ok=True)
        path = path.resolve()
        if path.exists() and not path.is_file():
            raise errors.InputError(f"cannot write Parquet to {sink}; name an ordinary file")
        lines, lock, draft, journal = (
            path.with_name(f".{path.name}.{ending}")
            for ending in ("jsonl", "undula-lock", "undula-draft", "jsonl.undula-journal")
        )
        if not packs:
            yield lines
            return
        with _locked(lock, sink):
            unpacked = None
            left = [each for each in (lines, journal) if each.exists() and each.stat().st_size]
            if resume and path.exists() and left:
                _refuse_if_newer(path, left)
            elif resume and path.exists():
                with _whole(lines, draft) as file:
                    _unpack(path, file)
                unpacked = lines.stat()
            try:
                yield lines
            finally:
                if unpacked and os.path.samestat(unpacked, lines.stat()) and not journal.exists():
                    lines.unlink()  # nothing was added
            if lines.exists():
                with _whole(path, draft) as file:
                    _pack(lines, file)
                    file.flush()
                    lines.touch()  # so that a kill now does not leave them looking out of date
                lines.unlink()
    except OSError as error:
        if isinstance(error, errors.Error) or not _concerns(error, sink, path):
            raise
        raise errors.RunError(f"cannot write {sink}: {error.strerror}") from None


def _concerns(error: OSError, sink: Path, path: Path) -> bool:
    """Whether it is the sink's, and not from the caller's own source of curves."""
    return str(error.filename) == str(sink) or f".{path.name}." in str(error.filename)
