"""A run that is stopped goes on from its checkpoint, and no other run does."""

import os
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

import undula
from wave_helpers import SPLITTINGS, distance, make

pytestmark = pytest.mark.filterwarnings("ignore:delta_z = |the run resumes")

VERSION_1 = Path(__file__).with_name("version_1.checkpoint")
RECORDS = {"snapshots": [9e-3, 0, 2.5e-3, 3e-3], "measure_every": 4}
MEASURES = ("snapshots", "z", "power", "peak", "centre", "width")


class Killed(Exception):
    pass


class Fuse:
    """A step callback that ends the run after a step, before that step is saved."""

    def __init__(self, step=None):
        self.step, self.seen = step, []

    def __call__(self, simu, field, z, step):
        self.seen.append(step)
        if step == self.step:
            raise Killed


def beam(backend="cpu", dtype=np.complex128, **more):
    parameters = {"n2": -1e-9, "alpha": 60, "Isat": 1e4, "power": 4} | more
    simu = make(undula.NLSE_1d, backend, 4e-3, (256,), **parameters)
    return simu, np.exp(-((simu.X / 3e-4) ** 2) + 1e4j * simu.X).astype(dtype)


def kill(simu, *arguments, step=5, **more):
    with pytest.raises(Killed):
        simu.out_field(*arguments, callback=Fuse(step), checkpoint_seconds=0, **more)


def assert_same_run(field, kept, wanted, wanted_kept, error=1e-13):
    assert distance(field, wanted) < error
    assert kept.steps == wanted_kept.steps
    for name in MEASURES:
        assert distance(getattr(kept, name), getattr(wanted_kept, name)) < 100 * error, name


@pytest.mark.parametrize(
    "steps",
    [{"splitting": name, "delta_z": 7e-4} for name in SPLITTINGS]
    + [{"method": "RK4"}, {"splitting": "strang", "tolerance": 1e-8}, {"delta_z": -7e-4}],
    ids=str,
)
def test_a_resumed_run_is_the_whole_run(tmp_path, steps):
    simu, start = beam(L=6e-3)
    call = {"checkpoint": tmp_path / "saved", **RECORDS, **steps}
    wanted = simu.out_field(start, 0.01, **RECORDS, **steps), simu.last_run
    kill(simu, start, 0.01, **call)
    kill(simu, start, 0.01, step=11, **call)
    field = simu.out_field(start, 0.01, callback=(fuse := Fuse()), **call)
    assert fuse.seen[0] == 11
    assert 0 < simu.last_run.resumed_at < 0.01
    assert_same_run(field, simu.last_run, *wanted)


@pytest.mark.parametrize("splitting", SPLITTINGS)
@pytest.mark.parametrize("medium", ["non-local", "cavity"])
def test_a_run_resumes_from_within_a_step(tmp_path, splitting, medium):
    """Without a step callback, the end of a step is still owing when it is saved."""
    fuse = [np.inf]

    def potential(z):
        if fuse[0] < z < 6e-3:
            raise Killed
        return 1e-3 * z

    simu, start = beam(nl_length=1e-4)
    steps = {"delta_z": 7e-4, "splitting": splitting, **RECORDS}
    if medium == "cavity":
        simu = make(undula.DDGPE, "cpu", 64, (16, 16), gamma=30, g=1, omega=200)
        start = np.ones((2, 16, 16), complex)
        steps |= {"laser_excitation": None, "noise": 1, "pump": 9, "pump_profile": np.arange(15.0)}
    simu.V, fuse[0] = potential, 5e-3
    with pytest.raises(Killed):
        simu.out_field(start, 0.01, checkpoint=tmp_path / "saved", checkpoint_seconds=0, **steps)
    fuse[0] = np.inf
    found = simu.out_field(start, 0.01, checkpoint=tmp_path / "saved", **steps), simu.last_run
    assert 3e-3 < simu.last_run.resumed_at < 6e-3
    seed = {"seed": simu.last_run.seed} if medium == "cavity" else {}
    assert_same_run(*found, simu.out_field(start, 0.01, **steps, **seed), simu.last_run)


@pytest.mark.parametrize(("dtype", "error"), [(np.complex64, 3e-6), (np.complex128, 1e-13)])
def test_any_backend_resumes_from_any_other(tmp_path, backend, dtype, error):
    call = {"checkpoint": tmp_path / "saved", "delta_z": 7e-4, **RECORDS}
    simu, start = beam("reference", dtype)
    wanted = simu.out_field(start, 0.01, 7e-4, **RECORDS), simu.last_run
    kill(simu, start, 0.01, step=3, **call)
    kill(beam(backend, threads=1)[0], start, 0.01, step=9, **call)
    simu.backend = "cpu"
    field = simu.out_field(start, 0.01, callback=Fuse(), **call)
    assert simu.last_run.resumed_at == pytest.approx(9 * 7e-4)
    assert_same_run(field, simu.last_run, *wanted, error)


def test_the_field_is_kept_in_the_precision_of_the_arithmetic(tmp_path):
    simu, start = beam(dtype=np.complex64, precision="double")
    for name in ("saved", "saved"):
        field = simu.out_field(start, 0.01, checkpoint=tmp_path / name, checkpoint_seconds=0)
    assert np.array_equal(field, simu.out_field(start, 0.01))
    assert (tmp_path / "saved").stat().st_size > 256 * 16


def test_a_finished_run_stays_in_the_file_with_its_notices(tmp_path):
    simu, start = beam(n2=-1e-6)
    results = []
    for resumed_at in (0, 0.01):
        with pytest.warns(undula.Notice) as told:
            field = simu.out_field(start, 0.01, checkpoint=tmp_path / "saved", **RECORDS)
        assert simu.last_run.resumed_at == resumed_at
        results += [field, simu.last_run, [str(each.message) for each in told]]
    assert_same_run(*results[:2], *results[3:5], error=1e-300)
    assert results[2] == results[5]
    assert os.listdir(tmp_path) == ["saved"]


@pytest.mark.parametrize(
    ("name", "parameters", "call"),
    [
        ("n2", {"n2": -1.0000001e-9}, {}),
        ("potential", {"V": 1e-9}, {}),
        ("wavelength", {"wvl": 1e-6}, {}),
        ("precision", {"precision": "single"}, {}),
        ("z", {}, {"z": 0.02}),
        ("delta_z", {}, {"delta_z": 1e-4}),
        ("splitting", {}, {"splitting": "strang"}),
        ("snapshots", {}, {"snapshots": [0]}),
        ("callback", {}, {"callback": Fuse()}),
        ("input", {}, {"E_in": np.roll(beam()[1], 1)}),
    ],
)
def test_another_run_is_refused_by_name(tmp_path, name, parameters, call):
    simu, start = beam()
    same = {"E_in": start, "z": 0.01, "checkpoint": tmp_path / "saved"}
    simu.out_field(**same)
    before = (tmp_path / "saved").read_bytes()
    with pytest.raises(undula.InputError, match=f"another run, with a different {name};"):
        beam(**parameters)[0].out_field(**same | call)
    assert (tmp_path / "saved").read_bytes() == before


def test_a_potential_that_only_starts_alike_is_of_another_run(tmp_path):
    simu, start = beam()
    simu.V = lambda z: 1e-3 * z
    simu.out_field(start, 0.01, checkpoint=tmp_path / "saved")
    simu.V = lambda z: 2e-3 * z
    with pytest.raises(undula.InputError, match="with a different potential;"):
        simu.out_field(start, 0.01, checkpoint=tmp_path / "saved")


def stored_run(path, **more):
    """Its input and parameters are exact, and so the same on every machine."""
    simu = make(undula.DDGPE, "cpu", 4, (4, 4), gamma=0.5, g=0.25, omega=2)
    start = np.arange(32).reshape(2, 4, 4) * (1 + 2j) / 32
    steps = {"splitting": "strang", "snapshots": [0.3, 1.5], "measure_every": 3}
    drive = {"pump": 1, "noise": 0.5, "seed": 7}
    field = simu.out_field(start, 2, None, 0.125, checkpoint=path, **steps, **drive, **more)
    return field, simu.last_run


def test_a_file_of_version_1_still_resumes(tmp_path):
    field, kept = stored_run(shutil.copy(VERSION_1, tmp_path))
    assert kept.resumed_at == 0.875
    assert_same_run(field, kept, *stored_run(None))


def test_a_choice_is_kept_by_its_word():
    assert struct.pack("<II", *map(zlib.crc32, (b"ddgpe", b"solver"))) in VERSION_1.read_bytes()


def resealed(sound, at, word):
    """With a word of the state replaced, and the checksums made right again."""
    state = 40 + 8 * sound[32]
    end = state + 8 * (13 + 15)
    head = sound[: state + 8 * at] + word + sound[state + 8 * at + 8 : end]
    arrays = sound[end + 8 : -8]
    first, last = (struct.pack("<Q", zlib.crc32(part)) for part in (head, head + arrays))
    return head + first + arrays + last


def test_an_unsound_file_is_refused_and_left_alone(tmp_path):
    sound, path = VERSION_1.read_bytes(), tmp_path / "saved"
    cases = [(b"", "not a wave checkpoint"), (b"x,y\n" * 99, "not a wave checkpoint")]
    cases += [(sound[:24] + b"\2" + sound[25:], "format version 2"), (sound + b"\n", "damaged")]
    cases += [(sound[:length], "damaged") for length in range(24, len(sound), 41)]
    for at in range(32, len(sound), 7):
        cases.append((sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :], "damaged"))
    assert resealed(sound, 1, struct.pack("<Q", 7)) == sound  # the seed
    cases += [
        (resealed(sound, at, b"\xff" * 8), "damaged") for at in (0, 2, 3, 4, 5, 7, 9, 13, 14, 15)
    ]
    other = resealed(sound, 1, struct.pack("<Q", 8))
    cases.append((other[:-8] + sound[-8:], "damaged"))  # one file's state before another's arrays
    for content, message in cases:
        path.write_bytes(content)
        with pytest.raises(undula.InputError, match=message):
            stored_run(path)
        assert path.read_bytes() == content


@pytest.mark.parametrize("path", ["absent/saved", ".", "-", "", os.devnull])
def test_a_bad_path_fails_before_the_work(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    simu, start = beam()
    with pytest.raises(undula.InputError, match="checkpoint"):
        simu.out_field(start, 0.01, checkpoint=path, callback=Fuse(0))
    assert not os.listdir()


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    simu, start = beam()
    path = tmp_path / "saved"

    def intrude(*_):
        path.write_text("mine")

    with pytest.warns(undula.Notice, match="goes on without") as told:
        field = simu.out_field(start, 0.01, checkpoint=path, checkpoint_seconds=0, callback=intrude)
    assert len(told) == 1
    assert path.read_text() == "mine"
    assert distance(field, simu.out_field(start, 0.01)) < 1e-13


def test_overflow_leaves_the_last_sound_field(tmp_path):
    simu, start = beam(alpha=-100, n2=0, Isat=np.inf, quiet=True)
    with pytest.raises(undula.Error, match="NaN"):
        simu.out_field(start, 100, 1, checkpoint=tmp_path / "saved", checkpoint_seconds=0)
    assert np.isfinite(np.frombuffer((tmp_path / "saved").read_bytes()[-4104:-8], "<c16")).all()


def test_saving_stops_where_a_callback_changes_a_parameter(tmp_path):
    def switch(simu, field, z, step):
        if step == 4:
            simu.n2 = 0

    results = []
    for _ in range(2):
        simu, start = beam()
        call = {"checkpoint": tmp_path / "saved", "checkpoint_seconds": 0, "callback": switch}
        with pytest.warns(undula.Notice, match="changed a parameter|resumes"):
            results.append(simu.out_field(start, 0.01, 1e-3, **call))
    assert simu.last_run.resumed_at == pytest.approx(4e-3)
    assert distance(*results) < 1e-13


def test_an_interrupt_saves(tmp_path):
    simu, start = beam(quiet=True)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            simu.out_field(start, 1, 1e-9, checkpoint=tmp_path / "saved")
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert os.listdir(tmp_path) == ["saved"]


def test_the_command_survives_being_killed_again_and_again(cli, tmp_path):
    job = "wave --waist 3e-4 --window 4e-3 --nx 64 --power 0.01 --n2 -1e-9,-2e-9 --alpha 5 --z 0.1"
    job += " --delta-z 2e-5 --splitting strang --snapshots 0,0.0001,0.07 --measure-every 700"

    def files(name):
        return f"{job} -o {name}.npy --save-snapshots {name}s.npy --save-measures {name}.csv"

    saved, resuming = tmp_path / "saved", f"{files('resumed')} --checkpoint saved".split()
    for delay in (0, 0.003, 0.011):
        before = saved.exists() and saved.read_bytes()
        with subprocess.Popen(
            [cli.path, *resuming, "--checkpoint-seconds", "0"], cwd=tmp_path
        ) as child:
            while (saved.exists() and saved.read_bytes()) == before and child.poll() is None:
                time.sleep(0.001)
            time.sleep(delay)
            child.kill()
        assert child.returncode == -signal.SIGKILL
    assert 0 < cli.json(*resuming, cwd=tmp_path)["resumed_at"] < 0.1
    cli(*files("whole").split(), cwd=tmp_path)
    for ending in (".npy", "s.npy"):
        assert (
            distance(*(np.load(tmp_path / (name + ending)) for name in ("resumed", "whole"))) < 1e-5
        )
    rows = [(tmp_path / name).read_text().count("\n") for name in ("resumed.csv", "whole.csv")]
    assert rows[0] == rows[1]
