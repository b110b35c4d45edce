"""Aer's options, as Undula's."""

from __future__ import annotations

import difflib
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from undula import errors
from undula._core import lib
from undula._methods import list_methods
from undula._options import Options
from undula.circuit import analyze, expectation

# Undula's name for each, where the value carries over.
_RENAMED = {
    "precision": "precision",
    "tolerance": "tolerance",
    "fusion_enable": "fusion",
    "quiet": "quiet",
}
_METHODS = {"automatic": "auto", "matrix_product_state": "mps"}
_BY_ANOTHER_METHOD = {
    "unitary": "auto",
    "tensor_network": "auto",
    "extended_stabilizer": "near_clifford",
}
_WITH_BONDS = ("auto", "mps", "stabilizer_mps")
_EXACT_THRESHOLD = 1e-16

# They steer Aer's own algorithms, or its host's, and change no answer.
_TUNING = """
    accept_distributed_results batched_shots_gpu batched_shots_gpu_max_qubits blocking_enable
    blocking_qubits chop_threshold chunk_swap_buffer_qubits cuStateVec_enable enable_truncation
    extended_stabilizer_approximation_error extended_stabilizer_metropolis_mixing_time
    extended_stabilizer_norm_estimation_repetitions extended_stabilizer_norm_estimation_samples
    extended_stabilizer_parallel_threshold extended_stabilizer_probabilities_snapshot_samples
    extended_stabilizer_sampling_method fusion_max_qubit fusion_threshold fusion_verbose
    max_job_size max_parallel_experiments max_parallel_shots max_shot_size meas_return mps_lapack
    mps_log_data mps_omp_threads mps_parallel_threshold mps_sample_measure_algorithm
    mps_swap_direction num_threads_per_device provider rep_delay runtime_parameter_bind_enable
    shot_branching_enable shot_branching_sampling_enable stabilizer_max_snapshot_probabilities
    statevector_parallel_threshold statevector_sample_measure_opt
    tensor_network_num_sampling_qubits use_cuTensorNet_autotuning validation_threshold
"""
# Any other value than these asks for an answer that Undula would not give.
_FIXED: dict[str, Any] = {
    "init_qubits": True,
    "meas_level": 2,
}
_FOR_THE_TARGET = ("basis_gates", "coupling_map", "n_qubits", "target")
DEFAULTS: dict[str, Any] = {
    "shots": 1024,
    "seed_simulator": None,
    "memory": False,
    "method": "automatic",
    "noise_model": None,
    "device": None,
    "executor": None,
    "max_parallel_threads": None,
    "max_memory_mb": None,
    "zero_threshold": 1e-10,
    "matrix_product_state_max_bond_dimension": None,
    "matrix_product_state_truncation_threshold": _EXACT_THRESHOLD,
    **dict.fromkeys([*_RENAMED, *_FOR_THE_TARGET, *_TUNING.split()]),
    **_FIXED,
}


def unknown_option(name: str) -> str:
    nearest = "seed_simulator" if name == "seed" else None
    nearest = next(iter(difflib.get_close_matches(name, DEFAULTS, 1)), nearest)
    return f"UndulaSimulator has no option {name!r}" + (f" (is {nearest} meant?)" * bool(nearest))


def updated(options: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """None restores a default."""
    for name, value in fields.items():
        if name not in DEFAULTS:
            raise errors.InputError(f"{unknown_option(name)}; its `options` lists them")
        if name in _FIXED and value not in (None, _FIXED[name]):
            raise errors.InputError(
                f"{name}={value!r} would change the answer, and is not supported; leave it out"
            )
    return {**options, **{k: DEFAULTS[k] if v is None else v for k, v in fields.items()}}


def keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that every question takes, but for the noise."""
    found = {own: options[name] for name, own in _RENAMED.items()}
    found["method"] = (_METHODS | _BY_ANOTHER_METHOD).get(options["method"], options["method"])
    found["backend"] = options["device"]
    found["threads"] = options["max_parallel_threads"] or None
    if (options["max_memory_mb"] or 0) > 0:
        found["memory_limit"] = int(options["max_memory_mb"] * 2**20)
    if found["method"] in _WITH_BONDS:
        found["max_bond"] = options["matrix_product_state_max_bond_dimension"]
    threshold = options["matrix_product_state_truncation_threshold"]
    if found["method"] == "mps" and found["tolerance"] is None and threshold > _EXACT_THRESHOLD:
        found["tolerance"] = math.sqrt(threshold)  # what Aer allows each cut is all that ours share
    return {name: value for name, value in found.items() if value is not None}


def ask(question: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """What Aer calls the method statevector takes noise too, by trajectories. So does its
    automatic, where a density matrix is too large. Its stabilizer takes errors that reset."""
    try:
        return question(*arguments, **keywords)
    except errors.UnknownMethodError:
        if keywords.get("method") == "stabilizer" and _only_noise_bars(arguments[0], keywords):
            return question(*arguments, **keywords | {"method": "auto"})
        if keywords.get("method") != "statevector":
            raise
    except errors.LimitError:
        is_noisy_mean = question is expectation and "noise" in keywords
        if not is_noisy_mean or keywords.get("method") != "auto":
            raise
        Options(lib.undula_circuit_options_create, {"quiet": keywords.get("quiet")}).notify(
            "the exact value with noise is out of reach, so this is a mean over trajectories"
        )
    return question(*arguments, **keywords | {"method": "trajectories"})


def _only_noise_bars(circuit: Any, keywords: Mapping[str, Any]) -> bool:
    if "noise" not in keywords:
        return False
    inputs = np.atleast_2d(keywords.get("inputs", ()))[0]
    return bool(analyze(circuit, 1, method="stabilizer", inputs=inputs, quiet=True).method)


def check(options: Mapping[str, Any]) -> None:
    Options(lib.undula_circuit_options_create, {**keywords(options), "shots": options["shots"]})


def methods() -> tuple[str, ...]:
    choices = ["auto", *(method.name for method in list_methods("circuit"))]
    aers_names = {own: name for name, own in _METHODS.items()}
    return (*(aers_names.get(name, name) for name in choices), *_BY_ANOTHER_METHOD)
