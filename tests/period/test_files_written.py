"""Tables as astropy, pandas, R and the archives write them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.table import QTable, Table
from astropy.time import Time
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.test_files import CURVE, assert_is_the_curve, write

pytestmark = pytest.mark.filterwarnings("error::undula.Notice")
read = undula.LightCurve.from_file
TIME, VALUE, ERROR = np.array(CURVE)
DATES = Time(2459000, TIME - TIME.min(), format="jd")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "star"


def test_ipac_cells_may_hold_spaces_or_nothing(path):
    notes = np.resize(["NGC 1 a", "", "b"], len(TIME))
    Table({"note": notes, "time": TIME, "mag": VALUE, "err": ERROR}).write(path, format="ipac")
    assert_is_the_curve(read(path))


@pytest.mark.parametrize("null", ["-1", "", "no"])
def test_ipac_nulls_are_missing_whatever_their_spelling(path, null):
    rows = [(1, 15.5), (2, null), (3, 16)]
    header = "\\a = 1\n|-time-|---v--|\n|double|double|\n|  h   |  mag |\n"
    path.write_text(f"{header}| null |{null:>6}|\n" + "".join(f" {t:6} {v:>6}\n" for t, v in rows))
    with pytest.warns(undula.Notice, match=r"left out 1 of 3|from hours"):
        curve = read(path)
    assert_array_equal([curve.time, curve.value], [[1 / 24, 3 / 24], [15.5, 16]])


@pytest.mark.parametrize(
    ("style", "form"), [("iso", "ascii.ecsv"), ("isot", "ascii.csv"), ("jd", "fits")]
)
def test_astropys_times_keep_their_dates(path, style, form):
    Table({"time": DATES.copy(style), "mag": VALUE}).write(path, format=form)
    assert_allclose(read(path).time, DATES.jd, rtol=0, atol=1e-8)


@pytest.mark.parametrize(("style", "slack"), [("unix", 1e-9), ("gps", 1e-9), ("jyear", 1e-8)])
def test_ecsv_times_that_count_seconds_or_years_become_days(path, style, slack):
    Table({"mag": VALUE, "time": DATES.tai.copy(style)}).write(path, format="ascii.ecsv")
    with pytest.warns(undula.Notice, match="converted the times"):
        assert_allclose(np.diff(read(path).time), np.diff(TIME), rtol=0, atol=slack)


def test_dates_are_numpys_over_many_centuries():
    steps = np.random.default_rng(1).integers(0, 2**44, 3000).astype("m8[ms]")
    dates = np.append(np.datetime64("1590-01-01") + steps, np.datetime64("2000-02-29"))
    curve = undula.LightCurve.from_dataframe({"date": dates.astype(str), "mag": 1})
    expected = (dates - np.datetime64("2000-01-01T12")) / np.timedelta64(1, "D") + 2451545
    assert_allclose(curve.time, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("clock", ["T12:00Z", " 17:30:00+05:30", "T04:00:00.000-0800", " 13:00+01"])
def test_time_zones_are_undone(path, clock):
    path.write_text(f"timestamp,mag\n2000-01-01{clock},15\n")
    assert read(path).time.tolist() == [2451545]


@pytest.mark.parametrize("date", ["1900-02-29", "2020-13-01", "01/02/2020", "2020-01-01T25:00"])
def test_other_dates_are_refused(path, date):
    path.write_text(f"date,mag\n2000-01-01,15\n{date},15\n")
    with pytest.raises(undula.InputError, match=r"line 3.*a date must be written as"):
        read(path)


@pytest.mark.parametrize(
    ("header", "row", "notice"),
    [
        ("date,UT,mag,err", "2020-06-01,3:10,{y},{e}", "no time of day"),
        ("time,mag,err", "1591054299,{y},{e}", "no Julian date is so large"),
        ("time,mag,err\n(fortnight),(mag),(mag)", "{t},{y},{e}", 'unit ".fortnight." is not known'),
        ("time,flux,pdcsap_flux,err", "{t},1,{y},{e}", '"value" to flux'),
    ],
)
def test_doubtful_readings_are_noticed(path, header, row, notice):
    with pytest.warns(undula.Notice, match=notice):
        read(write(path, header, row))


@pytest.mark.parametrize("form", ["ascii.ecsv", "fits", "parquet"])
def test_units_survive_astropys_writers(tmp_path, form):
    path = tmp_path / f"star.{form}"
    flux, error = VALUE * u.Unit("1e-17 W/m2"), 10 * ERROR * u.Unit("1e-18 W/m2")
    QTable({"time": 86.4 * TIME * u.ks, "flux": flux, "flux_err": error}).write(path, format=form)
    with pytest.warns(undula.Notice, match="converted"):
        curve = read(path)
    assert_allclose([curve.time, curve.value, curve.error], CURVE, rtol=1e-14)


def test_a_fits_header_may_give_the_unit_of_time(path):
    Table({"TIME": 86400 * TIME, "FLUX": VALUE}, meta={"TIMEUNIT": "s"}).write(path, format="fits")
    with pytest.warns(undula.Notice, match="from seconds"):
        assert_allclose(read(path).time, TIME, rtol=1e-15)


@pytest.mark.parametrize("entry", [b"-1.0000", b"       ", b"    NAN"])
def test_nulls_and_blanks_in_an_ascii_fits_table_are_missing(path, entry):
    flux = fits.Column("FLUX", "F12.4", null="-1.0000", array=[5, -1, -7])
    fits.TableHDU.from_columns([fits.Column("T", "I4", array=[1, 2, 3]), flux]).writeto(path)
    path.write_bytes(path.read_bytes().replace(b"  -1.0000", b"  " + entry))
    with pytest.warns(undula.Notice, match="left out 1 of 3"):
        assert read(path).value.tolist() == [5, -7]


@pytest.mark.parametrize("form", ["ascii.csv", "fits"])
def test_gaias_rejected_rows_are_left_out(path, form):
    rows = np.arange(len(TIME))
    table = Table({"time": TIME, "flux": VALUE, "flux_error": ERROR})
    table["rejected_by_photometry"] = rows == 0
    table["rejected_by_variability"] = rows == 1
    table.write(path, format=form)
    with pytest.warns(undula.Notice, match="2 with a quality flag"):
        assert_array_equal(read(path).time, TIME[2:])
    assert_is_the_curve(read(path, quality="none"))


@pytest.mark.parametrize("names", [["time", "mag", "err"], None])
@pytest.mark.parametrize("index", [False, True])
def test_pandas_may_write_an_index_and_numbers_for_names(path, names, index):
    frame = pd.DataFrame(np.transpose(CURVE), columns=names)
    assert_is_the_curve(undula.LightCurve.from_dataframe(frame))
    for separator in "," if index and not names else ", ":
        frame.to_csv(path, index=index, sep=separator)
        assert_is_the_curve(read(path))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("# index, filter, jd, forcediffimflux, forcediffimfluxunc", "7 ZTF_g {t} {y} {e}"),
        ("#\tBJD_TDB\trel_flux_T1\trel_flux_err_T1\trel_flux_C2", "7\t{t}\t{y}\t{e}\t1"),
        ("date,HJD-2450000,mag,sigma_mag", "20200601,{t},{y},{e}"),
    ],
)
def test_more_archives_load_without_a_word(path, header, row):
    assert_is_the_curve(read(write(path, header, row)))


@pytest.mark.parametrize(
    ("name", "row"), [("mag", "17.2,99.999"), ("mag", "29.999,0.03"), ("flux", "-999,1")]
)
def test_more_placeholders(path, name, row):
    with pytest.warns(undula.Notice, match="1 with a placeholder"):
        assert_is_the_curve(read(write(path, f"t,{name},err", extra=f"5,{row}")))


def test_a_flux_of_minus_99_among_negative_ones_is_real():
    table = {"t": [1, 2, 3], "flux": [-99, -3, 40], "flux_err": 50}
    curve = undula.LightCurve.from_dataframe(table)
    assert_array_equal([curve.value, curve.error], [[-99, -3, 40], [50, 50, 50]])


def test_curves_change_their_domain():
    curve = undula.LightCurve([1, 2], [20, 22.5], [0.1, 0.2], meta={"name": "a"})
    flux = curve.as_flux(zeropoint=25)
    assert_allclose([flux.value, flux.error], [[100, 10], [9.21034037, 1.84206807]])
    assert (flux.domain, flux.meta, flux.as_flux()) == ("flux", curve.meta, flux)
    back = flux.in_domain("magnitude", zeropoint=25)
    assert_allclose([back.value, back.error], [curve.value, curve.error])
    with pytest.warns(undula.Notice, match="left out 2 of 3"):
        assert undula.LightCurve([1, 2, 3], [-1, 0, 100], domain="flux").as_magnitude().value == -5
    with pytest.raises(undula.InputError, match="use magnitude or flux"):
        curve.in_domain("counts")


def catalogue(rows, ids=5):
    rng = np.random.default_rng(rows)
    time, key = rng.uniform(0, 30, rows), rng.integers(0, ids, rows)
    return pa.table({"id": key, "t": time, "mag": np.sin(2 * np.pi * time / (2 + key % 5))})


def test_a_parquet_catalogue_is_read_in_parts(tmp_path):
    path, table = tmp_path / "stars.parquet", catalogue(80_000)
    pa.parquet.write_table(table, path, row_group_size=50_000)
    rows = undula.batch_periodograms((path, "id"), min_period=1).rows
    whole = undula.batch_periodograms((table, "id"), min_period=1).rows
    assert [row["power_1"] for row in rows] == [row["power_1"] for row in whole]
    assert sum(row["n_samples"] for row in rows) == 80_000
    content = path.read_bytes()
    second = pa.parquet.read_metadata(path).row_group(1).column(1).data_page_offset
    path.write_bytes(content[:second] + b"\xff" * 64 + content[second + 64 :])
    with pytest.raises(undula.InputError, match="cannot read"):
        undula.batch_periodograms((path, "id"))


def test_a_long_parquet_catalogue_is_never_whole_in_memory(tmp_path):
    table = catalogue(1_500_000, 300)
    pa.parquet.write_table(table, tmp_path / "stars.parquet", use_dictionary=False)
    script = (
        "import sys, pyarrow, undula;"
        "undula.batch_periodograms((sys.argv[1], 'id'), min_period=5, refine=False);"
        "print(pyarrow.default_memory_pool().max_memory())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "stars.parquet"], capture_output=True, check=True
    )
    assert int(done.stdout) < table.nbytes / 2
