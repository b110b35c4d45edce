"""OpenQASM 3: what is refused, and with which words."""

import re

import pytest

import undula

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ('defcalgrammar "openpulse";', "'defcalgrammar' is not supported"),
        ("defcal x $0 { play(d0, w); }", "'defcal' is not supported"),
        ("if (false) { cal { a b } }", "'cal' is not supported"),
        ("extern f(int) -> int;", "'extern' is not supported"),
        ("complex[float] z;", "'complex' is not supported"),
        ("input array[int, 2] a;", "'array' is not supported as an input"),
        ("int[128] n;", "more than 64 bits"),
        ("x $0;", "both declared qubits and physical"),
        ("c = measure q; x q[c[0]];", "this index depends on what happens in a run"),
        ("input int n; qubit[n] r;", "a size depends on an input"),
        ("input float a; pow(a) @ x q;", "'pow' that depends on an input"),
        ("input float a; gate g r { rx(a) r; }", "'a' is none of them"),
        ("gate g(a) r { if (a > 0) x r; }", "cannot choose them by its parameters"),
        ("c = measure q; if (c[0] && measure q[1]) x q;", "on the right of '&&'"),
        ("rx(pi ^ 2) q;", "write a power with '**'"),
        ("const int n = 1; n = 2;", "'n' is a constant"),
        ("{ int n; } n = 2;", "'n' is not declared"),
        ("def f() { int m = n; } { int n; f(); }", "'n' is not defined"),
        ("int n; int n;", "already declared"),
        ('c = "101";', "3 bits do not fit in 2"),
        ('c = "12";', "no number in base 2"),
        ("c[0] = measure q;", "sizes must match"),
        ("x q[1:0];", "picks nothing"),
        ("x q[0:2];", "index 2 is outside"),
        ("for int i in [0:0:1] x q;", "cannot be 0"),
        ("for int i in [0:1] { qubit r; }", "only outside all blocks"),
        ("ctrl @ x q[0];", "takes 2 qubits, not 1"),
        ("ctrl @ x q[0], q[0];", "q[0] is given twice"),
        ("break;", "in no loop"),
        ("return;", "in no subroutine"),
        ("else x q;", "follows no 'if'"),
        ("def f(qubit r) { } f(q);", "takes 1 qubit, not 2"),
        ("def f(int n) { } f();", "takes 1 argument"),
        ("def f() -> int { } int n = f();", "without a 'return'"),
        ("def f() { } int n = f();", "returns nothing"),
        ("array[int, 2] a = {1, 2, 3};", "must have 2 elements"),
        ("array[int, 2] a; array[int, 3] b = a ++ a;", "no array of the shape"),
        ("array[int, 2, 3] a; array[int, 3, 2] b = a;", "no array of the shape"),
        ("c[0] = (~c)[2];", "outside a value of 2 bits"),
        ("if (c == 1) x q[0] h q[1];", "expected ';', not 'h'"),
        ("if (c == 1) c = measure q reset q;", "expected ';', not 'reset'"),
        ("if (c == 1) inv @ hadamard q;", "gate 'hadamard' is not defined"),
        ("def unused(qubit r) { hadamard r; }", "gate 'hadamard' is not defined"),
        ("gate g a { reset a; } inv @ g q;", "reset"),
        ("gate g(t) a { rx(t) a; } g(1+2j) q;", "not 'j'"),
        ("bit[4] d = c ++ c;", "'++' is supported only"),
        ("c == 1;", "expected '=', not '=='"),
        ("if (true) { x q;", "the text ends"),
        ("# a comment", "starts with '//'"),
        ("#pragma braket noise bit_flip(2) q[0]", "from 0 to 1, not 2"),
        ("#pragma braket noise static(0.1) q[0]", "kinds of noise"),
        ("#pragma braket unitary([[1, 1], [0, 1]]) q[0]", "unitary"),
        ("#pragma braket unitary([[1, 0], [0, 1]]) q", "does not fit 2 qubits"),
    ],
    ids=lambda value: value[:24],
)
def test_errors(statement, words):
    with pytest.raises(undula.InputError, match=f"line 4, column .*{re.escape(words)}"):
        undula.Circuit.load(f"{HEADER}qubit[2] q; bit[2] c;\n{statement}")


DOUBLING = "".join(f"def f{i + 1}() {{ f{i}(); f{i}(); }}" for i in range(60))
PADDING = f"/*{' ' * 400}*/"  # counts as work, and so brings the limit nearer


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("for int i in [0:1000000000000] x q;", "at its rate so far"),
        (
            "for int i in [1:999] for int j in [1:9999] for int k in [1:9999] {" + PADDING + "}",
            "at its rate",
        ),
        (f"for int i in [0:10 ** 12] {{ {PADDING} if (i < 0) break; }}", "at its rate"),
        (f"def f(int n) {{ {PADDING} if (n > 0) {{ f(n - 1); f(n - 1); }} }} f(99);", "not ended"),
        (
            "def f0() { }" + DOUBLING.replace("{", "{ if (false) { }" + PADDING) + "f60();",
            "not ended",
        ),
        ("qubit[99] r; for int i in [0:10 ** 6] if (i > 1000) h r;", "memory_limit"),
        ("for int i in [1:1100000000] { }", "at its rate so far"),
        ("for int i in [1:400000000] x q;", "memory_limit"),
        ("while (true) x q;", "never ends"),
        (f"int i; while (i >= 0) {{ i += 1; {PADDING} }}", "has not ended"),
        ("def f() { f(); } f();", "limit of 256"),
        (f"def f0() {{ x q; }} {DOUBLING} f60();", "the limit is 1000000000"),
        ("gate g a { x a; } pow(1e12) @ g q;", "the limit is 1000000000"),
        ("{" * 1000, "limit of 256"),
        ("if (false) " + "if (true) " * 1000, "limit of 256"),
        ("input float a; for int i in [0:99] a = a * a;", "over the limit"),
        ("array[int, 1000000, 1000000, 1000000, 1000000] a;", "over the limit"),
    ],
    ids=range(17),
)
def test_limits(statements, words):
    with pytest.raises(undula.LimitError, match=words):
        undula.Circuit.load(f"qubit q; {statements}", memory_limit="1GiB")
