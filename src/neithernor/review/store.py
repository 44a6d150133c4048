"""A file of labels: a log of events in JSON Lines that only grows, and is replayed on opening."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated

from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError

from neithernor.errors import RunError, warn
from neithernor.review.labels import Event, History

FORMAT, VERSION = "neithernor-labels", 2
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


class LabelStore:
    """One process at a time may write a file. With no path, or read-only, nothing is written."""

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
        """Opens the file anew, since an editor or a sync program may have replaced it."""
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
    """So that a new file's name is on the disk too. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
