"""Periods in light curves, nonlinear Schrödinger waves, and quantum circuits."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from undula import _core

__version__ = _core.text(_core.lib.undula_version())

if TYPE_CHECKING:
    from undula._methods import *  # noqa: F403
    from undula._period_batch import *  # noqa: F403
    from undula._period_curve import *  # noqa: F403
    from undula._period_fap import *  # noqa: F403
    from undula._period_settings import *  # noqa: F403
    from undula.callbacks import *  # noqa: F403
    from undula.circuit import *  # noqa: F403
    from undula.errors import *  # noqa: F403
    from undula.noise import NoiseModel as NoiseModel
    from undula.period import *  # noqa: F403
    from undula.runtime import *  # noqa: F403
    from undula.wave import *  # noqa: F403
else:
    # The same modules, imported in turn until one has the name, so that a brief script starts soon.
    _MODULES = (
        "errors",
        "period",
        "_period_curve",
        "_period_settings",
        "_methods",
        "wave",
        "callbacks",
        "circuit",
        "noise",
        "runtime",
        "_period_batch",
        "_period_fap",
    )

    def _offered_by(module: object) -> list[str]:
        """The errors of a noise model stay in their module, where `reset` and `pauli` are clear."""
        return ["NoiseModel"] if module.__name__ == "undula.noise" else module.__all__

    def __getattr__(name: str) -> object:
        modules = (_import_module(f"undula.{module}") for module in _MODULES)
        if name == "__all__":
            return [public for module in modules for public in _offered_by(module)]
        if name in _MODULES:
            return _import_module(f"undula.{name}")
        for module in () if name.startswith("_") else modules:
            if name in _offered_by(module):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'undula' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()} - {"TYPE_CHECKING"})
