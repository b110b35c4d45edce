"""Fixtures for all Python tests. They test the build that `undula` is imported from."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import undula
from bench import mpirun as launcher

BUILD = Path(undula.__file__).parents[2]
os.environ["UNDULA_CACHE_DIR"] = str(BUILD / "cache")
os.environ["UNDULA_TUNING"] = "0"  # or one test's times would decide how the next runs
for name in ("UNDULA_BACKEND", "UNDULA_QUIET"):
    os.environ.pop(name, None)
# A shell's background job ignores Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def available(backend):
    if not any(d.available and d.backend.split(":")[0] == backend for d in undula.devices()):
        pytest.skip(f"no {backend} device")
    return backend


@pytest.fixture(params=["reference", "cpu", "opencl"])
def backend(request):
    return available(request.param)


@pytest.fixture(params=["cpu", "opencl"])
def fast_backend(request):
    return available(request.param)


@pytest.fixture
def opencl():
    return available("opencl")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of others' data files and oracles."""
    folder = os.environ.get("UNDULA_TEST_DATA")
    if not folder:
        pytest.skip("UNDULA_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def locales(tmp_path_factory):
    """A LOCPATH. "comma" has a decimal comma and Turkish letter case, and "wide" a decimal mark of
    two bytes. They lack the other categories, which take seconds to build."""
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the sources of locales are not installed")
    numbers = 'LC_NUMERIC\ndecimal_point "{}"\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    letters = 'LC_CTYPE\ncopy "tr_TR"\nEND LC_CTYPE\n'
    folder = tmp_path_factory.mktemp("locales")
    for name, source in (
        ("comma", numbers.format(",") + letters),
        ("wide", numbers.format("<U066B>")),
    ):
        build = ["localedef", "--force", "--charmap=UTF-8", folder / name]
        subprocess.run(build, input=source.encode(), capture_output=True)
    return folder


class Command:
    """The `undula` program."""

    path = BUILD / "bin" / "undula"

    def __call__(self, *arguments, stdin=None, env=None, cwd=None, status=0):
        """Run it, check its exit status, and return the finished process with its text."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin or "",
            env=os.environ | (env or {}),
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **keywords):
        """The one object that it prints with --json."""
        return json.loads(self(*arguments, "--json", **keywords).stdout)


@pytest.fixture(scope="session")
def cli():
    return Command()


class Ranks:
    """Programs under `mpirun`."""

    noting_pid = ("sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK && exec "$@"', "sh")
    """Before a program, it has each rank write its process id into `pid0`, `pid1` and so on."""

    def start(self, count, *arguments, env=None, **keywords):
        return subprocess.Popen(
            launcher.command(count, *arguments),
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **keywords,
        )

    def finish(self, process, stdin="", status=0):
        """Wait, check the exit status (None for any failure), and return it with its text."""
        try:
            out, errors = process.communicate(stdin, timeout=300)
        except subprocess.TimeoutExpired:
            process.terminate()
            pytest.fail(f"the ranks hang: {process.communicate()}")
        assert process.returncode != 0 if status is None else process.returncode == status, errors
        return subprocess.CompletedProcess(process.args, process.returncode, out, errors)

    def __call__(self, count, *arguments, stdin="", status=0, **keywords):
        return self.finish(self.start(count, *arguments, **keywords), stdin, status)

    def cli(self, count, *arguments, **keywords):
        return self(count, Command.path, *arguments, **keywords)

    def python(self, count, *arguments, **keywords):
        return self(count, sys.executable, *arguments, **keywords)


@pytest.fixture(scope="session")
def mpirun():
    if obstacle := launcher.obstacle():
        pytest.skip(obstacle)
    if not (Path(undula.__file__).parent / "lib" / "undula" / "mpi.so").exists():
        pytest.skip("the mpi driver is not built")
    return Ranks()
