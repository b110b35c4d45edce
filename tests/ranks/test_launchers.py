"""What a process makes of the variables that launchers set. No MPI is started."""

import json
import os
import subprocess
import sys

import pytest

import undula

ASKED = """
import json, undula
cpu = next(device for device in undula.devices() if device.backend == "cpu")
print(json.dumps([undula.rank(), undula.rank_count(), cpu.memory_bytes]))
"""
OPEN_MPI = "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4"
SLURM = "SLURM_STEP_NUM_TASKS=11 SLURM_STEP_TASKS_PER_NODE=4(x2),3"


def variables(text):
    return dict(word.split("=") for word in text.split()) | {"UNDULA_RANKS": "one"}


@pytest.mark.parametrize(
    ("given", "rank", "count", "neighbours"),
    [
        (OPEN_MPI, 5, 8, 4),
        ("PMI_RANK=1 PMI_SIZE=6 MPI_LOCALNRANKS=2 MPI_LOCALRANKID=1", 1, 6, 2),
        (f"{SLURM} PMIX_RANK=7 SLURM_NODEID=1", 7, 11, 4),
        (f"{SLURM} PMI_RANK=9 PMI_SIZE=11 SLURM_NODEID=2", 9, 11, 3),
        (f"{SLURM} SLURM_PROCID=7", 0, 1, 1),  # srun without MPI
        ("OMPI_COMM_WORLD_RANK=9 OMPI_COMM_WORLD_SIZE=many", 0, 1, 1),
    ],
)
def test_a_rank_knows_its_place_and_its_share_of_the_memory(given, rank, count, neighbours):
    memory = next(device for device in undula.devices() if device.backend == "cpu").memory_bytes
    printed = subprocess.check_output(
        [sys.executable, "-c", ASKED], env=os.environ | variables(given)
    )
    assert json.loads(printed) == [rank, count, memory // neighbours]


@pytest.mark.parametrize("backend", ["opencl", "gpu"])
def test_ranks_on_a_machine_take_equal_devices_in_turn(cli, opencl, backend):
    twins = {"POCL_DEVICES": "pthread pthread", "UNDULA_DEVICE_LIMITS": "gpu=1"}
    if "opencl:1" not in cli("devices", env=twins).stdout:
        pytest.skip("OpenCL does not show two devices")
    for local_rank in range(3):
        env = twins | variables(f"{OPEN_MPI} OMPI_COMM_WORLD_LOCAL_RANK={local_rank}")
        flags = ("--method", "statevector", "--backend", backend, "--explain")
        shown = cli("circuit", "-", *flags, stdin="qreg q[1];", env=env).stdout
        assert f"opencl:{local_rank % 2}" in shown.split("backend ")[1].splitlines()[0]
