"""Noise models, and the errors that they are made of. The definitions are Aer's."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from undula import _core, _noise_aer, errors
from undula._pickling import State, Stored, public

__all__ = [
    "NoiseModel",
    "amplitude_damping",
    "depolarizing",
    "kraus",
    "pauli",
    "phase_damping",
    "reset",
    "thermal_relaxation",
]

_Error = dict[str, Any]
"""One error, as it is written in a model's JSON."""
_Qubits = Iterable[int] | Iterable[Iterable[int]]

_FORMAT_VERSION = 1


def depolarizing(strength: float, width: int | None = None) -> _Error:
    """This share of the state of the gate's qubits becomes fully mixed. With `width=1` each qubit
    has an error of its own."""
    return _error("depolarizing", strength=strength, width=width)


def pauli(probabilities: Mapping[str, float]) -> _Error:
    """Pauli strings such as "XI", the first qubit rightmost. The identity takes what is left."""
    return _error("pauli", probabilities=dict(probabilities))


def amplitude_damping(gamma: float, excited: float | None = None) -> _Error:
    """The population of 1 moves this share of the way to `excited`, which is 0 unless given."""
    return _error("amplitude_damping", gamma=gamma, excited=excited)


def phase_damping(strength: float) -> _Error:
    """Coherences are multiplied by sqrt(1 - strength)."""
    return _error("phase_damping", strength=strength)


def thermal_relaxation(
    t1: float, t2: float, time: float | None = None, excited: float | None = None
) -> _Error:
    """The population of 1 relaxes to `excited` by exp(-time / t1), and coherences by
    exp(-time / t2). On "delay", leave `time` out to use each delay's, in seconds."""
    t2 = sys.float_info.max if t2 == math.inf else t2  # which JSON can hold
    return _error(
        "thermal_relaxation", t1=None if t1 == math.inf else t1, t2=t2, time=time, excited=excited
    )


def reset(to_0: float, to_1: float = 0) -> _Error:
    """With these probabilities the qubit is reset to 0, and to 1."""
    return _error("reset", probabilities=[to_0, to_1])


def kraus(matrices: ArrayLike) -> _Error:
    """Any channel on up to 5 qubits. The first qubit is the least significant bit."""
    try:
        return _error("kraus", matrices=np.array(matrices, dtype=complex))
    except (TypeError, ValueError):
        raise errors.InputTypeError(
            "an error is one from undula.noise, one of Aer's, or a list of Kraus matrices of one"
            f" size, not this {type(matrices).__name__}"
        ) from None


def _error(kind: str, **values: object) -> _Error:
    return {"type": kind} | {key: value for key, value in values.items() if value is not None}


@public
class NoiseModel(Stored):
    """Errors that follow gates and resets, and precede measurements.

    model = NoiseModel().add(undula.noise.depolarizing(0.01), "cx").add_readout(0.02, 0.05)
    undula.simulate(circuit, noise=model)

    A device's model names its `basis_gates`, so that any other gate gets a notice, and `dt`, the
    seconds in its unit of delay. The numbers are checked when the model is used.
    """

    _derived = frozenset({"_head", "_entries"})

    def __init__(self, basis_gates: Iterable[str] | None = None, dt: float | None = None) -> None:
        self._head: dict[str, Any] = {"format_version": _FORMAT_VERSION}
        if basis_gates is not None:
            self._head["basis_gates"] = _names(basis_gates)
        if dt is not None:
            self._head["dt"] = dt
        self._entries: list[str] = []

    def add(
        self,
        error: object,
        gates: str | Iterable[str],
        qubits: _Qubits | None = None,
        *,
        on: Iterable[int] | None = None,
    ) -> NoiseModel:
        """Attach an error, or a list of them, to the gates with these names; return the model.

        `qubits` are a gate's, in order, or a list of such lists. Errors on given qubits replace
        those for all qubits; others act in the order added. `on` picks, by their places, the
        gate's qubits that the error acts on. An error of one qubit acts on each.
        """
        places = None if qubits is None else list(qubits)
        where = {"gates": _names(gates), "qubits": places, "on": None if on is None else list(on)}
        for entry in _errors_of(error):
            for key, value in where.items():
                if value is not None:
                    entry[_noise_aer.key_in(entry, key)] = value
            self._entries.append(_encode(entry))
        return self

    def add_readout(
        self, zero_as_one: float, one_as_zero: float, qubits: Iterable[int] | None = None
    ) -> NoiseModel:
        """Record each true value as the other with these probabilities; return the model."""
        rows = [[1 - zero_as_one, zero_as_one], [one_as_zero, 1 - one_as_zero]]
        places = None if qubits is None else list(qubits)
        self._entries.append(_encode(_error("readout", probabilities=rows, qubits=places)))
        return self

    def to_json(self) -> str:
        """The text that `save` writes, an error to a line."""
        head = _encode(self._head).removesuffix("}")
        return f'{head}, "errors": [\n  ' + ",\n  ".join(self._entries) + "\n]}\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON, for `load`, `noise=` and `--noise`."""
        written = self.to_json().encode("ascii")
        _core.check(_core.lib.ud_output_save(_core.encode(path), written, len(written)))

    @classmethod
    def load(cls, source: object) -> NoiseModel:
        """A model from anything that `noise=` takes: a path, JSON, a dict, or Aer's model."""
        document = _decode(as_option(source))
        if not isinstance(document, dict) or not isinstance(document.get("errors"), list):
            raise errors.InputError('a noise model is a JSON object with a list of "errors"')
        model = cls()
        model._entries = [_encode(entry) for entry in document.pop("errors")]
        model._head |= document
        return model

    def _store(self) -> State:
        return {"head": self._head, "errors": self._entries}

    def _restore(self, state: State) -> None:
        self._head, self._entries = dict(state["head"]), list(state["errors"])

    def __repr__(self) -> str:
        return f"<NoiseModel: {len(self._entries)} errors>"


def as_option(noise: object) -> str:
    """The text for the library's option `noise`."""
    if isinstance(noise, NoiseModel):
        return noise.to_json()
    if isinstance(noise, (str, bytes)):
        return os.fsdecode(noise)
    if isinstance(noise, os.PathLike):
        path = os.fsdecode(noise)
        return os.path.join(os.curdir, path) if _is_json(path) else path
    if isinstance(noise, Mapping):
        return _encode(dict(noise))
    if _noise_aer.is_a(noise, "qiskit_aer", "NoiseModel"):
        return _from_aer(noise).to_json()
    if type(noise).__module__.startswith("cirq"):
        raise errors.InputTypeError(
            "Cirq's noise goes into its circuit; pass circuit.with_noise(noise), and no noise="
        )
    raise errors.InputTypeError(
        "noise is an undula.NoiseModel, Aer's NoiseModel, a path, a dict or JSON text,"
        f" not {type(noise).__name__}"
    )


def as_text(noise: object) -> str:
    """The same with any file read, for a process that may not see it."""
    option = as_option(noise)
    return option if _is_json(option) else _encode(_decode(option))


def error_json(error: object) -> str:
    """The library's text for an error, or a list of them, that a circuit itself holds."""
    return _encode(_errors_of(error))


def _from_aer(aer: Any) -> NoiseModel:
    idling, dt = _noise_aer.idling_qubits(aer)
    model = NoiseModel(_noise_aer.device_basis(aer), dt)
    model._entries += _noise_aer.entries(aer, idling, _encode)
    for qubit, (t1, t2, excited) in idling.items():
        model.add(thermal_relaxation(t1, t2, excited=excited), "delay", [qubit])
    return model


def _errors_of(error: object) -> list[_Error]:
    if isinstance(error, Mapping):
        return [dict(error)]
    if (converted := _noise_aer.as_error(error)) is not None:
        return [converted]
    if isinstance(error, Sequence) and any(map(_is_one_error, error)):
        return [entry for each in error for entry in _errors_of(each)]
    return [kraus(error)]  # type: ignore[arg-type]


def _is_one_error(value: object) -> bool:
    return isinstance(value, Mapping) or _noise_aer.is_error(value)


def _names(gates: str | Iterable[str]) -> list[str]:
    return [gates] if isinstance(gates, str) else list(gates)


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def _plain(value: object) -> object:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, complex):
        return [value.real, value.imag] if value.imag else value.real
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"it cannot hold a {type(value).__name__}")


def _encode(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as failure:
        raise errors.InputError(f"noise is written as JSON of finite numbers: {failure}") from None


def _decode(source: str) -> object:
    name = "the noise model" if _is_json(source) else source
    try:
        if _is_json(source):
            return json.loads(source)
        with open(source, encoding="utf-8-sig") as file:
            return json.load(file)
    except FileNotFoundError:
        raise errors.MissingFileError(f"cannot read {name}: there is no such file") from None
    except (OSError, ValueError, RecursionError) as failure:
        raise errors.InputError(f"cannot read {name}: {failure}") from None
