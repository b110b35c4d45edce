"""A full disk, a closed pipe, Ctrl-C and kill -9, against every file that the commands write."""

import contextlib
import fcntl
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from period.helpers import write_surveys

PAGE = 4096
STIM = "X_ERROR(0.2) 0 1\nM 0 1\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-2]\n"
BEAM = "wave --waist 2e-4 --power 1e-3 --window 2e-3 --nx 32 --z 1e-3 --delta-z 1e-5 --n2 -1e-9"
# Each job's last word is the file that it writes last.
JOBS = {
    "curve": "period ../stars/star000.csv --save-periodogram spectrum.csv --plot fold.svg",
    "catalogue": "period ../stars --output peaks.csv",
    "lines": "period ../stars --output peaks.jsonl",
    "field": f"{BEAM} --snapshots 0,5e-4 --save-snapshots along.npy --save-measures sizes.csv"
    " --plot beam.svg --output end.npy",
    "scan": f"{BEAM},1e-9,2e-9 --output scan.npy",
    "state": "circuit ../plus.qasm --seed 1 --output state.npy --plot counts.svg",
    "parities": "circuit ../noisy.stim --seed 1 --shots 9000 --save-detectors d.01"
    " --save-logicals l.01",
    "records": "circuit ../noisy.stim --seed 1 --shots 9000 --save-records shots.b8",
}
JOURNAL = ".undula-journal"
IN_NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_surveys(folder / "stars", 6)
    (folder / "plus.qasm").write_text('include "qelib1.inc"; qreg q[9]; h q;')
    (folder / "noisy.stim").write_text(STIM)
    return folder


@pytest.fixture
def folder(inputs, tmp_path):
    (inputs / tmp_path.name).mkdir()
    return inputs / tmp_path.name


@pytest.fixture(scope="module")
def can_mount():
    with contextlib.suppress(FileNotFoundError):
        trial = [*IN_NAMESPACE, "mount -t tmpfs none /proc"]
        if subprocess.run(trial, capture_output=True).returncode == 0:
            return
    pytest.skip("no mount namespace can be made")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def run(cli, job, folder, **keywords):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([cli.path, *job.split()], cwd=folder, text=True, **streams | keywords)


def unbroken(cli, job, folder):
    """What the job writes. Older files that it would replace are then left in their place."""
    cli(*job.split(), cwd=folder)
    whole = contents(folder)
    for name in whole:
        (folder / name).unlink()
    if "period ../stars " in job:
        cli(*job.replace("../stars", "../stars/star000.csv").split(), cwd=folder)
    else:
        for name in whole:
            (folder / name).write_text("older")
    return whole


def assert_unharmed(folder, older, *may_stay):
    found = contents(folder)
    assert {name: found[name] for name in found if not name.endswith(may_stay)} == older


def files_up_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


# ---- No room ----


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_limit_on_the_size_of_files(cli, folder, job):
    whole = unbroken(cli, job, folder)
    older, largest = contents(folder), max(map(len, whole.values()))
    for size in (0, 50, largest // 3, largest - PAGE, largest - 1):
        done = run(cli, job, folder, **files_up_to(size))
        assert done.returncode == 1, size
        assert "cannot write" in done.stderr and "File too large" in done.stderr, size
        assert_unharmed(folder, older, JOURNAL)
    cli(*job.split(), cwd=folder)
    assert contents(folder) == whole


@pytest.fixture
def small_disk(can_mount, folder):
    """A megabyte, which only a waiting shell has mounted on the folder."""
    script = [*IN_NAMESPACE, 'mount -t tmpfs -o size=1m none "$0" && echo && read line', folder]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout.readline()
        yield Path(f"/proc/{shell.pid}/root{folder}")


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_disk_that_fills_at_any_page(cli, small_disk, job):
    whole = unbroken(cli, job, small_disk)
    older, ballast = contents(small_disk), small_disk / "ballast"
    with pytest.raises(OSError, match="No space"):
        ballast.write_bytes(bytes(2 << 20))
    failures = 0
    while (done := run(cli, job, small_disk)).returncode:
        failures += 1
        assert done.returncode == 1
        assert "cannot write" in done.stderr and "No space left" in done.stderr
        assert_unharmed(small_disk, older, JOURNAL, "ballast")
        os.truncate(ballast, ballast.stat().st_size - PAGE * (1 + failures // 3))
    assert failures > 1
    assert_unharmed(small_disk, whole, "ballast")


def test_shards_of_a_scan_go_on_after_a_full_disk(cli, folder):
    job = JOBS["scan"]
    cli(*job.split(), cwd=folder)
    whole = np.load(folder / "scan.npy")
    for size in (0, 50, 20_000):  # within the journal's heading, and within a piece
        done = run(cli, f"{job} --shard 0/1", folder, **files_up_to(size))
        assert done.returncode == 1 and "File too large" in done.stderr, size
        assert size > 50 or os.listdir(folder) == ["scan.npy"]
    cli(*job.split(), "--shard", "0/1", cwd=folder)
    older = contents(folder)
    assert run(cli, job, folder, **files_up_to(20_000)).returncode == 1
    assert_unharmed(folder, older, f"scan.npy{JOURNAL}")
    assert cli.json(*job.split(), cwd=folder)["members_resumed"] == 3
    np.testing.assert_allclose(np.load(folder / "scan.npy"), whole, atol=1e-5 * abs(whole).max())


def test_shards_of_a_catalogue_go_on_after_a_full_disk(cli, folder):
    job = JOBS["catalogue"]
    cli(*job.split(), cwd=folder)
    whole = contents(folder)["peaks.csv"]
    (folder / "peaks.csv").unlink()
    for shard in ("--shard 0/1", ""):
        assert run(cli, f"{job} {shard}", folder, **files_up_to(len(whole) // 2)).returncode == 1
        assert_unharmed(folder, {}, JOURNAL)
    cli(*job.split(), cwd=folder)
    assert contents(folder)["peaks.csv"] == whole


def test_a_run_goes_on_without_room_for_its_checkpoint(cli, folder):
    done = run(cli, f"{BEAM} --checkpoint saved --checkpoint-seconds 0", folder, **files_up_to(99))
    assert done.returncode == 0
    assert done.stderr.count("File too large") == 1
    assert not os.listdir(folder)


def test_a_cache_without_room_costs_no_run_and_keeps_its_entries(cli, folder):
    env = os.environ | {"UNDULA_CACHE_DIR": str(folder), "UNDULA_TUNING": "1"}
    tune = "tune --backend cpu --solver circuit --precision double --longest 1e-4"
    assert run(cli, tune, folder, env=env).returncode == 0
    (store,) = folder.iterdir()
    older = contents(store)
    for job in (BEAM, tune):
        done = run(cli, job, folder, env=env, **files_up_to(50))
        assert done.returncode == 0, done.stderr
        assert contents(store) == older


# ---- Stopped in the midst of writing ----

ENDINGS = {
    "Ctrl-C": (signal.SIGINT, -signal.SIGINT),
    "term": (signal.SIGTERM, -signal.SIGTERM),
    "hang-up": (signal.SIGHUP, -signal.SIGHUP),
    "kill": (signal.SIGKILL, -signal.SIGKILL),
    "closed pipe": (None, -signal.SIGPIPE),
    "closed pipe, no signal": (None, 1),
}


def narrow_pipe():
    ours, theirs = os.pipe()
    if not hasattr(fcntl, "F_SETPIPE_SZ") or fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, PAGE) > PAGE:
        pytest.skip("pipes here hold a whole output")
    return ours, theirs


def stop_while_it_writes(arguments, folder, ending):
    """Standard output takes a page, so a program with more to say cannot get past its midst."""
    number, status = ENDINGS[ending]
    ours, theirs = narrow_pipe()
    keywords = {"cwd": folder, "stdout": theirs, "stderr": subprocess.PIPE, "text": True}
    keywords["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup
    with subprocess.Popen(arguments, restore_signals=status != 1, **keywords) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as pipe:
            assert pipe.read(1)
            if number:
                process.send_signal(number)
                process.wait()
        said = process.stderr.read()
    assert process.returncode == status, said
    assert ("Broken pipe" in said) == (status == 1)


def with_its_last_file_piped(cli, job, folder):
    unbroken(cli, job, folder)
    return [cli.path, *job.split()[:-1], "/dev/stdout"], contents(folder)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("name", ["curve", "field", "state", "parities"])
def test_no_draft_outlives_the_run(cli, folder, name, ending):
    arguments, older = with_its_last_file_piped(cli, JOBS[name], folder)
    stop_while_it_writes(arguments, folder, ending)
    assert contents(folder) == older


@pytest.mark.parametrize("ending", ENDINGS)
def test_drafts_with_names_outlive_only_a_kill(cli, folder, can_mount, ending):
    """Without /proc they have names, as they do on NFS."""
    arguments, older = with_its_last_file_piped(cli, JOBS["parities"], folder)
    hiding = [*IN_NAMESPACE, 'mount -t tmpfs none /proc && exec "$@"', "sh"]
    stop_while_it_writes([*hiding, *arguments[:-1], "-"], folder, ending)
    drafts = [path.name for path in folder.glob(".undula-*")]
    assert len(drafts) == (ending == "kill")
    assert_unharmed(folder, older, *drafts)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_catalogue_goes_on_to_the_same_rows(cli, folder, ending):
    job = JOBS["catalogue"] + " --json"
    whole = unbroken(cli, job, folder)
    older = contents(folder)
    stop_while_it_writes([cli.path, *job.split()], folder, ending)
    # Where the pipe only fails, the output is worth finishing.
    assert_unharmed(folder, whole if ENDINGS[ending][1] == 1 else older, JOURNAL)
    cli(*job.split(), cwd=folder)
    assert contents(folder) == whole


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
def test_a_catalogue_stops_once_its_results_are_lost(cli, folder):
    with open("/dev/full", "w") as full:
        done = run(cli, "period ../stars ../plus.qasm --json --quiet", folder, stdout=full)
    assert done.returncode == 1
    assert done.stderr == "undula: error: cannot write standard output: No space left on device\n"


@pytest.mark.parametrize("closed", [(0, 1), (1,), (2,)], ids=str)
@pytest.mark.parametrize("name", ["curve", "catalogue", "field"])
def test_a_closed_stream_prints_nothing_into_a_file(cli, folder, name, closed):
    job = JOBS[name].replace("1e-5", "1e-3") + " --json"  # a step that brings a notice
    whole = unbroken(cli, job, folder)
    done = run(cli, job, folder, preexec_fn=lambda: list(map(os.close, closed)))
    assert done.returncode == (1 in closed)
    assert contents(folder) == whole
