"""undula wave: its files are whole or absent, and never take the place of another."""

import contextlib
import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest

BEAM = ["wave", "--waist", "2e-4", "--power", "1e-3", "--n2", "-1e-9", "--window", "2e-3"]
FILES = "--output a.npy --snapshots 0 --save-snapshots b.npy --save-measures c.csv --plot d.svg"
ENDLESS = [*BEAM, "--nx", "64", "--z", "1e3", "--delta-z", "1e-4", "--threads", "1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--output in.npy", "--output would overwrite in.npy, which is the input"),
        ("--checkpoint link.npy", "--checkpoint would overwrite in.npy"),
        ("--V V.npy --save-measures ./V.npy", "would overwrite V.npy, which is the potential"),
        ("--output new --plot ./new", "--output and --plot both name ./new"),
        ("--output new --checkpoint dangling", "--output and --checkpoint both name"),
        ("--plot field.png", "end it in .svg"),
        ("--plot -", "the name of a file"),
        ("--output new --plot absent/field.svg", "cannot write absent/field.svg"),
        ("--snapshots 0", "go together"),
        ("--save-snapshots new", "go together"),
        ("--measure-every 2", "needs --save-measures"),
    ],
)
def test_clashes_are_refused(cli, tmp_path, arguments, message):
    for name in ("in", "V"):
        np.save(tmp_path / name, np.ones((4, 4)))
    (tmp_path / "link.npy").symlink_to("in.npy")
    (tmp_path / "dangling").symlink_to("new")
    before = sorted(os.listdir(tmp_path)), (tmp_path / "in.npy").read_bytes()
    job = f"wave --input in.npy --window 1 --z 1 {arguments}"
    assert message in cli(*job.split(), cwd=tmp_path, status=2).stderr
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "in.npy").read_bytes()) == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
def test_one_unwritable_file_holds_back_the_others(cli, tmp_path):
    files = FILES.replace("d.svg", "/dev/full").split()
    done = cli(*BEAM, "--nx", 32, "--z", 1e-3, *files, cwd=tmp_path, status=1)
    assert "cannot write /dev/full" in done.stderr
    assert not os.listdir(tmp_path)


def interrupted(cli, arguments, folder):
    """What a terminal shows of a run that gets Ctrl-C once it has a progress bar."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([cli.path, *arguments], cwd=folder, stderr=theirs) as process:
        os.close(theirs)
        try:
            shown = b""
            while b" s left" not in shown:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(1) == -signal.SIGINT
        finally:
            process.kill()
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while more := terminal.read(4096):
            shown += more
    return shown


def test_ctrl_c_clears_the_bar_and_leaves_nothing(cli, tmp_path):
    shown = interrupted(cli, [*ENDLESS, *FILES.split(), "--measure-every", "100000"], tmp_path)
    assert shown.endswith(b"\r\033[K")
    assert not os.listdir(tmp_path)


def test_ctrl_c_saves_the_checkpoint(cli, tmp_path):
    interrupted(cli, [*ENDLESS, "--output", "out.npy", "--checkpoint", "saved"], tmp_path)
    assert os.listdir(tmp_path) == ["saved"]


def test_killed_run_says_where_it_resumed(cli, tmp_path):
    scan = "--solver nlse_1d --nx 64 --alpha 0,2 --z 0.5 --delta-z 1e-4 --checkpoint saved"
    job = [*BEAM, *scan.split()]
    with subprocess.Popen([cli.path, *job, "--checkpoint-seconds", "0"], cwd=tmp_path) as process:
        while not (tmp_path / "saved").exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    told = cli.json(*job, cwd=tmp_path)
    assert 0 < told["resumed_at"] < 0.5
    assert np.ravel(told["measures"]["power"]) == pytest.approx([1e-3, 1e-3, 1e-3, 1e-3 / np.e])
