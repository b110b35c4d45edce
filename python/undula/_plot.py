"""What the solvers' plots share. Matplotlib is an extra, and is imported on first use."""

from __future__ import annotations

from typing import Any


def load_pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plots need matplotlib: pip install "undula[plot]"') from error
    return pyplot


def new_axes(rows: int, columns: int, panel_width: float = 5.5) -> Any:
    """The panels of a new figure, row by row."""
    size = panel_width * columns, 3.6 * rows
    _, axes = load_pyplot().subplots(rows, columns, squeeze=False, figsize=size, layout="tight")
    return axes.ravel()


def use_log_x(axes: Any, ratio: float) -> None:
    """With plain numbers for labels, since matplotlib's own overlap where `ratio`, of the axis's
    ends, is small."""
    from matplotlib import ticker

    axes.set_xscale("log")
    if ratio < 1000:
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())


def plain(text: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return "".join(c if c.isprintable() else "\ufffd" for c in text).replace("$", r"\$")
