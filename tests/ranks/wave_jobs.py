"""What each rank runs in test_wave_scans.py: `wave_jobs.py NAME FOLDER`."""

import os
import signal
import sys
import time
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import undula
import wave_scans
from wave_helpers import make, speckle
from wave_scans import SCANS, along, assert_alike, result

STEPS = 10
MEMBERS = 8  # one for each rank at least, since ranks wait in their pieces for a certain other


def ramp(at_each_step, **own):
    """A scan that calls the function in the middle of each step of each piece."""

    def potential(z):
        if abs(z / 1e-4 % 1 - 0.5) < 1e-6:
            at_each_step()
        return 1e-4 * z * np.arange(32.0)

    n2 = along(np.arange(MEMBERS) * 1e-9, 1)
    simu = make(undula.NLSE_1d, "cpu", 3e-3, (32,), V=potential, n2=n2)
    start, kept = speckle((MEMBERS, 32)), {"snapshots": [2e-4], "measure_every": 3, "method": "RK4"}
    scan = simu, lambda **more: simu.out_field(start, STEPS * 1e-4, 1e-4, **kept, **more)
    return result(scan, **own)


def wait_for(path):
    while not path.exists():
        time.sleep(0.005)


def failure_of(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except (undula.Error, ZeroDivisionError) as failure:
        return failure
    return None


def notices_of(scan, **own):
    simu, call = scan
    simu.quiet, simu.ranks = False, "all"
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        found = call(verbose=False, **own), simu.last_run
    return found, " ".join(str(notice.message) for notice in heard)


def share(folder):
    for name, scan in SCANS.items():
        found = result(scan(), "all")
        assert f"on {undula.rank_count()} ranks" in found[1].explain(), name
        assert_alike(found, result(scan(), "one"))
    fresh = result(wave_scans.cavities(seed=None), "all")
    assert_alike(fresh, result(wave_scans.cavities(seed=fresh[1].seed), "one"))
    (folder / f"seed {fresh[1].seed}").touch()
    assert_alike(*(result(wave_scans.pairs(), ranks, shard="1/2") for ranks in ("all", "one")))
    assert "pieces" not in result(wave_scans.cells())[1].explain()


def stay_whole(folder):
    scan, calls = wave_scans.cells(), []
    for own in ({"tolerance": 1e-2}, {"callback": lambda *_: calls.append(1), "delta_z": 0.01}):
        found, notices = notices_of(scan, checkpoint=folder / f"{len(own)}.ck", **own)
        assert ("do not share this batch" in notices) == (undula.rank() == 0)
        assert_alike(found, result(scan, "one", **own))
    assert len(calls) == 2 * found[1].steps
    found, notices = notices_of(scan, checkpoint=folder / "whole.ck")
    assert ("holds it as one run" in notices) == (undula.rank() == 0)
    assert found[1].resumed_at == 0.05
    assert_alike(found, result(scan, "one"))


def balance(folder):
    """Rank 0 is held in its first piece until the others have done the rest."""
    steps = []

    def at_each_step():
        steps.append(1)
        (folder / f"step {undula.rank()} {len(steps)}").touch()
        if undula.rank():
            wait_for(folder / "step 0 1")
        while not undula.rank() and len(list(folder.glob("step [1-9]*"))) < (MEMBERS - 1) * STEPS:
            time.sleep(0.005)

    assert_alike(ramp(at_each_step, ranks="all"), ramp(lambda: None, ranks="one"))
    assert undula.rank() or len(steps) == STEPS


def fail_together(folder):
    """One rank's function fails, and the ranks then take the scan up again."""

    def at_each_step():
        if undula.rank() == 1:
            (folder / "failed").touch()
            raise ZeroDivisionError
        wait_for(folder / "failed")

    failure = failure_of(ramp, at_each_step, ranks="all", checkpoint=folder / "failed.ck")
    assert isinstance(failure, ZeroDivisionError if undula.rank() == 1 else undula.Error)
    found = ramp(lambda: None, ranks="all", checkpoint=folder / "failed.ck")
    assert_alike(found, ramp(lambda: None, ranks="one"))
    scan = wave_scans.cells()
    scan[0].alpha = along([0, -1e8, 0], 1)
    assert "in member [1]" in str(failure_of(result, scan, "all", delta_z=1e-3))


def everything(folder):
    for job in (share, stay_whole, balance, fail_together):
        job(folder)


def die(folder):
    """Rank 0 is held in its first step, and rank 1 is killed amid its third piece."""
    steps = []

    def at_each_step():
        (folder / f"rank {undula.rank()}").touch()
        wait_for(folder / ("rank 0" if undula.rank() else "never"))
        if len(steps) == 2 * STEPS + 4:
            os.kill(os.getpid(), signal.SIGKILL)
        steps.append(1)

    ramp(at_each_step, ranks="all", checkpoint=folder / "scan.ck", checkpoint_seconds=0)


def resume(folder):
    steps = []
    found = ramp(lambda: steps.append(1), ranks="all", checkpoint=folder / "scan.ck")
    assert found[1].members_resumed == 2
    assert_alike(found, ramp(lambda: None, ranks="one"))
    (folder / f"steps {undula.rank()}").write_text(str(len(steps)))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
