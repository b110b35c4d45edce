"""Times whichever transitleastsquares is first on the path: CURVE.npy SHORTEST LONGEST THREADS.

It prints one JSON object. The clock stops once the spectrum is there, before the fit of the epoch
and the statistics, which fail in both releases if a curve has more transits than points.
"""

from __future__ import annotations

import json
import sys
import time
import warnings
from typing import Any

import numpy as np
from transitleastsquares import main, period_grid

REPEAT_SECONDS = 6.0
WARM_UP_POINTS = 500
spectra = main.spectra


class SpectrumReady(Exception):
    """Carries the power out of the search."""


def stop_at_spectrum(*arguments: Any, **keywords: Any) -> None:
    raise SpectrumReady(spectra(*arguments, **keywords)[2])


def search(curve: Any, **settings: float) -> tuple[float, Any]:
    """The seconds taken, and the power by rising period."""
    start = time.perf_counter()
    try:
        model = main.transitleastsquares(*curve, verbose=False)
        model.power(show_progress_bar=False, verbose=False, **settings)
    except SpectrumReady as ready:
        return time.perf_counter() - start, ready.args[0]
    raise RuntimeError("transitleastsquares fitted no transit")


def run(path: str, shortest: str, longest: str, threads: str) -> None:
    warnings.simplefilter("ignore")
    main.spectra = stop_at_spectrum
    curve = np.load(path)
    limits = {"period_min": float(shortest), "period_max": float(longest)}
    # Compiles its loops here, so that its worker processes inherit them.
    days = 1 + np.arange(WARM_UP_POINTS) / 100
    search((days, *curve[1:, :WARM_UP_POINTS]), use_threads=1)

    times: list[float] = []
    while len(times) < 5 and sum(times) + min(times, default=0) < REPEAT_SECONDS:
        seconds, power = search(curve, use_threads=int(threads), **limits)
        times.append(seconds)
    periods = np.sort(period_grid(1, 1, np.ptp(curve[0]), **limits))
    found = {"period": periods[power.argmax()], "sde": power.max(), "trials": power.size}
    print(json.dumps({"seconds": min(times), **found}))


if __name__ == "__main__":
    run(*sys.argv[1:])
