"""A batch in pieces, without ranks: shards, and the journal that keeps what is finished."""

import fcntl
import itertools
import shutil
import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest

import undula
import wave_scans
from wave_helpers import make, speckle
from wave_scans import SCANS, along, assert_alike, assert_near, result

NAME = b"undula wave scan\n\0"
SCAN = [
    *(
        "wave",
        "--waist",
        1e-3,
        "--nx",
        32,
        "--window",
        8e-3,
        "--z",
        0.01,
        "--snapshots",
        "0.01,0.003",
    ),
    *("--power", "0.1,0.2,0.4", "--n2", "-1e-9,1e-9", "--output", "out.npy"),
    *("--save-snapshots", "snapshots.npy", "--save-measures", "rows.csv", "--plot", "first.svg"),
]


@pytest.mark.parametrize("name", SCANS)
def test_shards_are_the_batch(name, tmp_path):
    check_shards(SCANS[name](), tmp_path)


def test_each_member_keeps_its_noise(backend, tmp_path):
    check_shards(wave_scans.cavities(backend), tmp_path)


def check_shards(scan, tmp_path):
    path = tmp_path / "scan.ck"
    field, whole = result(scan)
    shards = [result(scan, shard=f"{i}/3", checkpoint=path) for i in range(3)]
    assert [member for _, own in shards for member in own.members] == list(whole.members)
    assert_near(np.concatenate([own for own, _ in shards]).reshape(field.shape), field, "shards")
    assert sum(own.power_in for _, own in shards) == pytest.approx(whole.power_in, rel=1e-13)
    gathered = result(scan, checkpoint=path)
    assert gathered[1].members_resumed == len(whole.members)
    assert_alike(gathered, (field, whole))
    assert sorted(p.name for p in tmp_path.iterdir()) == [
        f"scan.shard-{i}-of-3.ck" for i in range(3)
    ]


def test_shards_may_be_missing_empty_or_of_another_count(tmp_path):
    scan, path = wave_scans.traps(), tmp_path / "scan.ck"
    for shard in ("0/2", "1/4", "3/4"):
        result(scan, shard=shard, checkpoint=path)
    empty, record = result(scan, shard="8/9", checkpoint=path)
    assert (empty.shape, len(record.members)) == ((0, 64), 0)
    gathered = result(scan, checkpoint=path)
    assert gathered[1].members_resumed == 3
    assert_alike(gathered, result(scan))


def test_what_cannot_be_cut_is_refused():
    for own, reason in [
        ({"shard": "0/2", "tolerance": 1e-3}, "each step depends on every member"),
        ({"shard": "0/2", "callback": lambda *_: None}, "a step callback sees the whole batch"),
        ({"shard": "2/2"}, "count from 0"),
    ]:
        with pytest.raises(undula.InputError, match=reason):
            result(wave_scans.cells(), **own)
    with pytest.raises(undula.InputError, match="give all the same seed"):
        result(wave_scans.cavities(seed=None), shard="0/2")


def test_messages_name_a_member_by_its_place_and_come_once():
    simu = make(undula.NLSE_1d, "cpu", 1e-3, (32,))
    start = np.ones((2, 3, 32), complex)
    start[1, 1:] = speckle((32,)) * (-1) ** np.arange(32)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        simu.out_field(start, 1e-4, shard="1/2")
    (notice,) = (str(w.message) for w in heard if "spectrum reaches" in str(w.message))
    assert "in member [1, 1]" in notice
    simu.alpha, simu.quiet = along([0, 0, -1e8], 1), True
    with pytest.raises(undula.Error, match=r"infinite or NaN .* in member \[1, 2\]"):
        simu.out_field(start, 1e-4, delta_z=1e-5, shard="1/2")


@pytest.fixture
def journal(tmp_path):
    """Of three members, all finished."""
    result(wave_scans.cells(), shard="0/1", checkpoint=tmp_path / "scan.ck")
    return (tmp_path / "scan.shard-0-of-1.ck").rename(tmp_path / "scan.ck")


def frames_of(data):
    """Where the heading and each letter end."""
    marks = int.from_bytes(data[len(NAME) + 8 :][:8], "little")
    ends = [len(NAME) + 8 * (marks + 6)]
    while ends[-1] < len(data):
        ends.append(ends[-1] + 24 + int.from_bytes(data[ends[-1] :][:8], "little"))
    return ends


def test_a_journal_ends_before_the_first_piece_that_is_not_whole(journal):
    scan, data = wave_scans.cells(), journal.read_bytes()
    whole, ends = result(scan), frames_of(data)
    assert len(ends) == 4
    cases = [(data + bytes(100), 3)]
    for kept, (start, end) in enumerate(itertools.pairwise(ends)):
        for at in (start, start + 5, start + 12, start + 99, end - 9, end - 1):
            cases += [(data[:at], kept), (data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], kept)]
    for content, kept in cases:
        journal.write_bytes(content)
        found = result(scan, checkpoint=journal)
        assert found[1].members_resumed == kept
        assert_alike(found, whole)
        assert journal.read_bytes() == data


def with_word(data, at, word):
    """In the last letter, whose sums are made right again."""
    start = frames_of(data)[-2]
    letter = bytearray(data[start + 16 : -8])
    letter[at : at + 8 or None] = word.to_bytes(8, "little")
    seal = zlib.crc32(data[start : start + 8] + letter).to_bytes(8, "little")
    return data[: start + 16] + letter + seal


def test_a_journal_that_is_not_this_run_s_is_refused_and_kept(journal):
    data = journal.read_bytes()
    for content, own, reason in [
        (data, {"splitting": "strang"}, "of another run, with a different splitting"),
        (data, {"tolerance": 1e-3}, "of another run, with a different tolerance"),
        (
            NAME + b"\2" + data[len(NAME) + 1 :],
            {},
            "has format version 2, and this release reads 1",
        ),
        (data[:40], {}, "damaged at its start"),
        (data[:50] + bytes([data[50] ^ 1]) + data[51:], {}, "damaged at its start"),
        *((with_word(data, at, 2**40), {}, "does not fit") for at in (8, 16, -24, -16, -8)),
        (with_word(data, -8, 0), {}, "does not fit"),
    ]:
        journal.write_bytes(content)
        with pytest.raises(undula.InputError, match=reason):
            result(wave_scans.cells(), checkpoint=journal, **own)
        assert journal.read_bytes() == content
    journal.write_bytes(data)
    with journal.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(undula.InputError, match="another run is using"):
            result(wave_scans.cells(), checkpoint=journal)


def stored_scan():
    simu = make(undula.NLSE_1d, "cpu", 1e-3, (8,), n2=along([0, 1e-9, 2e-9], 1))
    start = np.arange(24).reshape(3, 8) + 1j
    more = {"snapshots": [1e-4], "measure_every": 2}
    return simu, lambda **own: simu.out_field(start, 4e-4, 1e-4, **more, **own)


def test_a_journal_of_version_1_is_read(tmp_path):
    path = shutil.copy(Path(__file__).with_name("version_1.journal"), tmp_path)
    found = result(stored_scan(), checkpoint=path)
    assert found[1].members_resumed == 2
    assert_alike(found, result(stored_scan()))


def test_a_piece_goes_on_from_where_it_was_saved(tmp_path):
    steps, last = [], [150]

    def potential(z):
        if abs(z / 1e-5 % 1 - 0.5) < 1e-6:
            if len(steps) == last[0]:
                raise KeyboardInterrupt
            steps.append(z)
        return 1e-4 * z * np.arange(32.0)

    simu = make(undula.NLSE_1d, "cpu", 3e-3, (32,), V=potential, n2=along([1e-9, 0], 1))
    more = {"method": "RK4", "measure_every": 7}  # which asks for V in the middle of each step
    scan = simu, lambda **own: simu.out_field(speckle((2, 32)), 1e-3, 1e-5, **more, **own)
    own = {"shard": "0/1", "checkpoint": tmp_path / "scan.ck", "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        result(scan, **own)
    (path,) = tmp_path.iterdir()
    assert len(frames_of(path.read_bytes())) < 8  # the spent ones have gone
    last[0] = None
    found = result(scan, **own)
    assert (len(steps), found[1].members_resumed) == (200, 1)
    assert found[1].resumed_at == pytest.approx(5e-4)
    assert_alike(found, result(scan))


def test_ground_states_are_kept_until_the_steps_suffice(tmp_path):
    scan, path = wave_scans.traps(), tmp_path / "scan.ck"
    steps = [result(scan, shard=f"{i}/4")[1].steps for i in range(4)]
    with pytest.raises(undula.Error, match=r"is not reached .* with [123] of 4 members finished"):
        result(scan, checkpoint=path, max_steps=steps[0], tolerance=None)
    found = result(scan, checkpoint=path)
    assert found[1].members_resumed > 0
    assert_alike(found, result(scan))


def test_the_command_gathers_shards_and_resumes_beside_its_output(cli, tmp_path):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    whole, array, resumed = (tmp_path / name for name in ("whole", "array", "resumed"))
    for folder in (whole, array, resumed):
        folder.mkdir()
    expected = cli.json(*SCAN, cwd=whole)
    assert (
        "members 0 to 1 of 6 are in out.shard-0" in cli(*SCAN, "--shard", "0/4", cwd=array).stdout
    )
    told = cli.json(*SCAN, "--shard", "2/4", cwd=array)
    assert (told["first_member"], told["members"]) == (4, 1)
    shards = files(array)
    assert sorted(shards) == [f"out.shard-{i}-of-4.npy.undula-journal" for i in (0, 2)]
    assert "a different z" in cli(*SCAN, "--z", 0.02, cwd=array, status=2).stderr
    assert "took up 3 members from 2 shards" in cli(*SCAN, cwd=array).stderr
    assert files(array) == files(whole) | shards

    shutil.copy(array / told["journal"], resumed / "out.npy.undula-journal")
    found = cli.json(*SCAN, cwd=resumed)
    assert found.pop("members_resumed") == 1
    assert found | {"seconds": 0} == expected | {"seconds": 0}
    assert files(resumed) == files(whole)
    assert "the same --output" in cli(*SCAN, "-o", "-", "--shard", "0/2", status=2).stderr
