"""The text of every device program, as the runtime hands it to a driver."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src"

# The files that have entry points; the others are included by these.
PROGRAMS = sorted(
    path
    for folder in (SOURCE, ROOT / "tests")
    for path in folder.rglob("*.kernel")
    if re.search(r"^KERNEL ", path.read_text(), re.MULTILINE)
)


# Each with the defines that it is built with, beside its defaults.
BUILDS = [(program, {}) for program in PROGRAMS] + [
    (SOURCE / f"wave/device/{name}.kernel", {"COMPONENTS": 2})
    for name in ("one_pass", "whole_array")
]
# The columns of a field of 2048 x 2048 in double precision.
SHAPE = {"SIZE_BITS": 11, "LINE_BITS": 1, "TILE_BITS": 1, "RUN_BITS": 2, "BAND_BITS": 12}
SHAPE |= {"ALONG_RUNS": 0, "group_size": 512, "UNIT_THREADS": 1024}
BUILDS.append((SOURCE / "wave/device/one_pass.kernel", SHAPE))


def build_name(program, defines):
    return "-".join([program.stem, *map(str, defines.values())])


each_build = pytest.mark.parametrize(
    ("program", "defines"), BUILDS, ids=[build_name(*build) for build in BUILDS]
)


def expand(path, seen):
    def included(match):
        if match[1] in seen:
            return ""
        seen.add(match[1])
        return expand(SOURCE / match[1], seen)

    return re.sub(r'#include "([^"]+)"', included, path.read_text())


def assemble(driver, program, bits, lanes, group_size=256, **defines):
    defines |= {"UD_KERNEL": 1, "REAL_BITS": bits, "GROUP_SIZE": group_size, "LANES": lanes}
    defines |= {"IS_GPU": 1, "OFFSET": 0.25}  # the second is for the tests' own probes
    files = [SOURCE / "drivers" / driver / "prelude.kernel", SOURCE / "runtime/dialect.kernel"]
    head = "".join(f"#define {name} {value}\n" for name, value in defines.items())
    return head + "".join(expand(path, set()) for path in [*files, program])
