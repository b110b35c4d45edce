"""Catalogues of light curves on real ranks."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from period.helpers import write_surveys

FLAGS = ("--min-period", 1, "--n-best", 2, "--backend", "cpu")


@pytest.fixture
def folder(tmp_path):
    return write_surveys(tmp_path / "curves", 20)


def own_lines(done):
    return [line for line in done.stderr.splitlines() if line.startswith("undula:")]


def test_a_script_gets_the_one_process_results_on_every_rank(mpirun, folder, tmp_path):
    mpirun.python(3, Path(__file__).with_name("catalogue_jobs.py"), tmp_path)
    assert len(list(tmp_path.glob("rank*/done"))) == 3


@pytest.mark.parametrize(("count", "name"), [(3, "out.jsonl"), (4, "out.csv")])
def test_rows_notices_and_failures_are_those_of_one_process(cli, mpirun, folder, count, name):
    (folder / "star005x.csv").write_text("time,mag\n1,x\n")
    holed = (folder / "star003.csv").read_text() + "2459000,nan,1\n"
    (folder / "star003.csv").write_text(holed)
    out = folder.with_name(name)
    command = ("period", folder, "-", folder / "absent.csv", folder / "*9.csv", *FLAGS, "-o", out)
    alone = cli(*command, stdin=holed, status=1)
    rows = out.read_bytes()
    out.unlink()
    together = mpirun.cli(count, *command, stdin=holed, status=1)
    assert (together.stdout, own_lines(together)) == (alone.stdout, own_lines(alone))
    assert out.read_bytes() == rows


def test_every_rank_takes_part_of_a_long_table_from_standard_input(cli, mpirun, folder):
    files = sorted(folder.iterdir())
    table = "oid,time,mag,err\n" + "".join(
        f"{file.stem},{line}\n" for file in files for line in file.read_text().splitlines()[1:]
    )
    command = (cli.path, "period", "-", "--id-column", "oid", "--json", *FLAGS[:-1])
    done = mpirun(1, *command, "cpu", ":", "-n", 1, *command, "reference", stdin=table)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["key"] for row in rows] == [file.stem for file in files]
    assert {row["backend"] for row in rows} == {"cpu", "reference"}


def test_one_curve_is_printed_once(mpirun, folder):
    plot = folder / "star.svg"
    done = mpirun.cli(3, "period", folder / "star000.csv", "--plot", plot)
    assert done.stdout.count("best period") == 1
    assert plot.exists()


def test_files_are_read_for_a_rank_that_has_others_or_none(cli, mpirun, folder, tmp_path):
    write_surveys(tmp_path / "elsewhere" / "curves", 10, first_seed=50)
    command = (cli.path, "period", "curves", *FLAGS)
    away = ("-n", 1, "--wdir", tmp_path / "elsewhere")
    done = mpirun(1, *command, ":", *away, *command, cwd=tmp_path)
    assert done.stdout == cli(*command[1:], cwd=tmp_path).stdout
    assert done.stderr.count("does not see this very curves/star000.csv") == 1


def test_a_fatal_failure_of_any_rank_is_told_once(cli, mpirun, folder):
    command = (cli.path, "period", folder, "--backend")
    done = mpirun(2, *command, "cpu", ":", "-n", 1, *command, "opencl:99", status=3)
    assert [line[:22] for line in own_lines(done)] == ["undula: error: rank 2:"]
    if os.path.exists("/dev/full"):
        done = mpirun(3, *command, "cpu", "-o", "/dev/full", status=1)
        assert ["cannot write /dev/full" in line for line in own_lines(done)] == [True]


@pytest.mark.parametrize(
    ("victim", "number", "ranks_after"),
    [
        (0, signal.SIGKILL, 2),
        (2, signal.SIGKILL, 4),
        (0, signal.SIGTERM, 1),
        (None, signal.SIGINT, 3),
    ],
)
def test_a_killed_job_ends_and_is_resumed(cli, mpirun, folder, victim, number, ranks_after):
    out, journal = folder.with_name("out.csv"), folder.with_name("out.csv.undula-journal")
    command = ("period", folder, *FLAGS, "-o", out)
    cli(*command)
    rows = out.read_bytes()
    out.unlink()
    held = folder / "star012.csv"
    aside = held.rename(folder.with_name("aside"))
    os.mkfifo(held)

    job = mpirun.start(3, *mpirun.noting_pid, cli.path, *command, cwd=folder.parent)
    while job.poll() is None and not (journal.exists() and b"star001" in journal.read_bytes()):
        time.sleep(0.01)
    os.kill(job.pid if victim is None else int((out.parent / f"pid{victim}").read_text()), number)
    ended = mpirun.finish(job, status=None)
    assert victim is None or f"rank {victim} " in ended.stdout + ended.stderr
    assert number != signal.SIGTERM or "the same command goes on" in ended.stderr
    assert not out.exists()

    aside.replace(held)
    assert "result(s) already" in mpirun.cli(ranks_after, *command).stderr
    assert out.read_bytes() == rows
