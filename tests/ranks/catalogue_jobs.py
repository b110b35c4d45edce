"""Batches that every rank runs, and checks against its own alone: FOLDER."""

import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import undula
from undula import batch_periodograms as batch

QUICK = {"frequency": np.linspace(0.2, 2, 60), "n_best": 2, "backend": "cpu"}
RANK = undula.rank()
SHARED = Path(sys.argv[1])
OWN = SHARED / f"rank{RANK}"
FILES = SHARED / "curves"


def star(seed):
    random = np.random.default_rng(seed)
    time = np.sort(random.uniform(0, 20, 30))
    return time, np.sin(5 * time) + random.normal(0, 0.1, 30)


def stars(count, first_seed=0):
    return {f"star{i}": star(first_seed + i) for i in range(count)}


def long_table(curves):
    time, mag = np.concatenate(list(curves.values()), axis=1)
    return pa.table({"oid": np.repeat(list(curves), 30), "time": time, "mag": mag})


def told(inputs, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        summary = batch(inputs() if callable(inputs) else inputs, **QUICK | options)
    return summary, [str(each.message) for each in caught]


def outcome(summary):
    counts = summary.n_inputs, summary.n_done, summary.n_failed, summary.n_skipped
    return counts, summary.errors, repr(summary.rows)


def same(inputs, sink=None, **options):
    """Returns the summary, once it and the sink are found to be those of one process."""
    alone, its_notices = told(inputs, sink=sink and OWN / sink, ranks="one", **options)
    together, notices = told(inputs, sink=sink and SHARED / sink, **options)
    assert repr(outcome(together)) == repr(outcome(alone)).replace(str(OWN), str(SHARED))
    assert repr(notices) == repr([] if RANK else its_notices).replace(str(OWN), str(SHARED))
    if sink and "shard" not in options:
        assert (SHARED / sink).read_bytes() == (OWN / sink).read_bytes(), sink
    return together


def refusal(inputs, **options):
    try:
        batch(inputs, **QUICK | options)
    except (undula.Error, KeyboardInterrupt) as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError("it was not refused")


def every_source():
    holed = star(1)[0], np.where(np.arange(30) == 4, np.nan, star(1)[1])
    mixed = stars(30) | {"holed": holed, "short": ([1, 2], [3, 4]), "odd": "no such file", "x": 7}
    assert list(dict(same(mixed, method=["GLS", "PDM"]).errors)) == ["short", "odd", "x"]
    assert same(lambda: (star(i) for i in range(200))).n_done == 200
    assert same(FILES, wide=False, store_raw=True).n_done == 20
    assert same(str(FILES / "*1.csv")).n_done == 2
    assert same([]).rows == []
    assert same([star(0)]).n_done == 1
    table = long_table(stars(25))
    assert same((table, "oid")).n_done == 25
    if not RANK:
        pq.write_table(table, SHARED / "long.parquet", row_group_size=100)
    same([])  # after which every rank finds that file
    assert same((SHARED / "long.parquet", "oid")).n_done == 25


def every_sink():
    for sink in ("out.csv", "out.jsonl", "out.parquet"):
        assert same(stars(10), sink).n_done == 10
        changed = stars(20) | {"star3": star(99)}
        again = same(changed, sink, method=["GLS", "BLS"], n_durations=2)
        assert (again.n_done, again.n_failed, again.n_skipped) == (29, 1, 9)
    assert 0 < same(FILES, "parts.csv", shard="1/2").n_done < 20
    assert same(FILES, "more.parquet", shard="1/2").n_done == same(FILES, "more.parquet").n_skipped


def files_that_have_moved_or_changed():
    same(FILES, "moved.csv")
    if not RANK:
        moved = FILES.rename(SHARED / "moved")
        shutil.copy(moved / "star001.csv", moved / "star000.csv")
    same([])
    again = batch(SHARED / "moved", sink=SHARED / "moved.csv", quiet=True, **QUICK)
    assert (again.n_done, again.n_skipped) == (1, 19)
    if not RANK:
        shutil.copy(SHARED / "moved/star002.csv", SHARED / "moved/star000.csv")
    again = batch(SHARED / "moved", sink=SHARED / "moved.csv", quiet=True, **QUICK)
    assert [key for key, message in again.errors if "has changed" in message] == ["star000"]


def failures_reach_every_rank():
    def interrupted():
        yield from stars(5).items()
        if RANK == 1:
            raise KeyboardInterrupt
        yield from stars(5, 5).values()

    said = refusal(interrupted(), sink=SHARED / "cut.csv")
    assert ("KeyboardInterrupt" if RANK == 1 else "rank 1: the batch was given up") in said, said
    assert not (SHARED / "cut.csv").exists()
    absent = {"backend": "opencl:99"} if RANK == 2 else {}
    assert refusal(stars(5), **absent).startswith("BackendUnavailableError")
    assert "other settings" in refusal(stars(5), sink=SHARED / "out.csv", n_best=3)
    assert "is not a table of results" in refusal(stars(5), sink=SHARED / "long.parquet")
    assert "n_bins" in refusal(stars(5), method="PDM", n_bins=0)


def other_curves_are_never_answered_with_rank_zeros():
    own = stars(3, 10 * RANK)
    pq.write_table(long_table(own), OWN / "long.parquet")
    for inputs in (own, (long_table(own), "oid"), (OWN / "long.parquet", "oid")):
        summary, notices = told(inputs)
        assert outcome(summary) == outcome(told(inputs, ranks="one")[0])
        assert len(notices) == (RANK == 0)
    assert "different curves" in refusal(own, sink=SHARED / "theirs.csv")
    assert "different curves" in refusal(own, ranks="all")
    assert "different curves" in refusal([star(0), star(RANK)])


OWN.mkdir()
every_source()
every_sink()
files_that_have_moved_or_changed()
failures_reach_every_rank()
other_curves_are_never_answered_with_rank_zeros()
assert same(stars(5)).n_done == 5
(OWN / "done").touch()
