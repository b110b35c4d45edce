"""What this machine can do at best: a pass over memory in place, and multiply-adds in registers."""

from __future__ import annotations

import ctypes
import functools
import mmap
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench.harness import best_times, cores

ROUNDS = 10_000_000


@functools.cache
def _loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "floor.so"), Path(__file__).with_suffix(".c")
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", library], check=True)
        loops = ctypes.CDLL(str(library))
    loops.scale_in_place.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_float]
    loops.multiply_and_add.argtypes = [ctypes.c_long, ctypes.c_float, ctypes.c_void_p]
    loops.multiply_and_add.restype = ctypes.c_double
    return loops


def _seconds_on_all_cores(work: Callable[[int], object]) -> float:
    with ThreadPoolExecutor(cores()) as pool:
        return best_times({"all": lambda: list(pool.map(work, range(cores())))})["all"]


@functools.cache
def bytes_per_second(size: int) -> float:
    """Read and written, over a block of this many bytes."""
    block = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    if hasattr(mmap, "MADV_HUGEPAGE"):
        block.madvise(mmap.MADV_HUGEPAGE)
    numbers = np.frombuffer(block, np.float32)
    numbers.fill(1)
    shares, scale = np.array_split(numbers, cores()), _loops().scale_in_place
    seconds = _seconds_on_all_cores(lambda i: scale(shares[i].ctypes.data, shares[i].nbytes, -1))
    return 2 * size / seconds


@functools.cache
def multiply_adds_per_second() -> float:
    """Of floats; doubles go at half the rate."""
    sinks, loop = np.zeros((cores(), 16), np.float32), _loops().multiply_and_add
    count = loop(ROUNDS, 0.5, sinks.ctypes.data)
    return (
        cores() * count / _seconds_on_all_cores(lambda i: loop(ROUNDS, 0.5, sinks[i].ctypes.data))
    )


def floor(multiply_adds: float, bytes_moved: float, block_bytes: int, real_bytes: int) -> float:
    """The seconds of the arithmetic or of the traffic, whichever takes longer."""
    arithmetic = multiply_adds * real_bytes / 4 / multiply_adds_per_second()
    return max(arithmetic, bytes_moved / bytes_per_second(block_bytes))
