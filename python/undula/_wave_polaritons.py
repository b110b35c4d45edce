"""The solver of driven polaritons, with its drive and its noise."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula import errors
from undula._wave_grid import Plane
from undula._wave_media import Pair, components_of, felt, pair_interaction
from undula._wave_old_scripts import LIE, refuse_old_order
from undula._wave_parameters import Parameter, Setting, unmasked
from undula._wave_run import Callback, Hook, hooks_of, run_of
from undula._wave_solver import Solver

_DRIVE = ("pump", "pump_profile", "probe", "probe_profile")


class DDGPE(Solver, Plane):
    """Excitons X and cavity photons C, in that order, in any consistent units. With
    s = 1 / (1 + |X|^2 / I_sat + |C|^2 / I_sat2),

        i dX/dt = [omega_exc - omega_pump + V + s (g |X|^2 - g12 |C|^2 - i gamma / 2)] X
                  + (omega / 2) C
        i dC/dt = [omega_cav sqrt(1 + K^2 / k_z^2) - omega_pump + V
                  - s (g2 |C|^2 + g12 |X|^2 + i gamma2 / 2)] C + (omega / 2) X + F

    A field has shape (2, NY, NX), and is never scaled: `power` is unused. Interaction and loss end
    at time `T`. `gamma2` and `I_sat2` start equal to `gamma` and `I_sat`, and `g2` at 0.
    """

    __slots__ = ()
    _equation = "ddgpe"
    _components = (2,)

    gamma = Parameter("gamma")
    power = Setting(None, optional=True)
    g = Parameter("g")
    omega = Parameter("omega")
    T = Parameter("medium_length")
    omega_exc = Parameter("omega_exc")
    omega_cav = Parameter("omega_cav")
    detuning = Parameter("detuning")
    k_z = Parameter("k_z")
    g12 = Parameter("g12")
    I_sat = Parameter("isat", keyword="Isat")
    gamma2 = Parameter("gamma2")
    g2 = Parameter("g2", 0)
    I_sat2 = Parameter("isat2")

    def __init__(
        self,
        gamma: ArrayLike,
        power: float | None,
        window: ArrayLike,
        g: ArrayLike,
        omega: ArrayLike,
        T: float,
        omega_exc: ArrayLike,
        omega_cav: float,
        detuning: ArrayLike,
        k_z: float,
        V: Any = None,
        g12: ArrayLike = 0,
        NX: int = 1024,
        NY: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals(), gamma2="gamma", I_sat2="I_sat")

    @property
    def omega_pump(self) -> Any:
        """The lower polariton's frequency plus `detuning`. Assigning it changes `detuning`."""
        return self._lower_polariton() + self.detuning

    @omega_pump.setter
    def omega_pump(self, frequency: ArrayLike | None) -> None:
        if frequency is None:
            raise errors.InputTypeError("omega_pump is None; give it a value")
        self.detuning = np.subtract(frequency, self._lower_polariton())

    def out_field(  # type: ignore[override]
        self,
        E_in: NDArray[Any],
        t: float,
        laser_excitation: Callback | None = None,
        delta_z: float | None = None,
        plot: bool = False,
        splitting: str = LIE,
        verbose: bool = True,
        callback: Callback | Sequence[Callback] | None = None,
        callback_args: Sequence[Any] | None = None,
        *,
        pump: ArrayLike | None = None,
        pump_profile: ArrayLike | None = None,
        probe: ArrayLike | None = None,
        probe_profile: ArrayLike | None = None,
        noise: ArrayLike | None = None,
        seed: int | None = None,
        method: str = "split_step",
        tolerance: float | None = None,
        snapshots: ArrayLike | None = None,
        measure_every: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_seconds: float | None = None,
        shard: str | None = None,
        precision: str | None = None,
        executor: Any = None,
    ) -> NDArray[Any]:
        """The field after a time `t`. What is not told here is as in `NLSE.out_field`.

        The drive is F = pump * pump_profile[j] + probe * probe_profile[j] in step j of `delta_z`; a
        profile that is not given is 1. `noise` is the strength of the noise that goes with loss,
        and `seed` makes it repeat.

        Or `laser_excitation` drives: a callback that runs before the others, and takes the first
        tuple of `callback_args`. None means `DDGPE.laser_excitation`. That and `DDGPE.add_noise`
        cost no more than the keywords do.
        """
        keywords: dict[str, Any] = {
            "z": t,
            "delta_z": delta_z,
            "splitting": splitting,
            "method": method,
            "tolerance": tolerance,
            "snapshots": snapshots,
            "measure_every": measure_every,
            "checkpoint": checkpoint,
            "checkpoint_seconds": checkpoint_seconds,
            "shard": shard,
            "noise": noise,
            "seed": seed,
        }
        keywords |= zip(_DRIVE, (pump, pump_profile, probe, probe_profile), strict=True)
        refuse_old_order(delta_z)
        hooks = _all_hooks(laser_excitation, callback, callback_args)
        hooks = [hook for hook in hooks if not _handed_to_kernels(hook, keywords)]
        keywords = {name: unmasked(value, name) for name, value in keywords.items()}
        return self._propagate(E_in, keywords, hooks, precision, plot, verbose, False, executor)

    @staticmethod
    def laser_excitation(
        simu: DDGPE,
        A: NDArray[Any],
        t: float,
        i: int,
        pump_r: ArrayLike,
        pump_t: ArrayLike,
        probe_r: ArrayLike,
        probe_t: ArrayLike,
    ) -> None:
        """Adds the drive of the step that ended at `t` to the photons of `A`."""
        run = run_of(simu)
        taken, asked = _step_taken(simu), abs(run.first_step if run else simu.delta_z)
        index = max(math.floor((t - abs(taken) / 2) / asked), 0)
        for name, place, profile in (("pump_t", pump_r, pump_t), ("probe_t", probe_r, probe_t)):
            values = np.ravel(profile)
            if index >= values.size:
                raise errors.InputError(
                    f"{name} has {values.size} value(s), too few to reach t = {t:g} in steps of "
                    f"{asked:g}; give one for each step"
                )
            A[..., 1, :, :] -= 1j * taken * values[index] * np.asarray(place)

    @staticmethod
    def add_noise(simu: DDGPE, A: NDArray[Any], t: float, i: int, noise: ArrayLike = 0) -> None:
        """Adds the noise of one step to both components of `A`."""
        run = run_of(simu)
        generator = run.generator if run else np.random.default_rng()
        per_loss = abs(_step_taken(simu)) / (4 * simu.delta_X * simu.delta_Y)
        for component, loss in enumerate((simu.gamma, simu.gamma2)):
            deviation = np.broadcast_to(noise * np.sqrt(np.abs(loss) * per_loss), A.shape)
            part = components_of(simu, A)[component]
            real, imaginary = generator.standard_normal((2, *part.shape))
            part += components_of(simu, deviation)[component] * (real + 1j * imaginary)

    def _lower_polariton(self) -> Any:
        gap = np.hypot(np.subtract(self.omega_exc, self.omega_cav), self.omega)
        return (np.add(self.omega_exc, self.omega_cav) - gap) / 2

    @property
    def _medium_length(self) -> float:
        return float(self.T or math.inf)

    def _length(self) -> float:
        diffraction = (self.k_z * self._waist) ** 2 / self.omega_cav
        return float(self.T if self._medium_length < math.inf else diffraction)

    def _interaction(self, field: NDArray[Any]) -> Pair:
        cross = np.negative(self.g12)
        matrix = [[self.g, cross], [cross, np.negative(self.g2)]]
        shift = pair_interaction(self, felt(self, field), matrix, [self.I_sat, self.I_sat2])
        return shift, shift


def _step_taken(simu: DDGPE) -> float:
    run = run_of(simu)
    return math.copysign(run.step.taken, run.first_step) if run else simu.delta_z


def _all_hooks(
    drive: Callback | None, callback: Any, arguments: Sequence[Any] | None
) -> list[Hook]:
    """The drive's, and then those of the callbacks."""
    if drive is not None and not callable(drive):
        raise errors.InputTypeError(f"laser_excitation is {drive!r}; give a function, or None")
    first = DDGPE.laser_excitation if drive is None else drive
    others = [function for function, _ in hooks_of(callback, None)]
    is_flat = isinstance(arguments, (list, tuple)) and not (
        len(arguments) == 1 + len(others) and all(isinstance(a, (list, tuple)) for a in arguments)
    )
    if is_flat and not others:
        return hooks_of(first, arguments)
    if is_flat and drive is None:  # any drive is in the keywords, and takes no tuple
        return hooks_of(callback, arguments)
    return hooks_of([first, *others], arguments)


def _handed_to_kernels(hook: Hook, keywords: dict[str, Any]) -> bool:
    """If the hook is the standard drive or noise, its arguments become `keywords`."""
    function, arguments = hook
    names: tuple[str, ...]
    if function is DDGPE.laser_excitation:
        names, wanted = _DRIVE, "(pump_r, pump_t, probe_r, probe_t)"
    elif function is DDGPE.add_noise:
        names, wanted = ("noise",), "(noise,)"
    else:
        return False
    if arguments and len(arguments) != len(names):
        raise errors.InputError(
            f"{function.__name__} has {len(arguments)} argument(s) in callback_args; give {wanted}"
        )
    for name, value in zip(names, arguments, strict=False):
        if keywords[name] is not None:
            raise errors.InputError(f"{name} is given twice; leave out that of callback_args")
        keywords[name] = value
    return True
