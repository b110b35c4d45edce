"""Files as surveys and spreadsheets write them: units, flags, placeholders and bands."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.test_files import CURVE, assert_is_the_curve, write

read = undula.LightCurve.from_file


@pytest.mark.parametrize(
    ("header", "row", "domain"),
    [
        ("###MJD m dm uJy duJy F err chi/N", "{t} 1 2 {y} {e} o 0 1", "flux"),
        ("midpointMjdTai,band,psfFlux,psfFluxErr", "{t},r,{y},{e}", "flux"),
        ("source_id,transit_id,band,time,mag,flux,flux_error", "1,2,G,{t},3,{y},{e}", "flux"),
        ("oid,hjd,mjd,mag,magerr,catflags,filtercode", "1,{t},2,{y},{e},0,zr", "magnitude"),
        ("exptime,obsjd,Kmag,e_Kmag,limitmag", "30,{t},{y},{e},20", "magnitude"),
        ("mjd,w1mpro,w1sigmpro,w1snr", "{t},{y},{e},9", "magnitude"),
        ("time,rate,err\nd,e-/s,e-/s", "{t},{y},{e}", "flux"),
        ("time mag err\n(d) (mag) (mag)\n---- --- ---", "{t} {y} {e}", "magnitude"),
        ("# time signal err\n# day mJy mJy", "{t} {y} {e}", "flux"),
        ("MJD\tVmag\te_Vmag\nd\tmag\tmag\n---\t---\t---", "{t}\t{y}\t{e}", "magnitude"),
        (
            "|jd|x|err|\n|double|double|double|\n|day|Jy|Jy|\n|null|null|null|",
            "{t} {y} {e}",
            "flux",
        ),
    ],
)
def test_survey_files_load_without_a_word(tmp_path, header, row, domain):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        curve = read(write(tmp_path / "star", header, row))
    assert_is_the_curve(curve)
    assert curve.domain == domain


@pytest.mark.parametrize(
    ("header", "factors"),
    [
        ("time,mag,err\nh,mag,mmag", (1 / 24, 1, 1e-3)),
        ("time,mag (mmag),err", (1, 1e-3, 1e-3)),
        ("time,mag,err [mmag]", (1, 1, 1e-3)),
        ("time,flux (mJy),flux_err (uJy)", (1, 1, 1e-3)),
    ],
)
def test_units_are_converted_with_a_notice(tmp_path, header, factors):
    with pytest.warns(undula.Notice, match="converted"):
        curve = read(write(tmp_path / "star", header))
    expected = np.array(CURVE) * np.array(factors)[:, None]
    assert_allclose([curve.time, curve.value, curve.error], expected, rtol=1e-15)


def test_a_title_above_a_table_without_a_header_is_skipped(tmp_path):
    with pytest.warns(undula.Notice, match="skipped 2 row"):
        assert_is_the_curve(read(write(tmp_path / "star", "My star\nExported today, 2024\n")))


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("t,mag (mag),err (mJy)", "{t},{y},{e}", "cannot be converted"),
        ("t,mag,err", "{t},{y},", "none has an error above zero"),
        ("t,mag,err", "{t},NaN,{e}", "none has a value"),
        ("", "52.650,5\t{y:.0f},25", '"52.650,5" in column 1'),
        ("g_time,bp_time,mag", "{t},{t},{y}", 'option "time" to one of: g_time, bp_time$'),
        ("mag t err", "{y},{t},{e}", "line 1 is not data"),
        ("t,velocity,sky_flux", "{t},{y},{e}", "no column has a usual name"),
        ("MJD m F err chi/N", "{t} {y} o 1 1", "needs 10 usable points"),
    ],
)
@pytest.mark.filterwarnings("ignore::undula.Notice")
def test_refusals_name_the_cause(tmp_path, header, row, message):
    with pytest.raises(undula.InputError, match=message):
        undula.periodogram(write(tmp_path / "star", header, row))


@pytest.mark.parametrize(
    ("names", "quality", "left_out"),
    [
        ("mag,catflags", None, 3),
        ("mag,catflags", 32768, 1),
        ("flux,sap_quality", None, 1),
        ("pdcsap_flux,quality", None, 1),
        ("flux,quality", "all", 3),
    ],
)
def test_flagged_rows_are_left_out_and_counted(tmp_path, names, quality, left_out):
    time = CURVE[0][0]
    extra = f"{time},1,4,1\n{time},1,128,1\n{time},1,32768,1"
    path = write(tmp_path / "star", f"t,{names},err", "{t},{y},0,{e}", extra)
    with pytest.warns(undula.Notice, match=f"{left_out} of 63 rows: {left_out} with a quality"):
        assert len(read(path, quality=quality)) == 63 - left_out
    assert len(read(path, quality="none")) == 63


def test_magnitudes_are_not_taken_for_the_fluxes_that_were_asked_for(tmp_path):
    with pytest.raises(undula.ColumnResolutionError, match="fits the domain"):
        read(write(tmp_path / "star", "t,mag,mag_err"), domain="flux")


def test_flags_of_unknown_meaning_are_not_applied(tmp_path):
    path = write(tmp_path / "star", "t,mag,quality,err", "{t},{y},1,{e}")
    with pytest.warns(undula.Notice, match="kept 60 row.* quality"):
        assert_is_the_curve(read(path))
    with pytest.raises(undula.InputError, match='quality is "good"'):
        read(path, quality="good")


def test_a_flux_and_error_of_99_99_are_a_placeholder(tmp_path):
    path = write(tmp_path / "star", "hjd,flux(mJy),flux_err", extra="5,99.99,99.99")
    with pytest.warns(undula.Notice, match="1 with a placeholder"):
        assert_is_the_curve(read(path))


@pytest.mark.parametrize(
    ("header", "system"),
    [("btjd,flux,x", "BJD - 2457000"), ("time,flux,transit_id", "BJD - 2455197.5")],
)
def test_the_explanation_names_the_time_system(tmp_path, header, system):
    result = undula.periodogram(write(tmp_path / "star", header), error="none")
    assert f"times are {system}" in result.explain()


@pytest.fixture
def banded(tmp_path):
    rows = [f"{t},{y},{e},{'rgi'[j % 3]}" for j, (t, y, e) in enumerate(zip(*CURVE, strict=True))]
    (tmp_path / "star").write_text("\n".join(["t,mag,err,Filter", *rows]))
    return tmp_path / "star"


def test_bands_are_split_kept_or_pooled(banded, cli):
    curve = undula.MultiBandLightCurve.from_file(banded)
    assert (curve.band_names, curve.n_bands) == (("r", "g", "i"), 3)
    assert_array_equal(curve.bands["g"].value, CURVE[1][1::3])
    assert_array_equal(read(banded, bands="i").time, CURVE[0][2::3])
    assert undula.MultiBandLightCurve.from_file(banded, bands=["i", "r"]).band_names == ("r", "i")
    assert len(read(banded, bands="g, r", band="none")) == 40
    assert cli.json("period", banded, "--bands", "r")["n_samples"] == 20
    with pytest.warns(undula.Notice, match=r'\(r, g, i\).*"band" to auto'):
        assert_is_the_curve(read(banded))
    with pytest.warns(undula.Notice, match="no usable row is in band z"):
        assert len(read(banded, bands="r,z")) == 20


def test_a_row_without_a_band_is_left_out_of_a_split(banded):
    banded.write_text(banded.read_text() + "\n5,5,1,")
    with pytest.warns(undula.Notice, match="left out 1 of 61"):
        assert_is_the_curve(undula.MultiBandLightCurve.from_file(banded))


def test_wrong_bands_are_refused(banded, tmp_path):
    with pytest.raises(undula.InputError, match=r"in band R; .* are r, g, i"):
        read(banded, bands="R")
    with pytest.raises(undula.InputError, match="use MultiBandLightCurve"):
        read(banded, columns=undula.ColumnMap(band="filter"))
    plain = write(tmp_path / "plain", "t,mag,err")
    with pytest.raises(undula.ColumnResolutionError, match="usual name for bands"):
        read(plain, bands="r")
    with pytest.raises(undula.ColumnResolutionError, match="usual name for bands"):
        undula.MultiBandLightCurve.from_file(plain)
    many = {"t": np.arange(2000), "mag": np.ones(2000), "band": np.arange(2000)}
    with pytest.raises(undula.ColumnResolutionError, match="over 1024"):
        undula.MultiBandLightCurve.from_dataframe(many)
