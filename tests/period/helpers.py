"""Light curves for the tests, and GLS from outside the library."""

import numpy as np
from astropy.timeseries import LombScargle

JULIAN = 2_458_000.0


def survey(points=300, baseline=1500.0, period=0.731, seed=1):
    """Nightly sampling on Julian dates, in no order."""
    random = np.random.default_rng(seed)
    days = random.integers(0, baseline, points) + 0.25 * random.random(points)
    error = random.uniform(0.02, 0.08, points)
    value = 15 + 0.2 * np.sin(2 * np.pi * days / period) + random.normal(0, error)
    return JULIAN + days, value, error


def regular():
    """A cosine of period 8, sampled once a day."""
    time = np.arange(64.0)
    return time, np.cos(2 * np.pi * time / 8)


def astropy_model(time, *rest, **settings):
    """With the first time taken off, which is exact; astropy loses 1e-8 rad on Julian dates."""
    return LombScargle(time - time.min(), *rest, **settings)


def exact_power(curve, frequency, **settings):
    model = astropy_model(*curve, **settings)
    parts = np.array_split(frequency, frequency.size // 1000 + 1)
    return np.concatenate([model.power(part, method="slow") for part in parts])


def extended_power(curve, frequency):
    """Gram-Schmidt in long double, for fits so near to singular that astropy loses digits."""
    time, value, error = (np.asarray(column, np.longdouble) for column in curve)
    pi = 4 * np.arctan(np.longdouble(1))

    def normal(vector, basis):
        for unit in 2 * basis:
            vector = vector - unit * (unit @ vector)
        return vector / np.sqrt(vector @ vector)

    constant = normal(1 / error, [])
    signal = normal(value / error, [constant])
    power = []
    for trial in frequency:
        angle = 2 * pi * trial * (time - time.min())
        sine = normal(np.sin(angle) / error, [constant])
        cosine = normal(np.sin(angle / 2) ** 2 / error, [constant, sine])
        power.append((signal @ sine) ** 2 + (signal @ cosine) ** 2)
    return np.array(power, float)


def write_surveys(folder, count, first_seed=0):
    """So many small files of light curves, in a new folder."""
    folder.mkdir(parents=True)
    for i in range(count):
        columns = np.transpose(survey(30, 20, seed=first_seed + i))
        path = folder / f"star{i:03}.csv"
        np.savetxt(path, columns, delimiter=",", header="time,mag,err", comments="")
    return folder
