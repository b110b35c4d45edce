"""The histogram of a circuit's outcomes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from undula import errors
from undula._plot import load_pyplot

if TYPE_CHECKING:
    from undula._circuit_results import Outcomes

_MOST_BARS = 64
_LONGEST_LABEL = 48
_KEPT_AT_EACH_END = 8
_LETTER_INCHES = 0.075
_BAR_INCHES = 0.17


def _likeliest(amounts: NDArray[Any]) -> NDArray[np.intp]:
    """In the order of their keys. Of equals, the first are taken."""
    if len(amounts) <= _MOST_BARS:
        return np.arange(len(amounts))
    least = np.partition(amounts, -_MOST_BARS)[-_MOST_BARS]
    above, level = np.flatnonzero(amounts > least), np.flatnonzero(amounts == least)
    return np.sort(np.r_[above, level[: _MOST_BARS - len(above)]])


def _labels(letters: NDArray[np.uint8]) -> list[str]:
    """Long keys lose the stretches in which they all agree, and then, if need be, their middles."""
    if letters.shape[1] > _LONGEST_LABEL:
        agree = (letters == letters[0]).all(axis=0)
        agree[:_KEPT_AT_EACH_END] = agree[-_KEPT_AT_EACH_END:] = False
        letters = np.where(agree, np.uint8(ord(".")), letters)
    labels = [re.sub(r"\.+", "…", row.tobytes().decode()) for row in letters]
    half = _LONGEST_LABEL // 2
    return [x if len(x) <= _LONGEST_LABEL else f"{x[: half - 1]}…{x[-half:]}" for x in labels]


def _title(amounts: NDArray[Any], shown: NDArray[np.intp], shots: int) -> str:
    title = f"{shots} shot{'s' * (shots != 1)}" if shots else "exact probabilities"
    if len(shown) == len(amounts):
        return title
    share = amounts[shown].sum() / (shots or 1)
    return (
        f"{title}: the {len(shown)} likeliest of {len(amounts)} outcomes,"
        f" which make up {100 * share:.3g}%"
    )


def _new_axes(labels: list[str]) -> Any:
    longest = max(map(len, labels), default=0)
    width = max(5.5, 1 + _BAR_INCHES * len(labels))
    height = 3.6 + _LETTER_INCHES * longest * _must_stand(labels, width - 1)
    return load_pyplot().subplots(figsize=(width, height), layout="tight")[1]


def _must_stand(labels: list[str], inches: float) -> bool:
    return sum(len(label) + 2 for label in labels) * _LETTER_INCHES > inches


def plot(outcomes: Outcomes | None, shots: int, axes: Any) -> Any:
    if outcomes is None:
        raise errors.InputError(
            "this run has no outcomes to draw; pass shots or probabilities=True"
        )
    amounts = outcomes.amounts()
    shown = _likeliest(amounts)
    labels = _labels(outcomes.letters()[shown])
    if axes is None:
        axes = _new_axes(labels)
    inches = axes.bbox.width / axes.figure.dpi
    places = np.arange(len(shown))
    axes.bar(places, amounts[shown])
    rotation = 90 * _must_stand(labels, inches)
    axes.set_xticks(places, labels, rotation=rotation, family="monospace", fontsize=9)
    margin = max(0.7, (5 - len(shown)) / 2)
    axes.set_xlim(-margin, len(shown) - 1 + margin)
    is_shortened = any("…" in label for label in labels)
    axes.set_xlabel("outcome (… stands for bits left out)" if is_shortened else "outcome")
    axes.set_ylabel("count" if outcomes.are_counts else "probability")
    axes.locator_params(axis="y", integer=outcomes.are_counts)
    axes.set_title(_title(amounts, shown, shots * outcomes.are_counts), fontsize="medium")
    return axes.figure
