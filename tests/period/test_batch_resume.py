"""A batch's outputs, and going on from one that was cut short."""

import csv
import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

import undula
from period.helpers import survey
from undula import batch_periodograms as batch

QUICK = {"frequency": np.linspace(0.2, 2, 200), "n_best": 3, "quiet": True}
ODD_KEYS = ["=1+1", "'=1+1", "-7", "@a", 'a "b", c', "two\nlines\r\n", "\\xff", "\udcff", "é😀", ""]
SINKS = ["out.csv", "out.jsonl", "out.parquet", "folder"]


def stars(keys):
    return {key: survey(40, 30, seed=sum(os.fsencode(str(key)))) for key in keys}


def read(path):
    if path.suffix == ".csv":
        table, words = pd.read_csv(path, dtype={"key": str}), pd.read_csv(path, dtype=str)
        reals = table.select_dtypes(float)  # which pandas may not round correctly
        return table.assign(**{name: words[name].map(float).astype(float) for name in reals})
    if path.suffix == ".jsonl":
        return pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    return pd.read_parquet(path)


def counts(summary):
    return summary.n_done, summary.n_failed, summary.n_skipped


@pytest.fixture(params=SINKS)
def sink(request, tmp_path):
    return tmp_path / request.param


def test_a_finished_output_gains_curves_methods_and_mended_failures(sink):
    curves = stars("abcd")
    first = batch({"a": curves["a"], "b": ([1], [2]), "c": curves["c"]}, sink=sink, **QUICK)
    assert (counts(first), first.rows, first.sink) == ((2, 1, 0), None, str(sink))
    assert counts(batch(curves, sink=sink, **QUICK)) == (2, 0, 2)
    assert counts(batch(curves, ["GLS", "BLS"], sink=sink, n_durations=2, **QUICK)) == (4, 0, 4)
    assert counts(batch(curves, "BLS", sink=sink, n_durations=2, **QUICK)) == (0, 0, 4)
    found = read(sink)
    assert ("".join(found.key), list(found.method)) == ("acbdabcd", ["GLS"] * 4 + ["BLS"] * 4)
    wanted = pd.DataFrame(batch(curves, ["GLS", "BLS"], n_durations=2, **QUICK).rows)
    for column in ("best_period", "power_3", "fap_1", "depth_2", "n_samples"):
        np.testing.assert_array_equal(
            found.sort_values("key", kind="stable")[column], wanted[column]
        )
    assert os.listdir(sink.parent) == [sink.name]
    assert not sink.is_dir() or os.listdir(sink) == ["part-00000.parquet"]


def test_other_points_under_a_key_are_not_taken_as_done(sink):
    one, two, three = stars("abc").values()
    batch([one, two, three], sink=sink, **QUICK)
    before = read(sink)
    summary = batch([one, three, (*three[:2], three[2] * 2)], sink=sink, **QUICK)
    assert counts(summary) == (0, 2, 1)
    assert all("has changed since" in message for _, message in summary.errors)
    pd.testing.assert_frame_equal(read(sink), before)


def test_checksums_never_change():
    """Outputs hold them, and would all count as stale."""
    curve = (np.arange(20.0) ** 2, np.arange(20.0) % 3 + 10, np.full(20, 0.5))
    assert batch([curve], **QUICK).rows[0]["checksum"] == 360263401


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table,
        lambda table: table.sort_values("power"),
        lambda table: table.sort_values("rank", ascending=False),
        lambda table: table[table["rank"] == 1],
        lambda table: table[table["rank"] == 2],
    ],
)
@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_spreadsheets_copy_keeps_every_row(tmp_path, edit, is_cut_short):
    sink, options = tmp_path / "out.csv", QUICK | {"wide": False}
    batch(stars("abc"), sink=sink, **options)
    edited = edit(read(sink))
    sink.write_bytes(edited.to_csv(lineterminator="\r\n").rstrip().encode("utf-8-sig"))
    if is_cut_short:
        journal = tmp_path / "out.csv.undula-journal"

        def killed():
            copies.append(journal.read_bytes())
            yield from stars("a").items()

        copies = []
        batch(killed(), sink=sink, **options)
        journal.write_bytes(copies[0] + b"0,,GL")
    assert counts(batch(stars("abcd"), sink=sink, **options)) == (1, 0, 3)
    found = read(sink)
    assert list(found.key) == [*edited.key, *"ddd"]
    assert list(found.power[:-3]) == list(edited.power)


def test_a_file_put_in_place_of_an_unfinished_output_is_left_alone(sink):
    def curves():
        yield from stars("a").items()
        time.sleep(0.3)
        yield from stars("b").items()
        raise ConnectionError

    with pytest.raises(ConnectionError):
        batch(curves(), sink=sink, **QUICK)
    file = sink / "part-00000.parquet" if sink.is_dir() else sink
    file.write_text("notes")
    os.utime(file, (time.time() + 5,) * 2)
    with pytest.raises(undula.InputError, match="has changed since a run"):
        batch(stars("ab"), sink=sink, **QUICK)
    assert file.read_text() == "notes"


def test_other_settings_neither_mix_nor_destroy(sink):
    batch(stars("ab"), sink=sink, **QUICK)
    before = read(sink)
    for change in ({"fit_mean": False}, {"frequency": np.linspace(0.2, 2.01, 200)}, {"n_best": 2}):
        with pytest.raises(undula.InputError, match="other settings"):
            batch(stars("bc"), sink=sink, **QUICK | change)
    pd.testing.assert_frame_equal(read(sink), before)
    harmless = {"workers": 1, "backend": "reference", "fit_mean": True, "n_durations": 3}
    assert counts(batch(stars("bc"), sink=sink, **QUICK | harmless)) == (1, 0, 1)
    batch(stars("z"), sink=sink, resume=False, **QUICK | {"n_best": 2})
    assert list(read(sink).key) == ["z"]
    assert os.listdir(sink.parent) == [sink.name]


@pytest.mark.parametrize("name", SINKS[:3])
@pytest.mark.parametrize(
    "content",
    [
        "key,method\na,GLS\n",
        '{"key": "a"}\n',
        "notes",
        "key,file,method,settings,undula_format\rz,,GLS,,wide-1\r",
    ],
)
def test_a_file_of_anothers_is_left_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(undula.InputError, match="not a table of results"):
        batch(stars("a"), sink=tmp_path / name, **QUICK)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content.encode()]


@pytest.mark.parametrize("wide", [True, False])
def test_odd_keys_stay_text_and_resume(sink, wide):
    curves = stars(ODD_KEYS)
    assert counts(batch(curves, sink=sink, wide=wide, **QUICK)) == (10, 0, 0)
    assert counts(batch(curves, sink=sink, wide=wide, **QUICK)) == (0, 0, 10)
    wanted = [*ODD_KEYS[:6], "\\x5cxff", "\\xff", *ODD_KEYS[8:]]
    if sink.suffix == ".csv":
        with sink.open(newline="", encoding="utf-8") as file:
            found = [row["key"] for row in csv.DictReader(file)]
        wanted[:4] = ["'=1+1", "''=1+1", "-7", "'@a"]
    else:
        found = read(sink).key
    assert list(dict.fromkeys(found)) == wanted
    assert [row["key"] for row in batch(curves, **QUICK).rows] == ODD_KEYS


def test_a_key_given_twice_has_one_row(sink):
    one, other = stars("ab").values()
    for wanted in ((1, 1, 0), (0, 1, 1)):
        summary = batch([("a", one), ("a", other)], sink=sink, **QUICK)
        assert counts(summary) == wanted
        assert "an earlier curve has this key" in summary.errors[0][1]
    assert len(read(sink)) == 1


def test_a_source_that_raises_loses_no_row(sink):
    def curves():
        for index, pair in enumerate(stars(range(12)).items()):
            time.sleep(0.3 * (index == 10))
            yield pair
        raise ConnectionError("the archive went away")

    with pytest.raises(ConnectionError):
        batch(curves(), sink=sink, **QUICK)
    summary = batch(stars(range(14)), sink=sink, **QUICK)
    assert summary.n_skipped > 0
    assert list(read(sink).key) == list(map(str, range(14)))


def test_two_runs_cannot_share_an_output(sink):
    def curves():
        yield from stars("a").items()
        with pytest.raises(undula.RunError, match="another run is writing"):
            batch(stars("z"), sink=sink, **QUICK)
        yield from stars("b").items()

    batch(curves(), sink=sink, **QUICK)
    assert list(read(sink).key) == ["a", "b"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_astropy_reads_rows_that_lack_peaks(tmp_path, name):
    from astropy.table import Table

    curves = stars("a") | {"flat": (np.arange(20), np.full(20, 12))}
    batch(curves, sink=tmp_path / name, **QUICK)
    table = Table.read(tmp_path / name)
    assert (list(table["key"]), list(table["n_peaks"])) == (["a", "flat"], [3, 0])


def test_parquet_catalogues_beside_their_output_and_a_broken_one(tmp_path):
    time, mag, _ = stars("a")["a"]
    pd.DataFrame({"id": 7, "time": time, "mag": mag}).to_parquet(tmp_path / "good.parquet")
    (tmp_path / "broken.parquet").write_text("notes")
    options = QUICK | {"id_column": "id", "sink": tmp_path / "out.parquet"}
    for wanted in ((1, 1, 0), (0, 1, 1)):
        assert counts(batch(tmp_path / "*.parquet", **options)) == wanted


def test_spectra_survive_resuming_parquet(tmp_path):
    for keys in ("a", "ab"):
        batch(stars(keys), sink=tmp_path / "out.parquet", store_raw=True, **QUICK)
    wanted = [row["pgram_power"] for row in batch(stars("ab"), store_raw=True, **QUICK).rows]
    assert list(map(list, read(tmp_path / "out.parquet").pgram_power)) == wanted
    with pytest.raises(undula.InputError, match="other settings"):
        batch(stars("c"), sink=tmp_path / "out.parquet", **QUICK)


@pytest.mark.parametrize("name", SINKS[:2])
@pytest.mark.parametrize("wide", [True, False])
def test_a_journal_may_be_torn_at_any_byte(tmp_path, name, wide):
    curves = {key: undula.LightCurve(*curve) for key, curve in stars(["a", 'b"\n,', "c"]).items()}
    sink, options = tmp_path / name, QUICK | {"wide": wide, "n_best": 2}
    batch(curves, sink=sink, **options)
    whole = sink.read_bytes()
    marks = [at + step for at, byte in enumerate(whole) if byte == 10 for step in (-1, 0, 1, 2)]
    for length in {*range(0, len(whole), 97), *marks}:
        sink.unlink()
        (tmp_path / f"{name}.undula-journal").write_bytes(whole[:length])
        batch(curves, sink=sink, **options)
        assert sink.read_bytes() == whole, length


def test_a_damaged_row_is_refused_with_its_line(tmp_path):
    sink = tmp_path / "out.csv"
    batch(stars("abc"), sink=sink, **QUICK)
    whole = sink.read_text()
    cut = whole[: whole.index('"b",') + 20]
    for damaged in (whole.replace('"b",', ""), whole.replace('"b",', '"b,'), cut):
        sink.write_text(damaged)
        with pytest.raises(undula.InputError, match="line 3 is not a row"):
            batch(stars("abc"), sink=sink, **QUICK)
        assert sink.read_text() == damaged


def test_the_first_formats_still_resume(tmp_path):
    """As the first release wrote them, less some columns and with one of a user's."""
    settings = "period=0.5,1 n_best=1"
    older = {
        "a.csv": f'key,file,method,mine,settings,undula_format\n"a",,GLS,x,"{settings}",wide-1\n',
        "a.jsonl": f'{{"key": "a", "file": "", "method": "GLS", "settings": "{settings}", '
        '"undula_format": "wide-1"}\n',
    }
    for name, content in older.items():
        (tmp_path / name).write_text(content)
        assert counts(batch(stars("ab"), sink=tmp_path / name, period=[0.5, 1], n_best=1)) == (
            1,
            0,
            1,
        )
        assert list(read(tmp_path / name).best_period.isna()) == [True, False]


# ---- Real processes ----


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    for seed in range(150):
        np.savetxt(folder / f"{seed:03}.dat", np.c_[survey(4 if seed == 9 else 60, 900, seed=seed)])
    return [
        "period",
        folder,
        "--method",
        "gls,string-length",
        "--min-period",
        "0.7",
        "--n-best",
        "3",
    ]


@pytest.mark.parametrize("name", SINKS[:2])
def test_kills_lose_and_double_nothing(cli, catalogue, tmp_path, name):
    cli(*catalogue, "-o", tmp_path / f"whole-{name}", status=1)
    whole = (tmp_path / f"whole-{name}").read_bytes()
    output, journal = tmp_path / name, tmp_path / f"{name}.undula-journal"
    kills = 0
    for share in (0, 0, 0.1, 0.1, 0.2, 0.3, 0.3, 0.5):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([cli.path, *catalogue, "-o", output], **quiet) as child:
            while child.poll() is None and size_of(journal) < share * len(whole):
                time.sleep(0.001)
            child.kill()
        kills += child.returncode == -signal.SIGKILL
        assert not output.exists() or output.read_bytes() == whole
    assert kills >= 3
    assert "already" in cli(*catalogue, "-o", output, status=1).stderr
    assert output.read_bytes() == whole
    assert not journal.exists()


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return -1


def test_a_full_disk_stops_it_and_a_rerun_goes_on(cli, catalogue, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    output = tmp_path / "out.csv"
    arguments = [*catalogue[:2], "--min-period", "0.3", "-o"]
    cli(*arguments, tmp_path / "whole.csv", status=1)
    for _ in range(2):
        done = subprocess.run(
            [cli.path, *arguments, output], preexec_fn=limit_files, capture_output=True, text=True
        )
        assert (done.returncode, output.exists()) == (1, False)
        assert "cannot write" in done.stderr
    cli(*arguments, output, status=1)
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()
