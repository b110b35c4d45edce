"""What the wave tests share."""

import inspect
import math
import warnings

import numpy as np

import undula

WAVELENGTH = 780e-9
K = math.tau / WAVELENGTH
INTENSITY = 299792458.0 * 8.8541878188e-12 / 2
SPLITTINGS = ("lie", "strang", "yoshida")
# The notices of what a run finds wrong with its grid.
UNTRUSTED = "the spectrum reaches|power wraps round|the step is unstable|a grid of .* is slow"
# The arguments without a default, each at the value that turns it off.
_OFF = dict.fromkeys(["alpha", "n2", "n12", "L", "D0", "vg", "gamma", "g", "T", "detuning"], 0)
_OFF |= {"power": 1, "energy": 1, "N": 1, "V": None, "omega": 0}
_OFF |= {"omega_exc": 1, "omega_cav": 1, "k_z": 1}


def make(kind, backend, window, shape, **parameters):
    """A solver of class `kind` and grid (NX,), (NY, NX) or (NY, NX, NZ), in which whatever is not
    named is off."""
    taken = inspect.signature(kind).parameters
    off = {
        key: _OFF[key] for key in _OFF if key in taken and taken[key].default is taken[key].empty
    }
    counts = dict(zip(["NY", "NX", "NZ"] if len(shape) > 1 else ["NX"], shape, strict=False))
    return kind(window=window, backend=backend, **counts, **off | parameters)


def solver(backend, window, shape, **parameters):
    """An NLSE of shape (NY, NX)."""
    return make(undula.NLSE, backend, window, shape, **parameters)


def line_solver(backend, window, size, **parameters):
    """For fields that do not depend on y. The box is 1 m tall, so powers are per metre."""
    return solver(backend, (window, 1), (8, size), **parameters)


def run(simu, field, z, steps, splitting="strang", dtype=np.complex128, normalize=False, **more):
    """Exactly `steps` steps, safe or not, on the backend that was asked for."""
    asked = simu.backend
    scaling = {} if isinstance(simu, undula.DDGPE) else {"normalize": normalize}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "delta_z = .* is used as given")
        warnings.filterwarnings("ignore", UNTRUSTED)
        result = simu.out_field(
            np.asarray(field, dtype), z, delta_z=z / steps, splitting=splitting, **scaling, **more
        )
    assert simu.backend == asked
    return result


def intensity(field):
    return INTENSITY * abs(field.astype(np.complex128)) ** 2


def power(simu, field):
    return intensity(field).sum() * simu.delta_X * simu.delta_Y


def gaussian(simu, waist, x=0.0):
    return np.exp(-((simu.XX - x) ** 2 + simu.YY**2) / waist**2).astype(np.complex128)


def speckle(shape, seed=1):
    """A field with every mode in it."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def distance(field, wanted):
    """Relative, in the 2-norm."""
    return np.linalg.norm(field - wanted) / np.linalg.norm(wanted)
