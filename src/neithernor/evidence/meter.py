"""What a run has cost so far, over all its models."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from neithernor.backends.base import Usage


@dataclass
class Meter:
    NOT_ASKED: ClassVar[str] = "not asked in a dry run"

    dry: bool = False
    """Count what the models would be asked, and ask nothing."""
    on_progress: Callable[[int, int], None] = lambda done, total: None
    usage: Usage = field(default_factory=Usage)
    unreadable: int = 0
    """Generated replies that held no answer."""
