"""Conservation, reversibility and symmetry, in random media on random grids."""

import math

import numpy as np
import pytest

import undula
from seeds import SEEDS
from wave_helpers import INTENSITY, SPLITTINGS, K, distance, make, run, speckle

RANKS = {"NLSE_1d": 1, "NLSE": 2, "NLSE_3d": 3, "CNLSE_1d": 1, "CNLSE": 2}
RANKS |= {"GPE_1d": 1, "GPE": 2, "GPE_3d": 3, "DDGPE": 2}
SIDES = {1: [7, 64, 100, 127, 256, 1000], 2: [5, 8, 12, 17, 32, 64], 3: [4, 7, 8, 10, 16]}
HBAR_OVER_MASS = 7.3e-10
STAGES = {"lie": 1, "strang": 1, "yoshida": 3, "RK4": 4}
ROUNDINGS_A_STAGE = 16  # two transforms of some ten passes each, which add in quadrature

pytestmark = [
    pytest.mark.parametrize("seed", SEEDS),
    pytest.mark.parametrize("name", RANKS),
    pytest.mark.parametrize(
        "backend",
        ["reference", "cpu", pytest.param("opencl", marks=pytest.mark.thorough)],
        indirect=True,
    ),
]


class Case:
    """Each term turns the phase by up to a radian in the run, so that errors grow by little."""

    def __init__(self, backend, name, seed):
        self.random = random = np.random.default_rng([seed, list(RANKS).index(name)])
        self.backend, self.name = backend, name
        self.grid = tuple(map(int, random.choice(SIDES[RANKS[name]], RANKS[name])))
        self.is_coupled = name.startswith(("CNLSE", "DDGPE"))
        self.steps, self.dtype = random.integers(2, 8), random.choice([np.complex64, np.complex128])
        batch = (2,) * random.integers(2)
        self.start = speckle((*batch, *(2,) * self.is_coupled, *self.grid), seed).astype(self.dtype)
        self.window = 1e-4
        fastest = (math.pi * max(self.grid) / self.window) ** 2 / 2
        rate = fastest / K if "NLSE" in name else fastest * HBAR_OVER_MASS
        self.z = 1.0 if name == "DDGPE" else self.steps * random.uniform(0.1, 0.3) / rate
        self.terms = self._medium(fastest)

    def _rate(self, shape=None):
        return self.random.uniform(-1, 1, shape) / self.z

    def _medium(self, fastest):
        random, name, is_light = self.random, self.name, "NLSE" in self.name
        peak = float(abs(self.start).max()) ** 2 * (INTENSITY if is_light else 1)
        unit = peak * (K if is_light else 1)
        terms = {"n2" if is_light else "g": self._rate() / unit, "threads": random.integers(1, 4)}
        if random.random() < 0.7:
            terms["V"] = self._rate(self.grid) / (K / 2 if is_light else 1)
        if random.random() < 0.5:
            terms["sat" if name.startswith("GPE") else "Isat"] = peak * random.uniform(0.2, 2)
        if random.random() < 0.3:
            terms["nl_length"] = self.window * random.uniform(0.02, 0.2)
        if self.is_coupled:
            terms["n12" if is_light else "g12"] = self._rate() / unit
            terms["omega"] = abs(self._rate()) * random.integers(2)
        if name == "NLSE_3d":
            terms["D0"] = self._rate() / fastest
        if name == "DDGPE":
            terms |= {"omega_exc": 3 + self._rate(), "omega_cav": 3, "detuning": self._rate()}
            terms["k_z"] = 3 * fastest**0.5
        return terms

    def lose(self):
        """Adds loss or gain, and returns its rate."""
        rate = self.terms["alpha" if "NLSE" in self.name else "gamma"] = self._rate()
        return rate

    @property
    def saturates(self):
        return bool({"sat", "Isat"} & self.terms.keys())

    def run(self, field, scheme, direction=1, **terms):
        window = (self.window,) * len(self.grid)
        kind = getattr(undula, self.name)
        simu = make(kind, self.backend, window, self.grid, quiet=True, **self.terms | terms)
        more = {"method": scheme} if scheme == "RK4" else {"splitting": scheme}
        return run(simu, field, self.z, direction * self.steps, dtype=self.dtype, **more)

    def rounding(self, scheme):
        """Of one run's field."""
        return ROUNDINGS_A_STAGE * STAGES[scheme] * self.steps * np.finfo(self.dtype).eps / 2

    def norms(self, field):
        axes = tuple(range(-len(self.grid) - self.is_coupled, 0))
        return (abs(field.astype(complex)) ** 2).sum(axes)


def test_the_norm_follows_the_linear_loss_alone(backend, name, seed):
    case = Case(backend, name, seed)
    rate = case.lose() if seed % 2 and not case.saturates else 0
    for splitting in SPLITTINGS:
        end = case.run(case.start, splitting)
        assert distance(end, case.start) > 0.01
        kept = case.norms(end) / case.norms(case.start) * math.exp(rate * case.z)
        assert abs(kept - 1).max() <= 2 * case.rounding(splitting), splitting


def test_a_symmetric_splitting_runs_back_to_its_start(backend, name, seed):
    case = Case(backend, name, seed)
    if seed % 2 and not (case.saturates and "nl_length" in case.terms):  # which is only iterated
        case.lose()
    for splitting in ("strang", "yoshida"):
        back = case.run(case.run(case.start, splitting), splitting, -1)
        assert distance(back, case.start) <= 2 * case.rounding(splitting), splitting


def test_moving_the_medium_and_turning_the_phase_do_the_same_to_the_result(backend, name, seed):
    case = Case(backend, name, seed)
    case.lose()
    axes, by = tuple(range(-len(case.grid), 0)), tuple(case.random.integers(case.grid))
    turn = np.exp(1j * case.random.uniform(0, 6))
    moved = {"V": np.roll(case.terms["V"], by, axes)} if "V" in case.terms else {}
    for scheme in STAGES:
        found = case.run(turn * np.roll(case.start, by, axes), scheme, **moved)
        wanted = turn * np.roll(case.run(case.start, scheme), by, axes)
        assert distance(found, wanted) <= 2 * case.rounding(scheme), scheme
