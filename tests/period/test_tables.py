"""Light curves from Python's arrays, tables and quantities."""

import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from astropy import units as u
from astropy.table import MaskedColumn, QTable, Table
from astropy.time import Time
from astropy.timeseries import TimeSeries
from astropy.utils.masked import Masked
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import survey
from undula import LightCurve, MultiBandLightCurve

T, Y, E = survey(60, baseline=90)
BAND = np.array(["g", "ré"] * 30)
GAP = np.arange(60) == 7
take = LightCurve.from_dataframe


def points(curve):
    return np.array([curve.time, curve.value, curve.error])


def frame():
    return pd.DataFrame({"mjd": T, "mag": np.where(GAP, np.nan, Y), "magerr": E, "band": BAND})


@pytest.mark.parametrize(
    "convert",
    [
        lambda df: df,
        lambda df: df.convert_dtypes(),
        lambda df: df.convert_dtypes(dtype_backend="pyarrow"),
        lambda df: df.astype(object),
        lambda df: df.astype({"band": "category"}),
        lambda df: df.set_index(["band", "mjd"]),
        lambda df: df.assign(
            mag=[">17" if gap else repr(float(y)) for gap, y in zip(GAP, Y, strict=True)]
        ),
        lambda df: df.assign(notes=[[1, 2]] * 60, when=pd.Timestamp("2020-01-01"), z=1j),
        lambda df: df.to_records(index=False),
        lambda df: df.to_dict("list"),
        lambda df: pa.Table.from_pandas(df),
        lambda df: pa.RecordBatch.from_pandas(df.astype({"band": "category"})),
        lambda df: Table.from_pandas(df),
    ],
)
def test_every_kind_of_table_gives_the_same_bands(convert):
    with pytest.warns(undula.Notice, match="left out 1 of 60"):
        curve = MultiBandLightCurve.from_dataframe(convert(frame()))
    assert_array_equal(points(curve), np.array([T, Y, E])[:, ~GAP])
    assert_array_equal(curve.stacked()[3], BAND[~GAP])


def test_a_table_of_an_older_astropy():
    class Older(Table):
        @property
        def iloc(self):
            raise ValueError("Cannot create TableLoc object with no indices")

    assert_array_equal(take(Older({"t": T, "y": Y})).value, Y)


def test_parquet_paths(tmp_path):
    pyarrow.parquet.write_table(pa.Table.from_pandas(frame()), tmp_path / "star.parquet")
    assert_array_equal(LightCurve.from_file(tmp_path / "star.parquet", bands="g").value, Y[::2])
    with pytest.raises(FileNotFoundError):
        LightCurve.from_file(tmp_path / "absent.parquet")
    (tmp_path / "bad.parquet").write_text("t,mag")
    with pytest.raises(undula.InputError, match="cannot read"):
        LightCurve.from_file(tmp_path / "bad.parquet")


def test_pooled_bands_are_noticed_in_memory_too():
    with pytest.warns(undula.Notice, match=r"more than one band \(g, ré\)"):
        take(frame().fillna(15))


@pytest.mark.parametrize(
    "convert",
    [
        lambda ids: pd.array(ids, "Int64"),
        lambda ids: pd.array(ids, "int64[pyarrow]"),
        lambda ids: pa.array(ids),
        lambda ids: np.array(ids, object),
        lambda ids: MaskedColumn([i or 0 for i in ids], mask=[i is None for i in ids]),
    ],
)
def test_long_integers_with_gaps_stay_exact(convert):
    table = {"t": T[:3], "mag": Y[:3], "band": convert([2**62 + 1, None, 2**62])}
    with pytest.warns(undula.Notice, match="left out 1"):
        names = MultiBandLightCurve.from_dataframe(table).band_names
    assert names == (str(2**62 + 1), str(2**62))


@pytest.mark.parametrize(
    "value",
    [
        np.ma.array(Y, mask=GAP),
        np.ma.array(np.repeat(Y, 2).astype(">f8"), mask=np.repeat(GAP, 2))[::2],
        Masked(Y * u.mag, mask=GAP),
        MaskedColumn(Y, mask=GAP, unit="mag"),
        pd.Series(Y, dtype="Float64").mask(GAP),
        pd.Series(Y, dtype="float64[pyarrow]").mask(GAP),
        pa.array(Y, mask=GAP),
    ],
)
def test_masked_strided_and_swapped_arrays(value):
    time = T[::-1].astype(">f8")[::-1]
    for make in (lambda: LightCurve(time, value), lambda: take({"t": time, "y": value})):
        with pytest.warns(undula.Notice, match="left out 1 of 60"):
            curve = make()
        assert_array_equal([curve.time, curve.value], [T[~GAP], Y[~GAP]])


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: pd.DataFrame({"mag": Y}, dates),
        lambda dates: pd.Series(Y, dates.tz_localize("UTC").tz_convert("Asia/Tokyo")),
        lambda dates: pd.DataFrame({"date": dates, "mag": Y}).convert_dtypes(
            dtype_backend="pyarrow"
        ),
        lambda dates: pa.table({"time": dates, "mag": Y}),
        lambda dates: TimeSeries(time=Time(dates.to_numpy()), data={"mag": Y}),
    ],
)
def test_dates_become_julian_dates(convert):
    dates = pd.date_range("2000-01-01 12:00", periods=60, freq="6h")
    assert_allclose(take(convert(dates)).time, 2451545 + np.arange(60) / 4, rtol=0, atol=1e-9)
    assert_array_equal(LightCurve(dates - dates[0], Y).time, np.arange(60) / 4)


@pytest.mark.parametrize(
    ("value", "error", "factor", "domain"),
    [
        (u.mag, u.mmag, 1e-3, "magnitude"),
        (u.ABmag, u.mag, 1, "magnitude"),
        (u.Jy, u.uJy, 1e-6, "flux"),
        (u.electron / u.s, u.electron / u.min, 1 / 60, "flux"),
        (u.one, u.percent, 1e-2, "flux"),
        (u.Jy, 1, 1, "flux"),
    ],
)
def test_quantities_set_the_domain_and_the_errors_unit(value, error, factor, domain):
    arrays = T * u.h, Y * value, E * error
    for curve in LightCurve(*arrays), take(QTable(arrays, names=["t", "y", "dy"])):
        assert_allclose(points(curve), [T / 24, Y, E * factor], rtol=1e-15)
        assert curve.domain == domain


def test_one_error_with_a_unit_serves_all_points():
    assert_allclose(LightCurve(T, Y * u.Jy, 5 * u.mJy).error, 0.005)
    with pytest.warns(undula.Notice, match="whole magnitudes"):
        assert_allclose(LightCurve(T, Y * u.mmag).value, Y / 1000)
    with pytest.raises(undula.InputError, match="cannot be converted"):
        LightCurve(T, Y * u.Jy, E * u.mag)


def test_units_that_astropy_does_not_know_are_no_obstacle():
    table = Table({"t": T, "y": Y, "dy": E})
    for column, unit in zip(table.itercols(), ["BJD - 2457000", "e-/s", "sd e-/s"], strict=True):
        column.unit = unit
    curve = take(table)
    assert_array_equal(points(curve), [T, Y, E])
    assert curve.domain == "flux"


def test_lightkurves_working_flux_wins_over_the_missions():
    class Lightkurve(TimeSeries):
        flux = property(lambda self: self["flux"])
        flux_err = property(lambda self: self["flux_err"])

    data = {"flux": Y, "flux_err": E, "pdcsap_flux": 2 * Y, "pdcsap_flux_err": E, "quality": GAP}
    curve = Lightkurve(time=Time(T + 2457000, format="jd"), data=data)
    assert_array_equal(take(curve).value, Y)
    assert_array_equal(take(curve, value="pdcsap_flux", quality="none").value, 2 * Y)
    with pytest.warns(undula.Notice, match="1 with a quality flag"):
        assert_array_equal(take(curve, quality="all").value, Y[~GAP])
    assert take(SimpleNamespace(time=T, flux=Y, flux_err=E * np.nan)).error is None


def test_the_classes_have_cuperiods_surface():
    g = LightCurve.from_arrays(T, Y, E, domain=undula.Domain.FLUX, meta={"name": "star"})
    assert (g.n, g.domain, g.meta, f"{g.domain}") == (60, "flux", {"name": "star"}, "flux")
    r = LightCurve(T[:20], Y[:20], E[:20], "flux")
    both = MultiBandLightCurve.from_light_curves({"g": g, "r": r}, meta={"id": 7})
    assert (both.band_names, both.n_bands, both.meta) == (("g", "r"), 2, {"id": 7})
    assert_array_equal(points(both.bands["r"]), points(r))
    assert undula.periodogram(both, bands="r").n_samples == 20
    with pytest.raises(undula.InputError, match="convert one"):
        MultiBandLightCurve({"g": g, "r": LightCurve(T, Y, E)})


def test_curves_pickle():
    banded = MultiBandLightCurve.from_dataframe(frame().fillna(15), meta={"id": 7})
    for curve in LightCurve(T, Y, E, "flux", {"id": 7}), banded:
        for twin in pickle.loads(pickle.dumps(curve)), copy.deepcopy(curve):
            assert (type(twin), twin.domain, twin.meta) == (type(curve), curve.domain, {"id": 7})
            assert_array_equal(points(twin), points(curve))
    assert_array_equal(twin.stacked()[3], BAND)


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(undula.InputError, match="t has 60 entries but mag has 59"):
        take({"t": T, "mag": Y[1:]})
