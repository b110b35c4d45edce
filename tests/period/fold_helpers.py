"""PDM and CE as they are defined, and curves to fold."""

import numpy as np

from period.helpers import JULIAN


def phases(time, period):
    return (time - time.min()) / period % 1


def bin_of(share, bins):
    return np.minimum((share * bins).astype(int), bins - 1)


def theta(time, value, period, n_bins=10, n_covers=3):
    value = value - value.mean()
    scatter = freedom = 0
    for cover in range(n_covers):
        index = bin_of((phases(time, period) + cover / (n_bins * n_covers)) % 1, n_bins)
        counts = np.bincount(index)
        means = np.bincount(index, value) / np.maximum(counts, 1)
        scatter += ((value - means[index]) ** 2).sum()
        freedom += value.size - np.count_nonzero(counts)
    return scatter / freedom / value.var(ddof=1) if freedom else np.inf


def entropy(time, value, period, n_phase_bins=10, n_mag_bins=10):
    index = bin_of(phases(time, period), n_phase_bins)
    cell = index * n_mag_bins + bin_of((value - value.min()) / np.ptp(value), n_mag_bins)
    return np.log(np.bincount(index)[index] / np.bincount(cell)[cell]).mean()


def defined_power(method, curve, periods, **settings):
    statistic = {"PDM": theta, "CE": entropy}[method]
    return np.array([statistic(*curve[:2], period, **settings) for period in periods])


def sawtooth(days, period=1.2345, seed=2):
    noise = np.random.default_rng(seed).normal(0, 0.05, days.size)
    return JULIAN + days, 14 + 0.3 * (days / period % 1) + noise


def dense(kind, points=3000):
    """Many points in each cycle."""
    random = np.random.default_rng(3)
    days = {
        "even": np.arange(points) / 256,
        "random": random.uniform(0, 12, points),
        "nights": random.integers(0, 12, points) + 0.3 * random.random(points),
        "repeated": random.integers(0, 6000, points) / 512,
    }[kind]
    return sawtooth(np.sort(days))
