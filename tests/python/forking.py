"""Scripts for test_forks.py: `forking.py FUNCTION FITS_FILE`. A hang ends by the alarm."""

import multiprocessing
import os
import signal
import sys
import threading
from itertools import count

import numpy as np

import undula

PATIENCE = 200
FORKS = 8
CIRCUIT = undula.Circuit(12)
for layer in range(8):
    CIRCUIT.ry(0.3 + layer, range(12))
    for qubit in range(layer % 2, 11, 2):
        CIRCUIT.rxx(0.7, qubit, qubit + 1)


def wave(backend="cpu", side=60):
    solver = undula.NLSE(0, 1e-3, 1e-2, -1e-9, None, 0, side, side, backend=backend, threads=2)
    return solver.out_field(np.ones((side, side), complex), 2e-6, 1e-6).sum()


def fits():
    return undula.LightCurve.from_file(sys.argv[2]).value.sum()


def search():
    result = undula.periodogram(sys.argv[2], backend="cpu", threads=2, max_period=5, min_period=1)
    return (result.frequency * result.power).sum()


def chain():
    run = undula.expectation(CIRCUIT, "Z3 Z4", method="mps", backend="cpu", tolerance=1e-7)
    assert "singular values" in run.explain()
    return run.value


def state():
    return undula.statevector(CIRCUIT, backend="cpu", threads=2)[0]


def gates():
    return len(CIRCUIT.operations)


JOBS = [wave, fits, search, chain, state, gates]


def answers(_=None):
    return [job() for job in JOBS]


def on_the_device(_=None):
    try:
        return wave("opencl", 16)
    except undula.BackendUnavailableError as error:
        return str(error)


def as_if_on_a_gpu(_=None):
    return undula.periodogram(sys.argv[2], max_period=5, min_period=1, quiet=True).backend


def pools():
    """Every way to start workers, once the parent has used all that the library has."""
    own, of_device = answers(), on_the_device()
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            np.testing.assert_allclose(pool.apply(answers), own, rtol=1e-12)
            if method == "fork":
                assert "start workers by 'spawn'" in pool.apply(on_the_device)
                assert pool.apply(as_if_on_a_gpu) == "cpu"
            else:
                assert pool.apply(on_the_device) == of_device
    assert on_the_device() == of_device


def amid_calls():
    """Each job in turn runs over and over on other threads, while this one forks."""
    own, sides = answers(), count(61)

    def plan():
        wave(side=next(sides) % 200 + 20)

    def repeat(job, has_begun, may_end):
        while not may_end.is_set():
            has_begun.set()
            job()

    for job, again, wanted in zip(JOBS, [plan, *JOBS[1:]], own, strict=True):
        signs, children = (threading.Event(), threading.Event()), []
        threads = [threading.Thread(target=repeat, args=(again, *signs), daemon=True) for _ in "ab"]
        for thread in threads:
            thread.start()
        for _ in range(FORKS):
            signs[0].clear()
            signs[0].wait()
            children.append(os.fork() or in_child(job, wanted))
        signs[1].set()
        for thread in threads:
            thread.join()
        assert {os.waitpid(child, 0)[1] for child in children} == {0}, job.__name__


def in_child(job, wanted):
    signal.alarm(PATIENCE // 2)
    status = 1
    try:
        np.testing.assert_allclose(job(), wanted, rtol=1e-12)
        CIRCUIT.x(0)  # no run of this process is using it
        status = 0
    finally:
        os._exit(status)


if __name__ == "__main__":
    signal.alarm(PATIENCE)
    globals()[sys.argv[1]]()
