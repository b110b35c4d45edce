"""What a wave run leaves besides its field."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from undula._core import Report, Reported, adopt_array, check, ffi, lib
from undula._pickling import State, Stored

_ARRAYS = ("snapshots", "z", "power", "peak", "centre", "width", "chemical_potential")


@dataclass(frozen=True, eq=False)
class WaveRecord(Reported, Stored):
    """A solver's `last_run`. What the run was not asked for is None.

    `delta_z` is the last whole step, `seed` that of the noise, and `resumed_at` where a checkpoint
    let the run start. `power_in` and `power_out` are over all members and components. `members` are
    those that it has, in C order: all, or a shard's. A scan found `members_resumed` finished.

    Below, "..." is the axes of the batch and the components. `snapshots` is (positions, the field's
    shape). `measure_every` gives `z` (rows), `power` and `peak` (rows, ...), and `centre` and the
    rms `width` (rows, ..., grid axes in the order x, y, third). A ground state has a
    `chemical_potential` (...).
    """

    _report: Report = field(repr=False)
    steps: int
    delta_z: float
    power_in: float
    power_out: float
    resumed_at: float
    seed: int | None
    members: range
    members_resumed: int
    snapshots: NDArray[Any] | None = field(repr=False)
    z: NDArray[Any] | None = field(repr=False)
    power: NDArray[Any] | None = field(repr=False)
    peak: NDArray[Any] | None = field(repr=False)
    centre: NDArray[Any] | None = field(repr=False)
    width: NDArray[Any] | None = field(repr=False)
    chemical_potential: Any = field(repr=False)

    _derived = frozenset({"_report"})

    def _store(self) -> State:
        return {"report": vars(self._report)}

    def _restore(self, state: State) -> None:
        vars(self)["_report"] = Report(**state["report"])


def read_record(wave: Any, own_seed: int | None) -> WaveRecord:
    """Of the run that `wave` has just made. `own_seed` is that of any noise drawn in Python."""
    summary = lib.undula_wave_summarize(wave)
    return WaveRecord(
        _report=Report.read(summary.report),
        steps=summary.steps,
        delta_z=summary.delta_z,
        power_in=summary.power_in,
        power_out=summary.power_out,
        resumed_at=summary.resumed_at,
        seed=summary.seed if summary.seed >= 0 else own_seed,
        members=range(summary.first_member, summary.first_member + summary.members),
        members_resumed=summary.members_resumed,
        **_take_arrays(wave),
    )


def _take_arrays(wave: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = dict.fromkeys(_ARRAYS)
    array = ffi.new("undula_array *")
    for name in _ARRAYS:
        check(lib.undula_wave_take(wave, name.encode(), array))
        if array.dtype:
            values = adopt_array(ffi.new("undula_array *", array[0]))
            arrays[name] = values if values.ndim else values.item()
    return arrays
