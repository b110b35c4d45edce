"""Shots in Stim's file formats, analyses and the list of methods: in Python and by the command."""

import json
import math
import pickle
import subprocess

import numpy as np
import pytest
import stim

import undula

CODE = stim.Circuit.generated(
    "repetition_code:memory", distance=6, rounds=4, before_round_data_depolarization=0.2
)
GHZ = "H 0\n" + "".join(f"CX {q} {q + 1}\n" for q in range(99)) + "T 0\nM 0 99"


def assert_stim_writes_the_same(path, form, rows):
    theirs = path.with_name("theirs")
    stim.write_shot_data_file(data=rows, path=theirs, format=form, num_measurements=rows.shape[1])
    assert path.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("form", ["01", "b8"])
def test_files_hold_the_rows_that_python_gives_as_stim_writes_them(cli, tmp_path, form):
    detectors, observables = undula.sample_detectors(CODE, 300, seed=5)
    one, other = tmp_path / f"d.{form}", tmp_path / f"l.{form}"
    common = (
        "circuit",
        "-",
        "--shots",
        300,
        "--seed",
        5,
        "--save-detectors",
        one,
        "--save-logicals",
    )
    printed = cli.json(*common, other, stdin=str(CODE))
    assert [printed[key] for key in ("shots", "seed", "detectors", "logicals")] == [300, 5, 25, 1]
    assert_stim_writes_the_same(one, form, detectors)
    assert_stim_writes_the_same(other, form, observables)
    assert "25 detectors, 1 observable" in cli(*common, one, stdin=str(CODE)).stdout
    assert_stim_writes_the_same(one, form, np.hstack([detectors, observables]))

    run = undula.simulate(CODE, 300, seed=5, memory=True)
    cli(*common[:-3], "--save-records", tmp_path / "r", "--format", form, stdin=str(CODE))
    assert_stim_writes_the_same(tmp_path / "r", form, run.records)
    assert run.records.tolist() == [[bit == "1" for bit in key[::-1]] for key in run.memory]


def test_records_of_any_circuit_go_to_standard_output_alone(cli):
    program = "qreg q[1]; creg a[9]; creg b[10]; x q; measure q[0] -> a[1]; measure q[0] -> b[8];"
    done = cli("circuit", "-", "--shots", 2, "--save-records", "-", stdin=program)
    assert done.stdout == "0100000000000000010\n" * 2
    assert "2 shots" in done.stderr
    assert undula.simulate(program, 1, memory=True).records.nonzero()[1].tolist() == [1, 17]


def test_many_shots_come_in_batches_that_differ_and_fit_in_little_memory(cli):
    program = "X_ERROR(0.5) 0\nM 0\nREPEAT 40000 {\nDETECTOR rec[-1]\n}"
    flags = ["--shots", "15000", "--seed", "1", "--memory-limit", "48M", "--format", "b8"]
    command = [cli.path, "circuit", "-", "--save-detectors", "-", *flags]
    done = subprocess.run(command, input=program.encode(), capture_output=True, check=True)
    assert b"15000 shots, seed 1" in done.stderr
    firsts = np.frombuffer(done.stdout, np.uint8).reshape(15000, 5000)[:, 0].tobytes()
    assert set(firsts) == {0, 255}
    assert firsts.count(firsts[:64]) == 1
    analysis = cli(*command[1:], "--analyze", stdin=program).stdout
    assert "15000 shots are drawn 6144 at a time" in analysis
    assert "method: none" not in analysis


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save-detectors", "d"], "no detectors"),
        (["--save-detectors", "d", "--save-records", "r"], "different questions"),
        (["--save-records", "r", "--probabilities"], "different questions"),
        (["--save-detectors", "d", "--save-logicals", "./d"], "give each its own file"),
        (["--format", "b8"], "--format needs"),
        (["--analyze", "--output", "s.npy", "--shots", 5], "one question"),
    ],
)
def test_a_refusal_leaves_no_file(cli, tmp_path, flags, message):
    assert message in cli("circuit", "-", *flags, stdin="M 0", cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_an_analysis_foretells_the_run_and_pickles():
    analysis = pickle.loads(pickle.dumps(undula.analyze(GHZ, shots=100)))
    run = undula.simulate(GHZ, shots=100, describe=True)
    assert (analysis.method, analysis.backend) == (run.method, run.backend)
    assert (analysis.qubits, analysis.gates, analysis.non_clifford) == (100, 101, 1)
    assert (analysis.connectivity, analysis.entanglement_bound) == ("line", 1)
    assert list(analysis.estimates) == [method.name for method in undula.list_methods("circuit")]
    assert analysis.estimates["pauli_propagation"].is_out
    assert 0 < analysis.seconds < 1
    assert analysis.bytes < 2**30
    for text in (str(analysis), run.explain()):
        assert "non-Clifford" in text
        assert f"method: {run.method}" in text
        assert "pauli_propagation: out: " in text


def test_an_analysis_takes_each_question_but_only_one():
    assert not undula.analyze(GHZ, observable="Z0 Z99").estimates["pauli_propagation"].is_out
    assert undula.analyze(GHZ, probabilities=True).method
    assert undula.analyze(GHZ, amplitudes=[0]).method
    assert undula.analyze(CODE, 10**6, detectors=True).method == "stabilizer"
    hopeless = undula.analyze(GHZ, amplitudes=True)
    assert hopeless.method is None
    assert hopeless.reason in hopeless.explain()
    with pytest.raises(undula.InputError, match="not observable and detectors"):
        undula.analyze(GHZ, observable="Z0", detectors=True)
    with pytest.raises(undula.InputError, match=r"call undula\.analyze"):
        undula.simulate(GHZ, analyze=True)


def test_the_command_gives_the_same_analysis_and_writes_nothing(cli, tmp_path):
    analysis = undula.analyze(GHZ)
    assert "non-Clifford" in cli("circuit", "-", "--explain", stdin=GHZ).stdout
    text = cli("circuit", "-", "--analyze", "--save-records", tmp_path / "r", stdin=GHZ).stdout
    assert "depth" in text
    assert not list(tmp_path.iterdir())
    printed = cli.json("circuit", "-", "--analyze", stdin=GHZ)
    assert printed["method"] == analysis.method
    assert "counts" not in printed
    estimates = printed["analysis"].pop("estimates")
    assert [e["is_out"] for e in estimates] == [e.is_out for e in analysis.estimates.values()]
    assert printed["analysis"].pop("symmetries") == list(analysis.symmetries)
    assert printed["analysis"] == {key: getattr(analysis, key) for key in printed["analysis"]}
    assert math.isfinite(printed["seconds"])
    hopeless = ("circuit", "-", "--analyze", "--output", tmp_path / "s.npy")
    assert cli.json(*hopeless, stdin=GHZ)["method"] is None


def test_the_listed_methods_are_those_that_the_option_takes(cli):
    methods = undula.list_methods("circuit")
    with pytest.raises(undula.InputError) as refusal:
        undula.simulate("M 0", method="other")
    assert ", ".join(method.name for method in methods[:-1]) in str(refusal.value)
    printed = [json.loads(line) for line in cli("methods", "circuit", "--json").stdout.splitlines()]
    assert [(m["name"], tuple(m["options"])) for m in printed] == [
        (m.name, m.options) for m in methods
    ]
    assert all(method.summary in cli("methods").stdout for method in methods)
