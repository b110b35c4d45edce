"""Light curves with transits, and BLS and the binned TLS stated in NumPy."""

import numpy as np

import undula
from period.helpers import JULIAN


def search(curve, method, **options):
    return undula.periodogram(curve, method, domain="flux", **options)


def planet(points=300, baseline=30.0, period=2.1, phase=0.3, seed=3):
    """Uneven times on Julian dates, in no order, with transits of 3% of the period."""
    random = np.random.default_rng(seed)
    days = np.append(random.uniform(0, baseline, points - 1), 0)
    error = random.uniform(0.001, 0.004, points)
    in_transit = np.abs((days / period - phase + 0.5) % 1 - 0.5) < 0.015
    return JULIAN + days, 1 - 0.02 * in_transit + random.normal(0, error), error


def dips(period=2.5, duration=0.2):
    """A noiseless curve whose times lie mid-way in bins of 0.02 d, with a dip at t = 1."""
    time = np.append(0, 0.01 + 0.02 * np.arange(1, 1000))
    inside = np.abs((time - 1 + period / 2) % period - period / 2) < duration / 2
    return time, np.where(inside, 0.99, 1.0), np.full(1000, 0.001)


def box_fit(curve, inside):
    """The depth and snr of boxes, each a row of booleans over the points."""
    _, flux, error = curve
    weight = error**-2
    within, without = inside @ weight, ~inside @ weight
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = ~inside @ (weight * flux) / without - inside @ (weight * flux) / within
        return depth, np.nan_to_num(depth / np.sqrt(1 / within + 1 / without))


def circular_snr(curve, period, durations, bins_per_duration=10):
    """The best box of whole bins that starts at a bin's edge, from the points themselves."""
    step = min(durations) / bins_per_duration
    starts = step * np.arange(np.ceil(period / step))
    after_start = ((curve[0] - curve[0].min()) % period - starts[:, None]) % period
    lengths = [round(days / step) * step for days in durations]
    return max(box_fit(curve, after_start < days)[1].max() for days in lengths if days < period)


def template_fit(curve, period, bins=256, widths=(3, 5, 8, 14, 26), u1=0.4, u2=0.3):
    """(sr, depth, duration, t0) of the best template, fitted with a constant to the points."""
    time, flux, error = curve
    weight = error**-2
    residual = flux - np.average(flux, weights=weight)
    index = ((time - time.min()) / period % 1 * bins).astype(int)
    fits = []
    for width in widths:
        shade = 1 - np.sqrt(1 - ((2 * np.arange(width) + 1) / width - 1) ** 2)
        taps = 1 - u1 * shade - u2 * shade**2
        cycle = np.pad(taps / taps.max(), (0, bins - width))
        model = cycle[(index - np.arange(bins)[:, None]) % bins]
        model -= np.average(model, axis=1, weights=weight)[:, None]
        norm = model**2 @ weight
        depth = -(model @ (weight * residual)) / np.where(norm > 0, norm, 1)
        gain = np.maximum(depth, 0) ** 2 * norm
        n = gain.argmax()
        epoch = time.min() + period * ((n + width / 2) / bins % 1)
        fits.append((gain[n], depth[n], width * period / bins, epoch))
    return max(fits)


def at_best(result):
    """The extras of the best trial, with its period and power."""
    best = result.power.argmax()
    columns = result.extras | {"period": result.period, "power": result.power}
    return {name: column[best] for name, column in columns.items()}
