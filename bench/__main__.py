"""Time Undula beside its peers, in one run, and print a Markdown table per solver."""

import argparse
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import HEADING, Row, table_line

SUITES = ("period", "wave", "circuit")


def parts(suite: str) -> list[str]:
    """A suite is a module, or a folder of them."""
    folder = Path(__file__).parent / suite
    return sorted(f"{suite}.{path.stem}" for path in folder.glob("[a-z]*.py")) or [suite]


def rows_of(name: str, everything: bool) -> Iterator[Row]:
    if name.startswith("wave."):
        yield from importlib.import_module("bench.wave").rows(everything, name.split(".")[1:])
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
        help=f"any of {', '.join(SUITES)}; a part such as period.bls; or wave's rows by "
        "words of their titles, as in wave.512x512.complex64",
    )
    parser.add_argument("--all", action="store_true", help="also the rows that have no goal")
    arguments = parser.parse_args()
    names = {name for name in arguments.suites if not name.startswith("wave.")}
    if unknown := names - {*SUITES, *parts("period")}:
        parser.error(f"there is no suite {unknown.pop()}")

    missed = 0
    for suite in arguments.suites or SUITES:
        print(f"\n## {suite}\n\n{HEADING}", flush=True)
        row = None
        for row in rows_of(suite, arguments.all):
            print(table_line(row), flush=True)
            missed += row.falls_short
        if row is None and suite.startswith("wave."):
            parser.error(f"no row has the words of {suite} in its title")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
