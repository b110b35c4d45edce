"""Seeded light curves of one star, from the ground and from orbit."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Curve = tuple[Array, Array, Array]

PERIOD, TRANSIT_PERIOD = 1.2345, 2.3456
SHORTEST, LONGEST = 0.5, 4.0  # the days that a search for transits covers
LOWEST, HIGHEST = 0.05, 6.0  # cycles a day


def pulsator(days: Array, random: np.random.Generator) -> Curve:
    """A star with one overtone, seen on these days, with Julian dates."""
    error = 0.005 + 0.01 * random.random(days.size)
    phase = 2 * np.pi / PERIOD * days
    shape = 0.1 * np.sin(phase) + 0.03 * np.sin(2 * phase + 1)
    return 2_458_000 + days, 14 + shape + error * random.standard_normal(days.size), error


def transiting(curve: Curve) -> Curve:
    """The flux of a star with a planet, at the same times and with the same errors."""
    time, _, error = curve
    in_transit = np.abs((time - time[0]) / TRANSIT_PERIOD % 1 - 0.4) < 0.02
    return time, 1 - 0.03 * in_transit + np.random.default_rng(13).normal(0, error), error


def survey(points: int = 900) -> Curve:
    """Six years from the ground: part of each night, for nine months of each year."""
    random = np.random.default_rng(11)
    in_season = [night for night in range(2176) if night % 365 < 270]
    nights = random.choice(in_season, points, replace=points > len(in_season))
    days = np.sort(nights + 0.3 * random.random(points))
    return pulsator((days - days[0]) * 2175 / np.ptp(days), random)


def space() -> Curve:
    """A month from orbit: 20,000 points two minutes apart, and a day's gap in the middle."""
    index = np.arange(20_000)
    return pulsator(index / 720 + (index >= 10_000), np.random.default_rng(12))
