"""Jobs whose shots can be shared or saved, and the scripts that ranks run on them."""

import hashlib
import json
import os
import resource
import signal
import sys
import warnings
from pathlib import Path

import undula
from undula import noise


def noisy_model(damping=0.0):
    model = undula.NoiseModel()
    model.add(noise.depolarizing(0.02), "cx")
    if damping:
        model.add(noise.amplitude_damping(damping), "ry")
    model.add_readout(0.02, 0.05)
    return model


def layers(qubits, depth, *, cut=None, measures=False, angle="0.3"):
    """With `cut`, no gate joins that qubit to the next."""
    lines = ['OPENQASM 3; include "stdgates.inc";', f"qubit[{qubits}] q; bit[{qubits}] c; bit m;"]
    lines += ["input float a;"] * (angle == "a")
    for layer in range(depth):
        lines += [f"ry({0.4 + 0.1 * k + layer}) q[{k}];" for k in range(qubits)]
        lines += [f"cx q[{k}], q[{k + 1}];" for k in range(qubits - 1) if k != cut]
        lines += [f"rx({angle}) q[0];"] * (layer == 0)
        if measures:
            lines.append(f"m = measure q[{layer}]; if (m) h q[{layer + 1}];")
    return "\n".join([*lines, "c = measure q;"])


def repetition_code(gate="S"):
    rounds = "CX 0 1 2 1 2 3 4 3\nDEPOLARIZE2(0.05) 0 1 2 3\nMR(0.02) 1 3\n"
    return (
        f"H 5\n{gate} 5\nX_ERROR(0.1) 5\n{gate}_DAG 5\nH 5\n{rounds}"
        f"REPEAT 5 {{\n{rounds}DETECTOR rec[-1] rec[-3]\nDETECTOR rec[-2] rec[-4]\n}}\n"
        "M 0 5\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-2]\n"
    )


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def counts(circuit, shots, **fixed):
    def job(**options):
        run = undula.simulate(circuit, shots, memory=True, **fixed | options)
        return run, [dict(run.counts), digest(run.records)]

    return job


def detectors(circuit, shots, **fixed):
    def job(**options):
        run = undula.sample_detectors(circuit, shots, bit_packed=True, **fixed | options)
        return run, [digest(run.detectors), digest(run.logicals)]

    return job


def probabilities(**options):
    fixed = {"method": "trajectories", "noise": noisy_model(0.05), "probabilities": True}
    run = undula.simulate(layers(4, 2), 500, **fixed | options)
    return run, [run.probabilities[key] for key in sorted(run.probabilities)]


def means(**options):
    fixed = {"method": "trajectories", "noise": noisy_model(0.05), "inputs": [[0.2], [1.9]]}
    fixed |= {"gradient": True}
    run = undula.expectation(layers(4, 2, angle="a"), "ZZZZ", shots=300, **fixed | options)
    return run, [*run.value.flat, *run.standard_error.flat, *run.gradient.flat]


# The last two give means, which agree to rounding.
JOBS = {
    "trajectories": counts(layers(8, 3), 3000, method="trajectories", noise=noisy_model()),
    "damping": counts(layers(7, 3), 1000, method="trajectories", noise=noisy_model(0.03)),
    "branching": counts(layers(7, 4, measures=True), 10**5, method="statevector"),
    "density": counts(
        layers(3, 2, measures=True), 999, method="density_matrix", noise=noisy_model()
    ),
    "mps": counts(layers(24, 2), 100, method="mps", noise=noisy_model()),
    "sparse": counts(layers(5, 2), 300, method="sparse", noise=noisy_model()),
    "parts": counts(layers(22, 8, cut=10, measures=True), 300),
    "stabilizer": counts(repetition_code(), 100_001, method="stabilizer"),
    "near_clifford": counts(repetition_code("T"), 50_001, method="near_clifford"),
    "stabilizer's detectors": detectors(repetition_code(), 200_001, method="stabilizer"),
    "near_clifford's detectors": detectors(repetition_code("T"), 50_001, method="near_clifford"),
    "trajectories' detectors": detectors(repetition_code("T"), 300, method="trajectories"),
    "probabilities": probabilities,
    "means": means,
}
MEANS = ("probabilities", "means")
# The first trial of mps ends in time on one thread but not on two. In the others one is given up.
TRIALS = {
    "won": counts(layers(30, 4), 20, noise=noisy_model(0.01)),
    "sampled": counts(layers(11, 12), 256, noise=noisy_model(0.001)),
    "lost": counts(layers(13, 6), 50, noise=noisy_model(0.01)),
}


def told(job, **options):
    run, answer = job(**options)
    return {"answer": answer, "seed": run.seed, "explanation": run.explain()}


def failure(job, **options):
    try:
        job(**options)
    except undula.Error as error:
        return str(error)


def share(folder):
    """The ranks have different numbers of threads."""
    options = {"ranks": "all", "threads": 1 + undula.rank() % 2}
    found = {name: told(job, seed=5, **options) for name, job in (JOBS | TRIALS).items()}
    found |= {f"fresh {name}": told(JOBS[name], **options) for name in ("damping", "parts")}
    found["small"] = told(JOBS["sparse"], seed=5)
    large = counts(layers(12, 6), 20_000, method="trajectories", noise=noisy_model())
    found["large"] = told(large, seed=5)["explanation"]

    # Few shots meet the division, so most ranks hear of it from another.
    rare = 'OPENQASM 3; include "stdgates.inc"; qubit q; bit b; ry(0.1) q; b = measure q;'
    rare += "rx(1.0 / (1 - int(b))) q; b = measure q;"
    found["failure"] = failure(counts(rare, 2000, method="statevector"), seed=5, **options)
    found["bad file"] = failure(JOBS["sparse"], checkpoint=folder / "none" / "ck", **options)
    found["afterwards"] = told(JOBS["sparse"], seed=5, **options)
    return found


def limit_files(size):
    """A checkpoint grows with its shots, so it stays at some of them, with a notice."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def die(folder):
    JOBS["sparse"](ranks="all")  # MPI makes its own files first
    if undula.rank() == 0:
        limit_files(3000)
        warnings.showwarning = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    long_job(checkpoint=folder / "killed", checkpoint_seconds=0, ranks="all")


long_job = counts(layers(11, 3), 4000, method="trajectories", noise=noisy_model(0.01), threads=1)


def resume(folder):
    return told(long_job, checkpoint=folder / "copy", ranks="all")


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    found = {"share": share, "die": die, "resume": resume}[sys.argv[1]](folder)
    (folder / f"{undula.rank()}.json").write_text(json.dumps(found))
