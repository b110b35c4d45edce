"""A batch is its members, each run alone."""

import numpy as np
import pytest

import undula
from wave_helpers import distance, make, run, speckle

LINE, SQUARE, CUBE = (32,), (16, 32), (16, 16, 16)
# Members differ in which terms they have at all, so that each takes another form of the step.
BEAM = {"n2": [1e-9, 0, -2e-9], "alpha": [0, 40, 90], "I_sat": [2e3, np.inf, 5e3]}
PAIR = {
    "n12": [0, 1e-9, -1e-9],
    "omega": [50, 0, 200],
    "alpha2": [30, 0, 10],
    "power2": [0, 0.2, 0.1],
}
ATOMS = {"g": [0, 1e-6, -1e-6], "gamma": [30, 0, 90], "sat": [1e8, 2e8, np.inf]}
CAVITY = {"g": [0, 1, 2], "gamma": [1, 0, 2], "detuning": [-1, 0, 3], "omega": [4, 0, 9]}
CASES = {
    "NLSE": (undula.NLSE, SQUARE, BEAM | {"power": [0.1, 0, 0.2]}, {}),
    "NLSE_1d": (undula.NLSE_1d, LINE, BEAM, {}),
    "NLSE_3d": (undula.NLSE_3d, CUBE, BEAM, {"D0": 1e-7, "energy": 1e-4}),
    "non-local": (undula.NLSE, SQUARE, BEAM, {"nl_length": 2e-4}),
    "CNLSE": (undula.CNLSE, SQUARE, BEAM | PAIR, {"power": 0.1}),
    "non-local pair": (undula.CNLSE_1d, LINE, BEAM | PAIR, {"nl_length": 2e-4}),
    "GPE": (undula.GPE, SQUARE, ATOMS, {"N": 1e3, "m": 1e-28}),
    "DDGPE": (undula.DDGPE, SQUARE, CAVITY, {"k_z": 1e4}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("scheme", [{}, {"splitting": "yoshida"}, {"method": "RK4"}])
def test_batch_equals_its_members(backend, case, scheme):
    kind, grid, scanned, fixed = CASES[case]
    one = (2, *grid) if "omega" in scanned else grid
    simu = make(kind, backend, (3e-3, 3e-3) if grid == CUBE else 3e-3, grid, quiet=True, **fixed)
    strength = 1e-6 if "n2" in scanned else -10
    potentials = (
        strength * abs(speckle((2, *grid), 3)) * np.reshape([1, 1 + 2j], (2, *[1] * len(grid)))
    )
    start = speckle((2, 3, *one))

    def result(field, potential, pick):
        for name, values in scanned.items():
            setattr(simu, name, pick(values))
        simu.V = potential
        return run(simu, field, 4e-3, 4, normalize=True, **scheme)

    spread = potentials.reshape(2, 1, *[1] * (len(one) - len(grid)), *grid)
    batch = result(start, spread, lambda values: np.reshape(values, (3, *[1] * len(one))))
    for i, j in np.ndindex(2, 3):
        alone = result(start[i, j], potentials[i], lambda values, j=j: values[j])
        assert np.linalg.norm(batch[i, j] - alone) <= 1e-13 * np.linalg.norm(alone), (i, j)


def test_each_component_can_have_its_own_potential(backend):
    potentials = 1e-5 * speckle((2, *SQUARE)).real
    start = speckle((2, *SQUARE), 2)
    both = run(make(undula.CNLSE, backend, 1e-3, SQUARE, V=potentials, quiet=True), start, 0.01, 5)
    for field, potential, found in zip(start, potentials, both, strict=True):
        simu = make(undula.NLSE, backend, 1e-3, SQUARE, V=potential, quiet=True)
        assert distance(found, run(simu, field, 0.01, 5)) < 1e-13


def test_batch_takes_the_step_of_its_most_demanding_member():
    simu = make(undula.NLSE, "cpu", 0.01, SQUARE, n2=3e-8)
    simu.out_field(np.ones(SQUARE, complex), 0.01)
    step = simu.last_run.delta_z
    simu.n2 = np.reshape([1e-9, -3e-8, 0], (3, 1, 1))
    simu.out_field(np.ones((3, *SQUARE), complex), 0.01)
    assert simu.last_run.delta_z == pytest.approx(step, rel=1e-12)


def test_overflow_names_its_member(backend):
    alpha = np.zeros((2, 3, 1, 1))
    alpha[1, 2] = -1e4
    simu = make(undula.NLSE, backend, 0.01, SQUARE, n2=1e-9, alpha=alpha, quiet=True)
    with pytest.raises(undula.RunError, match=r"NaN by z = \S+ m in member \[1, 2\]"):
        run(simu, np.ones((2, 3, *SQUARE)), 1, 100)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n2": [1e-9, 0, 0]}, r"n2 has shape \(3,\).* such as \(3, 1, 1\)"),
        ({"alpha": np.zeros((2, 1, 1))}, r"alpha has shape \(2, 1, 1\)"),
        ({"V": np.zeros((2, 3, *SQUARE))}, r"V has shape \(2, 3, 16, 32\)"),
        ({"power": np.ones(32)}, "power has shape .* would vary over the grid"),
        ({"nl_kernel": np.ones((17, 3))}, r"nl_kernel has shape \(17, 3\); give it \(16, 32\)"),
        ({"nl_kernel": [[1, -1]]}, "nl_kernel sum to 0"),
        ({"nl_kernel": [[1]], "nl_length": 1}, "give only one of them"),
    ],
)
def test_parameter_that_does_not_fit_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        run(
            make(undula.NLSE, "cpu", 1, SQUARE, **parameters),
            np.ones((3, *SQUARE)),
            1,
            1,
            normalize=True,
        )
