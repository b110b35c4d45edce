"""Beams and condensates under the nonlinear Schrödinger equation and its relatives.

Every parameter of a solver is an attribute that may be assigned between runs or by a callback, and
any attribute may be given to the constructor as a keyword. A parameter that is an array broadcasts
against the field, so that a scan is one run. `V` may also be None, a function of the position
along the run, or `PotentialFrames`. Beyond those that the constructors name, all solvers have:

    absorber        the share of the box, on each side, of a layer that absorbs what reaches it
    absorber_rate   its loss at the very edge, if not the one chosen from the grid
    nl_kernel       weights with which a non-local medium convolves the intensity
    delta_z, precision, threads, memory_limit, quiet, profile, governor, ranks, fuse_propagator

The names of `undula wave` serve too, as `potential` does for `V`, or `wavelength` for `wvl`.
"""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import ArrayLike

from undula._wave_grid import Plane, PlaneInTime, Volume
from undula._wave_media import RUBIDIUM, Condensate, Light, TwoBeams
from undula._wave_parameters import Norm, Parameter, PotentialFrames, Setting
from undula._wave_polaritons import DDGPE
from undula._wave_record import WaveRecord

__all__ = [
    "CNLSE",
    "DDGPE",
    "GPE",
    "NLSE",
    "CNLSE_1d",
    "GPE_1d",
    "GPE_3d",
    "NLSE_1d",
    "NLSE_3d",
    "PotentialFrames",
    "WaveRecord",
]

# Pickles name a class by its module, which must therefore be one that stays.
DDGPE.__module__ = PotentialFrames.__module__ = WaveRecord.__module__ = __name__


class NLSE(Light, Plane):
    """A paraxial beam in a periodic box, in SI units. With s = 1 / (1 + I / Isat),

        dE/dz = (i / 2 n0 k) laplacian(E) + i (k / 2) V E + i k n2 I s E - (alpha / 2) s E

    A field has shape (NY, NX), and is scaled to `power`. `window` is the box's width, or its widths
    along x and y. `V` is twice the change of index. Beyond `L`, n2 and alpha are zero; 0 means an
    endless medium. The medium feels I filtered by 1 / (1 + (nl_length K)^2).

    As attributes, `Isat` is `I_sat`, `wvl` is `wl` or `k`, and n0 is `background_index` (1).
    """

    __slots__ = ()
    _equation = "nlse"

    power = Norm("power")

    def __init__(
        self,
        alpha: ArrayLike,
        power: ArrayLike,
        window: ArrayLike,
        n2: ArrayLike,
        V: Any,
        L: float,
        NX: int = 1024,
        NY: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        wvl: float = 780e-9,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())


class NLSE_1d(Light):
    """`NLSE` on one axis. A field has shape (NX,), and `power` is in W/m."""

    __slots__ = ()
    _equation = "nlse_1d"

    power = Norm("power")

    def __init__(
        self,
        alpha: ArrayLike,
        power: ArrayLike,
        window: ArrayLike,
        n2: ArrayLike,
        V: Any,
        L: float,
        NX: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        wvl: float = 780e-9,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())


class NLSE_3d(Light, PlaneInTime):
    """`NLSE` for a pulse, with the further term -i (D0 / 2) d^2E/dt^2.

    A field has shape (NY, NX, NZ), with time last, and is scaled to `energy`. `window` is (width,
    duration), or (width along x, along y, duration). The frame moves with the pulse, so `vg` is
    unused.
    """

    __slots__ = ()
    _equation = "nlse_3d"

    energy = Norm("energy")
    D0 = Parameter("dispersion")
    vg = Setting(None, optional=True)

    def __init__(
        self,
        alpha: ArrayLike,
        energy: ArrayLike,
        window: ArrayLike,
        n2: ArrayLike,
        D0: float,
        vg: float | None,
        V: Any,
        L: float,
        NX: int = 1024,
        NY: int = 1024,
        NZ: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        wvl: float = 780e-9,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())


class CNLSE(TwoBeams, Plane):
    """Two beams of `NLSE`. Each gives the other an index n12 I s, and -i (omega / 2) of its field.

    A field has shape (2, NY, NX), and s = 1 / (1 + I_1 / I_sat + I_2 / I_sat2). The second beam's
    `n22`, `alpha2`, `power2`, `I_sat2` and `k2` (or `wl2`) start equal to the first's, and do not
    follow them afterwards.
    """

    __slots__ = ()
    _equation = "cnlse"

    def __init__(
        self,
        alpha: ArrayLike,
        power: ArrayLike,
        window: ArrayLike,
        n2: ArrayLike,
        n12: ArrayLike,
        V: Any,
        L: float,
        NX: int = 1024,
        NY: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        wvl: float = 780e-9,
        omega: ArrayLike | None = None,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct_pair(locals())


class CNLSE_1d(TwoBeams):
    """`CNLSE` on one axis. A field has shape (2, NX), and powers are in W/m."""

    __slots__ = ()
    _equation = "cnlse_1d"

    def __init__(
        self,
        alpha: ArrayLike,
        power: ArrayLike,
        window: ArrayLike,
        n2: ArrayLike,
        n12: ArrayLike,
        V: Any,
        L: float,
        NX: int = 1024,
        Isat: ArrayLike = math.inf,
        nl_length: float = 0,
        wvl: float = 780e-9,
        omega: ArrayLike | None = None,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct_pair(locals())


class GPE(Condensate, Plane):
    """A condensate in a periodic box, in SI units. With n = |psi|^2 and s = 1 / (1 + n / sat),

        i dpsi/dt = -(hbar / 2m) laplacian(psi) + V psi + g n s psi - i (gamma / 2) s psi

    A field has shape (NY, NX), and is scaled to `N` atoms. `V` is in rad/s; positive `V` and `g`
    repel. `z` and `delta_z` are times.
    """

    __slots__ = ()
    _equation = "gpe"

    def __init__(
        self,
        gamma: ArrayLike,
        N: ArrayLike,
        window: ArrayLike,
        g: ArrayLike,
        V: Any,
        m: float = RUBIDIUM,
        NX: int = 1024,
        NY: int = 1024,
        sat: ArrayLike = math.inf,
        nl_length: float = 0,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())


class GPE_1d(Condensate):
    """`GPE` on one axis. A field has shape (NX,)."""

    __slots__ = ()
    _equation = "gpe_1d"

    def __init__(
        self,
        gamma: ArrayLike,
        N: ArrayLike,
        window: ArrayLike,
        g: ArrayLike,
        V: Any,
        m: float = RUBIDIUM,
        NX: int = 1024,
        sat: ArrayLike = math.inf,
        nl_length: float = 0,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())


class GPE_3d(Condensate, Volume):
    """`GPE` on three axes. A field has shape (NY, NX, NZ)."""

    __slots__ = ()
    _equation = "gpe_3d"

    def __init__(
        self,
        gamma: ArrayLike,
        N: ArrayLike,
        window: ArrayLike,
        g: ArrayLike,
        V: Any,
        m: float = RUBIDIUM,
        NX: int = 128,
        NY: int = 128,
        NZ: int = 128,
        sat: ArrayLike = math.inf,
        nl_length: float = 0,
        backend: str | None = None,
        **attributes: Any,
    ) -> None:
        self._construct(locals())
