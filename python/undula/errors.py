"""What Undula raises and warns."""

from typing import Any

__all__ = [
    "BackendUnavailableError",
    "ColumnResolutionError",
    "Error",
    "InputError",
    "InputTypeError",
    "InsufficientDataError",
    "LimitError",
    "MissingFileError",
    "Notice",
    "RunError",
    "UnknownMethodError",
]


class Error(Exception):
    """The base of every error of Undula's."""

    def __new__(cls, *arguments: object, **_: object) -> "Error":
        # Once Dask is imported, pickles call this by name, and of two built-in bases the one that
        # is found first may refuse.
        base: Any = OSError if issubclass(cls, OSError) else Exception
        error: Error = base.__new__(cls, *arguments)
        return error


class InputError(Error, ValueError):
    """A bad argument, option or file."""


class InputTypeError(InputError, TypeError):
    """An argument of the wrong type."""


class MissingFileError(InputError, FileNotFoundError):
    """A file that is not there."""


class InsufficientDataError(InputError):
    """Too few usable points."""


class ColumnResolutionError(InputError):
    """A table's columns could not be told apart, or a named one is missing."""


class UnknownMethodError(InputError):
    """A method that Undula does not have."""


class BackendUnavailableError(Error, RuntimeError):
    """The backend is absent, has failed, or cannot serve the job."""


class LimitError(Error, MemoryError):
    """The job is over the memory budget or a stated limit."""


class RunError(Error, RuntimeError):
    """The run went wrong, or its output could not be written."""


class Notice(UserWarning):
    """Something was left out, narrowed or moved, or deserves a second look."""
