"""What `./dev dist` has just made, in clean environments outside the checkout. It runs these."""

import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from email import message_from_bytes
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

ROOT = Path(__file__).parents[2]
WORK = ROOT / "build" / "dist"
(SDIST,) = WORK.glob("*.tar.gz")
(PLAIN,) = WORK.glob("*.whl")
(REPAIRED,) = WORK.glob("repaired/*.whl")
SCRIPT = Path(__file__).with_name("user_script.py")
PACKED = ("fftw3", "fftw3f", "jansson", "cfitsio", "openblas", "gfortran")


def run(*command, status=0):
    """With nothing of this checkout in the environment."""
    environment = {name: value for name, value in os.environ.items() if "UNDULA" not in name}
    environment |= {"UNDULA_CACHE_DIR": str(WORK / "cache"), "PYTHONPATH": ""}
    done = subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def metadata(wheel):
    with zipfile.ZipFile(wheel) as members:
        (name,) = (name for name in members.namelist() if name.endswith("/METADATA"))
        return message_from_bytes(members.read(name))


def oldest_dependencies():
    required = [line for line in metadata(PLAIN).get_all("Requires-Dist") if ";" not in line]
    return [line.replace(">=", "==") for line in required]


@pytest.fixture(scope="module", params=["from the sdist", "repaired", "repaired, oldest"])
def environment(request, tmp_path_factory):
    python, packages = sys.executable, [PLAIN if "sdist" in request.param else REPAIRED]
    if "oldest" in request.param:
        python = os.environ.get("UNDULA_OLDEST_PYTHON") or pytest.skip("there is no Python 3.10")
        packages += oldest_dependencies()
    folder = tmp_path_factory.mktemp("environment").resolve() / request.param
    run(python, "-m", "venv", "--without-pip", folder)
    pip = sys.executable, "-m", "pip", "--python", folder
    run(*pip, "install", "--no-compile", "--only-binary=:all:", *packages)
    return folder


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(1)
    times = np.sort(rng.uniform(0, 100, 300))
    Table({"time": times, "flux": np.sin(2 * np.pi * times / 0.7312)}).write(folder / "star.fits")
    gates = [
        f"ry({3 * rng.random()}) q[{at}]; rx({3 * rng.random()}) q[{at + 1}];"
        f"rzz({0.3 * rng.random()}) q[{at}], q[{at + 1}];"
        for layer in range(16)
        for at in range(layer % 2, 11, 2)
    ]
    (folder / "deep.qasm").write_text("qreg q[12];" + "\n".join(gates))
    return folder / "star.fits", folder / "deep.qasm"


def test_a_script_runs_every_solver(environment, inputs):
    maps = run(environment / "bin/python", "-W", "error", SCRIPT, *inputs)
    files = set(re.findall(r"(?m) (/.*)$", maps))
    assert not [file for file in files if file.startswith(str(ROOT / "build"))]
    for name in PACKED:
        found = [file for file in files if re.search(rf"/(lib)?{name}p?[.-][^/]*$", file)]
        inside = [file for file in found if file.startswith(str(environment))]
        assert found and (found == inside or "sdist" in environment.name), name


def test_the_command_runs_every_solver(environment, inputs, tmp_path):
    def undula(*arguments):
        return json.loads(run(environment / "bin/undula", *arguments, "--json"))

    star, deep = inputs
    assert undula("period", star, "--min-period=0.1")["best_period"] == pytest.approx(0.7312, 1e-3)
    beam = "--waist=1e-3", "--power=1", "--window=8e-3", "--n2=-1e-10", "--z=1e-3"
    undula("wave", *beam, "--output", tmp_path / "field.npy")
    assert np.abs(np.load(tmp_path / "field.npy")).max() > 0
    result = undula("circuit", deep, "--method=mps", "--tolerance=1e-8", "--shots=9", "--explain")
    assert sum(result["counts"].values()) == 9 and "by OpenBLAS" in result["explanation"]


def test_the_drivers_load_with_the_hosts_libraries(environment):
    built = {module.name for module in WORK.glob("*/build/wheel/lib/undula/*.so")}
    (modules,) = environment.glob("lib/*/site-packages/undula/lib/undula")
    assert "opencl.so" in built
    for name in built:
        listing = run("ldd", modules / name)
        assert "not found" not in listing and str(environment) not in listing
    listing = run(environment / "bin/undula", "devices")
    assert "no opencl driver" not in listing and "does not load" not in listing


@pytest.mark.parametrize("environment", ["repaired"], indirect=True)
def test_mypy_knows_the_package(environment, tmp_path):
    wrong = tmp_path / "wrong.py"
    wrong.write_text("import undula\nperiod: str = undula.periodogram('a').best_period()\n")
    mypy = sys.executable, "-m", "mypy", "--strict", "--config-file=", "--cache-dir", tmp_path
    report = run(*mypy, "--python-executable", environment / "bin/python", SCRIPT, wrong, status=1)
    assert re.findall(r"(\w+)\.py:\d+: error: .*\[(.*)\]", report) == [("wrong", "assignment")]


def test_the_binding_keeps_to_the_stable_abi():
    assert "-cp310-abi3-manylinux_" in REPAIRED.name
    run(sys.executable, "-m", "abi3audit", "--strict", PLAIN)


def test_the_wheel_has_the_licence_of_all_that_it_packs():
    with zipfile.ZipFile(REPAIRED) as members:
        names = [name for name in members.namelist() if not name.endswith("/")]
    licences = [name.partition("/licenses/")[2] for name in names if "/licenses/" in name]
    packed = {match[1] for name in names if (match := re.match(r"undula\.libs/(\w+)-", name))}
    expected = {"LICENSE", "NOTICE", "libcfitsio", "libopenblas", "vkfft", *packed}
    assert {name.partition("/")[0] for name in licences} == expected
    assert any(name.startswith("libfftw3/GPL") for name in licences)
    assert sorted(metadata(REPAIRED).get_all("License-File")) == sorted(licences)
    assert "GPL-2.0-or-later" in metadata(REPAIRED)["License-Expression"]
    assert metadata(PLAIN)["License-Expression"] == "MIT"


def test_the_sdist_holds_the_sources_and_no_strays():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    with tarfile.open(SDIST) as members:
        files = {each.name.partition("/")[2]: each for each in members if not each.isdir()}
    tracked = run("git", "-C", ROOT, "ls-files", ":!.ci", ":!.github").splitlines()
    assert files.keys() == {"PKG-INFO", *tracked}
    assert files["dev"].mode & 0o100
