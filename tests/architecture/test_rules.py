"""The source keeps to docs/architecture.md."""

import re
from pathlib import Path

import pytest

from architecture import rules

ROOT = Path(__file__).parents[2]


def test_the_source_keeps_the_rules():
    files = [path for top in ("src", "include") for path in (ROOT / top).rglob("*.*")]
    assert len(files) > 500
    names = {path: path.relative_to(ROOT).as_posix() for path in files}
    found = [
        line for path in files for line in rules.violations(names[path], path.read_text("utf-8"))
    ]
    assert not found, "\n".join(found)


def test_the_layers_are_those_of_the_page():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    cells = re.findall(r"^\| (`(?:src|include)/\w+`[^|]*)\|", page, re.MULTILINE)
    assert [set(re.findall(r"/(\w+)`", cell)) for cell in reversed(cells)] == rules.LAYERS


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("src/runtime/a.c", '#include "period/grid.h"', "higher layer"),
        ("src/base/a.c", "#include <runtime/job.h>", "higher layer"),
        ("include/undula/a.h", '#include "base/status.h"', "higher layer"),
        ("src/wave/run/a.c", '#  include "circuit/model.h"', "another solver"),
        ("src/wave/a.c", '#include "undula/period_curve.h"', "not its own"),
        ("src/runtime/a.c", '#include "undula/undula.h"', "not its own"),
        ("src/wave/a.c", '#include "wave/../period/grid.h"', "not named from"),
        ("src/wave/a.kernel", '#include "drivers/host.h"', "only through its module"),
        ("src/drivers/hip/a.c", '#include "runtime/job.h"', "does not see"),
        ("src/drivers/hip/a.c", '#include "wave/grid.h"', "higher layer"),
        ("src/drivers/hip/a.c", '#include "drivers/cuda/session.h"', "another driver"),
        ("src/runtime/a.c", "#include <CL/cl.h>", "for a driver"),
        ("src/period/a.kernel", "#ifdef __CUDA_ARCH__", "vendor CUDA"),
        ("src/circuit/a.c", 'if (!strcmp(name, "metal")) slow();', "vendor metal"),
        ("src/formats/a.c", 'fprintf(stderr, "%s", why);', "stderr"),
        ("src/suite/a.c", 'if (x) printf ("done");', "printf"),
        ("src/wave/a.c", "fwrite(x, 1, 1, stdout);", "stdout"),
        ("src/drivers/metal/a.m", "assert(x);", "assert"),
        ("src/base/a.c", "if (!x) abort();", "abort"),
        ("src/extras/a.c", "", "no layer"),
    ],
)
def test_a_breach_is_found(name, text, complaint):
    [found] = rules.violations(name, text)
    assert complaint in found


def test_comments_messages_and_longer_words_are_no_breach():
    text = '/* PoCL would abort(). */ hippke(snprintf(x), "use cuda or exit(1)", link->exit(2));'
    assert not list(rules.violations("src/period/a.c", text))
