"""Published circuits, against answers made with Qiskit."""

import json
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


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("fusion", [True, False], ids=["fused", "unfused"])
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


@pytest.mark.parametrize("name", [name for name in QASM if name not in SMALL])
def test_wide_files_are_read_and_then_refused(name):
    with pytest.raises(undula.LimitError, match=r"state vector of \d+ qubits.*bytes"):
        undula.simulate(DATA / name, memory_limit="4GiB")
