"""Work on an executor, as a worker sees it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from undula import __version__, errors
from undula._core import lib
from undula._options import Errand


@dataclass
class Outcome:
    value: Any = None
    error: Exception | None = None
    notices: list[str] = field(default_factory=list)
    seconds: float = 0


class Task:
    """No tuple or dataclass, into which Dask would look for tasks of its own."""

    def __init__(self, work: Callable[[], Any], sharers: int | None, stop_file: str) -> None:
        self.work, self.sharers, self.stop_file = work, sharers, stop_file
        self.release = __version__

    def check(self) -> None:
        if os.path.exists(self.stop_file) or _dask_has_cancelled():
            raise errors.RunError("the task was withdrawn")


def perform(task: Task) -> Outcome:
    threads = max(lib.ud_default_threads() // task.sharers, 1) if task.sharers else 1
    outcome, started = Outcome(), time.perf_counter()
    try:
        if task.release != __version__:
            raise errors.RunError(
                f"a worker has Undula {__version__}, and its caller {task.release}; install one "
                "release for both"
            )
        task.check()
        with Errand(threads, outcome.notices, task.check).under_way():
            outcome.value = task.work()
    except Exception as error:
        outcome.error = error
    outcome.seconds = time.perf_counter() - started
    return outcome


def _dask_has_cancelled() -> bool:
    """Dask cannot stop a task's thread, and only marks the task."""
    try:
        worker = sys.modules["distributed"].get_worker()
        return bool(worker.state.tasks[worker.get_current_task()].state == "cancelled")
    except (AttributeError, KeyError, ValueError):
        return False
