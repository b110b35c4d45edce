"""On two ranks: calls that only one makes, or that differ, or that children make, never hang."""

import multiprocessing
import subprocess
import sys
import threading

import undula

circuit = undula.Circuit.load(sys.argv[1])
TOGETHER = {"method": "distributed", "backend": "cpu"}


def ranks_used():
    return undula.simulate(circuit, **TOGETHER).explain().split("ranks: ")[1][0]


def failure(**options):
    try:
        undula.simulate(circuit, **options)
    except undula.Error as error:
        return error
    raise AssertionError("no error")


assert undula.rank_count() == 2
assert ranks_used() == "2"

with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(ranks_used) == "1"
counted = [sys.executable, "-c", "import undula; print(undula.rank_count())"]
assert subprocess.check_output(counted).strip() == b"1"
used = []
thread = threading.Thread(target=lambda: used.append(ranks_used()))
thread.start()
thread.join()
assert used == ["1"]

assert "theirs differ" in str(failure(**TOGETHER, seed=undula.rank()))
short = failure(**TOGETHER, memory_limit="1KiB" if undula.rank() else "1GiB")
assert isinstance(short, undula.LimitError)
assert str(short).startswith("rank 1: ")
assert ranks_used() == "2"

assert undula.simulate(circuit, seed=undula.rank()).seed == undula.rank()

if undula.rank() == 0:
    assert "one has ended without it" in str(failure(**TOGETHER))
print("done")
