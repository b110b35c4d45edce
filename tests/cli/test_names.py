"""A user's names stay text in every output: no markup, no formula, nothing for a terminal."""

import csv
import json
import os
import re
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest

import undula
from period.helpers import survey

NAMES = [
    "=1+1",
    "+A1",
    "-A1",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    "'=1",
    'a",=1,"b',
    "a\n=1,peaks-1",
    '"key": "a"}',
    "<svg onload='a'>&lt;]]>",
    "$x^$ %s %n {0}",
    "\x1b]0;title\x07\x1b[2J\x08\x7f",
    "\x9b2J\x85",
    "\udcff\udcc3(\udced\udca0\udc80",
    "\\x41\\u0041\\",
    "é😀\ufffe",
]
ALL_AT_ONCE = "".join(NAMES).replace("\r", "")
UNFIT = re.compile("[\0-\x08\x0b-\x1f\x80-\x9f\udc80-\udcff]")
QUICK = ["--period", "0.7,0.731,0.8", "--n-best", "1"]
BEAM = ["wave", "--window", "1e-3", "--z", "1e-3"]


@pytest.fixture
def ask(cli, tmp_path):
    def run(*arguments, **keywords):
        done = cli(*arguments, cwd=tmp_path, **keywords)
        assert not UNFIT.search(done.stdout + done.stderr)
        return done

    return run


def write_table(path, ids=("",), header=("time", "mag", "id")):
    """Each curve has a row that brings a notice."""
    time, mag, _ = survey(30, 20)
    with path.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        for name in ids:
            writer.writerows((t, y, name) for t, y in zip(time, [np.nan, *mag[1:]], strict=True))


def restored(text):
    """As the manual says to read a name back."""
    found = re.sub(rb"\\x([0-9a-f]{2})", lambda code: bytes([int(code[1], 16)]), text.encode())
    return os.fsdecode(found)


def rows_of(path):
    assert not UNFIT.search(path.read_text("utf-8"))
    with path.open(newline="", encoding="utf-8") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file.read().splitlines()]
        rows = list(csv.DictReader(file, strict=True))
    for cell in (cell for row in rows for cell in row.values()):
        assert not cell.startswith(tuple("=+-@\t\r\n")) or float(cell) < 0
    return [row | {"key": row["key"].removeprefix("'")} for row in rows]


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_files_keep_their_names_and_resume(ask, tmp_path, output):
    files = [f"{name}.csv" for name in NAMES]
    for name in files:
        write_table(tmp_path / name)
    job = ["period", *QUICK, "--explain", "--output", output, "--", *files]
    ask(*job)
    rows = rows_of(tmp_path / output)
    assert [restored(row["key"]) for row in rows] == NAMES
    assert [restored(row["file"]).removeprefix("./") for row in rows] == files
    assert all("left out 1" in row["notices"] for row in rows)
    assert ask(*job).stdout == ""
    assert rows_of(tmp_path / output) == rows


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_ids_keep_their_names_through_shards(ask, tmp_path, output):
    ids = [name for name in NAMES if not {*name} & {*"\t\r\n"}]
    write_table(tmp_path / "table.csv", ids)
    job = ["period", "table.csv", "--id-column", "id", *QUICK, "--output", output]
    for shard in ("0/2", "1/2"):
        ask(*job, "--shard", shard)
    assert ask(*job).stdout == ""
    assert [restored(row["key"]) for row in rows_of(tmp_path / output)] == ids


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
def test_columns_and_bands_stay_text_in_settings_and_notices(ask, tmp_path, output):
    odd = ALL_AT_ONCE.replace("\n", "")
    band = "=\x1b[2J\udcff<b>"
    write_table(tmp_path / "table.csv", [band, "g"], ["time", odd, "id"])
    named = ["--value", odd, "--band", "id", f"--bands={band},g", "--explain"]
    job = ["period", "table.csv", *QUICK, *named, "--output", output]
    ask(*job, "--plot", "plot.svg")
    ElementTree.parse(tmp_path / "plot.svg")
    assert len(rows_of(tmp_path / output)) == 1
    write_table(tmp_path / "other.csv", [band, "g"], ["time", odd, "id"])
    assert "held 1 result(s) already" in ask(*job, "other.csv").stderr
    assert "\\x1b" in ask("period", "table.csv", "--value", "\x1b[2J", status=2).stderr


@pytest.mark.parametrize("solver", ["period", "wave", "circuit"])
def test_a_file_in_every_output_and_message(ask, tmp_path, solver):
    name = ALL_AT_ONCE
    job = [*BEAM, "--input", name] if solver == "wave" else [solver, name]
    assert "\\x1b[2J" in ask(*job, status=2).stderr
    if solver == "period":
        write_table(tmp_path / name)
    elif solver == "wave":
        with (tmp_path / name).open("wb") as file:
            np.save(file, np.ones((2, 8, 8)))
        ask(*job, "--output", f"{name}.out", "--shard", "0/1")
    else:
        (tmp_path / name).write_text("H 0\n")
    job += ["--explain", "--output", f"{name}.out", "--plot", "plot.svg"]
    ask(*job)
    assert not UNFIT.search((tmp_path / "plot.svg").read_text("utf-8"))
    picture = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert not any("onload" in part.attrib for part in picture.iter())
    (line,) = ask(*job, "--json").stdout.splitlines()
    assert solver == "wave" or json.loads(line)["file"].startswith("".join(NAMES[:5]))


def test_the_inputs_of_a_circuit(ask):
    name = "θ"
    program = f"OPENQASM 3; input float {name}; qubit q; U({name}, 0, 0) q;"
    job = ["circuit", "-", "--input", f"{name}=1", "--observable", "Z", "--gradient", "--json"]
    assert json.loads(ask(*job, stdin=program).stdout)["inputs"] == [name]
    assert "\\x1b" in ask(*job, stdin=program.replace(name, "\x1b[2J"), status=2).stderr


def test_pythons_messages(tmp_path):
    path = tmp_path / ALL_AT_ONCE
    with pytest.raises(undula.InputError) as missing:
        undula.periodogram(path)
    ((_, failure),) = undula.batch_periodograms([path]).errors
    write_table(path)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        explanation = undula.periodogram(path).explain()
    assert notices and "\\x1b[2J" in failure
    for said in (missing.value, failure, explanation, *(notice.message for notice in notices)):
        assert not UNFIT.search(str(said))
