"""Files that Python writes, in a script that several ranks run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from undula import errors
from undula._core import check, encode, ffi, lib
from undula._options import Options

_NO_CAUSE = ffi.new("char[]", b"")  # the library keeps the pointer


@contextmanager
def one_writer(options: Options, path: str | os.PathLike[str]) -> Iterator[bool]:
    """Whether this rank is the one to write `path`. The others wait for it, and fail with it."""
    ranks = ffi.new("ud_ranks *")
    fingerprint = lib.ud_fingerprint_text(0, encode(path))
    check(lib.ud_ranks_join_program(ranks, options.handle, fingerprint))
    try:
        yield ranks.rank == 0
    except BaseException as error:
        message = (str(error) or type(error).__name__).encode("utf-8", "replace")
        lib.ud_error_set(_NO_CAUSE, b"%s", ffi.new("char[]", message))
        is_input = isinstance(error, errors.InputError)
        lib.ud_ranks_leave(ranks, lib.UNDULA_EINVAL if is_input else lib.UNDULA_EFAILED)
        raise
    check(lib.ud_ranks_leave(ranks, lib.UNDULA_OK))
