"""Processes that are forked or spawned from one that uses the library."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import undula
from period.helpers import survey
from wave_helpers import make

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def run_script(name, folder, **environment):
    time, flux, _ = survey(2000, 30)
    Table({"TIME": time, "FLUX": flux}).write(folder / "star.fits")
    script = [sys.executable, Path(__file__).with_name("forking.py"), name, folder / "star.fits"]
    done = subprocess.run(script, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_workers_run_however_they_start(tmp_path, opencl):
    run_script("pools", tmp_path, UNDULA_DEVICE_LIMITS="gpu=1,eager=1")


def test_a_fork_amid_the_calls_of_other_threads(tmp_path):
    run_script("amid_calls", tmp_path, UNDULA_TUNING="1", UNDULA_CACHE_DIR=str(tmp_path))


@pytest.fixture
def linger():
    """Forks a child that stays until the test ends, as a pool's worker would."""
    ours, theirs = os.pipe()
    children = []

    def fork():
        if not (child := os.fork()):
            try:
                os.write(theirs, b".")
                signal.pause()
            finally:
                os._exit(0)
        children.append(child)
        os.read(ours, 1)
        return child

    yield fork
    for child in children:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    os.close(ours)
    os.close(theirs)


def holds_a_file_in(folder, process):
    """It would keep that locked if its parent were killed."""
    links = Path(f"/proc/{process}/fd").glob("*")
    return any(link.resolve().is_relative_to(folder) for link in links)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_worker_keeps_no_lock_on_a_sink(tmp_path, linger, name):
    def curves():
        yield survey(30, 20)
        assert not holds_a_file_in(tmp_path, linger())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        undula.batch_periodograms(curves(), sink=tmp_path / name, quiet=True)
    summary = undula.batch_periodograms([survey(30, 20)], sink=tmp_path / name, quiet=True)
    assert summary.n_done + summary.n_skipped == 1


def test_a_worker_keeps_no_lock_on_the_journal_of_a_scan(tmp_path, linger):
    forked = []

    def potential(_):
        if not forked and os.listdir(tmp_path):
            forked.append(holds_a_file_in(tmp_path, linger()))
        return 0

    simu = make(undula.NLSE_1d, "cpu", 1e-3, (16,), V=potential, quiet=True)
    for _ in range(2):
        simu.out_field(np.ones((2, 16), complex), 1e-3, checkpoint=tmp_path / "ck", shard="0/1")
    assert forked == [False] and simu.last_run.members_resumed == 2
