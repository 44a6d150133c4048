"""What a run has cost so far, and the callbacks that report its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from neithernor.backends.base import Usage
from neithernor.errors import JudgeError, OutageError, RunError, warn


class DryRunFinished(Exception):
    """Raised when a dry run has counted all that the job would ask."""


@dataclass
class Meter:
    dry: bool = False
    """Count what the judges would be asked, and ask nothing."""
    on_progress: Callable[[int, int], None] = lambda done, total: None
    on_failure: Callable[[str], None] = warn
    """For a failed row that no result shows."""
    tell: Callable[[str], None] = lambda summary: None
    show: Callable[[str], None] = lambda plan: None
    """For what a dry run has to say."""
    usage: Usage = field(default_factory=Usage)
    unreadable: int = 0
    """Generated replies that held no answer."""
    is_shared: bool = False
    """Whether the judges serve many callers, as in the service."""

    @contextmanager
    def judging(self) -> Iterator[None]:
        """Turns a shared judge's failure into a `JudgeError`, which is no caller's fault."""
        try:
            yield
        except (RunError, OutageError) as error:
            if self.is_shared:
                raise JudgeError(str(error)) from error
            raise

    def stop_if_dry(self) -> None:
        if self.dry:
            raise DryRunFinished
