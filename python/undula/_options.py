"""Keywords to the library's options, and its notices and progress back to Python."""

from __future__ import annotations

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import TracebackType
from typing import Any, NamedTuple

import numpy as np

from undula import errors
from undula._core import (
    adopt,
    array_view,
    check,
    encode,
    ffi,
    lib,
    message_text,
    native_array,
    text,
)

_SECONDS_BEFORE_BAR = 1.0


class Errand(NamedTuple):
    """A task that this thread runs for an executor's caller."""

    threads: int
    """Of a call that names none."""
    notices: list[str]
    """They go back to the caller."""
    check: Callable[[], None]
    """Raises if the caller has given up."""

    @contextmanager
    def under_way(self) -> Iterator[None]:
        outer, _this_thread.errand = _this_thread.errand, self
        try:
            yield
        finally:
            _this_thread.errand = outer


class _ThisThread(threading.local):
    errand: Errand | None = None


_this_thread = _ThisThread()


class Options:
    """One call's options. Their names, types and ranges are the library's to check.

    options = Options(lib.undula_period_options_create, keywords)
    handle = options.make("undula_periodogram", lib.undula_periodogram_compute, curve)
    """

    def __init__(
        self,
        create: Callable[[Any], int],
        keywords: Mapping[str, object],
        *,
        progress: bool = True,
    ) -> None:
        out = ffi.new("undula_options **")
        check(create(out))
        self.handle = adopt(out, lib.undula_options_destroy)
        self._borrowed: dict[str, object] = {}
        self._quiet = bool(keywords.get("quiet"))
        self.shows_progress = progress and not self._quiet
        _refuse_repeats(create, keywords)
        for name, value in keywords.items():
            self.set(name, value)
        if _this_thread.errand:
            self._keep_to(_this_thread.errand, keywords)

    def _keep_to(self, errand: Errand, keywords: Mapping[str, object]) -> None:
        """The options of an output lack both names, and that failure is passed over."""
        lib.undula_options_set(self.handle, b"ranks", b"one")
        if all(value is None or name.lower() != "threads" for name, value in keywords.items()):
            lib.undula_options_set_integer(self.handle, b"threads", errand.threads)

    def set(self, name: str, value: Any) -> None:
        """None restores the default."""
        key = encode(name)
        if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
            value = value.item()
        if value is None:
            check(lib.undula_options_set(self.handle, key, ffi.NULL))
        elif isinstance(value, bool):
            check(lib.undula_options_set(self.handle, key, b"true" if value else b"false"))
        elif isinstance(value, float):
            check(lib.undula_options_set_real(self.handle, key, value))
        elif isinstance(value, int):
            check(lib.undula_options_set(self.handle, key, b"%d" % value))
        elif isinstance(value, (str, os.PathLike)):
            check(lib.undula_options_set(self.handle, key, encode(value)))
        else:
            array = native_array(value, name)
            check(lib.undula_options_set_array(self.handle, key, array_view(array)))
            self._borrowed[name] = array

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        """Call the library without the GIL. Ctrl-C stops it, and its notices become warnings."""
        watch = Watch(self.shows_progress)
        context = ffi.new_handle(watch)
        lib.undula_options_on_progress(self.handle, lib._on_progress, context)
        lib.undula_options_on_notice(self.handle, lib._on_notice, context)
        try:
            status = function(*arguments)
            if watch.interruption is not None:
                raise watch.interruption
            check(status)
        finally:
            lib.undula_options_on_progress(self.handle, ffi.NULL, ffi.NULL)
            lib.undula_options_on_notice(self.handle, ffi.NULL, ffi.NULL)
            watch.close_bar()

    def count_instead(self) -> RowCounter:
        """For a call whose end is not known, and so has no share done to show."""
        counter = RowCounter(self.shows_progress)
        self.shows_progress = False
        return counter

    def notify(self, message: str) -> None:
        """Give a notice from Python, unless this call is quiet."""
        notify_unless_quiet(message, self._quiet)

    def make(self, kind: str, function: Callable[..., int], *arguments: object) -> Any:
        """The new handle of C type `kind` from `function(*arguments, options, out)`."""
        out = ffi.new(f"{kind} **")
        destroy = getattr(lib, f"{kind}_destroy")
        try:
            self.call(function, *arguments, self.handle, out)
        except BaseException:
            destroy(out[0])  # the library may have finished before Ctrl-C was noticed
            raise
        return adopt(out, destroy)


@cache
def _own_names(create: Callable[[Any], int]) -> dict[str, str]:
    names: dict[str, str] = {}
    options = Options(create, {})
    index = 0
    while info := lib.undula_options_describe(options.handle, index):
        own, aliases = text(info.name), text(info.aliases).split("|") if info.aliases else []
        names |= {name.lower(): own for name in [own, *aliases]} | {own: own}
        index += 1
    return names


def own_name(create: Callable[[Any], int], name: str) -> str:
    """An option's own name, from any of its names. One that is unknown stays as it is."""
    names = _own_names(create)
    return names.get(name) or names.get(name.lower(), name)


def _refuse_repeats(create: Callable[[Any], int], keywords: Mapping[str, object]) -> None:
    """An option under two of its names would silently take the later value."""
    seen: dict[str, str] = {}
    for name in (name for name, value in keywords.items() if value is not None):
        earlier = seen.setdefault(own_name(create, name), name)
        if earlier != name:
            raise errors.InputError(f"{earlier} and {name} are one option; give only one of them")


class Watch:
    """What happens during one call."""

    def __init__(self, shows_progress: bool) -> None:
        self.interruption: BaseException | None = None
        self._bar: Any = None
        self._errand = _this_thread.errand
        has_bar = shows_progress and not self._errand
        self._bar_due = time.monotonic() + _SECONDS_BEFORE_BAR if has_bar else np.inf

    def progress(self, done: float) -> None:
        if self._errand:
            self._errand.check()
        if time.monotonic() >= self._bar_due:
            self._bar_due = np.inf
            self._bar = _start_bar(done)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()


class RowCounter(Watch):
    """A bar that only counts."""

    _rows = 0

    def count(self) -> None:
        self._rows += 1
        if self._bar is None:
            self.progress(0)
            if self._bar is not None:
                self._bar.total, self._bar.bar_format = None, "{n:.0f} rows"
        self.progress(self._rows)


def means_yes(variable: str | None) -> bool:
    """Of the value of an environment variable."""
    return (variable or "").lower() not in ("", "0", "false", "no", "off")


def _quiet_by_environment() -> bool:
    return means_yes(os.environ.get("UNDULA_QUIET"))


def _start_bar(done: float) -> Any:
    if _quiet_by_environment():
        return None
    from tqdm.auto import tqdm  # late, since few calls last long enough to repay the import

    # Plain tqdm would leave a thread running, and fix multiprocessing's start method.
    bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": threading.RLock()})
    layout = "{percentage:3.0f}%|{bar}| {remaining} left"
    return bar(total=1.0, initial=done, leave=False, disable=None, bar_format=layout)


def notify_unless_quiet(message: str, quiet: bool) -> None:
    if not quiet and not _quiet_by_environment():
        notify(message)


def notify(message: str) -> None:
    """Log a notice, and warn of it at the line of the user's that called the package."""
    if _this_thread.errand:
        _this_thread.errand.notices.append(message)
        return
    import logging  # late, since most calls give no notice

    logging.getLogger("undula").info(message)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == "undula":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, errors.Notice, stacklevel=level)


def keep_exception(_: object, error: BaseException, traceback: TracebackType | None) -> None:
    """An exception cannot pass through C, so it waits. Ctrl-C strikes as a callback begins."""
    if traceback is not None:
        keeper = ffi.from_handle(traceback.tb_frame.f_locals["context"])
        if not isinstance(keeper.interruption, KeyboardInterrupt):
            keeper.interruption = error


def _on_progress(context: Any, done: float) -> bool:
    watch: Watch = ffi.from_handle(context)
    watch.progress(done)
    return watch.interruption is not None


def _on_notice(context: Any, message: Any) -> None:
    notify(message_text(message))


ffi.def_extern(error=1, onerror=keep_exception)(_on_progress)
ffi.def_extern(onerror=keep_exception)(_on_notice)
