"""Public names are kept for good, and none is added by accident."""

import subprocess
import sys
from pathlib import Path

import pytest

import undula
from architecture import rules, surface

LIBRARIES = Path(undula.__file__).with_name("lib")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF symbols")


@pytest.mark.parametrize("name", surface.LISTS)
def test_the_surface_is_the_listed_one(name):
    found = surface.differences(surface.kept(name), surface.present(name))
    remedy = "if that is meant, run ./dev python tests/architecture/surface.py"
    assert not found, "\n".join([*found, remedy])


def symbols(library, which):
    listed = subprocess.check_output(["nm", "-D", which, library], text=True)
    return {line.split()[-1].partition("@")[0] for line in listed.splitlines()}


@on_linux
def test_the_shared_library_exports_what_the_headers_declare():
    assert symbols(LIBRARIES / "libundula.so", "--defined-only") == surface.c_functions()


@on_linux
def test_the_shared_library_calls_nothing_that_prints_exits_or_aborts():
    called = symbols(LIBRARIES / "libundula.so", "--undefined-only")
    assert "fopen" in called
    assert not called & rules.LOUD_SYMBOLS
    assert symbols(surface.PROGRAM, "--undefined-only") & rules.LOUD_SYMBOLS


@on_linux
def test_each_module_exports_one_symbol():
    for module in [*(LIBRARIES / "undula").glob("*.so"), undula._native.__file__]:
        assert len(symbols(module, "--defined-only")) == 1, module


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UNDULA_EINVAL = 2", "UNDULA_EINVAL = 8"),
        ("#define UNDULA_MAX_RANK 8", "#define UNDULA_MAX_RANK 9"),
        ("    int32_t threads;\n", ""),
        ("    double seconds;\n    int32_t threads;", "    int32_t threads;\n    double seconds;"),
        ("undula_version(void)", "undula_version(int form)"),
        ("/* ---- Ranks ---- */", "UNDULA_API int undula_helper(void);"),
    ],
)
def test_a_changed_header_is_found(old, new):
    header = (surface.ROOT / "include" / "undula" / "runtime.h").read_text("utf-8")
    before, after = (list(surface.declarations(h)) for h in (header, header.replace(old, new)))
    assert surface.differences(before, after)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (undula, "rank", lambda world=None: 0),
        (undula.Circuit, "helper", lambda self: 0),
        (undula.Periodogram, "length", 0),
    ],
)
def test_a_changed_package_is_found(owner, name, value, monkeypatch):
    monkeypatch.setattr(owner, name, value, raising=False)
    found = surface.differences(surface.kept("python"), surface.present("python"))
    assert any(line.startswith("new: ") and name in line for line in found)
