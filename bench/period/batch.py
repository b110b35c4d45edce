"""A catalogue of 10,000 survey curves through GLS, beside cuPeriod's batch on the same cores.

Each side runs in a process of its own, and writes its rows to disk. The peer's time for the whole
catalogue comes from its rate between two smaller ones, which leaves its start-up out.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench import harness
from bench.harness import Row
from bench.period_workloads import Curve, pulsator

CURVES, POINTS, TRIALS = 10_000, 900, 29_698
DISTINCT_FILES = 500  # the others are links to these, to spare the disk
PEER_CURVES = (20, 320)  # for each core
MOST_MEGABYTES = 200
# The peer's batch ignores a listed grid. With this, both lay out TRIALS for any baseline.
SETTINGS = {"samples_per_peak": 3, "nyquist_factor": 22}
IN_SEASON = np.flatnonzero(np.arange(2176) % 365 < 270)


def curve(seed: int) -> Curve:
    """Four to six years from the ground."""
    random = np.random.default_rng(seed)
    nights = IN_SEASON[: random.integers(1080, IN_SEASON.size)]
    days = random.permutation(nights)[:POINTS] + 0.3 * random.random(POINTS)
    return pulsator(np.sort(days), random)


def write_files(folder: Path, count: int) -> None:
    folder.mkdir()
    for seed in range(count):
        path = folder / f"{seed:05}.csv"
        if seed < DISTINCT_FILES:
            table = np.column_stack(curve(seed))
            np.savetxt(path, table, "%.6f", ",", header="time,mag,mag_err", comments="")
        else:
            path.hardlink_to(folder / f"{seed % DISTINCT_FILES:05}.csv")


def write_arrays(path: Path, count: int) -> None:
    with path.open("wb") as file:
        for seed in range(count):
            np.array(curve(seed)).tofile(file)


def arrays(path: Path, count: int) -> Iterator[Curve]:
    """One at a time, since all of them would take 216 MB."""
    with path.open("rb") as file:
        for _ in range(count):
            days, value, error = np.frombuffer(file.read(24 * POINTS)).reshape(3, POINTS)
            yield days, value, error


def peak_megabytes() -> float:
    import resource

    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage starts from the parent's peak
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run_side(side: str, source: Path, count: int, sink: Path) -> dict[str, float]:
    library: Any = __import__(side)
    inputs: Any = sorted(map(str, source.iterdir()))[:count] if source.is_dir() else None
    if inputs is None and side == "undula":
        inputs = arrays(source, count)
    elif inputs is None:
        inputs = [library.LightCurve.from_arrays(*each) for each in arrays(source, count)]
    options = {"device": "cpu", "workers": harness.cores(), "sink": sink, "resume": False}
    options["settings"] = library.GLSSettings(**SETTINGS)
    options["chunk_size"] = 20  # so that the peer's workers finish together
    start = time.perf_counter()
    summary = library.batch_periodograms(inputs, "GLS", **options)
    seconds = time.perf_counter() - start
    assert summary.n_done == count, summary.errors[:3]
    return {"seconds": seconds, "megabytes": peak_megabytes()}


def measure(side: str, source: Path, count: int) -> tuple[dict[str, float], Any]:
    import pandas

    sink = source.with_name(f"{side}.csv")
    command = [sys.executable, "-m", __name__, side, str(source), str(count), str(sink)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    rows = pandas.read_csv(sink, usecols=["key", "best_period", "power_1"], index_col="key")
    return json.loads(printed.splitlines()[-1]), rows


def compare(name: str, source: Path, rounds: int) -> Row:
    cores = harness.cores()
    few, more = (min(count * cores, CURVES) for count in PEER_CURVES)
    runs = [("cuperiod", few), ("cuperiod", more), ("undula", CURVES)]
    seconds, megabytes, found = dict.fromkeys(runs, np.inf), 0.0, {}
    for side, count in runs * rounds:
        figures, found[side] = measure(side, source, count)
        seconds[side, count] = min(seconds[side, count], figures["seconds"])
        megabytes = max(megabytes, figures["megabytes"] if side == "undula" else 0)
    theirs = found["cuperiod"]
    np.testing.assert_allclose(found["undula"].loc[theirs.index], theirs, rtol=1e-5)
    assert megabytes < MOST_MEGABYTES, f"the batch took {megabytes:.0f} MB"
    start_up, with_more, ours = seconds.values()
    peer_seconds = (with_more - start_up) * CURVES / (more - few)
    workload = (
        f"GLS, {CURVES} curves from {name}, {POINTS} points, {TRIALS} trials, {cores} thread(s), "
        f"{megabytes:.0f} MB at most"
    )
    return Row(workload, ours, f"cuPeriod, {cores} worker(s)", peer_seconds, goal=5)


def rows(everything: bool) -> Iterator[Row]:
    rounds = 3 if everything else 2
    with tempfile.TemporaryDirectory() as folder:
        write_arrays(Path(folder, "arrays"), CURVES)
        yield compare("memory", Path(folder, "arrays"), rounds)
        write_files(Path(folder, "files"), CURVES)
        yield compare("files", Path(folder, "files"), rounds)


if __name__ == "__main__":
    print(json.dumps(run_side(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))))
