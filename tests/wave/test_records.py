"""Snapshots and measures are where they say they are, and leave the run alone."""

import numpy as np
import pytest

import undula
from wave_helpers import SPLITTINGS, K, distance, intensity, make, run, speckle

SCHEMES = [{"splitting": name} for name in SPLITTINGS] + [{"method": "RK4"}]
MEDIA = {
    "local": {},
    "non-local": {"nl_length": 1e-4},
    "absorber": {"absorber": 0.1, "L": 4.5e-3},
}


def beam_in_a_cell(backend, **more):
    simu = make(undula.NLSE_1d, backend, 4e-3, (256,), n2=-1e-9, alpha=60, Isat=1e4, **more)
    return simu, 4e3 * np.exp(-((simu.X / 3e-4) ** 2) + 1e4j * simu.X)


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_planes_are_where_they_were_asked_for(backend, splitting):
    simu = make(undula.NLSE_1d, backend, 1e-2, (256,), alpha=100)
    start = np.ones(256)
    end = run(simu, start, 0.01, 10, splitting, snapshots=[0.01, 0, 3.7e-3, 0])
    planes = simu.last_run.snapshots
    assert np.mean(abs(planes) ** 2, axis=1) == pytest.approx(np.exp([-1, 0, -0.37, 0]), rel=1e-13)
    assert np.array_equal(planes[0], end)
    assert np.array_equal(planes[1], start)
    assert simu.last_run.steps == 10


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("scheme", SCHEMES, ids=str)
def test_a_snapshot_is_a_shorter_run_and_records_change_nothing(scheme, medium):
    simu, start = beam_in_a_cell("cpu", quiet=True, **MEDIA[medium])
    places = [1e-4, 3e-3, 3.3e-3, 3.4e-3, 4.5e-3, 7.77e-3]

    def reach(z, **more):
        return simu.out_field(start, z, 5e-4, normalize=False, **scheme, **more)

    watched = reach(0.01, snapshots=places, measure_every=3)
    planes = simu.last_run.snapshots
    assert distance(watched, reach(0.01)) < 1e-14
    for z, plane in zip(places, planes, strict=True):
        assert distance(plane, reach(z)) < 1e-14


def test_records_change_nothing_on_any_backend(backend):
    simu, start = beam_in_a_cell(backend, nl_length=1e-4)
    watched = run(simu, start, 0.01, 10, snapshots=[3e-3, 3.3e-3], measure_every=1)
    assert distance(watched, run(simu, start, 0.01, 10)) < 1e-14


def test_records_change_neither_noise_nor_controlled_steps():
    cavity = make(undula.DDGPE, "cpu", 64, (16, 16), gamma=1, g=0.1, omega=2)
    drive = {"pump": 1.0, "pump_profile": np.arange(10.0), "noise": 1, "seed": 5}
    drive |= {"laser_excitation": None}
    start, records = np.zeros((2, 16, 16)), {"snapshots": [0.3, 0.55], "measure_every": 4}
    assert distance(*(run(cavity, start, 1, 10, **drive, **more) for more in (records, {}))) < 1e-14

    simu, start = beam_in_a_cell("cpu")
    controlled = {"splitting": "strang", "tolerance": 1e-7, "normalize": False}
    plain = simu.out_field(start, 0.01, **controlled)
    watched = simu.out_field(start, 0.01, snapshots=[4e-3], measure_every=2, **controlled)
    assert np.array_equal(watched, plain)
    assert distance(simu.last_run.snapshots[0], run(simu, start, 4e-3, 400)) < 1e-5


def test_snapshots_within_one_exact_step_follow_the_closed_form(backend):
    simu = make(undula.NLSE_1d, backend, 4e-3, (256,))
    rayleigh, places = K * 1e-4**2 / 2, np.linspace(0, 2, 7)
    simu.out_field(
        np.exp(-((simu.X / 1e-4) ** 2)) + 0j,
        2 * rayleigh,
        normalize=False,
        snapshots=places * rayleigh,
    )
    q = 1 + 1j * places[:, None]
    assert simu.last_run.steps == 1
    assert distance(simu.last_run.snapshots, np.exp(-((simu.X / 1e-4) ** 2) / q) / q**0.5) < 1e-13


@pytest.mark.parametrize(("dtype", "error"), [(np.complex64, 2e-6), (np.complex128, 1e-12)])
@pytest.mark.parametrize(
    ("kind", "window", "shape", "axes"),
    [
        (undula.CNLSE_1d, (2e-3,), (3, 2, 256), (-1,)),
        (undula.NLSE, (2e-3, 3e-3), (2, 64, 64), (-1, -2)),
        (undula.NLSE_3d, (2e-3, 3e-3, 1e-9), (16, 16, 16), (-2, -3, -1)),
    ],
)
def test_measures_are_those_of_the_snapshots(backend, kind, window, shape, axes, dtype, error):
    grid = tuple(range(-len(axes), 0))
    simu = make(kind, backend, window, shape[grid[0] :], alpha=30)
    places = [0, 3e-3, 6e-3, 7e-3]
    run(simu, speckle(shape), 7e-3, 7, dtype=dtype, snapshots=places, measure_every=3)
    kept, light = simu.last_run, intensity(simu.last_run.snapshots)
    assert kept.z == pytest.approx(places, rel=1e-15)
    assert kept.power == pytest.approx(light.mean(grid) * np.prod(window), rel=error, abs=0)
    assert kept.peak == pytest.approx(light.max(grid), rel=error, abs=0)
    for number, (axis, width) in enumerate(zip(axes, window, strict=True)):
        x = (np.arange(shape[axis]) / shape[axis] - 0.5).reshape([-1] + [1] * (-1 - axis))
        centre = (light * x).sum(grid) / light.sum(grid)
        spread = np.sqrt((light * x**2).sum(grid) / light.sum(grid) - centre**2)
        assert kept.centre[..., number] / width == pytest.approx(centre, abs=error)
        assert kept.width[..., number] / width == pytest.approx(spread, abs=error)


def test_a_run_of_no_length_has_one_row_and_a_dark_plane_no_centre():
    simu = make(undula.CNLSE_1d, "cpu", 1.0, (8,))
    start = np.array([[1] * 8, [0] * 8], complex)
    simu.out_field(start, 0, normalize=False, snapshots=[0], measure_every=1)
    kept = simu.last_run
    assert np.array_equal(kept.snapshots, [start])
    assert kept.z.tolist() == [0]
    assert np.isnan(kept.centre).ravel().tolist() == [False, True]
    assert kept.power[0, 1] == 0


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ({"snapshots": [0.02]}, "beyond the run's end"),
        ({"snapshots": [-1e-3]}, "snapshots"),
        ({"snapshots": [np.nan]}, "snapshots"),
        ({"measure_every": 0}, "measure_every"),
    ],
)
def test_bad_records_are_refused(records, message):
    with pytest.raises(undula.InputError, match=message):
        run(*beam_in_a_cell("cpu"), 0.01, 10, **records)
