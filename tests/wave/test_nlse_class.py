"""undula.NLSE as an object: its attributes, its reuse and its refusals."""

import copy
import math
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import undula
from wave_helpers import UNTRUSTED, distance, gaussian, power, run, solver, speckle

pytestmark = pytest.mark.filterwarnings(f"ignore:{UNTRUSTED}")  # speckle is not resolved

SHAPE = (16, 32)


def kerr_solver(backend="cpu", shape=SHAPE, **parameters):
    return solver(backend, 2e-3, shape, **{"n2": -1e-9, "power": 0.01} | parameters)


def test_arguments_and_grids():
    simu = undula.NLSE(20, 1.5, (8e-3, 3e-3), -1.6e-9, None, 0.01, 4, 3, 1e5, 0, 1e-6)
    assert (simu.alpha, simu.power, simu.n2, simu.L, simu.I_sat) == (20, 1.5, -1.6e-9, 0.01, 1e5)
    assert (simu.k, simu.delta_X, simu.delta_Y) == pytest.approx((math.tau * 1e6, 2e-3, 1e-3))
    assert pytest.approx([-4e-3, -2e-3, 0, 2e-3]) == simu.X
    assert pytest.approx([-1.5e-3, -0.5e-3, 0.5e-3]) == simu.Y
    assert simu.Kx * 8e-3 / math.tau == pytest.approx([0, 1, -2, -1])
    assert simu.Ky * 3e-3 / math.tau == pytest.approx([0, 1, -1])
    assert np.array_equal((simu.XX, simu.YY), np.meshgrid(simu.X, simu.Y))
    assert np.array_equal((simu.Kxx, simu.Kyy), np.meshgrid(simu.Kx, simu.Ky))


@pytest.mark.parametrize(
    ("attribute", "keyword", "value"),
    [
        ("n2", "n2", 2e-9),
        ("alpha", "alpha", 40),
        ("power", "power", 0.02),
        ("I_sat", "Isat", 1e3),
        ("L", "L", 4e-3),
        ("wl", "wvl", 1e-6),
        ("V", "V", 1e-5 * speckle(SHAPE)),
    ],
)
def test_assigned_parameter_acts_as_if_given_at_first(backend, attribute, keyword, value):
    simu, start = kerr_solver(backend, V=np.full(SHAPE, 1e-6j)), speckle(SHAPE)
    before = run(simu, start, 0.01, 4, normalize=True)
    setattr(simu, attribute, value)
    after = run(simu, start, 0.01, 4, normalize=True)
    fresh = kerr_solver(backend, **{"V": np.full(SHAPE, 1e-6j), keyword: value})
    assert distance(after, before) > 1e-3
    assert np.array_equal(after, run(fresh, start, 0.01, 4, normalize=True))


def test_k_and_delta_z_can_be_assigned_and_a_misspelling_cannot():
    simu = kerr_solver()
    simu.k, simu.delta_z = math.tau / 1e-6, 1e-4
    simu.out_field(speckle(SHAPE), 1e-3)
    assert simu.wl == pytest.approx(1e-6)
    assert (simu.last_run.steps, simu.last_run.delta_z) == (10, 1e-4)
    with pytest.raises(AttributeError):
        simu.Isat = 1e4


def test_backend_and_precision_change_between_runs(opencl):
    simu, start = kerr_solver("reference"), speckle(SHAPE)
    wanted = simu.out_field(start, 0.01)
    for name, ran in (("CL", opencl), ("numba", "cpu")):
        simu.backend = name
        for dtype, tolerance in ((np.complex64, 1e-5), (np.complex128, 1e-13)):
            assert distance(simu.out_field(start.astype(dtype), 0.01), wanted) < tolerance
            assert simu.backend == ran
            assert f"backend {ran}" in simu.explain()


def test_precision_is_that_of_the_arithmetic():
    start = speckle(SHAPE)
    single = kerr_solver(precision="single").out_field(start, 0.01)
    assert single.dtype == np.complex128
    assert 1e-9 < distance(single, kerr_solver().out_field(start, 0.01)) < 1e-5


def test_thread_count_changes_nothing():
    start = speckle((150, 200))
    one, three = (
        kerr_solver(shape=start.shape, threads=threads, alpha=20, Isat=1e3).out_field(start, 1e-3)
        for threads in (1, 3)
    )
    assert np.array_equal(one, three)


def test_input_of_any_layout_is_read_and_left_alone(fast_backend):
    simu, start = kerr_solver(fast_backend), speckle(SHAPE)
    wanted = simu.out_field(start, 0.01)
    start.flags.writeable = False
    for variant in (start, np.asfortranarray(start), start.astype(">c16")):
        assert np.array_equal(simu.out_field(variant, 0.01), wanted)
    assert np.array_equal(start, speckle(SHAPE))


@pytest.mark.parametrize("shape", [(), (32,), (1, 32), (16, 1)])
def test_potential_broadcasts(backend, shape):
    potential, start = 1e-5 * speckle(shape), speckle(SHAPE)
    small, whole = (
        run(kerr_solver(backend, V=values), start, 0.01, 3)
        for values in (potential, np.broadcast_to(potential, SHAPE))
    )
    assert np.array_equal(small, whole)


def test_zero_field_stays_zero_with_a_notice():
    with pytest.warns(undula.Notice, match="field is zero"):
        assert not kerr_solver().out_field(np.zeros(SHAPE, complex), 0.01).any()


def test_normalising_is_optional():
    simu, start = kerr_solver(), speckle(SHAPE)
    assert power(simu, simu.out_field(start, 0.01)) == pytest.approx(0.01)
    kept = simu.out_field(start, 0.01, normalize=False)
    assert power(simu, kept) == pytest.approx(power(simu, start))


def test_copies_pickles_and_threads_do_not_share_a_plan():
    simu = kerr_solver(shape=(128, 128))
    starts = [gaussian(simu, 1e-4 * (2 + i)) for i in range(6)]
    wanted = [simu.out_field(start, 0.01) for start in starts]
    for twin in (copy.copy(simu), copy.deepcopy(simu), pickle.loads(pickle.dumps(simu))):
        assert np.array_equal(twin.out_field(starts[0], 0.01), wanted[0])
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(simu.out_field, starts, [0.01] * 6)), wanted)


def test_interrupt_stops_an_endless_run(fast_backend):
    simu, start = kerr_solver(fast_backend), speckle(SHAPE)
    wanted = simu.out_field(start, 0.01)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            simu.out_field(start, 1, 1e-11)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert np.array_equal(simu.out_field(start, 0.01), wanted)


def with_value(value, row, column):
    field = speckle(SHAPE)
    field[row, column] = value
    return field


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"E_in": np.ones(SHAPE)}, TypeError, "E_in is float64"),
        ({"E_in": speckle((32, 16))}, ValueError, r"shape \(32, 16\).*\(16, 32\)"),
        ({"E_in": with_value(math.nan, 3, 20)}, ValueError, r"nan at \[3, 20\]"),
        ({"E_in": with_value(1e200, 0, 0)}, ValueError, "too strong"),
        ({"E_in": np.ma.masked_equal(with_value(0, 1, 1), 0)}, ValueError, "E_in has masked"),
        ({"z": -1}, ValueError, "z is .?-1"),
        ({"z": math.inf}, ValueError, "z is inf"),
        ({"delta_z": 0}, ValueError, "delta_z is 0"),
        ({"delta_z": math.nan}, ValueError, "delta_z is nan"),
        ({"delta_z": True}, TypeError, "delta_z is True.*old order"),
        ({"delta_z": np.False_}, TypeError, "plot=False"),
        ({"z": None}, TypeError, "z is None"),
        ({"splitting": None}, TypeError, "splitting is None"),
        ({"method": "euler"}, ValueError, "euler.*rk4"),
        ({"precision": "auto"}, ValueError, "old name for the splitting"),
        ({"precision": "double", "splitting": "lie"}, ValueError, "means splitting='strang'"),
        ({"E_in": speckle((0, *SHAPE))}, ValueError, "at least one point"),
        ({"callback": 3}, TypeError, "callback is 3"),
        ({"callback": [print, print], "callback_args": [()]}, ValueError, "1 item.* 2 callback"),
        ({"callback": [print], "callback_args": [3]}, TypeError, "give a tuple"),
        ({"callback_args": (1, 2)}, ValueError, "0 callback"),
        ({"splitting": "euler"}, ValueError, "euler.*strang"),
    ],
)
def test_bad_run_is_refused(arguments, error, message):
    with pytest.raises(error, match=message) as caught:
        kerr_solver().out_field(**{"E_in": speckle(SHAPE), "z": 0.01} | arguments)
    assert isinstance(caught.value, undula.Error)


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"V": np.zeros((32, 16))}, undula.InputError, r"potential has shape \(32, 16\)"),
        ({"V": with_value(complex(0, math.inf), 2, 5)}, undula.InputError, r"inf at \[2, 5\]"),
        ({"V": math.nan}, undula.InputError, "the potential is nan;"),
        ({"n2": np.zeros((4, 1, 1))}, undula.InputError, "n2"),
        ({"V": np.ma.masked_equal(with_value(0, 1, 1), 0)}, undula.InputError, "V has masked"),
        ({"n2": None}, TypeError, "n2 is None"),
        ({"n22": 0}, TypeError, "NLSE takes no argument 'n22'"),
        ({"I_sat": 1}, TypeError, "no argument 'I_sat'"),
        ({"X": 1}, TypeError, "no argument 'X'"),
        ({"k": 0}, undula.InputError, "k is 0"),
        ({"Isat": 0}, undula.InputError, "isat is 0"),
        ({"power": -1}, undula.InputError, "power is .?-1"),
        ({"shape": (0, 4)}, undula.InputError, "NY is 0"),
        ({"memory_limit": "4KiB"}, undula.LimitError, "32 x 16 points needs .* bytes"),
    ],
)
def test_bad_parameter_is_refused(parameters, error, message):
    with pytest.raises(error, match=message):
        kerr_solver(**parameters).out_field(speckle(SHAPE), 0.01)
