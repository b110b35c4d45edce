"""Periods in light curves, nonlinear Schrödinger waves, and quantum circuits."""

from undula import _core
from undula._period_batch import *  # noqa: F403
from undula._period_curve import *  # noqa: F403
from undula._period_fap import *  # noqa: F403
from undula._period_methods import *  # noqa: F403
from undula._period_settings import *  # noqa: F403
from undula.callbacks import *  # noqa: F403
from undula.circuit import *  # noqa: F403
from undula.errors import *  # noqa: F403
from undula.noise import *  # noqa: F403
from undula.period import *  # noqa: F403
from undula.runtime import *  # noqa: F403
from undula.wave import *  # noqa: F403

__version__ = _core.text(_core.lib.undula_version())
