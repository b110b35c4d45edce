"""Teleport a qubit through noisy gates, with measurements that steer later gates."""

import undula

TELEPORTATION = """
OPENQASM 3;
include "stdgates.inc";
qubit[3] q;
bit[2] sent;
bit[1] wrong;

ry(1.2) q[0];              // the state to send
h q[1]; cx q[1], q[2];     // a shared pair
cx q[0], q[1]; h q[0];
sent = measure q[0:1];
if (sent[1]) x q[2];
if (sent[0]) z q[2];
ry(-1.2) q[2];             // back to 0, if it arrived
wrong[0] = measure q[2];
"""

noise = undula.NoiseModel()
noise.add(undula.noise.depolarizing(0.02), "cx")
noise.add(undula.noise.thermal_relaxation(t1=100e-6, t2=80e-6, time=500e-9), "measure")
noise.add_readout(zero_as_one=0.01, one_as_zero=0.03)

print("circuit: teleportation")
for name, model in ("without noise", None), ("with noise", noise):
    run = undula.simulate(TELEPORTATION, probabilities=True, noise=model)
    right = sum(chance for key, chance in run.probabilities.items() if key.startswith("0"))
    print(f"  {name}, the state checks out {right:.2%} of the time (by {run.method})")
