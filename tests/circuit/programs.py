"""Random OpenQASM 3 programs that toss coins and compute, each with its twin in Python."""

import random
from collections import defaultdict

import undula

VARIABLES = ("a", "b", "k")
DECLARATIONS = """qubit coin; qubit lamp; bit[3] c; bit[4] r0; bit[4] r1; bit[4] r2; bit lit;
uint[4] a = 1; uint[4] b = 6; uint[4] k;
"""
FRAME = """
class Ended(Exception): pass
def program(toss):
    v, c, lamp = {{"a": 1, "b": 6, "k": 0}}, [0, 0, 0], [0]
{}
    try:
{}
    except Ended:
        return f"0 0000 0000 0000 {{c[2]}}{{c[1]}}{{c[0]}}"
    return f"{{lamp[0]}} {{v['k']:04b}} {{v['b']:04b}} {{v['a']:04b}} {{c[2]}}{{c[1]}}{{c[0]}}"
"""


def outcomes(program, **options):
    return undula.simulate(program, probabilities=True, **options).probabilities


def indented(lines):
    return ["    " + line for line in lines or ["pass"]]


class Writer:
    """Each method gives a piece in both languages; a statement's Python is a list of lines."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.locals, self.subroutines, self.names = [], [], 0
        self.in_loop = self.in_subroutine = False

    def fresh(self):
        self.names += 1
        return f"n{self.names}"

    def variable(self):
        name = self.rng.choice([*VARIABLES, *self.locals])
        return name, f"v['{name}']" if name in VARIABLES else name

    def value(self, depth=2):
        kind, i = self.rng.randrange(6 if depth else 4), self.rng.randrange(3)
        if kind == 0:
            return (str(self.rng.randrange(5)),) * 2
        if kind == 1:
            return f"int(c[{i}])", f"c[{i}]"
        if kind < 4:
            name, twin = self.variable()
            return f"int({name})", twin
        sign, left, right = self.rng.choice("+-*&|^"), self.value(depth - 1), self.value(depth - 1)
        return tuple(f"({x} {sign} {y})" for x, y in zip(left, right, strict=True))

    def condition(self):
        kind, i = self.rng.randrange(5), self.rng.randrange(3)
        if kind < 2:
            return (f"c[{i}]",) * 2 if kind else (f"!c[{i}]", f"not c[{i}]")
        if kind == 2:
            (x, twin_x), (y, twin_y) = self.condition(), self.condition()
            sign, word = self.rng.choice([("&&", "and"), ("||", "or")])
            return f"({x} {sign} {y})", f"({twin_x} {word} {twin_y})"
        sign = self.rng.choice(["<", "<=", "==", "!=", ">", ">="])
        return tuple(f"{x} {sign} {y}" for x, y in zip(self.value(1), self.value(1), strict=True))

    def block(self, depth, extra=(), is_loop=False, length=3):
        outer = self.locals, self.in_loop
        self.locals, self.in_loop = [*self.locals, *extra], self.in_loop or is_loop
        parts = [self.statement(depth) for _ in range(self.rng.randint(length // 2, length))]
        self.locals, self.in_loop = outer
        lines = [line for _, twin in parts for line in twin]
        return "{ " + "\n".join(text for text, _ in parts) + " }", indented(lines)

    def statement(self, depth):
        simple = [self.assignment, self.assignment, self.toss, self.flip, self.local, self.exit]
        nested = [self.choice, self.choice, self.switch, self.for_loop, self.while_loop]
        chosen = self.rng.choice(simple + nested * (depth > 0))
        return chosen(depth - 1) if chosen in nested else chosen()

    def assignment(self):
        (name, twin), (value, twin_value) = self.variable(), self.value()
        if self.subroutines and self.rng.random() < 0.4:
            called = self.rng.choice(self.subroutines)
            return f"{name} = {called}({value});", [f"{twin} = {called}({twin_value} & 15)"]
        if self.rng.random() < 0.2:
            i = self.rng.randrange(3)
            return f"c[{i}] = {value};", [f"c[{i}] = {twin_value} & 1"]
        return f"{name} += {value};", [f"{twin} = ({twin} + {twin_value}) & 15"]

    def toss(self):
        i = self.rng.randrange(3)
        return f"reset coin; h coin; c[{i}] = measure coin;", [f"c[{i}] = toss()"]

    def flip(self):
        return "x lamp;", ["lamp[0] ^= 1"]

    def local(self):
        name, (value, twin) = self.fresh(), self.value()
        self.locals.append(name)
        return f"uint[4] {name} = {value};", [f"{name} = {twin} & 15"]

    def exit(self):
        exits = [("break;", "break"), ("continue;", "continue")] * 3 * self.in_loop
        if self.in_subroutine:
            value, twin = self.value()
            exits += [(f"return {value};", f"return {twin} & 15")] * 4
        if not exits or self.rng.random() < 0.1:
            exits = [("end;", "raise Ended"), *[("x lamp;", "lamp[0] ^= 1")] * 3]
        (text, twin), (test, twin_test) = self.rng.choice(exits), self.condition()
        if self.rng.random() < 0.2 and text != "end;":
            return text, [twin]
        return f"if ({test}) {text}", [f"if {twin_test}: {twin}"]

    def choice(self, depth):
        texts, lines = [], []
        for word in ["if", "elif"][: self.rng.randint(1, 2)]:
            (test, twin), (body, twin_body) = self.condition(), self.block(depth)
            texts.append(f"if ({test}) {body}")
            lines += [f"{word} {twin}:", *twin_body]
        if self.rng.random() < 0.5:
            body, twin_body = self.block(depth)
            texts.append(body)
            lines += ["else:", *twin_body]
        return " else ".join(texts), lines

    def switch(self, depth):
        (value, twin), blocks = self.value(), [self.block(depth) for _ in range(3)]
        heads = ["case 0, 3", "case 1", "default"]
        twins = [f"if {twin} in (0, 3):", f"elif {twin} == 1:", "else:"]
        cases = " ".join(f"{head} {body}" for head, (body, _) in zip(heads, blocks, strict=True))
        lines = [x for head, (_, body) in zip(twins, blocks, strict=True) for x in [head, *body]]
        return f"switch ({value}) {{ {cases} }}", lines

    def for_loop(self, depth):
        name, (value, twin) = self.fresh(), self.value()
        over, twin_over = self.rng.choice(
            [
                ("[0:1]", "(0, 1)"),
                ("[5:-2:0]", "(5, 3, 1)"),
                (f"[1:{value} & 3]", f"range(1, ({twin} & 3) + 1)"),
                (f"{{2, {value}}}", f"(2, {twin} & 15)"),
                ("c[1:2]", "c[1:]"),
            ]
        )
        body, twin_body = self.block(depth, [name], is_loop=True)
        return f"for uint[4] {name} in {over} {body}", [f"for {name} in {twin_over}:", *twin_body]

    def while_loop(self, depth):
        name, (test, twin) = self.fresh(), self.condition()
        body, twin_body = self.block(depth, is_loop=True)
        lines = [f"{name} = 0", f"while {name} < 2 and {twin}:", f"    {name} += 1", *twin_body]
        step = f"{name} += 1; {body}"
        if self.rng.random() < 0.5:
            return f"int {name}; while ({name} < 2 && {test}) {{ {step} }}", lines
        stop = f"if (!({name} < 2 && {test})) break;"
        return f"int {name}; while (true) {{ {stop} {step} }}", lines

    def subroutine(self):
        name, parameter = self.fresh(), self.fresh()
        self.in_subroutine = True
        body, twin_body = self.block(1, [parameter])
        self.in_subroutine = False
        self.subroutines.append(name)
        text = f"def {name}(uint[4] {parameter}) -> uint[4] {{ {body} return {parameter}; }}\n"
        return text, [f"def {name}({parameter}):", *twin_body, f"    return {parameter}"]


class OutOfCoins(Exception):
    pass


def every_outcome(program, most_tosses):
    """None if the program may toss more often than that."""
    chances, waiting = defaultdict(float), [()]
    while waiting:
        coins = waiting.pop()
        left = list(coins)

        def toss(left=left):
            if not left:
                raise OutOfCoins
            return left.pop(0)

        try:
            chances[program(toss)] += 0.5 ** len(coins)
        except OutOfCoins:
            if len(coins) == most_tosses:
                return None
            waiting += [(*coins, 0), (*coins, 1)]
    return dict(chances)


def random_classical_program(seed, most_tosses=8):
    """Its text, and its outcomes by Python or None."""
    writer = Writer(seed)
    subroutines = [writer.subroutine() for _ in range(2)]
    first, twin_first = writer.toss()
    body, twin_body = writer.block(3, length=8)
    definitions = "".join(text for text, _ in subroutines)
    text = (
        f"{DECLARATIONS}{definitions}{first}\n{body}\nr0 = a; r1 = b; r2 = k; lit = measure lamp;"
    )
    scope = {}
    twins = indented([line for _, twin in subroutines for line in twin])
    main = indented(indented(twin_first) + twin_body)
    exec(FRAME.format("\n".join(twins), "\n".join(main)), scope)
    return text, every_outcome(scope["program"], most_tosses)
