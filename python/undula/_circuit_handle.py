"""The library's circuit, which no thread may change while another uses it."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from undula import errors
from undula._core import check

_T = TypeVar("_T")
_holders: weakref.WeakValueDictionary[int, Holder] = weakref.WeakValueDictionary()


def _start_child() -> None:
    """The threads that were using them stay with the parent."""
    for holder in list(_holders.values()):
        holder._hold(holder._handle)


os.register_at_fork(after_in_child=_start_child)


class Holder:
    """Every call to the library lets go of the GIL, so short ones take the lock, and runs, which
    may overlap, sign in."""

    _depth = 0
    """How many scopes are open."""
    _is_approximate = False
    """It holds a gate that is off its source by an unknown amount."""

    def _hold(self, handle: Any) -> None:
        self._handle = handle
        self._lock = threading.RLock()
        self._users: set[object] = set()
        _holders[id(self)] = self

    def _change(self, function: Callable[..., int], *arguments: object) -> None:
        with self._lock:
            if self._users:
                raise errors.InputError(
                    "the circuit cannot change while it runs; wait for the run, or run a copy()"
                )
            check(function(self._handle, *arguments))

    def _unchanged(self, use: Callable[..., _T], *arguments: Any) -> _T:
        """Call `use`, and refuse any change until it ends."""
        user = object()
        try:
            with self._lock:
                if self._depth:
                    raise errors.InputError(
                        f"the circuit is still being built: end its open scopes ({self._depth})"
                        " first"
                    )
                self._users.add(user)
            return use(*arguments)
        finally:
            self._users.discard(user)
