"""Start ranks on this machine, in a network of their own: Open MPI listens on every address."""

from __future__ import annotations

import functools
import shutil
import subprocess
import sys

_ON_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"']
_FLAGS = [
    "--allow-run-as-root",
    "--oversubscribe",
    *("--mca", "pml", "ob1"),  # looking for fast networks takes longer than most tests
    *("--mca", "btl", "self,vader"),
    *("--mca", "mpi_yield_when_idle", "0"),  # Undula sleeps while it waits
    *("--mca", "odls_base_sigkill_timeout", "0"),
]


@functools.cache
def obstacle() -> str | None:
    """Why ranks cannot be started here."""
    for program in ("mpirun.openmpi", "unshare", "ip"):
        if not shutil.which(program):
            return f"{program} is not installed"
    if subprocess.run([*_ON_LOOPBACK, "sh", "true"], capture_output=True).returncode:
        return "no network namespace can be made"
    return None


def command(ranks: int, *arguments: object) -> list[str]:
    """The arguments may go on to other programs, as in `":", "-n", 1, ...`."""
    start = [*_ON_LOOPBACK, "sh", "mpirun.openmpi", *_FLAGS, "-n", str(ranks)]
    return start + [str(argument) for argument in arguments]


if __name__ == "__main__":
    if reason := obstacle():
        print(reason, file=sys.stderr)
        sys.exit(77)
    sys.exit(subprocess.run(command(int(sys.argv[1]), *sys.argv[2:])).returncode)
