"""FITS and gzip files, against what astropy writes and reads."""

import gzip
import os
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from numpy.testing import assert_array_equal

import undula

pytestmark = pytest.mark.filterwarnings("ignore::undula.Notice")
read = undula.LightCurve.from_file
TESS = "hlsp_tess-data-alerts_tess_phot_00025155310-s01_tess_v1_lc.fits"
KEPLER = "kplr010666592-2009131110544_slc.fits"


def columns(rows=9000):
    rng = np.random.default_rng(rows)
    return {"TIME": np.arange(rows) / 48, "FLUX": rng.normal(900, 1, rows).astype("f4")}


def table(named, name="LIGHTCURVE", **header):
    hdu = fits.BinTableHDU(np.rec.fromarrays(list(named.values()), names=list(named)), name=name)
    hdu.header.update(header)
    return hdu


def write(path, *tables):
    with path.open("wb") as file:
        fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(file)
    return path


def assert_holds(curve, named):
    assert_array_equal([curve.time, curve.value], [named["TIME"], named["FLUX"]])


@pytest.mark.parametrize(
    ("name", "flags", "mask", "system"),
    [(TESS, "QUALITY", 17087, "2457000"), (KEPLER, "SAP_QUALITY", 1130799, "2454833")],
)
def test_mission_files_give_astropys_numbers(shared_data, name, flags, mask, system):
    path = shared_data / "period/data" / name
    data = fits.getdata(path)
    points = np.array([data["TIME"], data["PDCSAP_FLUX"], data["PDCSAP_FLUX_ERR"]])
    for quality, bits in [(None, mask), ("none", 0), ("all", -1), (128, 128), ("0x80", 128)]:
        curve = read(path, quality=quality)
        kept = np.isfinite(points).all(axis=0) & (points[2] > 0) & (data[flags] & bits == 0)
        assert_array_equal([curve.time, curve.value, curve.error], points[:, kept])
    assert curve.domain == "flux"
    with pytest.warns(
        undula.Notice, match=f"{np.count_nonzero(data[flags] & mask)} with a quality"
    ):
        explanation = undula.periodogram(path, min_period=3).explain()
    assert f"times are BJD - {system} (TDB)" in explanation


@pytest.mark.filterwarnings("ignore:The following header keyword")
def test_other_mission_layouts(shared_data):
    folder = shared_data / "period/data"
    for pattern, value, names, domain in [
        ("kplr000757076*", None, ["barytime", "ap_corr_flux", "ap_corr_err"], "flux"),
        ("hlsp_cdips*", "IRM2", ["TMID_BJD", "IRM2", "IRE2"], "magnitude"),
    ]:
        (path,) = folder.glob(pattern)
        curve = read(path, value=value)
        with fits.open(path) as hdus:
            points = np.array([hdus[1].data[name] for name in names])
        points = points[:, np.isfinite(points).all(axis=0)]
        assert_array_equal([curve.time, curve.value, curve.error], points)
        assert curve.domain == domain


@pytest.mark.parametrize("name", ["a[1].fits", "a+1", "!a(b).fits", " mem: a", "a.fits.gz"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / name, table(columns()))
    assert_holds(read(name), columns())
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("rows", [9000, 800_000])  # the larger is read in place, or spooled to disk
def test_plain_packed_and_unpadded_files_agree(tmp_path, rows):
    named = columns(rows)
    path = write(tmp_path / "star.fits", table(named))
    whole = path.read_bytes()
    assert_holds(read(path), named)
    for content in gzip.compress(whole, 0), whole[: 2 * 2880 + 12 * rows]:
        path.write_bytes(content)
        assert_holds(read(path), named)


def test_standard_input_takes_packed_fits(cli, tmp_path):
    path = write(tmp_path / "star.fits", table(columns()))
    command = [cli.path, "period", "-", "--min-period", "20"]
    done = subprocess.run(
        command, input=gzip.compress(path.read_bytes()), capture_output=True, check=True
    )
    assert b"9000 points" in done.stdout


def test_the_table_may_be_chosen(tmp_path):
    first, second = columns(50), columns(70)
    path = write(tmp_path / "f", fits.ImageHDU(np.ones((2, 2))), table(first), table(second, "B"))
    assert_holds(read(path), first)
    assert_holds(undula.LightCurve.from_fits(path, hdu=3), second)
    assert_holds(read(path, hdu="b"), second)
    with pytest.raises(undula.InputError, match="one of: 2 LIGHTCURVE, 3 B"):
        read(path, hdu=1)


@pytest.mark.parametrize("kind", [fits.BinTableHDU, fits.TableHDU])
def test_units_nulls_and_text_are_read(tmp_path, kind):
    formats = ["D", "J", "2A"] if kind is fits.BinTableHDU else ["F12.2", "I8", "A2"]
    made = [
        fits.Column("T", formats[0], "s", array=[0, 86400, 43200, 21600]),
        fits.Column("V", formats[1], "mmag", null=-9999999, array=[15000, -9999999, 15500, 16000]),
        fits.Column("FILTER", formats[2], array=["g", "g", "zs", "g"]),
    ]
    curve = undula.MultiBandLightCurve.from_file(write(tmp_path / "f", kind.from_columns(made)))
    assert_array_equal([curve.time, curve.value], [[0, 0.5, 0.25], [15, 15.5, 16]])
    assert (curve.band_names, curve.domain) == (("g", "zs"), "magnitude")


@pytest.mark.parametrize("ids", [np.array([2**62 + 1, -5]), np.array([2**64 - 1, 3], "u8")])
def test_long_integers_stay_exact(tmp_path, ids):
    path = write(tmp_path / "f", fits.table_to_hdu(Table({**columns(2), "SOURCE": ids})))
    curve = undula.MultiBandLightCurve.from_file(path, band_column="source")
    assert curve.band_names == tuple(map(str, ids))


def test_files_without_a_light_curve_say_so(tmp_path):
    with pytest.raises(undula.InputError, match="images only"):
        read(write(tmp_path / "f", fits.ImageHDU(np.ones((2, 2)))))
    pixels = fits.table_to_hdu(Table({"TIME": np.arange(9.0), "FLUX": np.ones((9, 3, 3))}))
    with pytest.raises(undula.InputError, match='"FLUX" does not hold one real number'):
        read(write(tmp_path / "f", pixels))


@pytest.mark.parametrize("length", [9, 100, 2880, 3000, 5760, 50_000, 113_759])
def test_a_file_that_is_cut_short_is_refused(tmp_path, length):
    path = write(tmp_path / "star.fits", table(columns()))
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(undula.InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(("key", "number"), [(b"TFIELDS ", 2_000_000_000), (b"NAXIS1  ", 0)])
def test_an_impossible_header_is_refused(tmp_path, key, number):
    made = [fits.Column(name, "I4", array=[1, 2]) for name in ("T", "MAG")]
    path = write(tmp_path / "star.fits", fits.TableHDU.from_columns(made))
    before, after = path.read_bytes().split(key + b"=")
    path.write_bytes(before + key + b"=%21d" % number + after[21:])
    with pytest.raises(undula.InputError, match="damaged"):
        read(path)


def test_a_large_file_may_be_cut_short_during_the_read(tmp_path):
    path = write(tmp_path / "star.fits", table(columns(800_000) | {"X": np.ones(800_000)}))
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_: os.truncate(path, 100_000)  # it finds no errors
        with pytest.raises(undula.InputError, match="cut short"):
            read(path)


def test_many_threads_read_one_file(tmp_path):
    path = write(tmp_path / "star.fits", table(columns()))
    with ThreadPoolExecutor(8) as pool:
        for curve in pool.map(read, [path] * 100):
            assert_holds(curve, columns())


def test_without_cfitsio_only_fits_is_refused(cli, tmp_path):
    absent = {"UNDULA_CFITSIO": str(tmp_path / "absent.so")}
    path = write(tmp_path / "star.fits", table(columns()))
    assert "libcfitsio-dev" in cli("period", path, env=absent, status=1).stderr
    assert "30 points" in cli("period", "-", stdin=text(30).decode(), env=absent).stdout


def text(rows):
    return b"t,mag\n" + b"".join(b"%d,%r\n" % (j, float(np.sin(j))) for j in range(rows))


def test_gzip_may_have_several_members_and_padding(tmp_path):
    whole, path = text(20_000), tmp_path / "star"
    members = [gzip.compress(part) for part in (whole[:7], b"", whole[7:100_001], whole[100_001:])]
    path.write_bytes(b"".join(members) + bytes(700))
    assert_array_equal(read(path).value, [np.sin(j) for j in range(20_000)])


def test_damaged_gzip_is_refused(tmp_path):
    packed, path = gzip.compress(text(20_000)), tmp_path / "star"
    for content, message in [
        (packed[:-1], "cut short"),
        (packed[:90_000], "cut short"),
        (packed[:-8] + b"oops" + packed[-4:], "damaged"),
        (packed + b"1,2\n", "damaged"),
        (gzip.compress(packed), "twice"),
    ]:
        path.write_bytes(content)
        with pytest.raises(undula.InputError, match=message):
            read(path)


@pytest.mark.parametrize("start", [text(300), b"SIMPLE  ="], ids=["text", "fits"])
def test_gzip_that_swells_a_thousandfold_is_stopped(tmp_path, start):
    padding = gzip.compress((b"#" * 4095 + b"\n") * 256)
    (tmp_path / "star").write_bytes(gzip.compress(start) + padding * 1000)
    with pytest.raises(undula.LimitError, match="200 times its size"):
        read(tmp_path / "star")
