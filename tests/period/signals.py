"""Seeded stars of known period, for the tests of peaks and of preparation."""

import numpy as np

from period.helpers import JULIAN


def from_the_ground(random, points=300, baseline=1000):
    """A third of each night, for eight months a year, in no order."""
    nights = np.flatnonzero(np.arange(baseline) % 365.25 < 240)
    return JULIAN + random.choice(nights, points) + 0.3 * random.random(points)


def from_orbit(_=None, points=1300):
    """Every half hour, with a day's gap in the middle."""
    index = np.arange(points)
    return JULIAN + index / 48 + (index >= points // 2)


def from_middle(phase):
    return np.abs(phase - np.round(phase))


def sinusoid(phase):
    return np.sin(2 * np.pi * phase)


def sawtooth(phase):
    return np.interp(phase % 1, [0, 0.15, 1], [-1, 1, -1])


def binary(phase, second=0.6):
    def eclipse(middle):
        return np.exp(-0.5 * (from_middle(phase - middle) / 0.04) ** 2)

    return -2 * (eclipse(0) + second * eclipse(0.5))


def box(phase, duty=0.04):
    return -1.0 * (from_middle(phase) < duty / 2)


def transit(phase, duty=0.04):
    """With ingress, and the round bottom of limb darkening."""
    x = np.minimum(2 * from_middle(phase) / duty, 1)
    return -np.minimum(5 * (1 - x), 1) * (0.6 + 0.4 * np.sqrt(1 - x**2))


def observe(random, time, signal, noise):
    """Flux near 1, where the signal and the noise are in hundredths."""
    error = 0.01 * noise * random.uniform(0.5, 1.5, time.size)
    return time, 1 + 0.01 * signal + random.normal(0, error), error


def star(random, shape, period, sampling=from_the_ground, noise=0.3):
    time = sampling(random)
    return observe(random, time, shape((time - JULIAN) / period + random.random()), noise)
