"""What all methods share in Python, and the calls that a script written for cuPeriod makes."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import survey

NAMES = ["GLS", "BLS", "PDM", "CE", "STRINGLENGTH", "MHAOV", "TLS"]
CURVE = survey(baseline=60)
LIMITS = {"min_period": 0.6, "max_period": 1.0}


def test_a_script_for_cuperiod_runs(tmp_path):
    import undula as cup

    time, mag, error = CURVE
    result = cup.periodogram((time, mag, error), "gls")
    assert_allclose(result.best_period(), 0.731, rtol=0.002)
    assert [p.rank for p in result.best_periods(10)] == list(range(1, 11))
    assert result.best_periods(1)[0].extra.get("fap") < 1e-50
    assert result.frequency.shape == result.power.shape

    dips = 1 - 0.5 * (time % 3.1 < 0.3) + 0.01 * (mag - 15)
    frame = pd.DataFrame({"when": time, "light": dips, "flux_err": error})
    columns = cup.ColumnMap(time="when", value="light", error="flux_err")
    result = cup.periodogram(frame, "BLS", columns=columns, domain=cup.Domain.FLUX)
    assert_allclose(result.best_period(), 3.1, rtol=0.005)

    green, red = cup.LightCurve(*CURVE), cup.LightCurve.from_arrays(*survey(baseline=60, seed=2))
    results = cup.periodogram(green, ["GLS", "BLS"])
    assert len(results["BLS"].best_periods(5, alias_diverse=True)) == 5

    bands = cup.MultiBandLightCurve.from_light_curves({"g": green, "r": red})
    frame = pd.DataFrame({"mjd": time, "mag": mag, "magerr": error, "band": ["g", "r"] * 150})
    frame.to_parquet(tmp_path / "star.parquet")
    from_file = cup.MultiBandLightCurve.from_file(tmp_path / "star.parquet", band_column="band")
    settings = cup.GLSSettings(mb_model="flex")
    for data in (from_file, bands):
        result = cup.periodogram(data, "GLS", settings=settings)
        assert_allclose(result.best_period(), 0.731, rtol=0.002)
    noise = cup.multiband_fap(bands, settings, n_bootstrap=199)
    assert noise.fap(result.best_periods(1)[0].power) == 1 / 200
    assert 0 < noise.level(0.01) < 0.2

    summary = cup.batch_periodograms(
        str(tmp_path / "*.parquet"), "GLS", band_column="band", workers=2, sink=tmp_path / "out.csv"
    )
    assert (summary.n_done, summary.n_failed) == (1, 0)


def test_the_methods_are_listed_alike_in_python_and_on_the_command_line(cli):
    methods = undula.list_methods()
    assert [m.name for m in methods] == NAMES
    assert [m.name for m in methods if m.objective_sense == "min"] == ["PDM", "CE", "STRINGLENGTH"]
    assert [m.name for m in methods if m.natural_domain == "flux"] == ["BLS", "TLS"]
    assert [m.name for m in methods if not m.supports_multiband] == ["TLS"]
    assert (
        {"reference", "cpu"} <= set(methods[0].available_backends) <= set(methods[0].all_backends)
    )
    printed = [json.loads(line) for line in cli("methods", "--json").stdout.splitlines()]
    assert [(m["name"], tuple(m["options"])) for m in printed] == [
        (m.name, m.options) for m in methods
    ]
    assert all(name in cli("methods").stdout for name in NAMES)


def test_a_list_of_methods_gives_each_its_own_options():
    settings = {"ce": undula.CESettings(n_phase_bins=7, n_peaks=3, batch_periods=9)}
    results = undula.periodogram(
        CURVE, ["pdm", "C.E.", "PDM"], settings=settings, n_bins=5, **LIMITS
    )
    assert list(results) == ["PDM", "CE"] and "ce" in results and "GLS" not in results
    for name, options in (("PDM", {"n_bins": 5}), ("CE", {"n_phase_bins": 7})):
        alone = undula.periodogram(CURVE, name, **LIMITS, **options)
        assert_array_equal(results[name].power, alone.power)
    assert [len(peaks) for peaks in results.best_periods().values()] == [10, 3]


def test_an_option_of_another_method_gets_a_notice_or_is_refused():
    for method in ("GLS", ["GLS", "CE"]):
        with pytest.warns(undula.Notice, match="n_bins has no effect.*PDM") as notices:
            undula.periodogram(CURVE, method, n_bins=5, **LIMITS)
        assert len(notices) == 1
    with pytest.raises(undula.InputError, match="GLSSettings has no field 'n_bins'"):
        undula.GLSSettings(n_bins=5)
    with pytest.raises(undula.InputError, match="PDMSettings are no settings for GLS"):
        undula.periodogram(CURVE, settings=undula.PDMSettings())
    with pytest.raises(undula.UnknownMethodError, match="several methods"):
        undula.periodogram(CURVE, "gls,pdm")


def test_a_keyword_overrides_settings_under_any_of_its_names():
    settings = undula.BLSSettings(min_period_days=0.9, max_period_days=1)
    result = undula.periodogram(CURVE, "BLS", settings=settings, min_period=0.8)
    assert_allclose([result.min_period, result.max_period], [0.8, 1], rtol=1e-3)


@pytest.mark.parametrize("method", ["GLS", "PDM"])
def test_downsampling_keeps_the_best_of_each_block(method):
    result = undula.periodogram(CURVE, method, frequency=np.linspace(1, 2, 600))
    best = np.min if result.objective_sense == "min" else np.max
    frequency, power = result.downsample(20)
    assert_array_equal(power, best(result.power.reshape(20, 30), axis=1))
    assert 1 / result.best_period() in frequency
    assert_array_equal(result.downsample(), [result.frequency, result.power])


def test_a_result_becomes_plain_data_and_outlives_its_curve():
    result = undula.periodogram(undula.LightCurve(*CURVE, meta={"id": 7}), "BLS", **LIMITS)
    plain = json.loads(json.dumps(result.to_dict(n_best=2, include_raw=True)))
    assert [peak["rank"] for peak in plain["peaks"]] == [1, 2]
    assert plain["power"] == list(result.power) and plain["max_period"] == 1
    assert result.meta == {"id": 7}
    flux = result.curve.value
    del result
    assert_allclose(flux / flux[0], 10 ** (-0.4 * (CURVE[1] - CURVE[1][0])))


def test_the_default_grid_of_fold_methods_goes_by_the_median_gap():
    time = np.sort(CURVE[0])
    baseline, highest = np.ptp(time), 2.5 / np.median(np.diff(time))
    result = undula.periodogram(CURVE, "CE")
    assert result.size == 1 + np.ceil((highest - 1 / baseline) * 5 * baseline)

    bursts = (np.arange(20)[:, None] * 50.3 + np.arange(3) * 1e-5).ravel()
    result = undula.periodogram((bursts, np.sin(bursts)), "CE")
    assert_allclose(result.baseline / result.min_period, 1e5, rtol=1e-5)


def test_short_bands_are_left_out_and_tls_takes_one():
    few = undula.LightCurve(*(column[:5] for column in CURVE))
    bands = undula.MultiBandLightCurve({"u": few, "g": undula.LightCurve(*CURVE)})
    with pytest.warns(undula.Notice, match='left out band "u": it has 5 point'):
        result = undula.periodogram(bands, "PDM", **LIMITS)
    assert_array_equal(result.power, undula.periodogram(CURVE, "PDM", **LIMITS).power)
    with pytest.raises(undula.InputError, match="TLS searches one band"):
        undula.periodogram(bands, "TLS")
    with pytest.raises(undula.InsufficientDataError, match="needs a band with 12"):
        undula.periodogram(
            undula.MultiBandLightCurve(dict.fromkeys("ugriz", few)), "PDM", quiet=True
        )
