"""Finds this machine's device and threads, without importing PyTorch where possible."""

import os
import sys
from pathlib import Path

from neithernor.errors import first_line, warn
from neithernor.extras import has_extra

# The drivers of NVIDIA, of AMD, and of either under WSL.
_DRIVERS = ("/dev/nvidiactl", "/dev/nvmap", "/dev/kfd", "/dev/dxg")


def best_device() -> str:
    """A GPU if PyTorch is installed and can compute on one, and otherwise the CPU."""
    if not (has_extra("torch") and _may_have_gpu()):
        return "cpu"
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None:
        return "cpu"
    try:
        # A GPU counts as available even if this build of PyTorch has no kernels for it.
        torch.ones(2, device=accelerator).sum().item()
    except (AssertionError, RuntimeError) as error:
        warn(f"PyTorch cannot use the GPU ({first_line(error)}), so the model runs on the CPU")
        return "cpu"
    return accelerator.type


def _may_have_gpu() -> bool:
    from importlib.metadata import version

    if sys.platform == "darwin":
        return True
    build = version("torch").partition("+")[2]
    if build in ("cpu", "xpu"):
        return build == "xpu"
    if sys.platform == "linux":
        return any(Path(driver).exists() for driver in _DRIVERS)
    return bool(build)  # the plain Windows build is for CPUs


def thread_count() -> int:
    """`OMP_NUM_THREADS`, which Ray sets for each worker, or the CPUs open to this process."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
