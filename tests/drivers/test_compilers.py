"""Every kernel through the real NVRTC and hiprtc. Neither needs a GPU."""

import ctypes
import ctypes.util
import multiprocessing
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

from drivers.programs import BUILDS, SOURCE, assemble, build_name, expand
from drivers.rtc import compile_for_amd, compile_with, library, strings

BELL = "qreg q[2]; creg c[2]; h q[0]; cx q[0],q[1]; measure q -> c;"
each_precision = pytest.mark.parametrize("bits", [32, 64])


def each_compilation(targets):
    """`targets` gives each its usual precision. The wave's programs are slow to build and have no
    shuffles, so they are built in that one alone."""
    cases = [
        pytest.param(
            program, defines, bits, target, id=f"{target}-{bits}-{build_name(program, defines)}"
        )
        for program, defines in BUILDS
        for target, usual in targets.items()
        for bits in ([usual] if program.is_relative_to(SOURCE / "wave") else [32, 64])
    ]
    return pytest.mark.parametrize(("program", "defines", "bits", "target"), cases)


def needed(name):
    return library(name) or pytest.skip(f"lib{name} is not installed")


@pytest.fixture(scope="module")
def apart():
    """A process for hiprtc, since Debian 12's aborts beside PoCL."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def kernel_names(program):
    return set(re.findall(r"^KERNEL (\w+)", expand(program, set()), re.MULTILINE))


@each_compilation({"sm_80": 64, "sm_90": 32})
def test_nvrtc(program, defines, bits, target):
    flags = [f"-arch={target}", "-std=c++17", "--ptxas-options=-v"]
    source = assemble("cuda", program, bits, lanes=32, **defines)
    log, cubin, ptx = compile_with(needed("nvrtc"), "nvrtc", source, flags, "CUBIN", "PTX")
    assert cubin.startswith(b"\x7fELF")
    frames = re.findall(
        r"properties for (\w+)\W+(?:ptxas\W+)?(\d+) bytes stack frame, (\d+) bytes spill", log
    )
    assert kernel_names(program) <= {name for name, _, _ in frames}
    assert all(spilled == "0" for _, _, spilled in frames), log
    if program.is_relative_to(SOURCE):  # the tests' probes take sines of any size, which is slow
        assert all(stack == "0" for _, stack, _ in frames), log
        assert bits == 64 or b".f64" not in ptx
        assert re.search(rb"ld\.global\S*\.(v4\.[fbu]32|v2\.[fbu]64)", ptx)


@each_compilation({"gfx90a": 64, "gfx1030": 32})
def test_hiprtc(apart, program, defines, bits, target):
    lanes = 64 if target == "gfx90a" else 32
    source = assemble("hip", program, bits, lanes, **defines)
    flags = [f"--offload-arch={target}", "-O3"]
    code = apart.submit(compile_for_amd, source, flags).result()
    if code is None:
        pytest.skip("hiprtc is not installed")
    assert all(name.encode() in code for name in kernel_names(program))

    def noted(key):
        """Each kernel's small number under `key` in the code's MessagePack notes."""
        return set(re.findall(re.escape(key) + b"(.)", code, re.DOTALL))

    assert noted(b".wavefront_size") == {bytes([lanes])}
    assert noted(b".vgpr_spill_count") == {b"\0"}
    if program.is_relative_to(SOURCE):
        assert noted(b".private_segment_fixed_size") == {b"\0"}


@each_precision
def test_the_cufft_callback_links_as_cufft_would_link_it(bits):
    nvrtc, linker = needed("nvrtc"), needed("nvJitLink")
    element = "double2" if bits == 64 else "float2"
    propagator = SOURCE / "wave/device/propagator.kernel"
    callback = assemble("cuda", propagator, bits, lanes=32, group_size=1)
    callback += (SOURCE / "drivers/cuda/callback.kernel").read_text()
    caller = f"""
        extern __device__ {element} ud_fft_load(void *, unsigned long long, void *, void *);
        __global__ void transform({element} *data, void *info) {{
            data[threadIdx.x] = ud_fft_load(data, threadIdx.x, info, 0);
        }}"""
    link = ctypes.c_void_p()
    assert linker.nvJitLinkCreate(ctypes.byref(link), 2, strings(["-lto", "-arch=sm_90"])) == 0
    for source in (callback, caller):
        flags = ["-arch=compute_90", "-std=c++17", "-dlto", "-rdc=true"]
        _, code = compile_with(nvrtc, "nvrtc", source, flags, "LTOIR")
        lto_ir = 3
        assert linker.nvJitLinkAddData(link, lto_ir, code, ctypes.c_size_t(len(code)), b"part") == 0
    assert linker.nvJitLinkComplete(link) == 0
    linker.nvJitLinkDestroy(ctypes.byref(link))


@pytest.mark.parametrize("model", ["cuda:80", "cuda:90", "hip:32", "hip:64"])
def test_a_driver_gets_real_code_from_the_real_compiler(cli, doubles, tmp_path, model):
    """The double loads it, but cannot run it."""
    env = doubles(model, real_compiler=True)
    done = cli("circuit", "-", "--backend", model.split(":")[0], env=env, stdin=BELL, status=3)
    assert "LaunchKernel gave error" in done.stderr
    (entry,) = (tmp_path / "cache" / "kernels").iterdir()
    assert b"\x7fELF" in entry.read_bytes()


@pytest.mark.parametrize("model", ["cuda:90", "hip:64"])
def test_the_real_compiler_is_spared_a_turkish_locale(doubles, locales, model):
    env = os.environ | doubles(model, real_compiler=True, LOCPATH=str(locales))
    script = "import locale, undula\n"
    script += "for part in locale.LC_CTYPE, locale.LC_NUMERIC: locale.setlocale(part, 'comma')\n"
    script += f"undula.simulate({BELL!r}, backend={model.split(':')[0]!r})"
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "LaunchKernel gave error" in done.stderr


@pytest.mark.parametrize(
    ("loaded", "backend"), [("libamd_comgr.so.2", "opencl"), ("libclang-cpp.so.15", "hip")]
)
def test_debian_12s_hip_and_pocl_are_kept_apart(doubles, loaded, backend):
    doubles("hip")
    if ctypes.util.find_library("amd_comgr") != "libamd_comgr.so.2" or not library("LLVM-15"):
        pytest.skip("this is not Debian 12's HIP")
    script = f"import ctypes, undula; ctypes.CDLL({loaded!r})\n"
    script += f"undula.simulate({BELL!r}, backend={backend!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "BackendUnavailableError" in done.stderr
    assert "cannot share a process" in done.stderr
