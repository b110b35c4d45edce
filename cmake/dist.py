"""Make the sdist, and from it a wheel that needs none of the libraries it was built with."""

from __future__ import annotations

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from packing import (
    SOURCE,
    VENDORS,
    Problem,
    add_licence,
    compiled_in,
    copy,
    libraries_of,
    output_of,
    source_package,
)

# The host's OpenCL loader knows where its drivers are, and manylinux promises zlib.
NOT_PACKED = ("libOpenCL", "libz")
LICENCES = {
    "libfftw3": "GPL-2.0-or-later",
    "libfftw3f": "GPL-2.0-or-later",
    "libjansson": "MIT",
    "libcfitsio": "CFITSIO",
    "libbz2": "bzip2-1.0.6",
    "libopenblas": "BSD-3-Clause",
    "libgfortran": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "libquadmath": "LGPL-2.1-or-later",
    "vkfft": "MIT",
}
NOTICE = """\
Undula's own code is under the MIT licence. This wheel also holds the libraries below, whose terms
are in the folders of their names. FFTW is under the GPL, so if you distribute the wheel, you do so
under the GPL and must offer the sources: Undula's sdist, and these source packages of {system}.

{sources}
"""


def run(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        raise Problem(f"this failed: {' '.join(map(str, command))}")


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def system_library(name: str, package: str) -> Path:
    path = Path(output_of("cc", f"-print-file-name={name}").strip())
    if not path.is_absolute():
        raise Problem(f"found no {name}; on Debian or Ubuntu: sudo apt-get install {package}")
    return path.resolve()


def add_cfitsio(modules: Path, work: Path) -> Path:
    """Linked anew without curl, which would bring thirty libraries, OpenSSL among them.

    CFITSIO calls it only to open a URL, which Undula never gives it. Returns the original.
    """
    archive = system_library("libcfitsio.a", "libcfitsio-dev")
    calls = sorted(set(re.findall(r"\bcurl_\w+", output_of("nm", "--undefined-only", archive))))
    no_curl = work / "no_curl.c"
    no_curl.write_text("".join(f"void *{call}(void) {{ return 0; }}\n" for call in calls))
    run(
        *("cc", "-shared", "-s", "-fPIC", "-fvisibility=hidden", "-o", modules / "cfitsio.so"),
        *(no_curl, "-Wl,--whole-archive", archive, "-Wl,--no-whole-archive,-z,defs,-Bsymbolic"),
        *("-lz", "-lbz2", "-lm", "-pthread"),
    )
    return archive


def add_openblas(modules: Path) -> Path:
    """Renamed, or it would be given to any later library that asks for the system's."""
    original = system_library("libopenblas.so.0", "libopenblas0")
    packed = copy(original, modules / "openblas.so")
    run("patchelf", "--set-soname", "libundula-openblas.so", packed)
    return original


def add_licences(libraries: dict[str, Path], information: Path) -> None:
    """As files, and in the metadata, where "MIT" alone would mislead."""
    if unknown := libraries.keys() - LICENCES.keys():
        raise Problem(f"add the licence of {', '.join(sorted(unknown))} to {__file__}")
    folder = information / "licenses"
    for name, path in libraries.items():
        add_licence(path, folder / name)
    sources = "\n".join(f"{name}: {source_package(libraries[name])}" for name in sorted(libraries))
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    (folder / "NOTICE").write_text(NOTICE.format(system=system, sources=sources), "utf-8")

    terms = " AND ".join(sorted({"MIT", *(LICENCES[name] for name in libraries)}))
    files = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    fields = f"License-Expression: {terms}\n" + "".join(f"License-File: {f}\n" for f in files)
    metadata = information / "METADATA"
    text = metadata.read_text("utf-8")
    metadata.write_text(re.sub(r"(?m)(^License-.*\n)+", fields, text, count=1), "utf-8")


def repair(plain: Path, build: Path, work: Path) -> Path:
    """auditwheel packs what is linked. What is loaded on first use, it cannot see."""
    run("wheel", "unpack", "--dest", work / "unpacked", plain)
    tree = only(work / "unpacked", "*")
    modules = tree / "undula" / "lib" / "undula"
    modules.mkdir(parents=True, exist_ok=True)
    libraries = {"libcfitsio": add_cfitsio(modules, work), "libopenblas": add_openblas(modules)}
    for binary in [tree / "undula" / "bin" / "undula", *tree.rglob("*.so")]:
        libraries |= {name.partition(".")[0]: path for name, path in libraries_of(binary).items()}
    libraries = {name: path for name, path in libraries.items() if name not in NOT_PACKED}
    add_licences(libraries | compiled_in(build), only(tree, "*.dist-info"))
    run("wheel", "pack", "--dest-dir", work / "unpacked", tree)

    excluded = [f"--exclude=lib{name}*" for name in (*VENDORS, "OpenCL")]
    filled = only(work / "unpacked", "*.whl")
    run("auditwheel", "repair", *excluded, "--wheel-dir", work / "repaired", filled)
    return only(work / "repaired", "*.whl")


def make(work: Path, folder: Path) -> None:
    """`work` is emptied, and is left with the wheel as pip would build it from the sdist."""
    shutil.rmtree(work, ignore_errors=True)
    run(sys.executable, "-m", "build", "--sdist", "--outdir", work, SOURCE)
    sdist = only(work, "*.tar.gz")
    run("tar", "-xf", sdist, "-C", work)
    source = work / sdist.name.removesuffix(".tar.gz")
    build = source / "build" / "wheel"
    run(sys.executable, "-m", "build", "--wheel", f"-Cbuild-dir={build}", "--outdir", work, source)
    wheel = repair(only(work, "*.whl"), build, work)
    for made in sdist, wheel:
        print(f"{copy(made, folder / made.name)}: {made.stat().st_size / 1e6:.1f} MB")


def main() -> int:
    try:
        make(SOURCE / "build" / "dist", SOURCE / "dist")
    except (Problem, OSError) as problem:
        print(f"no wheel: {problem}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
