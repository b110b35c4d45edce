"""What the solvers' plots share. Matplotlib is an extra, and is imported on first use."""

from __future__ import annotations

from typing import Any


def new_axes(rows: int, columns: int) -> Any:
    """The panels of a new figure, row by row."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plots need matplotlib: pip install "undula[plot]"') from error
    size = 5.5 * columns, 3.6 * rows
    return pyplot.subplots(rows, columns, squeeze=False, figsize=size, layout="tight")[1].ravel()


def plain(text: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return "".join(c if c.isprintable() else "\ufffd" for c in text).replace("$", r"\$")
