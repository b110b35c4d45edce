"""Time Undula beside its peers, in one run, and print a Markdown table per solver."""

import argparse
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import mpirun
from bench.harness import HEADING, HEADING_WITH_FLOOR, Row, table_line

SUITES = ("period", "wave", "circuit", "wide", "choice", "ranks")
BY_WORDS = ("wave", "circuit")


def parts(suite: str) -> list[str]:
    """A suite is a module, or a folder of them."""
    folder = Path(__file__).parent / suite
    return sorted(f"{suite}.{path.stem}" for path in folder.glob("[a-z]*.py")) or [suite]


def rows_of(name: str, everything: bool) -> Iterator[Row]:
    suite, *words = name.split(".")
    if suite in BY_WORDS and words:
        yield from importlib.import_module(f"bench.{suite}").rows(everything, words)
        return
    if suite == "ranks" and (reason := mpirun.obstacle()):
        print(f"The rows on ranks are skipped: {reason}", file=sys.stderr)
        return
    for part in parts(name):
        yield from importlib.import_module(f"bench.{part}").rows(everything)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog="For a GPU: ./dev bench gpu --help"
    )
    parser.add_argument(
        "suites",
        nargs="*",
        help=f"any of {', '.join(SUITES)}; a part such as period.bls; or rows by "
        "words of their titles, as in wave.512x512.complex64 or circuit.qv24.single",
    )
    parser.add_argument("--all", action="store_true", help="also the rows that have no goal")
    arguments = parser.parse_args()
    names = {name for name in arguments.suites if name.split(".")[0] not in BY_WORDS}
    if unknown := names - {*SUITES, *(part for suite in SUITES for part in parts(suite))}:
        parser.error(f"there is no suite {unknown.pop()}")

    missed = 0
    for suite in arguments.suites or SUITES:
        heading = HEADING_WITH_FLOOR if suite.split(".")[0] == "circuit" else HEADING
        print(f"\n## {suite}\n\n{heading}", flush=True)
        row = None
        for row in rows_of(suite, arguments.all):
            print(table_line(row), flush=True)
            missed += row.falls_short
        if row is None and suite.split(".")[0] in BY_WORDS:
            parser.error(f"no row has the words of {suite} in its title")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
