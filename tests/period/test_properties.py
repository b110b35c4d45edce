"""What must not change a search, on random curves with random options."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import undula
from seeds import SEEDS

TICK = 2.0**-24  # times and shifts are multiples of it, so that shifting rounds nothing
KINDS = ["GLS", "offsets", "perband", "flex", "MHAOV", "PDM", "CE", "String-Length"]
KINDS += ["BLS", "TLS", "hippke"]
# Twice what the manual allows one search, as a share of the highest power.
ERRORS = {"GLS": 1e-8, "MHAOV": 2e-7}
ROUNDING = 2e-9


def random_options(random, kind):
    def among(*values):
        return values[random.integers(len(values))]

    own = {
        "GLS": {"fit_mean": among(True, False), "fap_method": among("baluev", "davies", "naive")},
        "MHAOV": {"n_harmonics": among(1, 2, 3, 5)},
        "PDM": {"n_bins": among(2, 5, 10, 13), "n_covers": among(1, 3, 4)},
        "CE": {"n_phase_bins": among(4, 10, 13), "n_mag_bins": among(2, 5, 10)},
        "String-Length": {},
        "BLS": {"objective": among("snr", "likelihood"), "wrap": among("circular", "astropy")},
        "TLS": {"n_phase_bins": among(64, 100, 256), "n_durations": among(1, 3, 5)},
        "hippke": {"method": "TLS", "algorithm": kind, "transit_template": among("default", "box")},
    }
    bands = {"method": "GLS", "mb_model": kind, "mb_nterms_base": among(1, 2)}
    options = {"method": kind, "threads": among(1, 2, 3)} | own.get(kind, bands)
    if kind != "flex":
        options.pop("mb_nterms_base", None)
    if random.random() < 0.3:
        return options | {"period": random.uniform(0.7, 5, 150)}
    return options | {"min_period": random.uniform(0.7, 1.5), "max_period": random.uniform(3, 5)}


def random_curve(random, kind):
    """A wave and a dip, at distinct times: at random, by night, or on a cadence with gaps."""
    count, baseline = random.integers(90, 250), random.uniform(12, 30)
    time = [
        random.uniform(0, baseline, count),
        random.integers(0, baseline, count) + random.uniform(0, 0.4, count),
        random.choice(2 * count, count, replace=False) / 16,
    ][random.integers(3)]
    time = np.unique(np.round(time / TICK)) * TICK
    phase = time / random.uniform(1.5, 3) + random.random()
    error = random.uniform(0.002, 0.006, time.size)
    flux = 1 + 0.005 * np.sin(2 * np.pi * phase) - 0.02 * (phase % 1 < 0.06)
    curve = {"time": time, "flux": flux + random.normal(0, error), "flux_err": error}
    if kind in ("offsets", "perband", "flex") or (
        kind not in ("GLS", "TLS", "hippke") and random.random() < 0.3
    ):
        curve["band"] = random.permutation(time.size) % random.integers(2, 4)
        curve["flux"] *= 1 + curve["band"]
    return curve


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "backend",
    ["reference", "cpu", pytest.param("opencl", marks=pytest.mark.thorough)],
    indirect=True,
)
def test_the_origin_of_time_the_order_of_rows_and_the_units_change_nothing(backend, kind, seed):
    random = np.random.default_rng([seed, KINDS.index(kind)])
    curve, options = random_curve(random, kind), random_options(random, kind)
    options |= {"backend": backend, "quiet": True, "band": "band" if "band" in curve else None}
    plain = undula.periodogram(curve, **options)
    share = ERRORS.get(plain.method, ROUNDING)
    finite = np.isfinite(plain.power)
    assert np.ptp(plain.power[finite]) > 1e4 * share * plain.power[finite].max()

    def assert_same(columns, shift=0, scale=1, sureness=1):
        found = undula.periodogram(curve | columns, **options)
        assert_array_equal(found.frequency, plain.frequency)
        is_squared = options.get("objective") == "likelihood" or "band" in curve
        power = found.power / (sureness ** (1 + is_squared) if kind == "BLS" else 1)
        assert_allclose(power, plain.power, rtol=0, atol=share * abs(plain.power[finite]).max())
        peak, wanted = found.best_periods(1)[0], plain.best_periods(1)[0]
        if peak.period != wanted.period:  # as when a template holds the same points at both
            assert plain.power[plain.period == peak.period] == pytest.approx(
                wanted.power, rel=1e-14
            )
            return
        assert_allclose(
            peak.refined_period, wanted.refined_period, 0, 0.01 * np.nan_to_num(wanted.period_error)
        )
        if "t0" in wanted.extra:
            assert peak.extra["t0"] == pytest.approx(wanted.extra["t0"] + shift, abs=TICK, rel=0)
            depth = wanted.extra["depth"] * (1 if kind == "hippke" else scale)
            assert peak.extra["depth"] == pytest.approx(depth, rel=ROUNDING, abs=0)

    shift = np.round(random.choice([-1, 1]) * 10 ** random.uniform(0, 7) / TICK) * TICK
    assert_same({"time": curve["time"] + shift}, shift=shift)
    order = random.permutation(curve["time"].size)
    assert_same({name: column[order] for name, column in curve.items()})
    scale, sureness = 10 ** random.uniform(-30, 30), 10 ** random.uniform(-1, 1)
    scaled = {"flux": scale * curve["flux"], "flux_err": scale * curve["flux_err"]}
    assert_same(scaled, scale=scale)
    assert_same({"flux_err": curve["flux_err"] / sureness}, sureness=sureness)


@pytest.mark.parametrize(("kind", "seed"), [("TLS", 161), ("TLS", 185), ("hippke", 13)])
def test_rounding_does_not_choose_where_the_fit_of_a_transit_starts(kind, seed):
    """These have boxes that tie, or a point on the edge of a bin."""
    test_the_origin_of_time_the_order_of_rows_and_the_units_change_nothing("cpu", kind, seed)
