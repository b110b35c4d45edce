"""For bundles and wheels: which of the system's libraries a build needs, and their licences."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
# A vendor's libraries must match its driver, and MPI must match its launcher.
VENDORS = ("cuda", "cufft", "nvrtc", "nvJitLink", "amd", "hip", "hsa", "roc", "mpi")
# And every host has the C and C++ runtimes.
LEFT_TO_HOST = re.compile(
    r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so" + f"|lib({'|'.join(VENDORS)})"
)


class Problem(Exception):
    """Why nothing was packed."""


def output_of(*command: str | Path) -> str:
    """Empty if the program is absent."""
    if not shutil.which(command[0]):
        return ""
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    return target


def libraries_of(binary: Path) -> dict[str, Path]:
    """What it needs, directly or not, but for what the host provides and what that needs."""
    resolved = dict(re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", binary)))
    found = {}
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-d", binary)):
        if LEFT_TO_HOST.match(name):
            continue
        if name not in resolved:
            raise Problem(f"{binary} needs {name}, which this machine lacks")
        found |= {name: Path(resolved[name])} | libraries_of(Path(resolved[name]))
    return found


def compiled_in(build: Path) -> dict[str, Path]:
    """Libraries that are headers, and so inside the drivers."""
    vkfft = re.search(r"(?m)^VKFFT_INCLUDE_DIR:PATH=(/.*)", (build / "CMakeCache.txt").read_text())
    return {"vkfft": Path(vkfft[1], "vkFFT.h")} if vkfft else {}


def debian_package(file: Path) -> str | None:
    file = file.resolve()
    owners = output_of("dpkg-query", "-S", file, str(file).removeprefix("/usr"))
    owner = re.search(r"(?m)^([a-z0-9.+-]+(:\w+)?): /", owners)
    return owner[1] if owner else None


def source_package(file: Path) -> str:
    """The name and version of what the distribution built it from."""
    if package := debian_package(file):
        return output_of("dpkg-query", "-W", "-f=${source:Package} ${source:Version}", package)
    return output_of("rpm", "-qf", "--queryformat=%{SOURCERPM}", file.resolve())


def licence_files(file: Path) -> list[Path]:
    """Those of the system package that holds it, with the full texts that they refer to."""
    if package := debian_package(file):
        files = [Path("/usr/share/doc", package.partition(":")[0], "copyright")]
    else:
        files = [Path(line) for line in output_of("rpm", "-qLf", file.resolve()).splitlines()]
    files = [each for each in files if each.is_file()]
    if not files:
        raise Problem(f"found no licence for {file}; build with the distribution's own package")
    text = "".join(each.read_text("utf-8", "replace") for each in files)
    cited = map(Path, set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)))
    return files + [each for each in cited if each.is_file()]


def add_licence(file: Path, folder: Path) -> None:
    for licence in licence_files(file):
        copy(licence, folder / licence.name)
