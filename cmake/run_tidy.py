"""Run clang-tidy on the given C files of a build: BUILD [--brief] FILE...

A hot loop is built six times; it is checked as built for two of them, one in each precision.
--brief lets the analyser follow fewer paths through each function, which is most of the time taken.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPEATED = re.compile(r"_(sse2_32|avx2_64|avx512_\d+)\.dir")
FOR_GCC_ALONE = re.compile(r" (-mno-avx256|-fsched|-Winvalid-pch -include )\S+")
BRIEF = [
    f"--extra-arg={word}" for word in ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000"]
]
NOISE = re.compile(r"^\d+ warnings? generated\.\n", re.MULTILINE)


def main() -> int:
    build, *names = sys.argv[1:]
    flags = BRIEF if "--brief" in names else []
    wanted = {Path(name).resolve() for name in names}
    entries = [
        entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if Path(entry["file"]).resolve() in wanted and not REPEATED.search(entry["command"])
    ]
    for entry in entries:
        entry["command"] = FOR_GCC_ALONE.sub("", entry["command"])

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(entries))

        def passes(file: str) -> bool:
            command = ["clang-tidy", "--quiet", *flags, "-p", folder, file]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            print(NOISE.sub("", done.stdout + done.stderr), end="", flush=True)
            return done.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(passes, sorted({entry["file"] for entry in entries})))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
