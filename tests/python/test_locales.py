"""A locale changes nothing: not a decimal comma or a mark of two bytes, nor Turkish letter case."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from period.helpers import survey


@pytest.fixture(scope="module")
def folder(locales):
    """Of the locales, with tables of every kind beside them."""
    tables = locales / "tables"
    tables.mkdir()
    time, flux, error = survey(40, 12)
    table = Table({"TIME": time, "Flux": flux, "FLUX_ERR": error})
    for name, style in {"plain.csv": "csv", "units.ecsv": "ecsv", "fixed.tbl": "ipac"}.items():
        table.write(tables / name, format=f"ascii.{style}")
    dates = np.datetime64("2020-01-01") + ((time - time.min()) * 864e5).astype("m8[ms]")
    Table({"date": dates.astype(str), "mag": [np.inf, *flux[1:]]}).write(tables / "dates.csv")
    for name, kind, forms in [
        ("binary.fits", fits.BinTableHDU, "D E I"),
        ("text.fits", fits.TableHDU, "F16.6 E14.6 I6"),
    ]:
        values = time, flux, np.round(1000 * error)
        parts = zip(table.colnames, forms.split(), values, strict=True)
        columns = [fits.Column(name, form, array=array) for name, form, array in parts]
        hdu = kind.from_columns(columns, name="LIGHTCURVE")
        hdu.header.update(TSCAL3=0.0015, TZERO3=0.25, BJDREFF=0.5, TIMESYS="TDB")
        hdu.writeto(tables / name)
    return locales


def assert_alike(folder, parts, *locales, **environment):
    script = [sys.executable, Path(__file__).with_name("localised.py"), parts, *locales]
    env = os.environ | {"LOCPATH": str(folder)} | environment
    done = subprocess.run(script, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *others, plain = map(json.loads, done.stdout.splitlines())
    assert others == [plain] * len(locales)


def test_python_after_setlocale(folder):
    assert_alike(folder, "tables waves circuits refusals", "comma comma", "C wide")


@pytest.mark.thorough
def test_kernels_after_setlocale(folder, opencl):
    assert_alike(folder, "kernels", "comma comma", UNDULA_CACHE_DIR=str(folder / "cache"))


@pytest.mark.parametrize(
    "job",
    [
        "period tables/text.fits --min-period 0.55 --save-periodogram a --plot b --output c",
        "wave --waist 0.25 --power 1 --window 1.5 --nx 24 --z 0.5 --save-measures a --plot b -o c",
        "circuit - --observable 0.5Z --output c",
        "circuit - --probabilities --plot b",
    ],
)
def test_the_commands(cli, folder, job):
    def outcome(name):
        env = {"LOCPATH": str(folder), "LC_ALL": "", "LC_CTYPE": name, "LC_NUMERIC": name}
        done = cli(*job.split(), stdin="qreg q[1]; U(0.5,0,0) q[0];", env=env, cwd=folder)
        written = {path.name: path.read_bytes() for path in folder.glob("[abc]")}
        for name in written:
            (folder / name).unlink()
        return re.sub(r"\d+\.\d+ m?s\n", "", done.stdout), done.stderr, written

    assert outcome("comma") == outcome("C")
