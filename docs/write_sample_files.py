"""Write the files that the manual's samples name, all made up: write_sample_files.py [FOLDER]"""

import gzip
import json
import shutil
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

EXAMPLES = Path(__file__).parents[1] / "examples"
Random = np.random.Generator


def csv(**columns: ArrayLike) -> str:
    rows = zip(*map(np.ravel, columns.values()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


def nights(random: Random, count: int, baseline: int) -> np.ndarray:
    return (59000 + random.integers(0, baseline, count) + random.uniform(0, 0.4, count)).round(5)


def pulsator(random: Random, period: float, count: int = 120) -> dict[str, np.ndarray]:
    time = nights(random, count, 100)
    phase = 2 * np.pi * time / period
    mag = 16 + 0.3 * np.sin(phase) + 0.1 * np.sin(2 * phase) + random.normal(0, 0.03, count)
    return {"mjd": time, "mag": mag.round(3), "magerr": np.full(count, 0.03)}


def stacked(column: str, curves: dict[str, dict[str, np.ndarray]]) -> str:
    """One table, in which `column` tells the curves apart."""
    parts = [{column: [name] * len(curve["mjd"]), **curve} for name, curve in curves.items()]
    return csv(**{key: np.concatenate([part[key] for part in parts]) for key in parts[0]})


def fits_header(**cards: object) -> bytes:
    def card(key: str, value: object) -> str:
        if isinstance(value, str):
            return f"{key:8}= '{value:8}'"
        return f"{key:8}= {'T' if value is True else value:>20}"

    text = "".join(line.ljust(80) for line in [*map(card, cards, cards.values()), "END"])
    return (text + " " * (-len(text) % 2880)).encode()


def two_planets(random: Random) -> bytes:
    """A spotted star with transits every 3.21 and 7.65 days, in the layout of a TESS file."""
    columns = {"TIME": "D", "PDCSAP_FLUX": "D", "PDCSAP_FLUX_ERR": "D", "QUALITY": "J"}
    table = np.zeros(2592, [(name, {"D": ">f8", "J": ">i4"}[f]) for name, f in columns.items()])
    table["TIME"] = time = 1325 + np.arange(table.size) / 96
    flux = 1 + 2e-3 * np.sin(time * 0.7) + random.normal(0, 3e-4, time.size)
    for period, epoch, duration, depth in [(3.21, 1326.2, 0.11, 3e-3), (7.65, 1327.5, 0.15, 2e-3)]:
        apart = abs((time - epoch + period / 2) % period - period / 2)
        flux -= depth * np.clip((0.5 - apart / duration) / 0.15, 0, 1)
    table["PDCSAP_FLUX"], table["PDCSAP_FLUX_ERR"] = 1e4 * flux, 3

    cards = {"XTENSION": "BINTABLE", "BITPIX": 8, "NAXIS": 2, "NAXIS1": table.itemsize}
    cards |= {"NAXIS2": table.size, "PCOUNT": 0, "GCOUNT": 1, "TFIELDS": len(columns)}
    for number, (name, form) in enumerate(columns.items(), 1):
        cards |= {f"TTYPE{number}": name, f"TFORM{number}": form}
    primary = fits_header(SIMPLE=True, BITPIX=8, NAXIS=0, EXTEND=True, TELESCOP="TESS")
    data = table.tobytes() + bytes(-table.nbytes % 2880)
    return primary + fits_header(**cards, TELESCOP="TESS") + data


def light_curves(folder: Path) -> None:
    random = np.random.default_rng(1)
    shutil.copy(EXAMPLES / "period" / "star.csv", folder)
    (folder / "tess_lc.fits").write_bytes(two_planets(random))

    time = nights(random, 400, 600)
    phase = 2 * np.pi * time / 0.7299
    mag = 14 - 0.25 * np.cos(2 * phase) + 0.04 * np.cos(phase) + random.normal(0, 0.02, time.size)
    (folder / "binary.csv").write_text(csv(mjd=time, mag=mag.round(3)))

    stars = {f"star{i}": pulsator(random, 0.41 + 0.17 * i) for i in range(6)}
    (folder / "curves").mkdir(exist_ok=True)
    for name, curve in stars.items():
        (folder / "curves" / f"{name}.csv").write_text(csv(**curve))
    (folder / "survey.csv.gz").write_bytes(gzip.compress(stacked("oid", stars).encode()))
    bands = {band: pulsator(random, 0.6123, 40) for band in "gri"}
    (folder / "bands.csv").write_text(stacked("filter", bands))


def fields(folder: Path) -> None:
    x = np.linspace(-0.5, 0.5, 64, endpoint=False)  # in units of the box
    radius_squared = x**2 + x[:, None] ** 2
    beam = 1e4 * np.exp(-radius_squared / 0.125**2)
    hbar, mass, frequency, box = 1.054571817e-34, 1.44467e-25, 2 * np.pi * 100, 20e-6
    np.save(folder / "pair.npy", [beam, 0 * beam])
    np.save(folder / "beams.npy", [beam * n / 16 for n in range(1, 9)])
    np.save(folder / "trap.npy", mass / (2 * hbar) * (frequency * box) ** 2 * radius_squared)
    np.save(folder / "spot.npy", beam / 1e4)


def layers(random: Random, qubits: int, depth: int) -> str:
    """Random rotations of every qubit, and then CX gates on random pairs, `depth` times."""
    lines = ["OPENQASM 2.0;", f"qreg q[{qubits}];", f"creg c[{qubits}];"]
    for _ in range(depth):
        for qubit, (a, b, c) in enumerate(random.uniform(0, 3, (qubits, 3)).round(3)):
            lines.append(f"u3({a}, {b}, {c}) q[{qubit}];")
        lines += [f"cx q[{a}], q[{b}];" for a, b in random.permutation(qubits).reshape(-1, 2)]
    return "\n".join([*lines, "measure q -> c;\n"])


def repetition_code(distance: int) -> str:
    """A memory experiment in Stim's format. Even qubits hold the bit, and odd ones check them."""
    data, checks = range(0, 2 * distance, 2), range(1, 2 * distance - 1, 2)
    on_data, on_checks = " ".join(map(str, data)), " ".join(map(str, checks))
    pairs = " ".join(f"{q - 1} {q} {q + 1} {q}" for q in checks)
    cycle = f"X_ERROR(0.01) {on_data}\nCX {pairs}\nMR(0.01) {on_checks}\n"
    changes = "".join(f"DETECTOR rec[-{k}] rec[-{k + len(checks)}]\n" for k in range(1, distance))
    ending = f"M {on_data}\nOBSERVABLE_INCLUDE(0) rec[-1]\n"
    return f"{cycle}REPEAT {distance} {{\n{cycle}{changes}}}\n{ending}"


def circuits(folder: Path) -> None:
    random = np.random.default_rng(1)
    shutil.copy(EXAMPLES / "circuit" / "bell.qasm", folder)
    errors = [
        {"gates": "cx", "type": "depolarizing", "strength": 0.01},
        {"type": "readout", "probabilities": [[0.98, 0.02], [0.05, 0.95]]},
    ]
    texts = {
        "ansatz.qasm": "input float theta; qubit[2] q; ry(theta) q[0]; cx q[0], q[1];\n",
        "deep.qasm": layers(random, 12, 12),
        "deep40.qasm": layers(random, 40, 12),
        "pulse.qasm": "OPENQASM 3;\nx $0;\ndefcal x $0 { }\n",
        "memory.stim": repetition_code(5),
        "device.json": json.dumps({"format_version": 1, "errors": errors}),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part in (light_curves, fields, circuits):
        part(folder)


if __name__ == "__main__":
    write(Path(sys.argv[1] if len(sys.argv) > 1 else "samples"))
