"""Light curves, from arrays, tables and files."""

from __future__ import annotations

import enum
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from undula import errors
from undula._core import adopt, array_from, array_view, check, encode, ffi, lib, native_array, text
from undula._options import Options
from undula._period_options import ColumnMap, period_options
from undula._period_table import is_table, table_columns
from undula._period_table_values import in_days, numbers, unit_of
from undula._pickling import State, Stored, packed, public, unpacked

__all__ = ["ColumnMap", "Domain", "LightCurve", "MultiBandLightCurve"]

_MAGNITUDES_PER_E_FOLD = 2.5 / math.log(10)

_Path = str | os.PathLike[str]
_Meta = Mapping[str, Any] | None
_Self = TypeVar("_Self", bound="_Curve")


@public
class Domain(str, enum.Enum):
    """What a curve's values are. Each member equals its plain word."""

    MAGNITUDE = "magnitude"
    FLUX = "flux"

    def __str__(self) -> str:
        return str(self.value)


def _from_table(table: Any, options: Options) -> Any:
    held = table_columns(table, getattr(options, "given", ()))
    function = lib.undula_light_curve_from_table
    return options.make("undula_light_curve", function, held.columns, held.count, held.rows)


def _from_arrays(arrays: tuple[Any, ...] | list[Any], options: Options) -> Any:
    if len(arrays) not in (2, 3):
        raise errors.InputError(
            f"data has {len(arrays)} parts; give (time, value) or (time, value, error)"
        )
    if all(type(array) is np.ndarray and array.dtype.kind == "f" for array in arrays):
        return _from_plain([*map(native_array, arrays, ("time", "value", "error"))], options)
    given = {"time": in_days(arrays[0]), "value": arrays[1]}
    if len(arrays) == 3 and arrays[2] is not None:
        given["error"] = arrays[2]
    plain = [numbers(array, name) for name, array in given.items()]
    if unit_of(given["value"]) and plain[0].ndim == 1:
        # As a table, whose columns have units; any other shapes are refused below.
        if len(plain) == 3 and plain[2].ndim == 0:
            given["error"] = given["error"] * np.ones(len(plain[0]))
        if all(np.shape(array) == plain[0].shape for array in given.values()):
            return _from_table(given, options)
    return _from_plain(plain, options)


def _from_plain(plain: list[NDArray[Any]], options: Options) -> Any:
    views = [*map(array_view, plain), ffi.NULL][:3]
    return options.make("undula_light_curve", lib.undula_light_curve_create, *views)


def curve_handle(data: Any, options: Options) -> Any:
    """An `undula_light_curve *` for anything that `periodogram` takes."""
    if isinstance(data, _Curve):
        if "bands" in getattr(options, "given", ()):
            return _from_table(data._table(), options)
        return data._handle
    if isinstance(data, (tuple, list)):
        return _from_arrays(data, options)
    if is_table(data):
        return _from_table(data, options)
    if isinstance(data, (str, os.PathLike)):
        return options.make("undula_light_curve", lib.undula_light_curve_read, encode(data))
    raise errors.InputTypeError(
        "data must be (time, value), (time, value, error), a path, a table or a LightCurve, "
        f"not {type(data).__name__}"
    )


def curve_from_handle(handle: Any, owner: object) -> LightCurve | MultiBandLightCurve:
    """The curve behind an `undula_light_curve *` that `owner` keeps alive."""
    held = ffi.gc(ffi.cast("undula_light_curve *", handle), {None: owner}.get)
    if lib.undula_light_curve_describe(held).band_count:
        return MultiBandLightCurve._around(held)
    return LightCurve._around(held)


def read_only(pointer: Any, count: int, owner: object) -> NDArray[np.float64]:
    array = array_from(pointer, count, np.float64, owner) if count else np.empty(0)
    array.flags.writeable = False
    return array


class _Curve(Stored):
    """What curves with and without bands share."""

    meta: dict[str, Any]

    _derived = frozenset({"_handle", "_info"})

    def _hold(self, handle: Any, meta: _Meta) -> None:
        self._handle = handle
        self._info = lib.undula_light_curve_describe(handle)
        self.meta = dict(meta or {})

    @classmethod
    def _around(cls: type[_Self], handle: Any, meta: _Meta = None) -> _Self:
        curve = cls.__new__(cls)
        curve._hold(handle, meta)
        return curve

    def _store(self) -> State:
        return {"packed": packed(lib.ud_curve_pack, self._handle)}

    def _restore(self, state: State) -> None:
        self._hold(unpacked("undula_light_curve", lib.ud_curve_unpack, state["packed"]), None)

    def _table(self) -> dict[str, Any]:
        table = {"time": self.time, str(self.domain): self.value}
        return table if self.error is None else {**table, "error": self.error}

    @property
    def time(self) -> NDArray[np.float64]:
        return read_only(self._info.time, len(self), self._handle)

    @property
    def value(self) -> NDArray[np.float64]:
        return read_only(self._info.value, len(self), self._handle)

    @property
    def error(self) -> NDArray[np.float64] | None:
        return read_only(self._info.error, len(self), self._handle) if self._info.error else None

    @property
    def domain(self) -> Domain:
        """What the values are: "magnitude" or "flux"."""
        return Domain(text(self._info.domain))

    @property
    def baseline(self) -> float:
        """The last time less the first."""
        return float(self._info.baseline)

    @property
    def n(self) -> int:
        """The number of points."""
        return int(self._info.count)

    def finite(self: _Self) -> _Self:
        """The curve itself, since it holds only usable points."""
        return self

    def __len__(self) -> int:
        return self.n


def _with_source(path: _Path, meta: _Meta) -> _Meta:
    return {"source": os.fspath(path), **(meta or {})}


def _require_table(table: object) -> None:
    if not is_table(table):
        raise errors.InputTypeError(f"df must be a table, not {type(table).__name__}")


@public
class LightCurve(_Curve):
    """Times in days, values and optional errors, less the points that cannot be used."""

    def __init__(
        self,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike | None = None,
        domain: str | None = None,
        meta: _Meta = None,
    ) -> None:
        self._hold(curve_handle((time, value, error), period_options({"domain": domain})), meta)

    @classmethod
    def from_arrays(
        cls,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike | None = None,
        *,
        domain: str | None = None,
        meta: _Meta = None,
    ) -> LightCurve:
        """The same as the constructor."""
        return cls(time, value, error, domain, meta)

    @classmethod
    def from_dataframe(
        cls, df: Any, *, columns: ColumnMap | None = None, meta: _Meta = None, **options: Any
    ) -> LightCurve:
        """Take any table. `options` are those of `periodogram`, such as `domain` or `bands`."""
        _require_table(df)
        return cls._read(df, columns, meta, options)

    @classmethod
    def from_file(
        cls, path: _Path, *, columns: ColumnMap | None = None, meta: _Meta = None, **options: Any
    ) -> LightCurve:
        """Read a text, FITS or Parquet table. `options` are such as `domain`, `quality`, `hdu`."""
        return cls._read(os.fspath(path), columns, _with_source(path, meta), options)

    from_fits = from_file

    @classmethod
    def _read(
        cls, data: object, columns: ColumnMap | None, meta: _Meta, options: Mapping[str, Any]
    ) -> LightCurve:
        curve = cls._around(curve_handle(data, period_options(options, columns)), meta)
        if curve._info.band_count == 1:
            return cls._around(_band_handle(curve._handle, 0), meta)
        if curve._info.band_count:
            raise errors.InputError(
                f"the table splits into {curve._info.band_count} bands; use MultiBandLightCurve, "
                "or set bands to one of them"
            )
        return curve

    def as_flux(self, *, zeropoint: float = 0.0) -> LightCurve:
        """Fluxes that are 1 at the magnitude `zeropoint`; the curve itself if it holds fluxes."""
        if self.domain == Domain.FLUX:
            return self
        with np.errstate(all="ignore"):
            flux = np.exp((zeropoint - self.value) / _MAGNITUDES_PER_E_FOLD)
            error = None if self.error is None else self.error * flux / _MAGNITUDES_PER_E_FOLD
        return type(self)(self.time, flux, error, Domain.FLUX, self.meta)

    def as_magnitude(self, *, zeropoint: float = 0.0) -> LightCurve:
        """The reverse. Fluxes of zero or less are left out, with a notice."""
        if self.domain == Domain.MAGNITUDE:
            return self
        with np.errstate(all="ignore"):
            magnitude = zeropoint - 2.5 * np.log10(self.value)
            error = None if self.error is None else self.error / self.value * _MAGNITUDES_PER_E_FOLD
        return type(self)(self.time, magnitude, error, Domain.MAGNITUDE, self.meta)

    def in_domain(self, domain: str, *, zeropoint: float = 0.0) -> LightCurve:
        """`as_flux` or `as_magnitude`, as `domain` says."""
        if domain not in list(Domain):
            raise errors.InputError(f"domain is {domain!r}; use magnitude or flux")
        convert = self.as_flux if domain == Domain.FLUX else self.as_magnitude
        return convert(zeropoint=zeropoint)

    def __repr__(self) -> str:
        return f"<LightCurve of {len(self)} points over {self.baseline:.6g} d>"


def _band_handle(handle: Any, index: int) -> Any:
    out = ffi.new("undula_light_curve **")
    check(lib.undula_light_curve_band(handle, index, out))
    return adopt(out, lib.undula_light_curve_destroy)


@public
class MultiBandLightCurve(_Curve):
    """One object's curves in several bands. `time`, `value` and `error` hold all their points."""

    def __init__(self, bands: Mapping[str, LightCurve], meta: _Meta = None) -> None:
        if not isinstance(bands, Mapping):
            raise errors.InputTypeError(f"bands must map names to curves, not be {bands!r}")
        options = period_options({})
        handles = [curve_handle(curve, options) for curve in bands.values()]
        names = [ffi.new("char[]", encode(str(name))) for name in bands]
        out = ffi.new("undula_light_curve **")
        check(lib.undula_light_curve_join(names, handles, len(names), out))
        self._hold(adopt(out, lib.undula_light_curve_destroy), meta)

    @classmethod
    def from_light_curves(
        cls, bands: Mapping[str, LightCurve], *, meta: _Meta = None
    ) -> MultiBandLightCurve:
        """The same as the constructor."""
        return cls(bands, meta)

    @classmethod
    def from_dataframe(
        cls,
        df: Any,
        *,
        band_column: str | int | None = None,
        columns: ColumnMap | None = None,
        meta: _Meta = None,
        **options: Any,
    ) -> MultiBandLightCurve:
        """Split any table by `band_column`, which is found by its name if not given."""
        _require_table(df)
        return cls._read(df, band_column, columns or ColumnMap(), meta, options)

    @classmethod
    def from_file(
        cls,
        path: _Path,
        *,
        band_column: str | int | None = None,
        columns: ColumnMap | None = None,
        meta: _Meta = None,
        **options: Any,
    ) -> MultiBandLightCurve:
        """The same for a text, FITS or Parquet table."""
        meta = _with_source(path, meta)
        return cls._read(os.fspath(path), band_column, columns or ColumnMap(), meta, options)

    @classmethod
    def _read(
        cls,
        data: object,
        band: str | int | None,
        columns: ColumnMap,
        meta: _Meta,
        options: Mapping[str, Any],
    ) -> MultiBandLightCurve:
        if isinstance(columns, ColumnMap):
            columns = replace(columns, band=band or columns.band or "auto")
        curve = cls._around(curve_handle(data, period_options(options, columns)), meta)
        if not curve.n_bands:
            raise errors.ColumnResolutionError(
                "no column has a usual name for bands, or no row is usable; set band_column"
            )
        return curve

    @property
    def n_bands(self) -> int:
        return int(self._info.band_count)

    @property
    def band_names(self) -> tuple[str, ...]:
        """In the order of their first points."""
        return tuple(text(self._info.band_names[k]) for k in range(self.n_bands))

    @property
    def bands(self) -> dict[str, LightCurve]:
        return {
            name: LightCurve._around(_band_handle(self._handle, index), {"band": name})
            for index, name in enumerate(self.band_names)
        }

    def stacked(self) -> tuple[NDArray[np.float64], NDArray[np.float64], Any, NDArray[np.str_]]:
        """Every point's time, value, error and band."""
        index = array_from(self._info.band, self.n, np.uint32, self._handle)
        return self.time, self.value, self.error, np.array(self.band_names, str)[index]

    def _table(self) -> dict[str, Any]:
        return {**super()._table(), "band": self.stacked()[3]}

    def __repr__(self) -> str:
        return f"<MultiBandLightCurve of {len(self)} points in {', '.join(self.band_names)}>"
