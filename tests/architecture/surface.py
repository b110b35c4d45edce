"""The public surface as lines of text, which the files of surface/ hold for good.

After a deliberate addition: ./dev python tests/architecture/surface.py
"""

import ast
import inspect
import json
import os
import re
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import undula
from undula._core import adopt, check, ffi, lib, text

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests" / "architecture" / "surface"
PROGRAM = Path(undula.__file__).parents[2] / "bin" / "undula"
# Their constructors take the library's handles, and are no part of the surface.
MADE_BY_THE_LIBRARY = {"Analysis", "CircuitResult", "DetectorResult", "Expectation", "Formula"}
MADE_BY_THE_LIBRARY |= {"Periodogram", "WaveRecord"}


def declarations(header):
    """A line for each constant, type, enumerator, field and function. Fields have their place."""
    header = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", " ", header, flags=re.DOTALL)
    yield from re.findall(r"^#define \w+ \d+", header, re.MULTILINE)
    header = " ".join(re.sub(r"^#.*", "", header, flags=re.MULTILINE).split())
    for statement in re.findall(r"(?:[^;{]|\{[^}]*\})+", header):
        statement = statement.strip().replace("( ", "(").replace("* ", "*")
        if not (parts := re.fullmatch(r"typedef (struct|enum) (\w+) \{(.*)\} \w+", statement)):
            yield statement
            continue
        kind, name, body = parts.groups()
        members = filter(None, map(str.strip, body.split(";" if kind == "struct" else ",")))
        yield from (f"{kind} {name} [{place}] {member}" for place, member in enumerate(members))


def c_interface():
    for header in sorted((ROOT / "include" / "undula").glob("*.h")):
        yield f'#include "undula/{header.name}"'
        yield from filter(None, declarations(header.read_text("utf-8")))


def c_functions():
    found = (re.match(r"UNDULA_API [^(]*?(\w+)\(", line) for line in c_interface())
    return {match[1] for match in found if match}


def signature_of(function):
    signature = inspect.signature(function)
    kept = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    kept = [p for p in kept if p.name != "self"]
    return str(signature.replace(parameters=kept, return_annotation=signature.empty))


def class_lines(name, kind):
    bases = [base for base in kind.__mro__ if base.__module__.startswith("undula")]
    if issubclass(kind, BaseException):
        yield f"{name}: {' '.join(sorted(base.__name__ for base in kind.__mro__[1:]))}"
        return
    has_constructor = name not in MADE_BY_THE_LIBRARY and not hasattr(kind, "__members__")
    yield name + (signature_of(kind) if has_constructor else "")
    members = {key for base in bases for key in (*vars(base), *inspect.get_annotations(base))}
    members = sorted(key for key in members if not key.startswith("_"))
    methods = [key for key in members if inspect.isfunction(getattr(kind, key, None))]
    methods += [key for key in members if inspect.ismethod(getattr(kind, key, None))]
    if attributes := [key for key in members if key not in methods]:
        yield f"{name}: {' '.join(attributes)}"
    yield from (f"{name}.{key}{signature_of(getattr(kind, key))}" for key in methods)


def python_interface():
    for name in sorted(undula.__all__):
        item = getattr(undula, name)
        yield from class_lines(name, item) if inspect.isclass(item) else [name + signature_of(item)]
    for path in sorted((ROOT / "python" / "undula").glob("[a-z]*.py")):
        # Read, since one of them needs Qiskit.
        listed = re.search(r"^__all__ = (\[.*?\])", path.read_text("utf-8"), re.M | re.DOTALL)
        names = sorted(ast.literal_eval(listed[1]))
        yield f"undula.{path.stem}: {' '.join(names)}"
        for name in names if path.stem != "qiskit" else ():
            if name not in undula.__all__:
                item = getattr(import_module(f"undula.{path.stem}"), name)
                yield f"undula.{path.stem}.{name}{signature_of(item)}"


def options():
    kinds = ffi.typeof("undula_option_type").elements
    for factory in sorted(name for name in c_functions() if name.endswith("_options_create")):
        out = ffi.new("undula_options **")
        check(getattr(lib, factory)(out))
        handle, index = adopt(out, lib.undula_options_destroy), 0
        while info := lib.undula_options_describe(handle, index):
            facts = {"in": info.range, "default": info.initial, "or": info.aliases}
            words = [factory.removeprefix("undula_").removesuffix("_options_create")]
            words += [text(info.name), kinds[info.type].removeprefix("UNDULA_OPTION_").lower()]
            yield " ".join(words + [f"{key} {text(fact)}" for key, fact in facts.items() if fact])
            index += 1


def output_of(*arguments):
    environment = os.environ | {"UNDULA_BACKEND": "cpu", "UNDULA_TUNING": "0"}
    done = subprocess.run([PROGRAM, *arguments], env=environment, capture_output=True, check=True)
    return done.stdout.decode()


def keys_of(value, path):
    """Counts are keyed by their outcomes."""
    if isinstance(value, list) and value:
        yield from keys_of(value[0], f"{path}[]")
    if isinstance(value, dict) and not path.endswith(".counts"):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from keys_of(member, f"{path}.{key}")


def command_line():
    for command in re.findall(r"^  (\w+)  ", output_of("--help"), re.MULTILINE):
        yield f"undula {command}"
        flags = re.findall(r"^  (--\S+)", output_of(command, "--help"), re.MULTILINE)
        yield from (f"undula {command} {flag}" for flag in sorted(flags))
    with tempfile.TemporaryDirectory() as folder:
        curve, circuit = Path(folder, "curve.txt"), Path(folder, "bell.qasm")
        times = np.arange(40) ** 1.1
        np.savetxt(curve, np.c_[times, np.sin(times)], header="time mag")
        circuit.write_text("qreg q[2]; U(1, 2, 3) q[0]; CX q[0], q[1];")
        beam = "--waist 1e-4 --power 1 --window 1e-3 --z 1e-3 --nx 16 --measure-every 1"
        for arguments in (
            ["period", curve],
            ["wave", *beam.split()],
            ["circuit", circuit, "--describe"],
            ["circuit", circuit, "--observable", "ZZ"],
            ["methods"],
        ):
            first = json.loads(output_of(*arguments, "--json").splitlines()[0])
            yield from sorted(keys_of(first, f"JSON of {arguments[0]}: "))


def environment():
    sources = [*(ROOT / "src").rglob("*.[chm]"), *(ROOT / "python" / "undula").glob("*.py")]
    texts = (path.read_text("utf-8") for path in sources)
    return sorted({name for source in texts for name in re.findall(r'"(UNDULA_\w+)"', source)})


LISTS = {
    "c": c_interface,
    "python": python_interface,
    "options": options,
    "command_line": command_line,
    "environment": environment,
}


def present(name):
    return list(dict.fromkeys(LISTS[name]()))


def kept(name):
    return (FOLDER / f"{name}.txt").read_text("utf-8").splitlines()


def differences(promised, found):
    gone = [f"gone or changed: {line}" for line in promised if line not in found]
    return gone + [f"new: {line}" for line in found if line not in promised]


if __name__ == "__main__":
    for name in LISTS:
        (FOLDER / f"{name}.txt").write_text("\n".join([*present(name), ""]), "utf-8")
