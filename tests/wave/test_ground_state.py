"""Ground states, against closed forms, a dense eigensolver and the equation written out in NumPy.

Most problems are in units where H = -laplacian / 2 + V + g |psi|^2.
"""

import math
import signal
import time

import numpy as np
import pytest

import undula
from wave_helpers import INTENSITY, K, distance, make, run, speckle

HBAR = 6.62607015e-34 / math.tau
LINE, PLANE, VOLUME = (256,), (64, 64), (16, 16, 16)


def squares(simu, prefix="", names=("XX", "YY", "ZZ")):
    return sum(getattr(simu, prefix + name) ** 2 for name in names if hasattr(simu, prefix + name))


def harmonic(simu):
    return squares(simu) / 2


def condensate(backend, window, shape, trap=harmonic, **parameters):
    kind = [undula.GPE_1d, undula.GPE, undula.GPE_3d][len(shape) - 1]
    simu = make(kind, backend, window, shape, m=HBAR, **parameters)
    simu.V = trap(simu) if trap else None
    return simu


def mixture(backend, g, g12, trap=harmonic, g22=None, **parameters):
    """Two beams with k = 1, whose `power` is the sum of |E|^2 dx."""
    scaled = {"n2": g, "n12": g12, "n22": g if g22 is None else g22}
    scaled = {name: -np.asarray(value) / INTENSITY for name, value in scaled.items()}
    simu = make(undula.CNLSE_1d, backend, 24, LINE, wvl=math.tau, **scaled, **parameters)
    simu.power, simu.power2 = simu.power * INTENSITY, simu.power2 * INTENSITY
    simu.V = -2 * trap(simu) if trap else None
    return simu


def filtered(simu, response, field):
    axes = tuple(range(-simu.XX.ndim, 0))
    k2 = squares(simu, "K", ("xx", "yy", "zz"))
    return np.fft.ifftn(response(k2) * np.fft.fftn(field, axes=axes), axes=axes)


def kinetic(simu, field):
    return filtered(simu, lambda k2: k2 / 2, field)


def hamiltonian(simu, field):
    density = filtered(simu, lambda k2: 1 / (1 + simu.nl_length**2 * k2), abs(field) ** 2).real
    trap = 0 if simu.V is None else simu.V
    return kinetic(simu, field) + (trap + simu.g * density / (1 + density / simu.sat)) * field


def residual(simu, field):
    return distance(hamiltonian(simu, field), simu.last_run.chemical_potential * field)


def norms(simu, field):
    return (abs(field) ** 2).sum(axis=-1) * simu.delta_X


def lowest_mode(simu, trap):
    """Of a dense matrix, on one axis."""
    values, vectors = np.linalg.eigh(kinetic(simu, np.eye(simu.NX)).real + np.diag(trap))
    return values[0], abs(vectors[:, 0]) / math.sqrt(simu.delta_X)


@pytest.mark.parametrize(
    ("shape", "window", "error"), [(LINE, 20, 1e-13), (PLANE, 18, 1e-13), (VOLUME, 10, 1e-5)]
)
def test_a_harmonic_trap_holds_a_gaussian(backend, shape, window, error):
    simu = condensate(backend, window, shape)
    field = simu.ground_state()
    assert distance(field, np.exp(-harmonic(simu)) / math.pi ** (len(shape) / 4)) < error
    assert simu.last_run.chemical_potential == pytest.approx(len(shape) / 2, rel=1e-9)
    assert simu.last_run.steps < 60
    assert simu.backend == backend
    assert "residual" in simu.explain()


def test_single_precision_reaches_its_own_rounding(fast_backend):
    simu = condensate(fast_backend, 20, LINE, precision="single")
    simu.V = simu.V - 1e4
    field = simu.ground_state()
    assert field.dtype == np.complex64
    assert distance(field, np.exp(-harmonic(simu)) / math.pi**0.25) < 5e-6
    assert simu.last_run.chemical_potential + 1e4 == pytest.approx(0.5, rel=1e-6)


def test_single_precision_holds_a_real_condensate():
    """Densities of 1e20 per cubic metre, and rates of 1e4 per second, must not overflow."""
    fields = []
    for precision in ("single", "double"):
        simu = make(
            undula.GPE_3d, "cpu", 20e-6, (32, 32, 32), N=1e5, g=4.9e-17, precision=precision
        )
        simu.V = simu.m / HBAR * (math.tau * 100) ** 2 * harmonic(simu)
        fields.append(simu.ground_state())
    assert distance(*fields) < 1e-5


def test_a_soliton_and_the_sign_of_its_chemical_potential(backend):
    width, n2 = 20e-6, 1e-9
    peak = 1 / (K**2 * n2 * width**2)
    simu = make(undula.NLSE_1d, backend, 48 * width, LINE, n2=n2, power=2 * width * peak)
    field = simu.ground_state()
    assert distance(field, math.sqrt(peak / INTENSITY) / np.cosh(simu.X / width)) < 1e-9
    assert simu.last_run.chemical_potential == pytest.approx(-1 / (2 * K * width**2), rel=1e-12)


@pytest.mark.parametrize(("shape", "window", "g"), [((2048,), 150, 1e5), ((128, 128), 40, 2e4)])
def test_strong_repulsion_obeys_thomas_fermi_and_the_virial_theorem(shape, window, g):
    simu = condensate("cpu", window, shape, g=g)
    field = simu.ground_state()
    mu = (9 * g**2 / 32) ** (1 / 3) if len(shape) == 1 else math.sqrt(g / math.pi)
    assert simu.last_run.chemical_potential == pytest.approx(mu, rel=3e-4)
    density = abs(field) ** 2
    push = 2 * np.vdot(field, kinetic(simu, field)).real + len(shape) * g / 2 * (density**2).sum()
    assert push == pytest.approx(2 * (simu.V * density).sum(), rel=1e-7)


TRAPS = {
    "walls": lambda simu: 1e6 * (abs(simu.X) > 8),
    "double well": lambda simu: (simu.X**2 - 9) ** 2 / 10 + 1e-3 * simu.X,
    "disorder": lambda simu: harmonic(simu) / 50 + np.random.default_rng(1).normal(size=LINE),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_noise_relaxes_to_the_lowest_mode_of_a_dense_matrix(trap):
    simu = condensate("cpu", 20, LINE, TRAPS[trap])
    field = simu.ground_state(speckle(LINE))
    mu, mode = lowest_mode(simu, simu.V)
    assert simu.last_run.chemical_potential == pytest.approx(mu, abs=1e-9)
    assert distance(abs(field), mode) < 1e-8


STIFF = {
    "steep walls": (10, lambda simu: (squares(simu) / 16) ** 25, {"g": 500}),
    "near collapse": (8, harmonic, {"g": -5.7}),
    "saturating": (30, None, {"g": -20, "sat": 0.1}),
    "non-local": (20, None, {"g": -20, "nl_length": 1}),
    "without an energy": (20, harmonic, {"g": 500, "nl_length": 2, "sat": 0.02}),
    "a map of g": (16, harmonic, {"g": 100 + 90 * np.cos(np.arange(64) * math.tau / 64)}),
}


@pytest.mark.parametrize("case", STIFF)
def test_stiff_cases_reach_one_stationary_state_from_two_guesses(case):
    window, trap, medium = STIFF[case]
    simu = condensate("cpu", window, PLANE, trap, **medium)
    field = simu.ground_state()
    assert residual(simu, field) < 1e-9
    assert simu.last_run.steps < 200
    assert (abs(field) ** 2).sum() * simu.delta_X * simu.delta_Y == pytest.approx(1, rel=1e-14)
    assert distance(simu.ground_state(1 / (1 + squares(simu)) ** 2), field) < 1e-10


def test_a_fine_grid_takes_no_more_steps():
    coarse, fine = (condensate("cpu", 20, (size,), g=10) for size in (256, 8192))
    field = coarse.ground_state()
    assert distance(fine.ground_state()[::32], field) < 1e-12
    assert fine.last_run.steps < 1.5 * coarse.last_run.steps


def polaritons():
    cavity = {"omega_exc": 2270, "omega_cav": 2267.4, "k_z": 27, "detuning": 0.26}
    simu = make(undula.DDGPE, "cpu", 60, (32, 32), omega=7.75, g=0.01, **cavity)
    simu.V = 1e-3 * squares(simu)
    return simu, 0.5


def pulse():
    simu = make(undula.NLSE_3d, "cpu", (1e-3, 1e-11), VOLUME, D0=-1e-23, energy=1e-16, n2=-1e-9)
    simu.V = -squares(simu) / 1e-2 - (simu.TT / 5e-9) ** 2
    return simu, 0.005


@pytest.mark.parametrize(
    "case",
    [
        polaritons,
        pulse,
        lambda: (mixture("cpu", 100, 50, k2=2, power2=0.5), 0.02),
        lambda: (mixture("cpu", 100, 50, k2=2, omega=3), 0.02),
        lambda: (mixture("cpu", 100, 200, g22=30, Isat=1e-4), 0.02),
    ],
)
def test_the_state_only_turns_under_propagation(case):
    simu, z = case()
    field = simu.ground_state()
    mu = np.reshape(simu.last_run.chemical_potential, (-1,) + (1,) * simu.XX.ndim)
    assert distance(run(simu, field, z, 200, "yoshida"), field * np.exp(-1j * mu * z)) < 1e-8


def test_without_a_rabi_term_each_component_keeps_its_norm(backend):
    simu = mixture(backend, 100, 20, None, g22=30, power2=0.25)
    field = simu.ground_state()
    assert distance(field, np.sqrt([[1], [0.25]]) * np.ones(LINE) / math.sqrt(24)) < 1e-12
    assert simu.last_run.chemical_potential == pytest.approx([105 / 24, 27.5 / 24], rel=1e-13)


@pytest.mark.parametrize(("second", "omega"), [(0.1, 1), (0.5, 1), (0, 1), (0.1, -1)])
def test_with_a_rabi_term_only_the_total_is_kept(backend, second, omega):
    simu = mixture(backend, 0, 0, None, omega=omega, power=1 - second, power2=second)
    field = simu.ground_state(np.ones((2, *LINE)))
    assert distance(field, np.array([[1], [-omega]]) * np.ones(LINE) / math.sqrt(48)) < 1e-13
    assert simu.last_run.chemical_potential == pytest.approx([-0.5, -0.5], rel=1e-13)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_components_that_start_alike_separate(precision):
    simu = mixture("cpu", 100, 150, precision=precision)
    one, other = abs(simu.ground_state()) ** 2
    assert one[simu.X > 1].sum() < 1e-3 * one.sum()
    assert distance(one[1:], other[:0:-1]) < 1e-4

    # In a uniform box, a Rabi term mixes them up to omega = (g12 - g) n.
    simu = mixture("cpu", 6, 12, None, omega=0.3, precision=precision)
    first, second = norms(simu, simu.ground_state(measure_every=10))
    assert simu.last_run.power[0] == pytest.approx([INTENSITY, INTENSITY], rel=1e-6)
    assert (first - second) / 2 == pytest.approx(math.sqrt(1 - (0.3 / 0.5) ** 2), rel=1e-5)


def test_a_faint_component_sees_the_other_as_a_potential():
    simu = mixture("cpu", 100, 50, power2=1e-20)
    strong, faint = simu.ground_state()
    mu, mode = lowest_mode(simu, harmonic(simu) + 50 * abs(strong) ** 2)
    assert simu.last_run.chemical_potential[1] == pytest.approx(mu, rel=1e-12)
    assert distance(faint * 1e10, mode) < 1e-11


def test_an_empty_component_stays_empty(backend):
    simu = mixture(backend, 0, 50, power2=0)
    assert not simu.ground_state()[1].any()
    assert simu.last_run.chemical_potential == pytest.approx([0.5, math.nan], nan_ok=True)


def test_a_batch_equals_its_members_alone(backend):
    members = [(0, 0, 0), (1000, 10, 0), (10, 30, 0), (10, 5, 4)]
    g, g12, omega = np.array(members, float).T[..., None, None]
    batch = mixture(backend, g, g12, omega=omega)
    fields = batch.ground_state(tolerance=1e-4)
    steps = set()
    for i, (g, g12, omega) in enumerate(members):
        simu = mixture(backend, g, g12, omega=omega)
        assert distance(fields[i], simu.ground_state(tolerance=1e-4)) < 1e-12
        assert batch.last_run.chemical_potential[i] == pytest.approx(
            simu.last_run.chemical_potential, rel=1e-12
        )
        steps.add(simu.last_run.steps)
    assert len(steps) == len(members)
    assert batch.last_run.steps == max(steps)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-10])
def test_the_tolerance_is_the_residual(tolerance):
    simu = condensate("cpu", 24, LINE, g=100)
    assert tolerance / 10 < residual(simu, simu.ground_state(tolerance=tolerance)) <= tolerance


@pytest.mark.parametrize("trap", [None, lambda simu: harmonic(simu) - 0.5])
def test_a_chemical_potential_of_zero(trap):
    simu = condensate("cpu", 20, LINE, trap)
    simu.ground_state(tolerance=1e-10)
    assert abs(simu.last_run.chemical_potential) < 1e-15


@pytest.mark.parametrize("size", [1, 2, 7, 256])
def test_a_stationary_guess_is_returned(size):
    simu = condensate("cpu", 4, (size,), None, g=8)
    assert distance(simu.ground_state(np.full(size, 1j)), np.full(size, 0.5j)) < 1e-15
    assert simu.last_run.steps == 0
    assert simu.last_run.chemical_potential == pytest.approx(2)


def test_an_odd_guess_gives_the_lowest_odd_state():
    simu = condensate("cpu", 20, LINE)
    simu.ground_state(simu.X * np.exp(-(simu.X**2)), tolerance=1e-4)
    assert simu.last_run.chemical_potential == pytest.approx(1.5)


def test_measures_count_steps():
    simu = condensate("cpu", 20, LINE, N=3)
    simu.ground_state(measure_every=10)
    record = simu.last_run
    assert list(record.z) == [*range(0, record.steps, 10), record.steps]
    assert record.power == pytest.approx(3, rel=1e-14)
    assert record.width[-1, 0] == pytest.approx(math.sqrt(0.5), rel=1e-12)


def test_collapse_begins_at_the_townes_power():
    simu = condensate("cpu", 8, PLANE, g=-5.85045 * np.array([0.99, 1.01])[:, None, None])
    with pytest.raises(undula.Error, match=r"collapsed to the grid's spacing in member \[1\]"):
        simu.ground_state()


def test_a_search_that_cannot_end_says_why():
    simu = condensate("cpu", 20, LINE, g=10)
    with pytest.raises(undula.Error, match=r"not reached in 3 steps.*raise max_steps"):
        simu.ground_state(max_steps=3)
    simu.precision = "single"
    with pytest.raises(undula.Error, match=r"stopped falling.*double precision"):
        simu.ground_state(tolerance=1e-10)
    simu.V = 1e40 * harmonic(simu)
    with pytest.raises(undula.Error, match="overflowed"):
        simu.ground_state()


def test_a_guess_on_top_of_a_wall_comes_down_or_is_refused():
    simu = condensate("cpu", 20, LINE, TRAPS["walls"])
    wanted = simu.ground_state()
    assert distance(abs(simu.ground_state(1.0 * (simu.X > 9))), abs(wanted)) < 1e-10
    simu.V = 1e16 * simu.V
    with pytest.raises(undula.InputError, match="so high up the potential"):
        simu.ground_state(1.0 * (simu.X > 9))


def test_a_trap_too_tight_for_the_grid_gives_a_notice():
    with pytest.warns(undula.Notice, match="only a point or two wide"):
        condensate("cpu", 20, (16,)).ground_state()


@pytest.mark.parametrize("trap", [harmonic, None])
def test_dissipation_is_left_out_with_a_notice(trap):
    simu = condensate("cpu", 20, LINE, trap, g=-2)
    wanted = simu.ground_state()
    simu.gamma, simu.absorber = 3, 0.2
    with pytest.warns(undula.Notice, match="leaves out: loss, the potential's imaginary part"):
        assert distance(simu.ground_state(), wanted) < 1e-12


def test_what_has_no_ground_state_is_refused():
    simu = condensate("cpu", 20, LINE)
    simu.V = lambda t: t * simu.X
    with pytest.raises(undula.InputError, match="varies along the run"):
        simu.ground_state()
    with pytest.raises(undula.InputError, match="too faint"):
        condensate("cpu", 20, LINE, N=1e-44, precision="single").ground_state()
    with pytest.raises(undula.InputError, match="dispersion is 1e-24"):
        make(undula.NLSE_3d, "cpu", (1e-3, 1e-11), VOLUME, D0=1e-24).ground_state()


def test_options_of_a_propagation_are_not_passed_over(cli):
    common = ["wave", "--ground-state", "--solver", "gpe_1d", "--atoms", 1]
    common += ["--waist", 1e-5, "--window", 1e-4]
    assert "leaves out: delta_z" in cli(*common, "--delta-z", 1e-3).stderr
    assert "takes no checkpoint" in cli(*common, "--checkpoint", "run", status=2).stderr


def test_an_interrupt_stops_the_search():
    simu = condensate("cpu", 40, (512, 512), g=1e4)
    guess = speckle((512, 512))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            simu.ground_state(guess)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 1.1
