"""undula wave: each solver against a closed form, scans, and what is recorded along a run."""

import csv
import itertools
import math

import numpy as np
import pytest

from wave_helpers import INTENSITY, K, distance, speckle

HBAR_OVER_MASS = 1.054571817e-34 / 1.4446689899604e-25
CAVITY = "--solver ddgpe --omega 7.75 --omega-exc 2270 --omega-cav 2267.4 --k-z 27 --gamma 1"


@pytest.fixture
def wave(cli, tmp_path):
    """Runs in a folder with these arrays in it, and returns the JSON and the final field."""

    def run(arguments, **arrays):
        for name, values in arrays.items():
            np.save(tmp_path / name, values)
        told = cli.json("wave", *arguments.split(), "--output", "out.npy", cwd=tmp_path)
        return told, np.load(tmp_path / "out.npy")

    return run


def positions(window, size):
    return (np.arange(size) / size - 0.5) * window


def spread(window, size, waist, diffusion):
    """A Gaussian of unit norm, after its spectrum is multiplied by exp(-i diffusion K^2 / 2)."""
    q = 1 + 2j * diffusion / waist**2
    profile = np.exp(-(positions(window, size) ** 2) / (waist**2 * q)) / np.sqrt(q)
    return profile * (2 / (math.pi * waist**2)) ** 0.25


X, Y = spread(2e-3, 64, 1e-4, 0.01 / K), spread(1.5e-3, 50, 1e-4, 0.01 / K)
T = spread(2e-11, 72, 1e-12, -1e-23 * 0.01)
AX, AY, AZ = (spread(2e-5, size, 1.5e-6, HBAR_OVER_MASS * 1e-4) for size in (48, 50, 45))
BEAM, CLOUD = "--waist 1e-4 --z 0.01 --nx 64", "--waist 1.5e-6 --time 1e-4 --window 2e-5 --nx 48"


@pytest.mark.parametrize(
    ("solver", "arguments", "factors"),
    [
        ("nlse_1d", f"{BEAM} --window 2e-3 --power 4", [2, X]),
        ("cnlse_1d", f"{BEAM} --window 2e-3 --power 4 --power2 9", [[2, 3], X]),
        ("cnlse", f"{BEAM} --ny 50 --window 2e-3,1.5e-3 --power 4", [[2, 2], Y, X]),
        (
            "nlse_3d",
            f"{BEAM} --ny 50 --nz 72 --window 2e-3,1.5e-3,2e-11 --energy 4 --duration 1e-12 "
            "--dispersion 1e-23",
            [2, Y, X, T],
        ),
        ("gpe_1d", f"{CLOUD} --atoms 100", [10, AX]),
        ("gpe", f"{CLOUD} --atoms 100", [10, AX, AX]),
        ("gpe_3d", f"{CLOUD} --ny 50 --nz 45 --atoms 100", [10, AY, AX, AZ]),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_built_in_gaussian_spreads(wave, solver, arguments, factors):
    told, field = wave(f"--solver {solver} {arguments}")
    wanted = 1 if "gpe" in solver else INTENSITY**-0.5
    for factor in factors:
        wanted = np.multiply.outer(wanted, factor)
    assert (told["solver"], tuple(told["shape"])) == (solver, wanted.shape)
    assert distance(field, wanted) < 1e-8


def test_empty_cavity_fills_to_its_steady_state(wave):
    box = "--nx 1 --window 100 --time 40 --delta-t 0.0009765625"
    told, field = wave(f"{CAVITY} {box} --detuning 0.26 --pump 1,2j,0.5-1e-1i")
    assert (told["power_in"], told["scan"]) == (0, {"pump": [[1, 0], [0, 2], [0.5, -0.1]]})
    assert field.shape == (3, 2, 1, 1)
    wanted = (0.49660 - 1.04023j) * np.array([1, 2j, 0.5 - 0.1j])
    assert field[:, 1, 0, 0] == pytest.approx(wanted, rel=1e-3)


def test_reported_seed_repeats_the_noise(cli, wave):
    noisy = f"{CAVITY} --nx 8 --window 8 --time 0.1 --delta-t 0.01 --noise 1"
    told, field = wave(noisy)
    assert np.array_equal(wave(f"{noisy} --seed {told['seed']}")[1], field)
    assert not np.array_equal(wave(noisy)[1], field)
    text = cli("wave", *noisy.split(), "--seed", 7).stdout
    assert "delta_t = 0.01, seed 7" in text
    assert "photons" in text


@pytest.mark.parametrize("order", list(itertools.permutations(["power", "alpha", "n2"]))[::2])
def test_lists_make_axes_in_the_order_given(wave, order):
    lists = {"power": [1, 2, 3], "alpha": [50, 100], "n2": [-1e-9, 0, 1e-9, 2e-9]}
    flags = " ".join(f"--{name} {','.join(map(str, lists[name]))}" for name in order)
    told, field = wave(f"--input in.npy --window 0.01 --z 0.01 {flags}", **{"in": np.ones((4, 6))})
    assert list(told["scan"].items()) == [(name, lists[name]) for name in order]
    grid = dict(zip(order, np.meshgrid(*(lists[n] for n in order), indexing="ij"), strict=True))
    before = grid["power"] * 1e4
    after = before * np.exp(-0.01 * grid["alpha"])
    wanted = np.sqrt(after / INTENSITY) * np.exp(
        1j * K * grid["n2"] * (before - after) / grid["alpha"]
    )
    assert field.shape == (*wanted.shape, 4, 6)
    assert distance(field[..., 3, 5], wanted) < 1e-12
    assert told["measures"]["power"][-1] == pytest.approx(after * 1e-4)


def test_lists_come_before_the_batches_of_files(wave):
    start, potentials = speckle((3, 2, 16)), 1e-5 * speckle((4, 1, 1, 16), 2).real
    box = "--solver cnlse_1d --window 1e-3 --z 1e-3 --delta-z 2e-4 --n12 1e-7"
    arrays = {"start": np.asfortranarray(start.astype(">c16")), "V": potentials}
    _, field = wave(f"{box} --omega 5,6,7 --input start.npy --V V.npy --omega 0,900", **arrays)
    assert field.shape == (2, 4, 3, 2, 16)
    _, alone = wave(
        f"{box} --omega 900 --input start.npy --V V.npy", start=start[1], V=potentials[2]
    )
    assert distance(field[1, 2, 1], alone[0]) < 1e-13


def test_grid_and_batch_come_from_the_potential(wave):
    beam = "--waist 2e-4 --power 1 --window 1e-3 --z 1e-3"
    assert wave(f"{beam} --V V.npy", V=np.zeros((3, 12, 20)))[0]["shape"] == [3, 12, 20]
    assert wave(f"{beam} --potential-frames V.npy")[0]["shape"] == [12, 20]


def test_complex_potential_as_a_number(wave):
    flat = "--input flat.npy --power 1 --window 0.01 --z 0.01 --V 1e-5+2e-5j"
    told, field = wave(flat, flat=np.ones((4, 4), np.uint8))
    assert told["power_out"] == pytest.approx(0.199673, abs=1e-6)
    assert np.angle(field) == pytest.approx(0.402768, abs=1e-6)


def test_summary_of_a_scan_has_a_row_per_member(cli):
    scan = "--solver gpe_1d --waist 1.5e-6 --window 2e-5 --nx 64 --time 1e-4 --atoms 100"
    lines = cli("wave", *scan.split(), "--gamma", "0,1e4").stdout.splitlines()
    assert lines[0].startswith("2 members of 64 points")
    assert lines[1] == "atoms in 200, out 136.7879, in total"
    assert lines[2].split()[:4] == ["member", "gamma", "in", "out"]
    rows = np.loadtxt(lines[3:5])
    assert rows[:, :4] == pytest.approx(np.array([[0, 0, 100, 100], [1, 1e4, 100, 100 / math.e]]))
    assert rows[:, 5] == pytest.approx(0.75e-6 * abs(1 + 2e-4j * HBAR_OVER_MASS / 1.5e-6**2))


def test_snapshots_and_measures(wave, tmp_path):
    beam = f"--solver cnlse {BEAM} --window 2e-3 --power 1 --power2 2 --alpha 0,100 --delta-z 1e-3"
    files = "--snapshots 0,3.7e-3,0.01 --save-snapshots planes.npy --save-measures along.csv"
    told, field = wave(f"{beam} {files} --measure-every 5")
    planes = np.load(tmp_path / "planes.npy")
    assert distance(planes[2], field) < 1e-13
    powers = INTENSITY * (abs(planes[:, 1, 0]) ** 2).sum((1, 2)) * (2e-3 / 64) ** 2
    assert powers == pytest.approx([1, 0.690734, 0.367879], abs=1e-6)

    with open(tmp_path / "along.csv") as stream:
        rows = [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(stream)]
    places = [(row["z"], row["member"], row["component"]) for row in rows]
    assert places == list(itertools.product([0, 5e-3, 0.01], [0, 1], [1, 2]))
    for row in rows:
        waist = 1e-4 * abs(1 + 2j * row["z"] / K / 1e-8)
        assert row["power"] == pytest.approx(
            row["component"] * math.exp(-row["scan_alpha"] * row["z"])
        )
        assert row["peak"] == pytest.approx(2 * row["power"] / (math.pi * waist**2))
        assert (row["width_x"], row["width_y"]) == pytest.approx((waist / 2,) * 2)
        assert abs(row["centre_y"]) < 1e-12
    assert np.ravel(told["measures"]["power"]).tolist() == [row["power"] for row in rows]
    assert np.shape(told["measures"]["width"]) == (3, 2, 2, 2)


def test_ground_state_of_a_trap(cli, wave, tmp_path):
    omega, x = math.tau * 100, positions(2e-5, 64)
    trap = "--solver gpe_1d --ground-state --waist 2e-6 --atoms 100 --window 2e-5 --V trap.npy"
    told, field = wave(trap, trap=omega**2 * x**2 / (2 * HBAR_OVER_MASS))
    assert told["chemical_potential"] == pytest.approx(omega / 2, rel=1e-8)
    assert distance(field, 10 * spread(2e-5, 64, math.sqrt(2 * HBAR_OVER_MASS / omega), 0)) < 1e-6
    assert "chemical potential 314.159" in cli("wave", *trap.split(), cwd=tmp_path).stdout
