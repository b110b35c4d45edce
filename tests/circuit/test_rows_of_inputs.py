"""A failure in one row of `inputs` names that row."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import undula

HEAD = 'OPENQASM 3; include "stdgates.inc"; input float a; qubit[2] q; bit c; h q[0];'
DIVIDING = HEAD + "rx(pi / a) q[1]; cx q[0], q[1];"
BRANCHING = HEAD + "c = measure q[0]; if (c) rx(pi / a) q[1];"
METHODS = [m.name for m in undula.list_methods("circuit") if m.name != "distributed"]


def rows_with(value, at, count=12):
    rows = np.ones((count, 1))
    rows[at] = value
    return rows


def names(row, call, *arguments, **keywords):
    with pytest.raises(undula.InputError) as caught:
        call(*arguments, quiet=True, **keywords)
    assert str(caught.value).startswith(f"row {row} of inputs: ")
    assert str(caught.value).count("of inputs") == 1


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("gradient", [False, True])
@pytest.mark.parametrize("row", [0, 7])
def test_by_every_method(method, gradient, row):
    asked = {"inputs": rows_with(0, row), "method": method, "gradient": gradient}
    names(row, undula.expectation, DIVIDING, "XX", **asked)


def test_in_a_branch():
    names(7, undula.expectation, BRANCHING, "ZI", inputs=rows_with(0, 7))


def test_a_derivative_that_is_not_finite():
    rooted = HEAD + "rz(sqrt(a)) q[0];"
    names(7, undula.expectation, rooted, ["IX", "IY"], inputs=rows_with(0, 7), gradient=True)


@pytest.mark.parametrize("value", [0, np.nan])
def test_here_and_on_an_executor(value):
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            asked = {"inputs": rows_with(value, 7), "executor": executor}
            names(7, undula.expectation, DIVIDING, "XX", **asked)
            names(7, undula.simulate, DIVIDING, **asked)


def test_a_list_names_the_circuit_too():
    with pytest.raises(undula.InputError, match=r"^circuit 1: row 7 of inputs: "):
        undula.expectation([DIVIDING] * 2, "XX", inputs=[[1], rows_with(0, 7)])


def test_one_row_needs_no_name():
    with pytest.raises(undula.InputError, match=r"^(?!row)"):
        undula.expectation(DIVIDING, "XX", inputs=[0])
