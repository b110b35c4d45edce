"""Reading Parquet files, through pyarrow."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from undula import errors


def is_parquet(data: object) -> bool:
    if not isinstance(data, (str, os.PathLike)):
        return False
    return os.fsdecode(data).lower().endswith((".parquet", ".pq"))


def read_parquet(path: str | os.PathLike[str], rows: int | None = None) -> Iterator[Any]:
    """One Arrow table of the whole, or one or more parts of at most so many rows."""
    try:
        import pyarrow  # late, since it is slow to load and optional
        import pyarrow.parquet
    except ImportError:
        raise errors.InputError(f"reading {path} needs pyarrow; pip install pyarrow") from None
    try:
        with open(path, "rb") as file:  # given a name, pyarrow would take it for a URL
            source = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            if rows and source.metadata.num_rows:
                yield from source.iter_batches(rows, use_threads=False)
            else:
                yield source.read()
    except FileNotFoundError as error:
        raise errors.MissingFileError(f"cannot read {path}: {error.strerror}") from None
    except (OSError, pyarrow.ArrowException) as error:
        raise errors.InputError(f"cannot read {path}: {error}") from None


def stated_units(table: Any) -> dict[str, str]:
    """By column, as astropy leaves them in the metadata of an Arrow table."""
    if not type(table).__module__.startswith("pyarrow"):
        return {}
    header = (table.schema.metadata or {}).get(b"table_meta_yaml", b"").decode(errors="replace")
    return dict(re.findall(r"(?m)^- \{?name: '?(.*?)'?[,\n] +unit: ([^,}\n]*)", header))
