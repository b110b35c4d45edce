"""Every code sample of the manual runs, a page at a time, and prints what the page shows."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import undula
from docs.pages import PAGES, ROOT, Sample, each_page, prose, samples

# A shell sample that starts one of these is only checked for its syntax, and ./dev's command.
NOT_RUN = {
    "./dev": "it is what runs these tests",
    "pip": "it needs a network, and builds for minutes",
    "sudo": "it changes the system",
    "bundle/bin/": "tests/bench/test_bundle.py makes a bundle and runs it",
    "cmake": "it builds for minutes; tests/install builds against an installation",
}


def reasons_not_to_run(sample):
    starts = (start for start in NOT_RUN if re.search(f"(?m)^{re.escape(start)}", sample.text))
    return set(starts) if sample.language == "sh" else set()


def shows(shown, printed):
    """`...` stands for anything, lines included, and all white space is alike."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(pattern, " ".join(printed.split()))


def check_output(sample, printed):
    assert not sample.shown or shows(sample.shown, printed), f"line {sample.line}:\n{printed}"
    lines = iter(printed.splitlines())
    for comment in re.findall(r"(?m)^ *print\(.*\)  +# (.*)", sample.text):
        assert any(shows(comment, line) for line in lines), f"line {sample.line}:\n{printed}"


class Reader:
    """Follows one page from top to bottom. Each method takes the samples of its language."""

    def __init__(self, page, request):
        self.page, self.fixture = page, request.getfixturevalue
        self.names = {"__name__": "__main__"}
        self.program = self.fixture("cli").path

    def python(self, sample):
        """A first line such as `# search.py` also saves it, for a shell sample to run."""
        if name := re.match(r"# (\w+\.py)\n", sample.text):
            Path(name[1]).write_text(sample.text, "utf-8")
        exec(compile("\n" * (sample.line - 1) + sample.text, self.page, "exec"), self.names)
        return self.fixture("capsys").readouterr().out

    def sh(self, sample):
        if reasons_not_to_run(sample):
            subprocess.run(["bash", "-n"], input=sample.text, text=True, check=True)
            usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
            for command in re.findall(r"\./dev \w+", sample.text):
                assert f"{command} " in usage
            return ""
        if re.search(r"\b(mpirun|srun)\b", sample.text):
            self.fixture("mpirun")
        folders = [Path(__file__).with_name("stand_ins"), self.program.parent]
        path = [*map(str, folders), os.path.dirname(sys.executable), os.environ["PATH"]]
        fresh = {"UNDULA_CACHE_DIR": os.path.abspath("cache"), "UNDULA_TUNING": "1"}
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", sample.text],
            env=os.environ | fresh | {"PATH": os.pathsep.join(path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        messages = re.search(r"(?ms)^undula: .*", done.stderr)
        assert not messages or sample.shown, done.stderr
        assert bool(done.returncode) == ("undula: error" in (sample.shown or "")), done.stderr
        return (messages[0] if messages else "") + done.stdout

    def c(self, sample):
        """One without `main` is a part of the library, and is only compiled."""
        Path("sample.c").write_text(sample.text, "utf-8")
        compiler = [os.environ.get("CC", "cc"), "-std=c11", "-Wall", "-Wextra", "-Werror"]
        compiler += ["-I", ROOT / "include", "sample.c"]
        if "int main(" not in sample.text:
            subprocess.run([*compiler, "-I", ROOT / "src", "-fsyntax-only"], check=True)
            return ""
        folder = self.program.parents[1] / "lib"
        linking = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lundula", "-lm", "-o", "sample"]
        subprocess.run([*compiler, *linking], check=True)
        return subprocess.check_output(["./sample"], text=True)

    def qasm(self, sample):
        assert undula.Circuit.load(sample.text).operations
        return ""

    stim = qasm

    def json(self, sample):
        """The only JSON that users write is a noise model."""
        undula.simulate(
            "qreg q[3]; creg c[3]; h q; cx q[0], q[1]; measure q -> c;", noise=sample.text
        )
        return ""


LANGUAGES = {"python", "sh", "c", "qasm", "stim", "json"}


@pytest.fixture(scope="module")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    runpy.run_path(str(ROOT / "docs" / "write_sample_files.py"))["write"](folder)
    for name in ("docs", "examples"):
        (folder / name).symlink_to(ROOT / name)
    return folder


@each_page
def test_a_pages_samples_run(page, sample_files, tmp_path, monkeypatch, request):
    assert not re.search(r"(?m)^ *(```|~~~)", prose(page)), "a fence is not closed"
    if page == ROOT / "README.md":  # its reader has only the checkout
        (tmp_path / "examples").symlink_to(ROOT / "examples")
    else:
        shutil.copytree(sample_files, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    request.getfixturevalue("capsys")
    reader = Reader(page, request)
    for sample in samples(page):
        assert sample.language in LANGUAGES, f"line {sample.line}: no way to check this block"
        check_output(sample, getattr(reader, sample.language)(sample))


def test_every_reason_not_to_run_a_sample_is_used():
    used = set().union(*(reasons_not_to_run(each) for page in PAGES for each in samples(page)))
    assert used == set(NOT_RUN)


@pytest.mark.parametrize(
    ("shown", "printed"), [("0.5", "0.51"), ("a ... c", "a b"), ("b ...", "a b"), ("0.5", "015")]
)
def test_other_output_than_that_shown_is_caught(shown, printed):
    with pytest.raises(AssertionError):
        check_output(Sample(1, "sh", "", shown), printed)
    with pytest.raises(AssertionError):
        check_output(Sample(1, "python", f"print(x)  # {shown}"), printed)


@pytest.mark.thorough
def test_the_pictures_can_be_drawn(tmp_path):
    runpy.run_path(str(ROOT / "docs" / "draw_pictures.py"))["draw"](tmp_path)
    assert sorted(os.listdir(tmp_path)) == sorted(os.listdir(ROOT / "docs" / "pictures"))
