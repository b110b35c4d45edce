"""A catalogue on two ranks of one thread, beside one process of two.

Both are the whole command, so the ranks' time includes the start of MPI. In the uneven catalogue,
the last tenth of the curves is half of the work.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import undula
from bench import mpirun
from bench.harness import Row, best_times
from bench.period.batch import POINTS, TRIALS, write_files
from bench.period_workloads import survey

PROGRAM = Path(undula.__file__).parents[2] / "bin" / "undula"
EVEN_CURVES, UNEVEN_CURVES = 10_000, 200
GOAL = 1 / 1.4


def write_uneven(folder: Path) -> None:
    folder.mkdir()
    for i in range(UNEVEN_CURVES):
        table = np.column_stack(survey(9000 if i >= 0.9 * UNEVEN_CURVES else 1000))
        np.savetxt(folder / f"{i:03}.csv", table, "%.6f", ",", header="time,mag,err", comments="")


def compare(workload: str, folder: Path, flags: str, goal: float | None) -> Row:
    command = [str(PROGRAM), "period", str(folder), "--backend=cpu", "--no-resume", "--quiet"]
    command += flags.split()
    ours, theirs = folder.with_name("ranks.csv"), folder.with_name("process.csv")
    on_ranks = mpirun.command(2, *command, "--threads=1", f"--output={ours}")
    alone = [*command, "--threads=2", f"--output={theirs}"]
    times = best_times(
        {
            "ranks": lambda: subprocess.run(on_ranks, check=True, stdout=subprocess.DEVNULL),
            "process": lambda: subprocess.run(alone, check=True, stdout=subprocess.DEVNULL),
        },
        rounds=3,
    )
    if ours.read_bytes() != theirs.read_bytes():
        raise RuntimeError("the ranks and the process give different rows")
    title = f"{workload}, 2 ranks of 1 thread"
    return Row(title, times["ranks"], "1 process of 2 threads", times["process"], goal)


def rows(everything: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        even, uneven = Path(scratch, "even"), Path(scratch, "uneven")
        write_files(even, EVEN_CURVES)
        title = f"GLS, {EVEN_CURVES} files, {POINTS} points, {TRIALS} trials"
        yield compare(title, even, "--samples-per-peak 3 --nyquist-factor 22", GOAL)
        if everything:
            write_uneven(uneven)
            title = f"PDM, {UNEVEN_CURVES} files of 1000 or 9000 points"
            yield compare(title, uneven, "--method pdm --min-period 0.5", None)
