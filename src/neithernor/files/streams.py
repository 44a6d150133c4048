"""A file or a pipe as bytes or lines that can be read more than once."""

import io
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO

from neithernor.errors import RunError
from neithernor.files.rows import TOO_LONG
from neithernor.limits import MAX_ROW_CHARACTERS

_UNDECODED = re.compile("[\ud800-\udfff]")
_LONGEST_LINE = MAX_ROW_CHARACTERS + len("\r\n")


class Input:
    def __init__(self, source: str | Path, encoding: str) -> None:
        piped = str(source) == "-"
        self.path = Path(source)
        self.name = "standard input" if piped else self.path.name or str(source)
        self.encoding = encoding
        self._copy: IO[bytes] | None = None
        try:
            if piped:
                self._keep(sys.stdin.buffer)
            else:
                with self.path.open("rb") as file:
                    if not file.seekable():
                        self._keep(file)
        except OSError as error:
            raise RunError(f"cannot read {source}: {error.strerror}; check the path") from None

    def _keep(self, pipe: IO[bytes]) -> None:
        self._copy = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        try:
            with open(self._copy.fileno(), "wb", closefd=False) as copy:
                shutil.copyfileobj(pipe, copy)
        except OSError as error:
            raise RunError(
                f"cannot keep a copy of {self.name} in {tempfile.gettempdir()}: {error.strerror}; "
                "give a file, or set TMPDIR to a folder with room"
            ) from None

    @contextmanager
    def bytes(self) -> Iterator[BinaryIO]:
        try:
            with io.BufferedReader(
                _Cursor(self._copy) if self._copy else io.FileIO(self.path)
            ) as f:
                yield f
        except OSError as error:
            raise RunError(f"cannot read {self.name}: {error}; check the file") from None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Bad bytes come through as surrogates, so that they fail their own row only."""
        with self.bytes() as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
            except LookupError:
                raise RunError(
                    f"--encoding {self.encoding} is unknown; try utf-8, cp1252 or utf-16"
                ) from None
            try:
                yield text
            except UnicodeError:
                raise RunError(f"{self.name}: {self.not_text}") from None

    def lines(self) -> Iterator[str]:
        """A line past the limit is cut, still too long for `fault`, and never held whole."""
        with self.text() as text:
            while line := text.readline(_LONGEST_LINE):
                rest = line
                while rest and not rest.endswith(("\n", "\r")):
                    rest = text.readline(_LONGEST_LINE)
                yield line.removeprefix("\ufeff")

    def fault(self, row: str) -> str | None:
        if len(row) > MAX_ROW_CHARACTERS and len(row.rstrip("\r\n")) > MAX_ROW_CHARACTERS:
            return TOO_LONG
        return self.not_text if undecoded(row) else None

    @property
    def not_text(self) -> str:
        return (
            f"it is not {self.encoding} text; save the file as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        )


def undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def printable(text: str) -> str:
    return _UNDECODED.sub("\ufffd", text)


class _Cursor(io.RawIOBase):
    """A position of its own in a file that has no name to open it by."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
