"""A flat rubidium condensate in a harmonic trap, beside the Thomas-Fermi approximation."""

import math
import sys

import matplotlib.pyplot as plt
import numpy as np

import undula

picture = sys.argv[1] if len(sys.argv) > 1 else "ground_state.png"

hbar, mass, scattering_length, atoms = 1.054571817e-34, 1.44316e-25, 5.3e-9, 10_000
omega_x, omega_y, omega_z = 2 * math.pi * np.array([20, 30, 2000])
thickness = math.sqrt(hbar / (mass * omega_z))
g = math.sqrt(8 * math.pi) * hbar / mass * scattering_length / thickness

simu = undula.GPE(gamma=0, N=atoms, window=48e-6, g=g, V=None, m=mass, NX=256, NY=256)
simu.V = mass / (2 * hbar) * ((omega_x * simu.XX) ** 2 + (omega_y * simu.YY) ** 2)  # rad/s
density = abs(simu.ground_state()) ** 2

# Without kinetic energy, the atoms fill the trap up to the chemical potential.
mu = math.sqrt(g * atoms * mass * omega_x * omega_y / (math.pi * hbar))
thomas_fermi = np.maximum(mu - simu.V, 0) / g
found = simu.last_run.chemical_potential
print(f"chemical potential: {found / math.tau:.1f} Hz; theory {mu / math.tau:.1f} Hz")
print(simu.explain())

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
x, y, middle = simu.X * 1e6, simu.Y * 1e6, simu.NX // 2
image = left.pcolormesh(x, y, density / 1e12, cmap="inferno")
left.contour(x, y, simu.V, [mu], colors="white", linestyles="dashed", linewidths=0.8)
left.set(title=f"{atoms} atoms of $^{{87}}$Rb", xlabel="x (µm)", ylabel="y (µm)", aspect="equal")
figure.colorbar(image, label="atoms per µm²")
right.plot(x, density[middle] / 1e12, label="x, 20 Hz")
right.plot(y, density[:, middle] / 1e12, label="y, 30 Hz")
right.plot(x, thomas_fermi[middle] / 1e12, "k--", linewidth=0.8, label="Thomas-Fermi")
right.plot(y, thomas_fermi[:, middle] / 1e12, "k--", linewidth=0.8)
right.set(title="Cuts through the centre", xlabel="position (µm)", ylabel="atoms per µm²")
right.legend(frameon=False, loc="upper right")
figure.savefig(picture, dpi=150)
