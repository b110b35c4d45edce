"""undula period: one curve, and many."""

import csv
import json
import os
import pty
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import survey

RANGE = ["--min-period", 0.3, "--max-period", 3]


def star(seed):
    return survey(80, 40, period=0.7 + 0.03 * seed, seed=seed)


def write(path, seed=0):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, np.c_[star(seed)], delimiter=",", header="time,mag,mag_err", comments="")
    return path


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [write(tmp_path / "stars" / f"s{seed}.csv", seed) for seed in range(3)]


def test_one_curve_in_text_json_and_csv(cli):
    wanted = undula.periodogram(star(0), min_period=0.3, max_period=3)
    peaks = wanted.best_periods(3)
    arguments = ["period", "stars/s0.csv", *RANGE, "--n-best", 3]
    found = cli.json(*arguments, "-o", "peaks.csv", "--save-periodogram", "all.csv")
    names = ["period", "power", "refined_period", "period_error"]
    for peak, listed, row in zip(peaks, found["peaks"], rows_of("peaks.csv"), strict=True):
        numbers = [getattr(peak, name) for name in names]
        assert_array_equal(np.array([listed[name] for name in names], float), numbers)
        assert_array_equal([float(row[name]) for name in names], numbers)
        assert listed["flags"] == row["flags"] == " ".join(peak.flags)
        assert (row["rank"], row["key"], row["backend"]) == (str(peak.rank), "s0", "cpu")
        assert float(row["max_period"]) == found["max_period"] == wanted.period[0]
    spectrum = np.genfromtxt("all.csv", delimiter=",", names=True)
    assert_array_equal(spectrum["fap"], wanted.extras["fap"])
    lines = cli(*arguments).stdout.splitlines()
    assert lines[1].startswith(f"GLS at {wanted.power.size} periods from 0.")
    best, refined = lines[2].split("; ")[:2]
    assert best == f"best period: {peaks[0].period:.9g} d"
    value, error = map(float, refined.split()[1:4:2])
    assert abs(value - 0.7) < 4 * error < 1e-3


def test_several_methods_share_one_header_and_one_plot(cli, tmp_path):
    arguments = ["period", "stars/s0.csv", *RANGE, "--method", "gls,bls", "--n-best", 1]
    printed = cli(*arguments, "-o", "peaks.csv", "--plot", "star.svg").stdout
    assert printed.count("best period") == 2
    gls, bls = rows_of("peaks.csv")
    assert (gls["method"], gls["depth"], bls["method"], bls["fap"]) == ("GLS", "", "BLS", "")
    assert float(bls["depth"]) > 0
    picture = (tmp_path / "star.svg").read_text()
    assert "GLS" in picture
    assert "BLS" in picture


@pytest.mark.parametrize(
    "inputs", [["stars"], ["stars/*.csv"], ["stars/s0.csv", "stars/s[12].csv"]]
)
def test_many_curves_print_a_line_each(cli, inputs):
    assert "--min-period reaches shorter" in cli("period", *inputs).stderr
    lines = cli("period", *inputs, *RANGE).stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == [f"stars/s{seed}.csv" for seed in range(3)]
    assert_allclose([float(line.split()[2]) for line in lines], [0.7, 0.73, 0.76], rtol=2e-3)
    assert all(" to 3 d, cpu)" in line for line in lines)


def test_a_table_with_ids(cli, tmp_path):
    rows = [f"{key},{t},{m},{e}" for key in (0, 1) for t, m, e in zip(*star(key), strict=True)]
    table = "\n".join(["name,time,mag,mag_err", "short,1,2,3", *rows])
    done = cli("period", "-", "--id-column", "name", *RANGE, "--json", stdin=table, status=1)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["key"] for row in found] == ["0", "1"]
    assert_allclose([row["best_period"] for row in found], [0.7, 0.73], rtol=3e-3)
    assert "short" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["stars", "absent.csv"], 1, "1 of 4 searches failed"),
        (["absent.csv", "gone.csv"], 2, "none of the 2"),
        (["stars/*.dat"], 2, "no file matches"),
        (["."], 2, "has no file that ends in"),
        (["stars", "--min-period", 3, "--max-period", 2], 2, "period"),
        (["stars", "--backend", "opencl:99"], 3, "opencl"),
        (["stars", "--plot", "a.svg"], 2, "one light curve"),
        (["stars/s0.csv", "--plot", "a.png"], 2, "writes SVG"),
        (["stars/s0.csv", "--plot", "stars/s0.csv"], 2, "both a light curve and an output"),
        (["stars", "-o", "stars/s1.csv", "--no-resume"], 2, "both a light curve and an output"),
        (["stars/s0.csv", "-o", "a.parquet"], 2, "from Python"),
        (["stars", "-o", "a.ecsv"], 2, "name a .csv or .jsonl"),
        (["stars/s0.csv", "-o", "stars/s1.csv"], 2, "not a table of results"),
        (["stars/s0.csv", "--store-raw"], 2, "needs --json"),
    ],
)
def test_failures(cli, files, arguments, status, message):
    before = [path.read_bytes() for path in files]
    errors = cli("period", *arguments, status=status).stderr.splitlines()
    assert message in errors[-1]
    assert len(errors) <= 3
    assert os.listdir() == ["stars"]
    assert [path.read_bytes() for path in sorted(files[0].parent.iterdir())] == before


def test_a_rerun_passes_over_its_own_output(cli, files):
    output = files[0].with_name("peaks.csv")
    cli("period", *files[:2], *RANGE, "-o", output)
    assert cli("period", "stars", *RANGE, "-o", output).stdout.count("\n") == 1
    done = cli("period", *files, output, *RANGE, "-o", output)
    assert (done.stdout, "held 3 result(s) already" in done.stderr) == ("", True)
    assert [row["key"] for row in rows_of(output) if row["rank"] == "1"] == ["s0", "s1", "s2"]


def test_files_are_told_apart_by_more_than_their_names(cli, tmp_path):
    write(tmp_path / "other" / "s0.csv", 5)
    arguments = [*RANGE, "--n-best", 1, "-o", "out.csv"]
    done = cli("period", "stars/s0.csv", "other/s0.csv", "./stars/s0.csv", *arguments)
    assert "1 curve(s) came more than once" in done.stderr
    assert "held 1 result(s) already" in cli("period", "stars/s0.csv", *arguments).stderr
    os.rename("stars", "moved")
    assert "files that are gone" in cli("period", "moved", *arguments).stderr
    files = ["stars/s0.csv", "other/s0.csv", "moved/s1.csv", "moved/s2.csv"]
    assert [row["file"] for row in rows_of("out.csv")] == files


def test_a_changed_file_is_not_taken_as_done(cli, files):
    arguments = [*RANGE, "--n-best", 1, "-o", "out.csv"]
    cli("period", *files, *arguments)
    before = rows_of("out.csv")
    files[0].unlink()
    write(files[1], 7)
    write(files[2], 2)
    errors = cli("period", *files, *arguments, status=1).stderr
    assert errors.count("has changed since") == 1
    assert "s1.csv: the curve has changed" in errors
    assert "has changed since" in cli("period", files[1], *arguments, status=2).stderr
    assert rows_of("out.csv") == before
    namesakes = [write(files[0].parents[1] / f"{seed}" / "s0.csv", seed) for seed in (5, 0)]
    cli("period", *namesakes, *arguments)
    assert [row["file"] for row in rows_of("out.csv")[3:]] == [str(namesakes[0])]


def test_one_curve_replaces_its_own_rows_and_adds_to_a_catalogues(cli):
    cli("period", "stars/s0.csv", "-o", "out.csv")
    arguments = [*RANGE, "--n-best", 1, "-o", "out.csv"]
    assert "replaced the older" in cli("period", "stars/s0.csv", *arguments).stderr
    for name in ("s1", "s0"):
        assert "best period" in cli("period", f"stars/{name}.csv", *arguments).stdout
    assert "other settings" in cli("period", "stars/s0.csv", "-o", "out.csv", status=2).stderr
    assert [row["key"] for row in rows_of("out.csv")] == ["s0", "s1"]


def test_names_stay_text(cli, tmp_path):
    names = ["=cmd.csv", 'a"\n,.csv', os.fsdecode(b"caf\xe9.csv")]
    for name in names:
        write(tmp_path / name)
    arguments = ["period", *names, "--n-best", 1, "-o", "out.csv"]
    assert cli(*arguments).stdout.count("\n") == 3
    assert cli(*arguments).stdout == ""
    assert [row["file"] for row in rows_of("out.csv")] == ["./=cmd.csv", names[1], "caf\\xe9.csv"]


def test_rows_to_standard_output(cli):
    done = cli("period", "stars", "--wide", "--n-best", 2, "-o", "-")
    assert [row["key"] for row in csv.DictReader(done.stdout.splitlines())] == ["s0", "s1", "s2"]
    assert "stars/s2.csv: GLS" in done.stderr


def test_a_terminal_shows_progress(cli, tmp_path):
    np.savetxt("long.dat", np.c_[survey(20_000)])
    np.save("grid.npy", np.random.default_rng(0).random(10**6))
    ours, theirs = pty.openpty()
    arguments = [cli.path, "period", *["long.dat"] * 50, "--frequency", "grid.npy"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=theirs) as child:
        os.close(theirs)
        try:
            assert b"s left" in os.read(ours, 200)
        finally:
            child.kill()
            os.close(ours)
