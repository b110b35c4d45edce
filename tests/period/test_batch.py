"""Many curves from Python: the engine, its inputs and its rows."""

import io
import math
import signal
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from period.helpers import astropy_model, survey
from undula import batch_periodograms as batch

METHODS = ["GLS", "BLS", "PDM", "CE", "String-Length", "MHAOV", "TLS"]
GRID = np.linspace(0.2, 2, 700)


def star(seed, points=80):
    return survey(points, baseline=40 + seed % 7, period=0.7 + 0.01 * (seed % 50), seed=seed)


def stars(count):
    return [star(seed) for seed in range(count)]


def assert_same_rows(found, wanted):
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(wanted), check_exact=True)


def test_rows_have_astropys_peaks_in_the_order_given(backend):
    curves = stars(12)
    summary = batch(curves, frequency=GRID, backend=backend, n_best=2)
    assert (summary.n_inputs, summary.n_done, summary.n_failed, summary.n_skipped) == (12, 12, 0, 0)
    assert [row["key"] for row in summary.rows] == list(map(str, range(12)))
    for row, curve in zip(summary.rows, curves, strict=True):
        power = astropy_model(*curve).power(GRID, method="slow")
        assert row["best_period"] == row["period_1"] == 1 / GRID[power.argmax()]
        assert row["power_1"] == pytest.approx(power.max(), abs=1e-8)
        assert (row["method"], row["backend"], row["n_samples"]) == ("GLS", backend, 80)
        assert (row["min_period"], row["max_period"], row["n_trials"]) == (0.5, 5, 700)
        assert row["baseline"] == np.ptp(curve[0])
        assert 0 <= row["fap_1"] < row["fap_2"] <= 1


@pytest.mark.filterwarnings("ignore::undula.Notice")
@pytest.mark.parametrize(
    ("method", "options"), [*((name, {}) for name in METHODS), ("TLS", {"algorithm": "hippke"})]
)
def test_a_row_holds_all_that_a_peak_does(method, options):
    time, magnitude, error = star(1, 300)
    curve = (time, 10 ** (-0.4 * (magnitude - 15)), error)
    options |= {"min_period": 1, "max_period": 2, "domain": "flux"}
    peaks = undula.periodogram(curve, method, **options).best_periods(2)
    (row,) = batch([curve], method, n_best=2, **options).rows
    assert len(peaks) == row["n_peaks"] > 0
    for peak in peaks:
        names = ["period", "frequency", "power", "refined_period", "period_error"]
        wanted = {name: getattr(peak, name) for name in names} | peak.extra
        assert_allclose([row[f"{name}_{peak.rank}"] for name in wanted], [*wanted.values()], 1e-8)
        assert tuple(row[f"flags_{peak.rank}"].split()) == peak.flags


def test_numbers_survive_as_text():
    random = np.random.default_rng(0)
    frequency = np.r_[
        10 ** random.uniform(-8, 3, 40_000), 2.0 ** np.arange(-20, 10), 0.1, 1e-4, 100
    ]
    frequency = np.unique([*frequency, *np.nextafter(frequency[-33:], 0), *frequency.round(3)])
    found = batch([star(0, 12)], frequency=frequency, store_raw=True, downsample_points=10**6)
    assert_array_equal(found.rows[0]["pgram_frequency"], frequency)


@pytest.mark.parametrize(("method", "best"), [("GLS", np.argmax), ("String-Length", np.argmin)])
def test_store_raw_keeps_the_best_of_each_block(method, best):
    power = undula.periodogram(star(0), method, frequency=GRID).power.reshape(70, 10)
    (row,) = batch([star(0)], method, frequency=GRID, store_raw=True, downsample_points=70).rows
    kept = 10 * np.arange(70) + best(power, axis=1)
    assert_array_equal(row["pgram_frequency"], GRID[kept])
    assert_allclose(row["pgram_power"], power.ravel()[kept], atol=1e-9)


def test_any_thread_count_gives_the_same_rows():
    curves = [star(seed, 4000 if seed % 29 == 3 else 50) for seed in range(60)]
    options = {"method": ["GLS", "String-Length"], "frequency": np.linspace(0.2, 2, 3000)}
    options["n_best"] = 2
    alone = batch(curves, workers=1, **options).rows
    assert [row["method"] for row in alone[:2]] == ["GLS", "STRINGLENGTH"]
    for workers in (2, 5):
        assert_same_rows(batch(curves, workers=workers, **options).rows, alone)


def test_each_method_has_its_own_settings():
    settings = {
        "GLS": undula.GLSSettings(min_period=0.3, fit_mean=False),
        "BLS": undula.BLSSettings(min_period_days=2, max_period_days=3),
    }
    gls, bls = batch([star(0)], ["GLS", "BLS"], settings=settings, n_best=1).rows
    assert (gls["min_period"], bls["min_period"]) == pytest.approx((0.3, 2), rel=0.01)
    assert gls["settings"] == "min_period=0.3 n_best=1 fit_mean=false"
    assert list(gls) == list(bls)
    assert math.isnan(gls["depth_1"])
    assert bls["depth_1"] > 0


def test_bad_curves_stop_nothing(backend, tmp_path):
    time, value, error = star(0)
    lopsided = (time, value, np.r_[1e-30, error[1:]])  # refused only once it runs
    curves = [star(0), star(1, 4), (time, value[1:]), tmp_path / "absent", 7, lopsided, star(2)]
    summary = batch(curves, frequency=GRID, backend=backend)
    assert [row["key"] for row in summary.rows] == ["0", "6"]
    assert [key for key, _ in summary.errors] == ["1", "2", "absent", "4", "5"]
    assert (summary.n_inputs, summary.n_done, summary.n_failed) == (7, 2, 5)
    assert "needs 10 usable points" in summary.errors[0][1]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"min_period": 3, "max_period": 2}, undula.InputError, "period"),
        ({"min_periud": 3}, undula.InputError, "did you mean min_period"),
        ({"method": "gls,abc"}, undula.UnknownMethodError, "abc"),
        ({"backend": "opencl:99"}, undula.BackendUnavailableError, "opencl"),
        ({"sink": "out.csv", "store_raw": True}, undula.InputError, "jsonl"),
    ],
)
def test_a_bad_option_fails_at_once(options, kind, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curve = undula.LightCurve(*star(0))
    left = iter(range(10**4))
    with pytest.raises(kind, match=message):
        batch((curve for _ in left), **options)
    assert next(left) < 5000
    assert not list(tmp_path.iterdir())


def test_a_generator_is_pulled_as_its_curves_are_done(tmp_path):
    journal = tmp_path / "out.csv.undula-journal"
    curve = undula.LightCurve(*star(0, 100_000))
    lags = []

    def curves():
        for index in range(60):
            lags.append(index - (journal.read_text().count("\n") - 1))
            yield curve

    batch(curves(), period=[0.5, 0.7, 1.1], refine=False, sink=tmp_path / "out.csv", workers=2)
    assert max(lags) < 10  # of 3 MB each
    assert len(pd.read_csv(tmp_path / "out.csv")) == 60


def test_notices_stay_in_their_rows_and_do_not_flood():
    time, value, error = star(0)
    gappy = (time, np.r_[np.nan, value[1:]], error)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        rows = batch([star(1), *[gappy] * 40], frequency=GRID).rows
    assert rows[0]["notices"] == ""
    assert all("left out 1 " in row["notices"] for row in rows[1:])
    assert [str(each.message)[:3] for each in told] == ["1: ", "2: ", "3: ", "4: ", "5: ", "35 "]
    assert told[0].filename == __file__


def test_a_constant_curve_has_a_row_without_peaks():
    (row,) = batch([(star(0)[0], np.ones(80))], n_best=1, quiet=True).rows
    assert (row["n_peaks"], row["flags_1"]) == (0, None)
    assert math.isnan(row["best_period"])
    assert "no period to find" in row["notices"]


def test_every_kind_of_input(tmp_path):
    frames = {
        f"s{seed}": pd.DataFrame(dict(zip(["time", "mag", "mag_err"], star(seed), strict=True)))
        for seed in range(3)
    }
    folder = tmp_path / "stars"
    folder.mkdir()
    for key, frame in frames.items():
        frame.to_csv(folder / f"{key}.csv", index=False)
        frame.to_parquet(tmp_path / f"{key}.parquet")
    table = pd.concat(frame.assign(id=key) for key, frame in frames.items()).sort_index(
        kind="stable"
    )
    table.to_csv(tmp_path / "all.csv", index=False)
    table.to_parquet(tmp_path / "all.pq")
    wanted = [undula.periodogram(star(seed), frequency=GRID).best_period() for seed in range(3)]
    for inputs in (
        frames,
        frames.items(),
        ((key, undula.LightCurve.from_dataframe(frame)) for key, frame in frames.items()),
        folder,
        f"{folder}/s?.csv",
        f"{tmp_path}/**/s*.csv",
        f"{tmp_path}/*.parquet",
        sorted(folder.iterdir()),
        (table, "id"),
        (tmp_path / "all.csv", "id"),
        (str(tmp_path / "all.pq"), "id"),
    ):
        rows = batch(inputs, frequency=GRID).rows
        assert {row["key"]: row["best_period"] for row in rows} == dict(
            zip(frames, wanted, strict=True)
        )
    assert batch([]).rows == []
    with pytest.raises(FileNotFoundError, match="no file matches"):
        batch(f"{folder}/*.dat")
    with pytest.raises(undula.InputError, match="needs its ids"):
        batch(table)


def test_a_device_takes_many_curves_at_once(cli, opencl, tmp_path):
    for seed in range(8):
        np.savetxt(tmp_path / f"{seed}.dat", np.c_[star(seed)])
    arguments = ["period", tmp_path, "--min-period", 0.5, "--explain"]
    printed = cli(*arguments, "--backend", opencl).stdout
    assert printed.count("8 curves went to the device together") == 8


def test_a_curve_that_a_device_declines_goes_to_the_cpu_alone(cli, opencl, tmp_path):
    for seed in range(8):
        np.savetxt(tmp_path / f"{seed}.dat", np.c_[star(seed, 60_000 if seed == 2 else 80)])
    arguments = ["period", tmp_path, "--min-period", 0.5, "--backend", opencl, "--method", "pdm"]
    done = cli(*arguments, env={"UNDULA_DEVICE_LIMITS": "memory=500KiB"})
    assert ["cpu)" in line for line in done.stdout.splitlines()] == [k == 2 for k in range(8)]
    assert done.stderr.count("running on cpu") == 1


@pytest.mark.parametrize(("kind", "shown"), [(list, "%|"), (iter, " rows")])
def test_a_terminal_shows_progress(kind, shown, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("undula._options._SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(sys, "stderr", Terminal())
    curves = [star(0, 2000)] * 8
    slow = {"method": "String-Length", "frequency": np.linspace(0.2, 2, 6000), "workers": 1}
    batch(kind(curves[:1]), quiet=True, **slow)
    assert sys.stderr.getvalue() == ""
    batch(kind(curves), **slow)
    assert shown in sys.stderr.getvalue()


LONG = """
import numpy as np, undula
random = np.random.default_rng(0)
curves = [undula.LightCurve(*random.random((2, points))) for points in (20, 10**5, 10**5)]
print(flush=True)
undula.batch_periodograms(curves * {copies}, frequency=random.random(10**6), workers=2)
"""


@pytest.mark.parametrize("copies", [1, 1000])
def test_ctrl_c_stops_it(copies):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LONG.format(copies=copies)], **pipes) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=10)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()
