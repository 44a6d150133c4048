"""What a user can choose about where the work runs. Commands turn these fields into flags."""

from dataclasses import dataclass
from typing import Literal

from neithernor.errors import RunError


@dataclass(frozen=True, kw_only=True)
class EngineSettings:
    engine: Literal["process", "ray"] = "process"
    """Work in this process (the default), or on a Ray cluster."""
    workers: int | None = None
    """How many Ray workers each load the model. By default one per GPU, or else one per node."""
    ray_address: str | None = None
    """A running cluster's HOST:PORT. By default RAY_ADDRESS, or else one is started here."""

    def __post_init__(self) -> None:
        if self.engine != "ray" and (self.workers is not None or self.ray_address):
            raise RunError("--workers and --ray-address are for a cluster. Add --engine ray")
        if self.workers is not None and self.workers < 1:
            raise RunError(f"--workers is at least 1, not {self.workers}")
