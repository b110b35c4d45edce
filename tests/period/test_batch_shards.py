"""A catalogue cut into the shards of a job array, and joined again."""

import csv
import subprocess

import numpy as np
import pandas as pd
import pytest

import undula
from period.helpers import survey, write_surveys
from undula import batch_periodograms as batch

QUICK = {"frequency": np.linspace(0.2, 2, 50), "n_best": 2, "quiet": True}
FLAGS = ("--min-period", 1, "--n-best", 2)


def stars(count):
    return {f"star{i}": survey(30, 20, seed=i) for i in range(count)}


def keys_of(curves, shard):
    return [row["key"] for row in batch(curves, shard=shard, **QUICK).rows]


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    return write_surveys(tmp_path / "curves", 12)


def test_shards_are_disjoint_complete_fair_and_stable():
    curves = stars(400)
    parts = [keys_of(curves, f"{i}/4") for i in range(4)]
    assert sorted(key for part in parts for key in part) == sorted(curves)
    assert all(70 < len(part) < 130 for part in parts)
    fewer = dict(list(curves.items())[::-3])
    assert set(keys_of(fewer, "1/4")) == set(parts[1]) & set(fewer)


@pytest.mark.parametrize(
    "shard", ["", "3", "1/", "/2", "-1/2", "0/0", "1/2/3", "a/b", "0/" + "9" * 30]
)
def test_a_malformed_shard_is_refused(shard):
    with pytest.raises(undula.InputError, match="give I/N"):
        batch(stars(1), shard=shard)


def test_shards_count_from_zero(cli, folder):
    assert "give 0/4 to 3/4" in cli("period", folder, "--shard", "4/4", status=2).stderr


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_shards_at_once_join_to_the_bytes_of_one_run(cli, folder, tmp_path, name):
    whole, out = tmp_path / name, folder / name  # among the curves, where no shard may trip on it
    cli("period", folder, *FLAGS, "-o", whole)
    missing = cli("period", folder, *FLAGS, "--shard", "1/3").stdout
    command = [str(word) for word in (cli.path, "period", folder, *FLAGS, "-o", out, "--quiet")]
    tasks = [
        subprocess.Popen([*command, f"--shard={i}/3"], stdout=subprocess.DEVNULL) for i in (0, 2)
    ]
    assert [task.wait() for task in tasks] == [0, 0]
    assert not out.exists()

    joined = cli("period", folder, *FLAGS, "-o", out)
    assert joined.stdout == missing != ""
    assert f"took up {12 - len(missing.splitlines())} result(s)" in joined.stderr
    assert out.read_bytes() == whole.read_bytes()

    assert "took up" not in cli("period", folder, *FLAGS, "-o", out).stderr
    assert cli("period", folder, *FLAGS, "-o", out, "--shard", "1/3").stdout == ""
    assert out.read_bytes() == whole.read_bytes()


def test_overlapping_and_torn_shards_give_each_row_once(cli, folder, tmp_path):
    whole, out = tmp_path / "whole.csv", tmp_path / "out.csv"
    cli("period", folder, *FLAGS, "-o", whole)
    for shard in ("0/2", "1/2", "0/3"):
        cli("period", folder, *FLAGS, "-o", out, "--shard", shard)
    killed = tmp_path / "out.shard-1-of-2.csv"
    killed.with_suffix(".csv.undula-journal").write_bytes(killed.read_bytes()[:-30])
    killed.unlink()
    assert len(cli("period", folder, *FLAGS, "-o", out).stdout.splitlines()) <= 1
    assert out.read_bytes() == whole.read_bytes()


def test_joining_keeps_other_methods_sorted_rows_and_curves_that_are_gone(cli, folder, tmp_path):
    out = tmp_path / "out.csv"
    cli("period", folder, *FLAGS, "-o", out, "--shard", "0/2", "--method", "bls,gls")
    cli("period", folder, *FLAGS, "-o", out, "--shard", "1/2")
    first, second = sorted(tmp_path.glob("out.shard-*"))
    pd.read_csv(second, dtype=str).sort_values("rank").assign(mine="x").to_csv(second, index=False)
    rows = table(first) + table(second)
    (folder / f"{rows[0]['key']}.csv").unlink()
    assert cli("period", folder.rename(tmp_path / "moved"), *FLAGS, "-o", out).stdout == ""

    def filled(rows):
        return sorted(sorted(cell for cell in row.items() if cell[1]) for row in rows)

    assert filled(table(out)) == filled(rows)


def test_shards_of_other_settings_or_points_are_not_taken_for_these(tmp_path):
    curves, out = stars(4), tmp_path / "out.csv"
    batch(curves, sink=out, shard="0/1", **QUICK)
    with pytest.raises(undula.InputError, match=r"0-of-1\.csv holds GLS .* other .* move it away"):
        batch(curves, sink=out, **QUICK | {"n_best": 3})
    assert batch(curves, sink=out, resume=False, **QUICK).n_done == 4
    out.unlink()
    changed = batch(curves | {"star1": curves["star2"]}, sink=out, **QUICK)
    assert [key for key, message in changed.errors if "or a shard of it" in message] == ["star1"]
    (tmp_path / "out.shard-0-of-2.csv").write_text("mine\n")
    with pytest.raises(undula.InputError, match="not a table of results to join"):
        batch(curves, sink=out, **QUICK)


def test_rows_that_another_catalogues_shards_left_are_pointed_out(cli, tmp_path):
    folder, out = write_surveys(tmp_path / "curves", 3), tmp_path / "out.csv"
    told = cli("period", folder, *FLAGS, "-o", out, "--shard", "0/1", "--no-resume").stderr
    assert "without --shard and --no-resume" in told
    told = cli("period", folder / "*[01].csv", *FLAGS, "-o", out).stderr
    assert "1 of those match no curve" in told


def test_every_shard_tells_of_a_pattern_that_matches_nothing(cli, tmp_path):
    for shard in ("0/2", "1/2"):
        failed = cli("period", tmp_path / "*.csv", "--shard", shard, status=2)
        assert "no file matches" in failed.stderr


@pytest.mark.parametrize("name", ["out.parquet", "folder"])
def test_a_long_tables_shards_join_to_parquet(tmp_path, name):
    curves = stars(9)
    long = pd.concat(
        pd.DataFrame({"oid": key, "time": curve[0], "mag": curve[1]})
        for key, curve in curves.items()
    )
    batch((long, "oid"), sink=tmp_path / "whole.parquet", **QUICK)
    done = [batch((long, "oid"), sink=tmp_path / name, shard=f"{i}/2", **QUICK) for i in (0, 1)]
    assert sum(each.n_done for each in done) == 9
    assert batch((long, "oid"), sink=tmp_path / name, **QUICK).n_skipped == 9
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / name), pd.read_parquet(tmp_path / "whole.parquet")
    )
