"""One beam in a focusing slab at three powers: it spreads, keeps its shape, or breathes."""

import math
import sys

import matplotlib.pyplot as plt
import numpy as np

import undula

picture = sys.argv[1] if len(sys.argv) > 1 else "soliton.png"

wavelength, n2, width = 780e-9, 1e-9, 20e-6
k = 2 * math.pi / wavelength
soliton_peak = 1 / (k**2 * n2 * width**2)  # W/m^2
period = math.pi / 2 * k * width**2

orders = np.array([0.1, 1, 2])  # the input is order * sech(x / width), in units of a soliton
powers = 2 * width * soliton_peak * orders**2
simu = undula.NLSE_1d(
    alpha=0, power=powers[:, None], window=80 * width, n2=n2, V=None, L=0, NX=1024, wvl=wavelength
)
beams = np.tile(1 / np.cosh(simu.X / width), (3, 1)).astype(np.complex128)
z = np.linspace(0, 3 * period, 301)
simu.out_field(beams, z[-1], period / 2000, splitting="strang", snapshots=z)

intensity = abs(simu.last_run.snapshots) ** 2  # (z, order, x)
intensity /= intensity[0].max(axis=-1, keepdims=True)
peaks = intensity.max(axis=-1)
print(f"the soliton's peak after three periods: {peaks[-1, 1]:.4f} of the input's; theory 1")
print(f"the breather's highest peak: {peaks[:, 2].max():.4f} of the input's; theory 4")

extent = (0, z[-1] * 1e3, simu.X[0] * 1e6, simu.X[-1] * 1e6)
figure, axes = plt.subplots(3, sharex=True, sharey=True, figsize=(8, 7), layout="constrained")
titles = ["A faint beam diffracts", "A soliton keeps its shape", "One of order 2 breathes"]
for i, (ax, title) in enumerate(zip(axes, titles, strict=True)):
    image = ax.imshow(intensity[:, i].T, "inferno", aspect="auto", origin="lower", extent=extent)
    ax.set(title=f"{title} ({powers[i]:.3g} W/m)", ylabel="x (µm)", ylim=(-80, 80))
    figure.colorbar(image, label="intensity / input's peak", pad=0.02)
axes[-1].set(xlabel="z (mm)")
figure.savefig(picture, dpi=150)
