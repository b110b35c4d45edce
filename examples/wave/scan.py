"""A Gaussian beam in 33 media, from defocusing to focusing, all in one run."""

import math
import sys

import matplotlib.pyplot as plt
import numpy as np

import undula

picture = sys.argv[1] if len(sys.argv) > 1 else "scan.png"

wavelength, power, waist = 780e-9, 1e-4, 100e-6
rayleigh_range = math.pi * waist**2 / wavelength
balance = wavelength**2 / (2 * math.pi * power)  # the n2 at which the rms width stays the same
strengths = np.linspace(-3, 1, 33)

n2 = balance * strengths[:, None, None]  # an axis in front of the grid's makes a batch
simu = undula.NLSE(alpha=0, power=power, window=1.6e-3, n2=n2, V=None, L=0, NX=128, NY=128)
beam = np.exp(-(simu.XX**2 + simu.YY**2) / waist**2).astype(np.complex64)
beams = np.broadcast_to(beam, (len(strengths), *beam.shape))
step = rayleigh_range / 320
fields = simu.out_field(beams, rayleigh_range, step, splitting="strang", measure_every=10)

z, widths = simu.last_run.z, 2 * simu.last_run.width[..., 0]  # (z, medium)
exact = waist * np.sqrt(2 - strengths)
for i in (0, 16, 32):
    print(f"n2 = {n2.flat[i]:+.1e}: {widths[-1, i] * 1e6:.3f} um; theory {exact[i] * 1e6:.3f} um")

figure = plt.figure(figsize=(10, 7), layout="constrained")
top, bottom = figure.subfigures(2, height_ratios=[1, 1.45], hspace=0.04)
top.suptitle("The intensity after one Rayleigh range, each to its own peak")
for ax, i in zip(top.subplots(1, 5, sharey=True), range(0, 33, 8), strict=True):
    ax.pcolormesh(
        simu.X * 1e6, simu.Y * 1e6, abs(fields[i]) ** 2, cmap="inferno", shading="gouraud"
    )
    ax.set(title=f"$n_2/n_c = {strengths[i]:g}$", xlabel="x (µm)", aspect="equal")
    ax.set(xlim=(-350, 350), ylim=(-350, 350))
top.axes[0].set(ylabel="y (µm)")

left, right = bottom.subplots(1, 2, sharey=True)
colours = plt.get_cmap("viridis")(np.linspace(0, 0.95, len(strengths)))
left.set_prop_cycle(color=colours)
left.plot(z * 1e3, widths * 1e6, linewidth=1)
left.set(xlabel="z (mm)", ylabel="width, twice the rms (µm)")
right.plot(strengths, exact * 1e6, "k", linewidth=0.8, label=r"exact: $w_0\sqrt{2 - n_2/n_c}$")
right.scatter(strengths, widths[-1] * 1e6, color=colours, zorder=2, label="computed")
right.set(xlabel=r"$n_2 / n_c$, where $n_c = \lambda^2 / 2\pi P$")
right.legend(frameon=False)
figure.savefig(picture, dpi=150)
