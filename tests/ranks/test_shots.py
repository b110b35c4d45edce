"""Shots that ranks share, that a checkpoint keeps, and that shards divide."""

import collections
import json
import re
import resource
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import undula
from ranks import shot_jobs
from ranks.shot_jobs import JOBS, MEANS, layers, long_job, noisy_model, repetition_code, told

VERSION_1 = Path(__file__).with_name("version_1")


def launch(mpirun, count, script, folder):
    mpirun.python(count, shot_jobs.__file__, script, folder)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(count)]


def assert_alike(name, found, expected):
    assert found["seed"] == expected["seed"], name
    wanted = expected["answer"]
    assert found["answer"] == (pytest.approx(wanted, abs=1e-12) if name in MEANS else wanted), name


def shots_kept(found):
    had, shots = re.search(r"checkpoint: had (\d+) of the (\d+)", found["explanation"]).groups()
    return int(had) / int(shots)


@pytest.fixture(scope="module")
def alone():
    return {name: told(job, seed=5) for name, job in (JOBS | shot_jobs.TRIALS).items()}


@pytest.mark.parametrize(
    "count", [3, *(pytest.param(count, marks=pytest.mark.thorough) for count in (2, 4, 8))]
)
def test_ranks_give_what_one_process_does(mpirun, tmp_path, alone, count):
    ranks = launch(mpirun, count, "share", tmp_path)
    fresh = {
        name: told(JOBS[name], seed=ranks[0][f"fresh {name}"]["seed"])
        for name in ("damping", "parts")
    }
    for found in ranks:
        for name in alone:
            assert_alike(name, found[name], alone[name])
            assert found[name]["answer"] == ranks[0][name]["answer"]
            how = (
                "( shared|, each with)" if name == "parts" else " shared"
            )  # a part has no branches
            assert re.search(f"ranks: {count}{how}", found[name]["explanation"]), name
        for name in fresh:
            assert_alike(name, found[f"fresh {name}"], fresh[name])
        assert "parts:" in found["parts"]["explanation"]
        assert "method: mps" in found["won"]["explanation"]
        assert "given up" in found["lost"]["explanation"]
        assert "ranks:" not in found["small"]["explanation"]
        assert f"ranks: {count} shared 20000 shots" in found["large"]
        assert "divi" in found["failure"]
        assert "cannot write" in found["bad file"]
        assert_alike("afterwards", found["afterwards"], alone["sparse"])


def test_a_killed_job_resumes_on_any_ranks(mpirun, tmp_path):
    killed = mpirun.python(3, shot_jobs.__file__, "die", tmp_path, status=None)
    assert "signal 9" in killed.stdout + killed.stderr
    shutil.copy(tmp_path / "killed", tmp_path / "copy")
    resumed = [
        told(long_job, checkpoint=tmp_path / "killed"),
        *launch(mpirun, 2, "resume", tmp_path),
    ]
    whole = told(long_job, seed=resumed[0]["seed"])
    for found in resumed:
        assert 0 < shots_kept(found) < 1
        assert_alike("resumed", found, whole)
    missing = round(4000 * (1 - shots_kept(resumed[0])))
    assert f"ranks: 2 shared {missing} shots" in resumed[1]["explanation"]
    assert shots_kept(told(long_job, checkpoint=tmp_path / "copy")) == 1


@pytest.mark.parametrize("name", JOBS)
def test_every_kind_of_job_resumes(tmp_path, alone, name):
    path = tmp_path / "run.ck"
    assert_alike(name, told(JOBS[name], seed=5, checkpoint=path), alone[name])
    finished = told(JOBS[name], checkpoint=path)
    assert_alike(name, finished, alone[name])
    assert shots_kept(finished) == 1

    limit, size = resource.getrlimit(resource.RLIMIT_FSIZE), path.stat().st_size
    path.unlink()
    try:
        shot_jobs.limit_files(size * 3 // 4)
        with pytest.warns(undula.Notice, match="the latest shots are not in the checkpoint"):
            cut = told(JOBS[name], seed=5, checkpoint=path, checkpoint_seconds=0, threads=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert_alike(name, cut, alone[name])
    resumed = told(JOBS[name], seed=5, checkpoint=path, threads=2)
    assert_alike(name, resumed, alone[name])
    assert name == "probabilities" or shots_kept(resumed) > 0  # one shot lists them all


@pytest.mark.parametrize("stored", sorted(VERSION_1.iterdir()), ids=lambda path: path.stem)
def test_unfinished_checkpoints_of_version_1_resume(tmp_path, alone, stored):
    """These files are never written again."""
    resumed = told(JOBS[stored.stem], checkpoint=shutil.copy(stored, tmp_path))
    assert 0 < shots_kept(resumed) < 1
    assert_alike(stored.stem, resumed, alone[stored.stem])


def test_other_files_are_refused_and_left_alone(tmp_path):
    path = tmp_path / "run.ck"
    job = {"circuit": layers(4, 2), "shots": 200, "method": "trajectories", "noise": noisy_model()}
    undula.simulate(**job, seed=1, checkpoint=path)
    saved = path.read_bytes()
    heading = b"undula circuit checkpoint\0"
    assert saved.startswith(heading + b"\1")

    def sealed(body):
        return body + zlib.crc32(body).to_bytes(4, "little")

    others = [{"shots": 201}, {"noise": noisy_model(0.1)}, {"circuit": layers(4, 2, angle="0.4")}]
    cases = [(saved, other, "another circuit") for other in [*others, {"method": "sparse"}]]
    cases.append((saved, {"seed": 2}, "another seed"))
    cases.append((sealed(heading + b"\2" + saved[len(heading) + 1 : -4]), {}, "version 2"))
    more_shots = sealed(saved[:-20] + np.float64(1e6).tobytes() + saved[-12:-4])
    for bad in (b"", b"notes\n", saved[:-1], saved[:50] + b"?" + saved[51:], more_shots):
        cases.append((bad, {}, "is damaged"))
    for contents, change, message in cases:
        path.write_bytes(contents)
        with pytest.raises(undula.InputError, match=f"run.ck.*{message}"):
            undula.simulate(**job | change, checkpoint=path)
        assert path.read_bytes() == contents

    for bad in (tmp_path, "-", "", tmp_path / "none" / "run.ck"):
        with pytest.raises(undula.InputError, match="checkpoint"):
            undula.simulate(**job, checkpoint=bad)
    with pytest.raises(undula.InputError, match="needs a checkpoint"):
        undula.simulate(**job, checkpoint_seconds=5)
    with pytest.warns(undula.Notice, match="nothing was saved"):
        undula.simulate(layers(4, 2), 100, checkpoint=tmp_path / "unused")
    assert not (tmp_path / "unused").exists()


def test_shards_are_independent_samples_of_all_the_shots():
    job = {"circuit": layers(3, 2), "noise": noisy_model(0.05)}
    exact = undula.simulate(**job, probabilities=True).probabilities
    job |= {"shots": 20_003, "seed": 5, "method": "trajectories"}
    runs = [undula.simulate(**job, shard=f"{index}/20") for index in range(20)]
    assert [run.shots for run in runs] == [1001] * 3 + [1000] * 17
    assert {run.seed for run in runs} == {5}
    table = np.array([[run.counts.get(key, 0) for key in exact] for run in runs])
    assert table.sum() == 20_003
    assert stats.chisquare(table.sum(0), 20_003 * np.array([*exact.values()])).pvalue > 1e-3
    assert 1e-3 < stats.chi2_contingency(table).pvalue < 1 - 1e-3
    assert undula.simulate(**job, shard="0/1").counts == undula.simulate(**job).counts

    fresh = undula.simulate(**job | {"seed": None}, shard="1/3")
    assert undula.simulate(**job | {"seed": fresh.seed}, shard="1/3").counts == fresh.counts
    for shard in ("3/3", "1", "0/30000"):
        with pytest.raises(undula.InputError, match="shard"):
            undula.simulate(**job, shard=shard)
    with pytest.warns(undula.Notice, match="every shard gives all"):
        undula.simulate(layers(3, 2), probabilities=True, shard="0/2")


def test_shards_of_the_command_have_files_of_their_own(cli, tmp_path):
    circuit = tmp_path / "code.stim"
    circuit.write_text(repetition_code())
    job = ["circuit", circuit, "--shots", 1001, "--seed", 5]
    total = collections.Counter()
    for index in range(2):
        shard = ["--shard", f"{index}/2"]
        total.update(cli.json(*job, *shard, "--checkpoint", tmp_path / "run.ck")["counts"])
        assert (tmp_path / f"run.shard-{index}-of-2.ck").exists()
        cli(*job, *shard, "--save-detectors", tmp_path / "d.b8")
        rows = undula.sample_detectors(circuit, 1001, seed=5, bit_packed=True, shard=shard[1])
        assert (tmp_path / f"d.shard-{index}-of-2.b8").read_bytes() == rows.detectors.tobytes()
    assert total.total() == 1001
    refused = cli(
        *job, "--checkpoint", tmp_path / "d", "--save-detectors", tmp_path / "d", status=2
    )
    assert "both the checkpoint and the output" in refused.stderr


def test_the_command_shares_batches_of_rows(cli, mpirun, tmp_path):
    circuit = tmp_path / "wide.stim"
    circuit.write_text("REPEAT 4000 {\nX_ERROR(0.001) 0\nMR 0\n}\n")  # 6144 shots to a batch
    job = ["circuit", circuit, "--shots", 14_001, "--shard", "0/2", "--save-records"]
    done = mpirun.cli(3, *job, tmp_path / "shared.b8", "--ranks", "all", "--json", "--explain")
    summary = json.loads(done.stdout)
    assert summary["shots"] == 7001
    assert "ranks: 3 shared" in done.stdout
    cli(*job, tmp_path / "alone.b8", "--seed", summary["seed"])
    rows = (tmp_path / "shared.shard-0-of-2.b8").read_bytes()
    assert len(rows) == 7001 * 500
    assert rows == (tmp_path / "alone.shard-0-of-2.b8").read_bytes()
    refused = cli(*job, tmp_path / "no.b8", "--checkpoint", tmp_path / "ck", status=2)
    assert "one batch of rows" in refused.stderr
