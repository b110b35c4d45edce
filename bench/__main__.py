"""Time Undula beside its peers, in one run, and print a Markdown table per solver."""

import argparse
import importlib
import sys
from pathlib import Path

from bench.harness import HEADING, table_line

SUITES = ("period", "wave", "circuit")


def parts(suite: str) -> list[str]:
    """A suite is a module, or a folder of them."""
    folder = Path(__file__).parent / suite
    return sorted(f"{suite}.{path.stem}" for path in folder.glob("[a-z]*.py")) or [suite]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog="For a GPU: ./dev bench gpu --help"
    )
    parser.add_argument(
        "suites", nargs="*", help=f"any of {', '.join(SUITES)}, or a part such as period.bls"
    )
    parser.add_argument("--all", action="store_true", help="also the rows that have no goal")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - {*SUITES, *parts("period")}:
        parser.error(f"there is no suite {unknown.pop()}")

    missed = 0
    for suite in arguments.suites or SUITES:
        print(f"\n## {suite}\n\n{HEADING}", flush=True)
        for part in parts(suite):
            for row in importlib.import_module(f"bench.{part}").rows(arguments.all):
                print(table_line(row), flush=True)
                missed += row.falls_short
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
