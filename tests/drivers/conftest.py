from pathlib import Path

import pytest

import undula

DOUBLES = Path(undula.__file__).parents[2] / "doubles"


@pytest.fixture
def doubles(tmp_path):
    """Makes the environment in which `model` is this machine's GPU (see doubles/doubles.h)."""

    def environment(model, real_compiler=False, **more):
        driver = model.split(":")[0]
        if (
            not (DOUBLES / "libgpu.so").exists()
            or not (DOUBLES.parent / f"lib/undula/{driver}.so").exists()
        ):
            pytest.skip(f"the {driver} driver is not built")
        parts = ["gpu"] if real_compiler else ["gpu", "compiler"]
        if not real_compiler:
            more |= {"CUDA_HOME": "", "CUDA_PATH": ""}
        return {
            "UNDULA_DOUBLE": model,
            "UNDULA_FUSE_PROPAGATOR": "1",
            "UNDULA_CACHE_DIR": str(tmp_path / "cache"),
            "LD_PRELOAD": ":".join(str(DOUBLES / f"lib{part}.so") for part in parts),
            "LD_LIBRARY_PATH": ":".join(str(DOUBLES / part) for part in parts),
            "OCL_ICD_VENDORS": str(DOUBLES / "no_opencl"),
        } | more

    return environment
