"""The devices of this machine, whether they answer rightly, and how fast."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from undula._core import check, ffi, lib, text
from undula._options import Options, keep_exception
from undula._pickling import public

__all__ = [
    "Device",
    "TuningRow",
    "Verification",
    "VerificationRow",
    "clear_tuning",
    "devices",
    "rank",
    "rank_count",
    "tune",
    "verify",
]


@public
@dataclass(frozen=True)
class Device:
    """A place where jobs can run, or a backend that has none."""

    backend: str
    """What selects it, as in `backend="opencl:1"`."""
    name: str
    available: bool
    reason: str | None
    """Why it is not available, and the remedy."""
    is_gpu: bool
    memory_bytes: int
    has_double: bool
    shares_memory: bool
    """With the host."""
    local_memory_bytes: int
    """The most that one work-group can have; 0 for the host."""
    mismatch: str | None
    """The wrong answer that keeps `auto` and `gpu` off the device."""
    caveat: str | None
    """A warning that this release was not tested on such hardware."""


def _place() -> tuple[int, int]:
    place = ffi.new("int32_t[2]")
    lib.undula_ranks(place, place + 1)
    return place[0], place[1]


def rank() -> int:
    """This process's number among those that `mpirun` or `srun` started; 0 without them."""
    return _place()[0]


def rank_count() -> int:
    """How many processes `mpirun` or `srun` started; 1 without them."""
    return _place()[1]


def devices() -> list[Device]:
    """Every backend and device. The first call starts every driver."""
    found: list[Device] = []
    while info := lib.undula_device_describe(len(found)):
        found.append(
            Device(
                backend=text(info.backend),
                name=text(info.name),
                available=bool(info.available),
                reason=text(info.reason) if info.reason else None,
                is_gpu=bool(info.is_gpu),
                memory_bytes=info.memory_bytes,
                has_double=bool(info.has_double),
                shares_memory=bool(info.shares_memory),
                local_memory_bytes=info.local_memory_bytes,
                mismatch=text(info.mismatch) if info.mismatch else None,
                caveat=text(info.caveat) if info.caveat else None,
            )
        )
    return found


@public
@dataclass(frozen=True)
class VerificationRow:
    """One check on one device in one precision."""

    backend: str
    device: str
    solver: str
    check: str
    precision: str
    outcome: str
    """One of "passed", "mismatch", "failed" (a driver's error) and "declined" (left to the CPU)."""
    reason: str | None
    """Why it did not pass."""
    error: float
    """The largest difference from the reference, over the largest value; NaN with no answer."""
    tolerance: float
    seconds: float


@public
@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true if it passed."""

    passed: bool
    """No row is a mismatch or a failure."""
    rows: list[VerificationRow] = field(repr=False)

    def __bool__(self) -> bool:
        return self.passed


@dataclass
class _Gathered:
    rows: list[Any] = field(default_factory=list)
    interruption: BaseException | None = None

    def run(self, function: Callable[..., int], options: Options, on_row: Any) -> int:
        status = function(options.handle, on_row, ffi.new_handle(self))
        if self.interruption is not None:
            raise self.interruption
        return status


def _on_row(context: Any, row: Any) -> int:
    ffi.from_handle(context).rows.append(
        VerificationRow(
            backend=text(row.backend),
            device=text(row.device),
            solver=text(row.solver),
            check=text(row.check),
            precision=text(row.precision),
            outcome=text(row.outcome),
            reason=text(row.reason) if row.reason else None,
            error=row.error,
            tolerance=row.tolerance,
            seconds=row.seconds,
        )
    )
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_row)


def verify(backend: str | None = None) -> Verification:
    """Check every solver on `cpu` and every device, or on `backend`, against the reference."""
    options = Options(lib.undula_verify_options_create, {"backend": backend})
    gathered = _Gathered()

    def passed() -> bool:
        return all(row.outcome in ("passed", "declined") for row in gathered.rows)

    def run() -> int:
        status = gathered.run(lib.undula_verify, options, lib._on_row)
        return 0 if status == lib.UNDULA_EFAILED and not passed() else status

    options.call(run)
    return Verification(passed(), gathered.rows)


@public
@dataclass(frozen=True)
class TuningRow:
    """The quickest way that was found for one made-up job."""

    solver: str
    job: str
    """Its kind, in words."""
    precision: str
    size: int
    """Points, trials or amplitudes."""
    backend: str
    setup: str
    """In words, how it leaves the usual one; or empty."""
    seconds: float


def _on_tune_row(context: Any, row: Any) -> int:
    words = {
        name: text(getattr(row, name))
        for name in ("solver", "job", "precision", "backend", "setup")
    }
    ffi.from_handle(context).rows.append(TuningRow(size=row.size, seconds=row.seconds, **words))
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_tune_row)


def tune(backend: str | None = None, **options: Any) -> list[TuningRow]:
    """Time made-up jobs on `cpu` and every device, or beside `backend`, and keep that for `auto`.

    The options are `solver`, `precision`, `threads`, `longest` and `quiet`.
    """
    given = Options(lib.undula_tune_options_create, {"backend": backend, **options})
    gathered = _Gathered()
    given.call(gathered.run, lib.undula_tune, given, lib._on_tune_row)
    return gathered.rows


def clear_tuning() -> None:
    """Drop all stored times, FFT plans and compiled kernels."""
    check(lib.undula_tune_clear())
