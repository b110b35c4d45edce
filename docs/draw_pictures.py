"""Draw the README's pictures from made-up data: ./dev python docs/draw_pictures.py [FOLDER]"""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import undula

DOCS = Path(__file__).parent
BLUE, ORANGE = "#1f5fa8", "#e8863a"
STYLE = {"font.size": 9, "axes.titlesize": 10, "axes.titlelocation": "left"}


def period(left: Axes, right: Axes) -> None:
    pg = undula.periodogram(DOCS.parent / "examples" / "period" / "star.csv", min_period=0.1)
    best, *others = pg.best_periods(3)
    left.plot(pg.period, pg.power, color=BLUE, linewidth=0.6)
    for peak in [best, *others]:
        label = ", ".join(peak.flags) or f"{peak.refined_period:.6f} d"
        left.plot(peak.period, peak.power, "o", color=ORANGE, markersize=4)
        side, offset = ("right", -5) if peak.period < best.period else ("left", 5)
        at = peak.period, peak.power
        left.annotate(label, at, (offset, 0), textcoords="offset points", ha=side, va="center")
    left.set(xscale="log", xlim=(0.1, 20), ylim=(0, 0.8), xlabel="period (days)", ylabel="power")
    left.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    left.set_title("Lomb-Scargle, with its aliases flagged")

    curve = pg.curve
    phase = (curve.time - curve.time[curve.value.argmin()]) / best.refined_period % 1
    for cycle in (0, 1):
        dots = {"fmt": "o", "markersize": 2.5, "elinewidth": 0.5, "color": BLUE}
        right.errorbar(phase + cycle, curve.value, curve.error, **dots)
    right.invert_yaxis()
    right.set(xlim=(0, 2), xlabel="phase", ylabel="magnitude")
    right.set_title("The star, folded at that period")


def wave(left: Axes, right: Axes) -> None:
    """In a defocusing medium, light is a superfluid, and a tilt makes it flow."""
    k, n2, intensity, healing = 2 * np.pi / 780e-9, -1e-9, 1e5, 12.414e-6
    width, height = 192 * healing, 96 * healing
    simu = undula.NLSE(0, intensity * width * height, (width, height), n2, None, 0, NX=512, NY=256)
    x, y = simu.XX / healing, simu.YY / healing
    simu.V = 12 * n2 * intensity * np.exp(-((x + 45) ** 2 + (y - 0.1) ** 2) / 3.2**2)
    tilted = np.exp(2j * np.pi * 17 * simu.XX / width + 0.6 * simu.V / abs(n2 * intensity))
    field = simu.out_field(tilted.astype(np.complex64), 150 * k * healing**2, splitting="strang")

    seen = np.ix_(abs(y[:, 0]) < 14, (x[0] > -56) & (x[0] < 6))
    extent = [f(a[seen]) * 1e3 for a in (simu.XX, simu.YY) for f in (np.min, np.max)]
    shown = {"extent": extent, "origin": "lower", "interpolation": "bicubic"}
    brightness = abs(field) ** 2 / np.mean(abs(field) ** 2)
    left.imshow(brightness[seen], cmap="inferno", vmin=0, vmax=1.3, **shown)
    phase = np.angle(field / np.exp(2j * np.pi * 17 * simu.XX / width))
    right.imshow(phase[seen], cmap="twilight", interpolation_stage="rgba", **shown)
    left.set(title="Light flowing past an obstacle: intensity", xlabel="x (mm)", ylabel="y (mm)")
    right.set(title="Its phase, which winds round each vortex", xlabel="x (mm)")


def circuit(left: Axes, right: Axes) -> None:
    qubits, layers = 100, 60
    chain, density = undula.Circuit(qubits), []
    chain.x([33, 66])
    for _ in range(layers + 1):
        z = undula.expectation(chain, [f"Z{qubit}" for qubit in range(qubits)]).value
        density.append((1 - z) / 2)
        for first in [*range(0, qubits - 1, 2), *range(1, qubits - 1, 2)]:
            chain.gate("xx_plus_yy", [first, first + 1], [0.55, 0])
    left.imshow(np.abs(density) ** 0.5, cmap="inferno", vmax=0.55, origin="lower", aspect="auto")
    left.set(title="Two excitations spreading over 100 qubits", xlabel="qubit", ylabel="layer")

    bits, angle = 5, 2 * np.pi * 0.36
    estimation = undula.Circuit(bits)
    estimation.h(range(bits))
    for bit in range(bits):
        estimation.p(angle * 2 ** (bits - 1 - bit), bit)
        for lower in range(bit):
            estimation.cp(-np.pi / 2 ** (bit - lower), lower, bit)
        estimation.h(bit)
    estimation.measure_all()
    noise = undula.NoiseModel()
    noise.add(undula.noise.depolarizing(0.04), "cp")
    for shift, label, color, model in [(-0.2, "ideal", BLUE, None), (0.2, "noisy", ORANGE, noise)]:
        counts = undula.simulate(estimation, 10_000, seed=1, noise=model).counts
        outcomes = [int(key, 2) + shift for key in counts]
        right.bar(outcomes, list(counts.values()), 0.4, color=color, label=label)
    right.legend(frameon=False)
    right.set(title="Phase estimation, 10,000 shots", xlabel="outcome", ylabel="counts")


def draw(folder: Path) -> None:
    for solver in (period, wave, circuit):
        with rc_context(STYLE), io.BytesIO() as full:
            figure = Figure(figsize=(9, 2.6), dpi=140, layout="constrained")
            solver(*figure.subplots(1, 2))
            figure.savefig(full, format="png")
            # A palette makes the file a third of the size.
            small = Image.open(full).convert("RGB").quantize(dither=Image.Dither.NONE)
            small.save(folder / f"{solver.__name__}.png", optimize=True)


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if len(sys.argv) > 1 else DOCS / "pictures")
