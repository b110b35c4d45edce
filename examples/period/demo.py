"""Find the period of a pulsating star in six years of nightly photometry."""

import numpy as np

import undula

TRUE_PERIOD = 0.566868  # days

random = np.random.default_rng(2)
nights = random.choice(np.flatnonzero(np.arange(2190) % 365 < 240), 600, replace=False)
time = 2_459_000.6 + nights + random.uniform(0, 0.3, nights.size)
phase = 2 * np.pi * time / TRUE_PERIOD
error = random.uniform(0.03, 0.12, time.size)
magnitude = 17 + 0.35 * np.sin(phase) + 0.15 * np.sin(2 * phase) + random.normal(0, error)

result = undula.periodogram((time, magnitude, error), "GLS", min_period=0.05)
peak = result.best_periods(1)[0]

print(f"period: a pulsating star, {result.n_samples} points, {result.power.size} trial periods")
print(f"  found {peak.refined_period:.7f} +- {peak.period_error:.7f} d")
print(f"  truth {TRUE_PERIOD:.7f} d")
print(f"  false-alarm probability {peak.extra['fap']:.0e}")
print(f"  on {result.backend} in {result.seconds * 1e3:.1f} ms")
