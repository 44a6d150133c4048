"""A person's labels on disk: a log in JSON Lines that only grows, and is replayed on opening."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from neithernor.errors import RunError, warn

FORMAT, VERSION = "neithernor-labels", 1
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"

Label = Literal["include", "exclude", "skip"]
Reason = Literal["likeliest", "doubtful", "random", "chosen"]
"""Why a row came up. It is `chosen` if the person picked it."""


class Opened(BaseModel):
    """What the events that follow were about."""

    event: Literal["open"] = "open"
    table: str
    rule: str
    seed: int


class Shown(BaseModel):
    event: Literal["show"] = "show"
    row: str
    reason: Reason


class Labelled(BaseModel):
    event: Literal["label"] = "label"
    row: str
    label: Label
    reason: Reason


class Corrected(BaseModel):
    event: Literal["atom"] = "atom"
    row: str
    atom: str
    """Its wording, which outlasts a change of name."""
    holds: bool | None


class Drawn(BaseModel):
    event: Literal["draw"] = "draw"
    row: str


class Undone(BaseModel):
    event: Literal["undo"] = "undo"


Event = Opened | Shown | Labelled | Corrected | Drawn | Undone
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def row_keys(contents: Iterable[str]) -> list[str]:
    """Labels follow a row's content, wherever it moves. Equal rows are told apart by their turn."""
    seen: Counter[str] = Counter()
    keys = []
    for content in contents:
        keys.append(digest(content, seen[content]))
        seen[content] += 1
    return keys


@dataclass
class History:
    """What the events so far amount to."""

    opened: Opened | None = None
    shown: Shown | None = None
    actions: list[Labelled | Corrected] = field(default_factory=list)
    """Those not undone."""
    labels: dict[str, Labelled] = field(default_factory=dict)
    """In the order in which the rows were read."""
    corrections: dict[str, dict[str, bool]] = field(default_factory=dict)
    drawn: list[str] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        if isinstance(event, Opened):
            # A sample of one table is no sample of another.
            if self.opened and self.opened.table != event.table:
                self.drawn = []
            self.opened = event
        elif isinstance(event, Shown):
            self.shown = event
        elif isinstance(event, Drawn):
            self.drawn.append(event.row)
        elif isinstance(event, Undone):
            undone = self.actions[-1:]
            kept, self.actions, self.labels, self.corrections = self.actions[:-1], [], {}, {}
            for action in kept:
                self.apply(action)
            for action in undone:
                if isinstance(action, Labelled) and action.row not in self.labels:
                    self.shown = Shown(row=action.row, reason=action.reason)
        else:
            self.actions.append(event)
            if isinstance(event, Labelled):
                self.labels[event.row] = event
            elif event.holds is None:
                self.corrections.get(event.row, {}).pop(event.atom, None)
            else:
                self.corrections.setdefault(event.row, {})[event.atom] = event.holds


class LabelStore:
    """One process at a time may hold a file. With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.history = path, History()
        self._closed = False
        with ExitStack() as held:
            if path:
                with self._using():
                    held.enter_context(_lock(path))
                    self._file = held.enter_context(path.open("a+b", buffering=0))
                    self._replay(path)
            self._held = held.pop_all()

    def add(self, event: Event) -> None:
        """Returns once the event is on the disk. If it raises, nothing has changed."""
        if self._closed:
            raise RunError("this review is closed. Open it again to go on")
        if self.path:
            with self._using():
                self._append(event.model_dump_json().encode() + b"\n")
        self.history.apply(event)

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _append(self, line: bytes) -> None:
        end = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except BaseException:
            with suppress(OSError):
                self._file.truncate(end)
            raise

    def _replay(self, path: Path) -> None:
        self._file.seek(0)
        data = self._file.read()
        if _HEADER.startswith(data):
            self._append(_HEADER[len(data) :])
            _sync_folder(path.parent)
            return
        header, *lines = data.split(b"\n")
        _check_header(path, header)
        for number, line in enumerate(lines, 2):
            try:
                if line.strip():
                    self.history.apply(_EVENT.validate_json(line))
            except ValidationError:
                if number <= len(lines):
                    raise RunError(
                        f"{path}, line {number}, is damaged. Mend or delete that line; "
                        "the other labels are whole"
                    ) from None
                warn(f"{path} ended in half a line, from a run that was cut off. It was dropped")
                self._file.truncate(len(data) - len(line))
                return
        if not data.endswith(b"\n"):
            self._append(b"\n")

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise RunError(
                f"{self.path} is open in another review. Close that one, or name another file "
                "with --labels"
            ) from None
        except OSError as error:
            raise RunError(
                f"cannot keep labels in {self.path}: {error.strerror}. The earlier ones are safe. "
                "Mend that, or name another file with --labels"
            ) from None


def _lock(path: Path) -> FileLock:
    """It dies with the process, so a kill leaves nothing to clear away."""
    path.parent.stat()  # or the lock would make a mistyped folder
    return FileLock(f"{path.resolve()}.lock", blocking=False, thread_local=False)


def _check_header(path: Path, line: bytes) -> None:
    try:
        header = json.loads(line)
        ours, newer = header["format"] == FORMAT, header["version"] > VERSION
    except (ValueError, TypeError, KeyError):
        ours = newer = False
    if not ours:
        raise RunError(f"{path} is not a file of a review's labels. Name another with --labels")
    if newer:
        raise RunError(f"{path} is from a newer neithernor. Upgrade to open it")


def _sync_folder(folder: Path) -> None:
    """So that a new file's name is on the disk too. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
