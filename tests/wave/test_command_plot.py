"""undula wave --plot."""

import base64
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest

from wave_helpers import INTENSITY, speckle

SVG = "{http://www.w3.org/2000/svg}"
BLANK = 255


@pytest.fixture
def plot(cli, tmp_path):
    """The panels of the picture of a field, by their titles."""

    def draw(field, arguments):
        np.save(tmp_path / "in.npy", field)
        files = "--input in.npy --plot field.svg --z 0 --quiet"
        cli("wave", *files.split(), *arguments.split(), cwd=tmp_path)
        panels = ElementTree.parse(tmp_path / "field.svg").getroot().findall(SVG + "g")
        return [(texts(panel, "font-size")[0], panel) for panel in panels]

    return draw


def texts(panel, attribute="x"):
    return [text.text for text in panel.iter(SVG + "text") if attribute in text.attrib]


def decoded(panel):
    """The shades of its picture, with the first row at the bottom, and their colours."""
    link = panel.find(SVG + "image").get("{http://www.w3.org/1999/xlink}href")
    png, chunks = base64.b64decode(link.split(",")[1], validate=True)[8:], {}
    while png:
        end = 8 + int.from_bytes(png[:4], "big")
        assert zlib.crc32(png[4:end]) == int.from_bytes(png[end : end + 4], "big")
        chunks[png[4:8]], png = png[8:end], png[end + 4 :]
    width, height = struct.unpack(">II", chunks[b"IHDR"][:8])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, width + 1)
    return rows[::-1, 1:], np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)[:BLANK]


def assert_shows(panel, shares):
    assert decoded(panel)[0] == pytest.approx(np.clip(shares, 0, 1) * 255 - 0.5, abs=0.501)


def assert_pair_shows(panels, field):
    assert_shows(panels[0][1], abs(field / abs(field).max()) ** 2)
    assert_shows(panels[1][1], np.angle(field) / (2 * np.pi) + 0.5)


def test_plane_shows_intensity_phase_and_spectrum_of_the_first_member(plot):
    field = speckle((3, 9, 14))
    field *= np.sqrt(5.5e4 / INTENSITY) / abs(field[0]).max()
    panels = plot(field, "--window 4e-3,2e-3")
    assert [title for title, _ in panels[:2]] == ["intensity (W/cm²)", "phase (rad)"]
    assert_pair_shows(panels, field[0])
    spectrum = abs(np.fft.fftshift(np.fft.fft2(field[0])))
    assert_shows(panels[2][1], 1 + np.log10(spectrum / spectrum.max()) / 6)
    assert {"x (mm)", "y (mm)"} < set(texts(panels[0][1]))
    assert texts(panels[0][1], "class")[-1] == "5"
    image = panels[0][1].find(SVG + "image")
    assert int(image.get("width")) == 2 * int(image.get("height"))


def test_each_component_has_a_row(plot):
    field = speckle((2, 6, 5))
    panels = plot(field, "--solver cnlse --window 1e-4")
    assert panels[2][0] == "component 2: intensity (W/cm²)"
    assert "x (µm)" in texts(panels[2][1])
    assert_pair_shows(panels[:2], field[0])
    assert_pair_shows(panels[2:], field[1])


def test_volume_shows_its_middle_planes(plot):
    field = speckle((6, 7, 9))
    panels = plot(field, "--solver nlse_3d --window 1e-3,2e-11")
    assert_pair_shows(panels[:2], field[:, :, 4])
    assert_pair_shows(panels[2:], field[3].T)
    assert "t (ps)" in texts(panels[2][1])


def test_line_has_its_phase_unwrapped(plot):
    field = 1e4 * np.exp(1j * np.linspace(-42, 42, 200)) * np.hanning(202)[1:-1] ** 0.1
    panels = dict(plot(field, "--solver gpe_1d --window 2e-5"))
    assert {"-40", "40"} < set(texts(panels["unwrapped phase (rad)"]))
    assert "100" in texts(panels["density (1/µm)"])


def test_line_has_no_phase_across_a_dark_gap(plot):
    panels = plot(np.repeat([1, 0, 1j], 20), "--solver nlse_1d --window 1")
    assert [len(panel.findall(f"{SVG}path[@class='line']")) for _, panel in panels] == [1, 2]


def test_large_grid_keeps_a_small_file_and_its_narrowest_peak(plot, tmp_path):
    field = speckle((700, 1000)).astype(np.complex64)
    field[601, 133] = 100
    shades = decoded(plot(field, "--window 1")[0][1])[0]
    assert np.argwhere(shades > 10).tolist() == [[275, 42]]
    assert (tmp_path / "field.svg").stat().st_size < 400_000


def test_darkness_has_no_phase(plot):
    panels = plot(np.zeros((1, 1)), "--solver gpe --window 1")
    assert [decoded(panel)[0].item() for _, panel in panels] == [0, BLANK, 0]


def test_colours_are_even(plot):
    """Judged in CIELAB, which is not the space that they are made in."""

    def lab(panel):
        rgb = decoded(panel)[1] / 255
        light = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
        to_xyz = np.array(
            [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
        )
        x, y, z = np.cbrt(light @ to_xyz.T / to_xyz.sum(1)).T
        return np.c_[116 * y - 16, 500 * (x - y), 200 * (y - z)][::15]

    rising, cyclic = (lab(panel) for _, panel in plot(np.ones((2, 2)), "--window 1")[:2])
    gains = np.diff(rising[:, 0])
    assert gains == pytest.approx(gains.mean(), rel=0.15)
    steps = np.linalg.norm(cyclic - np.roll(cyclic, 1, 0), axis=1)
    assert steps == pytest.approx(steps.mean(), rel=0.35)
