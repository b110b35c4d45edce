"""Closed forms for the solvers beyond one beam in two dimensions."""

import math

import numpy as np
import pytest
from scipy.constants import atomic_mass, hbar

import undula
from wave_helpers import INTENSITY, SPLITTINGS, K, distance, intensity, make, run

SQUARE, CUBE = (16, 32), (16, 16, 16)
FLAT_PAIR = np.ones((2, *SQUARE))
FIRST_ONLY = FLAT_PAIR * [[[1]], [[0]]]


@pytest.mark.parametrize("splitting", SPLITTINGS)
@pytest.mark.parametrize("length", [0, 4e-3])
def test_rabi_coupling_moves_the_light_in_and_beyond_the_medium(backend, splitting, length):
    simu = make(undula.CNLSE, backend, 0.01, SQUARE, omega=100, L=length)
    field = run(simu, FIRST_ONLY, 0.01, 10, splitting, normalize=True) / math.sqrt(1e4 / INTENSITY)
    assert abs(field[0] - math.cos(0.5)).max() < 1e-12
    assert abs(field[1] + 1j * math.sin(0.5)).max() < 1e-12


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_cross_phase(backend, splitting):
    pair = {"n2": 1e-9, "n12": 5e-10, "power2": 2, "wl2": 795e-9}
    simu = make(undula.CNLSE, backend, 0.01, SQUARE, **pair)
    field = run(simu, FLAT_PAIR, 0.01, 10, splitting, normalize=True)
    phases = [K * 2e-5 * 0.01, math.tau / 795e-9 * 2.5e-5 * 0.01]
    assert phases == pytest.approx([1.611073, 1.975844], abs=1e-6)
    assert np.angle(field[:, 3, 5]) == pytest.approx(phases, abs=1e-12)


def test_empty_component_stays_empty(backend):
    simu = make(undula.CNLSE, backend, 0.01, SQUARE, n2=1e-9, n12=1e-9, alpha=100, Isat=1e4)
    field = run(simu, FIRST_ONLY, 0.01, 10, normalize=True)
    assert not field[1].any()
    assert intensity(field[0]) == pytest.approx(5671.4329041, rel=1e-10)


@pytest.mark.parametrize("steps", [1, 4])
def test_pulse_disperses(backend, steps):
    simu = make(undula.NLSE_3d, backend, (1e-3, 32e-12), (8, 8, 128), D0=1e-24)
    field = run(simu, np.exp(-(simu.TT**2) / 2e-24), 1, steps)
    assert distance(field, np.exp(-(simu.TT**2) / 2e-24 / (1 - 1j)) / np.sqrt(1 - 1j)) < 1e-12


@pytest.mark.parametrize("axis", ["XX", "YY", "TT"])
def test_pulse_box_excludes_its_right_edge(backend, axis):
    simu = make(undula.NLSE_3d, backend, (1e-3, 2e-3, 3e-3), CUBE, D0=-1 / K)
    position, width = getattr(simu, axis), {"XX": 1e-3, "YY": 2e-3, "TT": 3e-3}[axis]
    assert (position.min(), position.max()) == pytest.approx((-width / 2, width * 7 / 16))
    wave = np.exp(1j * math.tau * position / width)
    turned = np.exp(-0.1j * (math.tau / width) ** 2 / (2 * K))
    assert abs(run(simu, wave, 0.1, 1) / wave - turned).max() < 1e-12


@pytest.mark.parametrize(
    ("kind", "shape", "window", "norm", "density"),
    [
        (undula.NLSE_1d, (32,), 0.5, {"power": 3}, 6 / INTENSITY),
        (undula.NLSE_1d, (256,), 0.5, {"power": 3}, 6 / INTENSITY),
        (undula.NLSE_3d, CUBE, (0.5, 1e-9), {"energy": 3}, 12e9 / INTENSITY),
        (undula.GPE, SQUARE, (0.5, 2), {"N": 3}, 3),
        (undula.GPE_3d, CUBE, (0.5, 2, 3), {"N": 3}, 1),
    ],
)
def test_each_norm_is_an_integral_over_the_box(fast_backend, kind, shape, window, norm, density):
    field = make(kind, fast_backend, window, shape, **norm).out_field(np.ones(shape, complex), 0)
    assert abs(field) ** 2 == pytest.approx(density, rel=1e-14)


def test_condensate_rests_in_its_trap(backend):
    mass, omega = 87 * atomic_mass, math.tau * 100
    simu = make(undula.GPE, backend, 20e-6, (64, 64))
    radius2 = simu.XX**2 + simu.YY**2
    simu.V = mass * omega**2 * radius2 / (2 * hbar)
    state = np.exp(-mass * omega * radius2 / (2 * hbar))
    field = run(simu, state, 1e-3, 100, "yoshida")
    assert distance(field, state * np.exp(-1e-3j * omega)) < 7e-10


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex128, 1e-12), (np.complex64, 2e-6)])
def test_repulsion_and_potential_turn_a_condensate_back(backend, dtype, tolerance):
    simu = make(undula.GPE_3d, backend, 1e-5, CUBE, N=1e6, g=5e-19, V=477 - 100j)
    field = run(simu, np.ones(CUBE), 1e-3, 10, dtype=dtype, normalize=True)
    phase = 0.477 + 0.5 * -math.expm1(-0.2) / 0.2
    assert abs(field / 1e21**0.5 - np.exp(-0.1 - 1j * phase)).max() < tolerance


def cavity(backend, shape=SQUARE, **parameters):
    frequencies = {"omega": 7.75, "omega_exc": 2270, "omega_cav": 2267.4, "detuning": 0.26}
    return make(undula.DDGPE, backend, shape[::-1], shape, k_z=27, **frequencies | parameters)


def test_pumped_cavity_settles(fast_backend):
    simu = cavity(fast_backend, gamma=1)
    frame = (2270 + 2267.4) / 2 - math.hypot(2270 - 2267.4, 7.75) / 2 + 0.26
    exciton, photon = 2270 - frame - 0.5j, 2267.4 - frame - 0.5j
    steady = -1 / (photon - 7.75**2 / (4 * exciton))
    assert steady == pytest.approx(0.49660 - 1.04023j, abs=1e-5)
    for splitting, steps, tolerance in (("lie", 40 * 2**10, 1e-3), ("yoshida", 40 * 2**6, 1e-5)):
        field = run(simu, 0 * FLAT_PAIR, 40, steps, splitting, pump=1)
        assert abs(field[1] / steady - 1).max() < tolerance


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_drive_follows_its_profiles(backend, splitting):
    """The photons of an uncoupled, resonant cavity only add up the drive."""
    simu = cavity(backend, omega=0, detuning=0, T=0.25)
    drives = {"pump": 2, "pump_profile": [1, 2j, 3, 4], "probe": 1j, "probe_profile": [5, 0, 0, 1]}
    field = run(simu, 0 * FLAT_PAIR, 0.35, 3.5, splitting, **drives)
    forces = 2 * np.array([1, 2j, 3, 4]) + 1j * np.array([5, 0, 0, 1])
    # The medium's end splits the third step, and the last one then has its middle in the fourth.
    assert abs(field[1] + 1j * forces @ [0.1, 0.1, 0.05, 0.1]).max() < 1e-11
    with pytest.raises(ValueError, match="pump_profile has 4 factors, and the run has 5 steps"):
        run(simu, 0 * FLAT_PAIR, 0.41, 4.1, **drives)


@pytest.mark.parametrize("steps", [10, 1000])
def test_noise_has_the_same_strength_at_any_step(fast_backend, steps):
    """The medium ends at once, so that loss takes none of it away."""
    shape = (256, 256) if fast_backend == "cpu" or steps == 10 else SQUARE
    simu = cavity(fast_backend, shape, gamma=1, T=1e-12, quiet=True)
    members = 256**2 // math.prod(shape) // (1 if shape != SQUARE else 8)
    field = run(simu, np.zeros((members, 2, *shape)), 1, steps, "lie", noise=1, seed=5)
    for part in (field.real, field.imag):
        assert part.var(axis=(0, 2, 3)) == pytest.approx(0.25, rel=0.02 if members == 1 else 0.05)
    assert abs(np.mean(field**2)) < 0.015


@pytest.mark.parametrize(
    "scheme", [{"splitting": name} for name in SPLITTINGS] + [{"method": "RK4"}]
)
def test_noise_and_loss_balance_at_half_a_particle(scheme):
    simu = cavity("cpu", (64, 64), gamma=1, quiet=True)
    simu.window = (32, 64)
    field = run(simu, np.zeros((2, 64, 64)), 8, 800, noise=1, seed=1, **scheme)
    assert np.mean(abs(field) ** 2) * 0.5 == pytest.approx(0.5, rel=0.04)


def test_seed_repeats_the_noise_on_every_backend(fast_backend):
    def noisy(backend, seed):
        simu = cavity(backend, gamma=1, quiet=True)
        return run(simu, np.zeros((2, 2, *SQUARE)), 0.1, 5, noise=1, seed=seed), simu.last_run.seed

    field, seed = noisy(fast_backend, None)
    assert distance(field, noisy("reference", seed)[0]) < 1e-12
    assert distance(field, noisy(fast_backend, None)[0]) > 1
    assert distance(field[0], field[1]) > 1


@pytest.mark.parametrize("shape", [(3, 4), SQUARE])
def test_kernel_is_a_true_convolution(backend, shape):
    """In a box so wide that nothing diffracts. Light at one point is felt across the edge."""
    kernel = np.random.default_rng(0).random(shape)
    simu = make(undula.NLSE, backend, 1e9, SQUARE, n2=1 / K, nl_kernel=kernel, quiet=True)
    start = np.full(SQUARE, 1e-6)
    start[0, 31] = INTENSITY**-0.5
    placed = np.zeros(SQUARE)
    placed[: shape[0], : shape[1]] = kernel / kernel.sum()
    wanted = np.roll(placed, (-(shape[0] // 2), 31 - shape[1] // 2), (0, 1))
    assert abs(np.angle(run(simu, start, 1, 1)) - wanted).max() < 1e-6


def test_non_local_response_keeps_a_flat_beam_flat_and_has_its_full_range(backend):
    simu = make(undula.NLSE, backend, 1e9, (64, 64), n2=1 / K, nl_length=2e7, quiet=True)
    flat = np.full((64, 64), INTENSITY**-0.5)
    assert abs(np.angle(run(simu, flat, 1, 1)) - 1).max() < 1e-12
    radius2 = simu.XX**2 + simu.YY**2
    spot = np.exp(-radius2 / 5e7**2)
    felt = np.angle(run(simu, flat * np.sqrt(1 + spot), 1, 1)) - 1
    spread = np.sum(radius2 * felt) / felt.sum() - np.sum(radius2 * spot) / spot.sum()
    assert spread == pytest.approx(4 * 2e7**2, rel=1e-6)
