"""Real light curves, against what astropy, transitleastsquares and plain NumPy find in them."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import medfilt

import undula

TABLE = Path(os.environ.get("UNDULA_TEST_DATA", "")) / "period" / "data" / "expected.tsv"
ROWS = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else []
)
METHODS = {
    "BLS": {"method": "BLS", "wrap": "astropy"},
    "TLS-reference": {"method": "TLS", "algorithm": "hippke"},
    "GLS-offsets": {"method": "GLS"},
}
# docs/period/methods.md lists where Hippke's search departs from transitleastsquares, and why.
HIPPKE_DEPARTURES = {
    "power": {"rel": 0.005},
    "depth": {"rel": 0.002},
    "duration": {"rel": 0.1},
    "t0": {"abs": 0.011},  # about half of the longest cadence
}


def prepared(row):
    """The row's curve, as `periodogram` takes it."""
    error = "none" if row["error"] == "-" else row["error"]
    options = {"time": row["time"], "value": row["value"], "error": error, "quality": "none"}
    steps = row["preparation"].split(";")
    for step in steps:
        if "==" in step:
            options["band"], options["bands"] = step.split("==")
        elif step.startswith("bands:"):
            options["band"] = step.removeprefix("bands:")
    path = TABLE.with_name(row["file"])
    if not {"medfilt25", "median"} & set(steps):
        return path, options
    curve = undula.periodogram(path, period=[1.0], quiet=True, **options).curve
    value = 10 ** (-0.4 * curve.value) if "mag2flux" in steps else curve.value
    level = medfilt(value, 25) if "medfilt25" in steps else np.median(value)
    return (curve.time, value / level, None if curve.error is None else curve.error / level), {}


def within_last_digit(value, printed):
    digits, _, exponent = printed.partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return abs(value - float(printed)) <= 0.6 * unit + 1e-8 * abs(value)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['file'][:22]}-{row['method']}")
def test_the_row_is_reproduced(row, fast_backend):
    data, options = prepared(row)
    options |= METHODS.get(row["method"], {"method": row["method"]})
    if options["method"] in ("BLS", "TLS"):
        options["domain"] = "flux"
    limits = {"min_period": float(row["period_min"]), "max_period": float(row["period_max"])}
    result = undula.periodogram(data, backend=fast_backend, quiet=True, **limits, **options)
    peak = result.best_periods(1)[0]
    assert result.backend == fast_backend
    assert (result.n_samples, result.size) == (int(row["n_used"]), int(row["n_trials"]))
    assert within_last_digit(peak.period, row["best_period"])
    extras = dict(pair.split("=") for pair in row["extras"].split(";") if pair != "-")
    found = {"power": peak.power, **peak.extra}
    for name, printed in {"power": row["best_power"], **extras}.items():
        if row["method"] == "TLS-reference":
            assert found[name] == pytest.approx(float(printed), **HIPPKE_DEPARTURES[name])
        else:
            assert within_last_digit(found[name], printed), (name, found[name], printed)
