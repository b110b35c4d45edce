"""Callbacks of the wave solvers.

`f(simu, A, z, i, *arguments)` runs after every step, with the field, the position reached and the
step's number from 0. It may edit `A` in place, assign parameters of `simu`, and return a new step.
A list of callbacks takes a list of argument tuples.

Those below bring the field from the solver only on the steps where they look. Called without
(simu, A, z, i), each gives a callback that needs no arguments, so these two are the same:

    simu.out_field(E, z, callback=sample, callback_args=(10, out))
    simu.out_field(E, z, callback=sample(10, out))
"""

from __future__ import annotations

import functools
import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._wave_media import squared
from undula._wave_run import BUILT_IN, run_of

__all__ = ["adapt_delta_z", "adapt_delta_z_to_error", "evaluate_delta_n", "norm", "sample"]

_PHASE_PER_STEP = 1 / 12
_LEAST_STEP = 1e-5  # of the medium's length


def _built_in(function: Callable[..., float | None]) -> Callable[..., Any]:
    @functools.wraps(function)
    def callback(*arguments: Any, **keywords: Any) -> Any:
        if "A" in keywords or (len(arguments) > 2 and isinstance(arguments[1], np.ndarray)):
            return function(*arguments, **keywords)
        signature = inspect.signature(function)
        own = signature.replace(parameters=list(signature.parameters.values())[4:])
        return functools.partial(callback, **own.bind(*arguments, **keywords).arguments)

    BUILT_IN.add(callback)
    return callback


@_built_in
def sample(simu: Any, A: NDArray[Any], z: float, i: int, every: int, out: Any) -> None:
    """Stores `A` in out[i / every] when `every` divides i. Row 0 is after the first step."""
    if _looks(simu, A, i, every):
        out[_row(i, every, out)] = A


@_built_in
def norm(simu: Any, A: NDArray[Any], z: float, i: int, every: int, out: Any) -> None:
    """As `sample`, for the sum of |A|^2. Leading axes of `A` that the row has are not summed."""
    if _looks(simu, A, i, every):
        row = _row(i, every, out)
        shape = np.shape(out[row])
        kept = len(shape) if shape == A.shape[: len(shape)] else 0
        out[row] = squared(A).sum(axis=tuple(range(kept, A.ndim)))


@_built_in
def evaluate_delta_n(simu: Any, A: NDArray[Any], z: float, i: int, every: int, out: Any) -> None:
    """As `sample`, for the nonlinear index n2 I s, or for g n s, as the solver applies it:
    filtered in a non-local medium, with the other component's part, and zero beyond the medium."""
    if _looks(simu, A, i, every):
        out[_row(i, every, out)] = simu._interaction(A)[0] * (z <= simu._medium_length)


@_built_in
def adapt_delta_z(
    simu: Any, A: NDArray[Any], z: float, i: int, every: int, log: list[float] | None = None
) -> float | None:
    """Every so many steps, takes the step over which the nonlinear phase is at most 1/12 rad, or
    the limit of a stable step if that is less. Each step that was taken is appended to `log`."""
    run = run_of(simu)
    if log is not None:
        log.append(run.step.taken if run else simu.delta_z)
    if not _looks(simu, A, i, every):
        return None
    rate = float(np.abs(simu._interaction(A)[1]).max()) if z < simu._medium_length else 0
    step = min(_PHASE_PER_STEP / rate if rate else math.inf, _limit(simu))
    return step if step < math.inf else None


@_built_in
def adapt_delta_z_to_error(
    simu: Any,
    A: NDArray[Any],
    z: float,
    i: int,
    tolerance: float = 1e-4,
    update_every: int = 20,
    bounds: tuple[float, float] = (0.5, 2),
    safety: float = 0.9,
    min_step: float | None = None,
    delta_z: list[float] | None = None,
) -> float | None:
    """Every so many steps, multiplies the step by safety * (tolerance / e)^(1/3), within `bounds`,
    where e is the relative gap between one Strang step and two of half its length.

    The step stays between `min_step`, by default 1e-5 of the medium or of the run, and the limit of
    a stable step. Each step that was taken is appended to `delta_z`. None is ever taken again, as
    one is with `out_field`'s own `tolerance`.
    """
    run = run_of(simu)
    if run is None:
        raise errors.InputError("adapt_delta_z_to_error needs a run; give it as a callback")
    if not (tolerance > 0 and safety > 0 and 0 < bounds[0] <= bounds[1]):
        raise errors.InputError(
            f"tolerance is {tolerance}, safety {safety} and bounds {bounds}; give positive "
            "numbers, and the lower bound first"
        )
    if delta_z is not None:
        delta_z.append(run.step.taken)
    if not _is_due(i, update_every):
        return None
    if min_step is None:
        medium = simu._medium_length
        min_step = _LEAST_STEP * (medium if medium < math.inf else run.keywords["z"])
    gap = run.estimate_error()
    factor = (
        min(max(safety * (tolerance / gap) ** (1 / 3), bounds[0]), bounds[1]) if gap else bounds[1]
    )
    step = min(max(abs(run.step.delta_z) * factor, min_step), _limit(simu), run.keywords["z"])
    return float(step)


def _is_due(i: int, every: int) -> bool:
    if not isinstance(every, numbers.Real) or every < 1 or every % 1:
        raise errors.InputError(f"every is {every!r}; give a whole number of steps, 1 or more")
    return i % every == 0


def _looks(simu: Any, A: NDArray[Any], i: int, every: int) -> bool:
    """If so, `A` is brought up to this step."""
    is_due = _is_due(i, every)
    if is_due and (run := run_of(simu)) and run.field is A:
        run.fetch()
    return is_due


def _row(i: int, every: int, out: Any) -> int:
    row = int(i // every)
    if row >= len(out):
        raise errors.InputError(
            f"out has {len(out)} row(s), and step {i} needs row {row}; give delta_z, and a row for "
            f"every {every} step(s) and for what is left"
        )
    return row


def _limit(simu: Any) -> float:
    run = run_of(simu)
    return run.step.safe_delta_z if run else math.inf
