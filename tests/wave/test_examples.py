"""Each example runs without a notice, draws its picture, and prints what theory says."""

import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "wave"


# Thomas-Fermi leaves out kinetic energy, and point vortices leave out sound and the cores' size.
@pytest.mark.parametrize(
    ("name", "error"),
    [("soliton", 1e-4), ("scan", 1e-4), ("ground_state", 5e-3), ("vortex_pair", 3e-2)],
)
def test_an_example_agrees_with_theory(name, error, tmp_path, monkeypatch, capsys):
    matplotlib = pytest.importorskip("matplotlib")
    matplotlib.use("agg")
    picture = tmp_path / "picture.png"
    monkeypatch.setattr("sys.argv", [name, str(picture)])
    figure = runpy.run_path(str(EXAMPLES / f"{name}.py"))["figure"]
    matplotlib.pyplot.close(figure)
    pairs = re.findall(r"([\d.]+) \D*; theory ([\d.]+)", capsys.readouterr().out)
    assert pairs
    for found, theory in pairs:
        assert float(found) == pytest.approx(float(theory), rel=error)
    assert picture.read_bytes().startswith(b"\x89PNG")
