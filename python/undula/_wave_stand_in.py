"""What a wave solver needs when it has been given no field, or too little of one."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import lib, native_array
from undula._wave_run import Run, new_wave

if TYPE_CHECKING:
    from undula._wave_solver import Solver

PROFILES = {"pump_profile": "pump", "probe_profile": "probe"}
_NOT_TRIED = ("delta_z", "snapshots", "measure_every", "checkpoint", "shard", "checkpoint_seconds")
_TOO_LONG = 3  # times the default step


class _Stopped(Exception):
    """Ends a run that was started only to learn its step."""


def over_batch(simu: Solver, field: NDArray[Any]) -> NDArray[Any]:
    """`field`, repeated along the axes of the batch that the parameters make."""
    rank = len(simu._components + simu._counts)
    shapes = {n: p.shape(getattr(simu, n))[:-rank] for n, p in simu._parameters.items()}
    try:
        batch = np.broadcast_shapes(field.shape[:-rank], *shapes.values())
    except ValueError:
        shapes["the field"] = field.shape[:-rank]
        told = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise errors.InputError(f"these batches do not broadcast together: {told}") from None
    return native_array(np.broadcast_to(field, batch + field.shape[-rank:]), "the batch")


def refuse_part_of_batch(simu: Solver, shape: tuple[int, ...]) -> None:
    """The library would refuse it too, but would lay the fault on the parameter."""
    for name, own in _array_shapes(simu):
        try:
            whole = np.broadcast_shapes(own, shape)
        except ValueError:
            return
        if whole != shape:
            raise errors.InputError(
                f"{name} has shape {own}, and E_in {shape}, which is not the whole batch; "
                f"give numpy.broadcast_to(E_in, {whole})"
            )


def warn_of_doubtful_axes(simu: Solver, run: Run) -> None:
    """Broadcasting counts axes from the last, so equal sizes can hide a missing one."""
    shape, grid = run.field.shape, simu._grid_shape
    is_batch = len(shape) > len(simu._components + grid)
    meant: tuple[int, ...]
    for name, own in _array_shapes(simu):
        if len(grid) == 3 and own == grid[:2] == grid[1:] and own[0] > 1:
            meant = (*own, 1)
        elif is_batch and name != "V" and 1 < math.prod(own) == own[0] == shape[0]:
            meant = (own[0], *[1] * (len(shape) - 1))
        else:
            continue
        if meant != own and own[0] == shape[-len(own)]:
            run.options.notify(
                f"{name} has shape {own}, so it lies along the last axes of the field's {shape}; "
                f"give it the shape {meant} for the first ones, or {(1, *own)} to keep it so"
            )


def _array_shapes(simu: Solver) -> list[tuple[str, tuple[int, ...]]]:
    return [
        (name, simu._parameters[name].shape(value))
        for name, value in simu._values.items()
        if isinstance(value, (np.ndarray, list)) and name in simu._parameters
    ]


def step_without_input(simu: Solver) -> float:
    """What the library chooses for a Gaussian, over the solver's own length."""
    start = over_batch(simu, simu._gaussian(np.complex128))
    keywords = simu._keywords(True) | {"z": simu._length(), "splitting": "strang"}
    return _default_step(simu, keywords, start)


def check_offered_step(simu: Solver, run: Run, start: NDArray[Any]) -> None:
    """Gives a notice if the step that was read is much longer than this input needs."""
    offered, z = run.keywords["delta_z"], float(run.keywords["z"])
    keywords = {name: value for name, value in run.keywords.items() if name not in _NOT_TRIED}
    for profile, drive in PROFILES.items():
        if profile in keywords and drive in keywords:
            keywords[drive] = np.multiply(keywords[drive], np.abs(keywords.pop(profile)).max())
    needed = _default_step(simu, keywords, start)
    share = z / (100 if callable(simu.V) else 10)  # the longest default, whatever the input
    if needed < share and min(offered, z) > _TOO_LONG * needed:
        run.options.notify(
            f"delta_z was read as {offered:.3g}, so this run takes that step, but its input needs "
            f"{needed:.3g}; assign delta_z before sizing arrays by it"
        )


def _default_step(simu: Solver, keywords: dict[str, Any], start: NDArray[Any]) -> float:
    trial = keywords | {"backend": "cpu", "quiet": True}
    run = Run(simu, trial, np.empty_like(start), [(_stop, ())])
    with contextlib.suppress(_Stopped):
        run.execute(lib.undula_wave_propagate, new_wave(), start)
    return float(min(run.first_step, keywords["z"] / 10))


def _stop(*_: object) -> None:
    raise _Stopped
