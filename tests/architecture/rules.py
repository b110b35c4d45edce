"""The rules of docs/architecture.md, as checks on the text of a source file."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

SOLVERS = {"period", "wave", "circuit"}
# From the lowest up. A folder includes itself and those of lower rows.
LAYERS = [{"undula"}, {"base"}, {"runtime"}, {"drivers"}, {"formats"}, SOLVERS, {"suite"}, {"cli"}]
ROW_OF = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}
SEEN_BY_DRIVERS = {"runtime/driver.h", "runtime/ranks/transport.h"}
SHARED_BY_DRIVERS = {"stream"}
# A table's columns are the public `undula_column`.
PUBLIC_EXCEPTIONS = {("src/formats/table.h", "undula/period_curve.h")}

VENDOR_HEADER = re.compile(r"cuda|cufft|nvrtc|hip/|CL/|OpenCL/|Metal/|metal_|vkFFT|mpi\.h")
VENDOR_WORDS = {"cuda", "cufft", "nvrtc", "nvidia", "hip", "hiprtc", "rocm", "amd", "opencl"}
VENDOR_WORDS |= {"pocl", "metal", "vkfft", "mpi"}

PRINTING = {"printf", "vprintf", "puts", "putchar", "perror", "warn", "warnx", "syslog"}
ENDING = {"exit", "_exit", "_Exit", "quick_exit", "abort", "assert", "raise", "err", "errx"}
# What the compiler and the C library turn those into.
LOUD_SYMBOLS = PRINTING | ENDING | {"__printf_chk", "__vprintf_chk", "__assert_fail"}
STREAMS = {"stdout", "stderr"}
OPENS_OUTPUTS = "src/base/file.c"  # whose path may be "-" or /dev/stderr

_TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
_INCLUDE = re.compile(r'^\s*#\s*(?:include|import)\s*([<"])([^">]+)', re.MULTILINE)
_VENDOR = re.compile(rf"(?<![a-z])(?:{'|'.join(VENDOR_WORDS)})(?![a-z])", re.IGNORECASE)
_LOUD = re.compile(
    rf"(?<![\w.>])(?<!#define )(?:(?:{'|'.join(PRINTING | ENDING)}|__builtin_trap)(?=\s*\()"
    rf"|(?:{'|'.join(STREAMS)})\b)"
)


def code_of(text):
    """Without comments, and without strings that hold more than one word, which are messages."""

    def kept(found):
        token = found[0]
        return token if token[0] == '"' and " " not in token else " "

    return _TOKEN.sub(kept, text)


def refusal_of(path, header):
    """Why a file may not include one of the project's headers; or None."""
    own, other = path.parts[1], header.split("/")[0]
    if other not in ROW_OF or ".." in header:
        return "which is not named from src/ or include/"
    if own == "drivers" and other == "drivers":
        theirs = set(header.split("/")[1:-1])
        return None if theirs <= {path.parts[2], *SHARED_BY_DRIVERS} else "of another driver"
    if other == "drivers":
        return "though a driver is reached only through its module"
    if own == "drivers" and other == "runtime" and header not in SEEN_BY_DRIVERS:
        return "which a driver does not see"
    if other == "undula" and own not in ("undula", "suite", "cli"):
        solver = re.match(r"undula/([a-z]+)", header)[1]
        is_own = solver in ("runtime", own) or (str(path), header) in PUBLIC_EXCEPTIONS
        return None if is_own else "the public header of a solver that is not its own"
    if other != own and ROW_OF[other] >= ROW_OF[own]:
        return "of another solver" if {own, other} <= SOLVERS else "of a higher layer"
    return None


def violations(name, text) -> Iterator[str]:
    """Of the file that has this name from the repository's root."""
    path, code = PurePosixPath(name), code_of(text)
    folder = path.parts[1]
    if folder not in ROW_OF:
        yield f"{name} is in no layer"
        return
    for bracket, header in _INCLUDE.findall(code):
        if bracket == '"' or header.split("/")[0] in ROW_OF:
            if refusal := refusal_of(path, header):
                yield f"{name} includes {header}, {refusal}"
        elif folder != "drivers" and VENDOR_HEADER.match(header):
            yield f"{name} includes {header}, which is for a driver"
    if folder in SOLVERS:
        yield from (f"{name} names the vendor {word}" for word in _VENDOR.findall(code))
    if folder != "cli":
        for word in _LOUD.findall(code):
            if word not in STREAMS or name != OPENS_OUTPUTS:
                yield f"{name} uses {word}, but the library never prints, exits or aborts"
