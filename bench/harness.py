"""Timing Undula beside its peers, and printing the comparison.

A solver's module has `rows(everything) -> Iterator[Row]`. It checks that both sides give the same
answer before it times them. Without `everything` it keeps to the rows that have a goal.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

PAUSE = 0.05  # lets one side's spinning workers fall asleep before the other is timed


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


@dataclass(frozen=True)
class Row:
    """One workload on both sides. The ratio is the peer's time over ours."""

    workload: str
    seconds: float
    peer: str
    peer_seconds: float
    goal: float | None = None
    floor: float | None = None  # the least time that this machine needs for Undula's work
    unit: Callable[[float], str] = duration

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def falls_short(self) -> bool:
        return self.goal is not None and self.ratio < self.goal


def best_times(
    calls: Mapping[str, Callable[[], object]], rounds: int = 5, turn: float = 0.1
) -> dict[str, float]:
    """The least time of each call. The calls take turns, so that noise falls on all alike.

    In each round, a call repeats until `turn` seconds have passed. Warm them up beforehand.
    """
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(PAUSE)
            end = time.perf_counter() + turn
            while (start := time.perf_counter()) < end:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


HEADING = "| Workload | Undula | Peer | Its time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|"
HEADING_WITH_FLOOR = HEADING.replace("\n", " Over floor |\n") + "--:|"


def table_line(row: Row) -> str:
    goal = "" if row.goal is None else f"{row.goal:.3g}{' MISSED' if row.falls_short else ''}"
    times = f"{row.unit(row.seconds)} | {row.peer} | {row.unit(row.peer_seconds)}"
    floor = "" if row.floor is None else f" {row.seconds / row.floor:.1f} |"
    return f"| {row.workload} | {times} | {row.ratio:.2f} | {goal} |{floor}"
