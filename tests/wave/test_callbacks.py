"""Callbacks from Python: a user's own, the built-in ones, and the polaritons' drive and noise."""

import functools
import math
import signal
import time

import numpy as np
import pytest

import undula
from undula import DDGPE, _wave_run
from wave_helpers import INTENSITY, K, distance, intensity, make, run, solver, speckle

# The grids are far too coarse for their random fields.
pytestmark = pytest.mark.filterwarnings("ignore::undula.Notice")

SHAPE = (64, 64)
FLAT = np.ones((4, 4), complex)


def kerr(backend="cpu", shape=SHAPE, **parameters):
    return solver(backend, 0.01, shape, **{"n2": 1e-9, "alpha": 20} | parameters)


def flat_beam(**parameters):
    """1e4 W/m^2, whose phase turns by 80.55 rad/m."""
    return solver("cpu", 0.01, FLAT.shape, **{"n2": 1e-9} | parameters)


def test_a_callback_sees_every_step(fast_backend):
    simu, start, seen = kerr(fast_backend), 1e3 * speckle(SHAPE), []

    def watch(own, field, z, i, label):
        seen.append((own, field.copy(), z, i, label, own.delta_z))

    last = simu.out_field(
        start, 2.5e-3, 1e-3, False, "strang", "split_step", False, False, watch, ["a"]
    )
    assert [row[2:] for row in seen] == [
        (z, i, "a", 1e-3) for i, z in enumerate([1e-3, 2e-3, 2.5e-3])
    ]
    assert seen[0][0] is simu
    assert distance(seen[1][1], run(simu, start, 2e-3, 2)) < 1e-13
    assert np.array_equal(seen[2][1], last)


def test_edits_and_assignments_take_effect_at_once(fast_backend):
    potential, start = 1e-5 * speckle(SHAPE).real, 1e3 * speckle(SHAPE)

    def change(simu, field, z, i):
        if i == 1:
            field[:10] = 0
            simu.n2, simu.V, simu.k, simu.power = -2e-9, potential, 1e7, 5

    changed = run(kerr(fast_backend), start, 4e-3, 4, normalize=True, callback=change)
    simu = kerr(fast_backend)
    half = run(simu, start, 2e-3, 2, normalize=True)
    change(simu, half, 0, 1)
    assert distance(changed, run(simu, half, 2e-3, 2)) < 1e-13


def test_a_potential_may_be_edited_in_place_or_change_its_kind():
    potential = np.zeros((4, 4))

    def change(simu, field, z, i):
        potential[:] = 1e-5
        if i in (1, 2):
            simu.V = (lambda z: 2e-5) if i == 1 else 4e-5

    field = run(flat_beam(n2=0, V=potential), FLAT, 4e-3, 4, callback=change)
    assert np.angle(field) == pytest.approx(K / 2 * 1e-3 * (0 + 1e-5 + 2e-5 + 4e-5))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_step_is_returned_or_assigned(sign):
    places = []

    def change(simu, field, z, i):
        places.append(z)
        if i == 2:
            simu.delta_z = 3e-3
        return {0: np.float64(2e-3), 1: True, 3: field}.get(i)

    simu = flat_beam()
    field = simu.out_field(FLAT, 0.012, sign * 1e-3, callback=change)
    assert places == pytest.approx([1e-3, 3e-3, 5e-3, 8e-3, 11e-3, 12e-3])
    assert np.angle(field) == pytest.approx(sign * K * 1e-5 * 0.012)
    assert simu.delta_z == 3e-3


@pytest.mark.parametrize(
    ("callback", "message"),
    [
        (lambda *_: 0, "delta_z is 0"),
        (lambda *_: math.nan, "delta_z is nan"),
        (lambda *_: -1e-3, "same sign"),
        (lambda simu, *_: setattr(simu, "NX", 8), "changed NX"),
        (lambda simu, *_: setattr(simu, "n2", np.ones(3)), r"n2 has shape \(3,\)"),
        (undula.sample(0, []), "every is 0"),
        (undula.sample(2, [None]), "1 row.* step 2 needs row 1"),
        (undula.adapt_delta_z_to_error(bounds=(2, 1)), "lower bound first"),
    ],
)
def test_a_callbacks_mistake_is_an_error(callback, message):
    with pytest.raises(undula.InputError, match=message):
        flat_beam().out_field(FLAT, 0.01, 1e-3, callback=callback)


@pytest.mark.parametrize("error", [KeyError("own"), KeyboardInterrupt(), SystemExit(3)])
def test_an_exception_comes_back_whole(error):
    def fail(simu, field, z, i):
        if i == 2:
            raise error

    simu = flat_beam()
    wanted = simu.out_field(FLAT, 0.01)
    with pytest.raises(type(error)) as caught:
        simu.out_field(FLAT, 0.01, callback=fail)
    assert caught.value is error
    assert error.__context__ is None
    assert caught.traceback[-1].name == "fail"
    assert simu.last_run is None
    assert np.array_equal(simu.out_field(FLAT, 0.01), wanted)


def test_ctrl_c_stops_a_run_with_callbacks():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for attempt in range(20):  # so that it strikes at many places
            deadline = time.monotonic() + 5
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 2e-3 + 1e-4 * attempt)
                flat_beam(V=lambda z: z).out_field(
                    FLAT,
                    1,
                    1e-11,
                    callback=lambda *_, end=deadline: 1 / (time.monotonic() < end) and None,
                )
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_a_callback_may_run_its_own_solver():
    def again(simu, field, z, i):
        field[:] = simu.out_field(field, 2e-3, 1e-3)
        assert simu.delta_z == 5e-3

    field = flat_beam().out_field(FLAT, 0.01, 5e-3, callback=again)
    assert np.angle(field) == pytest.approx(K * 1e-5 * 0.014)


def test_built_in_callbacks_fetch_only_when_they_look(monkeypatch):
    fetched, fetch = set(), _wave_run.Run.fetch
    monkeypatch.setattr(
        _wave_run.Run, "fetch", lambda own: fetched.add(own.step.index) or fetch(own)
    )
    simu, start = kerr(Isat=1e4), 1e3 * speckle((3, *SHAPE))
    fields, indices = np.zeros((3, *start.shape), complex), np.zeros((3, *start.shape))
    norms, each = np.zeros(3), np.zeros((2, 3))
    callbacks = [
        undula.sample,
        undula.norm,
        undula.evaluate_delta_n,
        undula.norm(every=6, out=each),
    ]
    arguments = [(4, fields), (4, norms), (4, indices), ()]
    run(simu, start, 0.01, 10, callback=callbacks, callback_args=arguments)
    assert fetched == {0, 4, 6, 8}
    for row, steps in enumerate((1, 5, 9)):
        wanted = run(simu, start, steps * 1e-3, steps)
        assert distance(fields[row], wanted) < 1e-13
        assert norms[row] == pytest.approx(np.sum(abs(wanted) ** 2))
        assert distance(indices[row], 1e-9 / (1 / intensity(wanted) + 1e-4)) < 1e-13
    assert each[0] == pytest.approx(np.sum(abs(fields[0]) ** 2, axis=(1, 2)))


def test_built_in_callbacks_see_an_earlier_edit_and_work_outside_a_run():
    def halve(simu, field, z, i):
        field /= 2

    norms = np.zeros(2)
    run(flat_beam(), FLAT, 1e-3, 2, callback=[halve, undula.norm(1, norms)])
    assert norms == pytest.approx([4, 1])
    undula.callbacks.norm(None, FLAT, 0, 5, 5, norms)
    assert norms == pytest.approx([4, 16])


def test_the_index_of_coupled_beams_includes_the_other():
    simu = make(undula.CNLSE_1d, "cpu", 1, (4,), n2=2, n22=3, n12=5, Isat=1, I_sat2=4)
    field = np.sqrt([[1 / INTENSITY] * 4, [2 / INTENSITY] * 4])
    out = np.zeros((1, 2, 4))
    undula.evaluate_delta_n(simu, field, 0, 0, 1, out)
    assert out[0, :, 0] == pytest.approx([(2 + 10) / 2.5, (6 + 5) / 2.5])


@pytest.mark.parametrize(
    ("kind", "shape", "response"),
    [
        (undula.NLSE, (6, 8), {"nl_length": 2e8}),
        (undula.NLSE, (6, 8), {"nl_kernel": abs(speckle((3, 4)))}),
        (undula.NLSE_3d, (6, 8, 5), {"nl_length": 2e8}),
        (undula.NLSE_3d, (6, 8, 5), {"nl_kernel": abs(speckle((6, 3)))}),
        (undula.CNLSE_1d, (8,), {"nl_length": 2e8, "n12": 3e-9}),
    ],
)
def test_the_index_is_the_one_that_a_non_local_medium_applies(kind, shape, response):
    """In a box so wide that nothing diffracts."""
    window = (1e9, 1) if kind is undula.NLSE_3d else 1e9
    simu = make(kind, "cpu", window, shape, n2=1e-9, Isat=3, L=1, **response)
    start = 30 * speckle((2, *simu._components, *shape))
    index = np.zeros((2, *start.shape))
    field = run(simu, start, 2, 2, callback=undula.evaluate_delta_n(1, index))
    assert distance(K * index[0], np.angle(field / start)) < 1e-12
    assert not index[1].any()


def test_the_nonlinear_phase_holds_back_no_step_beyond_the_medium():
    log = []
    flat_beam(L=2e-3).out_field(FLAT, 0.02, 1e-3, callback=undula.adapt_delta_z(1, log))
    assert log == pytest.approx([1e-3, 1e-3, 0.018])


@pytest.mark.parametrize(("alpha", "step"), [(0, 1 / (12 * K * 1e-5)), (100, 0.025 / 100)])
def test_the_step_follows_the_nonlinear_phase_up_to_the_limit(alpha, step):
    log = []
    arguments = {"callback": undula.adapt_delta_z, "callback_args": (1, log)}
    flat_beam(alpha=alpha).out_field(FLAT, 0.01, 1e-4, **arguments)
    assert log[:3] == pytest.approx([1e-4, step, step])
    assert sum(log) == pytest.approx(0.01)


def test_the_step_follows_the_error():
    width = 1 / (K * 1e-2)
    simu, z = make(undula.NLSE_1d, "cpu", 60 * width, (128,), n2=1e-9), K * width**2
    start, log = math.sqrt(1e5 / INTENSITY) / np.cosh(simu.X / width) + 0j, []
    adapt = functools.partial(undula.adapt_delta_z_to_error, tolerance=1e-6, delta_z=log)
    field = run(simu, start, z, 1000, callback=adapt, callback_args=())
    assert log[:22] == pytest.approx([z / 1000] + [z / 500] * 20 + [z / 250])
    step = log[-2]
    gap = distance(run(simu, field, step, 1), run(simu, field, step, 2))
    assert gap == pytest.approx(0.9**3 * 1e-6, rel=0.2)
    with pytest.raises(undula.InputError, match="needs a run"):
        undula.adapt_delta_z_to_error(simu, start, 0, 0)


def cavity(shape=(4, 6), **parameters):
    medium = {"gamma": 1, "g": 0.1, "omega": 7.75, "omega_exc": 2270, "omega_cav": 2267.4}
    return make(DDGPE, "cpu", shape[::-1], shape, **medium | {"k_z": 27} | parameters)


def test_the_drive_is_the_same_by_every_route():
    drive = speckle((4, 6)), speckle(11), speckle((3, 1, 1)), np.arange(11.0)
    simu, empty, seen = cavity(delta_z=0.01), np.zeros((3, 2, 4, 6), complex), np.zeros(11)
    wanted = empty
    for i, step in enumerate([0.01] * 10 + [0.005]):
        wanted = simu.out_field(wanted, step, None, step)
        wanted[:, 1] -= 1j * step * (drive[0] * drive[1][i] + drive[2] * drive[3][i])

    def wrapped(*arguments):
        DDGPE.laser_excitation(*arguments)

    for function in (None, simu.laser_excitation, wrapped):
        given = {"callback": [undula.norm], "callback_args": [drive, (1, seen)]}
        assert distance(simu.out_field(empty, 0.105, function, **given), wanted) < 1e-13
        assert seen[-1] == pytest.approx(np.sum(abs(wanted) ** 2))
        with pytest.raises(undula.InputError, match=r"pump_\w+ has 11 "):
            simu.out_field(empty, 0.2, function, callback_args=[drive])
    named = dict(zip(("pump", "pump_profile", "probe", "probe_profile"), drive, strict=True))
    for given in (
        {"callback_args": drive},
        named | {"callback": undula.norm, "callback_args": (1, seen)},
    ):
        assert distance(simu.out_field(empty, 0.105, **given), wanted) < 1e-13
    with pytest.raises(undula.InputError, match="pump is given twice"):
        simu.out_field(empty, 0.1, callback_args=[drive], pump=1)

    DDGPE.laser_excitation(simu, empty, 0.03, 2, *drive)
    assert empty[:, 1] == pytest.approx(-0.01j * (drive[0] * drive[1][2] + drive[2] * 2))
    assert not empty[:, 0].any()


def test_noise_goes_to_the_kernels_and_repeats_by_its_seed():
    simu, empty = cavity(delta_z=0.1), np.zeros((2, 4, 6), complex)
    old = simu.out_field(empty, 1, None, callback=[simu.add_noise], callback_args=[(), (0.5,)])
    assert old.all()
    assert np.array_equal(old, simu.out_field(empty, 1, noise=0.5, seed=simu.last_run.seed))


def test_noise_from_a_wrapper_or_alone_has_the_same_strength():
    def wrapped(*arguments):
        DDGPE.add_noise(*arguments, 2)

    simu = cavity((128, 128), gamma2=4, omega=0, g=0, delta_z=1e-4)
    empty = np.zeros((2, 128, 128), complex)
    field = simu.out_field(empty, 3e-4, callback=wrapped)
    assert np.array_equal(
        field, simu.out_field(empty, 3e-4, callback=wrapped, seed=simu.last_run.seed)
    )
    kernels = simu.out_field(empty, 3e-4, noise=2)
    for _ in range(3):
        DDGPE.add_noise(simu, empty, 0, 0, 2)
    for noisy in (field, kernels, empty):
        assert noisy.view(float).var(axis=(1, 2)) == pytest.approx([3e-4, 12e-4], rel=0.06)


def test_the_pump_frequency_is_a_view_of_the_detuning():
    simu = cavity(detuning=0.26)
    lower = (2270 + 2267.4) / 2 - math.hypot(2.6, 7.75) / 2
    assert (simu.omega_pump, simu.gamma2, simu.g2) == pytest.approx((lower + 0.26, 1, 0))
    simu.omega, simu.gamma, simu.g = 0, 0, 0
    simu.omega_pump, simu.g2, simu.gamma2 = 2268, 0.3, 0
    field = simu.out_field(np.ones((2, 4, 6), complex), 0.5)[:, 0, 0]
    assert np.angle(field) == pytest.approx([-0.5 * 2, 0.5 * (0.6 + 0.3)])


@pytest.mark.parametrize("make_solver", [flat_beam, cavity])
def test_a_stopped_run_resumes_with_its_step_numbers(tmp_path, make_solver):
    simu, seen = make_solver(), []
    start = speckle(simu._components + simu._grid_shape)

    def stop_once(simu, field, z, i):
        seen.append(i)
        if len(seen) == 4:
            raise KeyboardInterrupt

    saving = {"checkpoint": tmp_path / "run", "checkpoint_seconds": 0, "callback": stop_once}
    with pytest.raises(KeyboardInterrupt):
        run(simu, start, 6e-3, 6, **saving)
    resumed = run(simu, start, 6e-3, 6, **saving)
    assert simu.last_run.resumed_at == pytest.approx(3e-3)
    assert seen == [0, 1, 2, 3, 3, 4, 5]
    assert distance(resumed, run(simu, start, 6e-3, 6)) < 1e-13
