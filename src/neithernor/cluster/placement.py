"""Decides how many workers a cluster gets, and the CPUs and GPUs of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from neithernor.errors import RunError
from neithernor.judges.settings import JudgeSettings
from neithernor.judges.sources import portable

# Ray counts an Apple chip as a GPU, and gives its name as a further resource.
_APPLE_CHIP = re.compile(r"accelerator_type:(M\d(-\w+)?|Apple-Silicon)")


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int
    gpus: int
    device: str


def place(
    nodes: Sequence[Mapping[str, float]], workers: int | None, model: JudgeSettings
) -> Placement:
    """Places workers on `nodes`, each of which lists its resources by Ray's names for them."""
    cpus = [int(node.get("CPU", 0)) for node in nodes]
    others = [node for node in nodes if not any(map(_APPLE_CHIP.fullmatch, node))]
    gpus = sum(int(node.get("GPU", 0)) for node in others)
    best = "cuda" if gpus else "cpu" if others else "mps"
    device = best if model.device == "auto" else model.device
    if device == "cuda" and not model.base_url:
        _check_room(workers or gpus or 1, gpus, "CUDA GPU")
        return Placement(workers or gpus, 0, 1, device)
    workers = workers or sum(map(bool, cpus)) or 1
    _check_room(workers, sum(cpus), "CPU")
    # A local model has a thread for each CPU of its worker, so the workers share them all out.
    shares = [1] if model.base_url else range(1, max(cpus) + 1)
    share = max(share for share in shares if sum(count // share for count in cpus) >= workers)
    return Placement(workers, share, 0, device)


def for_workers(model: JudgeSettings) -> JudgeSettings:
    """A copy of the settings that works in processes that run in another folder."""
    if any(url and ("@" in url or "?" in url) for url in (model.base_url, model.escalate_url)):
        raise RunError(
            "Ray records the command line, so with --engine ray, a server's URL cannot hold a "
            "login or a query. Set NEITHERNOR_API_KEY on each node"
        )
    if model.device.startswith("cuda:"):
        raise RunError("Ray gives each worker a GPU of its own. Use --device cuda")
    return portable(model)


def _check_room(workers: int, available: int, kind: str) -> None:
    if workers > available:
        remedy = "Lower --workers" if available else "Add a node that has one, or change --device"
        raise RunError(
            f"each of {workers} workers needs a {kind}, and the Ray cluster has {available}. "
            + remedy
        )
