"""Published circuits, against answers made with Qiskit."""

import json
import math
import os
from pathlib import Path

import pytest

import undula
from circuit.helpers import assert_sampled_from

DATA = Path(os.environ.get("UNDULA_TEST_DATA", "")).resolve() / "circuit" / "data"
INDEX = DATA / "expected.json"
FILES = json.loads(INDEX.read_text())["files"] if INDEX.exists() else {}
QASM = {
    name: facts
    for name, facts in FILES.items()
    if facts["format"].startswith("OpenQASM") and facts["kind"] != "invalid"
}
SMALL = [name for name, facts in QASM.items() if facts["qubits"] <= 26]

pytestmark = [
    pytest.mark.usefixtures("shared_data"),
    pytest.mark.filterwarnings("ignore:.*(measures nothing|pragma):undula.Notice"),
]


def check_flat(path, facts, options):
    """A flat distribution says nothing of phases, so these files list Pauli values too."""
    listed = facts["pauli_expectations"]
    values = undula.expectation(path, list(listed), **options).value
    assert values == pytest.approx(list(listed.values()), abs=1e-9)
    if facts["qubits"] <= 20 or options == {"backend": "cpu", "fusion": True}:
        states = [key.split()[0] for key in facts["outcomes"]]
        amplitudes = undula.simulate(path, amplitudes=states, **options).amplitudes
        assert abs(amplitudes) ** 2 == pytest.approx(list(facts["outcomes"].values()))


def check_outcomes(path, facts, options):
    found = undula.simulate(path, probabilities=True, **options).probabilities
    assert sum(p > 1e-14 for p in found.values()) == facts["support"]
    listed = {key: found.get(key, 0) for key in facts["outcomes"]}
    assert listed == pytest.approx(facts["outcomes"], abs=1e-9)
    if facts["dynamic"]:
        assert_sampled_from(undula.simulate(path, 2000, seed=1, **options).counts, found)


def way(name, fusion):
    marks = [pytest.mark.thorough] * (not fusion and QASM[name]["qubits"] > 24)
    return pytest.param(fusion, name, id=f"{'fused' if fusion else 'unfused'}-{name}", marks=marks)


@pytest.mark.parametrize(("fusion", "name"), [way(n, f) for f in (True, False) for n in SMALL])
def test_files(fast_backend, fusion, name):
    check = check_flat if "pauli_expectations" in QASM[name] else check_outcomes
    check(DATA / name, QASM[name], {"backend": fast_backend, "fusion": fusion})


@pytest.mark.parametrize("name", [name for name in SMALL if QASM[name]["qubits"] <= 13])
def test_files_on_the_reference(name):
    check_outcomes(DATA / name, QASM[name], {"backend": "reference"})


@pytest.mark.parametrize("name", [name for name in SMALL if QASM[name]["qubits"] <= 8])
def test_files_as_density_matrices(fast_backend, name):
    check_outcomes(DATA / name, QASM[name], {"backend": fast_backend, "method": "density_matrix"})


def test_the_invalid_file_is_refused_at_its_line(cli):
    message = cli("circuit", DATA / "qasmbench" / "vqe_uccsd_n4.qasm", status=2).stderr
    assert "vqe_uccsd_n4.qasm, line 225, column 9: " in message
    assert "'q' is not declared" in message


def check_shots(path, facts):
    """Against exact chances, or against frequencies that scatter as much as ours."""
    shots = facts.get("shots", 2000)
    counts = undula.simulate(path, shots, seed=1).counts
    spread = 5 * math.sqrt((2 if facts["kind"] == "sampled" else 1) / shots)
    for key, chance in facts.get("outcomes", {}).items():
        assert abs(counts.get(key, 0) / shots - chance) <= spread * math.sqrt(chance * (1 - chance))
    if len(facts.get("outcomes", ())) == facts.get("distinct", facts.get("support")):
        assert set(counts) == set(facts["outcomes"])
    for bit, chance in facts.get("p_one", {}).items():
        ones = sum(n for key, n in counts.items() if key.replace(" ", "")[-1 - int(bit)] == "1")
        assert (
            abs(ones / shots - chance) <= 5 * math.sqrt(chance * (1 - chance) / shots) + 1 / shots
        )


@pytest.mark.parametrize(
    "name", [name for name in QASM if name not in SMALL and QASM[name]["kind"] != "not computed"]
)
def test_wide_files_need_no_hints(name):
    path, facts = DATA / name, QASM[name]
    check_shots(path, facts)
    if facts["kind"] == "exact":
        check_outcomes(path, facts, {})
    values = dict(facts.get("pauli_expectations", {}))
    first = sum(size for _, size in facts["registers"]) - facts["qubits"]
    values |= {f"Z{int(bit) - first}": 1 - 2 * p for bit, p in facts.get("p_one", {}).items()}
    if values:
        found = undula.expectation(path, list(values)).value
        assert found == pytest.approx(list(values.values()), abs=1e-6)


def test_a_large_quantum_volume_is_refused_with_its_bytes():
    with pytest.raises(undula.LimitError, match=r"32 qubits.*\(68719476736 bytes\)"):
        undula.simulate(DATA / "qasmbench" / "QV_n32.qasm", memory_limit="16GiB")
