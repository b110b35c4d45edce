"""List the allocations in src/ that a sweep did not fail: PROGRAM SITES

SITES is the file that `test_suite_allocations --sites` wrote. The program's calls of the allocating
functions are found by disassembling it, and counted by their lines of source.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ALLOCATORS = r"ud_alloc|ud_alloc_zeroed|ud_copy_string|ud_grow|__wrap_(?!main|fsync|inflate)\w+"
CALL = re.compile(rf"\t(?:call|bl)\s+\w+ <(?:{ALLOCATORS})>\n\s*(\w+):")


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def main(program: str, sites: str) -> None:
    code = output_of("objdump", "--disassemble", "--no-show-raw-insn", program)
    origin = int(re.findall(r"^(\w+) <__wrap_main>:", code, re.MULTILINE)[0], 16)
    failed = {origin + int(offset) for offset in Path(sites).read_text().split()}
    returns = [int(address, 16) for address in CALL.findall(code)]
    lines = output_of("addr2line", "-e", program, given="".join(f"{r - 1:x}\n" for r in returns))

    is_reached: dict[tuple[str, int], bool] = defaultdict(bool)
    for address, line in zip(returns, lines.splitlines(), strict=True):
        if found := re.search(r"/(src/.*):(\d+)", line):
            is_reached[found[1], int(found[2])] |= bool({address, address - 1} & failed)
    missed = defaultdict(list)
    for file, number in sorted(site for site in is_reached if not is_reached[site]):
        missed[file].append(number)
    for file, numbers in missed.items():
        print(file, *numbers)
    print(f"{sum(is_reached.values())} of {len(is_reached)} were failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
