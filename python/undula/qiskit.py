"""A Qiskit backend and primitives, which take the place of Aer's.

from undula.qiskit import UndulaSimulator as AerSimulator
from undula.qiskit import EstimatorV2, SamplerV2
"""

from importlib.util import find_spec

if find_spec("qiskit") is None:
    raise ImportError('undula.qiskit needs Qiskit: pip install "undula[qiskit]"')

from undula import _qiskit_saves
from undula._qiskit_backend import UndulaSimulator
from undula._qiskit_primitives import EstimatorOptions, EstimatorV2, SamplerOptions, SamplerV2

__all__ = ["EstimatorOptions", "EstimatorV2", "SamplerOptions", "SamplerV2", "UndulaSimulator"]

# Pickles name a class by its module, which must therefore be one that stays.
for _kind in (EstimatorOptions, EstimatorV2, SamplerOptions, SamplerV2, UndulaSimulator):
    _kind.__module__ = __name__

_qiskit_saves.lend_methods()
