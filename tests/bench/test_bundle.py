"""The folder that `./dev bundle` makes, after it has been moved."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import undula

BUILD = Path(undula.__file__).parents[2]
SCRIPT = Path(__file__).parents[2] / "cmake" / "bundle.py"
SYSTEM = ("libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s.", "libstdc++.", "ld-")
VENDORS = ("libcu", "libnv", "libamd", "libhip", "libmpi")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bundles are for Linux")


def pack(folder):
    return subprocess.run([sys.executable, SCRIPT, BUILD, folder], capture_output=True, text=True)


def run(*command, **variables):
    """With nothing of this checkout in the environment."""
    environment = {"PATH": os.defpath, "UNDULA_PYTHON": sys.executable, **variables}
    environment["UNDULA_CACHE_DIR"] = os.environ["UNDULA_CACHE_DIR"]
    done = subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle").resolve()
    done = pack(folder / "first")
    if "cannot download" in done.stderr:
        pytest.skip("the wheels of cffi and tqdm cannot be downloaded")
    assert done.returncode == 0, done.stderr
    return (folder / "first").rename(folder / "moved here")


def test_it_is_small_and_whole(bundle):
    files = list(bundle.rglob("*"))
    assert sum(file.lstat().st_size for file in files) < 50e6
    assert all(file.resolve(strict=True).is_relative_to(bundle) for file in files)
    for module in BUILD.glob("lib*/undula/*.so"):
        assert (bundle / module.relative_to(BUILD)).is_file()
    assert len(list(bundle.rglob("_cffi_backend.cpython-31[0-4]-*"))) == 5
    copied = [library.name for library in (bundle / "deps").iterdir()]
    assert not [name for name in copied if name.startswith(SYSTEM + VENDORS)]
    for part in ["undula", "cffi", "tqdm", *(name.partition(".")[0] for name in copied)]:
        assert any((bundle / "licences" / part).iterdir())


def test_libraries_resolve_inside_it(bundle):
    launch = "import os, sys; os.execvp('ldd', ['ldd', sys.argv[1]])"
    inside = set()
    for binary in [bundle / "libexec/undula", *bundle.rglob("*.so"), *bundle.glob("deps/*")]:
        listing = run(bundle / "bin/undula-python", "-c", launch, binary)
        for name in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", binary)):
            if not name.startswith(SYSTEM + VENDORS):
                assert f"{name} => {bundle}/deps/{name} " in listing
                inside.add(name.partition(".")[0])
    assert inside >= {"libfftw3", "libfftw3f", "libjansson"}


def test_the_program_runs_through_a_link(bundle, fast_backend, tmp_path):
    (tmp_path / "undula").symlink_to(bundle / "bin/undula")
    (tmp_path / "x.qasm").write_text("OPENQASM 2.0; qreg q[2]; x q[1];")
    options = "--json", "--shots", "5", "--backend", fast_backend
    result = json.loads(run(tmp_path / "undula", "circuit", tmp_path / "x.qasm", *options))
    assert result["counts"] == {"10": 5} and result["backend"].startswith(fast_backend)


@pytest.mark.parametrize("host_has_them", [True, False])
def test_the_hosts_packages_come_first(bundle, fast_backend, tmp_path, host_has_them):
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)
    script = f"""import undula, _cffi_backend, tqdm
assert undula.statevector("OPENQASM 2.0; qreg q[1]; x q;", backend="{fast_backend}")[1] == 1
print(undula.__file__, _cffi_backend.__file__, tqdm.__file__, sep="\\n")"""
    flags = [] if host_has_them else ["-S"]
    files = run(bundle / "bin/undula-python", *flags, "-c", script, PYTHONPATH=str(tmp_path))
    bundled = [Path(file).is_relative_to(bundle) for file in files.splitlines()]
    assert bundled == [True, not host_has_them, not host_has_them]


def test_nvidias_python_packages_are_found(bundle, tmp_path):
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    folder = tmp_path / "lib" / version / "site-packages/nvidia/cu13/lib"
    folder.mkdir(parents=True)
    (folder / "libcufft.so.12").touch()
    script = "import os; print(os.environ['LD_LIBRARY_PATH'])"
    variables = {"PYTHONUSERBASE": str(tmp_path), "LD_LIBRARY_PATH": "/mine"}
    path = run(bundle / "bin/undula-python", "-c", script, **variables).strip().split(":")
    assert path[:3] == ["/mine", str(bundle / "deps"), str(folder)]


def test_the_benchmark_runs(bundle, opencl, tmp_path):
    stand_in = str(Path(__file__).with_name("stand_in"))
    command = bundle / "bin/undula-bench-gpu", "--tiny", "--backend", opencl, "circuit-qft"
    assert "| qft16, single |" in run(*command, PYTHONPATH=stand_in, CUPY_CACHE_DIR=str(tmp_path))


def test_it_replaces_only_a_bundle(bundle, tmp_path):
    (tmp_path / "mine").write_text("kept")
    done = pack(tmp_path)
    assert done.returncode == 1 and "holds other files" in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["mine"]
    (bundle / "stale").touch()
    assert pack(bundle).returncode == 0 and not (bundle / "stale").exists()
