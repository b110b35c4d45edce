"""The program on an imaginary NVIDIA or AMD GPU."""

import json
import re

import numpy as np
import pytest

BEAM = ["wave", "--waist", "2e-4", "--power", "0.01", "--n2", "-1e-9", "--window", "2e-3"]
BEAM += ["--delta-z", "1e-4", "--splitting", "yoshida", "--quiet", "--explain"]
ODD_GRID = [*BEAM, "--nx", "21", "--ny", "15", "--z", "3.5e-4"]
BELL = "qreg q[2]; creg c[2]; h q[0]; cx q[0],q[1]; measure q -> c;"
MODELS = ["cuda", "hip:64"]


def backend_of(model):
    return ["--backend", model.split(":")[0]]


def calls(cli, *arguments, env, stdin=None):
    done = cli(*arguments, env=env | {"UNDULA_DOUBLE_TRACE": "1"}, stdin=stdin)
    return re.findall(r"^call (\w+)", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    ("setting", "explained"),
    [
        ({}, "applied by the backward transform"),
        ({"UNDULA_FUSE_PROPAGATOR": "0"}, "a kernel of its own\n"),
        ({"UNDULA_DOUBLE_FAIL": "cufftXtSetJITCallback"}, "its own, since cufftXtSetJITCallback"),
        ({"UNDULA_DOUBLE_FAIL": "the callback"}, "since the folded transform gave another answer"),
        ({"UNDULA_DOUBLE_FAIL": "nvrtcGetLTOIR"}, "its own, since NVRTC"),
    ],
)
def test_the_propagator_is_folded_into_cufft_or_not(
    cli, doubles, tmp_path, setting, explained, precision
):
    job = [*ODD_GRID, "--precision", precision, "--output"]
    result = cli.json(
        *job, tmp_path / "got.npy", "--backend", "cuda", env=doubles("cuda", **setting)
    )
    assert result["backend"] == "cuda"
    assert explained in result["explanation"]
    cli(*job, tmp_path / "wanted.npy", "--backend", "reference")
    got, wanted = np.load(tmp_path / "got.npy"), np.load(tmp_path / "wanted.npy")
    assert abs(got - wanted).max() < 100 * np.finfo(got.dtype).eps * abs(wanted).max()


def test_folding_saves_a_kernel_per_diffraction(cli, doubles):
    def launches(**setting):
        made = calls(cli, *ODD_GRID, "--backend", "cuda", env=doubles("cuda", **setting))
        return made.count("cuLaunchKernel")

    assert launches(UNDULA_FUSE_PROPAGATOR="0") - launches() == 4 * 3 - 1  # one proves the plan


def test_folding_is_only_on_request(cli, doubles):
    env = doubles("cuda")
    del env["UNDULA_FUSE_PROPAGATOR"]
    assert "a kernel of its own\n" in cli(*ODD_GRID, "--backend", "cuda", env=env).stdout


def test_a_large_prime_gets_no_callback(cli, doubles):
    job = [*BEAM, "--nx", "254", "--ny", "6", "--z", "1e-4", "--backend", "cuda"]
    assert "prime factor of 127" in cli(*job, env=doubles("cuda")).stdout


def test_without_cufft_powers_of_two_still_run(cli, doubles):
    env = doubles("cuda", UNDULA_DOUBLE_FAIL="cufftGetVersion")
    job = [*BEAM, "--ny", "4", "--z", "1e-4", "--backend", "cuda"]
    assert cli.json(*job, "--nx", "16", env=env)["backend"] == "cuda"
    assert cli.json(*job, "--nx", "12", env=env)["backend"] == "cpu"


def longest_batch(made):
    """The most launches with no wait among them."""
    letters = "".join(
        "L" if "Launch" in call else " " if "Synchronize" in call else "" for call in made
    )
    return max(map(len, letters.split()))


@pytest.mark.parametrize("model", MODELS)
def test_a_circuit_is_one_batch(cli, doubles, model):
    gates = "".join(f"u3(1,2,3) q[{i % 13}]; cx q[{i % 13}],q[{(i + 5) % 13}];" for i in range(300))
    job = ["circuit", "-", *backend_of(model), "--tile-qubits", "6", "--quiet", "--explain"]
    explained = cli(*job, env=doubles(model), stdin="qreg q[13];" + gates).stdout
    passes = int(re.search(r"(\d+) passes", explained)[1])
    assert passes > 20
    assert (
        longest_batch(calls(cli, *job, env=doubles(model), stdin="qreg q[13];" + gates)) == passes
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_run_of_steps_is_one_batch(cli, doubles, model):
    job = [*BEAM, "--nx", "16", "--z", "2e-3", *backend_of(model)]
    assert longest_batch(calls(cli, *job, env=doubles(model))) >= 20 * 3


@pytest.mark.parametrize("model", MODELS)
def test_a_kernel_is_compiled_once_and_a_damaged_one_again(cli, doubles, tmp_path, model):
    def compilations():
        made = calls(cli, "circuit", "-", *backend_of(model), env=doubles(model), stdin=BELL)
        return sum("CompileProgram" in call for call in made)

    assert [compilations(), compilations()] == [1, 0]
    (entry,) = (tmp_path / "cache" / "kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-3])
    assert [compilations(), compilations()] == [1, 0]


def test_the_cache_tells_gpus_apart_and_a_new_one_gets_ptx(cli, doubles):
    def outputs(model):
        made = calls(cli, "circuit", "-", "--backend", "cuda", env=doubles(model), stdin=BELL)
        return {"nvrtcGetCUBIN", "nvrtcGetPTX"}.intersection(made)

    assert outputs("cuda:90") == outputs("cuda:80") == {"nvrtcGetCUBIN"}
    assert outputs("cuda:120") == {"nvrtcGetPTX"}


@pytest.mark.parametrize(
    ("model", "reason"),
    [("cuda:52", "compute capability 5.2"), ("hip:32:gfx1100", "too old for gfx1100")],
)
def test_a_gpu_that_the_compiler_does_not_know_is_named(cli, doubles, model, reason):
    env = doubles(model, UNDULA_DEVICE_LIMITS="gpu=1,eager=1")
    assert reason in cli("circuit", "-", *backend_of(model), env=env, stdin=BELL, status=3).stderr
    assert reason in cli("circuit", "-", env=env, stdin=BELL).stderr


@pytest.mark.parametrize("model", MODELS)
def test_auto_and_gpu_take_it_and_devices_lists_it(cli, doubles, model):
    env, driver = doubles(model, UNDULA_DEVICE_LIMITS="gpu=1,eager=1"), model.split(":")[0]
    for backend in ("auto", "gpu"):
        result = cli.json("circuit", "-", "--backend", backend, env=env, stdin=BELL)
        assert (result["backend"], set(result["counts"])) == (driver, {"00", "11"})
    listed = map(json.loads, cli("devices", "--json", env=doubles(model)).stdout.splitlines())
    (gpu,) = (entry for entry in listed if entry.get("is_gpu"))
    assert gpu["backend"] == f"{driver}:0"
    assert ("never run on such hardware" in (gpu.get("caveat") or "")) == (driver == "hip")


@pytest.mark.parametrize("model", MODELS)
def test_a_state_beyond_the_gpus_memory_goes_to_the_cpu(cli, doubles, model):
    env = doubles(model, UNDULA_DEVICE_LIMITS="memory=1MiB")
    done = cli("circuit", "-", *backend_of(model), "--json", env=env, stdin="qreg q[17]; h q;")
    assert json.loads(done.stdout)["backend"] == "cpu"
    assert "the device has 1 MiB" in done.stderr


def test_a_large_field_has_programs_for_its_shape(cli, doubles, tmp_path):
    random = np.random.default_rng(1)
    np.save(tmp_path / "start.npy", random.random((512, 4096), np.float32).view(np.complex64))
    job = ["wave", "--input", tmp_path / "start.npy", "--power", "1", "--n2", "-1e-9", "--quiet"]
    job += ["--window", "8e-3", "--z", "2e-5", "--delta-z", "1e-5", "--output"]
    assert (
        cli.json(*job, tmp_path / "got.npy", "--backend", "cuda", env=doubles("cuda"))["backend"]
        == "cuda"
    )
    cli(*job, tmp_path / "wanted.npy", "--backend", "cpu")
    got, wanted = np.load(tmp_path / "got.npy"), np.load(tmp_path / "wanted.npy")
    assert abs(got - wanted).max() < 2e-6 * abs(wanted).max()
    programs = b"".join(entry.read_bytes() for entry in (tmp_path / "cache/kernels").iterdir())
    assert b"#define SIZE_BITS 9" in programs
    assert b"#define SIZE_BITS 11" in programs
