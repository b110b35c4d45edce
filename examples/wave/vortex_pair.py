"""Two like vortices circle each other in a round box of superfluid."""

import math
import sys

import matplotlib.pyplot as plt
import numpy as np

import undula

picture = sys.argv[1] if len(sys.argv) > 1 else "vortex_pair.png"

hbar, mass, healing, density = 1.054571817e-34, 1.44316e-25, 0.5e-6, 50e12
radius, offset = 20e-6, 4e-6  # of the box, and of each vortex from its centre
mu = hbar / (mass * healing**2)
atoms = density * math.pi * radius**2

simu = undula.GPE(gamma=0, N=atoms, window=48e-6, g=mu / density, V=None, m=mass, NX=128, NY=128)
w = simu.XX + 1j * simu.YY
simu.V = 2 * mu * (1 + np.tanh((abs(w) - radius) / healing))
field = simu.ground_state().astype(np.complex64)
for core in (offset, -offset):  # each has an image beyond the wall, which keeps the flow inside
    field *= (w - core) / np.hypot(abs(w - core), 0.8 * healing)
    field *= np.exp(-1j * np.angle(radius**2 - w * core))

rate = hbar / mass * (1 / (2 * offset**2) + 2 * offset**2 / (radius**4 - offset**4))
t = np.linspace(0, 0.85 * math.pi / rate, 18)
field = simu.out_field(field, t[-1], 1.5e-5, splitting="strang", snapshots=t)

# The cores lie at +c and -c, so the mean of w^2 over the holes they make is c^2.
holes = np.exp(-10 * abs(simu.last_run.snapshots) ** 2 / density) * (abs(w) < radius / 2)
square = (holes * w**2).sum(axis=(1, 2)) / holes.sum(axis=(1, 2))
angle = np.unwrap(np.angle(square)) / 2
track = np.sqrt(abs(square)) * np.exp(1j * angle) * 1e6
print(f"the pair turns at {np.polyfit(t, angle, 1)[0]:.1f} rad/s; theory {rate:.1f} rad/s")

figure, axes = plt.subplots(1, 3, figsize=(13, 3.9), layout="constrained")
x, y = simu.X * 1e6, simu.Y * 1e6
image = axes[0].pcolormesh(x, y, abs(field) ** 2 / 1e12, cmap="inferno", shading="gouraud")
figure.colorbar(image, label="atoms per µm²")
axes[0].plot(track.real, track.imag, "k:", -track.real, -track.imag, "k:", linewidth=1)
image = axes[1].pcolormesh(
    x, y, np.where(abs(w) < radius, np.angle(field), np.nan), cmap="twilight"
)
figure.colorbar(image, label="rad")
for ax, name in zip(axes, ["Density", "Phase"], strict=False):
    ax.set(title=f"{name} at {t[-1] * 1e3:.0f} ms", xlabel="x (µm)", ylabel="y (µm)", aspect=1)
axes[2].plot(t * 1e3, np.degrees(rate * t), "k", linewidth=0.8, label="point vortices")
axes[2].plot(t * 1e3, np.degrees(angle), "o", markersize=4, label="computed")
axes[2].set(title="The pair's angle", xlabel="t (ms)", ylabel="degrees")
axes[2].legend(frameon=False)
figure.savefig(picture, dpi=150)
