"""Settings and pictures in awkward cases."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import undula
from period.helpers import survey


def plotted(result):
    figure = Figure(figsize=(11, 3.6))
    result.plot(axes=figure.subplots(1, 2))
    FigureCanvasAgg(figure).draw()
    return figure.axes


@pytest.mark.parametrize("settings", [undula.BLSSettings, undula.TLSSettings])
def test_an_alias_tolerance_is_taken_with_a_notice(settings):
    with pytest.warns(undula.Notice, match="alias_freq_tolerance has no effect"):
        given = settings(alias_freq_tolerance=0.01, max_period_days=1)
    curve = survey(baseline=60)
    assert_array_equal(
        undula.periodogram(curve, settings.method, settings=given).power,
        undula.periodogram(curve, settings.method, max_period=1).power,
    )


def test_one_mapping_of_settings_serves_any_method_and_a_limit_overrides_its_rival():
    settings = {"GLS": undula.GLSSettings(maximum_frequency=3), "BLS": undula.BLSSettings()}
    for options, shortest in ({}, 1 / 3), ({"min_period": 2}, 2), ({"min_period": None}, 1 / 3):
        result = undula.periodogram(survey(), settings=settings, **options)
        assert result.min_period == pytest.approx(shortest, rel=1e-3)


@pytest.mark.parametrize("longest", [0.7, 2, 5, 150, 1e5])
def test_the_labels_of_periods_stay_apart(longest):
    axes = plotted(undula.periodogram(survey(), period=np.geomspace(0.2, longest, 99)))[0]
    labels = [label for label in axes.get_xticklabels(which="both") if label.get_text()]
    shown = [label for label in labels if 0.2 <= label.get_position()[0] <= longest]
    boxes = sorted((label.get_window_extent() for label in shown), key=lambda box: box.x0)
    assert len(boxes) >= 2 and all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_failed_measurements_do_not_flatten_the_fold_and_an_eclipse_stays(cli, tmp_path):
    time, value, error = survey()
    value[:3], error[:3] = [1e12, -1e9, 18], [1e10, 1e9, 0.1]
    label = "magnitude (2 uncertain point(s) lie outside)"
    axes = plotted(undula.periodogram((time, value, error)))[1]
    assert axes.get_ylabel() == label
    assert axes.get_ylim() == pytest.approx((18.15, 14.5), abs=0.2)

    np.savetxt(tmp_path / "star", np.transpose([time, value, error]), header="time mag magerr")
    cli("period", tmp_path / "star", "--plot", tmp_path / "plot.svg")
    assert {label, "15", "18"} <= set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
