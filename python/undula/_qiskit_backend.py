"""Undula as a Qiskit backend."""

from __future__ import annotations

import datetime
import time
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from qiskit.circuit import Parameter
from qiskit.providers import BackendV2, JobStatus, JobV1, Options
from qiskit.result import Result
from qiskit.result.models import ExperimentResult, ExperimentResultData

import undula
from undula import _qiskit_options, _qiskit_saves, errors
from undula._circuit_binding import input_values
from undula._noise_aer import is_a
from undula._qiskit_run import Experiment, Run, metadata
from undula._qiskit_target import basis_of, make_target

_APART = 1 << 62  # sets the seed of the other shots apart from that of the one that is saved


class UndulaSimulator(BackendV2):  # type: ignore[misc]
    """Takes the place of `AerSimulator`, with its options under its names.

    These count: `shots`, `seed_simulator`, `memory`, `noise_model`, `method`, `device` ("CPU",
    "GPU", or any backend of Undula's), `precision`, `fusion_enable`, `max_parallel_threads`,
    `max_memory_mb`, `executor`, `zero_threshold`, and the two that start with
    `matrix_product_state`; for the transpiler, `basis_gates`, `coupling_map`, `n_qubits` and
    `target`; and Undula's own `tolerance` and `quiet`.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(
            name="undula_simulator",
            description="Undula's simulator of quantum circuits",
            backend_version=undula.__version__,
        )
        self._target: Any = None
        self._target_is_for: Any = None
        self.set_options(**options)

    @classmethod
    def from_backend(cls, backend: Any, **options: Any) -> UndulaSimulator:
        """A simulator with a device's target and, unless `noise_model` is given, its noise. From
        another simulator it takes the options."""
        if not isinstance(backend, BackendV2):
            raise errors.InputTypeError(f"give a BackendV2, not {type(backend).__name__}")
        inherited = {"target": backend.target}
        if isinstance(backend, UndulaSimulator) or is_a(backend, "qiskit_aer", "AerSimulator"):
            known = _qiskit_options.DEFAULTS.keys() & backend.options.keys()
            inherited = {name: backend.options[name] for name in known} | inherited
        elif "noise_model" not in options:
            inherited["noise_model"] = _noise_of(backend)
        simulator = cls(**inherited | options)
        simulator.name = f"undula_simulator_from({backend.name})"
        return simulator

    @classmethod
    def _default_options(cls) -> Any:
        return Options(**_qiskit_options.DEFAULTS)

    def set_options(self, **fields: Any) -> None:
        """None restores a default."""
        options = _qiskit_options.updated(vars(self.options), fields)
        _qiskit_options.check(options)
        self.options.update_options(**options)

    def set_option(self, key: str, value: Any) -> None:
        self.set_options(**{key: value})

    def clear_options(self) -> None:
        self.options.update_options(**_qiskit_options.DEFAULTS)

    def available_methods(self) -> tuple[str, ...]:
        return _qiskit_options.methods()

    def available_devices(self) -> tuple[str, ...]:
        has_gpu = any(device.is_gpu and device.available for device in undula.devices())
        return ("CPU", "GPU") if has_gpu else ("CPU",)

    @property
    def max_circuits(self) -> None:
        return None

    @property
    def target(self) -> Any:
        options = vars(self.options)
        if options["target"] is not None:
            return options["target"]
        shaping = (basis_of(options), options["coupling_map"], options["n_qubits"])
        if shaping != self._target_is_for:
            self._target, self._target_is_for = make_target(*shaping), shaping
        return self._target

    @property
    def coupling_map(self) -> Any:
        return self.target.build_coupling_map()

    def run(
        self,
        circuits: Any,
        parameter_binds: Iterable[Mapping[Any, Any]] | None = None,
        **options: Any,
    ) -> _Job:
        """Run a circuit or a list of them, with options for this job alone. It returns when the job
        is done, and raises any error itself.

        `parameter_binds` has a mapping for each circuit, from parameters to lists of values. Each
        place in the lists makes one experiment.
        """
        started = time.perf_counter()
        circuits = list(circuits) if isinstance(circuits, (list, tuple)) else [circuits]
        tables = [None] * len(circuits) if not parameter_binds else list(parameter_binds)
        if len(tables) != len(circuits) or isinstance(parameter_binds, Mapping):
            raise errors.InputError(
                f"parameter_binds must list {len(circuits)} mapping(s), one for each circuit"
            )
        run = Run(vars(self.options), options)
        works = [
            partial(_answer, run, run.load(circuit), _header(circuit), inputs, run.next_seed())
            for circuit, table in zip(circuits, tables, strict=True)
            for inputs in _rows(run.load(circuit), table)
        ]
        results = list(run.results_of(works))
        seconds = time.perf_counter() - started
        result = Result(
            backend_name=self.name,
            backend_version=self.backend_version,
            job_id=str(uuid.uuid4()),
            success=True,
            results=results,
            date=datetime.datetime.now().isoformat(),
            status="COMPLETED",
            time_taken=seconds,
            metadata={"time_taken_execute": seconds},
        )
        return _Job(self, result)

    def __repr__(self) -> str:
        return f"UndulaSimulator({self.name!r})"


class _Job(JobV1):  # type: ignore[misc]
    """It is done from the start."""

    _async = False

    def __init__(self, backend: UndulaSimulator, result: Any) -> None:
        super().__init__(backend, result.job_id)
        self._result = result

    def submit(self) -> None:
        pass

    def result(self, timeout: float | None = None) -> Any:
        return self._result

    def status(self) -> Any:
        return JobStatus.DONE

    def cancel(self) -> bool:
        return False


def _noise_of(backend: Any) -> Any:
    try:
        from qiskit_aer.noise import NoiseModel
    except ImportError as error:
        raise ImportError(
            "a device's noise model is made by Aer: pip install qiskit-aer, or pass noise_model"
        ) from error
    model = NoiseModel.from_backend(backend)
    return None if model.is_ideal() else model


def _rows(experiment: Experiment, table: Mapping[Any, Any] | None) -> Iterable[Any]:
    """A table may hold parameters that the transpiler has since done away with."""
    table, names = table or {}, set(experiment.inputs)
    spare = {key for key in table if isinstance(key, Parameter) and key.name not in names}
    values = input_values(
        experiment.circuit._handle, {key: table[key] for key in table.keys() - spare}
    )
    if values is None:
        return [()] * max((np.size(table[key]) for key in spare), default=1)
    return list(values.reshape(-1, values.shape[-1]))


def _header(circuit: Any) -> dict[str, Any]:
    return {
        "name": circuit.name,
        "n_qubits": circuit.num_qubits,
        "memory_slots": circuit.num_clbits,
        "qreg_sizes": [[register.name, register.size] for register in circuit.qregs],
        "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
        "metadata": circuit.metadata,
    }


def _in_hexadecimal(result: Any) -> dict[str, Any]:
    outcomes = result._outcomes
    keys = [hex(int(key.replace(" ", ""), 2)) for key in outcomes.keys()]  # noqa: SIM118
    data: dict[str, Any] = {"counts": dict(zip(keys, outcomes.amounts().tolist(), strict=True))}
    if outcomes.records is not None:
        data["memory"] = np.array(keys, object)[outcomes.records].tolist()
    return data


def _outcomes(
    run: Run, experiment: Experiment, inputs: Any, seed: int | None, is_one_saved: bool
) -> tuple[dict[str, Any], list[Any]]:
    """As in Aer, the shot whose state was saved is the last."""
    shots, memory = run.options["shots"] - is_one_saved, bool(run.options["memory"])
    data: dict[str, Any] = {"counts": {}, "memory": []} if memory else {"counts": {}}
    runs = []
    if shots:
        own_seed = seed ^ _APART if is_one_saved and seed is not None else seed
        runs.append(run.sample(experiment, inputs, own_seed, shots=shots, memory=memory))
        data = _in_hexadecimal(runs[0])
    if is_one_saved:
        keywords: dict[str, Any] = run.keywords | {"inputs": inputs, "seed": seed, "method": None}
        lone = undula.simulate(experiment.circuit, amplitudes=[], collapse=True, **keywords)
        runs.append(lone)
        (key,) = _in_hexadecimal(lone)["counts"]
        data["counts"][key] = data["counts"].get(key, 0) + 1
        data.get("memory", []).append(key)
    return data, runs


def _answer(run: Run, experiment: Experiment, header: Any, inputs: Any, seed: int | None) -> Any:
    data: dict[str, Any] = {}
    runs: list[Any] = []
    is_one_saved = False
    if experiment.saves:
        by_name = dict(zip(experiment.inputs, inputs, strict=True))
        keywords = run.keywords_for_averages(seed)
        if experiment.has_outcomes:  # what is noticed of a part may not hold of the whole
            keywords["quiet"] = True
        saves = experiment.saves
        data, runs, is_one_saved = _qiskit_saves.answer(saves, by_name, keywords, run.options)
    if experiment.has_outcomes:
        outcomes, sampled = _outcomes(run, experiment, inputs, seed, is_one_saved)
        data, runs = outcomes | data, sampled + runs
    about = metadata(runs)
    return ExperimentResult(
        shots=run.options["shots"],
        success=True,
        data=ExperimentResultData(**data),
        status="DONE",
        header=header,
        seed_simulator=runs[0].seed if seed is None and runs else seed,
        time_taken=about.get("time_taken", 0.0),
        metadata=about,
    )
