"""A file of labels: a log of events in JSON Lines that only grows, and is replayed on opening."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from neithernor.errors import RunError, warn

Label = Literal["include", "exclude", "skip"]
Reason = Literal["likeliest", "doubtful", "random", "textless", "chosen"]
"""Why a row came up. It is `chosen` if the person picked it."""

FORMAT, VERSION = "neithernor-labels", 2
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"


class Opened(BaseModel):
    """The table and the rule that the following events are about."""

    event: Literal["open"] = "open"
    table: str
    rule: str
    seed: int
    columns: tuple[str, ...] = ()
    keys: dict[str, str] = {}
    """For each row's key, a digest of its cells in those columns."""


class Shown(BaseModel):
    event: Literal["show"] = "show"
    row: str
    reason: Reason


class Labelled(BaseModel):
    event: Literal["label"] = "label"
    row: str
    label: Label
    reason: Reason
    by: str = ""


class Corrected(BaseModel):
    event: Literal["atom"] = "atom"
    row: str
    atom: str
    """Its wording, which outlasts a change of name."""
    holds: bool | None
    by: str = ""


class Drawn(BaseModel):
    event: Literal["draw"] = "draw"
    row: str


class Undone(BaseModel):
    event: Literal["undo"] = "undo"
    by: str | None = None


Action = Labelled | Corrected
Event = Opened | Shown | Action | Drawn | Undone
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


@dataclass
class History:
    """The state after the events so far. Rows go by their keys."""

    opened: Opened | None = None
    shown: dict[str, Reason] = field(default_factory=dict)
    """Rows that were shown and have no label, the latest last. An undo leaves several."""
    actions: list[Action] = field(default_factory=list)
    labels: dict[str, Labelled] = field(default_factory=dict)
    """In the order in which the rows were read."""
    corrections: dict[str, dict[str, bool]] = field(default_factory=dict)
    drawn: list[str] = field(default_factory=list)

    def done_by(self, by: str | None) -> list[Action]:
        """The actions that one person or tab has not undone. With None, everyone's."""
        return [action for action in self.actions if by in (None, action.by)]

    def apply(self, event: Event) -> None:
        if isinstance(event, Opened):
            if self.opened and self.opened.table != event.table:
                self.drawn = []  # a sample of one table is no sample of another
            self.opened = event
        elif isinstance(event, Shown):
            self.shown.pop(event.row, None)
            self.shown[event.row] = event.reason
        elif isinstance(event, Drawn):
            self.drawn.append(event.row)
        elif isinstance(event, Undone):
            for action in self.done_by(event.by)[-1:]:
                self._undo(action)
        else:
            self.actions.append(event)
            if isinstance(event, Labelled):
                self.labels[event.row] = event
                self.shown.pop(event.row, None)
            elif event.holds is None:
                self.corrections.get(event.row, {}).pop(event.atom, None)
            else:
                self.corrections.setdefault(event.row, {})[event.atom] = event.holds

    def _undo(self, undone: Action) -> None:
        kept = [action for action in self.actions if action is not undone]
        self.actions, self.labels, self.corrections = [], {}, {}
        for action in kept:
            self.apply(action)
        if isinstance(undone, Labelled) and undone.row not in self.labels:
            self.shown[undone.row] = undone.reason


class LabelStore:
    """Appends events to a locked file. With no path, or read-only, nothing is written."""

    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        self.path, self.history = path, History()
        self._target = None if read_only or not path else path.absolute()
        self._closed, self._written = False, bytearray()
        with self._explaining_errors(), ExitStack() as held:
            if target := self._target:
                target.parent.stat()  # or the lock would make a mistyped folder
                lock = FileLock(f"{target.resolve()}.lock", blocking=False, thread_local=False)
                held.enter_context(lock)
                target.touch()
                _sync_folder(target.parent)
            if path:
                self._replay(path.read_bytes())
            self._held = held.pop_all()

    def add(self, event: Event) -> None:
        """Returns once the event is on the disk. If it raises, nothing has changed."""
        if self._closed:
            raise RunError("this review is closed or read-only. Open it again to go on")
        with self._explaining_errors():
            self._append(event.model_dump_json().encode() + b"\n")
        self.history.apply(event)

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _append(self, line: bytes) -> None:
        """Appends a line. It reopens the file, which an editor or sync program may replace."""
        if not self._target:
            return
        with self._target.open("a+b", buffering=0) as file:
            file.seek(0)
            if not self._written.startswith(found := file.read()):
                raise RunError(f"another program has changed {self.path}. Start the review again")
            pending = self._written[len(found) :] + line  # an older copy gets back what it lacks
            try:
                while pending:
                    pending = pending[file.write(pending) :]
                os.fsync(file.fileno())
            except BaseException:
                with suppress(OSError):
                    file.truncate(len(found))
                raise
        self._written += line

    def _replay(self, data: bytes) -> None:
        header, *lines = (_HEADER if _HEADER.startswith(data) else data).split(b"\n")
        header = self._upgraded(header)
        for number, line in enumerate(lines, 2):
            try:
                if line.strip():
                    self.history.apply(_EVENT.validate_json(line))
            except ValidationError:
                if number <= len(lines):
                    raise RunError(
                        f"{self.path}, line {number}, is damaged. Mend or delete that line; "
                        "the other labels are whole"
                    ) from None
                warn(f"{self.path} ended in half a line, as a run was cut off. It was dropped")
                lines[-1] = b""
        self._written += b"\n".join([header, *lines]).removesuffix(b"\n") + b"\n"
        if self._target and self._written != data:
            with self._target.open("r+b") as file:  # all but the version and the end is the same
                file.write(self._written)
                file.truncate()

    def _upgraded(self, header: bytes) -> bytes:
        """Version 2 only added fields that have defaults, so the other lines stay as they are."""
        with suppress(ValueError, TypeError, KeyError):
            if (fields := json.loads(header))["format"] == FORMAT:
                if fields["version"] > VERSION:
                    raise RunError(f"{self.path} is from a newer neithernor. Upgrade to open it")
                return header.replace(b"1", b"2")
        raise RunError(f"{self.path} is not a file of a review's labels. Use another --labels")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise RunError(
                f"{self.path} is open in another review. Close that one, or use another --labels"
            ) from None
        except OSError as error:
            raise RunError(
                f"cannot keep labels in {self.path}: {error.strerror}. The earlier ones are safe. "
                "Mend that, or name another file with --labels"
            ) from None


def _sync_folder(folder: Path) -> None:
    """Flushes a new file's name to the disk. Windows cannot open a folder for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
