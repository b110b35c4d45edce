"""undula wave."""

import io
import math
import subprocess

import numpy as np
import pytest

from wave_helpers import INTENSITY, K, distance, solver, speckle

BOX = ("--window", "2e-3", "--z", "0.01")


def test_gaussian_diffracts(cli, backend, tmp_path):
    beam = ("--waist", 1e-4, "--power", 1, "--window", "2e-3,2.5e-3", "--nx", 128, "--ny", 256)
    output = tmp_path / "out.npy"
    told = cli.json("wave", *beam, "--z", K * 1e-8 / 2, "--backend", backend, "--output", output)
    assert (told["backend"], told["shape"], told["steps"]) == (backend, [256, 128], 1)
    assert told["power_out"] == pytest.approx(1, rel=1e-13)
    peak = math.sqrt(2 / (math.pi * 1e-8) / INTENSITY)
    assert np.load(output)[128, 64] == pytest.approx(peak / (1 + 1j), rel=1e-12)


@pytest.mark.parametrize("dtype", ["<c8", ">c16", "<f4", "<f8"])
def test_files_give_what_python_gives(cli, tmp_path, dtype):
    start, potential = speckle((20, 30)), 1e-5 * speckle((20, 30), 2)
    start = np.asfortranarray((start if "c" in dtype else start.real).astype(dtype))
    np.save(tmp_path / "in.npy", start)
    np.save(tmp_path / "V.npy", potential)
    medium = "--power 0.01 --n2 -1e-9 --alpha 20 --isat 1e4 --L 6e-3 --splitting strang"
    files = ["--input", tmp_path / "in.npy", "--V", tmp_path / "V.npy", "-o", tmp_path / "out.npy"]
    told = cli("wave", "--solver", "nlse", *BOX, *medium.split(), *files, "--explain").stdout
    assert "power in 0.01 W" in told
    assert "a step ends with it, at 0.006 m" in told

    simu = solver(None, 2e-3, (20, 30), power=0.01, n2=-1e-9, alpha=20, Isat=1e4, L=6e-3)
    simu.V, simu.quiet = potential, True
    wanted = simu.out_field(start + np.complex64(0), 0.01, splitting="strang")
    field = np.load(tmp_path / "out.npy")
    assert field.dtype == wanted.dtype
    assert np.array_equal(field, wanted)


@pytest.mark.parametrize(
    ("beam", "notice"),
    [
        ("--waist 1 --nx 32", "box cuts off"),
        ("--waist 1e-5 --nx 32", "already in the input"),
        ("--waist 1e-4 --nx 64 --ny 8", "already in the input"),
        ("--waist 1e-4 --nx 64 --ny 1", None),
        ("--waist 5e-4 --nx 32", None),
        ("--waist 1 --nx 32 --quiet", None),
    ],
)
def test_gaussian_that_misfits_its_grid_is_noticed(cli, beam, notice):
    told = cli("wave", *BOX, "--power", 1, *beam.split()).stderr
    assert (notice or "") in told
    assert told.count("box cuts off") + told.count("use more points") == bool(notice)
    assert notice or not told


@pytest.mark.parametrize(
    ("flags", "notice"),
    [("--method rk4 --splitting strang", "plays no part"), ("--max-steps 3", "not this run")],
)
def test_an_option_without_effect_is_noticed(cli, flags, notice):
    assert notice in cli("wave", *BOX, *f"--waist 3e-4 --power 1 --nx 32 {flags}".split()).stderr


def test_a_scan_crosses_free_space_in_one_step(cli):
    job = "wave --waist 3e-4 --window 4e-3 --nx 64 --n2 -1e-9 --medium-length 1e-3 --z 0.1 --power"
    alone, scan = (cli.json(*job.split(), powers) for powers in ("0.1", "0.05,0.1"))
    assert scan["steps"] == alone["steps"] < 40
    assert scan["measures"]["z"] == [0, 0.1]


def test_an_empty_cavity_is_no_guess(cli):
    job = "wave --solver ddgpe --nx 8 --window 9 --omega-exc 5 --omega-cav 5 --k-z 3 --ground-state"
    assert "give a guess" in cli(*job.split(), status=2).stderr


def test_a_guess_may_be_wider_than_the_box(cli):
    job = "wave --solver gpe_1d --ground-state --waist 1e-5 --window 2e-5 --nx 32 --atoms 1"
    assert not cli(*job.split()).stderr


def test_step_longer_than_the_run_is_not_told_as_taken(cli):
    beam = "--waist 3e-4 --power 1 --nx 32 --delta-z 1 --explain"
    told = cli("wave", *BOX, *beam.split()).stdout
    assert "1 step, delta_z = 1 m" in told
    assert "run: 1 Lie step\n" in told


def test_field_flows_through_pipes_unscaled(cli):
    start, stream = speckle((8, 8)), io.BytesIO()
    np.save(stream, start)
    arguments = [cli.path, "wave", "--input", "-", "--output", "-", "--window", "1", "--z", "0"]
    done = subprocess.run(arguments, input=stream.getvalue(), capture_output=True, check=True)
    assert np.array_equal(np.load(io.BytesIO(done.stdout)), start)
    assert b"0 steps" in done.stderr


@pytest.mark.parametrize(
    ("limits", "side", "precision", "told"),
    [
        ("local=16384,group=64", 512, "single", "tiles of 4 x 4"),
        ("local=16384,group=64", 1024, "single", "tiles of 2 x 2"),
        ("local=16384,group=64", 1024, "double", "tiles of 1 x 1"),
        ("local=16384", 2048, "double", "whole-array transforms"),
        ("double=0", 64, "double", "backend cpu"),
        ("memory=65536", 1024, "double", "backend cpu"),
    ],
)
def test_small_devices_give_the_same_answer(cli, opencl, tmp_path, limits, side, precision, told):
    beam = f"--waist 3e-4 --power 1e-3 --n2 -1e-9 --nx 16 --ny {side} --delta-z 2e-3 --quiet"
    common = ("wave", *BOX, *beam.split(), "--precision", precision, "--output")
    cli(*common, tmp_path / "wanted.npy", "--backend", "reference")
    on_device = (tmp_path / "out.npy", "--backend", opencl, "--explain")
    assert told in cli(*common, *on_device, env={"UNDULA_DEVICE_LIMITS": limits}).stdout
    error = distance(np.load(tmp_path / "out.npy"), np.load(tmp_path / "wanted.npy"))
    assert error < {"single": 2e-6, "double": 1e-13}[precision]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--window 1 --z 1", 2, "either --input"),
        ("field.npy --window 1 --z 1", 2, "with --input"),
        ("--input absent.npy --window 1 --z 1", 2, "absent.npy"),
        ("--input absent.npy --nx 8 --window 1 --z 1", 2, "go with --waist"),
        ("--waist 1 --window 1 --z 1", 2, "needs --power"),
        ("--solver gpe --waist 1 --window 1 --z 1", 2, "needs --atoms"),
        ("--solver gpe --waist 1 --power 1 --window 1 --z 1", 2, "gpe has no power"),
        ("--solver nlse_3d --waist 1 --energy 1 --window 1,1 --z 1", 2, "needs --duration"),
        ("--waist 1 --power 1 --duration 1 --window 1", 2, "give --z or --time"),
        ("--solver ddgpe --waist 1 --window 1 --z 1", 2, "ddgpe has no --waist"),
        ("--waist 1 --power 1 --nz 8 --window 1 --z 1", 2, "leave out --nz"),
        ("--waist 1 --power 1,,2 --window 1 --z 1", 2, "power is '1,,2'"),
        ("--waist 1 --power 1 --n2 1j --window 1 --z 1", 2, "n2 is complex"),
        (
            "--waist 1 --power 1,2,3 --n2 1,2 --window 1 --memory-limit 100MB",
            4,
            "(3, 2, 1024, 1024)",
        ),
        (
            "--solver cnlse --waist 1 --window 1 --power 1,2 --n2 1,2 --n12 1,2 --n22 1,2 "
            "--alpha 1,2 --omega 1,2",
            2,
            "more than 8 axes",
        ),
        ("--waist 1 --power 1 --z 1", 2, "window is missing"),
        ("--waist 1 --power 1 --window 1,2,3 --z 1", 2, "window has 3 values"),
        ("--waist 1 --power 1 --window 1 --nx 8", 2, "z is missing"),
        ("--waist 1 --power 1 --window 1 --z 1 --nx 1000000", 4, "32000000000000 bytes"),
        ("--waist 1 --power 1 --window 1 --z 1 --nx 8 --alpha -1e4", 1, "infinite or NaN"),
    ],
)
def test_failure_says_why_and_writes_nothing(cli, tmp_path, arguments, status, message):
    done = cli("wave", *arguments.split(), "--output", tmp_path / "out.npy", status=status)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(8), "shape (8,)"),
        (np.ones((0, 8)), "shape (0, 8)"),
        ([[1, np.nan]], "nan at [0, 1]"),
    ],
)
def test_unusable_field_names_its_file(cli, tmp_path, values, message):
    np.save(tmp_path / "in.npy", values)
    told = cli("wave", *BOX, "--input", tmp_path / "in.npy", status=2).stderr
    assert "in.npy" in told
    assert message in told
