"""One call of the library by a wave solver, and the Python functions that it calls back."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._core import adopt, array_view, check, ffi, lib, native_array
from undula._options import Options, keep_exception
from undula._wave_environment import name_origin
from undula._wave_parameters import Extent, Setting, detached, unmasked

if TYPE_CHECKING:
    from undula._wave_solver import Solver

Callback = Callable[..., Any]
Hook = tuple[Callback, tuple[Any, ...]]  # a callback, with its further arguments

BUILT_IN: set[Callback] = set()  # these fetch the field when they look, and change nothing


def hooks_of(callback: Callback | Sequence[Callback] | None, arguments: Any) -> list[Hook]:
    """Pairs one callback with a tuple of arguments, or a list of them with a list of tuples."""
    arguments = _as_tuple(() if arguments is None else arguments, "callback_args")
    if callable(callback):
        return [(callback, arguments)]
    callbacks = [] if callback is None else callback
    if not isinstance(callbacks, (list, tuple)) or not all(map(callable, callbacks)):
        raise errors.InputTypeError(f"callback is {callback!r}; give a function or a list of them")
    if arguments and len(arguments) != len(callbacks):
        raise errors.InputError(
            f"callback_args has {len(arguments)} item(s) for {len(callbacks)} callback(s); give a "
            "tuple of arguments for each"
        )
    tuples = [_as_tuple(own, "an item of callback_args") for own in arguments]
    return list(zip(callbacks, tuples or [()] * len(callbacks), strict=True))


def _as_tuple(arguments: Any, name: str) -> tuple[Any, ...]:
    if not isinstance(arguments, (list, tuple)):
        raise errors.InputTypeError(
            f"{name} is of type {type(arguments).__name__}; give a tuple, as in (value,)"
        )
    return tuple(arguments)


def checked_step(step: Any) -> float:
    if isinstance(step, np.ndarray) and step.ndim == 0:
        step = step.item()
    if isinstance(step, bool) or not isinstance(step, numbers.Real):
        raise errors.InputTypeError(f"delta_z is {step!r}; give a number, or None")
    if step == 0 or not math.isfinite(step):
        raise errors.InputError(f"delta_z is {step}; give a finite step other than zero")
    return float(step)


def new_wave() -> Any:
    out = ffi.new("undula_wave **")
    check(lib.undula_wave_create(out))
    return adopt(out, lib.undula_wave_destroy)


def run_of(simu: Any) -> Run | None:
    """The run of `simu` whose step callback this thread is in."""
    run: Run | None = getattr(getattr(simu, "_thread", None), "run", None)
    return run if run is not None and run.step is not None else None


class Run:
    """`keywords` are the library's options, and `field` is its output."""

    def __init__(
        self,
        simu: Solver,
        keywords: dict[str, Any],
        field: NDArray[Any],
        hooks: Sequence[Hook] = (),
        verbose: bool = False,
    ) -> None:
        self.keywords = {name: value for name, value in keywords.items() if value is not None}
        self.options = Options(lib.undula_wave_options_create, self.keywords, progress=verbose)
        self.field = field
        self.interruption: BaseException | None = None
        self.step: Any = None  # the `undula_wave_step *`, during a step callback
        self.first_step = math.nan
        self.own_seed: int | None = None
        self._simu = simu
        self._hooks = [(callback, own, _is_built_in(callback)) for callback, own in hooks]
        self._may_edit = not all(is_built_in for *_, is_built_in in self._hooks)
        self._seen = {name: detached(value) for name, value in self._watched()}
        self._is_fetched = False
        self._potential = simu.V
        self._potential_values: NDArray[Any] | None = None
        self._wave: Any = None
        self._context: Any = None

    def execute(self, function: Callable[..., int], wave: Any, start: NDArray[Any]) -> None:
        thread = self._simu._thread
        outer = getattr(thread, "run", None)
        self._wave, self._context = wave, ffi.new_handle(self)
        try:
            thread.run = self
            lib.undula_wave_on_step(
                wave, lib._on_wave_step if self._hooks else ffi.NULL, self._context
            )
            self._offer_potential()
            given, out = array_view(start), array_view(self.field)
            self.options.call(function, wave, given, self.options.handle, out)
        except errors.Error as error:
            if self.interruption is None:
                if self._simu._values["backend"] is None:
                    name_origin(error)
                raise
        finally:
            thread.run, self._context = outer, None
            lib.undula_wave_on_step(wave, ffi.NULL, ffi.NULL)
            lib.undula_wave_on_potential(wave, ffi.NULL, ffi.NULL)
        if self.interruption is not None:
            raise self.interruption

    @property
    def has_hooks(self) -> bool:
        return bool(self._hooks)

    def fetch(self) -> None:
        """Brings `field` up to this step."""
        if not self._is_fetched:
            check(lib.undula_wave_fetch_field(self._wave))
            self._is_fetched = True

    def estimate_error(self) -> float:
        gap = ffi.new("double *")
        check(lib.undula_wave_estimate_error(self._wave, gap))
        return float(gap[0])

    def change_step(self, step: Any) -> None:
        """A run that goes backwards takes a positive step as a size."""
        size = checked_step(step)
        self.step.delta_z = -abs(size) if self.step.delta_z < 0 else size

    @functools.cached_property
    def generator(self) -> np.random.Generator:
        """For noise that is drawn in Python."""
        seed = self.keywords.get("seed")
        self.own_seed = int(np.random.default_rng().integers(2**53) if seed is None else seed)
        return np.random.default_rng(self.own_seed)

    def after_step(self, step: Any) -> None:
        if math.isnan(self.first_step):
            self.first_step = step.delta_z
        self.step, self._is_fetched = step, False
        try:
            for callback, arguments, is_built_in in self._hooks:
                if not is_built_in:
                    self.fetch()
                answer = callback(self._simu, self.field, step.z, step.index, *arguments)
                if answer is not None and _is_number(answer):
                    self.change_step(answer)
            if self._may_edit:
                step.field_changed = True
                step.options_changed = self._pass_on_changes()
        finally:
            self.step = None

    def potential_at(self, z: float) -> NDArray[Any]:
        """Kept alive until the next call, and in the form of the first where it fits that."""
        name = f"V({z:g})"
        answer = self._potential(z)
        if answer is None:
            raise errors.InputTypeError(f"{name} is None; return an array or a number")
        values, earlier = native_array(unmasked(answer, name), name), self._potential_values
        if earlier is None and values.ndim == 0 and not values:  # off, until an array follows
            values = np.zeros(self._simu._grid_shape, np.result_type(values, float))
        if earlier is not None and (values.shape, values.dtype) != (earlier.shape, earlier.dtype):
            values = _in_form_of(earlier, values, name)
        self._potential_values = values
        return values

    def _offer_potential(self) -> None:
        callback = lib._on_wave_potential if callable(self._potential) else ffi.NULL
        lib.undula_wave_on_potential(self._wave, callback, self._context)

    def _watched(self) -> list[tuple[str, Any]]:
        parameters = self._simu._parameters.items() if self._may_edit else ()
        names = (name for name, parameter in parameters if not isinstance(parameter, Setting))
        return [(name, getattr(self._simu, name)) for name in names]

    def _pass_on_changes(self) -> bool:
        """By comparing values, since an array that is edited in place is never assigned."""
        changed = [item for item in self._watched() if not _is_same(item[1], self._seen[item[0]])]
        for name, value in changed:
            parameter = self._simu._parameters[name]
            if isinstance(parameter, Extent):
                raise errors.InputError(f"a callback changed {name}; change it between runs")
            for option, setting in parameter.options(value).items():
                self.options.set(option, setting)
            self._seen[name] = detached(value)
            if name == "V":
                self._potential, self._potential_values = value, None
                self._offer_potential()
        return bool(changed)


def _is_built_in(callback: Callback) -> bool:
    function = callback.func if isinstance(callback, functools.partial) else callback
    return any(function is known for known in BUILT_IN)


def _is_number(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0 and value.dtype.kind in "iuf"
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _is_same(value: Any, seen: Any) -> bool:
    if isinstance(seen, np.ndarray):
        return np.array_equal(value, seen)
    return value is seen or (isinstance(value, float) and isinstance(seen, float) and value == seen)


def _in_form_of(earlier: NDArray[Any], values: NDArray[Any], name: str) -> NDArray[Any]:
    fitted = np.empty_like(earlier)
    try:
        np.copyto(fitted, values, "safe" if values.ndim else "same_kind")
    except (TypeError, ValueError):
        raise errors.InputError(
            f"{name} is {values.dtype} of shape {values.shape}, after {earlier.dtype} of shape "
            f"{earlier.shape}; return the same kind of array at every position"
        ) from None
    return fitted


def _on_wave_step(context: Any, step: Any) -> int:
    ffi.from_handle(context).after_step(step)
    return 0


def _on_wave_potential(context: Any, z: float, potential: Any) -> int:
    view = array_view(ffi.from_handle(context).potential_at(z))
    potential[0] = view[0]
    return 0


ffi.def_extern(error=1, onerror=keep_exception)(_on_wave_step)
ffi.def_extern(error=1, onerror=keep_exception)(_on_wave_potential)
