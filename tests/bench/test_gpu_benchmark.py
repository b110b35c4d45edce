"""The GPU benchmark at tiny sizes, on OpenCL and a stand-in for CuPy."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import undula
from bench import gpu, gpu_circuit, gpu_harness, gpu_methods, gpu_wave

ROOT = Path(__file__).parents[2]
STAND_IN = Path(__file__).with_name("stand_in")


@pytest.fixture(scope="module")
def benchmark_run(tmp_path_factory):
    """Runs it where the CPU benchmarks' peers cannot be imported."""
    if not shutil.which("c++"):
        pytest.skip("no C++ compiler for the stand-in's kernels")
    folder = tmp_path_factory.mktemp("benchmark")
    for peer in ("scipy", "numba", "pyfftw", "nifty_ls", "cirq", "qsimcirq", "qiskit", "astropy"):
        (folder / f"{peer}.py").write_text("raise ImportError('not on this host')")

    def run(*arguments, status, cupy=STAND_IN, **variables):
        path = os.pathsep.join(map(str, [cupy, folder, *sys.path]))
        done = subprocess.run(
            [sys.executable, "-m", "bench.gpu", "--tiny", *arguments],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": path, "CUPY_CACHE_DIR": str(folder)} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def table(output):
    lines = [line for line in output.splitlines() if line.startswith("| ")][1:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.thorough
def test_every_row_agrees_and_is_timed(benchmark_run, opencl):
    output = benchmark_run("--backend", opencl, "wave", "period", "circuit", status=0)
    assert len(table(output)) == len(gpu.ROWS)
    for workload, _, our_share, _, _, ratio, _ in table(output):
        assert float(ratio) >= 0
        assert our_share.endswith("%") == workload.startswith(("Step", "One-gate"))
    assert "whole-array" in output and "32 passes of one step each" in output


def test_every_method_is_timed_alone_and_in_a_batch(benchmark_run, opencl):
    rows = table(benchmark_run("--backend", opencl, "method", status=0))
    assert sorted(row[0].upper().split(" CURVE")[0] for row in rows) == sorted(
        f"{method.name}, {count}" for method in undula.list_methods() for count in (1, 3)
    )
    assert all(float(row[3]) >= 0 and row[4] == "" for row in rows)


def test_a_method_is_judged_by_cuperiod_or_else_by_the_cpu():
    def missed(is_batch, cpu, peer):
        return gpu_methods.MethodRow("a", is_batch, 1, cpu, peer, True).line()[1]

    assert [missed(True, 50, 1.9), missed(False, 1, 2.1)] == [True, False]
    assert [missed(True, 9, None), missed(True, 11, None), missed(False, 1, None)] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("fault", "reason"), [("idle", "Undula and CuPy differ"), ("crash", "ended with status -9")]
)
def test_a_failed_row_is_reported_and_the_next_runs(benchmark_run, opencl, fault, reason):
    rows = "wave-2048", "circuit-qft"
    output = benchmark_run("--backend", opencl, *rows, status=1, STAND_IN_FAULT=fault)
    first, second = (row[0] for row in table(output))
    assert first.startswith("wave-2048 FAILED") and reason in first
    assert second == "qft16, single"


def test_a_row_that_hangs_is_stopped():
    with pytest.raises(gpu.Failure, match="stopped after"):
        gpu.in_own_process(signal.pause, 0.1)


def test_without_cupy_or_a_card_it_says_so(benchmark_run, tmp_path):
    (tmp_path / "cupy.py").write_text("raise ImportError('absent')")
    assert "skipped: CuPy does not load" in benchmark_run(status=0, cupy=tmp_path)
    assert "skipped: CuPy finds no GPU" in benchmark_run(status=0, STAND_IN_MEMORY="0")


def test_the_cpu_is_never_timed_as_a_device(benchmark_run):
    assert "which is no device" in benchmark_run("--backend", "cpu", status=1)


def test_sizes_shrink_to_the_card():
    card = gpu_harness.Card("", "gpu", free_bytes=2**29, bandwidth=1, tiny=False)
    assert gpu_circuit.fitting_qubits(card, 30) == 24
    assert [gpu_wave.fitting_side(card, s, np.complex64) for s in (2000, 4096)] == [2000, 2048]


def test_goals_are_judged():
    card = gpu_harness.Card("", "gpu", free_bytes=0, bandwidth=1000, tiny=False)

    def line(seconds, **goal):
        return gpu.table_line(
            gpu_harness.GpuRow("a", seconds, "", 4, least_bytes=1000, **goal), card
        )

    assert line(1.25, share_goal=0.75) == (
        "| a | 1.25 s | 80% | 4 s | 25% | 3.20 | 75% of copy |",
        False,
    )
    assert [line(1.5, share_goal=0.75)[1], line(1.9, goal=2)[1], line(2.1, goal=2)[1]] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_nvrtc_compiles_the_kernels(real):
    found = sorted(Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")).glob("lib*/libnvrtc.so*"))
    if not found:
        pytest.skip("no NVRTC")
    nvrtc, program = ctypes.CDLL(str(found[0])), ctypes.c_void_p()
    source = gpu_harness.kernel_source(real).encode()
    assert (
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None) == 0
    )
    status = nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_90"))
    log = ctypes.create_string_buffer(2**20)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert (status, log.value) == (0, b"")
