"""What the solvers' modules share: statuses, handles, arrays and reports."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from undula import errors
from undula._native import ffi, lib

__all__ = [
    "Report",
    "Reported",
    "adopt",
    "adopt_array",
    "array_from",
    "array_view",
    "check",
    "encode",
    "ffi",
    "lib",
    "message_text",
    "native_array",
    "text",
    "view_of",
]


def _claim_rank() -> None:
    """A child inherits the launcher's variables, and must not take itself for the rank."""
    processes = sys.modules.get("multiprocessing")
    if processes and processes.parent_process():
        os.environ.setdefault("UNDULA_RANK_PROCESS", "0")
    count = ffi.new("int32_t *")
    lib.undula_ranks(ffi.NULL, count)
    if count[0] > 1:
        os.environ["UNDULA_RANK_PROCESS"] = str(os.getpid())


_claim_rank()

_BY_STATUS: dict[int, type[errors.Error]] = {
    lib.UNDULA_EINVAL: errors.InputError,
    lib.UNDULA_EBACKEND: errors.BackendUnavailableError,
    lib.UNDULA_EUNSUPPORTED: errors.BackendUnavailableError,
    lib.UNDULA_ELIMIT: errors.LimitError,
    lib.UNDULA_ENOMEM: errors.LimitError,
}
_INPUT_BY_CAUSE: dict[str, type[errors.Error]] = {
    "columns": errors.ColumnResolutionError,
    "method": errors.UnknownMethodError,
    "missing_file": errors.MissingFileError,
    "samples": errors.InsufficientDataError,
}
_DTYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.float32): lib.UNDULA_FLOAT32,
    np.dtype(np.float64): lib.UNDULA_FLOAT64,
    np.dtype(np.complex64): lib.UNDULA_COMPLEX64,
    np.dtype(np.complex128): lib.UNDULA_COMPLEX128,
}
_DTYPES_BY_CODE = {code: dtype for dtype, code in _DTYPES.items()}
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(9), *range(11, 32), *range(127, 160)]}


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def message_text(pointer: Any) -> str:
    """Of text that may hold a user's names, and will be shown: no terminal may obey it."""
    return str(ffi.string(pointer), "utf-8", "backslashreplace").translate(_CONTROLS)


def encode(value: str | bytes | os.PathLike[str]) -> bytes:
    """A name or a path, for C."""
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise errors.InputError(f"{value!r} holds a NUL character")
    return encoded


def check(status: int) -> None:
    """Raise what a status of the library stands for."""
    if status == lib.UNDULA_OK:
        return
    kind = _BY_STATUS.get(status, errors.RunError)
    if kind is errors.InputError:
        kind = _INPUT_BY_CAUSE.get(text(lib.undula_last_error_cause()), kind)
    raise kind(message_text(lib.undula_last_error()))


def adopt(out: Any, destroy: Callable[[Any], None]) -> Any:
    """The handle that a call left in `out`, destroyed when Python lets go of it."""
    return ffi.gc(out[0], destroy)


def _is_native(array: NDArray[Any]) -> bool:
    flags = array.flags
    is_plain = flags.c_contiguous and flags.aligned
    return is_plain and array.dtype in _DTYPES and array.ndim <= lib.UNDULA_MAX_RANK


def native_array(values: ArrayLike, name: str, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`values` as the library takes them, copied only if they must be.

    Without `dtype`, the library's four dtypes are kept and other numbers become doubles.
    """
    if type(values) is np.ndarray and dtype is None and _is_native(values):
        return values
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise errors.InputTypeError(f"{name} must be numbers: {error}") from None
    is_complex = array.dtype.kind == "c"
    if array.dtype.kind not in "biufc":
        raise errors.InputTypeError(f"{name} must be numbers, not {array.dtype}")
    if dtype is None:
        dtype = array.dtype.newbyteorder("=")
        if dtype not in _DTYPES:
            dtype = np.complex128 if is_complex else np.float64
    elif is_complex and np.dtype(dtype).kind != "c":
        raise errors.InputTypeError(f"{name} must be real, not {array.dtype}")
    if array.ndim > lib.UNDULA_MAX_RANK:
        raise errors.InputError(f"{name} has {array.ndim} axes; use {lib.UNDULA_MAX_RANK} or fewer")
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def array_view(array: NDArray[Any]) -> Any:
    """An `undula_array *` over a native array, which the caller keeps alive."""
    data = ffi.from_buffer(array)
    return ffi.new("undula_array *", (data, _DTYPES[array.dtype], array.ndim, array.shape))


def array_from(pointer: Any, count: int, dtype: DTypeLike, owner: object) -> NDArray[Any]:
    """The library's memory as an array, with no copy. The array keeps `owner` alive."""
    # The destructor only holds `owner`. It is a built-in, since Python code would swallow a Ctrl-C.
    held = ffi.gc(ffi.cast("char *", pointer), {None: owner}.get)
    return np.frombuffer(ffi.buffer(held, count * np.dtype(dtype).itemsize), dtype)


def view_of(array: Any, owner: object) -> NDArray[Any]:
    """An `undula_array` that the library filled, with no copy. It keeps `owner` alive."""
    shape, dtype = tuple(array.shape[0 : array.rank]), _DTYPES_BY_CODE[array.dtype]
    return array_from(array.data, math.prod(shape), dtype, owner).reshape(shape)


def adopt_array(array: Any) -> NDArray[Any]:
    """Likewise of an `undula_array *`, which is freed with its last view."""
    return view_of(array, ffi.gc(array, lib.undula_array_free))


@dataclass(frozen=True)
class Report:
    """A copy of an `undula_report`."""

    backend: str
    device: str
    precision: str
    explanation: str
    seconds: float
    threads: int

    @classmethod
    def read(cls, report: Any) -> Report:
        backend, device, precision = map(text, (report.backend, report.device, report.precision))
        explanation = message_text(report.explanation).rstrip()
        return cls(backend, device, precision, explanation, report.seconds, report.threads)

    def followed_by(self, later: Report) -> Report:
        """Of two runs that make one result."""
        explanation = f"{self.explanation}\n\n{later.explanation}"
        return replace(later, explanation=explanation, seconds=self.seconds + later.seconds)


class Reported:
    """The base of results, which say how they were obtained."""

    _report: Report

    @property
    def backend(self) -> str:
        """The backend that ran."""
        return self._report.backend

    @property
    def device(self) -> str:
        """The device's name, or the CPU's instruction set."""
        return self._report.device

    @property
    def threads(self) -> int:
        """The most CPU threads that it used."""
        return self._report.threads

    @property
    def precision(self) -> str:
        """Of the arithmetic: "single", "double" or "mixed"."""
        return self._report.precision

    @property
    def seconds(self) -> float:
        """The time that the library took."""
        return self._report.seconds

    def explain(self) -> str:
        """What was chosen for the run, and why."""
        return self._report.explanation
