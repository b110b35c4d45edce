"""A full disk, Ctrl-C and kill -9, against the files that Python writes."""

import contextlib
import os
import resource
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import undula
from period.helpers import survey
from undula import _period_batch_parquet

CURVES = {key: undula.LightCurve(*survey(30, 20, seed=seed)) for seed, key in enumerate("abcd")}
MODEL = undula.NoiseModel().add_readout(0.1, 0.2)


def search(sink, keys="abcd", **options):
    curves = {key: CURVES[key] for key in keys}
    grid = np.linspace(0.2, 2, 50)
    undula.batch_periodograms(curves, sink=sink, frequency=grid, n_best=1, quiet=True, **options)


@contextlib.contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("resume", [True, False])
@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_sink_without_room(tmp_path, name, resume):
    sink = tmp_path / name
    search(sink)
    whole = contents(tmp_path)
    search(sink, "a", resume=False)
    older, largest = sink.read_bytes(), len(whole[name])
    for size in (0, 50, largest // 8, largest // 2, largest - 1):
        with pytest.raises(undula.RunError, match=r"cannot write.*too large"), files_up_to(size):
            search(sink, resume=resume)
        assert sink.read_bytes() == older
    search(sink)
    assert contents(tmp_path) == whole


def test_a_sink_that_is_a_closed_pipe():
    ours, theirs = os.pipe()
    os.close(ours)
    with open(theirs, "wb") as pipe, pytest.raises(undula.RunError, match="Broken pipe"):
        search(f"/dev/fd/{pipe.fileno()}")


@contextlib.contextmanager
def at_each_change(folder, act):
    """Calls `act` between the lines that write Parquet, whenever the folder has changed."""
    seen = [contents(folder)]

    def trace(frame, *_):
        if frame.f_code.co_filename != _period_batch_parquet.__file__:
            return None
        if (now := contents(folder)) != seen[-1]:
            seen.append(now)
            act(len(seen) - 1)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def assert_sound_and_resumed(sink):
    assert "".join(pd.read_parquet(sink).key) in ("ab", "abcd")
    search(sink)
    assert "".join(pd.read_parquet(sink).key) == "abcd"
    assert os.listdir(sink.parent) == [sink.name]


@pytest.fixture
def parquet(tmp_path):
    (tmp_path / "run").mkdir()
    search(tmp_path / "run" / "out.parquet", "ab")
    return tmp_path / "run" / "out.parquet"


@pytest.mark.parametrize("resume", [True, False])
def test_parquet_may_be_killed_at_any_step(parquet, tmp_path, resume):
    """A copy of the folder is what a kill at that moment would leave."""
    copies = []

    def copy(step):
        copies.append(shutil.copytree(parquet.parent, tmp_path / str(step)))

    with at_each_change(parquet.parent, copy):
        search(parquet, resume=resume)
    assert len(copies) >= 6
    for folder in copies:
        assert_sound_and_resumed(folder / parquet.name)


@pytest.mark.parametrize("last", range(1, 9))
def test_parquet_may_be_interrupted_at_any_step(parquet, last):
    def interrupt(step):
        if step == last:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), at_each_change(parquet.parent, interrupt):
        search(parquet)
    assert not list(parquet.parent.glob("*draft"))
    assert_sound_and_resumed(parquet)


def test_parquet_replaces_no_pipe(tmp_path):
    os.mkfifo(tmp_path / "out.parquet")
    with pytest.raises(undula.InputError, match="name an ordinary file"):
        search(tmp_path / "out.parquet", resume=False)
    assert (tmp_path / "out.parquet").is_fifo()


def test_a_noise_model_is_saved_whole_or_not_at_all(tmp_path):
    (tmp_path / "noise.json").write_text("older")
    with pytest.raises(undula.RunError, match=r"cannot write.*too large"), files_up_to(20):
        MODEL.save(tmp_path / "noise.json")
    assert contents(tmp_path) == {"noise.json": b"older"}


def test_a_noise_model_is_saved_through_links_and_pipes(tmp_path):
    (tmp_path / "link").symlink_to("noise.json")
    MODEL.save(tmp_path / "link")
    assert (tmp_path / "noise.json").read_text() == MODEL.to_json()
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        MODEL.save(tmp_path / "pipe")
        assert pipe.read() == MODEL.to_json()
