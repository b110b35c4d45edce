"""Hippke and Heller's TLS beside two releases of transitleastsquares, with everyone's defaults.

The releases cannot share an environment, so 1.x goes into a folder of its own under build/.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import undula
from bench import harness
from bench.harness import Row, best_times
from bench.period_workloads import LONGEST, TRANSIT_PERIOD, Curve, space, survey, transiting

OLD_RELEASE = "1.32"
OLD_FOLDER = Path(__file__).parents[2] / "build" / f"transitleastsquares-{OLD_RELEASE}"
WHOLE = (0.602, LONGEST)  # the peer searches no shorter period
SLICE = (2.2, 2.5)  # for the survey curve, whose whole range takes 1.x minutes


def install_old_release() -> None:
    """Its other dependencies are the newest release's too."""
    if not (OLD_FOLDER / "transitleastsquares").is_dir():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
        packages = [f"transitleastsquares=={OLD_RELEASE}", "batman-package"]
        subprocess.run([*pip, str(OLD_FOLDER), *packages], check=True)


def run_peer(curve: Curve, limits: tuple[float, float], cores: int, old: bool) -> Any:
    time, flux, error = curve
    days = time - time[0] + 1e-9  # it folds from time 0, and drops a point that lies there
    environment = {**os.environ, "PYTHONPATH": str(OLD_FOLDER) if old else ""}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "curve.npy"
        np.save(path, (days, flux / np.median(flux), error))
        script = Path(__file__).with_name("_tls_peer.py")
        command = [sys.executable, *map(str, (script, path, *limits, cores))]
        return json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])


def compare(name: str, curve: Curve, limits: tuple[float, float], old: bool) -> Row:
    cores = harness.cores()
    options = {"algorithm": "hippke", "domain": "flux", "backend": "cpu", "threads": cores}

    def ours() -> Any:
        return undula.periodogram(
            curve, "TLS", min_period=limits[0], max_period=limits[1], **options
        )

    theirs, result = run_peer(curve, limits, cores, old), ours()
    assert result.power.size == theirs["trials"]
    np.testing.assert_allclose(result.best_period(), theirs["period"], rtol=1e-9 if old else 1e-3)
    np.testing.assert_allclose(result.best_period(), TRANSIT_PERIOD, rtol=0.005)
    # The newest release approximates, and takes another trend off its spectrum.
    np.testing.assert_allclose(result.power.max(), theirs["sde"], rtol=0.005 if old else 0.2)

    seconds = best_times({"ours": ours}, rounds=3)["ours"]
    sizes = f"{curve[0].size} points, {result.power.size} trials, {cores} thread(s)"
    workload = f"Hippke TLS, {name}, {limits[0]:g} to {limits[1]:g} d, {sizes}"
    peer = f"transitleastsquares {OLD_RELEASE if old else version('transitleastsquares')}"
    return Row(workload, seconds, peer, theirs["seconds"], 10 if old else 1)


def rows(everything: bool) -> Iterator[Row]:
    install_old_release()
    sparse, dense = transiting(survey()), transiting(space())
    yield compare("survey, part of the range", sparse, SLICE, old=True)
    yield compare("space", dense, WHOLE, old=True)
    yield compare("survey", sparse, WHOLE, old=False)
    yield compare("space", dense, WHOLE, old=False)
    if everything:
        yield compare("survey", sparse, WHOLE, old=True)
