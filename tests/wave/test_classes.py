"""The interface that the wave classes share, and the names that each has of its own."""

import copy
import gc
import inspect
import json
import math
import os
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import undula
from undula import _wave_environment, _wave_solver
from wave_helpers import INTENSITY, K, distance, gaussian, make, run, solver, speckle

# The grids are far too coarse for their random fields.
pytestmark = pytest.mark.filterwarnings("ignore::undula.Notice")

LIGHT = "Isat nl_length wvl"
ORDERS = {
    "NLSE": f"alpha power window n2 V L NX NY {LIGHT}",
    "NLSE_1d": f"alpha power window n2 V L NX {LIGHT}",
    "NLSE_3d": f"alpha energy window n2 D0 vg V L NX NY NZ {LIGHT}",
    "CNLSE": f"alpha power window n2 n12 V L NX NY {LIGHT} omega",
    "CNLSE_1d": f"alpha power window n2 n12 V L NX {LIGHT} omega",
    "GPE": "gamma N window g V m NX NY sat nl_length",
    "GPE_1d": "gamma N window g V m NX sat nl_length",
    "GPE_3d": "gamma N window g V m NX NY NZ sat nl_length",
    "DDGPE": "gamma power window g omega T omega_exc omega_cav detuning k_z V g12 NX NY Isat "
    "nl_length",
}
BEAM = {"n2": 1e-9, "alpha": 10}
ATOMS = {"g": 1e-8, "N": 100, "gamma": 10}
# The window, the field's shape, the distance, and parameters under which a run does something.
CASES = {
    "NLSE": (1e-2, (4, 6), 0.01, BEAM),
    "NLSE_1d": (1e-2, (6,), 0.01, BEAM | {"power": 100}),
    "NLSE_3d": ((1e-2, 1e-9), (4, 6, 5), 0.01, BEAM | {"energy": 1e-9, "D0": 1e-19}),
    "CNLSE": (1e-2, (2, 4, 6), 0.01, BEAM | {"n12": 3e-10, "omega": 50}),
    "CNLSE_1d": (1e-2, (2, 6), 0.01, BEAM | {"n12": 3e-10, "power": 100}),
    "GPE": (1e-4, (4, 6), 0.01, ATOMS),
    "GPE_1d": (1e-4, (6,), 0.01, ATOMS | {"g": 1e-4}),
    "GPE_3d": (1e-4, (4, 6, 5), 0.01, ATOMS | {"g": 1e-12}),
    "DDGPE": (20, (2, 4, 6), 0.5, {"g": 0.1, "gamma": 0.3, "omega": 2, "g12": 0.05}),
}


def case(name, **changes):
    window, shape, z, parameters = CASES[name]
    grid = shape[1:] if name.startswith(("C", "DD")) else shape
    return (
        make(getattr(undula, name), "cpu", window, grid, **parameters | changes),
        speckle(shape),
        z,
    )


def advance(simu, start, z):
    return run(simu, start, z, 4, normalize=True)


@pytest.mark.parametrize("name", ORDERS)
def test_arguments_come_in_the_known_order(name):
    kind = getattr(undula, name)
    assert list(inspect.signature(kind).parameters)[:-1] == [*ORDERS[name].split(), "backend"]
    assert kind.__module__ == "undula.wave"
    wanted = "E_in z delta_z plot splitting method verbose normalize callback callback_args"
    if name == "DDGPE":
        wanted = "E_in t laser_excitation delta_z plot splitting verbose callback callback_args"
    taken = list(inspect.signature(kind.out_field).parameters.values())[1:]
    assert [each.name for each in taken if each.kind != each.KEYWORD_ONLY] == wanted.split()


@pytest.mark.parametrize("name", CASES)
def test_copies_and_dictionaries_give_the_same_run(name):
    simu, start, z = case(name, nl_length=1e-5, delta_z=1e-3, absorber=0.2)
    wanted = advance(simu, start, z)
    described = json.loads(json.dumps(simu.to_dict()))
    assert described["format_version"] == 1
    for twin in (
        type(simu).from_dict(described),
        pickle.loads(pickle.dumps(simu)),
        copy.copy(simu),
    ):
        assert twin.to_dict() == simu.to_dict()
        assert np.array_equal(advance(twin, start, z), wanted)
        twin.nl_length = 0
    assert simu.nl_length == 1e-5


def test_a_dictionary_keeps_arrays_and_second_components_and_is_checked():
    simu, start, z = case("CNLSE", V=1e-5 * speckle((4, 6)), k2=1e7, power2=3)
    described = simu.to_dict()
    assert np.array_equal(
        *(advance(s, start, z) for s in (undula.CNLSE.from_dict(described), simu))
    )
    assert not np.shares_memory(described["V"], simu.V)
    with pytest.raises(undula.InputError, match="format_version is 2"):
        undula.CNLSE.from_dict(described | {"format_version": 2})
    with pytest.raises(undula.InputError, match="solver is 'CNLSE', not NLSE"):
        undula.NLSE.from_dict(described)


class Labelled(undula.NLSE):
    def __init__(self, label, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.label = label


def test_a_subclass_has_attributes_of_its_own():
    twin = copy.deepcopy(Labelled("cell", 0, 1, 1e-2, 1e-9, None, 0, 4, 4))
    assert (twin.label, twin.n2, twin.to_dict()["solver"]) == ("cell", 1e-9, "NLSE")


def test_grids_of_one_and_three_axes():
    line = make(undula.NLSE_1d, None, 1e-3, (8,))
    assert pytest.approx(np.arange(-4, 4) * 1.25e-4) == line.X
    assert not hasattr(line, "Y")
    pulse = make(undula.NLSE_3d, None, (6, 8, 10), (2, 3, 4))
    assert (pulse.delta_X, pulse.delta_Y, pulse.delta_T) == (2, 4, 2.5)
    assert list(pulse.T) == [-5, -2.5, 0, 2.5]
    assert pulse.Omega * 10 / math.tau == pytest.approx([0, 1, -2, -1])
    assert np.array_equal((pulse.XX, pulse.YY, pulse.TT), np.meshgrid(pulse.X, pulse.Y, pulse.T))
    cloud = make(undula.GPE_3d, None, (6, 10), (2, 3, 4))
    assert cloud.window == (6, 6, 10)
    wavenumbers = np.meshgrid(cloud.Kx, cloud.Ky, cloud.Kz)
    assert np.array_equal((cloud.Kxx, cloud.Kyy, cloud.Kzz), wavenumbers)
    assert np.array_equal(cloud.ZZ, pulse.TT)
    with pytest.raises(undula.InputError, match="1 value; give a width and a duration"):
        pulse.window = 1


def test_each_beam_has_its_own_parameters():
    simu = make(undula.CNLSE, "cpu", 0.01, (4, 4), n2=1e-9, alpha=3, power=2, Isat=1e5, wvl=1e-6)
    assert (simu.n22, simu.alpha2, simu.power2, simu.I_sat2, simu.k2) == (1e-9, 3, 2, 1e5, simu.k)
    simu.alpha, simu.alpha2, simu.power, simu.k, simu.k2 = 0, 0, 1, K, 7e6
    simu.n12, simu.n22, simu.I_sat2 = 5e-10, -2e-9, 4e4
    assert simu.k2 == 7e6
    field = simu.out_field(np.ones((2, 4, 4), complex), 0.01)[:, 0, 0]
    saturation = 1 + 1e4 / 1e5 + 2e4 / 4e4
    phases = np.array([K * (1e-5 + 1e-5), 7e6 * (-4e-5 + 5e-6)]) * 0.01 / saturation
    assert field == pytest.approx(np.sqrt([1e4, 2e4]) * np.exp(1j * phases) / INTENSITY**0.5)
    simu.alpha2 = 100
    simu.I_sat = simu.I_sat2 = math.inf
    field = simu.out_field(np.ones((2, 4, 4), complex), 0.01)[:, 0, 0]
    assert INTENSITY * abs(field) ** 2 == pytest.approx([1e4, 2e4 / math.e])


def test_a_condensate_has_its_own_names():
    simu = make(undula.GPE, "cpu", 1e-4, (4, 4))
    simu.N, simu.g, simu.sat, simu.V, simu.m = 100, 1e-8, 2e10, 7.0, 1e-26
    wave = np.exp(1j * simu.Kx[1] * simu.XX)
    frequency = 100 / 1.5 + 7 + 1.054571817646e-34 * simu.Kx[1] ** 2 / 2e-26
    assert distance(simu.out_field(wave, 0.01), 1e5 * wave * np.exp(-0.01j * frequency)) < 1e-10
    simu.gamma, simu.sat = 100, math.inf
    assert abs(simu.out_field(wave, 0.01)) ** 2 == pytest.approx(1e10 / math.e)


@pytest.mark.parametrize("name", CASES)
def test_none_is_no_default(name):
    simu = case(name)[0]
    optional = {"V", "nl_kernel", "absorber_rate", "threads", "memory_limit", "quiet", "vg"}
    optional |= {"profile", "governor", "fuse_propagator", "ranks"}
    optional.add("power" if name == "DDGPE" else "omega")
    derived = {"k", "k2", "omega_pump"} & set(dir(simu))
    for attribute in (set(simu._parameters) | derived) - optional:
        with pytest.raises(TypeError, match=f"{attribute} is None"):
            setattr(simu, attribute, None)


def test_a_field_must_have_the_whole_batch():
    strengths = np.array([0, 1e-9, -2e-9]).reshape(3, 1, 1, 1)
    simu, start, z = case("CNLSE", n2=strengths.tolist())
    with pytest.raises(ValueError, match=r"n2 has shape .*broadcast_to\(E_in, \(3, 2, 4, 6\)\)"):
        advance(simu, start, z)
    with pytest.raises(ValueError, match=r"\(2, NY, NX\) is \(2, 4, 6\)"):
        advance(simu, start[0], z)
    batch = advance(simu, np.broadcast_to(start, (3, *start.shape)), z)
    assert distance(batch[2], advance(case("CNLSE", n2=-2e-9)[0], start, z)) < 1e-14


@pytest.mark.filterwarnings("error:.*lies along the last axes")
@pytest.mark.parametrize(
    ("kind", "grid", "field", "name", "doubtful", "meant"),
    [
        (undula.NLSE_3d, (4, 4, 4), (4, 4, 4), "V", (4, 4), (4, 4, 1)),
        (undula.NLSE, (6, 4), (4, 6, 4), "n2", (4,), (4, 1, 1)),
        (undula.CNLSE, (6, 4), (2, 2, 6, 4), "alpha", (2, 1, 1), (2, 1, 1, 1)),
    ],
)
def test_an_array_that_fits_the_first_axes_too_is_told_of(kind, grid, field, name, doubtful, meant):
    simu = make(kind, "cpu", (1, 1), grid, **{name: np.zeros(doubtful)})
    with pytest.warns(undula.Notice, match=re.escape(f"the shape {meant} for the first")):
        simu.out_field(np.ones(field, complex), 0)
    for shape in (meant, (1, *doubtful)):
        setattr(simu, name, np.zeros(shape))
        simu.out_field(np.ones(field, complex), 0)


@pytest.mark.parametrize(("precision", "splitting"), [("single", "lie"), ("double", "strang")])
def test_precision_in_a_run_is_the_splitting(precision, splitting):
    simu, start, z = case("NLSE")
    start = start.astype(np.complex64)
    with pytest.warns(undula.Notice) as caught:
        old = simu.out_field(start, z, precision=precision)
    assert f"old name for splitting='{splitting}'" in str(caught[0].message)
    assert caught[0].filename == __file__
    assert simu.last_run.precision == "single"
    assert np.array_equal(old, simu.out_field(start, z, splitting=splitting))


@pytest.mark.parametrize("name", CASES)
def test_the_step_that_was_read_sizes_a_callbacks_array_and_changes_no_other_run(name):
    simu, start, z = case(name)
    step, norms = simu.delta_z, np.zeros(7)
    assert simu.last_run is None
    assert np.array_equal(simu.out_field(start, z), case(name)[0].out_field(start, z))
    assert simu.to_dict()["delta_z"] is None
    for twin in (simu, pickle.loads(pickle.dumps(simu))):
        twin.out_field(start, 7 * step, callback=undula.norm(1, norms))
        assert (twin.last_run.steps, twin.last_run.delta_z, twin.delta_z) == (7, step, step)
    simu.delta_z = None
    simu.out_field(start, 7 * step, callback=lambda *_: None)
    assert simu.last_run.steps >= 10


def test_the_step_that_is_first_read_after_a_run_is_that_runs():
    simu, start, z = case("NLSE")
    simu.out_field(start, z / 3)
    assert simu.delta_z == simu.last_run.delta_z != case("NLSE")[0].delta_z


@pytest.mark.filterwarnings("error::undula.Notice")
def test_a_step_that_was_read_is_not_taken_silently_if_the_input_needs_a_shorter_one():
    simu = solver("cpu", 8e-3, (64, 64), n2=-1.6e-9, L=1e-4)
    step, norms = simu.delta_z, np.zeros(10)
    for steps in (1, 10):
        simu.out_field(gaussian(simu, 1e-3), steps * step, callback=undula.norm(1, norms))
    simu.power = 4
    with pytest.warns(undula.Notice, match=r"was read as 1e-05, .* needs 1.52e-06"):
        simu.out_field(gaussian(simu, 5e-4), 10 * step, callback=undula.norm(1, norms))


def test_the_step_that_was_read_sizes_a_drives_profile():
    simu, start, z = case("DDGPE")
    times = np.arange(0, z, simu.delta_z)
    simu.out_field(0 * start, z, None, callback_args=[(1, np.ones(times.size), 0, times)])
    assert simu.last_run.steps == times.size
    with pytest.warns(undula.Notice, match="delta_z was read as"):
        simu.out_field(0 * start, z, pump=1, pump_profile=np.full(times.size, 1e3))


def test_the_step_that_is_read_suits_the_strongest_member():
    simu = solver("cpu", 8e-3, (64, 64), n2=np.array([0, -1.6e-9]).reshape(2, 1, 1), L=0.01)
    assert simu.delta_z == pytest.approx(0.1 * math.pi * 1e-3**2 / (K * 1.6e-9), rel=1e-6)
    assert solver("cpu", 8e-3, (8, 8), L=0.01).delta_z == pytest.approx(1e-3)


def test_a_potential_cannot_read_a_step_that_depends_on_it():
    simu, start, z = case("NLSE")
    simu.V = lambda z: simu.delta_z
    with pytest.raises(undula.InputError, match="assign it first"):
        simu.out_field(start, z)


def test_records_outlive_their_solver():
    simu = solver("cpu", 0.01, (4, 4), alpha=100)
    flat = np.ones((3, 4, 4), np.complex64)
    field = simu.out_field(flat, 0.01, 1e-3, snapshots=[0, 3.7e-3, 0.01], measure_every=5)
    record = simu.last_run
    assert (record.steps, record.seed, record.chemical_potential) == (10, None, None)
    assert record.z == pytest.approx([0, 5e-3, 0.01])
    assert record.power[:, 2] == pytest.approx(np.exp([0, -0.5, -1]), rel=1e-5)
    assert record.width.shape == record.centre.shape == (3, 3, 2)
    snapshots = record.snapshots
    assert not snapshots.flags.owndata
    simu.out_field(2 * flat, 0.01, 1e-3)
    assert simu.last_run.snapshots is None
    del simu, record
    gc.collect()
    assert np.array_equal(snapshots[2], field)
    assert INTENSITY * abs(snapshots[1]) ** 2 == pytest.approx(1e4 * math.exp(-0.37), rel=1e-5)


def test_each_thread_reads_the_record_of_its_own_run():
    simu, start, z = case("NLSE")
    all_have_run = threading.Barrier(3)

    def count(steps):
        simu.out_field(start, z, z / steps)
        all_have_run.wait(10)
        return simu.last_run.steps

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, [2, 3, 4])) == [2, 3, 4]
    assert simu.last_run.steps in (2, 3, 4)


def test_a_potential_may_be_a_function_or_frames():
    simu, flat = solver("cpu", 0.01, (4, 4)), np.ones((4, 4), complex)
    ramps = (
        lambda z: np.full((4, 4), 2e-3 * z) if z < 0.005 else 2e-3 * z,
        lambda z: np.full((4, 4), 2e-3 * z) if z else 0,
        undula.PotentialFrames([0, 2e-5]),
        undula.PotentialFrames(np.array([0, 1e-5, 4e-5]).reshape(3, 1, 1), [0, 0.005, 0.02]),
    )
    for simu.V in ramps:
        assert np.angle(run(simu, flat, 0.01, 4)) == pytest.approx(K / 2 * 1e-5 * 0.01)


@pytest.mark.parametrize(
    ("potential", "error", "message"),
    [
        (lambda z: 1 / (z < 0.005), ZeroDivisionError, "division"),
        (lambda z: None, TypeError, r"V\(0\) is None"),
        (lambda z: 1e-6j if z else 0.0, ValueError, "complex128 .* after float64"),
        (lambda z: np.ones(5), ValueError, r"shape \(5,\)"),
    ],
)
def test_a_faulty_potential_function_stops_the_run(potential, error, message):
    simu, start, z = case("NLSE", V=potential)
    with pytest.raises(error, match=message):
        advance(simu, start, z)
    simu.V = None
    assert np.array_equal(advance(simu, start, z), advance(*case("NLSE")))


def test_a_ground_state_needs_no_guess():
    radii = np.array([0.01, 0.02]).reshape(2, 1, 1)
    simu = solver("cpu", 0.8e-3, (32, 32))
    simu.V = -(simu.XX**2 + simu.YY**2) / radii**2
    states = simu.ground_state()
    assert simu.last_run.chemical_potential == pytest.approx([100, 50], rel=1e-3)
    simu.V = simu.V[1]
    state = simu.ground_state(gaussian(simu, 2e-4).real.astype(np.float32))
    assert state.dtype == np.complex64
    assert isinstance(simu.last_run.chemical_potential, float)
    assert distance(abs(state), abs(states[1])) < 1e-3


@pytest.mark.parametrize("omega", [100, -100])
def test_the_ground_state_of_coupled_beams_is_the_lower_one(omega):
    simu = make(undula.CNLSE_1d, "cpu", 1e-4, (8,), omega=omega)
    simu.ground_state()
    assert simu.last_run.chemical_potential == pytest.approx(-50)


def test_the_environment_ranks_below_arguments(monkeypatch):
    start = np.zeros((4, 4), complex)

    def ran(**keywords):
        simu = solver(keywords.pop("backend", None), 1, (4, 4), **keywords)
        with pytest.warns(undula.Notice, match="field is zero"):
            simu.out_field(start, 1)
        return simu.backend

    monkeypatch.setenv("NLSE_BACKEND", "Reference")
    assert (ran(), ran(backend="numpy")) == ("reference", "cpu")
    monkeypatch.setenv("UNDULA_BACKEND", "cpu")
    monkeypatch.setenv("NLSE_QUIET", "1")
    assert ran(quiet=False) == "cpu"
    with pytest.raises(pytest.fail.Exception, match="DID NOT WARN"):
        ran()
    monkeypatch.setenv("UNDULA_QUIET", "0")
    monkeypatch.setenv("NLSE_FUSE_PROPAGATOR", "0")
    before = dict(os.environ)
    assert ran() == "cpu"
    assert dict(os.environ) == before
    assert _wave_environment.inherited_options() == {"fuse_propagator": False}


def test_a_bad_backend_is_laid_to_the_variable_that_named_it(monkeypatch):
    monkeypatch.setenv("NLSE_BACKEND", "abacus")
    simu, start, z = case("NLSE")
    for simu.backend, message in ((None, "NLSE_BACKEND is set to 'abacus'"), ("x", "^backend is")):
        with pytest.raises(undula.InputError, match=message):
            simu.out_field(start, z)


def test_forcing_a_benchmark_plans_afresh(monkeypatch):
    made, new_wave = [], _wave_solver.new_wave
    monkeypatch.setattr(_wave_solver, "new_wave", lambda: made.append(1) or new_wave())
    arguments = case("NLSE")
    for variable, value, plans in (("NLSE", "0", 1), ("NLSE", "1", 2), ("UNDULA", "0", 0)):
        monkeypatch.setenv(f"{variable}_FORCE_BENCHMARK", value)
        made.clear()
        assert np.array_equal(advance(*arguments), advance(*arguments))
        assert len(made) == plans


def test_importing_loads_nothing_heavy():
    code = "import sys, undula; print(*{'matplotlib', 'tqdm', 'numpy.ma'} & set(sys.modules))"
    before = "import sys, numpy; sys.modules.pop('numpy.ma', None);"
    assert subprocess.check_output([sys.executable, "-c", before + code]).strip() == b""
