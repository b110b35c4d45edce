"""OpenQASM 2: what is read, and what is refused with which words."""

import cmath
import math
import re

import pytest

import undula
from circuit.helpers import HEADER, distance, qiskit_state
from circuit.programs import outcomes

BELL = HEADER + "// a pair\nqreg q[2];\nh q[0];\ncx q[0], q[1];\n"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("1-2-3", -4),
        ("8/4/2", 1),
        ("1/2", 0.5),
        ("1+2*3", 7),
        ("-(1+2)*-3", 9),
        ("--+1", 1),
        ("pi*0.25", math.pi / 4),
        ("1.e-1+.5+2E+0", 2.6),
        ("sin(1)+2*cos(1)+3*tan(1)", math.sin(1) + 2 * math.cos(1) + 3 * math.tan(1)),
        ("ln(3)+2*exp(1)+3*sqrt(2)", math.log(3) + 2 * math.e + 3 * math.sqrt(2)),
        ("asin(.3)+2*acos(.3)+4*atan(1)", math.asin(0.3) + 2 * math.acos(0.3) + math.pi),
        ("0+1*(" * 256 + "0+1*2" + ")" * 256, 2),
    ],
    ids=lambda value: str(value)[:30],
)
def test_expressions(expression, value):
    state = undula.statevector(f"qreg q[1]; x q; p({expression}) q;")
    assert state[1] == pytest.approx(cmath.exp(1j * value), abs=1e-13)


def test_definitions_and_broadcast_match_qiskit():
    body = """
        gate nothing a { }
        gate turn(theta, phi) a { U(theta, phi/2, -phi) a; nothing a; }
        gate pair(theta) a, b { turn(theta^2, pi-theta) b; barrier a, b; CX b, a; h() a; }
        gate triple() a, b, c { pair(0.3) c, a; pair(-1) b, c; }
        opaque unused(x) a;
        qreg left[3]; creg c[3]; qreg right[3]; qreg one[1];
        turn(1, 2) left; pair(0.7) left, right; barrier left, one;
        triple one[0], right, left; cx left[1], right;
    """
    assert distance(undula.statevector(HEADER + body), qiskit_state(HEADER + body)) < 1e-14


def test_a_program_may_define_the_later_additions_itself():
    program = HEADER + "gate swap a, b { x a; } opaque delay(t) a; qreg q[2]; swap q[0], q[1];"
    assert undula.statevector(program + "delay(100) q; u0(1) q;").tolist() == [0, 1, 0, 0]


def test_a_register_may_share_its_name_with_a_gate_or_a_word_of_version_3():
    program = """qreg x[1]; qreg input[1]; creg end[2]; gate box(angle) bit { rx(angle) bit; }
        x x; box(pi) input; measure x -> end[0]; if (end == 1) measure input -> end[1];"""
    assert outcomes(HEADER + program) == pytest.approx({"11": 1})


def test_a_register_may_share_its_name_with_a_word_of_version_2():
    program = """qreg reset[1]; qreg gate[1]; creg pi[1]; creg measure[1];
        gate g if { rx(pi) if; } reset reset; rx(pi) reset; measure reset -> pi;
        if (pi == 1) g gate; measure gate -> measure;"""
    assert outcomes(HEADER + program) == pytest.approx({"1 1": 1})


def test_a_body_keeps_the_gate_that_its_name_then_stood_for():
    program = "gate g a, b { swap a, b; } gate swap a, b { } qreg q[2]; x q[0]; g q[0], q[1];"
    assert undula.statevector(HEADER + program).tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        (f"c == {2**300 + 1}", True),
        (f"c == {2**300}", False),
        ("c == 1", False),
        (f"c == {2**300 + 2**400 + 1}", False),
        (f"c > {2**300}", True),
        (f"c <= {2**300 - 1}", False),
        (f"c < {2**300 + 2**63}", True),
        ("c != 0", True),
        ("c[300] == 1", True),
    ],
    ids=range(9),
)
def test_conditions_of_any_width(test, holds):
    program = f"""qreg q[2]; creg c[301]; creg d[1]; x q[0];
        measure q[0] -> c[0]; measure q[0] -> c[300]; if ({test}) x q[1]; measure q[1] -> d;"""
    assert outcomes(program) == pytest.approx({f"{holds:d} 1{'0' * 299}1": 1})


def test_tkets_gates_and_classical_expressions():
    program = """OPENQASM 2.0; include "hqslib1_dev.inc";
        qreg q[2]; creg a[3]; creg b[3]; creg c[6];
        U1q(0.5*pi, 0.5*pi) q[0]; ZZ q[0], q[1]; RZZ(-0.5*pi) q[0], q[1]; Rz(pi) q[0]; h q[0];
        sleep(1) q[0]; order2 q[0], q[1]; barrier q[0], a[1];
        measure q[0] -> a[0];
        a[2] = (~ a[1]); b = 6; c = ((a * b) + (a ^ b)) - (b >> 1); b = (a << 1);
        if (c >= 30) b[0] = a[0] & a[2];"""
    assert outcomes(program) == pytest.approx({"011110 011 101": 1})


@pytest.mark.parametrize(
    "text",
    [
        BELL.replace("\n", "\r\n"),
        BELL.replace("\n", "\r"),
        "\ufeff" + BELL,
        BELL.replace(" ", "\u00a0"),
        BELL.replace("OPENQASM 2.0;", "/* no\nversion */"),
        BELL.replace(";", " ; ;").replace("[", " [ ") + "// no newline, ünïcödé",
    ],
)
def test_spellings(text):
    assert undula.statevector(text) == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5])


def test_includes_are_found_beside_their_file(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "outer.inc").write_text('include "inner.inc"; gate two a { one a; }')
    (tmp_path / "parts" / "inner.inc").write_text("gate one a { x a; }")
    main = tmp_path / "semi;colon.qasm"
    main.write_text('include "parts/outer.inc"; qreg q[1]; two q;')
    assert undula.statevector(str(main)).tolist() == [0, 1]

    (tmp_path / "parts" / "inner.inc").write_text("\ngate one a { y b; }")
    with pytest.raises(undula.InputError, match=r"inner\.inc, line 2"):
        undula.statevector(main)
    (tmp_path / "parts" / "inner.inc").write_text('include "inner.inc";')
    with pytest.raises(undula.LimitError, match="include itself"):
        undula.statevector(main)


def test_an_error_shows_its_place(tmp_path):
    path = tmp_path / "bad.qasm"
    path.write_bytes(b"qreg q[2];\r\n\r\n\th q[0]; cx q[0], q[2]; // here\r\nx q;\r\n")
    with pytest.raises(undula.InputError) as caught:
        undula.simulate(path)
    assert str(caught.value).splitlines() == [
        f"{path}, line 3, column 21: index 2 is outside register 'q', which has size 2 and counts"
        " from 0",
        "     h q[0]; cx q[0], q[2]; // here",
        "                        ^",
    ]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("h q[0]\nh q[1];", "expected ';'"),
        ("h q[0], ", "the text ends"),
        ("h r[0];", "register 'r' is not declared"),
        ("h c[0];", "'c' is classical"),
        ("h q[1.5];", "a whole number"),
        ("h q[-1];", "index -1 is outside"),
        ("h q[18446744073709551616];", "outside register"),
        ("H q[0];", "did you mean 'h'"),
        ("hadamard q[0];", "gate 'hadamard' is not defined"),
        ("rx q[0];", "takes 1 parameter, not 0"),
        ("rx(0,5) q[0];", "takes 1 parameter, not 2"),
        ("cx q[0];", "takes 2 qubits, not 1"),
        ("cx q[1], q;", "q[1] is given twice"),
        ("qreg r[3]; cx q, r;", "sizes 2 and 3"),
        ("measure q -> c[0];", "must match"),
        ("creg q[1];", "already declared"),
        ("rx(theta) q;", "'theta' is not defined"),
        ("rx(1/0) q;", "not a finite"),
        ("rx(1e999) q;", "not a finite"),
        ("gate g(x) a { rx(sqrt(x)) a; } g(-1) q;", "not a finite"),
        ("gate h a { }", "already defined"),
        ("gate g a { g a; }", "calls itself"),
        ("gate g a, a { }", "'a' is already declared"),
        ("gate g a { h q; }", "own qubits"),
        ("gate g a { cx a, a; }", "given twice"),
        ("gate g a { measure a -> c[0]; }", "cannot stand in the body"),
        ("gate g a { h a;", "the text ends"),
        ("opaque magic a; gate g a { magic a; } g q;", "'magic' is opaque"),
        ('include "absent.inc";', "absent.inc"),
        ('include "absent.inc;', "no closing quote"),
        ("/* h q;", "has no '*/'"),
        ("h q; \0", "\\x00"),
        ("OPENQASM 2.0;", "first statement"),
        ("if (c == 1) x r[0];", "register 'r' is not declared"),
        ("if (d == 1) x q[0];", "'d' is not defined"),
        ("reset c;", "qubits are needed"),
        ("measure q[0];", "expected '->'"),
        ("rx(1 \u2212 2) q;", "expected ',' or ')'"),
        ("extern [32] = add([32]);", "'extern' is not supported"),
    ],
)
def test_errors(statement, words):
    with pytest.raises(undula.InputError, match=f"line 4, column .*{re.escape(words)}"):
        undula.simulate(f"{HEADER}qreg q[2]; creg c[2];\n{statement}")


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no qubits"), (BELL.encode("utf-16"), "UTF-16"), ("OPENQASM 4;", "OpenQASM 4")],
)
def test_whole_texts_that_are_refused(text, words):
    with pytest.raises(undula.InputError, match=words):
        undula.simulate(text)


def tower(levels, base, copies=2):
    lines = [f"gate g0 a {{ {base} }}"]
    lines += [f"gate g{i + 1} a {{ {f'g{i} a; ' * copies}}}" for i in range(levels)]
    return "\n".join([*lines, f"qreg q[1]; g{levels} q;"])


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (tower(200, "x a;"), "the limit is 1000000000"),
        (tower(28, "x a;") + "g28 q;", "1610612734 operations"),
        ("qreg q[1000000];" + "h q;" * 1001, "the limit is 1000000000"),
        (tower(300, "x a;", copies=1), "limit of 256"),
        ("qreg q[1]; rx(" + "(" * 100_000, "limit of 256"),
        ("qreg q[1]; rx(" + "2^" * 100_000, "limit of 256"),
        ("qreg q[600000]; qreg r[400001];", "limit of 1000000 qubits"),
        ("qreg q[1]; creg c[99999999999999999999999];", "limit of 1000000 classical bits"),
        (tower(27, "x a;"), "402653183 operations needs"),
    ],
    ids=range(9),
)
def test_limits(program, words):
    with pytest.raises(undula.LimitError, match=words):
        undula.simulate(program, memory_limit="1GiB")


def test_text_over_a_gibibyte_is_refused(tmp_path):
    with (tmp_path / "huge.qasm").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    with pytest.raises(undula.LimitError, match="1 GiB"):
        undula.simulate(tmp_path / "huge.qasm")


def test_a_tower_of_empty_gates_costs_nothing():
    assert undula.statevector(tower(200, "")).tolist() == [1, 0]


def test_millions_of_operations_are_all_kept():
    assert undula.statevector(tower(3, "x a;", copies=129)).tolist() == [0, 1]
