"""What every wave solver does. The classes of `undula.wave` are settings of it."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from undula import _wave_environment as environment
from undula import errors
from undula._core import lib, native_array
from undula._pickling import FORMAT_VERSION, check_version
from undula._plot import load_pyplot
from undula._wave_grid import Line
from undula._wave_old_scripts import LIE, precision_notice, refuse_old_order, splitting_of
from undula._wave_parameters import (
    Norm,
    Parameter,
    Potential,
    Setting,
    Unbatched,
    Wavenumber,
    add_option_names,
    detached,
    parameters_of,
    unmasked,
)
from undula._wave_record import WaveRecord, read_record
from undula._wave_run import Callback, Hook, Run, checked_step, hooks_of, new_wave, run_of
from undula._wave_stand_in import (
    PROFILES,
    check_offered_step,
    over_batch,
    refuse_part_of_batch,
    step_without_input,
    warn_of_doubtful_axes,
)

_WAISTS = 8  # of the Gaussian that stands in for an input, in the width of the box

_Kind = TypeVar("_Kind", bound="Solver")


class Solver(Line):
    # A misspelt parameter raises, instead of being kept and ignored.
    __slots__ = ("__weakref__", "_chosen_step", "_idle", "_latest", "_ran_on", "_thread", "_values")

    _equation: ClassVar[str]  # the library's name for it
    _components: ClassVar[tuple[int, ...]] = ()  # the shape of that axis, if there is one
    _parameters: ClassVar[dict[str, Parameter]]

    V = Potential("potential", None)
    nl_length = Parameter("nl_length")
    nl_kernel = Unbatched("nl_kernel", None)
    absorber = Parameter("absorber", 0)
    absorber_rate = Parameter("absorber_rate", None)
    precision = Setting("precision", "auto")
    threads = Setting("threads", None)
    memory_limit = Setting("memory_limit", None)
    quiet = Setting("quiet", None)
    profile = Setting("profile", None)
    governor = Setting("governor", None)
    ranks = Setting("ranks", None)
    fuse_propagator = Setting("fuse_propagator", None)

    def __init_subclass__(cls) -> None:
        cls._parameters = parameters_of(cls)
        if "_equation" in vars(cls):
            add_option_names(cls)

    def _construct(self, arguments: Mapping[str, Any], **twins: str) -> None:
        """From a constructor's `locals()`. Each of `twins` starts equal to the attribute named."""
        self._start({})
        keywords = {parameter.keyword: name for name, parameter in self._parameters.items()}
        named = {keywords[key]: value for key, value in arguments.items() if key in keywords}
        for name, value in named.items():
            setattr(self, name, value)
        for twin, name in twins.items():
            setattr(self, twin, detached(getattr(self, name)))
        self.backend = arguments["backend"]
        for name, value in arguments["attributes"].items():
            if name in named or not _is_assignable(getattr(type(self), name, None)):
                raise errors.InputTypeError(f"{type(self).__name__} takes no argument {name!r}")
            setattr(self, name, value)

    def _start(self, values: dict[str, Any]) -> None:
        self._values = values
        self._idle: list[Any] = []  # each holds a plan; threads take one apiece
        self._chosen_step: float | None = None
        self._latest: WaveRecord | None = None
        self._ran_on: str | None = None
        self._thread = threading.local()

    def out_field(
        self,
        E_in: NDArray[Any],
        z: float,
        delta_z: float | None = None,
        plot: bool = False,
        splitting: str = LIE,
        method: str = "split_step",
        verbose: bool = True,
        normalize: bool = True,
        callback: Callback | Sequence[Callback] | None = None,
        callback_args: Sequence[Any] | None = (),
        *,
        tolerance: float | None = None,
        snapshots: ArrayLike | None = None,
        measure_every: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_seconds: float | None = None,
        shard: str | None = None,
        precision: str | None = None,
        executor: Any = None,
    ) -> NDArray[Any]:
        """The field after a distance or time `z`, as a new array of the same dtype.

        `E_in` is complex64 or complex128, which sets the precision. Its axes are those of a batch,
        of the components if there are two, and of the grid. `normalize` first scales it to the
        solver's power. `verbose` shows a bar during a long run, and `plot` the result.

        `delta_z` is used as given, backwards if negative. Without it or the attribute, a safe step
        is chosen; with `tolerance`, each step keeps its relative error below that. `splitting` is
        "lie", "strang" or "yoshida", and `method` is "split_step" or "RK4".

        `callback(simu, A, z, i, *callback_args)` runs after every step; see `undula.callbacks`.
        The field at the positions `snapshots`, and its power, centre, width and peak every
        `measure_every` steps, go to `last_run`. The run is saved to the file `checkpoint` every
        `checkpoint_seconds`, and resumes from it. An `executor`, of `concurrent.futures` or a Dask
        client, shares out the members of a batch. With `shard="I/N"`, only that share of them runs,
        and is returned along one axis; `last_run.members` tells which.

        `precision` is an old name for the splitting: "single" is "lie", and "double" is "strang".
        """
        keywords = {
            "z": z,
            "delta_z": delta_z,
            "splitting": splitting,
            "method": method,
            "tolerance": tolerance,
            "snapshots": snapshots,
            "measure_every": measure_every,
            "checkpoint": checkpoint,
            "checkpoint_seconds": checkpoint_seconds,
            "shard": shard,
        }
        refuse_old_order(delta_z)
        hooks = hooks_of(callback, callback_args)
        return self._propagate(E_in, keywords, hooks, precision, plot, verbose, normalize, executor)

    def ground_state(
        self,
        guess: ArrayLike | None = None,
        *,
        tolerance: float | None = None,
        max_steps: int | None = None,
        measure_every: int | None = None,
        normalize: bool = True,
        plot: bool = False,
        verbose: bool = True,
        checkpoint: str | os.PathLike[str] | None = None,
        shard: str | None = None,
        executor: Any = None,
    ) -> NDArray[Any]:
        """The stationary state to which `guess`, by default a Gaussian, relaxes in imaginary time.

        It has the solver's power, or without `normalize` that of the guess. `tolerance` is the
        relative residual to reach within `max_steps`. `last_run` has the `chemical_potential`, for
        which the state goes as exp(-i mu z), and the measures, whose `z` is then a step's number.
        A batch's finished members are kept in `checkpoint`. `shard` is as in `out_field`.
        """
        if guess is None:
            start = self._gaussian(np.complex64 if self.precision == "single" else np.complex128)
        else:
            start = native_array(unmasked(guess, "guess"), "guess")
            start = self._checked_field(start.astype(np.result_type(start, 1j)), "guess")
        keywords = {"tolerance": tolerance, "max_steps": max_steps, "measure_every": measure_every}
        start, kept = over_batch(self, start), {"checkpoint": checkpoint, "shard": shard}
        run = Run(
            self, self._keywords(normalize) | keywords | kept, np.empty_like(start), (), verbose
        )
        return self._finish(run, lib.undula_wave_ground_state, start, plot, executor)

    def plot_field(self, A: ArrayLike, z: float | None = None, *, show: bool = True) -> Any:
        """A matplotlib figure of the first member of `A`, which is the field at `z`."""
        from undula import _wave_plot  # late, since few scripts draw

        field = native_array(unmasked(A, "A"), "A")
        self._check_shape(field, "A")
        figure = _wave_plot.draw(self, field, z)
        if show:
            load_pyplot().show()
        return figure

    @property
    def last_run(self) -> WaveRecord | None:
        """Of this thread's last run, or else of any thread's. None if that failed."""
        record: WaveRecord | None = getattr(self._thread, "record", self._latest)
        return record

    def explain(self) -> str:
        """What was chosen for the last run, and why."""
        record = self.last_run
        return record.explain() if record else "no run has finished yet"

    @property
    def backend(self) -> str:
        """The backend of the last run, or the one asked for if nothing has run on it yet."""
        return self._ran_on or self._values["backend"] or environment.variable("BACKEND") or "auto"

    @backend.setter
    def backend(self, name: str | None) -> None:
        self._values["backend"], self._ran_on = name, None

    @property
    def delta_z(self) -> float:
        """The step of runs that name none, and in a callback that of the steps to come.

        While it is None, each run chooses its own from its input. It then reads as the step that
        the last run chose, or as one that suits a Gaussian. So that arrays sized by that number
        fit, it stays the same, and those runs that have a callback or a drive's profile take it.
        """
        if run := run_of(self):
            return float(run.step.delta_z)
        if (step := self._values.get("delta_z")) is not None:
            return float(step)
        if self._values.get("offered_step") is None:
            if getattr(self._thread, "run", None):
                raise errors.InputError("V reads delta_z, which depends on V; assign it first")
            self._values["offered_step"] = self._chosen_step or step_without_input(self)
        return float(self._values["offered_step"])

    @delta_z.setter
    def delta_z(self, step: float | None) -> None:
        self._values["delta_z"] = None if step is None else checked_step(step)
        self._values["offered_step"] = None
        if step is not None and (run := run_of(self)):
            run.change_step(step)

    def to_dict(self) -> dict[str, Any]:
        """The constructor's keywords that make this solver again, its class and a version."""
        kind = self._public_class
        values = {p.keyword: detached(getattr(self, name)) for name, p in self._parameters.items()}
        chosen = {name: self._values.get(name) for name in ("delta_z", "backend")}
        return {"format_version": FORMAT_VERSION, "solver": kind.__name__} | values | chosen

    @classmethod
    def from_dict(cls: type[_Kind], values: Mapping[str, Any]) -> _Kind:
        """The solver that `to_dict` described. Plain keywords of the constructor serve too."""
        keywords = {name: detached(value) for name, value in values.items()}
        version, kind = keywords.pop("format_version", 1), keywords.pop("solver", cls.__name__)
        check_version(version)
        if all(kind != base.__name__ for base in cls.__mro__):
            raise errors.InputError(f"solver is {kind!r}, not {cls.__name__}; use its from_dict")
        return cls(**keywords)

    def __repr__(self) -> str:
        points = " x ".join(map(str, self._grid_shape))
        return f"<{type(self).__name__} solver of {points} points, on {self.backend}>"

    def __getstate__(self) -> tuple[Any, ...]:
        """Copies and pickles leave the plans behind."""
        past = self.last_run, self._ran_on, self._chosen_step
        return FORMAT_VERSION, dict(self._values), dict(getattr(self, "__dict__", {})), *past

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_version(state[0])
        self._start(state[1])
        getattr(self, "__dict__", {}).update(state[2])
        self._latest, self._ran_on, self._chosen_step = state[3:] or (None, None, None)

    def _propagate(
        self,
        E_in: NDArray[Any],
        keywords: dict[str, Any],
        hooks: Sequence[Hook],
        precision: str | None,
        plot: bool,
        verbose: bool,
        normalize: bool,
        executor: Any,
    ) -> NDArray[Any]:
        start = self._checked_field(E_in, "E_in")
        refuse_part_of_batch(self, start.shape)
        for name in ("z", "splitting", "method"):
            if keywords[name] is None:
                raise errors.InputTypeError(f"{name} is None; give it a value")
        step = self._values.get("delta_z") if keywords["delta_z"] is None else keywords["delta_z"]
        keywords["delta_z"] = None if step is None else checked_step(step)
        if precision is not None:
            keywords["splitting"] = splitting_of(precision, keywords["splitting"])
        keywords = self._keywords(normalize) | keywords
        is_free = step is None and keywords["tolerance"] is None
        offered = self._values.get("offered_step") if is_free else None
        if offered and (hooks or any(keywords.get(name) is not None for name in PROFILES)):
            keywords["delta_z"] = offered
        run = Run(self, keywords, np.empty_like(start), hooks, verbose)
        if precision is not None:
            run.options.notify(precision_notice(precision))
        warn_of_doubtful_axes(self, run)
        if is_free and keywords["delta_z"]:
            check_offered_step(self, run, start)
        field = self._finish(run, lib.undula_wave_propagate, start, plot, executor)
        if keywords["delta_z"] is None and is_free and self._thread.record.steps > 1:
            self._chosen_step = self._thread.record.delta_z
        return field

    def _finish(
        self, run: Run, function: Callable[..., int], start: NDArray[Any], plot: bool, executor: Any
    ) -> NDArray[Any]:
        self._thread.record = self._latest = None  # its arrays may be large
        if executor is None:
            record = self._run_here(run, function, start)
        else:
            from undula._wave_scan import run_on  # late, since most runs have none

            record = run_on(executor, self, run, function is lib.undula_wave_ground_state, start)
        self._thread.record = self._latest = record
        self._ran_on = record.backend
        if "shard" in run.keywords:
            members = run.field.reshape(-1, *self._components, *self._grid_shape)
            run.field = members[record.members.start : record.members.stop].copy()
        if plot and run.field.size:
            self.plot_field(run.field, run.keywords.get("z"))
        return run.field

    def _run_here(self, run: Run, function: Callable[..., int], start: NDArray[Any]) -> WaveRecord:
        if environment.plans_afresh():
            self._idle.clear()
        try:
            wave = self._idle.pop()
        except IndexError:
            wave = new_wave()
        try:
            run.execute(function, wave, start)
            return read_record(wave, run.own_seed)
        finally:
            self._idle.append(wave)

    @property
    def _public_class(self) -> type[Solver]:
        """Its own, or the one that a user's derives from."""
        return next(base for base in type(self).__mro__ if base.__module__ == "undula.wave")

    def _keywords(self, normalize: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"backend": self._values["backend"]}
        for name, value in self._values.items():
            parameter = None if value is None else self._parameters.get(name)
            if parameter and parameter.option and (normalize or not isinstance(parameter, Norm)):
                options |= parameter.options(value)
        given = {name: value for name, value in options.items() if value is not None}
        return {"solver": self._equation} | environment.inherited_options() | given

    def _checked_field(self, values: ArrayLike, name: str) -> NDArray[Any]:
        field = np.asarray(unmasked(values, name))
        if field.dtype.type not in (np.complex64, np.complex128):
            raise errors.InputTypeError(
                f"{name} is {field.dtype}; use {name}.astype(numpy.complex64), or complex128 for "
                "double precision"
            )
        self._check_shape(field, name)
        return native_array(field, name)

    def _check_shape(self, field: NDArray[Any], name: str) -> None:
        wanted = self._components + self._grid_shape
        if field.shape[-len(wanted) :] != wanted:
            axes = ", ".join([*map(str, self._components), *self._counts])
            raise errors.InputError(
                f"{name} has shape {field.shape}; this solver's ({axes}) is {wanted}, after any "
                "axes of a batch"
            )

    def _gaussian(self, dtype: DTypeLike) -> NDArray[Any]:
        """One member, for a run that has been given no field."""
        field = np.ones(self._components + self._grid_shape, dtype)
        for axis, width in enumerate(self.window):
            field *= self._along(np.exp(-((self._positions(axis) / width * _WAISTS) ** 2)), axis)
        return field

    @property
    def _medium_length(self) -> float:
        return math.inf

    def _length(self) -> float:
        """That of the medium or, if it is endless, that over which the Gaussian diffracts."""
        raise NotImplementedError

    def _interaction(self, field: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The nonlinear change of index or frequency at each point, and the phase rate it gives."""
        raise NotImplementedError

    @property
    def _waist(self) -> float:
        return float(min(self.window[:2]) / _WAISTS)


def _is_assignable(attribute: object) -> bool:
    if isinstance(attribute, property):
        return attribute.fset is not None
    return isinstance(attribute, (Parameter, Wavenumber))
