"""GLS beside the faster of nifty-ls and cuPeriod, all in double with transforms good to 1e-9."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import cuperiod
import nifty_ls
import numpy as np

import undula
from bench import harness
from bench.harness import Row, best_times
from bench.period_workloads import HIGHEST, LOWEST, PERIOD, Array, Curve, space, survey


def ours(curve: Curve, frequency: Array, threads: int) -> Array:
    return undula.periodogram(curve, frequency=frequency, backend="cpu", threads=threads).power


def nifty(curve: Curve, trials: int, threads: int, **settings: object) -> Array:
    result = nifty_ls.lombscargle(
        *curve, fmin=LOWEST, fmax=HIGHEST, Nf=trials, nthreads=threads, finufft_kwargs=settings
    )
    return np.asarray(result.power)


def cu_period(curve: Curve, frequency: Array) -> Array:
    """Told that the grid is even, so that it can use its transform, and spared the false alarms."""
    result = cuperiod.periodogram(
        curve,
        "GLS",
        backend="finufft",
        grid=cuperiod.GridSpec("frequency", frequency, uniform=True),
        settings=cuperiod.GLSSettings(fap_method="none"),
    )
    return np.asarray(result.power)


def compare(name: str, curve: Curve, trials: int, cores: int, goal: float | None) -> Row:
    """Our defaults on `cores` threads, against the peers' best settings on up to as many."""
    frequency = np.linspace(LOWEST, HIGHEST, trials)
    from_zero = (curve[0] - curve[0][0], *curve[1:])  # the peer loses phase on Julian dates
    planners = {"estimated": nifty_ls.finufft.FFTW_ESTIMATE}
    if trials <= 100_000:  # measuring a larger plan takes minutes
        planners["measured"] = nifty_ls.finufft.FFTW_MEASURE
    calls: dict[str, Callable[[], Array]] = {"undula": partial(ours, curve, frequency, cores)}
    for planner, flag in planners.items():
        for threads in sorted({1, cores}):
            label = f"nifty-ls, {threads} thread(s), {planner} plan"
            calls[label] = partial(nifty, from_zero, trials, threads, fftw=flag)
    if cores == harness.cores():  # it cannot be told to use fewer
        calls["cuPeriod, finufft"] = partial(cu_period, curve, frequency)

    power = calls["undula"]()
    for label, call in calls.items():
        np.testing.assert_allclose(call(), power, rtol=0, atol=1e-5, err_msg=label)
    np.testing.assert_allclose(1 / frequency[power.argmax()], PERIOD, rtol=0.005)

    seconds = best_times(calls)
    our_seconds = seconds.pop("undula")
    peer = min(seconds, key=seconds.__getitem__)
    workload = f"GLS, {name}, {curve[0].size} points, {trials} trials, {cores} thread(s)"
    return Row(workload, our_seconds, peer, seconds[peer], goal)


def rows(everything: bool) -> Iterator[Row]:
    cores = harness.cores()
    yield compare("survey", survey(), 30_000, cores, goal=3)
    yield compare("space", space(), 30_000, cores, goal=3)
    if everything:
        yield compare("survey", survey(), 30_000, 1, goal=None)
        yield compare("space", space(), 30_000, 1, goal=None)
        yield compare("survey", survey(), 300_000, cores, goal=None)
        yield compare("survey", survey(9000), 30_000, cores, goal=None)
        yield compare("survey", survey(90_000), 1_000_000, cores, goal=None)
