"""The state that one shot leaves."""

import numpy as np
import pytest

import undula
from circuit.helpers import assert_sampled_from, distance

BELL = "qreg q[2]; creg c[2]; h q[0]; cx q[0],q[1]; s q[1]; measure q -> c;"
LEFT = {"00": [1, 0, 0, 0], "11": [0, 0, 0, 1j]}


def test_the_state_goes_with_the_outcome(backend):
    circuit, seen = undula.Circuit.load(BELL), set()
    for seed in range(8):
        run = undula.simulate(circuit, collapse=True, seed=seed, backend=backend)
        (key,) = run.counts
        assert distance(run.amplitudes, np.array(LEFT[key])) <= run.error_bound < 1e-13
        assert (run.shots, run.seed) == (1, seed)
        assert undula.simulate(circuit, 1, amplitudes=[3], collapse=True, seed=seed).counts[key]
        seen.add(key)
    assert seen == LEFT.keys()
    assert abs(undula.statevector(circuit, backend=backend)) ** 2 == pytest.approx([0.5, 0, 0, 0.5])


def test_noise_leaves_each_state_as_often_as_it_should():
    circuit = undula.Circuit(2, 1)
    circuit.h(0)
    circuit.error(undula.noise.amplitude_damping(0.64), 0)
    circuit.measure(1, 0)
    noise = undula.NoiseModel().add_readout(zero_as_one=0.25, one_as_zero=0)
    states = {"kept": np.array([1, 0.6, 0, 0]) / 1.36**0.5, "fell": np.array([1, 0, 0, 0])}
    chances = {"kept0": 0.51, "kept1": 0.17, "fell0": 0.24, "fell1": 0.08}
    counts = dict.fromkeys(chances, 0)
    for seed in range(400):
        run = undula.simulate(circuit, collapse=True, seed=seed, noise=noise)
        name = "kept" if abs(run.amplitudes[1]) > 0.1 else "fell"
        assert distance(abs(run.amplitudes), states[name]) < 1e-14
        counts[name + next(iter(run.counts))] += 1
    assert_sampled_from(counts, chances)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shots": 2}, "one shot, not 2"),
        ({"probabilities": True}, "amplitudes alone"),
        ({"method": "density_matrix"}, "gives no amplitudes"),
    ],
)
def test_it_is_refused_beside_other_questions(options, message):
    with pytest.raises(undula.InputError, match=message):
        undula.simulate(BELL, collapse=True, **options)


def test_from_the_command(cli):
    result = cli.json("circuit", "-", "--collapse", "--amplitudes", "00,11", stdin=BELL)
    (key,) = result["counts"]
    assert complex(*result["amplitudes"][key]) == pytest.approx(sum(LEFT[key]))
    assert "add --output" in cli("circuit", "-", "--collapse", stdin=BELL, status=2).stderr
