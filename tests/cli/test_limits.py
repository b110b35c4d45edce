"""Input past a limit is refused within two seconds of processor time and 1 GiB of memory."""

import gzip
import json
import math
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps an address space")

CAPS = "ulimit -v 1048576; ulimit -t 2"
BAD_INPUT, OVER_A_LIMIT = 2, 4


@pytest.fixture
def refused(cli, tmp_path):
    """Runs a command beside the file `in`, with the output of the command `feed` as its input."""

    def check(arguments, content, words, status=OVER_A_LIMIT, feed="true"):
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        done = subprocess.run(
            ["sh", "-c", f'{feed} | ({CAPS}; exec "$0" {arguments})', cli.path],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "2"},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        assert words in done.stderr

    return check


def table(cases):
    """Parameters from a mapping of names to the command's arguments, its input and the answer."""
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


# ---- circuit ----


def gates(levels, base, body="{0} a; {0} a;"):
    inner = (f"gate g{i + 1} a {{ {body.format(f'g{i}')} }}" for i in range(levels))
    return f"gate g0 a {{ {base} }} {' '.join(inner)} g{levels} q[0];"


def subroutines(levels, base):
    inner = (f"def f{i + 1}() {{ f{i}(); f{i}(); }}" for i in range(levels))
    return f"def f0() {{ {base} }} {' '.join(inner)} f{levels}();"


OPERATIONS, DEPTH, STEPS = "the limit is 1000000000", "limit of 256", "limit of 15000000 steps"
ALIASES = "let a0 = q;" + "".join(f"let a{i + 1} = a{i} ++ a{i};" for i in range(60))


@table(
    {
        "doubling gates": (gates(29, "x a;"), OPERATIONS),
        "doubling gates that do not fit": (gates(26, "x a;"), "201326591 operations needs"),
        "doubling gates to the power 0": (gates(60, "x a;", "pow(0) @ {0} a; {0} a;"), OPERATIONS),
        "powers of powers": (gates(3, "h a; t a;", "pow(1000) @ {0} a;"), OPERATIONS),
        "a gate that calls itself": ("gate g a { g a; }", "calls itself", BAD_INPUT),
        "doubling calls": (subroutines(30, "x q[0];"), OPERATIONS),
        "doubling calls of nothing": (subroutines(60, ""), OPERATIONS),
        "doubling aliases": (ALIASES, "limit of 1000000"),
        "doubling formulas": ("input float a; for int i in [0:99] a *= a;", "1000000 terms"),
        "a for loop": ("for int i in [0:1000000000] x q[0];", OPERATIONS),
        "an empty for loop": ("for int i in [0:2000000000] {}", OPERATIONS),
        "nested for loops": (
            "".join(f"for i{i} in [0:1] " for i in range(40)) + "x q;",
            OPERATIONS,
        ),
        "a while loop": ("int i; while (true) i += 1;", STEPS),
        "a loop of roots": ("int i; while (true) { i += 1; pow(0.3) @ h q[0]; }", STEPS),
        "a recursion": ("def f(int n) { if (n > 0) { f(n - 1); f(n - 1); } } f(99);", STEPS),
        "a loop at run time": ("bit c; while (!c) c = measure q[0];", "1000000 times"),
        "wide gates": ("qubit[999998] r;" + "h r;" * 1001, OPERATIONS),
        "qubits": ("qubit[999999] r;", "limit of 1000000 qubits"),
        "bits": ("bit[1000001] c;", "limit of 1000000 classical bits"),
        "values": ("array[int, 1000, 1000, 11] a;", "limit of 10000000 values"),
        "deep gates": (gates(257, "x a;", "{0} a;"), DEPTH),
        "deep brackets": (f"rx({'(' * 257}1{')' * 257}) q;", DEPTH),
        "deep signs": (f"rx({'- ' * 257}1) q;", DEPTH),
        "deep blocks": ("{" * 257 + "}" * 257, DEPTH),
        "deep conditions that never run": ("if (false) " * 258 + "x q;", DEPTH),
        "deep calls": ("def f() { f(); } f();", DEPTH),
    }
)
def test_openqasm(refused, case):
    refused("circuit in", f"OPENQASM 3; qubit[2] q; {case[0]}", *case[1:])


@table(
    {
        "a repeat": ("REPEAT 1000000001 {\nX 0\n}", OPERATIONS),
        "a repeat that does not fit": ("REPEAT 900000000 {\nX 0\n}", "operations needs"),
        "doubling repeats": ("REPEAT 2 {\n" * 30 + "X 0\n" + "}\n" * 30, OPERATIONS),
        "detectors": ("REPEAT 1000000001 {\nDETECTOR\n}", OPERATIONS),
        "deep repeats": ("REPEAT 1 {\n" * 257 + "X 0\n" + "}\n" * 257, DEPTH),
        "qubits": ("H 1000000\n", "limit of 1000000 qubits"),
        "records": ("REPEAT 1000001 {\nM 0\n}", "the limit is 1000000"),
        "observables": ("M 0\nOBSERVABLE_INCLUDE(1000000) rec[-1]", "1000000 observables"),
    }
)
def test_stim(refused, case):
    refused("circuit in", *case)


@pytest.mark.parametrize(
    "program",
    [
        f"qubit[1] q; {gates(60, '')}",
        "REPEAT 1000000 {\n" * 200 + "TICK\n" + "}\n" * 200 + "M 0",
    ],
    ids=["gates", "repeats"],
)
def test_what_expands_to_nothing_costs_nothing(cli, program):
    command = ["sh", "-c", f'{CAPS}; exec "$0" circuit - --json', cli.path]
    answer = subprocess.check_output(command, input=program, text=True)
    assert json.loads(answer)["counts"] == {"0": 1024}


def test_includes(refused, tmp_path):
    refused("circuit in", 'include "in";', DEPTH)
    for i in range(14):
        (tmp_path / f"{i}.inc").write_text(f'include "{i + 1}.inc";' * 2 * (i < 13))
    refused("circuit in", 'include "0.inc";', "more than 10000 files")


@table(
    {
        "a program": ("circuit huge", "", "limit of 1 GiB"),
        "an include": ("circuit in", 'include "huge";', "larger than the limit"),
        "a noise model": ("circuit in --noise huge", "qubit q;", "limit of 1 GiB"),
        "a pipe": ("circuit -", "", "standard input has at least", OVER_A_LIMIT, "cat /dev/zero"),
    }
)
def test_circuit_text(refused, tmp_path, case):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    refused(*case)


def model(error, copies=1):
    return json.dumps({"format_version": 1, "errors": [{"gates": "x"} | error] * copies})


DEPOLARIZING = {"type": "depolarizing", "strength": 0.1}


@table(
    {
        "depth": ("[" * 100_000, "depth", BAD_INPUT),
        "depolarizing": (model(DEPOLARIZING | {"width": 11}), "1 to 10 qubits", BAD_INPUT),
        "pauli": (model({"type": "pauli", "probabilities": {"X" * 33: 0.1}}), "to 32", BAD_INPUT),
        "operations": (model(DEPOLARIZING, 20_000), "with its noise"),
    }
)
def test_noise(refused, tmp_path, case):
    (tmp_path / "long.stim").write_text("REPEAT 50000 {\nX 0\n}")
    refused("circuit long.stim --noise in", *case)


UNIFORM = "qubit[21] q; h q;"
TANGLED = "qubit[40] q; h q; t q; for int i in [1:39] cx q[i - 1], q[i]; h q;"
BRANCHING = "qubit q; bit[40] c; for int i in [0:39] { h q; t q; c[i] = measure q; }"
CONTROLLED = f"qubit[16] q; h q; ctrl(15) @ x {', '.join(f'q[{i}]' for i in range(16))};"
LISTING = ["stabilizer", "near_clifford", "mps", "stabilizer_mps", "sparse"]


@table(
    {
        "a state": ("--method statevector", TANGLED, "needs 16 TiB"),
        "branches": ("--method statevector --probabilities", BRANCHING, "1048576 branches"),
        "rotations": ("--method near_clifford", CONTROLLED, "too many Pauli", BAD_INPUT),
        "a label": ("--observable Z1000000", UNIFORM, "limit of 1000000"),
        "records": ("--shots 1000000000 --memory", UNIFORM, "the record of every shot needs"),
        "shots": ("--shots 1000000000001", UNIFORM, "[1, 1000000000000]", BAD_INPUT),
        "shards": ("--shard 0/1000001", UNIFORM, "1 to 1000000", BAD_INPUT),
    }
    | {name: (f"--method {name} --probabilities", UNIFORM, "1048576") for name in LISTING}
)
def test_questions(refused, case):
    refused(f"circuit in {case[0]}", *case[1:])


# ---- period ----

CURVE = "".join(f"{3.3 * i + math.sin(i)},{12 + math.sin(i * i) / 10},0.01\n" for i in range(300))
TRIALS = "the limit is 2.5e+08"


@table(
    {
        method: (f"--method {method} --min-period 1e-5", TRIALS)
        for method in ["gls", "bls", "pdm", "ce", "string-length", "mhaov", "tls"]
    }
    | {
        "just too many trials": ("--maximum-frequency 50800", TRIALS),
        "trials that do not fit": ("--maximum-frequency 50000", "the periodogram needs"),
        "hippke": ("--method tls --algorithm hippke --R-star 0.001 --M-star 10000", TRIALS),
        "bins": ("--method pdm --n-bins 65536 --n-covers 17", "limit is 1048576", BAD_INPUT),
        "bins of BLS": ("--method bls --period 41 --duration 1e-4", "is 4000000"),
        "products of TLS": ("--method tls --n-phase-bins 65536", "limit is 4e+08"),
    }
)
def test_searches(refused, case):
    refused(f"period in {case[0]}", CURVE, *case[1:])


def bomb(row):
    return gzip.compress(CURVE.encode()) + gzip.compress(row * (2**20 // len(row))) * 1000


ROW = "longer than 1 MiB"
BANDS = "time,mag,band\n" + "".join(f"{i},12,b{i}\n" for i in range(1025))


@table(
    {
        "a row": ("in", CURVE + "1," * 2**19 + "1\n", ROW),
        "an endless row": ("-", "", ROW, OVER_A_LIMIT, "yes 1 | tr -d '\\n'"),
        "endless comments": ("-", "", "no row with a number", BAD_INPUT, "yes '# comment'"),
        "bands": ("in --band auto", BANDS, "over 1024", BAD_INPUT),
        "a bomb of rows": ("in", bomb(b"1,2,3\n"), "200 times its size"),
        "a bomb of blank lines": ("in", bomb(b"\n"), "200 times its size"),
        "a bomb of curves": ("in --id-column 3", bomb(b"1,2,3\n"), "200 times its size"),
    }
)
def test_tables(refused, case):
    refused(f"period {case[0]}", *case[1:])


# ---- wave ----


def header(shape):
    text = f"{{'descr': '<c16', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text


BEAM, HUGE, ENDLESS = "--waist 1e-4 --power 1", header((2**20, 2**20)), "cat in /dev/zero"


@table(
    {
        "a file that claims too much": ("--input in", HUGE, "cut short", BAD_INPUT),
        "a pipe that does": ("--input -", HUGE, "needs 32 TiB", OVER_A_LIMIT, ENDLESS),
        "a potential": (f"{BEAM} --potential -", HUGE, "needs 16 TiB", OVER_A_LIMIT, ENDLESS),
        "a count that wraps": ("--input -", header((2**32, 2**32)), "EiB", OVER_A_LIMIT, ENDLESS),
        "a header": ("--input in", b"\x93NUMPY\2\0\xff\xff\xff\xff", "claims", BAD_INPUT),
        "axes": ("--input in", header((1,) * 9) + bytes(16), "more than 8 axes", BAD_INPUT),
        "a grid": (f"{BEAM} --nx 8192 --ny 8192", "", "use fewer points"),
        "steps": (f"{BEAM} --delta-z 1e-18", "", "steps, over the limit"),
    }
)
def test_waves(refused, case):
    refused(f"wave --window 1e-3 --z 1e-3 --output out.npy {case[0]}", *case[1:])
