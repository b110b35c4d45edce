"""Configuring on a machine that lacks what the build needs."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NO_HEADERS = ["-DCMAKE_FIND_ROOT_PATH=/absent", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
NO_PKG_CONFIG = ["-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"]


@pytest.mark.parametrize(
    ("flags", "variables", "packages"),
    [
        (
            [*NO_HEADERS, *NO_PKG_CONFIG, "-DUNDULA_PYTHON=ON"],
            {"CC": "/absent/cc"},
            "build-essential pkg-config libfftw3-dev libjansson-dev zlib1g-dev python3-dev",
        ),
        (NO_PKG_CONFIG, {"CC": "/absent/cc"}, "build-essential pkg-config"),
        ([], {"PKG_CONFIG_LIBDIR": "/absent"}, "libfftw3-dev libjansson-dev"),
    ],
    ids=["everything", "the tools", "two libraries"],
)
def test_one_line_installs_all_that_is_missing(tmp_path, flags, variables, packages):
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *flags],
        env=os.environ | variables | {"PKG_CONFIG_PATH": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.count("CMake Error") == 1, done.stderr
    assert f"sudo apt-get install {packages}" in map(str.strip, done.stderr.splitlines())
