"""Pictures of a search, as SVG from the command line and from matplotlib."""

import re
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import undula
from period.helpers import survey

matplotlib.use("agg")
SVG = "{http://www.w3.org/2000/svg}"
WIDTH, HEIGHT = 460, 280
ODD_NAME = "<b>&$\\frac$\x01"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def transits():
    time = 2_457_000 + np.arange(2000) / 100
    noise = np.random.default_rng(1).normal(0, 1e-4, time.size)
    return time, 1 - 0.01 * (abs((time - time[0]) % 2.5 - 1) < 0.1) + noise


def draw(cli, path, curve, header, *flags):
    np.savetxt(path, np.transpose(curve), header=header)
    cli("period", path, "--plot", path.with_name("plot.svg"), *flags)
    return ElementTree.parse(path.with_name("plot.svg")).getroot()


def texts(figure):
    return [text.text for text in figure.iter(f"{SVG}text")]


def paths(figure, kind):
    return [path.get("d") for path in figure.iter(f"{SVG}path") if path.get("class") == kind]


def dots(path):
    """As shares of the panel, from its lower left corner."""
    x, y = np.array(re.findall(r"M([\d.]+) ([\d.]+)", path), float).T
    return x / WIDTH, 1 - y / HEIGHT


def test_svg_keeps_the_peak_of_a_long_spectrum_and_folds_at_it(cli, tmp_path):
    curve = survey()
    figure = draw(
        cli, tmp_path / "a", curve, "time mag magerr", "--min-period=0.02", "--max-period=20"
    )
    assert (tmp_path / "plot.svg").stat().st_size < 60_000
    columns = [
        np.array(re.findall(r"-?[\d.]+", part), float)
        for part in paths(figure, "line")[0].split("L")
    ]
    top = min(columns[:-1], key=lambda column: column[1:].min())
    assert_allclose(0.02 * 1000 ** (top[0] / WIDTH), 0.731, rtol=0.01)

    phase, height = dots(paths(figure, "dots")[0])
    angle = 2 * np.pi * (phase + (curve[0].min() - 2_458_000) / 0.731)
    assert np.corrcoef(height, np.sin(angle))[0, 1] < -0.9  # the faint side is down


def test_svg_has_a_row_for_each_method_and_a_transit_in_the_middle(cli, tmp_path):
    figure = draw(
        cli, tmp_path / "a", transits(), "time flux", "--method=pdm,bls", "--min-period=2"
    )
    assert {"PDM (lower is better)", "BLS (higher is better)"} <= set(texts(figure))
    phase, height = dots(paths(figure, "dots")[1])
    assert_allclose(
        [phase[height < 0.5].min(), phase[height < 0.5].max()], [0.46, 0.54], atol=0.006
    )


@pytest.mark.parametrize("scale", [0, 1e-300, 1e300])
def test_svg_has_finite_numbers_whatever_the_values(cli, tmp_path, scale):
    time, value, _ = survey()
    draw(cli, tmp_path / "a", (time, scale * value), "time flux", "--frequency=0,1.368")
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "plot.svg").read_text())


def test_names_stay_text_in_svg(cli, tmp_path):
    path = tmp_path / f"{ODD_NAME}\udcff.csv"
    rows = [
        f"{t},{y},{('<i>&amp;', 'g')[j % 2]}"
        for j, (t, y) in enumerate(zip(*survey()[:2], strict=True))
    ]
    path.write_text("\n".join(["time,mag,band", *rows]))
    cli("period", path.name, "--band=band", "--plot", tmp_path / "plot.svg", cwd=tmp_path)
    found = texts(ElementTree.parse(tmp_path / "plot.svg").getroot())
    assert {"<b>&$\\frac$\ufffd\ufffd.csv", "<i>&amp;", "g"} <= set(found)


def test_matplotlib_shows_the_spectrum_and_the_fold():
    curve = survey()
    result = undula.periodogram(curve, min_period=0.05)
    spectrum, folded = result.plot().axes
    period, power = spectrum.lines[-1].get_data()
    assert power.size < result.size and power.max() == result.power.max()
    assert_allclose(period[power.argmax()], 0.731, rtol=0.005)
    assert folded.yaxis_inverted()

    phase, value = result.plot(1.5).axes[1].lines[0].get_data()
    assert_allclose([phase, value], [(curve[0] - curve[0].min()) / 1.5 % 1, curve[1]])
    with pytest.raises(undula.InputError, match="cannot fold at a period of 0"):
        result.plot(0)


def test_matplotlib_centres_a_transit_and_takes_panels():
    from matplotlib import pyplot

    results = undula.periodogram(transits(), ["PDM", "BLS"], min_period=2, domain="flux")
    figure, axes = pyplot.subplots(2, 2)
    assert results.plot(axes=axes) is figure
    phase, flux = axes[1, 1].lines[0].get_data()
    assert_allclose(
        [phase[flux < 0.995].min(), phase[flux < 0.995].max()], [-0.04, 0.04], atol=0.006
    )
    with pytest.raises(undula.InputError, match="give 4"):
        results.plot(axes=axes[0])


def test_names_stay_text_in_matplotlib():
    bands = {ODD_NAME: undula.LightCurve(*survey()), "_g": undula.LightCurve(*survey(seed=2))}
    figure = undula.periodogram(undula.MultiBandLightCurve(bands)).plot()
    figure.canvas.draw()
    shown = [text.get_text() for text in figure.axes[1].get_legend().get_texts()]
    assert shown == ["<b>&\\$\\frac\\$\ufffd", "_g"]


def test_a_constant_curve_has_nothing_to_fold():
    result = undula.periodogram((survey()[0], np.ones(300)), quiet=True)
    assert result.plot().axes[1].get_title() == "no peak to fold at"


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"undula\[plot\]"):
        undula.periodogram(survey()).plot()
