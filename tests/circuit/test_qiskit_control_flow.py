"""A QuantumCircuit's classical bits, expressions and control flow."""

import operator

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Clbit, Parameter
from qiskit.circuit.classical import expr, types

import undula


def only_key(circuit, **options):
    (key,) = undula.simulate(circuit, 8, seed=1, **options).counts
    return key


def holding(value, bits):
    """Its register "c" has the value, and "out" is for the answer."""
    c, out = ClassicalRegister(bits, "c"), ClassicalRegister(1, "out")
    circuit = QuantumCircuit(QuantumRegister(2), c, out)
    circuit.x(0)
    for bit in range(bits):
        if value >> bit & 1:
            circuit.measure(0, c[bit])
    return circuit, c


def holds(circuit, condition):
    circuit = circuit.copy()
    with circuit.if_test(condition):
        circuit.x(1)
    circuit.measure(1, circuit.cregs[1][0])
    return only_key(circuit)[0] == "1"


def test_keys_have_the_circuits_registers():
    registers = ClassicalRegister(2, "Has Space"), ClassicalRegister(1, "q")
    circuit = QuantumCircuit(QuantumRegister(60, "wide"), *registers, global_phase=1)
    circuit.x([40, 59])
    circuit.measure([40, 59], [0, 2])
    circuit.rz(Parameter("q"), 0)
    assert only_key(circuit, inputs=[1]) == "1 01"
    circuit.add_bits([Clbit()])
    assert only_key(circuit, inputs=[1]) == "0101"


def test_conditions_on_bits_and_registers_of_any_width():
    circuit, c = holding(2**70 + 2, 72)
    assert holds(circuit, (c, 2**70 + 2))
    assert not holds(circuit, (c, 2))
    assert holds(circuit, (c[1], True))
    assert holds(circuit, expr.logic_and(expr.not_equal(c, 2), expr.index(c, 70)))
    alias = ClassicalRegister(name="alias", bits=[c[70], c[0], c[1]])
    circuit.add_register(alias)
    assert holds(circuit, (alias, 5))
    assert holds(circuit, expr.greater(alias, 4))
    assert not holds(circuit, expr.greater(alias, 5))


@pytest.mark.parametrize("bits", [4, 64])
def test_expressions_are_unsigned_and_wrap(bits):
    value, size = 2**bits - 5, 2**bits
    circuit, c = holding(value, bits)
    for name, python in {
        "bit_and": operator.and_,
        "bit_or": operator.or_,
        "bit_xor": operator.xor,
        "add": operator.add,
        "sub": operator.sub,
        "mul": operator.mul,
        "shift_left": operator.lshift,
        "shift_right": operator.rshift,
    }.items():
        operand = 2 if "shift" in name else 13
        assert holds(
            circuit, expr.equal(getattr(expr, name)(c, operand), python(value, operand) % size)
        ), name
    assert holds(circuit, expr.equal(expr.bit_not(c), 4))
    assert holds(circuit, expr.equal(expr.cast(c, types.Uint(2)), 3))
    assert holds(circuit, expr.logic_and(expr.less(3, c), expr.less_equal(c, value)))
    assert not holds(circuit, expr.logic_or(expr.logic_not(c), expr.greater_equal(c, size - 1)))


def test_variables_and_stores():
    circuit, c = holding(0, 4)
    count = circuit.add_var("count", expr.lift(0, types.Uint(4)))
    with circuit.while_loop(expr.less(count, 9)):
        circuit.store(count, expr.add(count, 1))
        with circuit.if_test(expr.equal(count, 2)):
            circuit.continue_loop()
        with circuit.if_test(expr.equal(count, 4)):
            circuit.break_loop()
        circuit.store(expr.index(c, count), True)
    circuit.store(circuit.cregs[1][0], expr.index(count, 2))
    circuit.measure(1, c[0])
    assert only_key(circuit) == "1 1010"


@pytest.mark.parametrize(("value", "flipped"), [(0, "001"), (1, "010"), (2, "010"), (3, "100")])
def test_switch_and_else(value, flipped):
    circuit = QuantumCircuit(QuantumRegister(4), c := ClassicalRegister(2), ClassicalRegister(3))
    circuit.store(c, value)
    with circuit.switch(c) as case:
        with case(0):
            circuit.x(0)
            circuit.store(c, 1)
        with case(1, 2), circuit.box():
            circuit.x(1)
        with case(case.DEFAULT):
            with circuit.if_test((c[0], False)) as else_:
                circuit.x(0)
            with else_:
                circuit.x(2)
    circuit.measure(range(3), range(2, 5))
    assert only_key(circuit).split()[0] == flipped


def test_for_loops_bind_break_and_continue():
    circuit = QuantumCircuit(2, 2)
    with circuit.for_loop(range(1, 9)) as step:
        circuit.rx(step * np.pi / 3, 0)
        circuit.x(1)
        circuit.measure(1, 1)
        with circuit.if_test((1, True)):
            circuit.continue_loop()
        circuit.break_loop()
    circuit.measure(0, 0)
    assert only_key(circuit) == "01"


def test_a_loops_variable_is_no_input():
    circuit = QuantumCircuit(1, 1)
    with circuit.for_loop([1, 2]) as outer, circuit.for_loop([1, 3]) as inner:
        circuit.rx(outer * inner * Parameter("turn"), 0)
    circuit.measure(0, 0)
    assert only_key(circuit, inputs=[np.pi / 12]) == "1"


def test_a_for_loop_may_count_in_a_variable():
    circuit, c = holding(0, 4)
    with circuit.for_loop([1, 3], expr.Var.new("place", types.Uint(2))) as place:
        circuit.store(expr.index(c, place), True)
    circuit.measure(1, c[0])
    assert only_key(circuit) == "0 1010"


def test_a_loop_that_repeats_until_success():
    circuit = QuantumCircuit(2, 2)
    with circuit.while_loop((0, False)):
        circuit.x(1)
        circuit.reset(0)
        circuit.h(0)
        circuit.measure(0, 0)
    circuit.measure(1, 1)
    counts = undula.simulate(circuit, 9000, seed=2).counts
    assert counts.keys() == {"01", "11"}
    assert counts["11"] == pytest.approx(6000, abs=5 * 45)


def test_what_is_not_taken_is_named():
    given, real, endless = (QuantumCircuit(1) for _ in range(3))
    given.add_input("flag", types.Bool())
    real.add_var("ratio", 0.5)
    with endless.for_loop(range(10**12)):
        endless.x(0)
    for circuit, words in (given, "'flag'"), (real, "Float"), (endless, "for_loop makes more"):
        with pytest.raises(undula.Error, match=words):
            undula.Circuit.load(circuit)
