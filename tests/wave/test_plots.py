"""What `plot_field` draws, and where."""

import math

import numpy as np
import pytest

import undula
from wave_helpers import INTENSITY, make, speckle

pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    figures = []
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: figures.append(pyplot.gcf()))
    yield figures
    pyplot.close("all")


def images(figure):
    return [image for axes in figure.axes for image in axes.images]


def place_of_peak(image):
    values, (left, right, bottom, top) = image.get_array(), image.get_extent()
    row, column = np.unravel_index(values.argmax(), values.shape)
    assert image.origin == "lower"
    return (
        left + (column + 0.5) * (right - left) / values.shape[1],
        bottom + (row + 0.5) * (top - bottom) / values.shape[0],
    )


def test_a_beam_and_its_spectrum_are_where_they_belong(shown):
    simu = make(undula.NLSE, None, (8e-3, 5e-3), (5, 8))
    beam = np.exp(-((simu.XX - 2e-3) ** 2 + (simu.YY + 0.5e-3) ** 2) / 4e-6)
    beam = beam * np.exp(1j * (simu.Kx[2] * simu.XX + simu.Ky[-1] * simu.YY))
    figure = simu.plot_field(np.stack([beam, 0 * beam]), 0.01)
    strength, phase, spectrum = images(figure)
    assert place_of_peak(strength) == pytest.approx((2, -0.5))
    assert strength.get_array().max() == pytest.approx(1e-4 * INTENSITY)
    assert np.array_equal(phase.get_array(), np.angle(beam))
    assert place_of_peak(spectrum) == pytest.approx((math.tau / 4, -math.tau / 5))
    assert (figure.texts[0].get_text(), shown) == ("z = 10 mm", [figure])


def test_a_line_has_its_phase_unwrapped_and_a_run_can_plot(shown):
    simu = make(undula.CNLSE_1d, "cpu", 1e-3, (32,))
    simu.out_field(np.exp(1j * simu.Kx[[3, -2], None] * simu.X), 0, plot=True)
    phases = [axes.lines[0].get_ydata() for axes in shown[0].axes[1::2]]
    assert np.diff(phases) * 32 / math.tau == pytest.approx(np.repeat([[3], [-2]], 31, axis=1))


@pytest.mark.parametrize(
    ("kind", "window", "label"),
    [(undula.NLSE_3d, (1e-3, 8e-12), "t (ps)"), (undula.GPE_3d, 1e-3, "z (mm)")],
)
def test_a_volume_is_cut_through_its_middle(shown, kind, window, label):
    field = speckle((4, 6, 5))
    drawn = images(make(kind, None, window, field.shape).plot_field(field, 1e-3, show=False))
    assert np.array_equal(drawn[1].get_array(), np.angle(field[:, :, 2]))
    assert np.array_equal(drawn[3].get_array(), np.angle(field[2].T))
    assert (drawn[3].axes.get_ylabel(), shown) == (label, [])


def test_polaritons_keep_their_own_units():
    field, simu = speckle((2, 4, 4)), make(undula.DDGPE, None, 8, (4, 4))
    photons = images(simu.plot_field(field, 3))[2]
    assert np.allclose(photons.get_array(), abs(field[1]) ** 2)
    assert list(photons.get_extent()) == [-5, 3, -5, 3]
    with pytest.raises(undula.InputError, match=r"A has shape \(4, 4\)"):
        simu.plot_field(field[0], 3)
