"""One array or column of NumPy, pandas, Arrow or astropy, as plain values."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from undula._core import native_array

_UNIX_EPOCH_AS_JULIAN_DATE = 2440587.5
_MISSION_TIMES = {"btjd": "BJD - 2457000", "bkjd": "BJD - 2454833"}

Mask = NDArray[np.bool_] | None


def _is_astropy_time(values: Any) -> bool:
    return hasattr(type(values), "jd1")


def _astropy_unit(values: Any) -> Any:
    unit = getattr(values, "unit", None)
    return unit if hasattr(unit, "physical_type") else None


def unmasked(values: Any) -> tuple[NDArray[Any], Mask]:
    """A NumPy array, and where it has no value. Nullable integers stay exact."""
    if type(values).__module__.startswith("pyarrow"):
        return _from_arrow(values)
    if hasattr(values, "isna") and not isinstance(values.dtype, np.dtype):
        return _from_pandas_extension(values)
    if hasattr(values, "is_null") and hasattr(values, "to_arrow"):  # polars
        return _from_arrow(values.to_arrow())
    mask = getattr(values, "mask", None)
    array = np.asarray(values)
    if isinstance(mask, (np.ndarray, np.bool_)) and mask.any():
        return array, np.broadcast_to(mask, array.shape)
    return array, None


def _from_arrow(values: Any) -> tuple[NDArray[Any], Mask]:
    if hasattr(values.type, "value_type") and hasattr(values.type, "index_type"):
        values = values.cast(values.type.value_type)
    mask = np.asarray(values.is_null()) if values.null_count else None
    if mask is not None and str(values.type).startswith(("int", "uint")):
        values = values.fill_null(0)
    return np.asarray(values), mask


def _from_pandas_extension(values: Any) -> tuple[NDArray[Any], Mask]:
    mask, kind = np.asarray(values.isna()), values.dtype.kind
    if kind in "iufb":
        array = values.to_numpy(getattr(values.dtype, "numpy_dtype", np.float64), na_value=0)
    elif kind in "mM":  # a time zone becomes UTC
        array = values.to_numpy(f"{kind}8[us]", na_value=np.array("NaT", f"{kind}8[us]")[()])
    else:
        array = np.asarray(values.astype(object))
    return array, mask if mask.any() else None


def in_days(values: Any) -> Any:
    """Dates as Julian dates, and durations as days; anything else as it is."""
    if _is_astropy_time(values):
        return values.value if values.format in _MISSION_TIMES else values.jd
    unit = _astropy_unit(values)
    if unit is not None and unit.physical_type == "time":
        return numbers(values, "time") * np.float64(unit.to("d"))
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind not in ("m", "M") and not str(getattr(values, "type", "")).startswith(
        ("timestamp", "duration", "date")
    ):
        return values
    array, mask = unmasked(values)
    if array.dtype.kind == "M":
        days = (array - np.datetime64(0, "s")) / np.timedelta64(1, "D") + _UNIX_EPOCH_AS_JULIAN_DATE
    else:
        days = array / np.timedelta64(1, "D")
    return days if mask is None else np.where(mask, np.nan, days)


def numbers(values: Any, name: str) -> NDArray[Any]:
    """A native array, with NaN where `values` has none."""
    if isinstance(values, (list, tuple)) or type(values) is np.ndarray:
        return native_array(values, name)
    array, mask = unmasked(values)
    if mask is None:
        return native_array(array, name)
    if array.dtype.kind == "O":
        array = np.where(mask, np.nan, array)
    return np.where(mask, np.nan, native_array(array, name))


def unit_of(values: Any) -> str | None:
    """The unit as the library reads it: a factor, then a base that like units share."""
    if _is_astropy_time(values):
        if type(values).__name__ == "TimeDelta":
            return "d"
        return f"{_MISSION_TIMES.get(values.format, 'JD')} ({values.scale.upper()})"
    unit = _astropy_unit(values)
    if unit is None:
        return None
    if unit.physical_type == "time":
        return "d"
    if type(unit).__name__ == "UnrecognizedUnit":  # the library may know it, as "e-/s"
        return str(unit)
    whole = getattr(unit, "function_unit", unit).decompose()  # AB and other magnitudes have one
    base = " ".join(f"{b}^{p}" for b, p in zip(whole.bases, whole.powers, strict=True))
    known = {"": "ratio", "mag^1": "mag"}
    if base == "dex^1":  # astropy defines the magnitude by it
        return f"{abs(float(whole.scale)) / 0.4!r} mag"
    return f"{float(whole.scale)!r} {known.get(base, base)}"
