"""What `cmake --install` gives, once staged by DESTDIR and moved, as a packager would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import undula

ROOT = Path(__file__).parents[2]
BUILD = Path(undula.__file__).parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads ELF files")


def run(*command, status=0, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation").resolve()
    run("cmake", "--install", BUILD, "--prefix", "/opt/undula", DESTDIR=folder / "staged")
    return (folder / "staged/opt/undula").rename(folder / "moved here")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libundula.so")).parent


def pkg_config(libdir, *flags):
    return shlex.split(
        run("pkg-config", *flags, "undula", PKG_CONFIG_PATH=libdir / "pkgconfig").stdout
    )


def build_with_pkg_config(libdir, program, *compiling):
    flags = pkg_config(libdir, "--cflags", "--libs")
    run(*compiling, *STRICT, "-o", program, *flags, f"-Wl,-rpath,{libdir}")
    return program


@pytest.fixture(scope="module")
def c_example(libdir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copy(ROOT / "examples/circuit/demo.c", folder)
    return build_with_pkg_config(libdir, folder / "demo", "cc", "-std=c99", source)


def test_the_library_is_versioned(libdir):
    soname = f"libundula.so.{undula.__version__.partition('.')[0]}"
    library = libdir / f"libundula.so.{undula.__version__}"
    assert (libdir / "libundula.so").resolve() == (libdir / soname).resolve() == library
    assert f"soname: [{soname}]" in run("readelf", "-d", library, LC_ALL="C").stdout
    assert pkg_config(libdir, "--modversion") == [undula.__version__]


def test_only_undulas_names_are_exported(libdir):
    for binary in [libdir / "libundula.so", *libdir.glob("undula/*.so")]:
        names = run("nm", "-D", "--defined-only", "--format=just-symbols", binary).stdout.split()
        assert names and [name for name in names if not name.startswith("undula_")] == []


def test_nothing_leads_back_to_the_build(prefix, libdir):
    texts = [file.read_text() for file in libdir.rglob("*") if file.suffix in (".pc", ".cmake")]
    for binary in [prefix / "bin/undula", *libdir.rglob("*.so")]:
        texts += re.findall("PATH.*", run("readelf", "-d", binary).stdout)
    for place in ROOT, BUILD, "/opt/undula", "/usr/local/include":
        assert not [text for text in texts if str(place) in text]


def test_no_driver_looks_for_libraries_in_the_working_folder(libdir):
    for module in [*BUILD.glob("lib/undula/*.so"), *libdir.glob("undula/*.so")]:
        for path in re.findall(r"PATH.*\[(.*)\]", run("readelf", "-d", module).stdout):
            assert all(folder.startswith("/") for folder in path.split(":")), module


def test_a_c_program_builds_by_pkg_config(c_example):
    assert re.match(r"000 +\d+\n111 +\d+\nby ", run(c_example).stdout)


def test_a_cpp_project_builds_by_cmake(prefix, tmp_path):
    project = shutil.copytree(ROOT / "examples/cpp", tmp_path / "project")
    flags = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT)}"
    run("cmake", "-S", project, "-B", tmp_path, *flags)
    run("cmake", "--build", tmp_path)
    assert re.match(r"00 +\d+\n11 +\d+\nby Undula ", run(tmp_path / "bell").stdout)


def test_each_header_stands_alone_in_c_and_cpp(prefix, libdir):
    headers = sorted(prefix.glob("include/undula/*.h"))
    assert len(headers) == len(list(ROOT.glob("include/undula/*.h")))
    flags = "-fsyntax-only", *STRICT, *pkg_config(libdir, "--cflags")
    run("cc", "-std=c99", *flags, "-x", "c", *headers)
    run("c++", "-std=c++11", *flags, "-x", "c++", *headers)


def test_the_installed_drivers_are_the_ones_loaded(prefix, libdir, c_example, tmp_path):
    if not (BUILD / "lib/undula/opencl.so").exists():
        pytest.skip("the opencl driver is not built")
    (tmp_path / "link").symlink_to(prefix / "bin/undula")
    (tmp_path / "x.qasm").write_text("qreg q[1]; x q;")
    no_device = {"UNDULA_BACKEND": "opencl", "OCL_ICD_VENDORS": tmp_path, "LD_DEBUG": "files"}
    for done in (
        run(c_example, status=1, **no_device),
        run(tmp_path / "link", "circuit", tmp_path / "x.qasm", status=3, **no_device),
    ):
        loaded = re.search(r"calling init: (.*/opencl\.so)", done.stderr)
        assert Path(loaded[1]).resolve() == libdir / "undula/opencl.so"
