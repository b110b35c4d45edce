"""Pack a build into a folder that runs from anywhere, on a Linux host with no network."""

from __future__ import annotations

import argparse
import ast
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from packing import SOURCE, Problem, add_licence, compiled_in, copy, libraries_of

TEMPLATES = SOURCE / "cmake" / "bundle"
MOST_BYTES = 50 * 10**6
PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
MARKER = ".undula-bundle"  # holds the layout's version, and makes the folder safe to replace

# Last on the path, so that the host's own cffi and tqdm win.
FALLBACK = """
import os as _os
import sys as _sys

_sys.path.append(_os.path.join(_os.path.dirname(__file__), "_fallback"))
"""


def add_binaries(build: Path, bundle: Path) -> list[Path]:
    """They keep the places from which they find the drivers. Returns the originals."""
    package = build / "python" / "undula"
    places = {build / "bin" / "undula": Path("libexec/undula")}
    for binary in [package / "_native.abi3.so", *build.glob("lib/undula/*.so")]:
        places[binary] = binary.relative_to(build)
    for binary, place in places.items():
        copy(binary, bundle / place)
    (bundle / "lib").mkdir(parents=True, exist_ok=True)
    (bundle / "python" / "undula" / "lib").symlink_to("../../lib")
    return list(places)


def add_libraries(binaries: list[Path], build: Path, bundle: Path) -> None:
    libraries = {name: path for each in binaries for name, path in libraries_of(each).items()}
    for name, path in libraries.items():
        copy(path, bundle / "deps" / name)
    for name, path in (libraries | compiled_in(build)).items():
        add_licence(path, bundle / "licences" / name.partition(".")[0])
    copy(SOURCE / "LICENSE", bundle / "licences" / "undula" / "LICENSE")


def wheel(name: str, python: str, build: Path) -> Path:
    """Of a dependency in pyproject.toml. Downloads are kept in the build."""
    requirement = re.findall(rf'"({name}>=[^"]*)"', (SOURCE / "pyproject.toml").read_text())[0]
    folder = build / "wheels" / f"{requirement.replace('>=', '-')}-{python}"
    if not any(folder.glob("*.whl")):
        command = [sys.executable, "-m", "pip", "download", "-q", "--disable-pip-version-check"]
        command += ["--no-deps", "--only-binary=:all:", "--implementation=cp"]
        command += [f"--python-version={python}", f"--platform=manylinux2014_{platform.machine()}"]
        if subprocess.run([*command, "-d", str(folder), requirement]).returncode:
            raise Problem(f"cannot download {requirement} for Python {python}")
    return next(folder.glob("*.whl"))


def unpack(archive: Path, start: str, bundle: Path) -> None:
    """The members whose names have this start, and the licence."""
    with zipfile.ZipFile(archive) as members:
        for name in members.namelist():
            if name.startswith(start):
                members.extract(name, bundle / "python" / "undula" / "_fallback")
            elif re.search(r"dist-info/.*LICEN[CS]E", name):
                folder = bundle / "licences" / archive.name.partition("-")[0]
                folder.mkdir(parents=True, exist_ok=True)
                (folder / Path(name).name).write_bytes(members.read(name))


def add_python(build: Path, bundle: Path) -> None:
    for module in (SOURCE / "python" / "undula").glob("*.py"):
        copy(module, bundle / "python" / "undula" / module.name)
    opening = bundle / "python" / "undula" / "__init__.py"
    lines = opening.read_text("utf-8").splitlines(keepends=True)
    lines.insert(ast.parse("".join(lines)).body[0].end_lineno or 0, FALLBACK)
    opening.write_text("".join(lines), "utf-8")
    for python in PYTHONS:
        unpack(wheel("cffi", python, build), "_cffi_backend.", bundle)
    unpack(wheel("tqdm", PYTHONS[0], build), "tqdm/", bundle)

    for pattern in ("gpu*", "*_workloads.py", "harness.py"):
        for file in (SOURCE / "bench").glob(pattern):
            copy(file, bundle / "python" / "bench" / file.name)
    (bundle / "python" / "bench" / "__init__.py").touch()  # or any other `bench` would outrank it


def add_readme(bundle: Path) -> None:
    drivers = sorted(module.stem for module in bundle.glob("lib/undula/*.so"))
    text = (TEMPLATES / "README.txt").read_text("utf-8")
    system = f"{platform.machine()} Linux with {os.confstr('CS_GNU_LIBC_VERSION')}"
    text = text.format(drivers=", ".join(drivers) or "none", system=system)
    (bundle / "README.txt").write_text(text, "utf-8")
    (bundle / MARKER).write_text("1\n")


def pack(build: Path, folder: Path) -> int:
    """Returns the size. An earlier bundle stays until the new one is whole."""
    if platform.libc_ver()[0] != "glibc" or not shutil.which("readelf"):
        raise Problem("a bundle is made on Linux with glibc and binutils")
    if folder.exists() and not (folder / MARKER).exists() and any(folder.iterdir()):
        raise Problem(f"{folder} holds other files; name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".bundle-") as staging:
        bundle = Path(staging, "bundle")
        shutil.copytree(TEMPLATES, bundle)
        add_libraries(add_binaries(build, bundle), build, bundle)
        add_python(build, bundle)
        add_readme(bundle)
        size = sum(file.lstat().st_size for file in bundle.rglob("*"))
        if size >= MOST_BYTES:
            raise Problem(
                f"it would take {size / 1e6:.0f} MB, and must be under {MOST_BYTES / 1e6:g}"
            )
        if folder.exists():
            folder.rename(Path(staging, "earlier"))
        bundle.rename(folder)
    return size


def main() -> int:
    parser = argparse.ArgumentParser(usage="./dev bundle [FOLDER]", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help="new, empty, or an earlier bundle to replace")
    arguments = parser.parse_args()
    try:
        size = pack(arguments.build.resolve(), arguments.folder.resolve())
    except (Problem, OSError) as problem:
        print(f"no bundle: {problem}", file=sys.stderr)
        return 1
    print(f"{arguments.folder}: {size / 1e6:.1f} MB; its README.txt says how to run it")
    return 0


if __name__ == "__main__":
    sys.exit(main())
