"""A batch's searches on an executor. The library keeps the inputs, the order and the output, and
lends lots of curves as bytes."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from undula._core import check, ffi, lib
from undula._executors import ChunkSizes, Workers
from undula._executors_worker import Outcome
from undula._options import Options
from undula._period_options import PeriodOptions
from undula._pickling import packed

_SECONDS_BETWEEN_ROUNDS = 0.002
_SECONDS_TO_FILL_A_LOT = 0.1

_Keywords = Mapping[str, Any]


class Lender(Workers):
    def __init__(self, executor: Any, searches: Sequence[PeriodOptions]) -> None:
        """From here on the searches' options are for this process, which needs no device."""
        super().__init__(executor, quiet=searches[0].keywords.get("quiet"), progress=False)
        self.interruption: BaseException | None = None
        self._searches = [search.keywords for search in searches]
        self._sizes = ChunkSizes()
        self._lots: dict[Future[Outcome], int] = {}  # with their curves
        self._left = 0  # waiting, after the last round
        self._tended = self._lent = -math.inf
        for search in searches:
            search.set("backend", "cpu")
            search.set("ranks", "one")
        self.start()

    def take_over(self, batch: Any, output: _Keywords) -> int:
        self._batch, self._output, self._context = batch, output, ffi.new_handle(self)
        return int(lib.ud_batch_delegate(batch, self.count, lib._on_batch_tend, self._context))

    def tend(self, waiting: int) -> None:
        now = time.monotonic()
        if now < self._tended + _SECONDS_BETWEEN_ROUNDS:
            return
        self._tended = now
        self._take_back()
        self.check()
        is_filling = waiting > self._left
        while waiting > 0 and self.has_room_beside(len(self._lots)):
            size = self._sizes.next(math.inf if is_filling else waiting / self.count)
            if size > waiting and now < self._lent + _SECONDS_TO_FILL_A_LOT:
                break
            if not (count := self._lend(size)):
                break
            waiting, self._lent = waiting - count, now
        self._left = waiting

    def _lend(self, most: int) -> int:
        count = ffi.new("size_t *")
        lot = packed(lambda *out: lib.ud_batch_lend(self._batch, most, *out, count))
        if count[0]:
            work = partial(_serve, self._searches, self._output, lot)
            self._lots[self.submit(work)] = count[0]
        return int(count[0])

    def _take_back(self) -> None:
        for future in [future for future in self._lots if future.done()]:
            outcome = self.collect(future)
            self._sizes.learn(self._lots.pop(future), outcome.seconds)
            rows = outcome.value
            check(lib.ud_batch_take_back(self._batch, rows, len(rows), ffi.new("size_t *")))


def _serve(keywords: Sequence[_Keywords], output: _Keywords, lot: bytes) -> bytes:
    searches = [PeriodOptions(each) for each in keywords]
    handles = [search.handle for search in searches]
    chosen = Options(lib.undula_period_batch_options_create, output)
    serve = partial(lib.ud_batch_serve, handles, len(handles), chosen.handle, lot, len(lot))
    return packed(searches[0].call, serve)
