"""A run says when its grid, its box or its step cannot be trusted, and is silent otherwise."""

import re
import signal
import time
import warnings

import numpy as np
import pytest

import undula
from wave_helpers import INTENSITY, K, make, speckle

ROUGH, WRAPS, UNSTABLE = "the spectrum reaches", "power wraps round", "the step is unstable"
# A soliton of 1e5 W/m^2 at n2 = 1e-9.
PEAK = np.sqrt(1e5 / INTENSITY)
X0 = 1 / (K * np.sqrt(1e-9 * 1e5))
Z0 = K * X0**2


def notices(simu, field, z, steps=None, dtype=np.complex128, **more):
    """All but that of a step above the safe limit."""
    scaling = {} if isinstance(simu, undula.DDGPE) else {"normalize": False}
    more = {"splitting": "strang", "delta_z": steps and z / steps} | scaling | more
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        simu.out_field(np.asarray(field, dtype), z, **more)
    return [str(each.message) for each in caught if "used as given" not in str(each.message)]


def only(told, start):
    assert len(told) == 1, told
    assert told[0].startswith(start), told
    return told[0]


def position(notice):
    return float(re.search(r"by [zt] = ([-+.e\d]+)", notice)[1])


def line(backend, window, size, **parameters):
    return make(undula.NLSE_1d, backend, window, (size,), **parameters)


def sech(x):
    return 1 / np.cosh(np.clip(x, -300, 300))


def edge_share(field):
    power = abs(np.fft.fft(field)) ** 2
    return power[abs(np.fft.fftfreq(len(field))) > 0.4].sum() / power.sum()


def phase_modulation(backend, size, n2=-1e-9, **more):
    simu = line(backend, 8e-3, size, n2=n2, **more)
    return simu, np.sqrt(6.207e6 / INTENSITY) * np.exp(-((simu.X / 1e-3) ** 2))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_self_phase_modulation_outgrows_a_coarse_grid_only(backend, dtype):
    told = only(notices(*phase_modulation(backend, 64), 1e-3, 100, dtype), ROUGH)
    assert "along x" in told
    assert "more points" in told
    assert 0 < position(told) <= 1e-3
    assert notices(*phase_modulation(backend, 512), 1e-3, 100, dtype) == []


def test_a_breather_is_unresolved_in_mid_run_only():
    simu = line("cpu", 60 * X0, 320, n2=1e-9)
    start, period = 2 * PEAK * sech(simu.X / X0), np.pi * Z0 / 2
    assert 0.3 < position(only(notices(simu, start, period, 400), ROUGH)) / period < 0.7
    simu.quiet = True
    end = simu.out_field(start + 0j, period, period / 400, splitting="strang", normalize=False)
    assert edge_share(end) < 1e-5
    fine = line("cpu", 60 * X0, 1024, n2=1e-9)
    assert notices(fine, 2 * PEAK * sech(fine.X / X0), period, 2000) == []


def test_an_unresolved_input_is_named_with_its_axis_member_and_component(backend):
    simu = make(undula.CNLSE, backend, 1e-3, (64, 64))
    field = np.tile(np.exp(-(simu.XX**2 + simu.YY**2) / 1e-4**2), (2, 3, 2, 1, 1))
    field[1, 0, 1] *= np.exp(-((simu.YY / simu.delta_Y) ** 2))
    told = only(notices(simu, field, 1e-5), ROUGH)
    assert "along y in member [1, 0], component 2, already in the input" in told


def test_the_share_in_the_notice_is_that_of_the_spectrum():
    simu = line("cpu", 1e-3, 256)
    field = 1 + 0.5 * np.exp(2j * np.pi * 110 * simu.X / 1e-3)
    assert "about 20% " in only(notices(simu, field, 1e-6), ROUGH)


@pytest.mark.parametrize("shape", [(32768,), (8, 2048)])
def test_a_long_axis_is_sampled(shape):
    simu = make(undula.NLSE if shape[1:] else undula.NLSE_1d, "cpu", 1e-2, shape)
    x = np.broadcast_to(simu.X, shape)
    for share_of_nyquist, expected in (0.6, 0), (0.9, 1):
        field = np.exp(-((x / 1e-3) ** 2) + 1j * share_of_nyquist * np.pi * x / simu.delta_X)
        assert len(notices(simu, field, 1e-7)) == expected


def test_a_collapse_is_seen_in_a_wide_beam():
    simu = make(undula.NLSE, "cpu", 1e-3, (128, 128), n2=1e-9, power=3e-4)
    beam = np.exp(-(simu.XX**2 + simu.YY**2) / 1.2e-4**2)
    assert notices(simu, beam, 0.06, normalize=True)[0].startswith(ROUGH)


def test_the_strongest_of_a_large_scan_is_looked_at():
    n2 = np.full((500, 1), -1e-11)
    n2[321] = -1e-9
    simu, field = phase_modulation("cpu", 64, n2)
    assert "in member [321]" in only(notices(simu, np.tile(field, (500, 1)), 1e-3, 40), ROUGH)


def tilted(simu, tilt=1e5):
    return np.exp(-((simu.X / 2e-4) ** 2) + 1j * tilt * simu.X)


ROUND_TRIP = 4e-3 * K / 1e5  # of that beam, in a box of 4 mm


@pytest.mark.parametrize("steps", [None, 1, 7, -3])
def test_a_linear_beam_that_is_back_in_the_middle_has_wrapped(backend, steps):
    simu = line(backend, 4e-3, 256)
    told = only(notices(simu, tilted(simu), ROUND_TRIP, steps), WRAPS)
    assert position(told) == pytest.approx(ROUND_TRIP / 2, rel=0.05)
    assert "absorber" in told
    assert notices(simu, tilted(simu), ROUND_TRIP / 4, steps) == []


@pytest.mark.parametrize("steps", [None, 3, 30, 300])
def test_a_nonlinear_beam_that_is_back_in_the_middle_has_wrapped(steps):
    simu = line("cpu", 4e-3, 256, n2=1e-9)
    told = only(notices(simu, tilted(simu), ROUND_TRIP, steps), WRAPS)
    assert 0.3 < position(told) / ROUND_TRIP < 0.7


@pytest.mark.parametrize("steps", [None, 16, 50])
def test_two_beams_that_cross_the_sides_and_meet_again_have_wrapped(steps):
    simu = line("cpu", 4e-3, 256, n2=1e-9)
    only(notices(simu, tilted(simu) + tilted(simu, -1e5), ROUND_TRIP, steps), WRAPS)


def test_a_faint_order_that_wraps_beyond_the_medium_is_foretold():
    simu = line("cpu", 4e-3, 256, n2=1e-9, L=1e-3)
    only(notices(simu, tilted(simu, 0) + 0.15 * tilted(simu), ROUND_TRIP), WRAPS)


def test_a_beam_that_a_potential_pushes_out_has_wrapped():
    simu = line("cpu", 4e-3, 256)
    simu.V = 5e-2 * simu.X
    assert notices(simu, tilted(simu, 0), 0.45)[0].startswith(WRAPS)


def test_a_trap_turns_back_a_beam_that_would_have_left():
    simu = line("cpu", 4e-3, 256)
    simu.V = -((simu.X / 0.06) ** 2)
    assert notices(simu, tilted(simu), ROUND_TRIP, 60) == []


def test_a_spreading_beam_wraps_along_the_narrow_side(backend):
    simu = make(undula.NLSE, backend, (2e-3, 1e-3), (64, 64))
    beam, rayleigh = np.exp(-(simu.XX**2 + simu.YY**2) / 1e-4**2), K * 1e-4**2 / 2
    assert notices(simu, beam, 2 * rayleigh) == []
    assert "along y" in only(notices(simu, beam, 4 * rayleigh), WRAPS)


def test_a_pulse_wraps_in_time_and_only_if_it_disperses(backend):
    for dispersion, expected in (0, 0), (1e-21, 1):
        simu = make(undula.NLSE_3d, backend, (1e-2, 1e-11), (16, 16, 16), D0=dispersion)
        pulse = np.exp(-(simu.XX**2 + simu.YY**2) / 2e-3**2 - (simu.TT / 2e-12) ** 2)
        assert ["along t" in told for told in notices(simu, pulse, 5e-3)] == [True] * expected


def test_a_probe_wraps_beside_a_flat_pump():
    simu = make(undula.CNLSE_1d, "cpu", 4e-3, (256,), n2=-1e-9, n12=-1e-9)
    field = [np.ones(256), 1e-3 * tilted(simu)]
    assert "component 2" in only(notices(simu, field, ROUND_TRIP), WRAPS)


def test_an_absorber_is_told_of_only_if_it_lets_power_through():
    simu = line("cpu", 4e-3, 256, absorber=0.1)
    assert notices(simu, tilted(simu), 3 * ROUND_TRIP) == []
    simu.absorber_rate = 100
    assert "through the absorber" in only(notices(simu, tilted(simu), ROUND_TRIP), WRAPS)


@pytest.mark.parametrize("loss", [{"alpha": 60}, {"V": 60j / K}])
def test_uniform_loss_hides_no_wrapping(loss):
    simu = line("cpu", 4e-3, 256, **loss)
    only(notices(simu, tilted(simu), ROUND_TRIP), WRAPS)


def vortex(x, y):
    return (x + 1j * y) / np.sqrt(x**2 + y**2 + 2)


# Of positions in healing lengths, in a box of 48.
SOUND_FIELDS = {
    "flat": lambda x, y: 1 + 0 * x,
    "plane wave": lambda x, y: np.exp(2j * np.pi * (5 * x + 9 * y) / 48),
    "grating with dark sides": lambda x, y: np.sin(2 * np.pi * x / 48),
    "comb": lambda x, y: np.exp(-((x % 12 - 6) ** 2) / 4),
    "dark solitons": lambda x, y: np.tanh(x - 12) * np.tanh(x + 12),
    "one dark soliton": lambda x, y: np.tanh(x),
    "vortex pair": lambda x, y: vortex(x - 3, y) * vortex(x + 3, y).conj(),
    "seeded with noise": lambda x, y: 1 + 0.02 * speckle(x.shape),
    "seeded with strong noise": lambda x, y: 1 + 0.15 * speckle(x.shape),
    "noisy beam": lambda x, y: 0.3 * np.exp(-(x**2 + y**2) / 100) + 0.006 * speckle(x.shape),
    "bump on a faint background": lambda x, y: 0.1 + np.exp(-(x**2 + y**2) / 16),
    "waist of a quarter box": lambda x, y: 0.3 * np.exp(-(x**2 + y**2) / 12**2),
    "imprinted vortex": lambda x, y: 0.3 * np.exp(-(x**2 + y**2) / 100 + 1j * np.arctan2(y, x)),
    "ring": lambda x, y: np.exp(-((np.hypot(x, y) - 9) ** 2) / 9),
    "dark": lambda x, y: 0 * x,
}


@pytest.mark.parametrize("name", SOUND_FIELDS)
def test_no_false_alarm(name):
    simu = make(undula.NLSE, "cpu", 48 * X0, (128, 128), n2=-1e-9)
    field = PEAK * SOUND_FIELDS[name](simu.XX / X0, simu.YY / X0)
    assert notices(simu, field, 3 * Z0, dtype=np.complex64) == []


def test_no_false_alarm_for_a_beam_through_its_focus():
    simu = line("cpu", 4e-3, 1024)
    beam = np.exp(-((simu.X / 9e-4) ** 2) - 0.5j * K * simu.X**2 / 0.1)
    assert notices(simu, beam, 0.2) == []


def test_no_false_alarm_for_a_soliton_that_would_spread_if_it_were_faint():
    simu = line("cpu", 40 * X0, 128, n2=1e-9)
    assert notices(simu, PEAK * sech(simu.X / X0), 60 * Z0, 1500) == []


@pytest.mark.parametrize("drive", ["flat", "spot", "noise"])
def test_no_false_alarm_for_a_driven_cavity(drive):
    cavity = {"omega": 7.75, "omega_exc": 2270, "omega_cav": 2267.4, "k_z": 27, "gamma": 1}
    simu = make(undula.DDGPE, "cpu", 128, (64, 64), g=0.01, **cavity)
    spot = np.exp(-(simu.XX**2 + simu.YY**2) / 15**2)
    more = {"flat": {"pump": 1.0}, "spot": {"pump": spot}, "noise": {"noise": 1, "seed": 1}}[drive]
    assert notices(simu, [0 * spot, 0.01 * spot], 3, 100, laser_excitation=None, **more) == []


def rippled(backend, shape, turn):
    """A bright background, and the step that turns the finest mode by that angle."""
    kind = undula.NLSE if shape[1:] else undula.NLSE_1d
    simu = make(kind, backend, shape[0] * X0 / 4, shape, n2=-1e-9)
    step = turn / (len(shape) * (np.pi / simu.delta_X) ** 2 / (2 * K))
    return simu, PEAK * (1 + 1e-8 * speckle(shape)), step


def test_the_split_step_instability_is_told_only_where_it_grows(backend):
    simu, field, step = rippled(backend, (256,), 3.0)
    assert notices(simu, field, 100 * Z0, delta_z=step) == []
    told = only(notices(simu, field, 100 * Z0, delta_z=step * 1.1), UNSTABLE)
    assert "split-step instability" in told
    assert float(re.search(r"delta_z below (\S+) m", told)[1]) == pytest.approx(step / 3, rel=0.01)
    assert notices(simu, field, 2 * Z0, delta_z=step * 1.1) == []


@pytest.mark.parametrize(
    ("shape", "turn"), [((256,), 6.5), ((256,), 30), ((64, 64), 4), ((64, 64), 9)]
)
def test_a_resonance_within_the_spectrum_is_not_blamed_on_the_grid(shape, turn):
    simu, field, step = rippled("cpu", shape, turn)
    only(notices(simu, field, 40 * Z0, delta_z=step), UNSTABLE)


def test_rk4_beyond_its_limit_is_not_blamed_on_the_grid():
    simu, field, step = rippled("cpu", (256,), 2.82)
    with (
        pytest.warns(undula.Notice) as told,
        pytest.raises(undula.Error, match=r"NaN by .* unstable above"),
    ):
        simu.out_field(field, 999 * step, step, method="RK4", normalize=False)
    assert "RK4" in only([str(each.message) for each in told][1:], UNSTABLE)


def test_a_prime_side_is_told_of_where_it_costs_time():
    def told(backend, shape, steps):
        return notices(make(undula.NLSE, backend, 1.0, shape), np.ones(shape), 1.0, steps)

    assert re.search(
        "251 x 128 .* factor 251; use 256 x 128", only(told("cpu", (128, 251), 30), "")
    )
    assert told("cpu", (8, 251), 30) == []
    assert told("cpu", (126, 250), 30) == []


def test_looks_change_no_bit_and_quiet_has_none(backend):
    simu, field = phase_modulation(backend, 64)
    arguments = {"delta_z": 1e-5, "splitting": "strang", "normalize": False}
    with pytest.warns(undula.Notice):
        watched = simu.out_field(field + 0j, 1e-3, **arguments)
    simu.quiet = True
    assert np.array_equal(simu.out_field(field + 0j, 1e-3, **arguments), watched)


@pytest.mark.parametrize("quiet", [False, True])
def test_overflow_stops_the_run_and_says_where(backend, quiet):
    gain = np.array([0, 0, -100.0]).reshape(3, 1, 1)
    simu = make(undula.CNLSE_1d, backend, 1.0, (256,), alpha=gain, alpha2=0, quiet=quiet)
    with pytest.raises(undula.Error, match=r"NaN by z = .* in member \[2\], component 1") as failed:
        notices(simu, np.ones((3, 2, 256)), 1e6, 10**6)
    assert position(str(failed.value)) < 200


def test_overflow_is_found_where_diffraction_does_not_spread_it(backend):
    simu = make(undula.NLSE_3d, backend, (1.0, 1.0), (16, 16, 16), quiet=True)
    simu.V = -100j / K * (np.arange(16) == 5)
    with pytest.raises(undula.Error, match="NaN by z") as failed:
        notices(simu, np.ones((16, 16, 16)), 1e6, 10**6)
    assert position(str(failed.value)) < 200


def test_an_interrupt_stops_a_run_within_a_second(backend):
    simu = make(undula.NLSE, backend, 1.0, (64, 64), n2=1e-9)
    notices(simu, np.ones((64, 64)), 1.0, 50)  # a device compiles here
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            notices(simu, np.ones((64, 64)), 1.0, 10**9)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - started < 1.2
