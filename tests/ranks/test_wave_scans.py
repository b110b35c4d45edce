"""Wave scans that ranks share."""

import json
import os
import shutil
import signal
import time

import numpy as np
import pytest

import wave_scans
from ranks import wave_jobs
from wave_helpers import speckle

BOX = ["wave", "--window", 8e-3, "--quiet", "--output", "out.npy"]
SCAN = [*BOX, "--z", 0.01, "--power", "0.1,0.2,0.4", "--n2", "-1e-9,1e-9", "--json"]
FILES = [
    *("--snapshots", "0.01,0.003", "--save-snapshots", "snapshots.npy"),
    *("--save-measures", "rows.csv", "--plot", "first.svg"),
]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def counts(usual, *others):
    return [usual, *(pytest.param(count, marks=pytest.mark.thorough) for count in others)]


@pytest.mark.parametrize("count", counts(3, 2, 4, 8))
def test_a_script_gets_the_one_process_result_on_every_rank(mpirun, tmp_path, count):
    wave_scans.result(wave_scans.cells(), checkpoint=tmp_path / "whole.ck")
    mpirun.python(count, wave_jobs.__file__, "everything", tmp_path)
    assert len(list(tmp_path.glob("seed *"))) == 1


def test_after_a_rank_is_killed_only_the_missing_steps_are_taken(mpirun, tmp_path):
    ended = mpirun.python(2, wave_jobs.__file__, "die", tmp_path, status=None)
    assert "signal 9" in ended.stdout + ended.stderr
    alone = tmp_path / "alone"
    alone.mkdir()
    shutil.copy(tmp_path / "scan.ck", alone)
    wave_jobs.resume(alone)
    mpirun.python(2, wave_jobs.__file__, "resume", tmp_path)
    for folder in (alone, tmp_path):
        taken = sum(int(path.read_text()) for path in folder.glob("steps *"))
        assert taken == (wave_jobs.MEMBERS - 2) * wave_jobs.STEPS - 4


@pytest.mark.parametrize(
    ("count", "flags"),
    [
        (4, ["--ranks", "all", *FILES]),
        (2, []),
        pytest.param(3, ["--ranks", "all", "--tolerance", 1e-2], marks=pytest.mark.thorough),
    ],
)
def test_the_command_writes_and_prints_what_one_process_does(cli, mpirun, tmp_path, count, flags):
    np.save(tmp_path / "in.npy", speckle((2, 16, 32)).astype(np.complex64))
    job, told = [*SCAN, "--input", tmp_path / "in.npy", "--explain", *flags], []
    for name, launch in [("one", cli), ("many", lambda *a, **k: mpirun.cli(count, *a, **k))]:
        (tmp_path / name).mkdir()
        told.append(json.loads(launch(*job, cwd=tmp_path / name).stdout))
    assert ("on 4 ranks" in str(told[1].pop("explanation"))) == (count == 4)
    assert told[0] | told[1] | {"seconds": 0} == told[0] | {"seconds": 0}
    assert files(tmp_path / "many") == files(tmp_path / "one")


def test_a_single_field_is_run_once(mpirun, tmp_path):
    job = [*BOX, "--waist", 1e-3, "--nx", 32, "--power", 1, "--z", 0.01, "--checkpoint", "run.ck"]
    assert mpirun.cli(2, *job, "--ranks", "all", cwd=tmp_path).stdout.count("power in") == 1
    assert sorted(files(tmp_path)) == ["out.npy", "run.ck"]


def test_a_parameter_cannot_come_from_standard_input(mpirun, tmp_path):
    job = [*BOX, "--waist", 1e-3, "--power", 1, "--z", 0.01, "--potential", "-"]
    assert mpirun.cli(2, *job, cwd=tmp_path, status=2).stderr.count("reaches rank 0 alone") == 1


def test_a_member_that_fails_ends_the_command(mpirun, tmp_path):
    job = [*BOX, "--waist", 1e-3, "--nx", 32, "--power", 1, "--z", 0.01, "--delta-z", 1e-3]
    ended = mpirun.cli(2, *job, "--alpha", "0,0,0,-1e8", "--ranks", "all", cwd=tmp_path, status=1)
    assert ended.stderr.count("undula: error") == 1
    assert "in member [3]" in ended.stderr
    assert "out.npy.undula-journal keeps the work so far" in ended.stderr
    assert list(files(tmp_path)) == ["out.npy.undula-journal"]


def test_a_job_that_is_ended_leaves_only_its_checkpoint(cli, mpirun, tmp_path):
    job = [*BOX, "--waist", 1e-3, "--nx", 32, "--power", "1,2,3", "--z", 1e6, "--delta-z", 1e-5]
    path = tmp_path / "scan.ck"
    job += ["--checkpoint", path, "--checkpoint-seconds", 0.05]
    process = mpirun.start(2, *mpirun.noting_pid, cli.path, *job, cwd=tmp_path)
    while process.poll() is None and (not path.exists() or path.stat().st_size < 16 * 32 * 32):
        time.sleep(0.01)
    os.kill(int((tmp_path / "pid1").read_text()), signal.SIGTERM)
    mpirun.finish(process, status=None)
    assert sorted(files(tmp_path)) == ["pid0", "pid1", "scan.ck"]
