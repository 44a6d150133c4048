"""What a user asked for, from which the table picks a back end."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.hardware import best_device

Precision = Literal["auto", "int8", "float32", "bfloat16"]


@dataclass(frozen=True)
class SavedSpec:
    """A model in a folder or on the hub."""

    name: str
    revision: str | None = None
    device: str = "auto"
    precision: Precision = "auto"
    store: Path | None = None
    """The cache folder in which a converted model is kept; by default, the user's."""

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.name, self.revision)

    @cached_property
    def chosen_device(self) -> str:
        return best_device() if self.device == "auto" else self.device


@dataclass(frozen=True)
class ServerSpec:
    api: str
    base_url: str
    name: str | None
    concurrency: int
    timeout: float
    api_key_env: str | None


@dataclass(frozen=True)
class MemorySpec:
    """A transformers model and tokenizer that the caller holds."""

    model: object
    tokenizer: object


Spec = SavedSpec | ServerSpec | MemorySpec
