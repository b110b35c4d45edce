"""The Python calls and their results."""

import gc
import pickle

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector

import undula

BELL = "qreg q[2]; creg c[2]; h q[0]; cx q[0],q[1]; measure q -> c;"
# <Z0> = cos a and <Z1> = cos b.
TURNS = "OPENQASM 3; input float a; input float b; qubit[2] q; ry(a) q[0]; ry(b) q[1];"
HALF = 0.5**0.5


def test_records_add_up_to_the_counts():
    run = undula.simulate(BELL, 200, seed=3, memory=True)
    assert len(run.memory) == 200
    assert {key: run.memory.count(key) for key in ("00", "11")} == run.counts
    assert run.memory != sorted(run.memory)


def test_amplitudes_come_whole_or_chosen():
    program = "qreg q[3]; creg c[3]; x q[0]; h q[2]; s q[2]; measure q -> c;"
    whole = undula.simulate(program, amplitudes=True)
    assert whole.amplitudes == pytest.approx([0, HALF, 0, 0, 0, HALF * 1j, 0, 0])
    assert (whole.shots, whole.seed) == (0, None)
    both = undula.simulate(program, 10, memory=True, amplitudes=["101", np.int64(1), 4])
    assert both.amplitudes == pytest.approx([HALF * 1j, HALF, 0])
    assert set(both.memory) <= {"001", "101"}
    assert both.shots == 10


@pytest.mark.parametrize(
    ("states", "message"),
    [([4], "use 0 to 2..2 - 1"), ([-1], "no basis state"), (["0"], "2 digits"), ("01", "a list")],
)
def test_bad_basis_states_are_refused(states, message):
    with pytest.raises(undula.InputError, match=message):
        undula.simulate(BELL, amplitudes=states)


def test_a_missing_answer_says_how_to_get_it():
    for name in ("probabilities", "memory", "amplitudes"):
        with pytest.raises(AttributeError, match=f"{name}=True"):
            getattr(undula.simulate(BELL), name)
    with pytest.raises(AttributeError, match="pass shots"):
        _ = undula.simulate(BELL, amplitudes=True).counts
    with pytest.raises(AttributeError, match="gradient=True"):
        _ = undula.expectation(BELL, "ZZ").gradient


def test_the_density_matrix_outlives_its_result():
    matrix = undula.density_matrix("qreg q[1]; h q; s q;")
    gc.collect()
    undula.density_matrix("qreg q[1]; x q;")
    assert matrix == pytest.approx(np.array([[0.5, -0.5j], [0.5j, 0.5]]))


@pytest.mark.parametrize(
    "inputs",
    [
        [0.3, 2],
        np.array([0.3, 2]),
        {"b": 2, "a": 0.3},
        {Parameter("b"): 2.0, sympy.Symbol("a"): 0.3},
    ],
)
def test_inputs_go_in_order_or_by_name(inputs):
    assert undula.expectation(TURNS, ["IZ", "ZI"], inputs=inputs).value == pytest.approx(
        np.cos([0.3, 2])
    )


def test_a_vector_of_parameters_takes_a_list():
    angles = ParameterVector("x", 11)
    circuit = QuantumCircuit(1)
    for index, angle in enumerate(angles):
        circuit.ry(index * angle, 0)
    values = np.linspace(0, 1, 11)
    for inputs in values, {angles: values}, {"x": values}, dict(zip(angles, values, strict=True)):
        value = undula.expectation(circuit, "Z", inputs=inputs).value
        assert value == pytest.approx(np.cos(np.arange(11) @ values))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (None, r"input\(s\) a, b have no value"),
        ({"a": 1}, r"input\(s\) b have no value"),
        ({"a": 1, "b": 2, "c": 3}, "gives c, but the circuit has 2 input.*: a, b"),
        ({"a": 1, Parameter("a"): 2}, "a twice"),
        ({0: 1}, "by its name"),
        ({"a": [1, 2], "b": [1, 2, 3]}, r"b has the shape \(3,\)"),
        ({"a": 1j, "b": 0}, "input a must be real"),
        ([1], "gives 1 value.*a, b"),
        ([1, 2, 3], "gives 3 value"),
        ([1, np.nan], "'b' is nan"),
        ([[1, 2]], "only simulate and expectation take rows"),
    ],
)
def test_bad_inputs_are_named(inputs, message):
    with pytest.raises(undula.InputError, match=message):
        undula.statevector(TURNS, inputs=inputs)


def test_rows_and_lists_shape_the_values():
    circuit = undula.Circuit.load(TURNS)
    one = undula.expectation(circuit, "IZ", inputs=[1, 2], gradient=True)
    assert (type(one.value), one.standard_error) == (float, 0)
    assert one.gradient == pytest.approx([-np.sin(1), 0])

    a, b = np.linspace(0, 1, 3)[:, None], np.linspace(1, 2, 4)
    grid = undula.expectation(circuit, "ZZ", inputs={"a": a, "b": b}, gradient=True)
    assert grid.value == pytest.approx(np.cos(a) * np.cos(b))
    assert grid.gradient[..., 1] == pytest.approx(-np.cos(a) * np.sin(b))

    rows = np.array([[1, 2], [3, 4], [5, 6]])
    table = undula.expectation(circuit, ["IZ", "ZI"], inputs=rows, gradient=True)
    assert table.value == pytest.approx(np.cos(rows))
    assert table.gradient == pytest.approx(-np.sin(rows)[:, None] * np.eye(2))
    assert table.standard_error.shape == (3, 2)


def test_a_circuit_is_planned_once():
    circuit = undula.Circuit.load(
        "OPENQASM 3; input float a; qubit[14] q; rx(a) q; cx q[0], q[13];"
    )
    runs = [undula.expectation(circuit, "Z13", inputs=[a], backend="cpu") for a in (1, 2)]
    assert [run.value for run in runs] == pytest.approx(np.cos([1, 2]) ** 2)
    assert ["kept from the last run" in run.explain() for run in runs] == [False, True]


def test_results_pickle():
    run = undula.simulate(BELL, 50, memory=True, amplitudes=True)
    copy = pickle.loads(pickle.dumps(run))
    assert (copy.counts, copy.memory, copy.seed) == (run.counts, run.memory, run.seed)
    assert (copy.amplitudes.tolist(), copy.explain()) == (run.amplitudes.tolist(), run.explain())
    value = undula.expectation(TURNS, "ZZ", inputs=[1, 2], gradient=True)
    copy = pickle.loads(pickle.dumps(value))
    assert (copy.value, list(copy.gradient)) == (value.value, list(value.gradient))


def drawn(run):
    axes = Figure().subplots()
    assert run.plot(axes=axes) is axes.figure
    labels = [label.get_text() for label in axes.get_xticklabels()]
    return dict(zip(labels, [bar.get_height() for bar in axes.patches], strict=True)), axes


def test_the_histogram_shows_the_counts():
    run = undula.simulate(BELL, 100)
    assert drawn(run)[0] == run.counts


def test_the_histogram_of_many_outcomes_says_what_it_leaves_out():
    turns = "".join(f"ry({0.5 + q / 9}) q[{q}];" for q in range(7))
    run = undula.simulate(f"qreg q[7]; creg c[7]; {turns} measure q -> c;", probabilities=True)
    likeliest = sorted(run.probabilities, key=run.probabilities.get)[-64:]
    bars, axes = drawn(run)
    assert list(bars) == sorted(likeliest)
    share = 100 * sum(bars.values())
    assert f"64 likeliest of 128 outcomes, which make up {share:.3g}%" in axes.get_title()


def test_long_keys_keep_the_bits_that_differ():
    bars, axes = drawn(undula.simulate("qreg q[1]; creg c[200]; h q; measure q[0] -> c[90];"))
    assert list(bars) == ["00000000…0…00000000", "00000000…1…00000000"]
    assert "left out" in axes.get_xlabel()
