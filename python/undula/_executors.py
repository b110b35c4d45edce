"""Work on a `concurrent.futures` executor or a Dask client, as the caller sees it."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import pickle
import sys
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent import futures
from functools import partial
from typing import Any, TypeVar

from undula import errors
from undula._executors_worker import Outcome, Task, perform
from undula._options import Errand, Watch, notify_unless_quiet

_TASKS_PER_WORKER = 2  # one runs, and one is on its way
_BACKLOG = 16  # tasks for each worker, with those whose results wait behind a slow one
_PIECES_PER_WORKER = 4
_SECONDS_PER_CHUNK = 0.3
_GROWTH = 4
_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 2.0
_SECONDS_WITHOUT_WORKERS = 30.0

_Self = TypeVar("_Self", bound="Workers")


class Workers:
    """One call's use of an executor, which stays the user's to shut down. Leaving the `with`
    block withdraws the tasks that have not ended."""

    def __init__(self, executor: Any, *, quiet: object = False, progress: bool = True) -> None:
        self._quiet, self._watch = bool(quiet), Watch(progress and not quiet)
        self._told: set[str] = set()
        self._under_way: set[futures.Future[Outcome]] = set()
        self._is_submitting = False
        self._stop_file = os.path.join(tempfile.gettempdir(), f"undula-stop-{uuid.uuid4().hex}")
        self._cluster: _Cluster | None = None
        self._sharers: int | None = None  # of this machine's cores, where they are known
        dask = sys.modules.get("distributed")
        if dask and isinstance(executor, dask.Client):
            executor = executor.get_executor()
        if not callable(getattr(executor, "submit", None)) or isinstance(executor, type):
            raise errors.InputTypeError(
                "executor must be a concurrent.futures executor or a Dask Client, such as "
                f"ProcessPoolExecutor(4), not {executor!r}"
            )
        self._submit: Callable[..., futures.Future[Outcome]] = executor.submit
        if dask and isinstance(executor, dask.cfexecutor.ClientExecutor):
            self._cluster = _Cluster(executor._client, self.notify)
            self._submit = partial(executor.submit, pure=False)
        elif isinstance(executor, (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor)):
            self._sharers = getattr(executor, "_max_workers", None)
        known = (getattr(executor, name, None) for name in ("_max_workers", "num_workers"))
        self._count: int = next(filter(None, known), os.cpu_count() or 1)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.close_bar()
        running = [future for future in self._under_way if not future.cancel()]
        self._under_way.clear()
        if self._is_submitting:  # Ctrl-C may have left a task whose future we never got
            _create(self._stop_file)
        elif not all(future.done() for future in running):
            _stop(running, self._stop_file)

    @property
    def count(self) -> int:
        """How many tasks can run at once."""
        return max(self._cluster.threads(), 1) if self._cluster else self._count

    def has_room_beside(self, tasks: int) -> bool:
        return tasks < _TASKS_PER_WORKER * self.count

    def notify(self, message: str) -> None:
        """What many tasks notice is told once."""
        if message not in self._told:
            self._told.add(message)
            notify_unless_quiet(message, self._quiet)

    def here(self, work: Callable[[], Any]) -> Any:
        """For work whose notices the tasks will repeat."""
        errand = Errand(0, [], lambda: None)
        with errand.under_way():
            value = work()
        for message in errand.notices:
            self.notify(message)
        return value

    def start(self) -> None:
        """A pool forks at its first task, and its workers would hold every lock that we had."""
        if not self._cluster:
            self._under_way.discard(self.submit(int))

    def submit(self, work: Callable[[], Any]) -> futures.Future[Outcome]:
        self._is_submitting = True
        try:
            future = self._submit(perform, Task(work, self._sharers, self._stop_file))
        except Exception as error:
            self._is_submitting = False
            raise _explained(error) from error
        self._under_way.add(future)
        self._is_submitting = False
        return future

    def _wait(self) -> None:
        """Until a task ends, but only for a moment."""
        running = [future for future in self._under_way if not future.done()]
        futures.wait(running, _POLL_SECONDS, futures.FIRST_COMPLETED)
        self.check()

    def check(self) -> None:
        """Raises if no task can end any more."""
        if self._cluster:
            self._cluster.check()

    def collect(self, future: futures.Future[Outcome]) -> Outcome:
        """Of a task that is done. It gives the task's notices, and raises what that raised."""
        self._under_way.discard(future)
        try:
            outcome = future.result()
        except (Exception, futures.CancelledError) as error:
            raise _explained(error) from error
        for message in outcome.notices:
            self.notify(message)
        if outcome.error is not None:
            raise outcome.error
        return outcome

    def pieces(self, count: int, share: float = 1, fewest: int = 1) -> list[slice]:
        """Even parts of so many items, which are this share of all the work."""
        parts = max(min(count, max(math.ceil(_PIECES_PER_WORKER * self.count * share), fewest)), 1)
        return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]

    def each(self, works: Iterable[Callable[[], Any]], count: int) -> Iterator[Any]:
        """What each of `count` works gives, in order. Brief ones travel together."""
        if self._sharers:  # fewer tasks than workers leave each more cores
            self._sharers = max(min(self._sharers, count), 1)
        left, chunks, sent = iter(works), ChunkSizes(), 0
        queue: deque[tuple[futures.Future[Outcome], int]] = deque()
        while True:
            unfinished = [size for future, size in queue if not future.done()]
            while self.has_room_beside(len(unfinished)) and len(queue) < _BACKLOG * self.count:
                most = (count - sent) / self.count
                if not (chunk := list(itertools.islice(left, chunks.next(most)))):
                    break
                queue.append((self.submit(partial(_in_turn, chunk)), len(chunk)))
                unfinished.append(len(chunk))
                sent += len(chunk)
            if not queue:
                return
            self._watch.progress((sent - sum(unfinished)) / count)
            if not queue[0][0].done():
                self._wait()
            while queue and queue[0][0].done():
                outcome = self.collect(queue.popleft()[0])
                chunks.learn(len(outcome.value), outcome.seconds)
                yield from outcome.value


class ChunkSizes:
    """How many items to send as one task, so that sending costs little beside the work."""

    def __init__(self) -> None:
        self._size = 1.0

    def next(self, left_for_each: float) -> int:
        """Chunks shrink towards the end, so that the workers finish together."""
        return max(int(min(self._size, left_for_each / _TASKS_PER_WORKER)), 1)

    def learn(self, items: int, seconds: float) -> None:
        fitting = items * _SECONDS_PER_CHUNK / max(seconds, 1e-9)
        self._size = min(fitting, max(self._size, _GROWTH * items))


def results_of(
    works: Iterable[Callable[[], Any]], count: int, executor: Any, quiet: object
) -> Generator[Any, None, None]:
    """In order. Without an executor the works run here."""
    if executor is not None:
        with Workers(executor, quiet=quiet) as workers:
            yield from workers.each(works, count)
        return
    watch = Watch(not quiet and count > 1)
    try:
        for index, work in enumerate(works):
            watch.progress(index / count)
            yield work()
    finally:
        watch.close_bar()


def _in_turn(works: Sequence[Callable[[], Any]]) -> list[Any]:
    return [work() for work in works]


def _create(path: str) -> None:
    with contextlib.suppress(OSError), open(path, "x"):
        pass


def _stop(running: list[futures.Future[Outcome]], stop_file: str) -> None:
    """An executor cannot cancel a task that has begun, so tasks look for a file."""

    def tidy(_: object) -> None:
        if all(future.done() for future in running):
            with contextlib.suppress(OSError):
                os.remove(stop_file)

    _create(stop_file)
    for future in running:
        future.add_done_callback(tidy)


def _explained(error: BaseException) -> errors.Error:
    """Of a failure of the executor itself."""
    told = f"{type(error).__name__}: {error}".rstrip(": ")
    is_of_pickle = isinstance(error, (TypeError, AttributeError, RuntimeError)) and any(
        word in str(error) for word in ("pickle", "serialize")
    )
    if is_of_pickle or isinstance(error, pickle.PicklingError):
        return errors.InputError(
            f"the job cannot be sent to the executor ({told}); define its functions at the top of "
            "a module, or use threads"
        )
    return errors.RunError(
        f"the executor lost a task ({told}); see that it is open and that its workers have this "
        "release of Undula and enough memory, and run again"
    )


class _Cluster:
    """Dask keeps a task waiting for as long as it has no worker, and says nothing of a client that
    has closed."""

    def __init__(self, client: Any, notify: Callable[[str], None]) -> None:
        if client.asynchronous:
            raise errors.InputError("the Dask client is asynchronous; use one that blocks")
        self._client, self._notify = client, notify
        self._threads, self._counted = 0, -math.inf
        self._last_manned: float | None = None
        self._started = time.monotonic()

    def threads(self) -> int:
        if time.monotonic() - self._counted > _CENSUS_SECONDS:
            try:
                self._threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise _explained(error) from error
            self._counted = time.monotonic()
            if self._threads:
                self._last_manned = self._counted
        return self._threads

    def check(self) -> None:
        if self._client.status != "running":
            raise _explained(ConnectionError(f"the Dask client is {self._client.status}"))
        if self.threads():
            return
        is_adaptive = getattr(self._client.cluster, "_adaptive", None) is not None
        if self._last_manned is None or is_adaptive:
            if self._counted - self._started > _SECONDS_WITHOUT_WORKERS:
                self._notify("the Dask cluster has no workers; waiting for one")
        elif self._counted - self._last_manned > _SECONDS_WITHOUT_WORKERS:
            raise _explained(ConnectionError("the Dask cluster has no workers left"))
