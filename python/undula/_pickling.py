"""Pickles that every later release can open. They name public classes only, and a state that is
not simply the public attributes is made of plain values under a version."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, ForwardRef, TypeVar

from undula import errors
from undula._core import adopt, check, ffi, lib

FORMAT_VERSION = 1

_Class = TypeVar("_Class", bound=type)
State = dict[str, Any]


def public(kind: _Class) -> _Class:
    """For a class that users know as `undula.Name`, which is then its name in pickles."""
    kind.__annotations__ = {  # whose names are still those of the module that wrote them
        name: ForwardRef(text, module=kind.__module__, is_class=True)
        for name, text in kind.__annotations__.items()
    }
    kind.__module__ = "undula"
    return kind


def check_version(version: object) -> None:
    if version != FORMAT_VERSION:
        raise errors.InputError(
            f"format_version is {version!r}, and this release reads {FORMAT_VERSION}; use the "
            "release of Undula that wrote it"
        )


class Stored:
    """Attributes are stored as they are, a user's own too, but for those that are `_derived`."""

    _derived: ClassVar[frozenset[str]] = frozenset()
    """The attributes that `_restore` makes again, or that are worked out on demand."""

    def _store(self) -> State:
        raise NotImplementedError

    def _restore(self, state: State) -> None:
        raise NotImplementedError

    def __getstate__(self) -> State:
        kept = {name: value for name, value in vars(self).items() if name not in self._derived}
        return {"format_version": FORMAT_VERSION, "attributes": kept, **self._store()}

    def __setstate__(self, state: State) -> None:
        try:
            check_version(state["format_version"])
            self._restore(state)
            vars(self).update(state["attributes"])
        except (KeyError, TypeError) as error:
            raise errors.InputError(
                f"the stored {type(self).__name__} is damaged ({error!r}); store it anew"
            ) from None


def packed(pack: Callable[..., int | None], *arguments: object) -> bytes:
    """The bytes that `pack(*arguments, bytes, length)` allocates."""
    out, length = ffi.new("char **"), ffi.new("size_t *")
    try:
        check(pack(*arguments, out, length) or 0)
        return bytes(ffi.buffer(out[0], length[0]))
    finally:
        lib.ud_free(out[0])


def unpacked(kind: str, unpack: Callable[..., int], data: bytes) -> Any:
    """The new handle of C type `kind`."""
    out = ffi.new(f"{kind} **")
    check(unpack(data, len(data), out))
    return adopt(out, getattr(lib, f"{kind}_destroy"))
